"""The steps: Adam, with a shape of second moment that suits each parameter."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.matrix import by_rows, sum_by_rows
from sumparts.learning.state import TrainingState
from sumparts.recipes import Recipe
from sumparts.runtime.pool import Pool

DIVERGED = "Training diverged. Lower learning_rate or reconstruction_weight."

_SQUARES_KEPT = 0.9
_MOMENTUM = 0.7  # of the decoder and the lengths
_TUNED_FOR_EPOCHS = 5
_LEVEL_SHARE = 0.3
_FEW_VIOLATIONS = 1e-3  # a gradient, for each phrase, below which a length is mostly left alone


@dataclass(frozen=True)
class Step:
    """The step `number`, counting from zero, of a model's training `run`."""

    recipe: Recipe
    run: int
    number: int
    pool: Pool

    def random(self, block: int) -> np.random.Generator:
        """Each block of work has its own generator, so that threads can't change a draw."""
        return np.random.default_rng([self.recipe.seed, self.run, self.number, block])

    def _rate(self, momentum: float, run_power: float) -> float:
        """Level at first, then falling to zero, with Adam's corrections. A longer run takes smaller
        steps, since going further overfits."""
        recipe, taken = self.recipe, self.number + 1
        left = 1 - self.number / (recipe.optimiser.epochs * recipe.optimiser.steps_per_epoch)
        share = min(1.0, left / (1 - _LEVEL_SHARE))
        share *= min(1.0, _TUNED_FOR_EPOCHS / recipe.optimiser.epochs) ** run_power
        second = (1 - _SQUARES_KEPT) / (1 - _SQUARES_KEPT**taken)
        return share * (1 - momentum) / (1 - momentum**taken) / second**0.5

    def move_encoder(self, state: TrainingState, gradient: Array) -> None:
        """Two preconditioners, without which it takes hundreds of steps.

        X stretches its leading singular directions most, so steps along them are shrunk by 1/s².
        And the step is made equally large in every dimension of the vectors.
        """
        recipe, pool, columns = self.recipe, self.pool, len(gradient)
        basis, values, momentum = state.basis, state.singular_values, state.encoder_momentum
        along = sum_by_rows(pool, columns, lambda rows: basis[rows].T @ gradient[rows])
        if not np.isfinite(along).all():
            raise ValueError(DIVERGED)
        if not values[0]:
            return
        least = values[values > 0][-1]
        kept = recipe.optimiser.leading_rate * (least / values.clip(least)) ** 2
        removed = ((1 - kept)[:, None] * along).astype(np.float32)

        def accumulate(rows: slice) -> Array:
            shrunk = gradient[rows] - basis[rows] @ removed
            momentum[rows] *= recipe.optimiser.momentum
            momentum[rows] += shrunk
            return np.append(momentum[rows].T @ momentum[rows], np.vdot(shrunk, shrunk))

        sums = sum_by_rows(pool, columns, accumulate)
        state.encoder_squares[:] = _SQUARES_KEPT * state.encoder_squares + sums[-1]
        size, width = recipe.vector_size, gradient.shape[1]
        squares, directions = np.linalg.eigh(sums[:-1].reshape(width, width)[:size, :size])
        if squares[-1] <= 0:
            return
        factors = (squares.clip(0) + 1e-3 * squares.mean()) ** -0.5
        factors *= np.sqrt(squares.sum() / (squares * factors**2).sum() / state.encoder_squares[0])
        rate = recipe.optimiser.learning_rate * recipe.ranking.length / least
        rate *= self._rate(recipe.optimiser.momentum, 1.0)
        transform = ((directions * factors * rate) @ directions.T).astype(np.float32)

        def move(rows: slice) -> None:
            state.encoder[rows, :size] -= momentum[rows, :size] @ transform

        by_rows(pool, columns, move)

    def move_decoder(self, state: TrainingState, gradient: Array, scarcity: float) -> None:
        """Each context has its own second moment. The decay keeps rare ones from overfitting."""
        recipe = self.recipe
        strength = recipe.reconstruction.decoder_decay * scarcity
        decay = np.float32(strength * recipe.ranking.length**2 / len(gradient))
        rate = np.float32(
            recipe.reconstruction.decoder_rate / recipe.ranking.length * self._rate(_MOMENTUM, 0.5)
        )

        def move(rows: slice) -> None:
            decayed = gradient[rows] + decay * state.decoder[rows]
            momentum, squares = state.decoder_momentum[rows], state.decoder_squares[rows]
            momentum *= _MOMENTUM
            momentum += decayed
            squares *= _SQUARES_KEPT
            squares += np.einsum("ij,ij->i", decayed, decayed)
            state.decoder[rows] -= momentum * (rate / np.sqrt(squares + 1e-30))[:, None]

        by_rows(self.pool, len(gradient), move)

    def move_lengths(self, state: TrainingState, gradient: Array) -> None:
        """`gradient` is in the logarithms of the lengths."""
        state.length_momentum[:] = _MOMENTUM * state.length_momentum + gradient
        state.length_squares[:] = _SQUARES_KEPT * state.length_squares + gradient**2
        rate = self.recipe.ranking.length_rate * self._rate(_MOMENTUM, 0.5)
        sizes = np.sqrt(state.length_squares) + _FEW_VIOLATIONS
        state.log_lengths -= rate * state.length_momentum / sizes
