"""X, the words' weighted contexts, laid out for products with dense matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of, round_up, slices
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.weighting import Weighting
from sumparts.learning.dense import aligned, packed_width, shares
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import OnDisk, SpillableArray

TILE = 2_048  # as in kernels/common.h
ROW_BLOCK_ENTRIES = 1 << 21
_MOST_TASK_ENTRIES = 1 << 25  # tens of milliseconds, so that Ctrl-C is prompt
_LEAST_TASK_ENTRIES = 1 << 15
_COLUMN_COST = 12  # of going through a column of a block, in entries


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Consecutive rows, held twice: by row within tiles of columns, and by column."""

    rows: slice
    entries: SpillableArray
    offsets: SpillableArray
    column_entries: SpillableArray
    column_offsets: SpillableArray

    @property
    def is_in_memory(self) -> bool:
        arrays = self.column_entries, self.column_offsets
        return not any(isinstance(array.place, OnDisk) for array in arrays)

    def by_column(self, columns: slice, packed: Array) -> tuple[Array, Array, Array]:
        offsets = self.column_offsets.read(columns.start, columns.stop + 1)
        entries = self.column_entries.read(int(offsets[0]), int(offsets[-1]))
        return entries, offsets, packed[self.rows]


def _grouped(count_blocks: list[CountBlock]) -> Iterator[tuple[slice, list[CountBlock]]]:
    """Runs of blocks that each make one RowBlock, with their rows."""
    group: list[CountBlock] = []
    start = stop = entries = 0
    for block in count_blocks:
        if group and (
            stop + block.rows - start > TILE or entries + block.entries > ROW_BLOCK_ENTRIES
        ):
            yield slice(start, stop), group
            group, start, entries = [], stop, 0
        group.append(block)
        stop, entries = stop + block.rows, entries + block.entries
    if group:
        yield slice(start, stop), group


