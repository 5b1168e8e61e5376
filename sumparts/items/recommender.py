"""What comes next in a sequence, or what else belongs in a basket.

An item's score is a weighted sum of signals: its popularity, its cosines to the history, and the
strength of its counts with the history's items. `calibration.py` chooses the weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.items.top_cooccurrences import CANDIDATE_POWER, GIVER_POWER, TopCooccurrences
from sumparts.queries.histories import owners_of

# A signal looks at the history through a decay, by which each step back counts less.
RECENT, LASTING, EVEN = 0.5, 0.9, 1.0
HISTORIES_PER_TASK = 128
_FORGOTTEN = 0.02  # an item that counts less than this, beside the latest, is left out
_ITEMS_PER_PRODUCT = 1 << 17  # over the number of histories, so that the scores stay in cache
_MOST_KEPT_IN_ORDER = 512  # beyond this, sorting everything is quicker
_SPARE = 4  # finalists beyond those wanted, since BLAS rounds differently for each shape


@dataclass(frozen=True)
class Signal:
    """`table` names a table of `TopCooccurrences`, and `weight` is what holds without evidence.

    By vectors, it is the mean cosine to the history's items or, given a table, to its rows of them.
    Otherwise it is the root of the mean strength in the table.
    """

    by_vectors: bool
    table: str | None
    decay: float
    weight: float


POPULARITY_WEIGHT = 0.55
_SEQUENCE_SIGNALS = (
    Signal(True, None, RECENT, 1.0),
    Signal(True, None, LASTING, 3.0),
    Signal(True, "after", RECENT, 5.0),
    Signal(True, "near", LASTING, 1.0),
    Signal(False, "after", RECENT, 4.0),
    Signal(False, "after", LASTING, 1.0),
    Signal(False, "near", LASTING, 2.0),
)
_BASKET_SIGNALS = (
    Signal(True, None, EVEN, 3.0),
    Signal(True, "near", EVEN, 2.0),
    Signal(False, "near", EVEN, 8.0),
)


def signals_for(cooccurrences: TopCooccurrences) -> tuple[Signal, ...]:
    return _BASKET_SIGNALS if cooccurrences.after is None else _SEQUENCE_SIGNALS


def default_weights(cooccurrences: TopCooccurrences) -> Array:
    """Popularity's, and then each signal's."""
    weights = [POPULARITY_WEIGHT, *(signal.weight for signal in signals_for(cooccurrences))]
    return np.array(weights, np.float32)


@dataclass(frozen=True, eq=False)
class Recommender:
    """What a model keeps for recommending, beside its vectors."""

    cooccurrences: TopCooccurrences
    counts: Array
    weights: Array
    held_out_events: int  # how many chose the weights


@dataclass(frozen=True, eq=False)
class Query:
    """For each history, item i scores popularity × log count + vector · unit vector + boosts[i]."""

    popularity: Array
    vectors: Array
    boosts: sparse.csr_matrix


class Scorer:
    """A recommender with the vectors of its items, row for row."""

    def __init__(self, recommender: Recommender, vectors: Array) -> None:
        self.recommender, self.vectors = recommender, vectors
        self.signals = signals_for(recommender.cooccurrences)
        counts = recommender.counts.clip(1).astype(np.float32)
        self.log_counts = np.log(counts)
        self._giver_scales, self._candidate_scales = counts**-GIVER_POWER, counts**-CANDIDATE_POWER
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        self._inverse_lengths = 1 / np.where(lengths > 0, lengths, np.float32(np.inf))

    @cached_property
    def _inverse_totals(self) -> dict[str, Array]:
        ones = np.ones(len(self.vectors), np.float32)
        tables = self.recommender.cooccurrences.tables.items()
        return {name: 1 / (table @ ones).clip(1e-6) for name, table in tables}

    def evidence(self, histories: Ragged) -> Iterator[Array | sparse.csr_matrix]:
        """For each signal, a vector for each history, or else a sparse row of its values."""
        shares = {
            decay: self._shares(histories, decay) for decay in {s.decay for s in self.signals}
        }
        for signal in self.signals:
            items = shares[signal.decay]
            if signal.table:
                means = self._inverse_totals[signal.table]
                items = _scaled(items, means if signal.by_vectors else self._giver_scales)
                items = items @ self.recommender.cooccurrences.tables[signal.table]
            if signal.by_vectors:
                yield _scaled(items, self._inverse_lengths) @ self.vectors
            else:
                items.data = np.sqrt(items.data * self._candidate_scales[items.indices])
                yield items

    def _shares(self, histories: Ragged, decay: float) -> sparse.csr_matrix:
        """A row for each history that sums to one. A basket's order and repeats change no bit."""
        owners, shape = owners_of(histories), (len(histories), len(self.vectors))
        steps_back = histories.offsets[1:][owners] - 1 - np.arange(len(owners))
        weights = (decay**steps_back).astype(np.float32)
        kept = weights > _FORGOTTEN
        shares = sparse.csr_matrix((weights[kept], (owners[kept], histories.values[kept])), shape)
        if decay == EVEN:
            shares.data[:] = 1
        shares.data /= np.repeat(np.asarray(shares.sum(axis=1)), np.diff(shares.indptr))
        return shares

    def query(self, histories: Ragged, evidence: list | None = None) -> Query:
        popularity, *weights = self.recommender.weights
        vectors = np.zeros((len(histories), self.vectors.shape[1]), np.float32)
        boosts = sparse.csr_matrix((len(histories), len(self.vectors)), dtype=np.float32)
        for weight, part in zip(weights, evidence or self.evidence(histories), strict=True):
            if sparse.issparse(part):
                boosts = boosts + weight * part
            else:
                vectors += weight * part
        return Query(np.where(histories.lengths > 0, popularity, np.float32(1)), vectors, boosts)

    def cosines(self, vectors: Array, items: Array) -> Array:
        """Of vectors[row] with the unit vectors of items[row], whatever else is in the batch."""
        products = np.einsum("rid,rd->ri", self.vectors[items], vectors)
        return products * self._inverse_lengths[items]

    def _dense_scores(self, query: Query, items: slice | Array) -> Array:
        scores = query.vectors @ self.vectors[items].T
        scores *= self._inverse_lengths[items]
        scores += query.popularity[:, None] * self.log_counts[items]
        return scores

    def search(self, query: Query, banned: Ragged, allowed: Array | None, k: int) -> Array:
        """Each history's k best among the sorted `allowed` items, or all. -1 fills a short row."""
        bans = np.full(len(banned.values), -np.inf, np.float32)
        boosts = sparse.csr_matrix((bans, banned.values, banned.offsets), query.boosts.shape)
        boosts = query.boosts + boosts
        boosts = (boosts if allowed is None else boosts[:, allowed]).tocoo()
        rows, size = boosts.shape
        step = size if k > _MOST_KEPT_IN_ORDER else max(1, _ITEMS_PER_PRODUCT // rows)
        blocks = slices(size, max(1, step))
        by_block = np.argsort((boosts.col // max(1, step)).astype(np.uint16), kind="stable")
        ends = np.cumsum(np.bincount(boosts.col // max(1, step), minlength=len(blocks)))
        best, places = np.full((rows, k), -np.inf, np.float32), np.full((rows, k), -1, np.int32)
        for block, entries in zip(blocks, np.split(by_block, ends), strict=False):
            scores = self._dense_scores(query, block if allowed is None else allowed[block])
            scores[boosts.row[entries], boosts.col[entries] - block.start] += boosts.data[entries]
            if k <= _MOST_KEPT_IN_ORDER:
                _fast.keep_best(scores, block.start, best, places)
            else:
                order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
                places = np.where(np.take_along_axis(scores, order, 1) > -np.inf, order, -1)
        return places if allowed is None else np.append(allowed, -1)[places]

    def recommend(
        self, histories: Ragged, banned: Ragged, allowed: Array | None, topn: int
    ) -> tuple[Array, Array]:
        """Each history's best items and their scores, which are the same in any batch."""
        query, size = self.query(histories), len(self.vectors if allowed is None else allowed)
        items = self.search(query, banned, allowed, max(1, min(topn + _SPARE, size)))
        scores = self.cosines(query.vectors, items) + entries_at(query.boosts, items)
        scores += query.popularity[:, None] * self.log_counts[items]
        scores[items < 0] = -np.inf
        order = np.lexsort((items, -scores))[:, :topn]
        return np.take_along_axis(items, order, 1), np.take_along_axis(scores, order, 1)


def entries_at(matrix: sparse.csr_matrix, columns: Array) -> Array:
    """matrix[row, columns[row]] for each row."""
    # SciPy scans a whole row for each column, which costs more than filling in a short one.
    if matrix.shape[1] < min(_ITEMS_PER_PRODUCT, matrix.nnz * columns.shape[1] / len(columns)):
        return np.take_along_axis(matrix.toarray(), columns, 1)
    return np.asarray(matrix[np.arange(len(columns))[:, None], columns].todense())


def _scaled(matrix: sparse.csr_matrix, column_scales: Array) -> sparse.csr_matrix:
    values = matrix.data * column_scales[matrix.indices]
    return sparse.csr_matrix((values, matrix.indices, matrix.indptr), matrix.shape)
