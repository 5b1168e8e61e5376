"""`Sessions`: a table of events as a corpus."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import timedelta
from importlib.util import find_spec
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.items.events import Events
from sumparts.runtime.extras import missing_extra
from sumparts.runtime.warning import warn
from sumparts.text.keys import as_integer, one_spelling_each, plain_id
from sumparts.text.readers.tables import read_columns
from sumparts.text.sources import checked_encoding

# What databases, spreadsheets, R and Python write for a missing value.
_MISSING = frozenset(["", "NULL", "null", "\\N", "#N/A", "N/A", "n/a", "NaN", "nan", "NaT"])
_MISSING |= {"<NA>", "None", "(null)", "undefined", "#DIV/0!", "#NAME?", "#REF!", "#VALUE!"}
_ROUNDED = re.compile(r"-?\d(?:[.,]\d+)?[Ee]\+\d+")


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

    tracks_what_is_new = True  # so an update doesn't look for its old sentences

    def __init__(
        self,
        table: Any,
        by: str | int = "user",
        item: str | int = "product",
        order: str | int | None = "time",
        gap: str | timedelta | float | None = None,
        *,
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
        columns = read_columns(table, names, checked_encoding(encoding))
        user_codes, users = _as_ids(*_distinct(columns[0], by), by)
        item_codes, items = _as_ids(*_distinct(columns[1], item, may_be_named_na=True), item)
        codes = [user_codes, item_codes]
        if order is not None:
            time_codes, values = _distinct(columns[2], order)
            codes.append(time_codes)
        del columns
        written_gap = pause if pause is None or isinstance(pause, float) else str(pause)
        self.reading = {"by": by, "item": item, "order": order, "gap": written_gap}
        self.reading |= {"dayfirst": dayfirst, "encoding": encoding}
        rows, moments, length = _complete_rows(codes, names), None, None
        if order is not None:
            moments = times.comparable(values, str(order), dayfirst)[time_codes]
            rows = rows[np.argsort(moments[rows], kind="stable")]
        rows = rows[np.argsort(user_codes[rows], kind="stable")]
        if moments is not None:
            length = None if pause is None else times.in_units_of(moments[rows], pause, str(order))
            moments = times.as_numbers(moments[rows])
        self.events = Events(
            users, items, user_codes[rows], item_codes[rows], moments, rows, length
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


def _distinct(cells: Any, name: str | int, may_be_named_na: bool = False) -> tuple[Array, Any]:
    """Each row's place among the column's distinct values, or -1 if it is empty, and the values."""
    import pandas as pd

    try:
        codes, values = pd.factorize(cells)
    except (TypeError, NotImplementedError) as error:
        raise ValueError(
            f"The column {name!r} holds lists or records. Give each event a row of its own."
        ) from error
    if values.dtype.kind in "iufmM":
        return codes.astype(np.int32), values
    found = [v.decode() if isinstance(v, bytes) else v for v in values.tolist()]
    texts = {value.strip() for value in found if isinstance(value, str)} - _MISSING
    if rounded := min(filter(_ROUNDED.fullmatch, texts), default=None):
        raise ValueError(
            f"The column {name!r} holds {rounded!r}, a long number that has lost its last digits, "
            "as in a spreadsheet. Export the table again, with that column as text."
        )
    if not may_be_named_na or all(isinstance(plain_id(text), int) for text in texts - {"NA"}):
        texts.discard("NA")
    kept = np.array([not isinstance(v, str) or v.strip() in texts for v in found], bool)
    places = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return places[codes], pd.Index(found, dtype=object, tupleize_cols=False)[kept]


def _as_ids(codes: Array, values: Any, name: str | int) -> tuple[Array, Array]:
    """The same with one key for all spellings of an id, and with the keys in order."""
    import pandas as pd

    def as_key(value: Any) -> Key:
        if isinstance(value, str):
            plain = plain_id(value)
            return str(plain) if isinstance(plain, int) else unicodedata.normalize("NFC", value)
        if (integer := as_integer(value)) is not None:  # an empty cell makes integers floats
            return integer
        if isinstance(value, float | np.floating):
            raise ValueError(
                f"The column {name!r} holds {value}, which is no exact id. Read it as text "
                "(dtype=str)."
            )
        return str(value)

    if values.dtype.kind not in "iu":
        keys = list(map(as_key, values.to_numpy() if values.dtype.kind == "f" else values.tolist()))
        values = np.array(one_spelling_each(keys), object)
    places, distinct = pd.factorize(values, sort=True)
    return np.append(places, -1).astype(np.int32)[codes], np.array(distinct.tolist(), object)


def _complete_rows(codes: list[Array], names: list[str | int]) -> Array:
    empty = np.array([column < 0 for column in codes])
    incomplete = empty.any(axis=0)
    if incomplete.all():
        raise ValueError(f"The table has no row with all of {', '.join(map(repr, names))}.")
    if len(lost := np.flatnonzero(incomplete & ~empty.all(axis=0))):
        warn(
            f"{len(lost):,} of {len(codes[0]):,} rows have an empty cell and are left out. The "
            f"first is row {lost[0] + 1:,}, which has no {names[empty[:, lost[0]].argmax()]!r}."
        )
    return np.flatnonzero(~incomplete)
