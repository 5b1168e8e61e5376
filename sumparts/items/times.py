"""The times of events, as people write them. It needs pandas."""

import re
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sumparts.arrays import Array
from sumparts.items.events import unix_units

_NUMERIC_DATE = r"(?<![\d:.])(\d{1,4})([./-]) ?(\d\d?)\2 ?(\d{1,4})(?![\d:])[.,]?"
_WEEKDAY = r"(?:^[^\W\d]+\.?,? )?"
_DAY_FIRST, _MONTH_FIRST = ("%d %m %Y", "%d %m %y"), ("%m %d %Y", "%m %d %y")
_YEAR_FIRST = ("%Y %m %d", "%y %m %d")
# The forms without such a date that can be read in one way only.
_OTHER_FORMS = (
    r"(?i)(?=.*(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)).*\d",  # 1 May 2024
    r"(?i)\d\d?:\d\d[\d:.]* ?(?:[ap]m)?$",  # 9:05
    r"\d{4}-\d\d$|\d{8}[T ]\d",  # 2024-05, 20240501T0905
)
_ZONE = r"\d:\d\d.*(?:Z|UTC|GMT|[+-]\d\d:?(?:\d\d)?)\b"


def checked_gap(gap: Any) -> timedelta | float:
    """A length of time, or a number in the units of a column of numbers."""
    length: Any = None
    if isinstance(gap, str) and re.fullmatch(r"\d+\.?\d*", gap.strip()):
        length = float(gap)
    elif isinstance(gap, str | timedelta | np.timedelta64):
        length = pd.to_timedelta(gap, errors="coerce")
    elif isinstance(gap, Real) and not isinstance(gap, bool):
        length = float(gap)
    if pd.isna(length) or length < 0 * length:
        raise ValueError(f"gap must be a length of time, such as '30min' or '2 days', not {gap!r}.")
    return length


def comparable(values: pd.Index, name: str, dayfirst: bool | None) -> Array:
    """Distinct values of the column `name` as numbers, or as NumPy's times in UTC."""
    if values.dtype.kind in "iuf":
        return _in_one_unit(np.array(values.tolist()), name)
    if values.dtype.kind == "m":
        return values.to_numpy()
    if values.dtype.kind == "M":
        return pd.to_datetime(values, utc=True).tz_localize(None).to_numpy()
    written = pd.Series(values.astype(str), dtype=object).str.strip()
    if (numbers := pd.to_numeric(written, errors="coerce")).notna().all():
        return _in_one_unit(numbers.to_numpy(), name)
    # JavaScript writes "GMT+0200 (CEST)", in which pandas would turn the sign round.
    text = written.str.replace(r"(?:GMT|UTC)(?=[+-]\d)| \(.*\)$", "", regex=True)
    parts = text.str.extract(_NUMERIC_DATE)
    if parts[0].notna().any():
        _check_all(parts[0].notna(), written, name)
        rest = text.str.replace(_WEEKDAY + _NUMERIC_DATE + "T?", "", n=1, regex=True).str.strip(
            " ,"
        )
        text = (_iso_dates(parts, written, name, dayfirst) + " " + rest).str.strip()
    else:
        _check_all(max((text.str.match(form) for form in _OTHER_FORMS), key=sum), written, name)
    if (has_zone := text.str.contains(_ZONE)).any():
        _check_all(has_zone, written, name, "has no time zone, where others have one")
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if times.isna().any():
        times = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    _check_all(times.dt.year > 1, written, name)  # 1 is pandas' year for a date without one
    return times.dt.tz_localize(None).to_numpy()


def _in_one_unit(numbers: Array, name: str) -> Array:
    units = unix_units(numbers)
    if (
        len(found := np.unique(units[units > 0])) > 1
        and 10 * (units > 0).sum() >= 9 * (numbers > 0).sum()
    ):
        first, second = (numbers[units == unit][0] for unit in found[:2])
        raise ValueError(
            f"The column {name!r} holds Unix times in two units, such as seconds and milliseconds: "
            f"{first:.0f} and {second:.0f}. Write all of it in one unit."
        )
    return numbers


def _check_all(
    good: pd.Series, written: pd.Series, name: str, fault: str = "can't be read as a time"
) -> None:
    if not good.all():
        bad = written[~good]
        culprit = bad[pd.to_numeric(bad, errors="coerce").isna().idxmax()]
        raise ValueError(
            f"The column {name!r} holds {culprit!r:.60}, which {fault}. Write all of it in one "
            "way: as dates, such as 2024-03-31 14:05, or as plain numbers."
        )


def _iso_dates(
    parts: pd.DataFrame, written: pd.Series, name: str, dayfirst: bool | None
) -> pd.Series:
    """Dates such as 03/04/2024 as 2024-04-03, by the one format that fits the whole column."""
    codes, dates = pd.factorize(parts[0] + " " + parts[2] + " " + parts[3])
    forms = {None: _DAY_FIRST + _MONTH_FIRST, True: _DAY_FIRST, False: _MONTH_FIRST}[dayfirst]
    tried = {f: pd.to_datetime(dates, format=f, errors="coerce") for f in forms + _YEAR_FIRST}
    best = max(tried.values(), key=lambda reading: reading.notna().sum())
    _check_all(pd.Series(best.notna()[codes]), written, name, "is not a date like the others")
    fitting = {form: reading for form, reading in tried.items() if reading.notna().all()}
    if (parts[1] == ".").all() and fitting.keys() & _DAY_FIRST:  # nobody writes 12.31.2024
        fitting = {form: fitting[form] for form in fitting if form not in _MONTH_FIRST}
    first, *rivals = fitting.values()
    # Days that are read as years scatter the dates over decades, so that reading is no rival.
    if rivals and (year_first := fitting.get("%y %m %d")) is not None:
        scattered = year_first.year.nunique() > first.year.nunique()
        rivals = rivals[:-1] if scattered or dayfirst is not None else rivals
    for rival in rivals:
        if (differ := (rival != first)[codes]).any():
            raise ValueError(
                f"The column {name!r} holds dates such as {written[differ.argmax()]!r:.60}, in "
                "which the day can't be told from the month or the year. Pass dayfirst=True or "
                "dayfirst=False (--dayfirst or --monthfirst), or write them as 2024-03-31."
            )
    return pd.Series(first.strftime("%Y-%m-%d")[codes], dtype=object)


def as_numbers(times: Array) -> Array:
    """Dates as Unix times, so that a time is the same however its table stores it."""
    if times.dtype.kind in "mM":
        return times.astype(f"{times.dtype.kind}8[us]").astype(np.int64) / 1e6
    return times.astype(np.float64)


def in_units_of(times: Array, gap: timedelta | float, name: str) -> float:
    """`gap` as a difference of `as_numbers(times)`."""
    if times.dtype.kind in "mM":
        if not isinstance(gap, timedelta):
            raise ValueError(f"The column {name!r} holds dates, so give gap a unit, as in '30min'.")
        return gap.total_seconds()
    if not isinstance(gap, timedelta):
        return gap
    if per_second := float(unix_units(np.median(times))):
        return gap.total_seconds() * per_second
    raise ValueError(
        f"The column {name!r} holds numbers such as {times[0]}, which are not Unix times. "
        "Give gap as a plain number in their unit, or turn them into dates."
    )
