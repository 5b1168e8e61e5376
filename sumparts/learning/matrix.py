"""X, the words' weighted contexts, laid out for products with dense matrices."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, round_up, slices
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.weighting import Weighting
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray

TILE = 2_048  # as in kernels/common.h
ROW_BLOCK_ENTRIES = 1 << 21
_TASK_ENTRIES = 1 << 25  # tens of milliseconds, so that Ctrl-C is prompt


def padded(width: int) -> int:
    """The kernels take dense rows in multiples of 32 columns."""
    return round_up(width, 32)


def aligned(rows: int, width: int, dtype: type = np.float32) -> Array:
    """An empty array of four-byte items that begins on a cache line, so no load straddles two."""
    items: Array = np.empty(rows * width + 16, dtype)
    skip = -items.ctypes.data % 64 // 4
    return items[skip : skip + rows * width].reshape(rows, width)


def by_rows(pool: Pool, rows: int, work: Callable[[slice], object]) -> None:
    """Share out dense rows. The blocks never depend on `workers`, since BLAS's bits might."""
    pool.run(work, slices(rows, TILE))


def sum_by_rows(pool: Pool, rows: int, term: Callable[[slice], Array]) -> Array:
    return sum(pool.map(term, slices(rows, TILE), 4 * pool.workers), np.zeros(1))


@dataclass(frozen=True, eq=False)
class RowBlock:
    """Consecutive rows, held twice: by row within tiles of columns, and by column."""

    rows: slice
    entries: SpillableArray
    offsets: SpillableArray
    column_entries: SpillableArray
    column_offsets: SpillableArray


def _grouped_blocks(count_blocks: list[CountBlock]) -> Iterator[tuple[slice, list[CountBlock]]]:
    group: list[CountBlock] = []
    start = rows = entries = 0
    for block in count_blocks:
        if group and (rows + block.rows > TILE or entries + block.entries > ROW_BLOCK_ENTRIES):
            yield slice(start, start + rows), group
            group, start, rows, entries = [], start + rows, 0, 0
        group.append(block)
        rows, entries = rows + block.rows, entries + block.entries
    yield slice(start, start + rows), group


class Matrix:
    """Each task of a product owns its rows of the result, so `workers` changes no bit."""

    def __init__(
        self, count_blocks: list[CountBlock], weighting: Weighting, pool: Pool, budget: MemoryBudget
    ) -> None:
        self.pool = pool
        self.words, self.columns = sum(block.rows for block in count_blocks), weighting.width

        def lay_out(group: tuple[slice, list[CountBlock]]) -> tuple[RowBlock, Array, Array]:
            rows = weighting.rows([block.read() for block in group[1]])
            arrays = _fast.tile_rows(*rows, self.columns)
            return RowBlock(group[0], *map(budget.keep, arrays)), np.diff(rows[2]), arrays[3]

        self.row_blocks, sizes, entries_before = [], [], np.zeros(self.columns + 1, np.int64)
        for row_block, row_sizes, column_offsets in pool.map(
            lay_out, _grouped_blocks(count_blocks)
        ):
            self.row_blocks.append(row_block)
            sizes.append(row_sizes)
            entries_before += column_offsets
        self.has_contexts = np.concatenate(sizes) > 0
        self.entries = int(entries_before[-1])

        # Few column tasks, since each one reads all of the dense operand.
        cost = entries_before + 10 * len(self.row_blocks) * np.arange(self.columns + 1)
        tasks = round_up(int(cost[-1]) // _TASK_ENTRIES + 1, 3 * pool.workers)
        cuts = np.unique(
            np.searchsorted(cost, np.linspace(0, cost[-1], tasks + 1).astype(np.int64))
        )
        self._column_tasks = [slice(*pair) for pair in pairwise(cuts.tolist())]
        self._scratch = np.empty(0, np.uint32)

    def _in_bfloat16(self, dense: Array, row_scales: Array | None) -> Array:
        """`dense` in bfloat16."""
        if len(self._scratch) < dense.size // 2:
            self._scratch = aligned(1, dense.size // 2, np.uint32)[0]
        packed = self._scratch[: dense.size // 2].reshape(len(dense), -1)

        def to_bfloat16(rows: slice) -> None:
            _fast.to_bfloat16(
                dense[rows], None if row_scales is None else row_scales[rows], packed[rows]
            )

        self.pool.run(to_bfloat16, slices(len(dense), 4 * TILE))
        return packed

    def matmul(self, dense: Array, out: Array) -> Array:
        """out = X @ dense, with `dense` rounded to bfloat16."""
        packed = self._in_bfloat16(dense, None)

        def multiply(row_block: RowBlock) -> None:
            out[row_block.rows] = 0
            _fast.multiply(
                row_block.entries.read(), row_block.offsets.read(), packed, out[row_block.rows]
            )

        self.pool.run(multiply, self.row_blocks)
        return out

    def transposed_matmul(self, dense: Array, out: Array, row_scales: Array | None = None) -> Array:
        """out = Xᵀ @ (row_scales × dense), with that rounded to bfloat16."""
        packed = self._in_bfloat16(dense, row_scales)

        def multiply(columns: slice) -> None:
            out[columns] = 0
            for row_block in self.row_blocks:
                offsets = row_block.column_offsets.read(columns.start, columns.stop + 1)
                entries = row_block.column_entries.read(int(offsets[0]), int(offsets[-1]))
                _fast.multiply(entries, offsets, packed[row_block.rows], out[columns])

        self.pool.run(multiply, self._column_tasks)
        return out

    def row_sums(self) -> Array:
        ones = np.ones((self.columns, padded(1)), np.float32)
        return self.matmul(ones, np.empty((self.words, padded(1)), np.float32))[:, -1].copy()

    def column_sums(self, row_scales: Array) -> Array:
        ones = np.ones((self.words, padded(1)), np.float32)
        out = np.empty((self.columns, padded(1)), np.float32)
        return self.transposed_matmul(ones, out, row_scales)[:, -1].copy()


def rounded(dense: Array) -> Array:
    """The values that the products see in place of `dense`."""
    packed = np.empty((len(dense), dense.shape[1] // 2), np.uint32)
    _fast.to_bfloat16(dense, None, packed)
    return np.hstack([packed, packed << np.uint32(16)]).view(np.float32)
