"""Which events of a table a model has counted, told without keeping any of them."""

from dataclasses import dataclass, field

import numpy as np

from sumparts.arrays import Array, offsets_of
from sumparts.items.events import Events, unix_units
from sumparts.text.hashing import salt_of, salted
from sumparts.text.keys import plain_id, words_of

_MOST_UNEXPLAINED = 0.05  # users whose earlier events have changed, for each new event
_CLOSE = 3  # events so far apart, or nearer, are the pairs that matter most
COUNT_AS_THEY_ARE = "To count these events as they are, pass new_text=True (--new-text)."


@dataclass(frozen=True, eq=False)
class CountedEvents:
    """For each user, a salted hash of the id, how many events were counted, and their checksum.

    A checksum is a sum of the events' hashes, so it grows with the history in any order. It is
    short on purpose: very many histories share each one.
    """

    salt: int = 0
    users: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # sorted
    sizes: Array = field(default_factory=lambda: np.zeros(0, np.uint32))
    checksums: Array = field(default_factory=lambda: np.zeros(0, np.uint16))
    period: tuple[float, float] | None = None  # the first time of all, and the last


class Comparison:
    """A table beside what was counted. `is_old` marks the events that were."""

    def __init__(self, events: Events, counted: CountedEvents) -> None:
        self.events, self.counted = events, counted
        users, items = (
            salted(words_of(map(plain_id, keys)), 0)
            for keys in (events.user_keys, events.item_keys)
        )
        self.salt = counted.salt if len(counted.users) else salt_of(np.sort(users))
        self.users = salted(users, self.salt)
        hashes = self.users[events.users] + salted(items, self.salt + 1 & 2**64 - 1)[events.items]
        if events.times is not None:
            hashes ^= events.times.view(np.uint64)
        if events.weights is not None:
            hashes += salted(events.weights.view(np.uint64), self.salt)
        self.hashes = salted(hashes, self.salt).astype(np.uint16)

        places = counted.users.searchsorted(self.users)
        places[np.append(counted.users, np.uint64(0))[places] != self.users] = -1
        self.sizes = np.append(counted.sizes, 0)[places]
        self.checksums = np.append(counted.checksums, np.uint16(0))[places]
        self.is_old = np.zeros(len(events), bool)
        self.is_open = self.sizes > 0  # users whose counted events are still to be found
        self.changed_users = 0
        if self.is_open.any():
            self._find_old_events()

    def _per_user(self, wanted: Array, values: Array | None = None) -> Array:
        weights = None if values is None else values[wanted]
        return np.bincount(self.events.users[wanted], weights, len(self.users)).astype(np.int64)

    def _accept(self, guess: Array) -> None:
        """Take these for the old events of each user whose checksum they give."""
        fits = self._per_user(guess, self.hashes).astype(np.uint16) == self.checksums
        fits &= self.is_open & (self._per_user(guess) == self.sizes)
        self.is_old |= guess & fits[self.events.users]
        self.is_open &= ~fits

    def _find_old_events(self) -> None:
        events, users = self.events, self.events.users
        starts = offsets_of(np.bincount(users))
        comes_first = np.arange(len(users)) - starts[users] < self.sizes[users]
        self._accept(comes_first)
        # An event that is reported late, or that shares its time, is still at an end of the file.
        for direction in (1, -1):
            if (self.is_open[users]).any():
                guess = np.empty_like(comes_first)
                guess[np.lexsort((direction * events.rows, users))] = comes_first
                self._accept(guess)
        if events.times is None or self.counted.period is None:
            return
        first, last = self.counted.period
        within = (first <= events.times) & (events.times <= last)
        surplus = self._per_user(within, self.hashes).astype(np.uint16) - self.checksums
        self._accept(within & (self.hashes != surplus[users]))  # one late event, sorted in
        # The rest have lost some events, as in a table of the last 90 days, or have other ones.
        self.is_old |= within & self.is_open[users]
        self.changed_users = int((self.is_open & (self._per_user(within) >= self.sizes)).sum())

    def check(self) -> None:
        """Refuse a table whose new events can't be told, or would teach little."""
        events, is_new = self.events, ~self.is_old
        self._check_times()
        if self.changed_users > _MOST_UNEXPLAINED * is_new.sum():
            raise ValueError(
                f"For {self.changed_users:,} users, this table has other events than the model "
                "counted in the same period, so the new ones can't be told. If old rows were "
                f"edited, or the table had other weights, train a new model. {COUNT_AS_THEY_ARE}"
            )
        # How many close events come before each one, here and in the user's whole history.
        firsts = np.repeat(events.offsets[:-1], np.diff(events.offsets))
        here = np.arange(len(events)) - firsts
        absent = (self.sizes - self._per_user(self.is_old)).clip(0)[events.users]
        absent *= (np.diff(events.users, prepend=-1) != 0)[firsts]
        if events.times is not None and events.gap is not None and self.counted.period:
            absent *= events.times[firsts] - self.counted.period[1] <= events.gap
        kept, whole = (before[is_new].clip(max=_CLOSE).sum() for before in (here, here + absent))
        if 2 * kept < whole:
            raise ValueError(
                "This table has new events of users whom the model knows, without their earlier "
                f"ones, so {1 - kept / whole:.0%} of the close pairs of events would be lost. Pass "
                "the whole table, old rows and new: only the new events are counted. "
                + COUNT_AS_THEY_ARE
            )

    def _check_times(self) -> None:
        times, period = self.events.times, self.counted.period
        if times is not None and period is not None:
            if len({*unix_units(np.array([period[1], np.median(times)])).tolist()} - {0}) > 1:
                raise ValueError(
                    "This table's times are in another unit than those that the model has counted, "
                    "such as milliseconds for seconds. Write them as they were."
                )
        elif (times is None) != (period is None) and self.is_open.any():
            raise ValueError(
                f"The model counted these users' events {'with' if period else 'without'} times, "
                "so the new ones can't be told. Pass the same order as before (--order). "
                + COUNT_AS_THEY_ARE
            )

    def counted_after(self) -> CountedEvents:
        """What the model has counted once it has counted this table."""
        old, is_new, times = self.counted, ~self.is_old, self.events.times
        sizes = self._per_user(is_new)
        users, places = np.unique(np.append(old.users, self.users[sizes > 0]), return_inverse=True)

        def total(before: Array, more: Array) -> Array:
            sums = np.bincount(places, np.append(before, more[sizes > 0]))
            return sums.astype(np.int64).astype(before.dtype)

        ends = [*(old.period or ()), *(() if times is None else (times.min(), times.max()))]
        period = (float(min(ends)), float(max(ends))) if ends else None
        checksums = total(old.checksums, self._per_user(is_new, self.hashes))
        return CountedEvents(self.salt, users, total(old.sizes, sizes), checksums, period)
