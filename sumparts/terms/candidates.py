"""The frequent runs of words that could be terms, counted exactly in two passes over the text.

Nearly all runs are rare. So the first pass counts them only roughly, in a sketch that never counts
too few, and the second tallies just those that the sketch finds frequent.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from itertools import chain

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.phrases.counting import Buckets, PhraseCounts
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.scratch import Scratch
from sumparts.terms.word_kinds import Kind
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock

_KINDS = 32  # as in kernels/terms.pxi
_CELLS_PER_TASK = 1 << 17
_BLOCKS_AT_ONCE = 256  # whose occurrences of candidates are held until they are added up
_FULL_CELL = 255
_CACHED_CELLS = 1 << 22  # fewer would save time only in a small text
_BYTES_PER_CANDIDATE = 250  # in a table that has just doubled, with its tallies
_TOKENS_PER_CANDIDATE = 8  # times the least count; running text has far fewer candidates

# Beside one of these, a run may be only part of a longer name.
_CONTINUES = np.isin(
    np.arange(_KINDS),
    [Kind.NOUN, Kind.PLURAL, Kind.ADJECTIVE, Kind.SHORT, Kind.SYMBOL, Kind.RARE, Kind.HYPHEN],
)
# Neighbours fall into these groups, and a fourth of content words. One number holds three tallies.
_GROUPS = (
    [Kind.PUNCTUATION, Kind.BRACKET, Kind.HYPHEN, Kind.DIGITS],
    [Kind.DETERMINER, Kind.THE, Kind.A, Kind.AUXILIARY, Kind.LINK],
    [Kind.GRAMMAR, Kind.OF, Kind.AND],
)
_GROUP_BITS = 20
_GROUP_SHIFTS = _GROUP_BITS * np.arange(len(_GROUPS))
_ONE_IN_GROUP = (1 << _GROUP_SHIFTS) @ [np.isin(np.arange(_KINDS), group) for group in _GROUPS]
_TALLIES = 5


@dataclass(frozen=True, eq=False)
class Candidates:
    """Runs of word ids. The tallies are whole numbers, so shards add up in any order."""

    runs: Ragged
    tallies: Array  # its count, `alone`, `evidence`, and the groups before it and after it

    @property
    def counts(self) -> Array:
        return self.tallies[0]

    @property
    def alone(self) -> Array:
        """How often neither neighbour continues it."""
        return self.tallies[1]

    @property
    def evidence(self) -> Array:
        """The sum of its neighbours' points."""
        return self.tallies[2]

    @property
    def sameness(self) -> Array:
        """The chance that two occurrences have neighbours of one group, summed over both sides.

        It is 0 for a run that is too frequent for the groups' bits.
        """
        groups = self.tallies[3:] >> _GROUP_SHIFTS[:, None, None] & (1 << _GROUP_BITS) - 1
        squares = np.square(groups).sum(axis=0) + np.square(self.counts - groups.sum(axis=0))
        return squares.sum(axis=0) / self.counts / self.counts * (self.counts >> _GROUP_BITS == 0)

    def seen_at_least(self, least: int) -> "Candidates":
        return self.take(np.flatnonzero(self.counts >= least))

    def times(self, stride: int) -> "Candidates":
        """What a sample's tallies stand for."""
        return Candidates(self.runs, self.tallies * stride)

    def take(self, rows: Array) -> "Candidates":
        return Candidates(self.runs.take(rows), self.tallies.take(rows, axis=1))


def add_candidates(parts: Iterable[Candidates]) -> Candidates:
    parts = iter(parts)
    first = next(parts)
    if (second := next(parts, None)) is None:
        return first
    table, sums = _fast.Table(), np.zeros((_TALLIES, 0), np.int64)
    for part in chain([first, second], parts):
        rows = table.add(*part.runs.spans, part.counts)
        if len(table) > sums.shape[1]:
            sums = np.pad(sums, [(0, 0), (0, len(table))])
        sums[:, rows] += part.tallies
    return Candidates(Ragged.of_table(table, np.int32)[0], sums[:, : len(table)])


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
        needed = 2 * self.tokens // min(self.least, _FULL_CELL)
        return 1 << max(needed, min(_CACHED_CELLS - 1, 64 + 4 * self.tokens)).bit_length()

    @property
    def candidate_bytes(self) -> int:
        return self.tokens // self.least // _TOKENS_PER_CANDIDATE * _BYTES_PER_CANDIDATE

    def sketch(self, text: EncodedCorpus, pool: Pool, budget: MemoryBudget) -> Array:
        word_ids = text.ids_among(self.words, pool)
        sketches = Scratch(lambda: np.zeros(self.cells, np.uint8))

        def add_block(block: TokenBlock) -> None:
            ids = block.remap_ids_with_lead(word_ids)
            with sketches.borrow() as sketch:
                _fast.sketch_spans(ids, MARGIN, len(ids) - MARGIN, self.kinds, sketch)

        def add_cells(cells: slice) -> None:
            sketches.arrays[0][cells] = add_sketches(sketch[cells] for sketch in sketches.arrays)

        budget.run(Need(2 * self.cells, Need().per_task + self.cells), pool, add_block, text.blocks)
        if len(sketches.arrays) > 1:
            pool.run(add_cells, slices(self.cells, _CELLS_PER_TASK))
        return sketches.arrays[0]

    def frequent_cells(self, sketch: Array) -> Array:
        """A bit for each cell of the whole text's sketch."""
        return np.packbits(sketch >= min(self.least, _FULL_CELL), bitorder="little")

    def tally(
        self, frequent: Array, text: EncodedCorpus, pool: Pool, budget: MemoryBudget
    ) -> Candidates:
        word_ids, amounts = text.ids_among(self.words, pool), self._amounts()

        def find(block: TokenBlock) -> PhraseCounts:
            ids = block.remap_ids_with_lead(word_ids)
            bounds = MARGIN, len(ids) - MARGIN
            starts, stops, neighbours = _fast.frequent_spans(ids, *bounds, self.kinds, frequent)
            return PhraseCounts.of_spans(ids, starts, stops, budget, neighbours)

        def tally_blocks(blocks: slice) -> Candidates:
            need = Need(self.candidate_bytes)
            buckets = Buckets(budget.run(need, pool, find, text.blocks[blocks]), pool, budget)
            need, add_up = Need(need.shared, buckets.task_bytes), buckets.add_up
            shares = budget.run(need, pool, lambda n: add_up(n, 1, amounts), range(buckets.shares))
            runs, totals = zip(*shares, strict=True)
            return Candidates(Ragged.joined(runs), np.concatenate(totals).T.copy())

        return add_candidates(map(tally_blocks, slices(len(text.blocks), _BLOCKS_AT_ONCE)))

    def _amounts(self) -> Array:
        """What an occurrence adds to each tally, by the kinds before and after it."""
        amounts = np.ones((_KINDS, _KINDS, _TALLIES), np.int64)
        amounts[..., 1] = ~(_CONTINUES[:, None] | _CONTINUES)
        amounts[: len(self.points), : len(self.points), 2] = self.points
        amounts[..., 3], amounts[..., 4] = _ONE_IN_GROUP[:, None], _ONE_IN_GROUP
        return amounts.reshape(-1, _TALLIES)
