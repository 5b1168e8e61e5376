"""From the lists of items that users pass to rows of the vectors."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Key, Ragged, offsets_of
from sumparts.runtime.warning import warn


def as_history(items: Any, name: str = "A history") -> list[Key]:
    if type(items) is list:
        return items
    if isinstance(items, str | bytes | Mapping) or not isinstance(items, Iterable):
        raise TypeError(f"{name} must be a list of items, such as [{items!r:.40}].")
    if isinstance(items, set | frozenset):  # their order differs from one process to the next
        return sorted(items, key=repr)
    return items.tolist() if hasattr(items, "tolist") else list(items)


def known_rows(lists: list[list[Key]], key_to_index: dict[Key, int], size: int) -> Ragged:
    """The rows of each list's items, without those that are unknown."""
    rows = Ragged(*_fast.index_phrases(lists, key_to_index, size))
    known = rows.values >= 0
    if not known.any():
        _warn_of_mistyped_ids(lists, key_to_index)
    return Ragged(rows.values[known], offsets_of(known)[rows.offsets])


def other_type(key: Any) -> Key | None:
    """7 for "7", and "7" for 7."""
    if isinstance(key, Integral):
        return str(key)
    return int(key) if isinstance(key, str) and key.isdecimal() and len(key) < 40 else None


def _warn_of_mistyped_ids(lists: list[list[Key]], key_to_index: dict[Key, int]) -> None:
    for key in (key for keys in lists for key in keys):
        if (other := other_type(key)) in key_to_index:
            warn(
                f"None of the items is known, but {other!r} is, where you passed {key!r}. Pass ids "
                "as the type that the model was trained on."
            )
            return


def owners_of(rows: Ragged) -> Any:
    """For each value, the row that it is in."""
    return np.repeat(np.arange(len(rows)), rows.lengths)
