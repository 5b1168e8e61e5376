"""The warm start: an encoder from the SVD, which is already a minimum of eq. 5."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.cooccurrence import Window
from sumparts.counts.weighting import Weighting
from sumparts.learning.encoder import Encoder
from sumparts.learning.matrix import Matrix, aligned, by_rows
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for, singular_vectors
from sumparts.recipes import Recipe

_FAINT = 0.1  # of the usual length of xF


@dataclass(frozen=True)
class PreviousRun:
    """What the last run left: the vectors of the first words, and the encoder that gave them."""

    vectors: Array
    encoder: Encoder

    def is_a_start_for(self, words: int) -> bool:
        """Going on from the old encoder keeps words where they were, but one that knew few of them
        would hold the run back. Then only the SVD starts from their subspace."""
        return len(self.vectors) > max(4 * self.vectors.shape[1], words // 3)


def frequency_weights(counts: Array, power: float) -> Array:
    weights = counts.astype(np.float64) ** power
    return (weights / weights.sum()).astype(np.float32)


def warm_start(
    recipe: Recipe,
    matrix: Matrix,
    window: Window,
    weighting: Weighting,
    word_counts: Array,
    previous: PreviousRun | None,
) -> TrainingState:
    size, rank = recipe.vector_size, rank_for(recipe.vector_size)
    weights = frequency_weights(word_counts, recipe.reconstruction.row_power)
    start = previous.vectors if previous else None
    with matrix.pool.bar("warm start", recipe.optimiser.svd_iterations + 1, " steps") as bar:
        basis, values = singular_vectors(
            matrix,
            weights,
            rank,
            recipe.optimiser.svd_iterations,
            recipe.seed,
            start,
            bar.update,
        )
    state = TrainingState.zeros(recipe, matrix.words, matrix.columns)
    state.basis, state.singular_values[:] = basis, values
    if previous and previous.is_a_start_for(matrix.words):
        state.encoder[:, :size] = previous.encoder.matrix_for(window, weighting)
    else:
        _start_from_svd(recipe, matrix, weights, values, state)
    _reach_every_word(recipe, matrix, weights, state.encoder)
    return state


def _start_from_svd(
    recipe: Recipe, matrix: Matrix, weights: Array, values: Array, state: TrainingState
) -> None:
    size, basis, power = recipe.vector_size, state.basis, recipe.optimiser.spectrum_power
    # A softmax knows each context's overall rate, so the words' mean would be a wasted dimension.
    centred = bool(recipe.reconstruction.decoder == "softmax" and values[2])
    used = values[: size + centred]
    used = used[used > 0]
    # Whitening nearly all of a small vocabulary's directions would make all words orthogonal.
    crowding = min(1.0, 4 * size / matrix.words) ** 2
    spectrum = used ** (power + (1 - power) * crowding)
    mixing = np.diag(spectrum / used)
    if centred:
        mean = matrix.column_sums(weights) @ basis[:, : len(used)] @ mixing
        mixing = mixing @ np.linalg.qr(mean[:, None], "complete")[0][:, 1:]
    mixing = (mixing * recipe.ranking.length / np.linalg.norm(used[:, None] * mixing)).astype(
        np.float32
    )

    def mix(rows: slice) -> None:
        state.encoder[rows, : mixing.shape[1]] = basis[rows, : len(used)] @ mixing

    by_rows(matrix.pool, matrix.columns, mix)


def _reach_every_word(recipe: Recipe, matrix: Matrix, weights: Array, encoder: Array) -> None:
    """Give the words that the encoder hardly sees a start of their own.

    The leading singular vectors miss a small group that keeps to itself, and an old encoder misses
    new contexts. Such words get random vectors, and their contexts the sum of those, so words that
    keep the same company begin together.
    """
    vectors = matrix.matmul(encoder, aligned(matrix.words, encoder.shape[1]))
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    usual = np.sqrt(weights @ lengths**2) or recipe.ranking.length
    faint = (lengths < _FAINT * usual) & matrix.has_contexts
    if not faint.any():
        return
    # Contexts that mostly serve other words stay as they are.
    theirs = matrix.column_sums(np.where(faint, 1, -1).astype(np.float32)) > 0
    if not theirs.any():
        return
    random, size = np.random.default_rng([recipe.seed, matrix.words]), recipe.vector_size
    vectors[:] = 0
    vectors[faint, :size] = random.standard_normal((int(faint.sum()), size), np.float32)
    start = matrix.transposed_matmul(vectors, aligned(*encoder.shape))
    start[~theirs] = 0
    matrix.matmul(start, vectors)
    reached = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[faint]
    start *= np.float32(usual / np.median(reached[reached > 0]))
    encoder += start
