"""Sparse rows, and their products with dense ones. The bits never depend on the threads."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.runtime.pool import Pool

_ROWS_PER_TASK = 256


@dataclass(frozen=True)
class SparseRows:
    """A CSR matrix as the kernels take it. Unlike SciPy's, it keeps its entries in their order."""

    values: Array
    ids: Array
    offsets: Array
    columns: int

    @classmethod
    def of_tokens(cls, texts: Ragged, tokens: int) -> "SparseRows":
        """1 + log(count) for each of a text's tokens."""
        return cls(*_fast.weigh_terms(texts.values, texts.offsets, tokens), tokens)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def row_numbers(self) -> Array:
        """The row of each entry."""
        return np.repeat(np.arange(len(self)), np.diff(self.offsets))

    def part(self, rows: slice) -> "SparseRows":
        """Some rows, only to be multiplied, since they keep all the entries."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        return SparseRows(self.values, self.ids, offsets, self.columns)

    def scaled(self, factors: Array) -> "SparseRows":
        """With a factor for each entry."""
        values = (self.values * factors).astype(np.float32, copy=False)
        return SparseRows(values, self.ids, self.offsets, self.columns)

    def unit_rows(self) -> "SparseRows":
        rows = self.row_numbers
        return self.scaled(np.bincount(rows, self.values**2)[rows] ** -0.5)

    def transposed(self) -> "SparseRows":
        shape = len(self), self.columns
        flipped = sparse.csr_matrix((self.values, self.ids, self.offsets), shape).tocsc()
        ids, offsets = flipped.indices.astype(np.int32, copy=False), flipped.indptr.astype(np.int64)
        return SparseRows(flipped.data, ids, offsets, len(self))

    def times(self, dense: Array, pool: Pool | None = None) -> Array:
        dense = np.ascontiguousarray(dense, np.float32)
        out = np.empty((len(self), dense.shape[1]), np.float32)

        def work(rows: slice) -> None:
            offsets = self.part(rows).offsets
            _fast.weighted_sums(self.values, self.ids, offsets, dense, dense, out[rows])

        if pool:
            pool.run(work, slices(len(self), max(_ROWS_PER_TASK, len(self) // 16)))
        else:
            work(slice(0, len(self)))
        return out


def matmul(left: Array, right: Array, pool: Pool, out: Array | None = None) -> Array:
    """`out` may be the first columns of `left` itself."""
    result = np.empty((len(left), right.shape[1]), np.float32) if out is None else out

    def work(rows: slice) -> None:
        result[rows] = left[rows] @ right

    pool.run(work, slices(len(left), _ROWS_PER_TASK))
    return result


def row_lengths(rows: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", rows, rows))
