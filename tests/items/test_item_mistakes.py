"""Slips with events and baskets, which must give the right result or a clear error."""

import numpy as np
import pandas as pd
import pytest

from sumparts import RawText, Sessions, SumModel
from sumparts.items.basket_files import baskets_in, check_spaces_part_items

PROSE = "The quick brown fox jumps over the lazy dog while " + " ".join(
    f"word{'abcdefgh'[n // 8]}{'abcdefgh'[n % 8]}" for n in range(64)
)


@pytest.fixture(scope="module")
def events():
    random = np.random.default_rng(0)
    rows = [
        (f"u{u}", f"sku{random.integers(300)}", 1_700_000_000 + 1000 * t + u)
        for t in range(12)
        for u in range(150)
    ]
    return pd.DataFrame(rows, columns=["user", "product", "time"])


def model_of(corpus):
    return SumModel(corpus, recipe="items", vector_size=8, epochs=0)


@pytest.mark.parametrize(
    ("first", "then"),
    [
        (Sessions, lambda table: Sessions(table, order=None)),
        (lambda table: Sessions(table, order=None), Sessions),
        (Sessions, lambda table: Sessions(table.assign(user=table.user.str.upper()))),
        (lambda table: list(Sessions(table)), Sessions),
    ],
)
def test_a_grown_table_that_is_read_differently_is_counted_once(events, first, then):
    model = model_of(first(events[:1500]))
    for size in (1650, 1800):
        model.train(then(events[:size]))
        assert model.info()["tokens"] == size


@pytest.mark.parametrize("old", [600, 1650])
@pytest.mark.parametrize(
    "then",
    [
        lambda table: list(Sessions(table)),
        lambda table: iter(Sessions(table)),
        lambda table: Sessions(table[::-1], order=None),
        lambda table: Sessions(table.assign(time=table.time * 1000)),
        lambda table: Sessions(table.assign(user=table.user.str.upper(), time=table.time + 60)),
    ],
)
def test_old_events_that_cannot_be_told_from_the_new_are_refused(events, old, then):
    model = model_of(Sessions(events[:old]))
    with pytest.raises(ValueError, match=r"can't be told|another unit"):
        model.train(then(events))
    assert model.info()["tokens"] == old


def test_new_lists_are_counted(events):
    lists = list(Sessions(events))
    model = model_of(lists[:50])
    model.train(lists[50:])
    assert model.info()["tokens"] == len(events)


@pytest.mark.parametrize("prose", [RawText.from_texts([PROSE]), [PROSE.split()]])
def test_prose_is_no_update_for_items(events, prose):
    model = model_of(Sessions(events))
    with pytest.raises(ValueError, match="looks like prose"):
        model.train(prose)
    model.train([["soap", "tea", "sku1"]])
    assert "soap" in model.wv and "fox" not in model.wv


def test_a_table_is_no_history(events):
    model, table = model_of(Sessions(events)), events[["product"]][:3]
    for history in (table, table.to_numpy(), table.to_numpy().tolist(), table.to_dict("records")):
        with pytest.raises(TypeError, match=r"not a table|must be a string|unhashable"):
            model.recommend(history)
    with pytest.raises(TypeError, match="Sessions"):
        model.recommend_many(events)
    assert model.recommend(table["product"]) == model.recommend(table["product"].tolist())


@pytest.mark.parametrize("kind", [int, str])
@pytest.mark.parametrize("factor", [10**3, 10**6])
def test_times_in_two_units_are_refused(kind, factor):
    times = [kind(1_709_251_200 * factor), kind(1_709_251_300)]
    with pytest.raises(ValueError, match="two units"):
        Sessions(pd.DataFrame({"user": 1, "product": ["a", "b"], "time": times}))


@pytest.mark.parametrize("mark", [",", "'", " ", "\xa0", "\u202f"])
def test_thousands_separators_are_no_part_of_an_id(mark):
    items = [f"12{mark}002", "12002", "7", f"1{mark}000{mark}000"]
    table = pd.DataFrame({"user": [f"1{mark}000", "1000"] * 2, "product": items, "time": range(4)})
    assert list(Sessions(table)) == [["12002", "12002", "7", "1000000"]]


def test_a_dot_that_may_part_thousands_is_refused():
    with pytest.raises(ValueError, match="thousands"):
        Sessions(pd.DataFrame({"user": 1, "product": ["12.002", "7"], "time": [1, 2]}))


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    "top", [[], ["Baskets"], ["Exported", "March", "2024"], ["item1", "item2"], None]
)
def test_a_file_of_baskets_holds_nothing_else(tmp_path, separator, top):
    random = np.random.default_rng(0)
    baskets = [list(map(str, random.integers(1000, 1060, 3 + n % 4))) for n in range(40)]
    rows = [[str(n), *row] for n, row in enumerate(baskets)] if top is None else [top, *baskets]
    path = tmp_path / ("b.csv" if separator == "," else "b.txt")
    path.write_text("\n".join(map(separator.join, rows)))

    def read():
        if separator == ",":
            return list(baskets_in([str(path)], "utf-8"))
        return check_spaces_part_items([str(path)], [], "utf-8") or baskets

    if top == []:
        assert read() == baskets
    else:
        with pytest.raises(ValueError, match=r"header or a title|own id"):
            read()
