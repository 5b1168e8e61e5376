"""The events of a table, as arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from sumparts.arrays import Array, Key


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
        users, items, rows = self.users[wanted], self.items[wanted], self.rows[wanted]
        times = None if self.times is None else self.times[wanted]
        return replace(self, users=users, items=items, times=times, rows=rows)
