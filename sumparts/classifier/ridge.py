"""The members on a text's vector. That is a sum of its words' rows, so they too weigh words."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sumparts.arrays import Array, set_lengths, slices
from sumparts.classifier.examples import Examples, token_rows
from sumparts.classifier.features import Features, Vocabulary, only, taken
from sumparts.classifier.members import Lesson
from sumparts.classifier.vectors import WordRows
from sumparts.documents.collection import Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds

MOST_UNLABELLED = 8000
_VECTORS_AT_ONCE = 4096
_RIDGE = 0.5  # beside vectors whose mean square is 1
_LEAST_VARIANCE = 0.05  # of a direction, beside their mean
_ROUNDS = 4
_SHARPNESS = 4  # of the guessed labels, for scores whose spread is 1
_GUESS_RIDGE = 0.3  # beside the mean variance of a direction
_LEVELLING = 0.15  # the power of a label's guessed size that divides its weights


@dataclass(frozen=True, eq=False)
class Space:
    """The way from tokens to vectors, and back from vectors' weights to tokens'."""

    table: Array
    rows: Array  # each token's in the table, or -1
    scales: Array  # which undo the tokens' rarities, since the rows have their own weights

    @classmethod
    def of(cls, vectors: WordRows, vocabulary: Vocabulary) -> "Space":
        others = 0, len(vocabulary.features.pairs) + 1
        rows = np.pad(vectors.rows_of(vocabulary.words), others, constant_values=-1)
        scales = np.pad(1 / vocabulary.features.words.rarities, others) * (rows >= 0)
        return cls(vectors.table, rows, scales)

    def vectors(self, tokens: SparseRows) -> Array:
        words = only(tokens, self.rows.take(tokens.ids) >= 0)
        values, ids = words.values * self.scales.take(words.ids), self.rows.take(words.ids)
        return SparseRows(values, ids, words.offsets, len(self.table)).times(self.table)

    def sample(self, collection: Collection, features: Features, seed: int) -> Array:
        """The unit vectors of some of its texts."""
        random, found = np.random.default_rng([seed, 4]), []
        for whole in map(collection.texts, collection.blocks):
            is_kept = random.random(len(whole.rows)) * len(collection) < MOST_UNLABELLED
            texts = split_compounds(Texts(whole.words, whole.rows.take(np.flatnonzero(is_kept))))
            found.append(self.vectors(token_rows(texts, features)[0]))
        vectors = np.concatenate(found)
        return set_lengths(vectors[vectors.any(axis=1)], 1)

    def total(self, by_token: Array) -> Array:
        """The vector of each column, which has an amount of each token."""
        words = np.flatnonzero(self.rows >= 0)
        by_row = np.zeros((len(self.table), by_token.shape[1]), np.float32)
        by_row[self.rows[words]] = by_token[words] * self.scales[words, None]
        return self.table.T @ by_row

    def by_token(self, solution: Array) -> Array:
        weights = (self.table @ solution).take(self.rows, axis=0)
        weights *= self.scales[:, None]
        return weights


class Ridge:
    """Least squares, which trusts a direction more, the more the texts vary in it.

    It has no intercept, which a few texts would set badly. Their mean direction stands in for one.
    """

    name = "vectors"

    def __init__(
        self, space: Space, examples: Examples, weights: Array, folds: Array, unlabelled: Array
    ) -> None:
        """`folds` has each text's, or -1. `unlabelled` are unit vectors, and may be none."""
        self.space, size = space, space.table.shape[1]
        grams = np.zeros((folds.max() + 2, size, size))
        for texts, tokens in examples:
            for fold in np.unique(folds[texts]):
                places = np.flatnonzero(folds[texts] == fold)
                for part in slices(len(places), _VECTORS_AT_ONCE):
                    vectors = space.vectors(taken(tokens, places[part]))
                    vectors *= np.sqrt(weights[texts][places[part], None])
                    grams[fold] += vectors.T @ vectors
        whole = grams.sum(axis=0)
        square = max(1e-9, np.trace(whole) / weights.sum(dtype=float))
        variances, directions = np.linalg.eigh(whole / square + unlabelled.T @ unlabelled)
        variances = variances.clip(1e-9)
        trust = np.sqrt(variances / variances.mean() + _LEAST_VARIANCE)
        others = slice(max(1, size - 1))  # than the mean direction, which is the last
        trust /= np.average(trust[others], weights=variances[others])
        whole += _RIDGE * square * (directions / trust) @ directions.T
        grams[-1] = 0
        self.inverses = np.linalg.inv(whole - grams)

    def solve(self, lesson: Lesson) -> Array:
        return (self.inverses[lesson.fold] @ self.space.total(lesson.sums()[0])).astype(np.float32)

    def fit(self, lesson: Lesson) -> Array:
        return self.space.by_token(self.solve(lesson))


class SelfTaught:
    """Guess the unlabelled texts' labels, fit least squares to the guesses, and do so again.

    That draws each label towards the group of texts that its few examples belong to.
    """

    name = "unlabelled texts"

    def __init__(self, space: Space, unlabelled: Array, starts: dict[int, Array]) -> None:
        """`starts` has `Ridge`'s solution for each fold, and for -1."""
        gram = (unlabelled.T @ unlabelled).astype(float)
        gram += _GUESS_RIDGE * gram.diagonal().mean() * np.eye(len(gram))
        inverse = np.linalg.inv(gram).astype(np.float32)
        self.space, self.solutions = space, {}
        for fold, solution in starts.items():
            for _ in range(_ROUNDS):
                scores = unlabelled @ (solution - solution.mean(axis=1, keepdims=True))
                scores *= _SHARPNESS / max(1e-9, float(scores.std()))
                guesses = softmax(scores.clip(-30, 30), axis=1)  # so that none is subnormal
                sizes = guesses.sum(axis=0) + 1
                solution = inverse @ (unlabelled.T @ guesses) * (sizes.mean() / sizes) ** _LEVELLING
            self.solutions[fold] = solution

    def fit(self, lesson: Lesson) -> Array:
        return self.space.by_token(self.solutions[lesson.fold][:, lesson.places])
