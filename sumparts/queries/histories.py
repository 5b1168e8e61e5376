"""From the lists of items that users pass to rows of the vectors."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Key, Ragged, offsets_of
from sumparts.text.keys import find_id


def as_history(items: Any, name: str = "A history") -> list[Key]:
    if type(items) is list:
        return items
    if hasattr(items, "columns") or getattr(items, "ndim", 1) > 1:
        raise TypeError(f"{name} must be a list of items, not a table. Pass its column of items.")
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list of items, such as [{items!r:.40}].")
    if isinstance(items, set | frozenset):  # their order differs from one process to the next
        return sorted(items, key=repr)
    convert = next(filter(None, (getattr(items, n, None) for n in ("tolist", "to_pylist"))), None)
    return convert() if convert else list(items)


def all_rows(lists: list[list[Key]], key_to_index: dict[Key, int], size: int) -> Ragged:
    """The rows of each list's items, with -1 for those that are unknown."""
    rows = Ragged(*_fast.index_phrases(lists, key_to_index, size))
    if len(unknown := np.flatnonzero(rows.values < 0)):
        keys = [key for keys in lists for key in keys]
        for key in (keys[place] for place in unknown):
            if isinstance(key, Iterable) and not isinstance(key, str):
                raise TypeError(f"An item must be a string or an integer, not {key!r:.60}.")
        found = (find_id(keys[place], key_to_index) for place in unknown)
        rows.values[unknown] = [-1 if key is None else key_to_index[key] for key in found]
    return rows


def known_rows(lists: list[list[Key]], key_to_index: dict[Key, int], size: int) -> Ragged:
    """The same without the unknown."""
    rows = all_rows(lists, key_to_index, size)
    known = rows.values >= 0
    return Ragged(rows.values[known], offsets_of(known)[rows.offsets])


def owners_of(rows: Ragged) -> Any:
    """For each value, the row that it is in."""
    return np.repeat(np.arange(len(rows)), rows.lengths)
