"""Counting phrases exactly, in bounded memory.

Each block of text sorts its own into buckets by hash. The buckets are then added
up one at a time, so only a small share of the distinct phrases is ever in memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, most_first, offsets_of, slices
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray

SORTING_COPIES = 5  # the memory that it takes to reorder phrases, beside their own size

_BUCKET_BITS = 6
_BYTES_PER_ENTRY = 150  # read, in a table, and copied out
_LEAST_SHARE_BYTES = 1 << 24
_MOST_SHARE_BYTES = 1 << 32
_MOST_MORE_BITS = 10
_FEW_ENTRIES = 1 << 16  # are added up all at once


def _narrowed(sizes: Array) -> Array:
    return sizes.astype(np.min_scalar_type(sizes.max(initial=0)))


@dataclass(frozen=True, eq=False)
class PhraseCounts:
    """Phrases and their counts, by bucket. A phrase may be listed more than once."""

    ids: SpillableArray
    sizes: SpillableArray  # each phrase's length, and above the low byte its count
    bucket_phrases: list[int]
    bucket_ids: list[int]

    @classmethod
    def of(cls, phrases: Ragged, counts: Array, budget: MemoryBudget) -> "PhraseCounts":
        offsets = phrases.offsets
        return cls.of_spans(phrases.values, offsets[:-1], offsets[1:], budget, counts)

    @classmethod
    def of_spans(
        cls,
        ids: Array,
        starts: Array,
        stops: Array,
        budget: MemoryBudget,
        counts: Array | None = None,
    ) -> "PhraseCounts":
        ids, sizes, *bounds = _fast.bucket_runs(ids, starts, stops, counts, _BUCKET_BITS)
        return cls(
            budget.keep(ids), budget.keep(_narrowed(sizes)), *(ends.tolist() for ends in bounds)
        )

    def bucket(self, number: int) -> tuple[Array, Array]:
        """Its ids and sizes."""
        return (
            self.ids.read(self.bucket_ids[number], self.bucket_ids[number + 1]),
            self.sizes.read(self.bucket_phrases[number], self.bucket_phrases[number + 1]),
        )

    def listed(self) -> tuple[Ragged, Array]:
        sizes = self.sizes.read().astype(np.int64)
        return Ragged(self.ids.read(), offsets_of(sizes & 0xFF)), sizes >> 8

    def kept_in(self, budget: MemoryBudget) -> "PhraseCounts":
        arrays = budget.keep(self.ids.read()), budget.keep(self.sizes.read())
        return PhraseCounts(*arrays, self.bucket_phrases, self.bucket_ids)


@dataclass(frozen=True, eq=False)
class PendingPhrases:
    """Phrases that a model has counted but not kept, which more text may still lift over the bar.

    They are laid out as in `PhraseCounts`, but in no order. A file holds only their hashes.
    """

    ids: SpillableArray
    sizes: SpillableArray

    @classmethod
    def of(cls, phrases: Ragged, counts: Array, budget: MemoryBudget) -> "PendingPhrases":
        sizes = _narrowed(counts << 8 | phrases.lengths)
        return cls(budget.set_aside(phrases.values), budget.set_aside(sizes))

    def listed(self, words: int) -> tuple[Ragged, Array]:
        ids, sizes = self.ids.read(), self.sizes.read().astype(np.int64)
        offsets = offsets_of(sizes & 0xFF)
        known = ((ids >= 0) & (ids < words)).all()  # they may come from a file of format 2
        if not (known and offsets[-1] == len(ids) and (sizes & 0xFF > 1).all()):
            raise ValueError("The model's counts of phrases are damaged.")
        return Ragged(ids, offsets), sizes >> 8


class Buckets:
    """The phrases of several `PhraseCounts`, in shares that can each be added up alone."""

    def __init__(self, parts: Sequence[PhraseCounts], pool: Pool, budget: MemoryBudget) -> None:
        # A bucket that is too large for a thread's share of the room is split by more bits.
        entries = sum(part.bucket_phrases[-1] for part in parts)
        bucket_bytes = _BYTES_PER_ENTRY * entries >> _BUCKET_BITS
        room = budget.spare(Need(per_task=0)) // 2 // pool.workers
        share = min(max(room, _LEAST_SHARE_BYTES), _MOST_SHARE_BYTES)
        self.parts, self.more_bits = (
            parts,
            min((bucket_bytes // share).bit_length(), _MOST_MORE_BITS),
        )
        self.shares = 1 if entries < _FEW_ENTRIES else 1 << _BUCKET_BITS + self.more_bits
        self.task_bytes = (bucket_bytes >> self.more_bits) + _LEAST_SHARE_BYTES
        # With a limit, nothing may keep arrays from moving to disk.
        is_held = not budget.limit and all(
            p.ids.is_in_memory and p.sizes.is_in_memory for p in parts
        )
        self._in_memory = _bucket_reader(parts) if is_held and self.shares > 1 else None

    def _read_bucket(self, bucket: int) -> tuple[Array, Array]:
        return _joined([part.bucket(bucket) for part in self.parts])

    def _read(self, share: int) -> tuple[Array, Array]:
        if self.shares == 1:
            return _joined([(part.ids.read(), part.sizes.read()) for part in self.parts])
        bucket = share >> self.more_bits
        if not self.more_bits:
            return self._in_memory(bucket) if self._in_memory else self._read_bucket(bucket)
        found = []
        for some in slices(len(self.parts), max(len(self.parts) >> self.more_bits, 1)):
            ids, sizes = _joined([part.bucket(bucket) for part in self.parts[some]])
            offsets, bits = offsets_of(sizes & 0xFF), _BUCKET_BITS + self.more_bits
            split = _fast.bucket_runs(ids, offsets[:-1], offsets[1:], sizes >> 8, bits)
            ids, sizes = (
                values[bounds[share] : bounds[share + 1]].copy()
                for values, bounds in ((split[0], split[3]), (split[1], split[2]))
            )
            found.append((ids, sizes))
        return _joined(found)

    def add_up(self, share: int, least: int, amounts: Array | None = None) -> tuple[Ragged, Array]:
        """A share's distinct phrases whose counts reach `least`, and a column of those counts.

        With `amounts`, each count is the number of a row, and it is those rows that are added up.
        """
        ids, offsets, totals = _fast.add_up_runs(*self._read(share), amounts, least)
        return Ragged(ids, offsets), totals


def _bucket_reader(parts: Sequence[PhraseCounts]) -> Callable[[int], tuple[Array, Array]]:
    """With a Python call for each bucket of each part, threads would queue for the GIL."""
    ids = _fast.ArrayList([part.ids.read() for part in parts])
    sizes = _fast.ArrayList([part.sizes.read() for part in parts])
    id_bounds = np.array([part.bucket_ids for part in parts], np.int64).T.copy()
    bounds = np.array([part.bucket_phrases for part in parts], np.int64).T.copy()
    return lambda bucket: (
        ids.join(id_bounds[bucket], id_bounds[bucket + 1], np.int32),
        sizes.join(bounds[bucket], bounds[bucket + 1], np.int64),
    )


def _joined(buckets: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    ids, sizes = zip((np.zeros(0, np.int32), np.zeros(0, np.uint16)), *buckets, strict=True)
    return np.concatenate(ids), np.concatenate(sizes, dtype=np.int64, casting="unsafe")


def distinct_phrases(
    phrase_counts: Sequence[PhraseCounts], least: int, pool: Pool, budget: MemoryBudget
) -> list[PhraseCounts]:
    """The phrases seen `least` times in all, each listed once."""
    if not phrase_counts:
        return []
    buckets = Buckets(phrase_counts, pool, budget)
    need, shares = Need(per_task=buckets.task_bytes), range(buckets.shares)
    found = budget.run(need, pool, lambda share: buckets.add_up(share, least), shares)
    phrases, totals = zip(*found, strict=True)
    return [PhraseCounts.of(Ragged.joined(phrases), np.concatenate(totals)[:, 0], budget)]


def frequent_phrases(
    phrase_counts: Sequence[PhraseCounts],
    min_count: int,
    pool: Pool,
    budget: MemoryBudget,
    on_rare: Callable[[Ragged, Array], object] | None = None,
    words: int | None = None,
    least_rare: int = 1,
    earlier: Callable[[Ragged], Array] | None = None,
) -> tuple[Ragged, Array]:
    """The phrases seen `min_count` times in all, most frequent first, and their counts.

    With `words`, they are only those whose ids are all below it. `on_rare` is given the others that
    were seen `least_rare` times, in parts, on any thread. `earlier` gives counts to add to theirs.
    """
    buckets = Buckets(phrase_counts, pool, budget)

    def add_up(share: int) -> tuple[Ragged, Array, Array]:
        least = 1 if earlier else min(min_count, least_rare if on_rare else min_count)
        phrases, totals = buckets.add_up(share, least)
        counts = totals[:, 0] + earlier(phrases) if earlier else totals[:, 0]
        frequent = counts >= min_count
        if words is not None:
            frequent &= ~phrases.any(phrases.values >= words)
        if on_rare and len(rare := np.flatnonzero(~frequent & (counts >= least_rare))):
            on_rare(phrases.take(rare), counts[rare])
        phrases = phrases.take(np.flatnonzero(frequent))
        return phrases, counts[frequent], phrases.hashes()

    budget.grant(Need(per_task=buckets.task_bytes), pool.workers)
    phrases, counts, hashes = add_up(0)  # the hash is even, so one share tells the whole's size
    sorting = SORTING_COPIES * (phrases.nbytes + counts.nbytes) * buckets.shares
    purpose = f"for about {len(phrases) * buckets.shares:,} phrases (see phrase_min_count)"
    budget.check(Need(sorting, 0, purpose))
    budget.grant(Need(sorting, buckets.task_bytes), pool.workers)
    found = [(phrases, counts, hashes), *pool.run(add_up, range(1, buckets.shares))]
    budget.trim()
    counts, hashes = (np.concatenate([share[column] for share in found]) for column in (1, 2))
    order = np.argsort(hashes)  # ties go in an order that no sharding changes
    order = order[most_first(counts[order])]
    return Ragged.joined([share[0] for share in found]).take(order), counts[order]
