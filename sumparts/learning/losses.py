"""The losses as training sees them: each gives its value and its gradient in the vectors."""

from typing import Protocol

import numpy as np

from sumparts.arrays import Array, Ragged
from sumparts.learning import ranking
from sumparts.learning.decoders import CrossEntropy, SquaredError
from sumparts.learning.dense import aligned, by_rows
from sumparts.learning.matrix import Matrix
from sumparts.learning.optimiser import Step
from sumparts.learning.sampler import Sampler
from sumparts.learning.start import frequency_weights
from sumparts.learning.state import TrainingState
from sumparts.recipes import Recipe

_STEPS_PER_SQUARED_ERROR = 4  # its gradient changes slowly, and costs two more products


class Loss(Protocol):
    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        """Return the loss of `vectors`, and put its gradient in `gradient`.

        The reconstruction loss comes first and fills that array. The ranking loss adds to it.
        """


class RankingLoss:
    """Eq. 8, as a mean over a batch of phrases. Its gradient is their sum."""

    def __init__(self, recipe: Recipe, phrases: Ragged, word_counts: Array) -> None:
        self.phrases = phrases
        self.negatives = Sampler(word_counts**recipe.ranking.negative_power)
        self.batch = min(recipe.ranking.phrases_per_step, len(phrases))

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        if not self.batch:
            return 0.0
        recipe, random = step.recipe, step.random(1)
        rows = random.choice(len(self.phrases), self.batch, replace=False)
        blocks = -(-self.batch // ranking.PHRASES_PER_BLOCK)
        negatives = self.negatives.draw(random, blocks, recipe.ranking.phrase_negatives)
        loss = ranking.add_ranking_gradient(
            vectors, recipe.vector_size, self.phrases.take(rows), negatives, gradient, step.pool
        )
        return loss / self.batch


class SoftmaxLoss:
    """The cross-entropy of each word's contexts. A call also moves the decoder, in `state`."""

    def __init__(
        self, decoder: CrossEntropy, scale: float, tokens: int, state: TrainingState, scratch: Array
    ) -> None:
        self.decoder, self.state, self.scratch = decoder, state, scratch
        # Less text overfits sooner, so the decoder's decay is stronger, and so is its weight.
        self.scarcity = (1e7 / max(tokens, 300_000)) ** 0.6
        self.scale = scale * max(1, self.scarcity)

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        sampled = self.decoder.draw(step.random(0), step.recipe.reconstruction.decoder_samples)
        by_column = None if step.is_last else self.scratch  # no vector would feel that move
        loss = self.decoder.gradient(
            vectors, self.state.decoder, sampled, self.scale, gradient, by_column
        )
        if by_column is not None:
            step.move_decoder(self.state, by_column, self.scarcity)
        return loss


class SquaredErrorLoss:
    """Eq. 5. One gradient serves for several steps."""

    def __init__(self, decoder: SquaredError, scale: float, scratch: Array) -> None:
        self.decoder, self.scale, self.scratch = decoder, scale, scratch
        self.loss, self.gradient = 0.0, aligned(decoder.matrix.words, scratch.shape[1])

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        if step.number % step.recipe.optimiser.steps_per_epoch % _STEPS_PER_SQUARED_ERROR == 0:
            self.loss = self.decoder.gradient(vectors, self.scale, self.gradient, self.scratch)
        by_rows(
            step.pool, len(gradient), lambda rows: np.copyto(gradient[rows], self.gradient[rows])
        )
        return self.loss


def reconstruction_loss(
    recipe: Recipe,
    matrix: Matrix,
    word_counts: Array,
    batch: int,
    state: TrainingState,
    vectors: Array,
    scratch: Array,
) -> Loss:
    """The recipe's kind. `scratch` has the encoder's shape, and `vectors` start a new decoder."""
    settings = recipe.reconstruction
    weights = frequency_weights(word_counts, settings.row_power)
    scale = batch * settings.reconstruction_weight  # the ranking's gradient is a sum over the batch
    if settings.decoder == "squared_error":
        return SquaredErrorLoss(SquaredError(matrix, weights), scale, scratch)
    decoder = CrossEntropy(matrix, weights, recipe.vector_size)
    if not state.decoder.any():
        decoder.starting_decoder(vectors, recipe.ranking.length, state.decoder)
    return SoftmaxLoss(decoder, scale, int(word_counts.sum()), state, scratch)
