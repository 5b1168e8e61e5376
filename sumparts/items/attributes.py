"""What attributes say of an item: its likely direction, and how popular it is likely to be."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged, offsets_of, set_lengths, slices
from sumparts.learning.encoder import typical_length

_MOST_ATTRIBUTES = 1 << 16  # the commonest
_MOST_EXAMPLES = 1 << 17
_PENALTY, _POPULARITY_PENALTY = 0.3, 3.0
_SOLVER_STEPS = 15
_SURE_EVENTS = 5  # an item with so many events is half as good an example as a bestseller
_EVENTS_WORTH = 2.0  # an item with so many events lies midway between them and its attributes
_ROWS_AT_ONCE = 1 << 14


@dataclass(frozen=True, eq=False)
class AttributeModel:
    """A ridge regression from TF-IDF rows of attributes.

    A row of `effects` is what an attribute adds to a vector and, in the last column, to the log of
    a count. The last row is the mean. A vector that is less sure comes out shorter than `length`.
    """

    hashes: Array  # sorted
    rarities: Array
    effects: Array
    length: float

    @classmethod
    def fitted(
        cls, catalogue: Ragged, described: Ragged, vectors: Array, counts: Array
    ) -> "AttributeModel":
        """`described` has a row for each vector, and `catalogue` has every item's."""
        hashes, items = np.unique(catalogue.values, return_counts=True)
        kept = np.sort(np.argsort(-items, kind="stable")[:_MOST_ATTRIBUTES])
        rarities = (1 + np.log((1 + len(catalogue)) / (1 + items[kept]))).astype(np.float32)
        length = typical_length(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)))
        effects = np.zeros((len(kept) + 1, vectors.shape[1] + 1), np.float32)
        model = cls(hashes[kept], rarities, effects, length)
        known = np.flatnonzero((described.lengths > 0) & vectors.any(axis=1))
        if len(known := known[:: len(known) // _MOST_EXAMPLES + 1]):
            rows, counts = model.rows(described.take(known)), counts[known, None].clip(1)
            trust = counts / (counts + _SURE_EVENTS)
            effects[:, :-1] = _ridge(rows, set_lengths(vectors[known], length), trust, _PENALTY)
            effects[:, -1:] = _ridge(rows, np.log(counts), 1 + 0 * trust, _POPULARITY_PENALTY)
        return model

    def rows(self, described: Ragged) -> sparse.csr_matrix:
        """Of unit length, without the attributes that training didn't see."""
        columns = self.hashes.searchsorted(described.values)
        known = np.append(self.hashes, np.uint64(0))[columns] == described.values
        columns, offsets = columns[known], offsets_of(known)[described.offsets]
        values, owners = (
            self.rarities[columns],
            np.repeat(np.arange(len(described)), np.diff(offsets)),
        )
        values /= np.sqrt(np.bincount(owners, values**2))[owners]
        return sparse.csr_matrix((values, columns, offsets), (len(described), len(self.hashes)))

    def vectors(self, rows: sparse.csr_matrix) -> Array:
        return np.ascontiguousarray((rows @ self.effects[:-1] + self.effects[-1])[:, :-1])

    def log_counts(self, rows: sparse.csr_matrix) -> Array:
        return rows @ self.effects[:-1, -1] + self.effects[-1, -1]

    def blend(self, described: Ragged, vectors: Array, counts: Array) -> None:
        """In place. The fewer events an item has, the nearer it comes to its attributes."""
        for part in slices(len(vectors), _ROWS_AT_ONCE):
            rows, own = self.rows(described.part(part)), vectors[part]
            shares = _EVENTS_WORTH / (_EVENTS_WORTH + counts[part] * own.any(axis=1))
            shares *= np.diff(rows.indptr) > 0
            own += shares[:, None] * (self.vectors(rows) - own)


def _ridge(rows: sparse.csr_matrix, targets: Array, trust: Array, penalty: float) -> Array:
    """The coefficients and then the mean, by conjugate gradients on all columns at once.

    scikit-learn's solvers take one column at a time where the rows are sparse, which is slower.
    """
    targets, trust = targets.astype(np.float32), trust.astype(np.float32)
    mean = (trust * targets).sum(axis=0) / trust.sum()
    diagonal = rows.power(2).T @ trust + penalty
    residual = rows.T @ (trust * (targets - mean))
    solution, direction = np.zeros_like(residual), residual / diagonal
    size = (residual * direction).sum(axis=0)
    for _ in range(_SOLVER_STEPS):
        product = rows.T @ (trust * (rows @ direction)) + penalty * direction
        step = size / (direction * product).sum(axis=0).clip(1e-20)
        solution += step * direction
        residual -= step * product
        size, previous = (residual**2 / diagonal).sum(axis=0), size
        direction = residual / diagonal + size / previous.clip(1e-20) * direction
    return np.vstack([solution, mean])
