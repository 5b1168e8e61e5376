"""A table's columns of ids and of weights, as arrays. It needs pandas."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.items.weights import checked_weights
from sumparts.runtime.warning import warn
from sumparts.text.keys import as_integer, one_spelling_each, plain_id

# What databases, spreadsheets, R and Python write for a missing value.
MISSING = frozenset(["", "NULL", "null", "\\N", "#N/A", "N/A", "n/a", "NaN", "nan", "NaT"])
MISSING |= {"<NA>", "None", "(null)", "undefined", "#DIV/0!", "#NAME?", "#REF!", "#VALUE!"}
_ROUNDED = re.compile(r"-?\d(?:[.,]\d+)?[Ee]\+\d+")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[,'\u2019\xa0\u202f]\d{3})+")


def distinct_cells(cells: Any, name: str | int, may_be_named_na: bool = False) -> tuple[Array, Any]:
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
    texts = {value.strip() for value in found if isinstance(value, str)} - MISSING
    check_not_rounded(texts, f"The column {name!r}")
    if not may_be_named_na or all(isinstance(plain_id(text), int) for text in texts - {"NA"}):
        texts.discard("NA")
    kept = np.array([not isinstance(v, str) or v.strip() in texts for v in found], bool)
    places = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
    return places[codes], pd.Index(found, dtype=object, tupleize_cols=False)[kept]


def check_not_rounded(ids: Iterable[str], where: str) -> None:
    if rounded := min(filter(_ROUNDED.fullmatch, ids), default=None):
        raise ValueError(
            f"{where} holds {rounded!r}, a long number that has lost its last digits, as in a "
            "spreadsheet. Export the table again, with the ids as text."
        )


def id_codes(cells: Any, name: str | int, may_be_named_na: bool = False) -> tuple[Array, Array]:
    """The same with one key for all spellings of an id, and with the keys in order."""
    import pandas as pd

    codes, values = distinct_cells(cells, name, may_be_named_na)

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
        values = np.array(one_spelling_each(_ungrouped_column(keys, name)), object)
    places, distinct = pd.factorize(values, sort=True)
    return np.append(places, -1).astype(np.int32)[codes], np.array(distinct.tolist(), object)


def ungrouped(cell: str) -> str:
    """A number such as 12,002 without its thousands separators. Other text stays as it is."""
    return re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell


def _ungrouped_column(keys: list[Key], name: str | int) -> list[Key]:
    """In a column of nothing but numbers, a plain space may group the digits too."""
    others = [key for key in keys if isinstance(key, str) and not key.isdigit()]
    if not all(_GROUPED.fullmatch(re.sub("[ .]", ",", key)) for key in others):
        return [ungrouped(key) if isinstance(key, str) else key for key in keys]
    if dotted := next((key for key in others if "." in key), None):
        if len(others) < len(keys):
            raise ValueError(
                f"The column {name!r} holds whole numbers and also {dotted!r}, whose dot may be a "
                "thousands separator. Export the table again, with that column as text."
            )
        return keys
    return [ungrouped(key.replace(" ", ",")) if isinstance(key, str) else key for key in keys]


def usable_rows(
    codes: list[Array], names: list[str | int], weight_cells: Any, weight: str | int | None
) -> tuple[Array, Array | None]:
    """The rows that have all of `codes` and a weight above zero, and every row's weight."""
    rows = _complete_rows(codes, names)
    if weight_cells is None:
        return rows, None
    if weight_cells.dtype.kind == "m":
        weight_cells = weight_cells.dt.total_seconds()
    elif weight_cells.dtype.kind == "M":
        raise ValueError(f"The column {weight!r} holds dates, which can't be weights.")
    is_used = np.zeros(len(weight_cells), bool)
    is_used[rows] = True
    weights = checked_weights(np.where(is_used, weight_cells, 0), f"The column {weight!r}")
    if not weights.any():
        raise ValueError(f"Every weight in the column {weight!r} is zero, so no row is left.")
    return np.flatnonzero(weights), weights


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
