"""Dense arrays as the kernels take them, and how their rows are shared among threads."""

from collections.abc import Callable

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, round_up, slices
from sumparts.runtime.pool import Pool

LINE = 16  # floats in a cache line, as in kernels/shapes.h
_BLAS_ROWS = 1_024
_LEAST_TASK_ROWS = 512  # fewer would spend longer in handing over than in working
_LEAST_TASKS = 12
_MOST_CHUNKS = 64
_CHUNK_SUMS_BYTES = 1 << 24


def padded(width: int) -> int:
    """The kernels take dense rows in whole cache lines."""
    return round_up(width, LINE)


def aligned(rows: int, width: int, dtype: type = np.float32) -> Array:
    """Zeros of four bytes each, that begin on a cache line, so that no load straddles two."""
    items: Array = np.zeros(rows * width + LINE, dtype)
    skip = -items.ctypes.data % 64 // 4
    return items[skip : skip + rows * width].reshape(rows, width)


def packed_width(width: int) -> int:
    """The words in a row of bfloat16 pairs."""
    return padded(width // 2)


def rounded(dense: Array) -> Array:
    """The values that the sparse products see in place of `dense`."""
    rows, width = dense.shape
    packed = np.empty((rows, packed_width(width)), np.uint32)
    _fast.to_bfloat16(dense, None, packed)
    lines = packed.reshape(rows, -1, LINE)
    both = np.concatenate([lines, lines << np.uint32(16)], axis=2)
    return both.reshape(rows, -1)[:, :width].view(np.float32)


def shares(pool: Pool, length: int, least: int = _LEAST_TASK_ROWS) -> list[slice]:
    """Tasks for a kernel whose bits don't depend on where rows are cut. Few threads get several
    each, so that they end together, and many get one, since they would queue for the GIL."""
    tasks = round_up(_LEAST_TASKS, pool.workers) if pool.workers > 1 else 1
    return slices(length, max(least, -(-length // tasks)))


def by_rows(pool: Pool, rows: int, work: Callable[[slice], object]) -> None:
    """For NumPy's work. The blocks never depend on `workers`, since BLAS's bits might."""
    pool.run(work, slices(rows, _BLAS_ROWS))


def sum_by_rows(pool: Pool, rows: int, term: Callable[[slice], Array]) -> Array:
    return sum(pool.map(term, slices(rows, _BLAS_ROWS), 4 * pool.workers), np.zeros(1))


class Chunks:
    """Fixed runs of rows that each give a matrix, so that `workers` changes no bit of their sum."""

    def __init__(self, rows: int, shape: tuple[int, int]) -> None:
        most = min(_MOST_CHUNKS, max(4, _CHUNK_SUMS_BYTES // (4 * shape[0] * shape[1])))
        self.rows = max(_LEAST_TASK_ROWS, -(-rows // most))
        self.matrices = np.empty((-(-rows // self.rows), *shape), np.float32)

    def sum(self, pool: Pool, work: Callable[[slice, slice], object]) -> Array:
        """`work` is given some chunks' rows and those chunks, and fills their `matrices`."""

        def task(chunks: slice) -> None:
            work(slice(chunks.start * self.rows, chunks.stop * self.rows), chunks)

        pool.run(task, shares(pool, len(self.matrices), 1))
        return self.matrices.sum(axis=0).astype(np.float64)


def transposed_product(pool: Pool, left: Array, right: Array) -> Array:
    """leftᵀ @ right, for two tall arrays."""
    chunks = Chunks(len(left), (left.shape[1], right.shape[1]))

    def multiply(rows: slice, some: slice) -> None:
        _fast.transposed_products(left[rows], right[rows], chunks.rows, chunks.matrices[some])

    return chunks.sum(pool, multiply)


def weighted_sums(values: Array, rows: Array, offsets: Array, dense: Array) -> Array:
    """A CSR matrix, as its three arrays, times `dense`."""
    sums = np.empty((len(offsets) - 1, dense.shape[1]), np.float32)
    dense = np.ascontiguousarray(dense, np.float32)
    _fast.weighted_sums(values, rows, offsets, dense, dense[:0], sums)
    return sums


def add_rows(pool: Pool, rows: Array, places: Array, out: Array) -> None:
    """out[places] += rows, in order, whichever thread adds. A place of -1 is skipped."""

    def add(own: slice) -> None:
        _fast.add_rows(rows, places, own.start, out[own])

    pool.run(add, shares(pool, len(out), len(out) // (2 * pool.workers) + _LEAST_TASK_ROWS))
