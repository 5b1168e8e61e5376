"""SGD on the reconstruction and ranking losses together.

A step is large: it encodes every word, gathers their gradient from thousands of phrases, and goes
back through one product with Xᵀ.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.learning.dense import aligned, by_rows, padded, rounded, shares
from sumparts.learning.losses import RankingLoss, SoftmaxLoss, reconstruction_loss
from sumparts.learning.matrix import Matrix
from sumparts.learning.optimiser import Step
from sumparts.learning.ranking import PHRASES_PER_TASK, TASKS_AT_ONCE
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for
from sumparts.recipes import Recipe


def working_bytes(recipe: Recipe, words: int, columns: int) -> int:
    """The dense arrays of training, at their peak."""
    size, ranking = recipe.vector_size, recipe.ranking
    width, rank, softmax = padded(size), rank_for(size), recipe.reconstruction.decoder == "softmax"
    in_place = softmax and not recipe.reconstruction.decoder_moves
    by_word = (2 if in_place else 3) * width + rank // 2 + size + 50
    by_column = rank + (5 if softmax else 3) * width + 2 * size
    gradient_rows = TASKS_AT_ONCE * (4 * PHRASES_PER_TASK + ranking.phrase_negatives)
    return 4 * (words * by_word + columns * by_column + gradient_rows * width + 12 * rank**2)


class Trainer:
    """Takes `state` through its steps, and keeps `vectors` up to date with it."""

    def __init__(
        self,
        recipe: Recipe,
        matrix: Matrix,
        word_counts: Array,
        phrases: Ragged,
        state: TrainingState,
        run: int,
        encoded: Array | None = None,
    ) -> None:
        """If X times the state's encoder is at hand, it is `encoded`, and becomes `vectors`."""
        self.recipe, self.matrix, self.pool, self.state = recipe, matrix, matrix.pool, state
        self.run = run
        self.vectors = aligned(matrix.words, state.encoder.shape[1]) if encoded is None else encoded
        self._length_factors = np.empty(matrix.words, np.float32)
        self._gradient = aligned(*self.vectors.shape)
        self._by_column = aligned(*state.encoder.shape)
        self._encode(has_product=encoded is not None)

        self.ranking = RankingLoss(recipe, phrases, word_counts)
        self.batch = max(1, self.ranking.batch)
        self.reconstruction = reconstruction_loss(
            recipe, matrix, word_counts, self.batch, state, self.vectors, self._by_column
        )

    @property
    def encoder(self) -> Array:
        """Exactly the matrix that gave `vectors`."""
        size = self.recipe.vector_size
        encoder = np.empty((self.matrix.columns, size), np.float32)

        def copy(rows: slice) -> None:
            encoder[rows] = rounded(self.state.encoder[rows])[:, :size]

        by_rows(self.pool, len(encoder), copy)
        return encoder

    def finish(self) -> None:
        """Free what only further steps would need."""
        self._gradient = self._by_column = nothing = np.empty((0, 0), np.float32)
        if isinstance(self.reconstruction, SoftmaxLoss):
            self.reconstruction.product = self.reconstruction.scratch = nothing
        self.state.basis = self.state.encoder_momentum = self.state.decoder_momentum = nothing

    def step(self, number: int) -> tuple[float, float]:
        """Take the step `number` of the run, and return both losses as they were before it."""
        recipe, state, step = (
            self.recipe,
            self.state,
            Step(self.recipe, self.run, number, self.pool),
        )
        vectors, gradient, factors = self.vectors, self._gradient, self._length_factors
        lengths, along = self.lengths, np.empty(len(vectors), np.float32)

        def note_along(rows: slice) -> None:
            np.einsum("ij,ij->i", gradient[rows], vectors[rows], out=along[rows])

        def unscale(rows: slice) -> None:
            along[rows] = np.einsum("ij,ij->i", gradient[rows], vectors[rows]) - along[rows]
            _fast.unscale_gradient(gradient[rows], vectors[rows], factors[rows], lengths[rows])

        # Lengths answer to the ranking alone: the decoder would lengthen rare words, which then
        # crowd a phrase's own words out of its mean.
        learnt, tasks = recipe.ranking.lengths == "learnt", shares(self.pool, len(vectors), 2_048)
        reconstruction = self.reconstruction(vectors, step, gradient)
        if learnt:
            self.pool.run(note_along, tasks)
        ranking = self.ranking(vectors, step, gradient)
        if learnt:
            self.pool.run(unscale, tasks)
            step.move_lengths(state, along / self.batch)
        self.matrix.transposed_matmul(gradient, self._by_column)
        step.move_encoder(state, self._by_column)
        self._encode()
        return reconstruction, ranking

    def _encode(self, has_product: bool = False) -> None:
        self.lengths = self.recipe.ranking.length * np.exp(self.state.log_lengths)

        def scale(rows: slice) -> None:
            _fast.scale_rows(self.vectors[rows], self.lengths[rows], self._length_factors[rows])

        learnt = self.recipe.ranking.lengths == "learnt"
        if not has_product:
            self.matrix.matmul(self.state.encoder, self.vectors, scale if learnt else None)
        elif learnt:
            self.pool.run(scale, shares(self.pool, len(self.vectors)))
