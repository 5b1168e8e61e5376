"""The times of events, as people write them. It needs pandas."""

import re
from datetime import timedelta
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from sumparts.arrays import Array

_YEAR_LAST = r"^(?:[^\W\d]+\.?,? )?(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)\b,?(.*)"
_UNIX_SECONDS = 1e8, 4.2e9  # 1973 to 2103: no other unit gives a date in that range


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
    if values.dtype.kind in "iufm":
        return np.array(values.tolist()) if values.dtype.kind in "iuf" else values.to_numpy()
    if values.dtype.kind == "M":
        return pd.to_datetime(values, utc=True).tz_localize(None).to_numpy()
    written = pd.Series(values.astype(str), dtype=object).str.strip()
    if (numbers := pd.to_numeric(written, errors="coerce")).notna().all():
        return numbers.to_numpy()
    text = _year_first(written, name, dayfirst)
    # A bare number among dates could be anything, though pandas would find a date in it.
    text = text.mask(text.str.fullmatch(r"[\d\s,]*\.?\d*"))
    times = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    if times.isna().any():
        times = pd.to_datetime(text, format="mixed", utc=True, errors="coerce")
    if times.isna().any():
        culprit = pd.concat([written[times.isna() & numbers.isna()], written[times.isna()]]).iloc[0]
        raise ValueError(
            f"The column {name!r} holds {culprit!r:.60}, which can't be read as a time. "
            "Write all of it as dates, such as 2024-03-31 14:05, or all of it as plain numbers."
        )
    return times.dt.tz_localize(None).to_numpy()


def _year_first(written: pd.Series, name: str, dayfirst: bool | None) -> pd.Series:
    """Dates such as 03/04/2024 as 2024-04-03. The whole column settles which part is the day."""
    parts = written.str.extract(_YEAR_LAST).dropna()
    if parts.empty:
        return written
    first, second, year = (parts[group].astype(int) for group in (0, 2, 3))
    if dayfirst is None:
        dayfirst = bool((first > 12).any() or ((parts[1] == ".").all() and (second <= 12).all()))
        if not dayfirst and (second <= 12).all() and (first != second).any():
            raise ValueError(
                f"The column {name!r} holds dates such as "
                f"{written[(first != second).idxmax()]!r:.60}, in which the day can't be told from "
                "the month. Pass dayfirst=True or dayfirst=False (--dayfirst or --monthfirst)."
            )
    day, month = (first, second) if dayfirst else (second, first)
    if (month > 12).any():
        raise ValueError(
            f"The column {name!r} is read with the {'day' if dayfirst else 'month'} first, but it "
            f"holds {written[month.idxmax()]!r:.60}. Write all of its dates in one way."
        )
    year += np.select([year < 69, year < 100], [2000, 1900])
    dates = [f"{y}-{m:02}-{d:02}" for y, m, d in zip(year, month, day, strict=True)]
    return (dates + parts[4]).reindex(written.index).fillna(written)


def are_pauses(times: Array, gap: timedelta | float, name: str) -> Array:
    """For each time but the first, whether more than `gap` has passed since the one before."""
    if times.dtype.kind in "mM":
        if not isinstance(gap, timedelta):
            raise ValueError(f"The column {name!r} holds dates, so give gap a unit, as in '30min'.")
        return np.diff(times) > pd.Timedelta(gap).to_timedelta64()
    if not isinstance(gap, timedelta):
        return np.diff(times) > gap
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= np.median(times) / per_second <= _UNIX_SECONDS[1]:
            return np.diff(times) > gap.total_seconds() * per_second
    raise ValueError(
        f"The column {name!r} holds numbers such as {times[0]}, which are not Unix times. "
        "Give gap as a plain number in their unit, or turn them into dates."
    )
