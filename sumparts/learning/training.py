"""SGD on the reconstruction and ranking losses together.

A step is large: it encodes every word once, gathers the gradient of thousands of phrases, and goes
back through one product with Xᵀ.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.learning.losses import RankingLoss, reconstruction_loss
from sumparts.learning.matrix import TILE, Matrix, aligned, by_rows, padded, rounded
from sumparts.learning.optimiser import Step
from sumparts.learning.ranking import PHRASES_PER_BLOCK
from sumparts.learning.retrieval import recall_hits, without_repeats
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for
from sumparts.recipes import Recipe


def working_bytes(recipe: Recipe, words: int, columns: int) -> int:
    """The dense arrays of training, at their peak."""
    size, ranking = recipe.vector_size, recipe.ranking
    width, rank, softmax = padded(size), rank_for(size), recipe.reconstruction.decoder == "softmax"
    by_word = (2 if softmax else 3) * width + rank // 2 + size + 50
    by_column = rank + (5 if softmax else 3) * width + 3 * size
    blocks = -(-ranking.phrases_per_step // PHRASES_PER_BLOCK)
    gradient_rows = 4 * ranking.phrases_per_step + blocks * ranking.phrase_negatives
    return 4 * (words * by_word + columns * by_column + gradient_rows * width + 12 * rank**2)


class Trainer:
    """Takes `state` through its steps. `vectors` always holds the words' current vectors."""

    def __init__(
        self,
        recipe: Recipe,
        matrix: Matrix,
        word_counts: Array,
        phrases: Ragged,
        validation: Ragged,
        state: TrainingState,
        run: int,
    ) -> None:
        self.recipe, self.matrix, self.pool, self.state = recipe, matrix, matrix.pool, state
        self.validation, self.run = without_repeats(validation), run
        self.vectors = aligned(matrix.words, state.encoder.shape[1])
        self._length_factors = np.empty(matrix.words, np.float32)
        self._gradient = aligned(*self.vectors.shape)
        self._by_column = aligned(*state.encoder.shape)
        self._encode()

        self.ranking = RankingLoss(recipe, phrases, word_counts)
        self.batch = max(1, self.ranking.batch)
        self.reconstruction = reconstruction_loss(
            recipe, matrix, word_counts, self.batch, state, self.vectors, self._by_column
        )

    @property
    def encoder(self) -> Array:
        """Exactly the matrix that gave `vectors`."""
        return rounded(self.state.encoder)[:, : self.recipe.vector_size].copy()

    def validation_recall(self, vectors: Array) -> float | None:
        if not len(self.validation):
            return None
        hits = recall_hits(vectors, self.validation, [1], self.pool)
        return float(hits.sum() / len(self.validation.values))

    def step(self, number: int) -> tuple[float, float]:
        """Take the step `number` of the run, and return both losses as they were before it."""
        recipe, state, gradient = self.recipe, self.state, self._gradient
        step = Step(recipe, self.run, number, self.pool)
        reconstruction = self.reconstruction(self.vectors, step, gradient)
        before_ranking = self._length_gradient()
        ranking = self.ranking(self.vectors, step, gradient)

        def unscale(rows: slice) -> None:
            factors, lengths = self._length_factors[rows], self.lengths[rows]
            _fast.unscale_gradient(gradient[rows], self.vectors[rows], factors, lengths)

        if recipe.ranking.lengths == "learnt":
            # Lengths answer to the ranking alone: the decoder would lengthen rare words, which
            # then crowd a phrase's own words out of its mean.
            step.move_lengths(state, (self._length_gradient() - before_ranking) / self.batch)
            by_rows(self.pool, len(gradient), unscale)
        step.move_encoder(state, self.matrix.transposed_matmul(gradient, self._by_column))
        self._encode()
        return reconstruction, ranking

    def _length_gradient(self) -> Array:
        def along(rows: slice) -> Array:
            return np.einsum("ij,ij->i", self._gradient[rows], self.vectors[rows])

        return np.concatenate(self.pool.run(along, slices(len(self.vectors), 4 * TILE)))

    def _encode(self) -> None:
        def scale(rows: slice) -> None:
            _fast.scale_rows(self.vectors[rows], self.lengths[rows], self._length_factors[rows])

        self.lengths = self.recipe.ranking.length * np.exp(self.state.log_lengths)
        self.matrix.matmul(self.state.encoder, self.vectors)
        if self.recipe.ranking.lengths == "learnt":
            by_rows(self.pool, self.matrix.words, scale)
