"""The frequent runs of words that could be terms, counted exactly in two passes over the text.

Nearly all runs are rare. So the first pass counts them only roughly, in a sketch that never counts
too few, and the second tallies just those that the sketch finds frequent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, byte_spans
from sumparts.phrases.word_kinds import Kind
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock

_FULL_CELL = 255
_LEAST_CELLS = 1 << 22
_BYTES_PER_CANDIDATE = 250  # in a table that has just doubled, with its tallies
_TOKENS_PER_CANDIDATE = 8  # times the least count; running text has far fewer candidates

# Beside one of these, a run may be only part of a longer name.
_CONTINUES = np.isin(
    np.arange(256), [Kind.NOUN, Kind.PLURAL, Kind.ADJECTIVE, Kind.SYMBOL, Kind.RARE, Kind.HYPHEN]
)


@dataclass(frozen=True, eq=False)
class Candidates:
    """Runs of word ids. The tallies are whole numbers, so shards add up in any order."""

    runs: Ragged
    counts: Array
    alone: Array  # how often neither neighbour continues it
    evidence: Array  # the sum of its neighbours' points

    def seen_at_least(self, least: int) -> "Candidates":
        rows = np.flatnonzero(self.counts >= least)
        tallies = self.counts, self.alone, self.evidence
        return Candidates(self.runs.take(rows), *(tally[rows] for tally in tallies))


class _Tally:
    def __init__(self) -> None:
        self.table, self.sums = _fast.Table(), np.zeros((2, 0), np.int64)

    def add(self, spans: tuple[Array, Array, Array], counts: Array, *others: Array) -> None:
        rows = self.table.add(*spans, counts)
        if len(self.table) > self.sums.shape[1]:
            self.sums = np.pad(self.sums, [(0, 0), (0, len(self.table))])
        for sums, other in zip(self.sums, others, strict=True):
            np.add.at(sums, rows, other.astype(np.int64, copy=False))

    def result(self) -> Candidates:
        return Candidates(*Ragged.of_table(self.table, np.int32), *self.sums[:, : len(self.table)])


def add_candidates(parts: Iterable[Candidates]) -> Candidates:
    tally = _Tally()
    for part in parts:
        tally.add(part.runs.spans, part.counts, part.alone, part.evidence)
    return tally.result()


def add_sketches(sketches: Iterable[Array]) -> Array:
    return reduce(lambda total, more: total + np.minimum(more, _FULL_CELL - total), sketches)


@dataclass(frozen=True, eq=False)
class Search:
    """Both passes, for a text of so many `tokens` or any shard of it."""

    words: Ragged
    kinds: Array
    points: Array  # by the kind before a run, and the kind after it
    least: int
    tokens: int

    @property
    def cells(self) -> int:
        """So many that few cells reach `least` by chance."""
        return max(_LEAST_CELLS, 1 << (2 * self.tokens // min(self.least, _FULL_CELL)).bit_length())

    @property
    def candidate_bytes(self) -> int:
        return self.tokens // self.least // _TOKENS_PER_CANDIDATE * _BYTES_PER_CANDIDATE

    def sketch(self, text: EncodedCorpus, pool: Pool, budget: MemoryBudget) -> Array:
        word_ids = text.ids_among(self.words)
        need = Need(2 * self.cells, Need().per_task + self.cells)
        tasks = min(budget.grant(need, pool.workers), pool.workers, len(text.blocks))

        def sketch_share(task: int) -> Array:
            sketch = np.zeros(self.cells, np.uint8)
            for block in text.blocks[task::tasks]:
                ids = block.remap_ids_with_lead(word_ids)
                _fast.sketch_spans(ids, MARGIN, len(ids) - MARGIN, self.kinds, sketch)
            return sketch

        return add_sketches(pool.map(sketch_share, range(tasks)))

    def tally(
        self, sketch: Array, text: EncodedCorpus, pool: Pool, budget: MemoryBudget
    ) -> Candidates:
        word_ids, least = text.ids_among(self.words), min(self.least, _FULL_CELL)

        def find(block: TokenBlock) -> tuple[tuple[Array, Array, Array], Array, Array, Array]:
            ids = block.remap_ids_with_lead(word_ids)
            bounds = MARGIN, len(ids) - MARGIN
            starts, stops = _fast.frequent_spans(ids, *bounds, self.kinds, sketch, least)
            before, after = self.kinds[ids[starts - 1] + 2], self.kinds[ids[stops] + 2]
            alone = ~(_CONTINUES[before] | _CONTINUES[after])
            once = np.ones(len(starts), np.int64)
            return byte_spans(ids, starts, stops), once, alone, self.points[before, after]

        tally, ahead = _Tally(), budget.grant(Need(self.candidate_bytes), pool.workers)
        for found in pool.map(find, text.blocks, min(ahead, 2 * pool.workers)):
            tally.add(*found)
        return tally.result()
