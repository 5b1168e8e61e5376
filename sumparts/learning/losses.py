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
_STEPS_PER_BURST = 2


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
        self.product = scratch  # with X, which waits here for its next use
        self.is_by_context = False  # if so, it is `observed_by_context` of the next call's vectors

    def start(self, vectors: Array, length: float) -> None:
        observed, self.is_by_context = self._observed_by_context(vectors), True
        self.decoder.starting_decoder(observed, length, self.state.decoder)

    def _observed_by_context(self, vectors: Array) -> Array:
        observed = self.product[: len(self.scratch)]
        if not self.is_by_context:
            self.decoder.observed_by_context(vectors, observed)
        self.is_by_context = False
        return observed

    def _sample(self, step: Step, use: int) -> Array:
        return self.decoder.draw(step.random(use), step.recipe.reconstruction.decoder_samples)

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        # After the last step, no vector would feel a move.
        by_context = None if step.is_last else self._observed_by_context(vectors)
        arrays = self.decoder.matrix.matmul(self.state.decoder, gradient), gradient, by_context
        sampled = self._sample(step, 0)
        loss = self.decoder.gradient(vectors, self.state.decoder, sampled, self.scale, *arrays)
        if by_context is not None:
            step.move_decoder(self.state, by_context, self.scarcity, step.number + 1)
        return loss


class SoftmaxLossInBursts(SoftmaxLoss):
    """The decoder makes several moves before every other step. So a product with Xᵀ serves them
    all, and one with X serves two steps. It rests in the last two, which are small."""

    def __init__(
        self, decoder: CrossEntropy, scale: float, tokens: int, state: TrainingState, scratch: Array
    ) -> None:
        super().__init__(decoder, scale, tokens, state, scratch)
        self.product = aligned(max(decoder.matrix.words, len(scratch)), scratch.shape[1])
        self.is_by_word = False  # if so, the product is X @ G

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        is_late = step.number >= max(1, step.recipe.optimiser.steps - _STEPS_PER_BURST)
        if step.number % _STEPS_PER_BURST == 0 and not is_late:
            self._move_decoder(vectors, step)
        by_word, sampled = self.product[: len(vectors)], self._sample(step, 0)
        if not self.is_by_word:
            self.decoder.matrix.matmul(self.state.decoder, by_word)
            self.is_by_word, self.is_by_context = True, False
        arrays = vectors, self.state.decoder, sampled
        return self.decoder.gradient(*arrays, self.scale, by_word, gradient)

    def _move_decoder(self, vectors: Array, step: Step) -> None:
        moves, bursts = step.recipe.reconstruction.decoder_moves, step.number // _STEPS_PER_BURST
        observed, gradient = self._observed_by_context(vectors), self.scratch
        moments, self.is_by_word = self.decoder.moments(vectors), False
        for move in range(moves):
            sampled = self._sample(step, 2 + move)
            arrays = self.state.decoder, sampled, observed, gradient
            self.decoder.decoder_gradient(vectors, moments, *arrays)
            step.move_decoder(self.state, gradient, self.scarcity, bursts * moves + move + 1)


class SquaredErrorLoss:
    """Eq. 5. One gradient serves for several steps."""

    def __init__(self, decoder: SquaredError, scale: float, scratch: Array) -> None:
        self.decoder, self.scale, self.scratch = decoder, scale, scratch
        self.loss, self.gradient = 0.0, aligned(decoder.matrix.words, scratch.shape[1])

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        settings = step.recipe.optimiser
        in_epoch = step.number - settings.first_step(int(step.number / settings.steps_per_epoch))
        if in_epoch % _STEPS_PER_SQUARED_ERROR == 0:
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
    kind = SoftmaxLossInBursts if settings.decoder_moves else SoftmaxLoss
    loss = kind(decoder, scale, int(word_counts.sum()), state, scratch)
    if not state.decoder.any():
        loss.start(vectors, recipe.ranking.length)
    return loss