class Matrix:
    """Each task of a product owns its rows of the result, so `workers` changes no bit."""

    def __init__(
        self, count_blocks: list[CountBlock], weighting: Weighting, pool: Pool, budget: MemoryBudget
    ) -> None:
        self.pool, self._sources = pool, (count_blocks, weighting, budget)
        self.words, self.columns = sum(block.rows for block in count_blocks), weighting.width
        self.row_sums = np.zeros(self.words, np.float32)

        def lay_out(task: tuple[slice, list[CountBlock]]) -> tuple[RowBlock, Array]:
            rows, group = task
            values, columns, offsets = weighting.rows([block.read() for block in group])
            filled = np.flatnonzero(np.diff(offsets))
            self.row_sums[rows][filled] = np.add.reduceat(values, offsets[filled])
            arrays = _fast.tile_rows(values, columns, offsets, self.columns, weighting.to_levels)
            return RowBlock(rows, *map(budget.keep, arrays)), arrays[3]

        self.row_blocks: list[RowBlock] = []
        self._costs_before = np.zeros(self.columns + 1, np.int64)
        for block, column_offsets in pool.map(lay_out, _grouped(count_blocks)):
            self.row_blocks.append(block)
            self._costs_before += column_offsets
        self.entries = int(self._costs_before[-1])
        self._costs_before += _COLUMN_COST * len(self.row_blocks) * np.arange(self.columns + 1)
        self.has_contexts = self.row_sums > 0
        self._scratch = np.empty(0, np.uint32)
        self._row_tasks, self._column_tasks = self._share_rows(), self._share_columns()

    def of_some(self, kept: Array) -> "Matrix":
        """With zeros in the rows that are not `kept`, so that its products cost only theirs."""
        count_blocks, weighting, budget = self._sources

        def thinned(task: tuple[CountBlock, int]) -> CountBlock:
            block, first = task
            own, groups = kept[first : first + block.rows], np.zeros(0, np.uint16)
            if own.any():
                groups = Ragged(*block.read()).take(np.flatnonzero(own)).values
            return CountBlock(budget.keep(groups), offsets_of(np.diff(block.offsets) * own))

        tasks = zip(count_blocks, offsets_of([block.rows for block in count_blocks]), strict=False)
        return Matrix(self.pool.run(thinned, tasks), weighting, self.pool, budget)

    def _share_rows(self) -> list[tuple[RowBlock, slice]]:
        task_entries, tasks = self.entries // self._task_count(self.entries) + 1, []
        for block in sorted(self.row_blocks, key=lambda block: -len(block.entries)):
            rows, pieces = (
                block.rows.stop - block.rows.start,
                len(block.entries) // task_entries + 1,
            )
            tasks += [(block, own) for own in slices(rows, -(-rows // pieces))]
        return tasks

    def _share_columns(self) -> list[slice]:
        costs = self._costs_before
        marks = np.linspace(0, costs[-1], self._task_count(int(costs[-1])), False).astype(np.int64)
        cuts = np.unique([*np.searchsorted(costs, marks), self.columns]).tolist()
        return [slice(*pair) for pair in pairwise(cuts)]

    def _task_count(self, entries: int) -> int:
        """Few, since each one reads all of the dense operand."""
        workers = self.pool.workers
        wanted = round_up(entries // _MOST_TASK_ENTRIES + 1, 2 * workers if workers > 1 else 1)
        return min(wanted, entries // _LEAST_TASK_ENTRIES + 1)

    def _in_bfloat16(self, dense: Array, row_scales: Array | None) -> Array:
        size = len(dense) * packed_width(dense.shape[1])
        if len(self._scratch) < size:
            self._scratch = aligned(1, size, np.uint32)[0]
        packed = self._scratch[:size].reshape(len(dense), packed_width(dense.shape[1]))
        scales = None if row_scales is None else np.ascontiguousarray(row_scales, np.float32)

        def to_bfloat16(rows: slice) -> None:
            _fast.to_bfloat16(dense[rows], None if scales is None else scales[rows], packed[rows])

        self.pool.run(to_bfloat16, shares(self.pool, len(dense), 2 * TILE))
        return packed

    def matmul(
        self, dense: Array, out: Array, then: Callable[[slice], object] | None = None
    ) -> Array:
        """out = X @ dense, with `dense` rounded to bfloat16.

        `then` is called with some rows of `out`, while they are still in cache.
        """
        packed = self._in_bfloat16(dense, None)

        def multiply(task: tuple[RowBlock, slice]) -> None:
            block, own = task
            rows = slice(block.rows.start + own.start, block.rows.start + own.stop)
            _fast.multiply(block.entries.read(), block.offsets.read(), own.start, packed, out[rows])
            if then:
                then(rows)

        self.pool.run(multiply, self._row_tasks)
        return out

    def transposed_matmul(self, dense: Array, out: Array, row_scales: Array | None = None) -> Array:
        """out = Xᵀ @ (row_scales × dense), with that rounded to bfloat16."""
        packed, blocks, whole = self._in_bfloat16(dense, row_scales), self.row_blocks, None
        if all(block.is_in_memory for block in blocks):
            everything = slice(0, self.columns)
            whole = _fast.Transposes([block.by_column(everything, packed) for block in blocks])

        def multiply(columns: slice) -> None:
            if whole:
                whole.multiply(columns.start, out[columns], False)
                return
            for number, block in enumerate(blocks):
                one = _fast.Transposes([block.by_column(columns, packed)])
                one.multiply(0, out[columns], number > 0)

        self.pool.run(multiply, self._column_tasks)
        return out

    def column_sums(self, row_scales: Array) -> Array:
        scales = np.ascontiguousarray(row_scales, np.float32)

        def sums(block: RowBlock) -> Array:
            entries, offsets = block.column_entries.read(), block.column_offsets.read()
            return _fast.sum_columns(entries, offsets, scales[block.rows])

        return sum(self.pool.map(sums, self.row_blocks), np.zeros(self.columns, np.float32))
