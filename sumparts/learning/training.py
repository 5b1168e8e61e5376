"""SGD on the reconstruction and ranking losses together.

A step is large: it encodes every word once, gathers the gradient of thousands of phrases, and goes
back through one product with Xᵀ.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.learning import ranking
from sumparts.learning.decoders import CrossEntropy, SquaredError
from sumparts.learning.matrix import TILE, Matrix, aligned, by_rows, padded, rounded
from sumparts.learning.optimiser import Step
from sumparts.learning.ranking import PHRASES_PER_BLOCK
from sumparts.learning.retrieval import recall_hits, without_repeats
from sumparts.learning.start import frequency_weights
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for
from sumparts.recipes import Recipe

_STEPS_PER_SQUARED_ERROR = 4  # its gradient changes slowly, and costs two more products


def working_bytes(recipe: Recipe, words: int, columns: int) -> int:
    """The dense arrays of training, at their peak."""
    width, rank = padded(recipe.vector_size), rank_for(recipe.vector_size)
    by_word = (2 if recipe.decoder_samples else 3) * width + rank // 2 + recipe.vector_size + 50
    by_column = rank + (5 if recipe.decoder_samples else 3) * width + 3 * recipe.vector_size
    blocks = -(-recipe.phrases_per_step // PHRASES_PER_BLOCK)
    gradient_rows = 4 * recipe.phrases_per_step + blocks * recipe.phrase_negatives
    return 4 * (words * by_word + columns * by_column + gradient_rows * width + 12 * rank**2)


class Trainer:
    """Takes `state` through its steps. `vectors` always holds the words' current vectors.

    Every random draw is seeded by the recipe's seed, `stream`, the step and the block.
    """

    def __init__(
        self,
        recipe: Recipe,
        matrix: Matrix,
        word_counts: Array,
        phrases: Ragged,
        validation: Ragged,
        state: TrainingState,
        stream: int,
    ) -> None:
        self.recipe, self.matrix, self.pool, self.state = recipe, matrix, matrix.pool, state
        self.phrases, self.validation, self.stream = phrases, without_repeats(validation), stream
        self.negatives = ranking.Sampler(word_counts**recipe.negative_power)
        # Less text overfits sooner, so the softmax's decay is stronger, and so is its weight.
        self.scarcity = (1e7 / max(int(word_counts.sum()), 300_000)) ** 0.6
        self.batch = min(recipe.phrases_per_step, 4 * len(phrases))

        self.vectors = aligned(matrix.words, state.encoder.shape[1])
        self._length_factors = np.empty(matrix.words, np.float32)
        self._gradient = aligned(*self.vectors.shape)
        self._by_column = aligned(*state.encoder.shape)
        self._encode()

        weights = frequency_weights(word_counts, recipe.row_power)
        self.decoder: CrossEntropy | SquaredError
        if recipe.decoder_samples:
            self.decoder = CrossEntropy(matrix, weights, recipe.vector_size)
            if not state.decoder.any():
                self.decoder.starting_decoder(self.vectors, recipe.length, state.decoder)
        else:
            self.decoder = SquaredError(matrix, weights)
            self._last_loss, self._last_gradient = 0.0, aligned(*self.vectors.shape)

    @property
    def encoder(self) -> Array:
        """Exactly the matrix that gave `vectors`."""
        return rounded(self.state.encoder)[:, : self.recipe.vector_size].copy()

    def validation_recall(self) -> float | None:
        if not len(self.validation):
            return None
        hits = recall_hits(self.vectors, self.validation, [1], self.pool)
        return float(hits.sum() / len(self.validation.values))

    def step(self, number: int) -> tuple[float, float]:
        """Take the step `number` of the run, and return both losses as they were before it."""
        recipe, state, gradient = self.recipe, self.state, self._gradient
        step = Step(recipe, number, self.pool)
        # The ranking gradient is a sum over the batch, so the other is scaled up to match.
        scale = max(1, self.batch)
        reconstruction_loss = self._reconstruct(step, scale * recipe.reconstruction_weight)
        before_ranking = self._length_gradient()
        ranking_loss = self._rank(number)

        def unscale(rows: slice) -> None:
            factors, lengths = self._length_factors[rows], self.lengths[rows]
            _fast.unscale_gradient(gradient[rows], self.vectors[rows], factors, lengths)

        if recipe.length_rate:
            # Lengths answer to the ranking alone: the decoder would lengthen rare words, which
            # then crowd a phrase's own words out of its mean.
            step.move_lengths(state, (self._length_gradient() - before_ranking) / scale)
            by_rows(self.pool, len(gradient), unscale)
        step.move_encoder(state, self.matrix.transposed_matmul(gradient, self._by_column))
        self._encode()
        return reconstruction_loss, ranking_loss

    def _length_gradient(self) -> Array:
        def along(rows: slice) -> Array:
            return np.einsum("ij,ij->i", self._gradient[rows], self.vectors[rows])

        return np.concatenate(self.pool.run(along, slices(len(self.vectors), 4 * TILE)))

    def _encode(self) -> None:
        def scale(rows: slice) -> None:
            _fast.scale_rows(self.vectors[rows], self.lengths[rows], self._length_factors[rows])

        self.lengths = self.recipe.length * np.exp(self.state.log_lengths)
        self.matrix.matmul(self.state.encoder, self.vectors)
        if self.recipe.length_rate:
            by_rows(self.pool, self.matrix.words, scale)

    def _random(self, *place: int) -> np.random.Generator:
        return np.random.default_rng([self.recipe.seed, self.stream, *place])

    def _reconstruct(self, step: Step, scale: float) -> float:
        """Start the gradient with the reconstruction's, and let the decoder follow the vectors."""
        decoder, gradient, by_column = self.decoder, self._gradient, self._by_column
        if isinstance(decoder, CrossEntropy):
            sampled = decoder.draw(self._random(step.number, 0), self.recipe.decoder_samples)
            loss = decoder.gradient(
                self.vectors,
                self.state.decoder,
                sampled,
                scale * max(1, self.scarcity),
                gradient,
                by_column,
            )
            step.move_decoder(self.state, by_column, self.scarcity)
            return loss
        if step.number % self.recipe.steps_per_epoch % _STEPS_PER_SQUARED_ERROR == 0:
            self._last_loss = decoder.gradient(self.vectors, scale, self._last_gradient, by_column)
        by_rows(
            self.pool,
            len(gradient),
            lambda rows: np.copyto(gradient[rows], self._last_gradient[rows]),
        )
        return self._last_loss

    def _rank(self, number: int) -> float:
        """Add the ranking loss's gradient, and return its mean over the batch."""
        recipe = self.recipe

        def rank(block: slice) -> ranking.RowGradients:
            random = self._random(number, block.stop)
            phrases = self.phrases.take(
                random.integers(len(self.phrases), size=block.stop - block.start)
            )
            negatives = self.negatives.draw(random, recipe.phrase_negatives)
            return ranking.ranking_gradient(self.vectors, recipe.vector_size, phrases, negatives)

        parts = self.pool.run(rank, slices(self.batch, PHRASES_PER_BLOCK))
        ranking.add_gradients(parts, self._gradient, self.pool)
        return sum(part.loss for part in parts) / max(1, self.batch)
