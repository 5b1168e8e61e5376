"""The two losses, and their gradients in the word vectors Z = XF."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.matrix import TILE, Matrix, by_rows, sum_by_rows
from sumparts.runtime.pool import Pool

PHRASES_PER_BLOCK = 512  # they share their negatives, so their scores are one matrix product


def best_decoder(matrix: Matrix, weights: Array, vectors: Array, out: Array) -> tuple[float, Array]:
    """Puts in `out` the decoder G = XᵀWZ (ZᵀWZ)⁻¹ that minimises eq. 5; returns that loss and GᵀG.

    The loss is Σ W‖x − Gz‖² = Σ W‖x‖² − tr(GᵀG ZᵀWZ), so the reconstruction is never formed.
    """

    def vector_gram(rows: slice) -> Array:
        weighted = np.sqrt(weights[rows, None]) * vectors[rows]
        return weighted.T @ weighted

    def solve(rows: slice) -> Array:
        np.matmul(out[rows], inverse, out=out[rows])
        return out[rows].T @ out[rows]

    gram = sum_by_rows(matrix.pool, matrix.words, vector_gram)
    inverse = np.linalg.pinv(gram, 1e-5, hermitian=True).astype(np.float32)
    matrix.transposed_times(vectors, out, weights)
    decoder_gram = sum_by_rows(matrix.pool, matrix.columns, solve)
    loss = weights[matrix.has_contexts].sum(dtype=np.float64) - (decoder_gram * gram).sum()
    return max(float(loss), 0.0), decoder_gram.astype(np.float32)


def reconstruction_gradient(
    matrix: Matrix, weights: Array, vectors: Array, decoder: Array, decoder_gram: Array, out: Array
) -> None:
    """out = −2W(XG − Z GᵀG), the gradient of eq. 5."""

    def finish(rows: slice) -> None:
        out[rows] -= vectors[rows] @ decoder_gram
        out[rows] *= -2 * weights[rows, None]

    matrix.times(decoder, out)
    by_rows(matrix.pool, matrix.words, finish)


@dataclass(frozen=True)
class RowGradients:
    """Eq. 8 for one block of phrases: its loss, and rows to add to the gradient of each word."""

    loss: float
    rows: Array
    words: Array


def phrase_means(vectors: Array, phrases: Ragged, weights: Array | None = None) -> Array:
    """Eq. 7."""
    means = np.empty((len(phrases), vectors.shape[1]), np.float32)
    _fast.mean_rows(vectors, phrases.values, phrases.offsets, weights, means)
    return means


def ranking_gradient(vectors: Array, size: int, phrases: Ragged, negatives: Array) -> RowGradients:
    """Summed over phrases, their words and the negatives. Columns from `size` on are padding."""
    means = phrase_means(vectors, phrases)
    scores = means[:, :size] @ vectors[negatives, :size].T
    words = np.empty(len(negatives) + len(phrases.values), np.int32)
    rows = np.empty((len(words), vectors.shape[1]), np.float32)
    loss = _fast.hinge(
        vectors, phrases.values, phrases.offsets, negatives, means, scores, rows, words
    )
    return RowGradients(loss, rows, words)


def add_gradients(parts: Iterable[RowGradients], out: Array, pool: Pool) -> None:
    """Each word's rows are added in the order of `parts`, whichever thread adds them."""

    def add(rows: slice) -> None:
        for part in parts:
            _fast.add_rows(part.rows, part.words, rows.start, out[rows])

    pool.run(add, slices(len(out), max(TILE, len(out) // (4 * pool.workers))))
