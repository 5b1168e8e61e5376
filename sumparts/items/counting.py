"""Counting events that have weights, and what sequences have gained since they were counted."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged, offsets_of, slices
from sumparts.counts.cooccurrence import CountBlock, Window, add_counts, block_rows
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.items.baskets import as_baskets, in_piles, whole_sentences
from sumparts.items.weights import Sequences, places_in
from sumparts.phrases.counting import PhraseCounts
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import EncodedCorpus

RowCounter = Callable[[slice], sparse.csr_matrix]  # some items' counts, which may be negative

_PAIRS_AT_ONCE = 1 << 18
_BYTES_PER_EVENT = 40


def negative_of(window: Window) -> Window:
    """Counts are unsigned and wrap around, so adding the negative of one takes it away."""
    return replace(window, weights=-window.weights)


def packed(counts: sparse.csr_matrix) -> tuple[Array, Array]:
    counts.sum_duplicates()
    places = counts.indices.astype(np.int32), counts.indptr.astype(np.int64)
    return _fast.pack_rows(counts.data.view(np.uint64), *places)


def at_least_zero(rows: tuple[Array, Array], window: Window) -> tuple[Array, Array]:
    """Packed counts, without those from which more was taken away than they had."""
    counts, *places = _fast.unpack_rows(*rows, window.columns)
    if not (is_below := counts.view(np.int64) < 0).any():
        return rows
    counts[is_below] = 0
    return _fast.pack_rows(counts, *places)


def whole_counts(amounts: Array) -> Array:
    """Rounded away from zero, so that no pair is lost and a negative window undoes a positive."""
    return (np.sign(amounts) * np.ceil(np.abs(amounts))).astype(np.int64)


def pair_counter(sequences: Sequences, window: Window, items: int) -> RowCounter:
    """A pair counts what the window says, times the strengths of its two events."""
    ids, strengths, offsets = sequences.values, sequences.strengths, sequences.offsets
    order, starts = np.argsort(ids, kind="stable"), offsets_of(np.bincount(ids, minlength=items))
    firsts, weights = offsets_of(window.contexts + 1), window.weights.view(np.int64)

    def count(rows: slice) -> sparse.csr_matrix:
        events = order[starts[rows.start] : starts[rows.stop]]
        total = sparse.csr_matrix((rows.stop - rows.start, window.columns), dtype=np.int64)
        for part in slices(len(events), _PAIRS_AT_ONCE // (2 * window.size)):
            owners = offsets.searchsorted(own := events[part], "right") - 1
            lows = np.maximum(offsets[owners], own - window.size)
            highs = np.minimum(offsets[owners + 1], own + window.size + 1)
            other, own = places_in(lows, highs)[0], np.repeat(own, highs - lows)
            steps = np.repeat(highs - lows - 1, highs - lows) if window.by_size else other - own
            side, steps = (other > own).view(np.int8), np.abs(steps) - 1
            pair_strengths = strengths[own].astype(np.float64) * strengths[other] * (own != other)
            for view, size in enumerate(window.contexts):
                counts = whole_counts(weights[view, side, steps] * pair_strengths)
                kept = np.flatnonzero((counts != 0) & (ids[other] < size))
                places = ids[own[kept]] - rows.start, firsts[view] + ids[other[kept]]
                total += sparse.csr_matrix((counts[kept], places), total.shape)
        return total

    return count


def blocks_of(count: RowCounter, request: Request, counter: CorpusCounter) -> list[CountBlock]:
    def pack(rows: slice) -> CountBlock:
        groups, offsets = packed(count(rows))
        return CountBlock(counter.budget.set_aside(groups), offsets)

    return counter.budget.run(Need(), counter.pool, pack, block_rows(len(request.words)))


@dataclass(frozen=True)
class WeightedText(EncodedCorpus):
    """A corpus whose events differ in strength. It holds its sequences once more, with those."""

    sequences: Sequences | None = None
    surplus: Array | None = None  # for each word, its events' strengths less their number

    @classmethod
    def of(
        cls, text: EncodedCorpus, strengths: Array, ordered: bool, counter: CorpusCounter
    ) -> "WeightedText":
        counter.budget.grant(Need(len(strengths) * _BYTES_PER_EVENT))
        same_ids = np.append(np.arange(len(text.words), dtype=np.int32), BREAK)
        rows = Ragged.joined(list(whole_sentences(text, same_ids)))
        sequences = Sequences(rows.values, rows.offsets, strengths)
        surplus = np.bincount(sequences.values, strengths - 1, len(text.words))
        if not ordered:
            sequences = in_piles(sequences, text.words.hashes())
            text = as_baskets(text, counter.pool, counter.budget)
        marks = text.words.hashes()[sequences.values] * sequences.strengths.view(np.uint32)
        fields = {name: getattr(text, name) for name in EncodedCorpus.__dataclass_fields__}
        fields["fingerprint"] = (text.fingerprint + int(marks.sum())) % 2**64  # for checkpoints
        return cls(**fields, sequences=sequences, surplus=surplus)

    def among(self, words: Ragged) -> Sequences:
        """The sequences as ids among `words`, without other items."""
        assert self.sequences is not None
        ids = self.ids_among(words)[self.sequences.values]
        return replace(self.sequences, values=ids).only(ids >= 0)


class EventCounter(CorpusCounter):
    """Adds the pairs of sequences as they are `now`, and takes away those they had `before`."""

    def __init__(
        self, now: EncodedCorpus, before: EncodedCorpus | None, pool: Pool, budget: MemoryBudget
    ) -> None:
        if before is not None:
            counts = now.counts.copy()
            counts[before.ids_among(now.words)[:-1]] -= before.counts
            now = replace(now, counts=counts, sentences=max(0, now.sentences - before.sentences))
        super().__init__(now, pool, budget)
        self._before = None if before is None else EventCounter(before, None, pool, budget)

    def count(self, request: Request) -> tuple[list[CountBlock], list[PhraseCounts]]:
        window, words = request.window, len(request.words)
        if window and isinstance(self.text, WeightedText):
            pairs = pair_counter(self.text.among(request.words), window, words)
            blocks = blocks_of(pairs, request, self)
            _, phrases = super().count(replace(request, window=None))
        else:
            blocks, phrases = super().count(request)
        if window is None or self._before is None:
            return blocks, phrases
        undone, _ = self._before.count(Request(request.words, negative_of(window), None))
        return add_counts([blocks, undone], words, window, self.pool, self.budget, 0), phrases

    def surplus(self, words: Ragged) -> Array:
        """For each of `words`, the strengths of the events that it gains, less their number."""
        surplus = np.zeros(len(words), np.float32)
        if isinstance(self.text, WeightedText) and self.text.surplus is not None:
            ids = self.text.ids_among(words)[:-1]
            surplus[ids[ids >= 0]] = self.text.surplus[ids >= 0]
        return surplus - self._before.surplus(words) if self._before else surplus
