"""Counting what some sequences have gained since they were last counted."""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.counts.cooccurrence import CountBlock, Window, block_need
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.phrases.counting import PhraseCounts
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import EncodedCorpus


def negative_of(window: Window) -> Window:
    """Counts are unsigned and wrap around, so adding the negative of one takes it away."""
    return replace(window, weights=-window.weights)


def at_least_zero(packed: tuple[Array, Array], window: Window) -> tuple[Array, Array]:
    """Packed counts, without those from which more was taken away than they had."""
    counts, columns, offsets = _fast.unpack_rows(*packed, window.columns)
    if not len(below := np.flatnonzero(counts.view(np.int64) < 0)):
        return packed
    distinct, places = np.unique(columns[below], return_inverse=True)
    refunds = np.zeros((len(offsets) - 1, len(distinct)), np.uint64)
    refunds[offsets.searchsorted(below, "right") - 1, places] = -counts[below]
    return window.add([packed, _fast.pack_dense(refunds, distinct.astype(np.int64))])


class GrowthCounter(CorpusCounter):
    """Adds the pairs of sequences as they are `now`, and takes away those they had `before`."""

    def __init__(
        self, now: EncodedCorpus, before: EncodedCorpus, pool: Pool, budget: MemoryBudget
    ) -> None:
        counts = now.counts.copy()
        counts[before.ids_among(now.words)[:-1]] -= before.counts
        gained = replace(now, counts=counts, sentences=max(0, now.sentences - before.sentences))
        super().__init__(gained, pool, budget)
        self._before = CorpusCounter(before, pool, budget)

    def count(
        self, request: Request, previous: list[CountBlock]
    ) -> tuple[list[CountBlock], list[PhraseCounts]]:
        blocks, phrases = super().count(request, previous)
        if (window := request.window) is None:
            return blocks, phrases
        blocks, _ = self._before.count(Request(request.words, negative_of(window), None), blocks)

        def mended(block: CountBlock) -> CountBlock:
            groups, offsets = at_least_zero(block.read(), window)
            return CountBlock(self.budget.set_aside(groups), offsets)

        return self.budget.run(block_need([blocks] * 3), self.pool, mended, blocks), phrases
