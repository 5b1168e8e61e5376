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
_STEPS_PER_DECODER = 2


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
    """The cross-entropy of each word's contexts. Some calls also move the decoder, in `state`.

    The two products with X are the costly part, so each serves for several moves or steps.
    """

    def __init__(
        self, decoder: CrossEntropy, scale: float, tokens: int, state: TrainingState, scratch: Array
    ) -> None:
        self.decoder, self.state, self.scratch = decoder, state, scratch
        # Less text overfits sooner, so the decoder's decay is stronger, and so is its weight.
        self.scarcity = (1e7 / max(tokens, 300_000)) ** 0.6
        self.scale = scale * max(1, self.scarcity)
        self.by_word: Array | None = None  # X @ G, for as long as G stays
        self.by_context: Array | None = None  # of the vectors that the next call gets

    def start(self, vectors: Array, length: float) -> None:
        self.by_context = self.decoder.observed_by_context(vectors, aligned(*self.scratch.shape))
        self.decoder.starting_decoder(self.by_context, length, self.state.decoder)

    def __call__(self, vectors: Array, step: Step, gradient: Array) -> float:
        settings, decoder, moved = step.recipe.reconstruction, self.decoder, self.state.decoder
        if settings.decoder_moves and step.number % _STEPS_PER_DECODER == 0:
            self._fit_decoder(vectors, step)
        if self.by_word is None:
            self.by_word = decoder.matrix.matmul(moved, aligned(*vectors.shape))
        by_context = None  # after the last step, no vector would feel a move
        if not settings.decoder_moves and not step.is_last:
            by_context = self._observed(vectors)
        sampled = decoder.draw(step.random(0), settings.decoder_samples)
        arrays = self.by_word, gradient, by_context
        loss = decoder.gradient(vectors, moved, sampled, self.scale, *arrays)
        if by_context is not None:
            step.move_decoder(self.state, by_context, self.scarcity, step.number + 1)
            self.by_word = None
        return loss

    def _observed(self, vectors: Array) -> Array:
        observed, self.by_context = self.by_context, None
        if observed is None:
            observed = self.decoder.observed_by_context(vectors, aligned(*self.scratch.shape))
        return observed

    def _fit_decoder(self, vectors: Array, step: Step) -> None:
        """The first fit has one move more."""
        settings, gradient, self.by_word = step.recipe.reconstruction, self.scratch, None
        observed, done = self._observed(vectors), step.number // _STEPS_PER_DECODER
        for move in range(settings.decoder_moves + (not done)):
            by_rows(
                step.pool, len(observed), lambda rows: np.copyto(gradient[rows], observed[rows])
            )
            sampled = self.decoder.draw(step.random(2 + move), settings.decoder_samples)
            self.decoder.gradient(vectors, self.state.decoder, sampled, decoder_out=gradient)
            taken = done * settings.decoder_moves + bool(done) + move + 1
            step.move_decoder(self.state, gradient, self.scarcity, taken)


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
    loss = SoftmaxLoss(decoder, scale, int(word_counts.sum()), state, scratch)
    if not state.decoder.any():
        loss.start(vectors, recipe.ranking.length)
    return loss
