"""SGD on the reconstruction and ranking losses together.

A step is large: it encodes a part of the words, gathers their gradient from thousands of phrases,
and goes back through one product with Xᵀ. The other words' vectors are then a step or so old.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.learning.dense import aligned, padded, rounded, shares
from sumparts.learning.losses import RankingLoss, reconstruction_loss
from sumparts.learning.matrix import Matrix
from sumparts.learning.optimiser import Step
from sumparts.learning.ranking import PHRASES_PER_TASK
from sumparts.learning.retrieval import recall_hits, without_repeats
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for
from sumparts.recipes import Recipe

_LEAST_WORDS_IN_PART = 4_000  # a smaller part would save little time, and give noisy steps
_SCORES_IN_A_GLANCE = 1e7
_LEAST_PHRASES_IN_A_GLANCE = 250


def parts_for(recipe: Recipe, words: int) -> int:
    """Eq. 5's decoder is solved from all the words at once."""
    if recipe.reconstruction.decoder == "squared_error":
        return 1
    return max(1, min(recipe.optimiser.word_parts, words // _LEAST_WORDS_IN_PART))


def working_bytes(recipe: Recipe, words: int, columns: int) -> int:
    """The dense arrays of training, at their peak."""
    size, ranking = recipe.vector_size, recipe.ranking
    width, rank, softmax = padded(size), rank_for(size), recipe.reconstruction.decoder == "softmax"
    by_word = (2 if softmax else 3) * width + rank // 2 + size + 50
    by_column = rank + (5 if softmax else 3) * width + 3 * size
    blocks = -(-ranking.phrases_per_step // PHRASES_PER_TASK)
    gradient_rows = 4 * ranking.phrases_per_step + blocks * ranking.phrase_negatives
    return 4 * (words * by_word + columns * by_column + gradient_rows * width + 12 * rank**2)


class Trainer:
    """Takes `state` through its steps. After each epoch, `vectors` are all up to date."""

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
        largest_part = -(-matrix.words // matrix.parts)
        self._length_factors = np.empty((matrix.parts, largest_part), np.float32)
        self._gradient = aligned(largest_part, state.encoder.shape[1])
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

    def validation_recall(self, vectors: Array, glance: bool = False) -> float | None:
        """A `glance` at a large vocabulary scores only some of the phrases, the same each time."""
        phrases, size = self.validation, self.recipe.vector_size
        if not len(phrases):
            return None
        if glance:
            most = max(_LEAST_PHRASES_IN_A_GLANCE, int(_SCORES_IN_A_GLANCE / len(vectors)))
            phrases = phrases.take(np.arange(0, len(phrases), -(-len(phrases) // most)))
        return float(
            recall_hits(vectors, phrases, [1], self.pool, size).sum() / len(phrases.values)
        )

    def step(self, number: int) -> tuple[float, float]:
        """Take the step `number` of the run, and return both losses as they were before it."""
        recipe, state, parts = self.recipe, self.state, self.matrix.parts
        step = Step(recipe, self.run, number, self.pool, parts)
        vectors = self.vectors[step.part :: parts]
        gradient, factors = self._gradient[: len(vectors)], self._length_factors[step.part]
        lengths, along = self.lengths[step.part :: parts].copy(), np.empty(len(vectors), np.float32)

        def note_along(rows: slice) -> None:
            np.einsum("ij,ij->i", gradient[rows], vectors[rows], out=along[rows])

        def unscale(rows: slice) -> None:
            along[rows] = np.einsum("ij,ij->i", gradient[rows], vectors[rows]) - along[rows]
            _fast.unscale_gradient(gradient[rows], vectors[rows], factors[rows], lengths[rows])

        # Lengths answer to the ranking alone: the decoder would lengthen rare words, which then
        # crowd a phrase's own words out of its mean.
        learnt, tasks = recipe.ranking.lengths == "learnt", shares(self.pool, len(vectors), 2_048)
        reconstruction = self.reconstruction(self.vectors, step, gradient)
        if learnt:
            self.pool.run(note_along, tasks)
        ranking = self.ranking(self.vectors, step, gradient)
        if learnt:
            self.pool.run(unscale, tasks)
            step.move_lengths(state, along / self.batch)
        self.matrix.transposed_matmul(gradient, self._by_column, part=step.part)
        step.move_encoder(state, self._by_column)
        ends_epoch = (number + 1) % recipe.optimiser.steps_per_epoch == 0
        self._encode(None if ends_epoch else (number + 1) % parts)
        return reconstruction, ranking

    def _encode(self, part: int | None = None) -> None:
        parts = self.matrix.parts
        self.lengths = self.recipe.ranking.length * np.exp(self.state.log_lengths)
        lengths = [self.lengths[first::parts].copy() for first in range(parts)]

        def scale(part: int, rows: slice) -> None:
            vectors, factors = self.vectors[part::parts], self._length_factors[part]
            _fast.scale_rows(vectors[rows], lengths[part][rows], factors[rows])

        out = self.vectors if part is None else self.vectors[part::parts]
        then = scale if self.recipe.ranking.lengths == "learnt" else None
        self.matrix.matmul(self.state.encoder, out, part, then)
