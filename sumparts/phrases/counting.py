"""Counting phrases exactly, in bounded memory.

Each block of text counts its own, and sorts them into buckets by hash. The buckets are then added
up one at a time, so only a small share of the distinct phrases is ever in memory.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, byte_spans, offsets_of
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray

SORTING_COPIES = 5  # the memory that it takes to reorder phrases, beside their own size

_BUCKET_BITS = 6
_BYTES_PER_ENTRY = 200  # read, in a table that has just doubled, and copied out
_LEAST_SHARE_BYTES = 1 << 24
_MOST_PARTS_AT_ONCE = 64


def _bucket_of(phrases: Ragged, bits: int) -> Array:
    """The top bits of each hash, so that more bits split a bucket and keep the order."""
    return phrases.hashes() >> np.uint64(64 - bits)


def _keep_sizes(phrases: Ragged, counts: Array, budget: MemoryBudget) -> SpillableArray:
    sizes = counts << 8 | phrases.lengths
    return budget.keep(sizes.astype(np.min_scalar_type(sizes.max(initial=0))))


@dataclass(frozen=True, eq=False)
class PhraseCounts:
    """Distinct phrases and their counts, by bucket."""

    ids: SpillableArray
    sizes: SpillableArray  # each phrase's length, and above the low byte its count
    bucket_phrases: Array
    bucket_ids: Array

    @classmethod
    def of(cls, phrases: Ragged, counts: Array, budget: MemoryBudget) -> "PhraseCounts":
        buckets = _bucket_of(phrases, _BUCKET_BITS).astype(np.uint8)
        order = np.argsort(buckets, kind="stable")
        phrases = phrases.take(order)
        bounds = offsets_of(np.bincount(buckets, minlength=1 << _BUCKET_BITS))
        sizes = _keep_sizes(phrases, counts[order], budget)
        return cls(budget.keep(phrases.values), sizes, bounds, phrases.offsets[bounds])

    @classmethod
    def of_spans(
        cls, ids: Array, starts: Array, stops: Array, budget: MemoryBudget
    ) -> "PhraseCounts":
        table = _fast.Table()
        table.add(*byte_spans(ids, starts, stops), np.ones(len(starts), np.int64))
        return cls.of(*Ragged.of_table(table, np.int32), budget)

    def kept_in(self, budget: MemoryBudget) -> "PhraseCounts":
        arrays = budget.keep(self.ids.read()), budget.keep(self.sizes.read())
        return PhraseCounts(*arrays, self.bucket_phrases, self.bucket_ids)


@dataclass(frozen=True, eq=False)
class PendingPhrases:
    """Phrases that a model has counted but not kept, which more text may still lift over the bar.

    They are laid out as in `PhraseCounts`, but in no order, so that a file depends on no hash.
    """

    ids: SpillableArray
    sizes: SpillableArray

    @classmethod
    def of(cls, phrases: Ragged, counts: Array, budget: MemoryBudget) -> "PendingPhrases":
        return cls(budget.keep(phrases.values), _keep_sizes(phrases, counts, budget))

    def by_bucket(self, new_ids: Array, budget: MemoryBudget) -> PhraseCounts:
        ids, sizes = self.ids.read(), self.sizes.read().astype(np.int64)
        offsets = offsets_of(sizes & 0xFF)
        known = ((ids >= 0) & (ids < len(new_ids))).all()  # they may come from a file
        if not (known and offsets[-1] == len(ids) and (sizes & 0xFF > 1).all()):
            raise ValueError("The model's counts of phrases are damaged.")
        return PhraseCounts.of(Ragged(new_ids[ids], offsets), sizes >> 8, budget)


def frequent_phrases(
    phrase_counts: Sequence[PhraseCounts],
    min_count: int,
    pool: Pool,
    budget: MemoryBudget,
    on_rare: Callable[[Ragged, Array], object] | None = None,
    words: int | None = None,
) -> tuple[Ragged, Array]:
    """The phrases seen `min_count` times in all, most frequent first, and their counts.

    With `words`, they are only those whose ids are all below it. `on_rare` is given the others, in
    parts, on any thread.
    """
    # A bucket that is too large for a thread's share of the room is split by more bits of the hash.
    bucket_bytes = _BYTES_PER_ENTRY * sum(
        int(counted.bucket_phrases[-1]) for counted in phrase_counts
    )
    bucket_bytes >>= _BUCKET_BITS
    share = max(budget.spare(Need(per_task=0)) // 2 // pool.workers, _LEAST_SHARE_BYTES)
    more_bits = (bucket_bytes // share).bit_length()
    bits = _BUCKET_BITS + more_bits
    at_once = min(max(len(phrase_counts) >> more_bits, 1), _MOST_PARTS_AT_ONCE)

    def add_up(part: int) -> tuple[Ragged, Array]:
        table, bounds = _fast.Table(), slice(part >> more_bits, (part >> more_bits) + 2)
        for start in range(0, len(phrase_counts), at_once):
            some = phrase_counts[start : start + at_once]
            ids = np.concatenate(
                [counted.ids.read(*counted.bucket_ids[bounds]) for counted in some]
            )
            parts = [counted.sizes.read(*counted.bucket_phrases[bounds]) for counted in some]
            sizes = np.concatenate(parts, dtype=np.int64, casting="unsafe")
            phrases = Ragged(ids, offsets_of(sizes & 0xFF))
            if more_bits:
                in_part = np.flatnonzero(_bucket_of(phrases, bits) == part)
                phrases, sizes = phrases.take(in_part), sizes[in_part]
            table.add(*phrases.spans, sizes >> 8)
        phrases, counts = Ragged.of_table(table, np.int32)
        frequent = counts >= min_count
        if words is not None:
            frequent &= ~phrases.any(phrases.values >= words)
        if on_rare and len(rare := np.flatnonzero(~frequent)):
            on_rare(phrases.take(rare), counts[rare])
        kept = np.flatnonzero(frequent)
        kept = kept[np.argsort(phrases.take(kept).hashes())]  # an order that no sharding changes
        return phrases.take(kept), counts[kept]

    per_task = (bucket_bytes >> more_bits) + _LEAST_SHARE_BYTES
    budget.grant(Need(per_task=per_task), pool.workers)
    phrases, counts = add_up(0)  # the hash is even, so one part tells the size of the whole
    sorting = SORTING_COPIES * (phrases.nbytes + counts.nbytes) << bits
    budget.check(
        Need(sorting, 0, f"for about {len(phrases) << bits:,} phrases (see phrase_min_count)")
    )
    budget.grant(Need(sorting, per_task), pool.workers)
    found = [(phrases, counts), *pool.run(add_up, range(1, 1 << bits))]
    budget.trim()
    counts = np.concatenate([counts for _, counts in found])
    order = np.argsort(-counts, kind="stable")
    return Ragged.joined([phrases for phrases, _ in found]).take(order), counts[order]
