"""The warm start: an encoder from the SVD, which is already a minimum of eq. 5."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.matrix import Matrix, by_rows
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for, singular_vectors
from sumparts.recipes import Recipe


@dataclass(frozen=True)
class PreviousRun:
    """What the last run left: the vectors of the first words, and the encoder that gave them."""

    vectors: Array
    encoder: Array

    def is_a_start_for(self, words: int) -> bool:
        """Going on from the old encoder keeps words where they were, but one that knew few of them
        would hold the run back. Then only the SVD starts from their subspace."""
        return len(self.vectors) > max(4 * self.vectors.shape[1], words // 3)


def frequency_weights(counts: Array, power: float) -> Array:
    weights = counts.astype(np.float64) ** power
    return (weights / weights.sum()).astype(np.float32)


def warm_start(
    recipe: Recipe, matrix: Matrix, word_counts: Array, previous: PreviousRun | None = None
) -> TrainingState:
    size, rank = recipe.vector_size, rank_for(recipe.vector_size)
    weights = frequency_weights(word_counts, recipe.row_power)
    start = previous.vectors if previous else None
    with matrix.pool.bar("warm start", recipe.svd_iterations + 1, " steps") as bar:
        basis, values = singular_vectors(
            matrix,
            weights,
            rank,
            recipe.svd_iterations,
            recipe.seed,
            start,
            bar.update,
        )
    state = TrainingState.zeros(recipe, matrix.words, matrix.columns)
    state.basis, state.singular_values[:] = basis, values
    if previous and previous.is_a_start_for(matrix.words):
        state.encoder[:, :size] = previous.encoder
        return state

    # A softmax knows each context's overall rate, so the words' mean would be a wasted dimension.
    centred = bool(recipe.decoder_samples and values[2])
    used = values[: size + centred]
    used = used[used > 0]
    # Whitening nearly all of a small vocabulary's directions would make all words orthogonal.
    crowding = min(1.0, 4 * size / matrix.words) ** 2
    spectrum = used ** (recipe.spectrum_power + (1 - recipe.spectrum_power) * crowding)
    mixing = np.diag(spectrum / used)
    if centred:
        mean = matrix.column_sums(weights) @ basis[:, : len(used)] @ mixing
        mixing = mixing @ np.linalg.qr(mean[:, None], "complete")[0][:, 1:]
    mixing = (mixing * recipe.length / np.linalg.norm(used[:, None] * mixing)).astype(np.float32)

    def mix(rows: slice) -> None:
        state.encoder[rows, : mixing.shape[1]] = basis[rows, : len(used)] @ mixing

    by_rows(matrix.pool, matrix.columns, mix)
    return state
