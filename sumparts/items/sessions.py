"""`Sessions`: a table of events as a corpus."""

from collections.abc import Iterator
from datetime import timedelta
from importlib.util import find_spec
from typing import Any

import numpy as np

from sumparts.arrays import Key
from sumparts.items.columns import distinct_cells, id_codes, usable_rows
from sumparts.items.events import Events
from sumparts.runtime.extras import missing_extra
from sumparts.text.readers.tables import read_columns
from sumparts.text.sources import checked_encoding


class Sessions:
    """A table with a row for each event, as a corpus with a list of items for each user or visit.

    A model trains on it as items. The rows may come in any order, and events at the same time keep
    the order of their rows. Ids in a text file stay strings. ``7``, ``"7"`` and ``7.0`` are one id,
    and ``007`` is another. Rows with an empty cell or a ``NULL`` are left out, with a warning. It
    needs pandas.

    Args:
        table: A DataFrame, or the path of a CSV, TSV, JSON Lines or Parquet file.
        by: The column that says whose event it is, such as a user or a basket. A table without a
            header has its columns numbered from 0.
        item: The column of items.
        order: The column of dates or numbers that orders the events. None keeps the order of the
            rows, which suits baskets.
        gap: A longer pause than this starts a new visit. Give a length of time, such as
            ``"30min"``, for dates and Unix times, and a number for other numbers.
        weight: The column that says how strongly each event counts, such as a quantity. The unit
            doesn't matter, and no event counts more than four typical ones. Zero drops the event.
        dayfirst: Whether 03/04/2024 is in April. It is needed only if no date in the column tells.
        encoding: That of a text file.

    Raises:
        ValueError: If a column is missing, a time can't be read or is ambiguous, a weight is
            negative or missing, or no row is left.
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

    tracks_what_is_new = True  # so an update doesn't look for its old sentences

    def __init__(
        self,
        table: Any,
        by: str | int = "user",
        item: str | int = "product",
        order: str | int | None = "time",
        gap: str | timedelta | float | None = None,
        *,
        weight: str | int | None = None,
        dayfirst: bool | None = None,
        encoding: str = "utf-8",
    ) -> None:
        if not find_spec("pandas"):
            raise missing_extra("Reading a table of events", "pandas", "tables")
        from sumparts.items import times

        names = [by, item] if order is None else [by, item, order]
        if by == item:
            raise ValueError(f"by and item must name two columns, but both are {by!r}.")
        if gap is not None and order is None:
            raise ValueError("gap needs the times of the events. Name their column with order.")
        pause = None if gap is None else times.checked_gap(gap)
        columns = read_columns(
            table, names if weight is None else [*names, weight], checked_encoding(encoding)
        )
        cells = None if weight is None else columns.pop()
        user_codes, users = id_codes(columns[0], by)
        item_codes, items = id_codes(columns[1], item, may_be_named_na=True)
        codes = [user_codes, item_codes]
        if order is not None:
            time_codes, values = distinct_cells(columns[2], order)
            codes.append(time_codes)
        del columns
        written_gap = pause if pause is None or isinstance(pause, float) else str(pause)
        self.reading = {"by": by, "item": item, "order": order, "gap": written_gap}
        self.reading |= {"weight": weight, "dayfirst": dayfirst, "encoding": encoding}
        (rows, weights), moments, length = usable_rows(codes, names, cells, weight), None, None
        if order is not None:
            moments = times.comparable(values, str(order), dayfirst)[time_codes]
            rows = rows[np.argsort(moments[rows], kind="stable")]
        rows = rows[np.argsort(user_codes[rows], kind="stable")]
        if moments is not None:
            length = None if pause is None else times.in_units_of(moments[rows], pause, str(order))
            moments = times.as_numbers(moments[rows])
        weights = None if weights is None else weights[rows]
        self.events = Events(
            users, items, user_codes[rows], item_codes[rows], moments, rows, length, weights
        )

    @property
    def users(self) -> list[Key]:
        """Whose each sequence is, in their order. With `gap`, a user is there for each visit."""
        events = self.events
        return events.user_keys[events.users[events.offsets[:-1]]].tolist()

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        if "_offsets" in pickled:  # release 0.2 kept no users, so each sequence gets its own
            items, lengths = pickled["_items"], np.diff(pickled["_offsets"])
            names = np.array([f"sequence {number}" for number in range(len(lengths))], object)
            users, rows = np.repeat(np.arange(len(lengths)), lengths), np.arange(len(items))
            pickled = {"events": Events(names, pickled["_keys"], users, items, None, rows, None)}
        self.__dict__.update(pickled)

    def __len__(self) -> int:
        return len(self.events.offsets) - 1

    def __iter__(self) -> Iterator[list[Key]]:
        return self.events.sequences()

    def __repr__(self) -> str:
        return f"Sessions<{len(self):,} sessions, {len(self.events):,} events>"
