"""`Sessions`: a table of events as a corpus."""

import os
import warnings
from collections.abc import Iterator
from datetime import timedelta
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.runtime.files import existing_path, inner_suffix
from sumparts.text.sources import checked_encoding
from sumparts.text.tables import column_cells

_PARQUET_SUFFIXES = (".parquet", ".pq")


class Sessions:
    """A table with a row for each event, as a corpus with a list of items for each user or visit.

    The rows may come in any order. Events at the same time keep the order of their rows. Ids in a
    text file stay strings, so that ``007`` is not ``7``. Rows with an empty cell are left out, with
    a warning. It needs pandas: ``pip install "sumparts[tables]"``.

    Args:
        table: A DataFrame, or the path of a CSV, TSV, JSON Lines or Parquet file.
        by: The column that says whose event it is, such as a user or a basket.
        item: The column of items.
        order: The column of dates or numbers that orders the events. None keeps the order of the
            rows, which suits baskets.
        gap: A longer pause than this starts a new visit. Give a length of time, such as
            ``"30min"``, for dates and Unix times, and a number for other numbers.
        dayfirst: Whether 03/04/2024 is in April. It is needed only if no date in the column tells.
        encoding: That of a text file.

    Raises:
        ValueError: If a column is missing, a time can't be read or is ambiguous, or no row is left.
        ImportError: If pandas is missing, or PyArrow is missing for a Parquet file.

    Example:
        >>> import pandas as pd
        >>> events = pd.DataFrame({
        ...     "user": ["u1", "u2", "u1", "u1"],
        ...     "product": ["milk", "tea", "bread", "jam"],
        ...     "time": ["1 May 2024 9:05", "1 May 2024", "1 May 2024 9:00", "2 May 2024"],
        ... })
        >>> list(Sessions(events, by="user", item="product", order="time", gap="30min"))
        [['bread', 'milk'], ['jam'], ['tea']]
    """

    def __init__(
        self,
        table: Any,
        by: str = "user",
        item: str = "product",
        order: str | None = "time",
        gap: str | timedelta | float | None = None,
        *,
        dayfirst: bool | None = None,
        encoding: str = "utf-8",
    ) -> None:
        _require("pandas")
        from sumparts.text import times

        names = [by, item] if order is None else [by, item, order]
        if by == item:
            raise ValueError(f"by and item must name two columns, but both are {by!r}.")
        if gap is not None and order is None:
            raise ValueError("gap needs the times of the events. Name their column with order.")
        pause = None if gap is None else times.checked_gap(gap)
        checked_encoding(encoding)
        codes, values = zip(*(_column(table, name, encoding) for name in names), strict=True)
        rows = _complete_rows(codes, names)
        self._keys = _as_keys(values[1], item)
        if order is not None:
            moments = times.comparable(values[2], order, dayfirst)[codes[2][rows]]
            rows = rows[(by_time := np.argsort(moments, kind="stable"))]
        rows = rows[(by_user := np.argsort(codes[0][rows], kind="stable"))]
        ends = np.diff(codes[0][rows]) != 0
        if order is not None and pause is not None:
            ends |= times.are_pauses(moments[by_time[by_user]], pause, order)
        self._items = codes[1][rows]
        self._offsets = np.concatenate([[0], np.flatnonzero(ends) + 1, [len(rows)]])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        for start, stop in pairwise(self._offsets):
            yield self._keys[self._items[start:stop]].tolist()

    def __repr__(self) -> str:
        return f"Sessions<{len(self):,} sessions, {len(self._items):,} events>"


def _require(package: str) -> None:
    if not find_spec(package):
        raise ImportError(f'Reading this table needs {package}: pip install "sumparts[tables]"')


def _column(table: Any, name: str, encoding: str) -> tuple[Array, Any]:
    """Each row's place among the column's distinct values, or -1 if it is empty, and the values."""
    import pandas as pd

    def check(present: Any) -> None:
        if (found := list(present).count(name)) != 1:
            raise ValueError(
                f"The table has {'more than one' if found else 'no'} column {name!r}. "
                f"Its columns are {', '.join(map(repr, list(present)[:50]))}."
            )

    if not isinstance(table, str | os.PathLike):
        if not hasattr(table, "columns"):
            raise TypeError(f"table must be a DataFrame or a path, not {type(table).__name__}.")
        check(table.columns)
        cells = pd.Series(table[name])
    elif inner_suffix(path := existing_path(table)) in _PARQUET_SUFFIXES:
        _require("pyarrow")
        from pyarrow.parquet import ParquetDataset

        check((dataset := ParquetDataset(path)).schema.names)
        cells = dataset.read([name])[name].to_pandas(integer_object_nulls=True)
    else:
        cells = pd.Series(map(str.strip, column_cells(path, name, encoding)), dtype=object)
    if cells.dtype.kind == "O":
        cells = cells.astype(object).mask(cells == "")
    codes, values = pd.factorize(cells, sort=True)
    return codes.astype(np.int32), values


def _complete_rows(codes: tuple[Array, ...], names: list[str]) -> Array:
    empty = np.array([column < 0 for column in codes])
    incomplete = empty.any(axis=0)
    if incomplete.all():
        raise ValueError(f"The table has no row with all of {', '.join(map(repr, names))}.")
    if len(lost := np.flatnonzero(incomplete & ~empty.all(axis=0))):
        warnings.warn(
            f"{len(lost):,} of {len(codes[0]):,} rows have an empty cell and are left out. The "
            f"first is row {lost[0] + 1:,}, which has no {names[empty[:, lost[0]].argmax()]!r}.",
            stacklevel=3,
        )
    return np.flatnonzero(~incomplete)


def _as_keys(values: Any, name: str) -> Array:
    def as_key(value: Any) -> Key:
        if not isinstance(value, float):
            return int(value) if isinstance(value, int | np.integer) else str(value)
        # One empty cell makes pandas turn a column of integers into floats.
        if value.is_integer() and abs(value) < 2**53:
            return int(value)
        raise ValueError(
            f"The column {name!r} holds {value}, which is no exact id. Read it as text (dtype=str)."
        )

    return np.array([as_key(value) for value in values.tolist()], object)
