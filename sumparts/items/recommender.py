"""What comes next in a sequence, or what else belongs in a basket.

An item's score is a weighted sum of signals: its popularity, its cosines to the history, and the
strength of its counts with the history's items. `calibration.py` chooses the weights, and
`search.py` finds the highest scores.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged
from sumparts.items.attributes import AttributeModel
from sumparts.items.top_cooccurrences import CANDIDATE_POWER, GIVER_POWER, TopCooccurrences
from sumparts.items.weights import Sequences, places_in
from sumparts.learning.dense import weighted_sums
from sumparts.queries.histories import owners_of

# A signal looks at the history through a decay, by which each step back counts less.
RECENT, LASTING, EVEN = 0.5, 0.9, 1.0
HISTORIES_PER_TASK = 128
LARGE_CATALOGUE = 100_000  # with more items, an answer does nothing for every one of them
_BESIDE_EDGES = 0.05  # in a graph the other signals only order equal edges, and then strangers
_FORGOTTEN = 0.02  # an item that counts less than this, beside the latest, is left out


@dataclass(frozen=True)
class Signal:
    """`table` names a table of `TopCooccurrences`, and `weight` is what holds without evidence.

    By "vectors" or "attributes", it is the mean cosine to the history's items or, given a table, to
    its rows of them. By "counts", it is the root of the mean strength in the table. By "kind",
    it is the log of the count that the item's attributes would lead one to expect.
    """

    by: str
    table: str | None
    decay: float
    weight: float


POPULARITY_WEIGHT = 0.55
_SEQUENCE_SIGNALS = (
    Signal("vectors", None, RECENT, 1.0),
    Signal("vectors", None, LASTING, 3.0),
    Signal("vectors", "after", RECENT, 5.0),
    Signal("vectors", "near", LASTING, 1.0),
    Signal("counts", "after", RECENT, 4.0),
    Signal("counts", "after", LASTING, 1.0),
    Signal("counts", "near", LASTING, 2.0),
    Signal("attributes", None, RECENT, 1.5),
    Signal("attributes", None, LASTING, 1.5),
    Signal("kind", None, LASTING, 0.0),
)
_BASKET_SIGNALS = (
    Signal("vectors", None, EVEN, 3.0),
    Signal("vectors", "near", EVEN, 2.0),
    Signal("counts", "near", EVEN, 8.0),
    Signal("attributes", None, EVEN, 3.0),
    Signal("kind", None, EVEN, 0.0),
)


def signals_for(cooccurrences: TopCooccurrences, has_attributes: bool) -> list[Signal]:
    signals = _BASKET_SIGNALS if cooccurrences.after is None else _SEQUENCE_SIGNALS
    return [signal for signal in signals if has_attributes or signal.by in ("vectors", "counts")]


def default_weights(cooccurrences: TopCooccurrences, has_attributes: bool = False) -> Array:
    """Popularity's, and then each signal's."""
    weights = (signal.weight for signal in signals_for(cooccurrences, has_attributes))
    return np.array([POPULARITY_WEIGHT, *weights], np.float32)


@dataclass(frozen=True, eq=False)
class Recommender:
    """What a model keeps for recommending, beside its vectors."""

    cooccurrences: TopCooccurrences
    counts: Array  # of events, each by its strength
    weights: Array
    held_out_events: int  # how many chose the weights


@dataclass(frozen=True, eq=False)
class Query:
    """For each history, item i scores popularity · its popularity + vector · its unit vector +
    boosts[i] + attributes · its attributes."""

    popularity: Array
    vectors: Array
    boosts: sparse.csr_matrix
    attributes: sparse.csr_matrix | None


class Scorer:
    """A recommender with the vectors of its items and their attributes, row for row."""

    def __init__(
        self,
        recommender: Recommender,
        vectors: Array,
        model: AttributeModel | None = None,
        described: Ragged | None = None,
        is_graph: bool = False,
    ) -> None:
        self.recommender, self.vectors = recommender, np.ascontiguousarray(vectors)
        self.is_large = len(vectors) > LARGE_CATALOGUE
        self.signals = signals_for(recommender.cooccurrences, model is not None)
        self.weights = default_weights(recommender.cooccurrences, model is not None)
        self.weights[: len(recommender.weights)] = recommender.weights[: len(self.weights)]
        counts = recommender.counts.clip(1).astype(np.float32)
        self.popularity = np.zeros((len(counts), 2), np.float32)  # its own, and its kind's
        self.popularity[:, 0] = np.log(counts)
        self._giver_scales, self._candidate_scales = counts**-GIVER_POWER, counts**-CANDIDATE_POWER
        if is_graph:  # an edge is a fact, and no evidence to be weighed against chance
            self._giver_scales = self._candidate_scales = np.ones_like(counts)
            self.weights *= _BESIDE_EDGES
            self.weights[1:][[(s.by, s.table) == ("counts", "after") for s in self.signals]] = 100
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        self.attributes: Any = None
        if model is not None and described is not None:
            self.attributes, lengths = model.rows(described), lengths.clip(model.length)
            is_new = (recommender.counts == 0) & (np.diff(self.attributes.indptr) > 0)
            self.popularity[:, 1] = model.log_counts(self.attributes).clip(0)
            self.popularity[is_new, 0] = self.popularity[is_new, 1]
        self.inverse_lengths = 1 / np.where(lengths > 0, lengths, np.float32(np.inf))

    @cached_property
    def _inverse_totals(self) -> dict[str, Array]:
        ones = np.ones(len(self.vectors), np.float32)
        tables = self.recommender.cooccurrences.tables.items()
        return {name: 1 / (table @ ones).clip(1e-6) for name, table in tables}

    def evidence(self, histories: Sequences) -> Iterator[Any]:
        """For each signal, a vector or a sparse row for each history."""
        shares = {decay: _shares(histories, decay) for decay in {s.decay for s in self.signals}}
        for signal in self.signals:
            rows = shares[signal.decay]
            if signal.table:
                table = self.recommender.cooccurrences.tables[signal.table]
                scales = self._inverse_totals[signal.table]
                scales = scales if signal.by == "vectors" else self._giver_scales
                rows = self._product(rows, scales[rows.values], table)
            if signal.by == "vectors":
                values = rows.strengths * self.inverse_lengths[rows.values]
                yield weighted_sums(values, rows.values, rows.offsets, self.vectors)
            elif signal.by == "kind":
                yield np.float32(1)
            elif signal.by == "attributes":
                yield _as_matrix(self._product(rows, 1, self.attributes), self.attributes.shape[1])
            else:
                items = _as_matrix(rows, len(self.vectors), self.is_large)
                items.data = np.sqrt(items.data * self._candidate_scales[items.indices])
                yield items

    def _product(self, rows: Sequences, scales: Any, table: sparse.csr_matrix) -> Sequences:
        """SciPy's product clears a row as wide as the table, so in a large catalogue the table's
        rows are only gathered, and a column may be repeated."""
        scaled = Sequences(rows.values, rows.offsets, rows.strengths * scales)
        if not self.is_large:
            product = _as_matrix(scaled, table.shape[0]) @ table
            return Sequences(product.indices, product.indptr.astype(np.int64), product.data)
        places, offsets = places_in(table.indptr[rows.values], table.indptr[rows.values + 1])
        values = table.data[places] * np.repeat(scaled.strengths, np.diff(offsets))
        return Sequences(table.indices[places], offsets[rows.offsets], values)

    def query(self, histories: Sequences, evidence: list | None = None) -> Query:
        sums: dict[str, Any] = {"attributes": None, "kind": 0}
        parts = evidence or self.evidence(histories)
        for signal, weight, part in zip(self.signals, self.weights[1:], parts, strict=True):
            total = sums.get(signal.by)
            sums[signal.by] = weight * part if total is None else total + weight * part
        popularity = np.full((len(histories), 2), (self.weights[0], sums["kind"]), np.float32)
        popularity[~sums["vectors"].any(axis=1)] = 1, 0  # nothing is known of the history
        return Query(popularity, sums["vectors"], sums["counts"], sums["attributes"])

    def values(self, by: str, part: Any, items: Array) -> Array:
        """For each row of some evidence, that of items[row], whatever else is in the batch."""
        if by == "vectors":
            products = np.einsum("rid,rd->ri", self.vectors[items], part)
            return products * self.inverse_lengths[items]
        if by == "kind":
            return self.popularity[items, 1]
        if by == "counts":
            return _entries_at(part, items)
        rows = self.attributes[items.ravel()]
        owners = np.repeat(np.arange(items.size), np.diff(rows.indptr))
        products = rows.data * part.toarray()[owners // items.shape[1], rows.indices]
        return np.bincount(owners, products, items.size).reshape(items.shape).astype(np.float32)

    def scores(self, query: Query, items: Array) -> Array:
        scores = self.values("vectors", query.vectors, items) + _entries_at(query.boosts, items)
        if query.attributes is not None:
            scores += self.values("attributes", query.attributes, items)
        return scores + (query.popularity[:, None] * self.popularity[items]).sum(axis=2)


def _shares(histories: Sequences, decay: float) -> Sequences:
    """A row for each history that sums to one. A basket's order and repeats change no bit."""
    owners = owners_of(histories)
    fading = decay ** (histories.offsets[1:][owners] - 1 - np.arange(len(owners)))
    kept = np.flatnonzero(fading > _FORGOTTEN)
    pairs, places = np.unique(owners[kept] << 32 | histories.values[kept], return_inverse=True)
    shares = np.zeros(len(pairs))
    (np.maximum if decay == EVEN else np.add).at(
        shares, places, (fading * histories.strengths)[kept]
    )
    shares /= np.bincount(owners := pairs >> 32, shares)[owners].clip(1e-30)
    offsets = owners.searchsorted(np.arange(len(histories) + 1))
    return Sequences(pairs.astype(np.int32), offsets, shares.astype(np.float32))


def _as_matrix(rows: Sequences, width: int, merged: bool = False) -> sparse.csr_matrix:
    arrays = rows.strengths, rows.values, rows.offsets.astype(np.int32)
    matrix = sparse.csr_matrix(arrays, (len(rows), width))
    if merged:
        matrix.sum_duplicates()
    return matrix


def _entries_at(matrix: sparse.csr_matrix, columns: Array) -> Array:
    """matrix[row, columns[row]] for each row."""
    # SciPy scans a whole row for each column, which costs more than filling in a short one.
    if matrix.shape[1] < min(LARGE_CATALOGUE, matrix.nnz * columns.shape[1] / len(columns)):
        return np.take_along_axis(matrix.toarray(), columns, 1)
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    return np.asarray(matrix[rows, columns.ravel()]).reshape(columns.shape)
