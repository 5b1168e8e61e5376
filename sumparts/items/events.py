"""The events of a table, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sumparts.arrays import Array, Key

_UNIX_SECONDS = 1e8, 4.2e9  # 1973 to 2103: no other unit gives a date in that range


def unix_units(times: Array | float) -> Array:
    """For each time, how many of its unit make a second, or 0 if it can't be a Unix time."""
    units = np.zeros(np.shape(times))
    for unit in (1, 1e3, 1e6, 1e9):
        units[(times >= unit * _UNIX_SECONDS[0]) & (times <= unit * _UNIX_SECONDS[1])] = unit
    return units


@dataclass(frozen=True, eq=False)
class Events:
    """In order of user, and then of time. All arrays but the keys have an entry for each event."""

    user_keys: Array
    item_keys: Array
    users: Array  # places among the keys
    items: Array
    times: Array | None
    rows: Array  # where each one stood in its table
    gap: float | None  # a longer pause starts a new sequence
    weights: Array | None = None

    def __len__(self) -> int:
        return len(self.users)

    @cached_property
    def offsets(self) -> Array:
        """Where each sequence starts, and where the last one ends."""
        starts = np.diff(self.users, prepend=-1) != 0
        if self.times is not None and self.gap is not None:
            starts[1:] |= np.diff(self.times) > self.gap
        return np.append(np.flatnonzero(starts), len(self))

    def sequences(self) -> Iterator[list[Key]]:
        for start, stop in pairwise(self.offsets):
            yield self.item_keys[self.items[start:stop]].tolist()

    def only(self, wanted: Array) -> "Events":
        arrays = {n: getattr(self, n) for n in ("users", "items", "times", "rows", "weights")}
        return replace(self, **{n: a[wanted] for n, a in arrays.items() if a is not None})
