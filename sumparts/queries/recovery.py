"""Sparse recovery: the few words whose mean is a given vector.

Any set of fewer words than dimensions that spans the vector gives the true weights by least
squares, and zero for the rest. So the search may pick many wrong words on its way.
"""

import numpy as np
from scipy.optimize import nnls

from sumparts.arrays import Array, Key
from sumparts.limits import whole_number
from sumparts.queries import lookup
from sumparts.queries.caches import fingerprint
from sumparts.queries.cosines import checked_vector
from sumparts.queries.lookup import TokenVectors

_EXACT = 1e-4  # relative error; float32 means are good to about 1e-7
_ATTEMPTS = 12
_LONGEST_GUESS = 8  # for a vector that is no exact mean
_LONGEST_EXACT = 200


def decompose(wv: TokenVectors, vector: Array, n_words: int | None) -> list[Key]:
    if n_words is not None:
        n_words = whole_number("n_words", n_words, 1, 10_000)
    if not (vector := checked_vector(wv, vector)).any():
        raise ValueError("The vector is all zeros, so it is not the mean of any words.")
    vectors = lookup.float32_vectors(wv)
    whitened = wv._caches.get("whitened", lambda: WhitenedVectors(vectors), fingerprint(vectors))
    return [wv.index_to_key[row] for row in whitened.recover(vector, n_words)]


class WhitenedVectors:
    """Vectors prepared for recovery. Whitening makes the words as unlike each other as it can."""

    def __init__(self, vectors: Array) -> None:
        self.vectors = vectors
        squares, directions = np.linalg.eigh((vectors.T @ vectors).astype(np.float64))
        kept = squares > 1e-6 * squares[-1]
        self.whitening = (directions[:, kept] / np.sqrt(squares[kept])).astype(np.float32)
        self.atoms = vectors @ self.whitening
        self.atoms /= np.linalg.norm(self.atoms, axis=1, keepdims=True) + 1e-30
        # Rows go by frequency, and by Zipf's law a word's probability falls with its rank.
        self.surprise = np.log(np.arange(len(vectors), dtype=np.float32) + 10)

    def recover(self, vector: Array, n_words: int | None) -> list[int]:
        target = (vector @ self.whitening).astype(np.float64)
        target /= np.linalg.norm(target) or 1
        candidates: list[int] = []
        start: list[int] = []
        for attempt in range(_ATTEMPTS):
            support, spans = self._pursue(target, start, prior=(1.0, 0.3, 2.0)[attempt % 3])
            weights = self._weights(support, vector)
            if spans and (words := self._exact(support, weights, vector, n_words)):
                return words
            # The true words tend to carry the most weight, even among many wrong ones.
            start = [support[i] for i in np.argsort(-weights)[: 2 + attempt % 6 * 2]]
            candidates += support
        return self._nearest(sorted(set(candidates)), vector, n_words)

    def _pursue(self, target: Array, start: list[int], prior: float) -> tuple[list[int], bool]:
        """Orthogonal least squares: add the word that best explains the rest, given its prior."""
        atoms, dimensions = self.atoms, self.atoms.shape[1]
        basis, residual = np.zeros((0, dimensions)), target
        support: list[int] = []
        unexplained = np.ones(len(atoms), np.float32)  # of each atom's square, outside the basis
        products = atoms @ target.astype(np.float32)
        while len(support) < min(max(1, dimensions * 2 // 3), 80):
            if len(support) < len(start):
                word = start[len(support)]
            else:
                shares = products.clip(0) ** 2 / (
                    unexplained.clip(1e-4) * float(residual @ residual)
                )
                gain = -0.5 * (dimensions - len(support)) * np.log1p(-shares.clip(0, 1 - 1e-7))
                gain -= prior * self.surprise
                gain[support] = -np.inf
                word = int(gain.argmax())
            direction = atoms[word] - basis.T @ (basis @ atoms[word])
            if (length := np.linalg.norm(direction)) < _EXACT:
                break
            direction /= length
            support.append(word)
            basis, along = np.vstack([basis, direction]), float(direction @ residual)
            residual = residual - along * direction
            if np.linalg.norm(residual) < _EXACT:
                return support, True
            overlaps = atoms @ direction.astype(np.float32)
            unexplained -= overlaps**2
            products -= along * overlaps
        return support, False

    def _weights(self, support: list[int], vector: Array) -> Array:
        return np.linalg.lstsq(self.vectors[support].T.astype(np.float64), vector, rcond=None)[0]

    def _error(self, words: list[int], vector: Array) -> float:
        return float(np.linalg.norm(self.vectors[words].mean(0) - vector) / np.linalg.norm(vector))

    def _exact(
        self, support: list[int], weights: Array, vector: Array, n_words: int | None
    ) -> list[int]:
        order = np.argsort(-weights, kind="stable")
        for length in [n_words] if n_words else range(1, _LONGEST_EXACT + 1):
            repeats = np.rint(weights[order] * length).clip(0, length).astype(np.int64)
            words = np.repeat(np.array(support)[order], repeats).tolist()
            if len(words) == length and self._error(words, vector) < 10 * _EXACT:
                return words
        return []

    def _nearest(self, candidates: list[int], vector: Array, n_words: int | None) -> list[int]:
        """Round the best positive weights to whole words, then swap words while that helps."""
        rows = self.vectors[candidates].astype(np.float64)
        weights = nnls(rows.T, vector.astype(np.float64), maxiter=100 * len(candidates))[0]
        squares = (rows**2).sum(axis=1)

        def of_length(length: int) -> list[int]:
            owed, chosen = weights * length / (weights.sum() or 1), []
            for _ in range(length):
                chosen.append(int(owed.argmax()))
                owed[chosen[-1]] -= 1
            left = length * vector - rows[chosen].sum(axis=0)
            for place in [*range(length)] * 3:
                left += rows[chosen[place]]
                chosen[place] = int((squares - 2 * rows @ left).argmin())
                left -= rows[chosen[place]]
            return [candidates[i] for i in chosen]

        options = map(of_length, [n_words] if n_words else range(1, _LONGEST_GUESS + 1))
        # A longer list always fits a little better, so it has to earn its length.
        return min(
            options, key=lambda words: self._error(words, vector) * 1.05 ** min(len(words), 9)
        )
