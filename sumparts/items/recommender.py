"""What comes next in a sequence, or what else belongs in a basket.

An item's score is a weighted sum of the signals in `signals.py`. `calibration.py` chooses the
weights, and `search.py` finds the highest scores.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged, set_lengths
from sumparts.items.attributes import AttributeModel
from sumparts.items.signals import EVEN, Signal, default_weights, signals_for
from sumparts.items.top_cooccurrences import CANDIDATE_POWER, GIVER_POWER, TopCooccurrences
from sumparts.items.traits import drift_of, traits_of
from sumparts.items.weights import Sequences, places_in
from sumparts.learning.dense import weighted_sums
from sumparts.queries.histories import owners_of

HISTORIES_PER_TASK = 128
LARGE_CATALOGUE = 100_000  # with more items, an answer does nothing for every one of them
_BESIDE_EDGES = 0.05  # in a graph the other signals only order equal edges, and then strangers
_FORGOTTEN = 0.02  # an item that counts less than this, beside the latest, is left out


@dataclass(frozen=True, eq=False)
class Recommender:
    """What a model keeps for recommending, beside its vectors."""

    cooccurrences: TopCooccurrences
    counts: Array  # of events, each by its strength
    weights: Array
    held_out_events: int  # how many chose the weights


@dataclass(frozen=True, eq=False)
class Query:
    """For each history, item i scores traits · its traits + vector · its unit vector +
    boosts[i] + attributes · its attributes."""

    traits: Array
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
        self._giver_scales, self._candidate_scales = counts**-GIVER_POWER, counts**-CANDIDATE_POWER
        if is_graph:  # an edge is a fact, and no evidence to be weighed against chance
            self._giver_scales = self._candidate_scales = np.ones_like(counts)
            self.weights *= _BESIDE_EDGES
            kinds = [(signal.by, signal.table, signal.form) for signal in self.signals]
            self.weights[[kind == ("counts", "after", "") for kind in kinds]] = 100
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
        traits = traits_of(recommender.cooccurrences) | {"popularity": np.log(counts)}
        self.attributes: Any = None
        if model is not None and described is not None:
            self.attributes, lengths = model.rows(described), lengths.clip(model.length)
            is_new = (recommender.counts == 0) & (np.diff(self.attributes.indptr) > 0)
            traits["kind"] = model.log_counts(self.attributes).clip(0)  # what they would predict
            traits["popularity"][is_new] = traits["kind"][is_new]
            holders = self.attributes.sign().T @ (recommender.counts > 0)
            self._rarities = (holders + 1) ** -0.5
        self._trait_names = [signal.form for signal in self.signals if signal.by == "trait"]
        self.traits = np.stack([traits[name] for name in self._trait_names], 1, dtype=np.float32)
        self.trait_weights = self.weights[[signal.by == "trait" for signal in self.signals]]
        self.inverse_lengths = 1 / np.where(lengths > 0, lengths, np.float32(np.inf))

    @cached_property
    def _inverse_totals(self) -> dict[str, Array]:
        ones = np.ones(len(self.vectors), np.float32)
        tables = self.recommender.cooccurrences.tables.items()
        return {name: 1 / (table @ ones).clip(1e-6) for name, table in tables}

    @cached_property
    def _drift(self) -> Array:
        return drift_of(self.recommender.cooccurrences.after, self.vectors, self.inverse_lengths)

    def evidence(self, histories: Sequences) -> Iterator[Any]:
        """For each signal, a vector or a sparse row for each history. A trait needs none."""
        decays = {signal.decay for signal in self.signals if signal.by != "trait"}
        shares = {decay: _shares(histories, decay) for decay in decays}
        for signal in self.signals:
            if signal.by == "trait":
                yield None
            elif signal.by == "counts":
                yield self._by_counts(signal, shares[signal.decay])
            else:
                rows = shares[signal.decay]
                if name := signal.table:
                    table = self.recommender.cooccurrences.tables[name]
                    rows = self._product(rows.times(self._inverse_totals[name][rows.values]), table)
                by = self._by_vectors if signal.by == "vectors" else self._by_attributes
                yield by(signal.form, rows)

    def _by_counts(self, signal: Signal, rows: Sequences) -> Sequences:
        table = self.recommender.cooccurrences.tables[signal.table]
        scales = self._giver_scales[rows.values]
        if signal.form == "roots":
            rows = _gathered(rows.times(np.sqrt(scales)), table, np.sqrt)
            return rows.times(np.sqrt(self._candidate_scales[rows.values]))
        rows = self._product(rows.times(scales), table, merged=True)
        roots = np.sqrt(rows.strengths * self._candidate_scales[rows.values])
        return Sequences(rows.values, rows.offsets, roots)

    def _by_vectors(self, form: str, rows: Sequences) -> Array:
        values = rows.strengths * self.inverse_lengths[rows.values]
        means = weighted_sums(values, rows.values, rows.offsets, self.vectors)
        if form == "drift":  # BLAS would round differently for each size of batch
            return np.einsum("rd,de->re", means, self._drift)
        return set_lengths(means, 1) if form == "unit" else means

    def _by_attributes(self, form: str, rows: Sequences) -> Sequences:
        means = self._product(rows, self.attributes, merged=form == "unit")
        if form == "unit":
            owners = owners_of(means)
            lengths = np.sqrt(np.bincount(owners, means.strengths**2)).clip(1e-15)
            return means.times(1 / lengths[owners])
        return means.times(self._rarities[means.values]) if form == "rare" else means

    def _product(
        self, rows: Sequences, table: sparse.csr_matrix, merged: bool = False
    ) -> Sequences:
        """SciPy's product clears a row as wide as the table, so in a large catalogue the table's
        rows are only gathered. Then a column may be repeated, if it is not to be `merged`."""
        if self.is_large:
            return _merged([_gathered(rows, table)]) if merged else _gathered(rows, table)
        product = _as_matrix(rows, table.shape[0]) @ table
        return Sequences(product.indices, product.indptr.astype(np.int64), product.data)

    def _sum(self, by: str, parts: list[Sequences]) -> sparse.csr_matrix:
        """A few short rows are added sooner than SciPy makes a matrix of each."""
        width = len(self.vectors) if by == "counts" else self.attributes.shape[1]
        parts = [_merged(parts)] if self.is_large else parts
        return reduce(add, (_as_matrix(part, width) for part in parts))

    def query(self, histories: Sequences, evidence: list | None = None) -> Query:
        weighted: dict[str, list] = {}
        parts = evidence or self.evidence(histories)
        for signal, weight, part in zip(self.signals, self.weights, parts, strict=True):
            if part is not None:
                term = weight * part if signal.by == "vectors" else part.times(weight)
                weighted.setdefault(signal.by, []).append(term)
        vectors = sum(weighted.pop("vectors"), np.zeros(1, np.float32))
        sums = {by: self._sum(by, terms) for by, terms in weighted.items()}
        traits = np.tile(self.trait_weights, (len(histories), 1))
        # Where nothing is known of the history, there is only the first trait, popularity.
        traits[~vectors.any(axis=1)] = np.arange(traits.shape[1]) == 0
        return Query(traits, vectors, sums["counts"], sums.get("attributes"))

    def signal_values(self, evidence: list, items: Array) -> Array:
        """For each history, each of items[row], and each signal."""
        values = []
        for signal, part in zip(self.signals, evidence, strict=True):
            if signal.by == "trait":
                values.append(self.traits[items, self._trait_names.index(signal.form)])
            else:
                whole = part if signal.by == "vectors" else self._sum(signal.by, [part])
                values.append(self._values(signal.by, whole, items))
        return np.stack(values, axis=2)

    def _values(self, by: str, part: Any, items: Array) -> Array:
        """For each row of some evidence, that of items[row], whatever else is in the batch."""
        if by == "vectors":
            products = np.einsum("rid,rd->ri", self.vectors[items], part)
            return products * self.inverse_lengths[items]
        if by == "counts":
            return _entries_at(part, items)
        return self.attribute_scores(part.toarray(), items)

    def attribute_scores(self, wanted: Array, items: Array) -> Array:
        """For each dense row of `wanted`, its product with the attributes of each of items[row]."""
        table, flat = self.attributes, items.ravel() % len(self.vectors)
        places, offsets = places_in(table.indptr[flat], table.indptr[flat + 1])
        owners = np.arange(items.size).repeat(offsets[1:] - offsets[:-1])
        rows = 0 if len(items) == 1 else owners // items.shape[1]
        products = table.data[places] * wanted[rows, table.indices[places]]
        return np.bincount(owners, products, items.size).reshape(items.shape).astype(np.float32)

    def scores(self, query: Query, items: Array) -> Array:
        scores = self._values("vectors", query.vectors, items) + _entries_at(query.boosts, items)
        if query.attributes is not None:
            scores += self._values("attributes", query.attributes, items)
        return scores + (query.traits[:, None] * self.traits[items]).sum(axis=2)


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


def _gathered(rows: Sequences, table: sparse.csr_matrix, change: Any = np.asarray) -> Sequences:
    """rows @ change(table), with a column repeated for each row of the table that has it."""
    places, offsets = places_in(table.indptr[rows.values], table.indptr[rows.values + 1])
    values = change(table.data[places]) * rows.strengths.repeat(offsets[1:] - offsets[:-1])
    return Sequences(table.indices[places], offsets[rows.offsets], values)


def _merged(parts: list[Sequences]) -> Sequences:
    """Their sum, row by row, with each column once and in order."""
    rows = len(parts[0])
    keys = [part.values if rows == 1 else owners_of(part) << 32 | part.values for part in parts]
    pairs = np.concatenate(keys)
    pairs = pairs[order := pairs.argsort(kind="stable")].astype(np.int64, copy=False)
    is_first = np.empty(len(pairs), bool)
    is_first[:1], is_first[1:] = True, pairs[1:] != pairs[:-1]
    pairs = pairs[firsts := is_first.nonzero()[0]]
    sums = np.add.reduceat(np.concatenate([part.strengths for part in parts])[order], firsts)
    return Sequences(pairs.astype(np.int32), pairs.searchsorted(np.arange(rows + 1) << 32), sums)


def _as_matrix(rows: Sequences, width: int) -> sparse.csr_matrix:
    arrays = rows.strengths, rows.values, rows.offsets.astype(np.int32)
    return sparse.csr_matrix(arrays, (len(rows), width))


def _entries_at(matrix: sparse.csr_matrix, columns: Array) -> Array:
    """matrix[row, columns[row]] for each row."""
    # SciPy scans a whole row for each column, which costs more than filling in a short one.
    if matrix.shape[1] < min(LARGE_CATALOGUE, matrix.nnz * columns.shape[1] / len(columns)):
        return np.take_along_axis(matrix.toarray(), columns, 1)
    rows = np.repeat(np.arange(len(columns)), columns.shape[1])
    return np.asarray(matrix[rows, columns.ravel()]).reshape(columns.shape)
