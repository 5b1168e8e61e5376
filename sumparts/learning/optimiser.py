"""The steps: Adam, with a shape of second moment that suits each parameter."""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.learning.dense import Chunks, aligned, shares, transposed_product
from sumparts.learning.state import TrainingState
from sumparts.recipes import Recipe
from sumparts.runtime.pool import Pool

DIVERGED = "Training diverged. Lower learning_rate or reconstruction_weight."

_SQUARES_KEPT = 0.9
_MOMENTUM = 0.7  # of the lengths
_TUNED_FOR_EPOCHS = 5
_FEW_VIOLATIONS = 1e-3  # a gradient, for each phrase, below which a length is mostly left alone


@dataclass(frozen=True)
class Step:
    """The step `number`, counting from zero, of a model's training `run`."""

    recipe: Recipe
    run: int
    number: int
    pool: Pool

    @property
    def is_last(self) -> bool:
        return self.number + 1 == self.recipe.optimiser.steps

    def random(self, use: int) -> np.random.Generator:
        """Each step has its own generators, so that a resumed run draws as a whole one does."""
        return np.random.default_rng([self.recipe.seed, self.run, self.number, use])

    def _rate(self, momentum: float, run_power: float, taken: int = 0) -> float:
        """Level at first, then falling to zero, with Adam's corrections. A longer run takes smaller
        steps, since going further overfits. With this one, `taken` moves have been made, by default
        one in each step."""
        recipe, taken = self.recipe, taken or self.number + 1
        left = 1 - self.number / recipe.optimiser.steps
        share = min(1.0, left / (1 - recipe.optimiser.level_share))
        share *= min(1.0, _TUNED_FOR_EPOCHS / recipe.optimiser.epochs) ** run_power
        second = (1 - _SQUARES_KEPT) / (1 - _SQUARES_KEPT**taken)
        return share * (1 - momentum) / (1 - momentum**taken) / second**0.5

    def move_encoder(self, state: TrainingState, gradient: Array) -> None:
        """Two preconditioners, without which it takes hundreds of steps.

        X stretches its leading singular directions most, so steps along them are shrunk by 1/s².
        And the step is made equally large in every dimension of the vectors.
        `gradient` is overwritten.
        """
        recipe, pool, columns = self.recipe, self.pool, len(gradient)
        basis, values, momentum = state.basis, state.singular_values, state.encoder_momentum
        along = transposed_product(pool, basis, gradient)
        if not np.isfinite(along).all():
            raise ValueError(DIVERGED)
        if not values[0]:
            return
        least = values[values > 0][-1]
        kept = recipe.optimiser.leading_rate * (least / values.clip(least)) ** 2
        size, width = recipe.vector_size, gradient.shape[1]
        change, chunks = aligned(*along.shape), Chunks(columns, (width, width))
        change[:], shrunk_squares = (kept - 1)[:, None] * along, np.empty(len(chunks.matrices))

        def accumulate(rows: slice, some: slice) -> None:
            _fast.gather_momentum(
                *(gradient[rows], basis[rows], change, recipe.optimiser.momentum, momentum[rows]),
                *(chunks.rows, chunks.matrices[some], shrunk_squares[some]),
            )

        squares, directions = np.linalg.eigh(chunks.sum(pool, accumulate)[:size, :size])
        state.encoder_squares[:] = _SQUARES_KEPT * state.encoder_squares + shrunk_squares.sum()
        if squares[-1] <= 0:
            return
        factors = (squares.clip(0) + 1e-3 * squares.mean()) ** -0.5
        factors *= np.sqrt(squares.sum() / (squares * factors**2).sum() / state.encoder_squares[0])
        rate = recipe.optimiser.learning_rate * recipe.ranking.length / least
        rate *= self._rate(recipe.optimiser.momentum, 1.0)
        transform = aligned(size, width)
        transform[:, :size] = (directions * factors * -rate) @ directions.T

        def move(rows: slice) -> None:
            _fast.add_product(momentum[rows], transform, state.encoder[rows])

        pool.run(move, shares(pool, columns))

    def move_decoder(
        self, state: TrainingState, gradient: Array, scarcity: float, taken: int
    ) -> None:
        """Each context has its own second moment. The decay keeps rare ones from overfitting."""
        recipe, kept = self.recipe, self.recipe.reconstruction.decoder_momentum
        strength = recipe.reconstruction.decoder_decay * scarcity
        decay = strength * recipe.ranking.length**2 / len(gradient)
        rate = recipe.reconstruction.decoder_rate / recipe.ranking.length
        rate *= self._rate(kept, 0.5, taken)

        def move(rows: slice) -> None:
            _fast.move_rows(
                *(state.decoder[rows], gradient[rows], decay, kept, _SQUARES_KEPT, rate),
                *(state.decoder_momentum[rows], state.decoder_squares[rows]),
            )

        self.pool.run(move, shares(self.pool, len(gradient)))

    def move_lengths(self, state: TrainingState, gradient: Array) -> None:
        """`gradient` is in the logarithms of the lengths."""
        state.length_momentum *= _MOMENTUM
        state.length_momentum += gradient
        state.length_squares *= _SQUARES_KEPT
        state.length_squares += gradient**2
        rate = self.recipe.ranking.length_rate * self._rate(_MOMENTUM, 0.5)
        sizes = np.sqrt(state.length_squares) + _FEW_VIOLATIONS
        state.log_lengths -= rate * state.length_momentum / sizes
