"""The linear models that are blended. Each gives a weight for every part and some of the labels."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.classifier.examples import CONSTANT, Examples, as_scipy
from sumparts.classifier.features import Vocabulary, only
from sumparts.classifier.labels import Classes
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds
from sumparts.text.numbering import number_strings
from sumparts.text.tokenizer import STANDARD

LANES = 16  # the fewest labels that the solver takes at once, since fewer are no quicker
_SWEEPS, _SWEEPS_OF_MANY, _MANY_TEXTS = 5, 3, 20_000
_LEAST_VARIANCE = 0.1


@dataclass(frozen=True)
class Lesson:
    """What one fit learns from: some of the labels, and a weight for each text."""

    examples: Examples
    labels: Any  # texts by labels, sparse
    places: slice  # of those labels among all
    weights: Array  # 0 for a text that is held out
    fold: int  # which of them is held out, or -1
    seed: int

    def sums(self, presence: bool = False) -> tuple[Array, Array]:
        """Each token's total in the texts of each label, and in all texts."""
        tokens = len(self.examples.squares)
        by_label = np.zeros((tokens, self.labels.shape[1]), np.float32)
        overall = np.zeros(tokens, np.float32)
        for texts, rows in self.examples:
            matrix, weights = as_scipy(rows), self.weights[texts]
            if presence:
                matrix.data = np.ones_like(matrix.data)
            found = (self.labels[texts].multiply(weights[:, None]).T.tocsr() @ matrix).tocoo()
            by_label[found.col, found.row] += found.data
            overall += matrix.T @ weights
        return by_label, overall


class Member(Protocol):
    @property
    def name(self) -> str: ...

    def fit(self, lesson: Lesson) -> Array:
        """Parts by labels. The parts after its last row have no weight."""


@dataclass(frozen=True, eq=False)
class Svm:
    """One label against the rest. A part is penalised less, the more it favours either side.

    That is Wang and Manning's scaling by naive Bayes' log ratio, to the given `power`.
    """

    name: str
    parts: SparseRows
    part_scales: Array
    cost: float
    power: int

    def _variances(self, lesson: Lesson, width: int) -> Array:
        """Of each part's weight for each label. A text keeps about the length that it had."""
        by_part = as_scipy(self.parts).T
        squares = by_part.power(2) @ lesson.examples.squares * self.part_scales**2
        by_part.data = np.ones_like(by_part.data)
        ratios, overall = (by_part @ sums for sums in lesson.sums(presence=True))
        totals, seen = ratios.sum(axis=0), np.count_nonzero(overall)
        variances = np.zeros((len(ratios), width), np.float32)
        own = variances[:, : ratios.shape[1]]
        np.subtract(overall[:, None] + 1, ratios, out=own)  # in the other labels' texts
        ratios += 1
        ratios *= (overall.sum() - totals + seen).clip(1) / (totals + seen)
        ratios /= own.clip(1, out=own)
        np.abs(np.log(ratios, out=ratios), out=ratios)
        ratios **= self.power
        ratios += _LEAST_VARIANCE
        squares *= overall > 0
        np.multiply(ratios, squares.sum() / (squares @ ratios), out=own)
        own[len(self.parts) - 1] = 1  # the constant
        own *= self.part_scales[:, None] ** 2
        return variances

    def fit(self, lesson: Lesson) -> Array:
        labels, parts = lesson.labels.shape[1], self.parts
        variances = self._variances(lesson, width := max(LANES, labels))
        weights, duals = np.zeros_like(variances), np.zeros((len(lesson.weights), width), "f4")
        weights[len(parts) - 1, labels:] = -2 / CONSTANT  # so the spare lanes never take a step
        targets = np.zeros(duals.shape, np.uint8)
        targets[lesson.labels.nonzero()] = 1
        costs = (self.cost * lesson.weights).clip(1e-20)
        random = np.random.default_rng([lesson.seed, 1])
        for _ in range(_SWEEPS if len(costs) < _MANY_TEXTS else _SWEEPS_OF_MANY):
            for texts, rows in lesson.examples:
                order = random.permutation(np.flatnonzero(lesson.weights[texts]))
                _fast.svm_sweep(
                    rows.values, rows.ids, rows.offsets, parts.values, parts.ids, parts.offsets,
                    order, costs[texts], targets[texts], variances, duals[texts], weights,
                )  # fmt: skip
        return weights[:, :labels]


@dataclass(frozen=True, eq=False)
class NaiveBayes:
    """Each label's distribution of some parts is mixed with a flat one, so most weights are 0."""

    name: str
    parts: SparseRows
    used: Array  # a flag for each part
    smoothing: float  # beside a typical occurrence
    labels: int

    def fit(self, lesson: Lesson) -> Array:
        by_part = as_scipy(self.parts).T
        sums, overall = lesson.sums()
        counts = by_part @ sums
        counts *= self.used[:, None]
        squares = by_part.power(2) @ lesson.examples.squares @ self.used * len(lesson.weights)
        total = float(by_part @ overall @ self.used)
        added = self.smoothing * squares / max(total, 1e-9)  # to a label of the mean size
        counts *= total / self.labels / (counts.sum(axis=0) * added).clip(1e-9)
        return np.log1p(counts, out=counts)


@dataclass(frozen=True, eq=False)
class Names:
    """A tag such as ``slow-cooking`` favours texts with words like its own."""

    name: str
    parts: Any  # by labels, sparse

    @classmethod
    def of(cls, classes: Classes, vocabulary: Vocabulary, parts: SparseRows) -> "Names":
        names = [name if isinstance(name, str) else "" for name in classes.values.tolist()]
        names = [name.replace("_", " ") for name in names]
        texts = split_compounds(Texts(*number_strings(names, STANDARD)))
        ids = vocabulary.features.rows_of(texts.words)[texts.rows.values]
        words = SparseRows.of_tokens(Ragged(ids, texts.rows.offsets), len(parts))
        means = words.scaled(1 / texts.rows.lengths[words.row_numbers])
        return cls("labels' names", (as_scipy(means) @ as_scipy(parts)).T)

    def fit(self, lesson: Lesson) -> Array:
        weights = self.parts[:, lesson.places].toarray("C")
        weights /= np.sqrt(3 + lesson.labels.T @ lesson.weights)  # examples say more than a name
        return weights


def sparse_members(vocabulary: Vocabulary, parts: SparseRows, classes: Classes) -> list[Member]:
    """All but those on vectors."""
    tokens, words = len(parts), len(vocabulary.words)
    long = tokens + vocabulary.long_ngrams

    def first(count: int) -> SparseRows:
        some = only(parts, parts.ids < count)
        return SparseRows(some.values, some.ids, some.offsets, count)

    def scales(count: int, of_pairs: float, of_openings: float) -> Array:
        result = np.ones(count, np.float32)
        result[words : tokens - 1] = np.where(vocabulary.features.is_opening, of_openings, of_pairs)
        return result

    plain, places = first(tokens), np.arange(parts.columns)
    members: list[Member] = [
        Svm("SVM on pairs", plain, scales(tokens, 0.8, 1.5), 0.5, 1),
        Svm("SVM on n-grams", first(long), scales(long, 0.6, 0.6), 0.5, 2),
    ]
    labels = len(classes)
    if not classes.exclusive:
        members += [Names.of(classes, vocabulary, parts)]
    else:  # its scores say which label is likelier than which, but not how many apply
        members += [
            NaiveBayes("Bayes on pairs", plain, places[:tokens] < tokens - 1, 0.3, labels),
            NaiveBayes("Bayes on n-grams", parts, places >= tokens, 0.05, labels),
        ]
    return members
