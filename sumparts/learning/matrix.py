"""X, the words' weighted contexts, laid out for products with dense matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of, round_up, slices
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.weighting import Weighting
from sumparts.learning.dense import LINE, aligned, packed_width, shares
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import OnDisk, SpillableArray

TILE = 2_048  # as in kernels/common.h
ROW_BLOCK_ENTRIES = 1 << 21
_MOST_TASK_ENTRIES = 1 << 25  # tens of milliseconds, so that Ctrl-C is prompt
_LEAST_TASK_ENTRIES = 1 << 15
_COLUMN_COST = 5  # of going through a column of a block, in entries


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Consecutive rows of one part, held twice: by row within tiles of columns, and by column."""

    part: int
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


def _grouped(count_blocks: list[CountBlock], parts: int) -> Iterator[list[tuple[int, CountBlock]]]:
    """Runs of blocks, each with its first row, that give every part one RowBlock."""
    group: list[tuple[int, CountBlock]] = []
    rows = entries = 0
    starts = offsets_of([block.rows for block in count_blocks]).tolist()
    for start, block in zip(starts, count_blocks, strict=False):
        rows, entries = rows + block.rows, entries + block.entries
        if group and (rows > parts * TILE or entries > parts * ROW_BLOCK_ENTRIES):
            yield group
            group, rows, entries = [], block.rows, block.entries
        group.append((start, block))
    yield group


def _rows_of_part(start: int, block: CountBlock, part: int, parts: int) -> tuple[Array, Array]:
    if parts == 1:
        return block.read()
    rows = Ragged(*block.read()).take(np.arange((part - start) % parts, block.rows, parts))
    return rows.values, rows.offsets


class Matrix:
    """Each task of a product owns its rows of the result, so `workers` changes no bit.

    The words are dealt into `parts`, and part p has the rows p::parts. A product may take one part
    alone. Its dense array for the words then has only those rows.
    """

    def __init__(
        self,
        count_blocks: list[CountBlock],
        weighting: Weighting,
        pool: Pool,
        budget: MemoryBudget,
        parts: int = 1,
    ) -> None:
        self.pool, self.parts = pool, parts
        self.words, self.columns = sum(block.rows for block in count_blocks), weighting.width
        self.row_sums = np.zeros(self.words, np.float32)

        def lay_out(task: tuple[int, list[tuple[int, CountBlock]]]) -> tuple[RowBlock, Array]:
            part, group = task
            values, columns, offsets = weighting.rows(
                [_rows_of_part(*member, part, parts) for member in group]
            )
            first = len(range(part, group[0][0], parts))
            rows = slice(first, first + len(offsets) - 1)
            filled = np.flatnonzero(np.diff(offsets))
            self.row_sums[part::parts][first + filled] = np.add.reduceat(values, offsets[filled])
            arrays = _fast.tile_rows(values, columns, offsets, self.columns)
            return RowBlock(part, rows, *map(budget.keep, arrays)), arrays[3]

        self.row_blocks: list[RowBlock] = []
        self._costs_before = np.zeros((parts, self.columns + 1), np.int64)
        tasks = ((part, group) for group in _grouped(count_blocks, parts) for part in range(parts))
        for block, column_offsets in pool.map(lay_out, tasks):
            if block.rows.stop > block.rows.start:
                self.row_blocks.append(block)
                self._costs_before[block.part] += column_offsets
        self.entries = int(self._costs_before[:, -1].sum())
        self._costs_before += (
            _COLUMN_COST * len(self.row_blocks) // parts * np.arange(self.columns + 1)
        )
        self.has_contexts = self.row_sums > 0
        self._scratch = np.empty(0, np.uint32)

    def _blocks_of(self, part: int | None) -> list[RowBlock]:
        return [block for block in self.row_blocks if part in (None, block.part)]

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
        self,
        dense: Array,
        out: Array,
        part: int | None = None,
        then: Callable[[int, slice], object] | None = None,
    ) -> Array:
        """out = X @ dense, with `dense` rounded to bfloat16.

        `then` is called with a part and some of its rows, while they are still in cache.
        """
        packed, blocks = self._in_bfloat16(dense, None), self._blocks_of(part)
        entries = sum(len(block.entries) for block in blocks)
        task_entries = entries // self._task_count(entries) + 1

        def multiply(task: tuple[RowBlock, slice]) -> None:
            block, own = task
            rows = slice(block.rows.start + own.start, block.rows.start + own.stop)
            target = out[block.part :: self.parts] if part is None else out
            _fast.multiply(
                block.entries.read(), block.offsets.read(), own.start, packed, target[rows]
            )
            if then:
                then(block.part, rows)

        tasks = []
        for block in sorted(blocks, key=lambda block: -len(block.entries)):
            rows, pieces = (
                block.rows.stop - block.rows.start,
                len(block.entries) // task_entries + 1,
            )
            tasks += [(block, own) for own in slices(rows, -(-rows // pieces))]
        self.pool.run(multiply, tasks)
        return out

    def transposed_matmul(
        self, dense: Array, out: Array, row_scales: Array | None = None, part: int | None = None
    ) -> Array:
        """out = Xᵀ @ (row_scales × dense), with that rounded to bfloat16."""
        if part is not None:
            self._transposed_part(dense, out, row_scales, part, add=False)
            return out
        for part in range(self.parts):
            rows = slice(part, None, self.parts)
            scales = None if row_scales is None else row_scales[rows]
            self._transposed_part(dense[rows], out, scales, part, add=part > 0)
        return out

    def _transposed_part(
        self, dense: Array, out: Array, row_scales: Array | None, part: int, add: bool
    ) -> None:
        packed, blocks = self._in_bfloat16(dense, row_scales), self._blocks_of(part)
        whole = None
        if all(block.is_in_memory for block in blocks):
            everything = slice(0, self.columns)
            whole = _fast.Transposes([block.by_column(everything, packed) for block in blocks])

        def multiply(columns: slice) -> None:
            if whole:
                whole.multiply(columns.start, out[columns], add)
                return
            for number, block in enumerate(blocks):
                one = _fast.Transposes([block.by_column(columns, packed)])
                one.multiply(0, out[columns], add or number > 0)

        costs = self._costs_before[part]
        marks = np.linspace(0, costs[-1], self._task_count(int(costs[-1])), False).astype(np.int64)
        cuts = np.unique([*np.searchsorted(costs, marks), self.columns]).tolist()
        self.pool.run(multiply, [slice(*pair) for pair in pairwise(cuts)])

    def column_sums(self, row_scales: Array) -> Array:
        ones = np.broadcast_to(np.ones(LINE, np.float32), (self.words, LINE))
        return self.transposed_matmul(ones, aligned(self.columns, LINE), row_scales)[:, 0].copy()
