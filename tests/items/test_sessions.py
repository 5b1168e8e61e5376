"""Tables of events, in the forms that people keep them in."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from sumparts.items.sessions import Sessions

TIMES = pd.to_datetime(
    [
        "2024-02-01 13:10",
        "2024-01-20 09:00",
        "2024-02-01 12:50",
        "2023-12-09 23:55",
        "2023-12-10 00:25",
    ]
)
EVENTS = pd.DataFrame(
    {"user": list("aaabb"), "product": ["007", "oat milk", "NA", "x,y", "7"], "time": TIMES}
)
BY_USER = [["oat milk", "NA", "007"], ["x,y", "7"]]
BY_VISIT = [["oat milk"], ["NA", "007"], ["x,y", "7"]]
SECONDS = (TIMES - pd.Timestamp(0)) // pd.Timedelta("1s")


def test_events_are_grouped_and_ordered_whatever_the_order_of_the_rows():
    for seed in range(3):
        sessions = Sessions(EVENTS.sample(frac=1, random_state=seed))
        assert list(sessions) == list(sessions) == BY_USER
    assert len(sessions) == 2


@pytest.mark.parametrize("gap", ["30min", timedelta(minutes=30), np.timedelta64(30, "m")])
def test_only_a_longer_pause_than_the_gap_starts_a_visit(gap):
    assert list(Sessions(EVENTS, gap=gap)) == BY_VISIT


@pytest.mark.parametrize(
    "times",
    [
        *map(
            TIMES.strftime,
            [
                "%Y-%m-%dT%H:%M:%SZ",
                "%d/%m/%Y %H:%M",
                "%m/%d/%y %I:%M %p",
                "%d.%m.%Y, %H:%M",
                "%a %d-%m-%Y %H:%M",
                "%Y/%m/%d %H:%M",
                "%d. %m. %Y %H:%M",
                "%H:%M %d/%m/%Y",
                "%d/%m/%y %H:%M",
                "%a %b %d %Y %H:%M:%S GMT+0200 (CEST)",
                "%b %d, %Y %I:%M%p",
            ],
        ),
        [
            t.tz_localize("UTC").tz_convert(zone).isoformat()
            for t, zone in zip(TIMES, ["-08:00", "UTC", "+09:00"] * 2, strict=False)
        ],
        SECONDS,
        SECONDS * 1000,
    ],
)
def test_times_as_people_write_them(times, tmp_path):
    EVENTS.assign(time=times).to_csv(tmp_path / "events.csv", index=False)
    assert list(Sessions(tmp_path / "events.csv", gap="30min")) == BY_VISIT


@pytest.mark.parametrize("kind", ["category", "string", object])
def test_kinds_of_column(kind):
    assert list(Sessions(EVENTS.astype(kind), gap="30min")) == BY_VISIT


def test_parquet_and_a_spreadsheets_csv(tmp_path):
    EVENTS.to_parquet(tmp_path / "events.parquet")
    assert list(Sessions(tmp_path / "events.parquet", gap="30min")) == BY_VISIT
    text = "Orders\r\n\r\n" + EVENTS.rename(columns=str.title).to_csv(sep=";", index=False) + ";;\n"
    (tmp_path / "events.csv").write_text(text, "utf-8-sig")
    assert list(Sessions(tmp_path / "events.csv")) == BY_USER


def test_an_ambiguous_date_needs_dayfirst():
    events = EVENTS[:2].assign(time=["01/02/2024", "02/01/2024"])
    with pytest.raises(ValueError, match=r"01/02/2024.*dayfirst"):
        Sessions(events)
    assert list(Sessions(events, dayfirst=True)) == [["oat milk", "007"]]
    assert list(Sessions(events, dayfirst=False)) == [["007", "oat milk"]]


def test_numbers_order_as_numbers_and_ties_keep_their_rows_order():
    events = EVENTS.assign(time=["10", "9", "9", "1", "30"])
    assert list(Sessions(events)) == BY_USER
    assert list(Sessions(events, gap=5)) == [BY_USER[0], ["x,y"], ["7"]]
    assert list(Sessions(events, order=None)) == [["007", "oat milk", "NA"], ["x,y", "7"]]


def test_each_sequence_has_its_user():
    assert Sessions(EVENTS, gap="30min").users == ["a", "a", "b"]


def test_spellings_of_an_id_are_one_and_null_is_none():
    users, items = [7, "7", "7.0", "NULL", "NA"], ["caf\xe9", "cafe\u0301", "8.0", "a", "b"]
    with pytest.warns(UserWarning, match="2 of 5 rows"):
        sessions = Sessions(EVENTS.assign(user=users, product=items), order=None)
    assert (sessions.users, list(sessions)) == ([7], [["caf\xe9", "caf\xe9", "8"]])


def test_a_name_keeps_its_spelling_unless_a_plainer_one_occurs():
    names = ["Jo\u2019s jam", "oat\xa0milk", "oat milk"]
    found = list(Sessions(EVENTS[:3].assign(product=names), order=None))
    assert found == [["Jo\u2019s jam", "oat milk", "oat milk"]]


def test_an_older_pickle_keeps_its_sequences():
    sessions = Sessions.__new__(Sessions)
    arrays = np.array(["a", 7], object), np.array([1, 0, 1]), np.array([0, 2, 3])
    sessions.__setstate__(dict(zip(("_keys", "_items", "_offsets"), arrays, strict=True)))
    assert list(sessions) == [[7, "a"], [7]]


def test_an_offset_after_gmt_keeps_its_sign():
    times = ["May 01 2024 09:00 GMT+0200", "May 01 2024 08:00 GMT+0000"]
    assert list(Sessions(EVENTS[:2].assign(time=times))) == [["007", "oat milk"]]


def test_integer_ids_survive_an_empty_cell():
    with pytest.warns(UserWarning, match="1 of 5 rows.*row 2, which has no 'product'"):
        found = list(Sessions(EVENTS.assign(product=[1, None, 3, 4, 5])))
    assert repr(found) == "[[3, 1], [4, 5]]"


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (EVENTS, {"item": "sku"}, "no column 'sku'.*'product'"),
        (EVENTS, {"gap": "soon"}, "gap must be"),
        (EVENTS, {"gap": "-1h"}, "gap must be"),
        (EVENTS, {"gap": 30}, "give gap a unit"),
        (EVENTS, {"gap": "1h", "order": None}, "gap needs"),
        (EVENTS[:0], {}, "no row"),
        (EVENTS.assign(time=range(5)), {"gap": "1h"}, "not Unix times"),
        (EVENTS.assign(product=1.5), {}, "no exact id"),
        (EVENTS[:2].assign(time=["2024-01-01", "soon"]), {}, "'soon'"),
        (EVENTS[:2].assign(time=["2024-01-01", "2024"]), {}, "'2024'"),
        (EVENTS[:2].assign(time=["13/01/2024", "01/13/2024"]), {}, "in one way"),
        (EVENTS[:2].assign(time=["2024-01-13", "14/01/2024"]), {}, "in one way"),
        (EVENTS[:2].assign(time=["24-03-28", "24-04-02"]), {}, "month or the year"),
        (EVENTS[:2].assign(time=["03/04 9:00", "13/04 9:00"]), {}, "can't be read"),
        (EVENTS[:2].assign(time=["2024-01-13 09:00Z", "2024-01-13 10:00"]), {}, "no time zone"),
        (EVENTS.assign(product="4.00638E+12"), {}, "lost its last digits"),
        (EVENTS.assign(product=np.float32(2**25)), {}, "no exact id"),
    ],
)
def test_bad_input_names_its_cause(table, settings, message):
    with pytest.raises(ValueError, match=message):
        Sessions(table, **settings)
