"""The warm start, and SGD on eq. 5 and eq. 8 together.

A step is large: it encodes every word once, gathers the gradient of thousands of phrases, and goes
back through one product with Xᵀ.
"""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast, objective, svd
from sumparts.arrays import Array, Ragged, slices
from sumparts.matrix import Matrix, by_rows, padded, rounded, sum_by_rows
from sumparts.objective import PHRASES_PER_BLOCK
from sumparts.recipes import Recipe
from sumparts.retrieval import recall_hits, without_repeats

_SECOND_MOMENTUM = 0.95
_TUNED_FOR_EPOCHS = 5
_NEGATIVE_SLOTS = 1 << 20


@dataclass
class State:
    """All that a run needs to go on from the end of an epoch.

    With the SVD's basis Q and values s, the encoder is F = c (Q diag(1/s) A + R / s_last), where
    R is orthogonal to Q. Adam's moments belong to R (rows like F's) and to the mixing A.
    """

    basis: Array
    singular_values: Array
    encoder: Array
    momentum: Array
    squares: Array
    mixing_momentum: Array
    mixing_squares: Array


def frequency_weights(counts: Array, power: float) -> Array:
    weights = counts.astype(np.float64) ** power
    return weights / weights.sum()


def working_bytes(recipe: Recipe, words: int, columns: int) -> int:
    """The dense arrays of training, at their peak."""
    width, rank = padded(recipe.vector_size), svd.rank_for(recipe.vector_size)
    by_word = 3 * width + max(rank, width) // 2 + recipe.vector_size + 16
    by_column = rank + 3 * width + 2 * recipe.vector_size
    blocks = -(-recipe.phrases_per_step // PHRASES_PER_BLOCK)
    gradient_rows = 4 * recipe.phrases_per_step + blocks * recipe.phrase_negatives
    return 4 * (words * by_word + columns * by_column + gradient_rows * width + 12 * rank**2)


def warm_start(
    recipe: Recipe, matrix: Matrix, word_counts: Array, earlier: Array | None = None
) -> State:
    """The encoder from the SVD, which is already a minimum of eq. 5."""
    size, rank = recipe.vector_size, svd.rank_for(recipe.vector_size)
    weights = frequency_weights(word_counts, recipe.row_power).astype(np.float32)
    with matrix.pool.bar("warm start", recipe.svd_iterations + 1, " steps") as bar:
        basis, values = svd.singular_vectors(
            matrix, weights, rank, recipe.svd_iterations, recipe.seed, earlier, bar.update
        )
    used = values[:size][values[:size] > 0]
    # Whitening nearly all of a small vocabulary's directions would make all words orthogonal.
    crowding = min(1.0, 4 * size / matrix.words) ** 2
    spectrum = used ** (recipe.spectrum_power + (1 - recipe.spectrum_power) * crowding)
    encoder = np.zeros((matrix.columns, padded(size)), np.float32)
    scales = recipe.length * spectrum / np.linalg.norm(spectrum) / used
    np.multiply(basis[:, : len(used)], scales.astype(np.float32), out=encoder[:, : len(used)])
    mixing = np.zeros((rank, padded(size)), np.float32)
    squares = np.zeros(matrix.columns), np.zeros(rank)
    return State(basis, values, encoder, np.zeros_like(encoder), squares[0], mixing, squares[1])


class Trainer:
    """Takes `state` through epochs. `vectors` always holds the words' current vectors."""

    def __init__(
        self,
        recipe: Recipe,
        matrix: Matrix,
        word_counts: Array,
        phrases: Ragged,
        validation: Ragged,
        state: State,
        stream: int,
    ) -> None:
        self.recipe, self.matrix, self.pool, self.state = recipe, matrix, matrix.pool, state
        self.phrases, self.validation, self.stream = phrases, without_repeats(validation), stream
        self.weights = frequency_weights(word_counts, recipe.row_power).astype(np.float32)
        # Negatives come from evenly spaced quantiles, which is quicker than searching for each.
        chances = frequency_weights(word_counts, recipe.negative_power).cumsum()
        slots = np.rint(chances * min(max(_NEGATIVE_SLOTS, 8 * len(chances)), 256 * len(chances)))
        repeats = np.diff(slots, prepend=0).astype(np.int64)
        self.negatives = np.repeat(np.arange(len(chances), dtype=np.int32), repeats)
        self.batch = min(recipe.phrases_per_step, 4 * len(phrases))

        shape = matrix.words, state.encoder.shape[1]
        self.vectors = np.empty(shape, np.float32)
        self._length_factors = np.empty(matrix.words, np.float32)
        self._gradient = np.empty(shape, np.float32)
        self._reconstruction_gradient = np.empty(shape, np.float32)
        self._by_column = np.empty_like(state.encoder)  # the decoder, or the encoder's gradient
        self.reconstruction_loss = 0.0
        self._encode(fit_decoder=True, differentiate=True)

    @property
    def encoder(self) -> Array:
        """Exactly the matrix that gave `vectors`."""
        return rounded(self.state.encoder[:, : self.recipe.vector_size])

    def validation_recall(self) -> float | None:
        if not len(self.validation):
            return None
        hits = recall_hits(self.vectors, self.validation, [1], self.pool)
        return float(hits.sum() / len(self.validation.values))

    def step(self, number: int) -> float:
        """Take the step `number` of the run, and return its mean ranking loss."""
        if not self.batch:  # with no phrase, the warm start is the minimum
            return 0.0
        recipe = self.recipe
        loss = self._gather_gradient(number)
        self._descend(number, self.matrix.transposed_times(self._gradient, self._by_column))
        in_epoch = (number + 1) % recipe.steps_per_epoch
        is_last = number + 1 == recipe.epochs * recipe.steps_per_epoch
        self._encode(in_epoch % recipe.steps_per_decoder == 0, differentiate=not is_last)
        return loss

    def _encode(self, fit_decoder: bool, differentiate: bool) -> None:
        """Eq. 5 changes slowly, so its gradient serves for several steps."""
        matrix, vectors, recipe = self.matrix, self.vectors, self.recipe
        matrix.times(self.state.encoder, vectors)
        if fit_decoder:
            decoder = self._by_column
            loss, gram = objective.best_decoder(matrix, self.weights, vectors, decoder)
            self.reconstruction_loss = loss
            if differentiate:  # on the scale of the ranking gradient, which sums over the batch
                weights = self.weights * np.float32(recipe.reconstruction_weight * self.batch)
                out = self._reconstruction_gradient
                objective.reconstruction_gradient(matrix, weights, vectors, decoder, gram, out)

        def scale(rows: slice) -> None:
            _fast.scale_rows(vectors[rows], recipe.length, self._length_factors[rows])

        if recipe.fixed_length:
            by_rows(self.pool, matrix.words, scale)

    def _gather_gradient(self, step: int) -> float:
        recipe, gradient, vectors = self.recipe, self._gradient, self.vectors

        def rank(block: slice) -> objective.RowGradients:
            random = np.random.default_rng([recipe.seed, self.stream, step, block.start])
            rows = random.integers(len(self.phrases), size=block.stop - block.start)
            negatives = random.choice(self.negatives, recipe.phrase_negatives)
            phrases = self.phrases.take(rows)
            return objective.ranking_gradient(vectors, recipe.vector_size, phrases, negatives)

        def finish(rows: slice) -> None:
            if recipe.fixed_length:
                factors = self._length_factors[rows]
                _fast.unscale_gradient(gradient[rows], vectors[rows], factors, recipe.length)
            gradient[rows] += self._reconstruction_gradient[rows]

        by_rows(self.pool, len(gradient), lambda rows: gradient[rows].fill(0))
        parts = self.pool.run(rank, slices(self.batch, PHRASES_PER_BLOCK))
        objective.add_gradients(parts, gradient, self.pool)
        by_rows(self.pool, len(gradient), finish)
        return sum(part.loss for part in parts) / self.batch

    def _rate(self, step: int) -> float:
        """Level for half the run, then falling to zero. A longer run takes smaller steps, since
        going further trades the words' quality for recall."""
        recipe = self.recipe
        shorter = _TUNED_FOR_EPOCHS / recipe.epochs
        left = 1 - step / (recipe.epochs * recipe.steps_per_epoch)
        return recipe.learning_rate * min(shorter, shorter**0.5) * min(1.0, 2 * left)

    def _descend(self, step: int, gradient: Array) -> None:
        """Adam, on R and on A."""
        recipe, state, columns = self.recipe, self.state, self.matrix.columns
        basis, values = state.basis, state.singular_values
        if not values[0]:
            return
        along = sum_by_rows(self.pool, columns, lambda rows: basis[rows].T @ gradient[rows])
        if not np.isfinite(along).all():
            raise ValueError("training diverged: lower learning_rate or reconstruction_weight")
        along = along.astype(np.float32)

        def accumulate(momentum: Array, squares: Array, own: Array) -> None:
            momentum *= recipe.momentum
            momentum += own
            squares *= _SECOND_MOMENTUM
            squares += np.einsum("ij,ij->i", own, own) / recipe.vector_size

        def step_sizes(squares: Array, rate: float) -> Array:
            first = (1 - recipe.momentum) / (1 - recipe.momentum ** (step + 1))
            second = (1 - _SECOND_MOMENTUM) / (1 - _SECOND_MOMENTUM ** (step + 1))
            squares = squares if recipe.moment_per_row else np.full_like(squares, squares.mean())
            return (rate * first / (np.sqrt(second * squares) + 1e-12)).astype(np.float32)[:, None]

        def accumulate_residual(rows: slice) -> None:
            gradient[rows] -= basis[rows] @ along
            accumulate(state.momentum[rows], state.squares[rows], gradient[rows])

        def move(rows: slice) -> None:
            state.encoder[rows] -= residual_sizes[rows] * state.momentum[rows]
            if recipe.mixing_rate:
                state.encoder[rows] -= basis[rows] @ mixing_step

        rate = self._rate(step) * recipe.length / recipe.vector_size**0.5
        inverses = (1 / np.where(values > 0, values, np.inf)).astype(np.float32)[:, None]
        accumulate(state.mixing_momentum, state.mixing_squares, inverses * along)
        mixing_sizes = step_sizes(state.mixing_squares, rate * recipe.mixing_rate)
        mixing_step = inverses * mixing_sizes * state.mixing_momentum
        by_rows(self.pool, columns, accumulate_residual)
        # Where the basis spans all of X's rows, R's gradient is only rounding.
        residual_rate = rate / values[-1] / columns**0.5 if values[-1] else 0.0
        residual_sizes = step_sizes(state.squares, residual_rate)
        by_rows(self.pool, columns, move)
