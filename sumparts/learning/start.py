"""The warm start: an encoder from the SVD, which is already a minimum of eq. 5."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.cooccurrence import Window
from sumparts.counts.weighting import Weighting
from sumparts.learning.dense import aligned, by_rows, padded
from sumparts.learning.encoder import Encoder
from sumparts.learning.matrix import Matrix
from sumparts.learning.state import TrainingState
from sumparts.learning.svd import rank_for, singular_vectors
from sumparts.recipes import Recipe

_FAINT = 0.1  # of the usual length of xF
_LARGE_TEXT = 30_000_000  # tokens; with less noise in X, its leading directions show sooner


@dataclass(frozen=True)
class PreviousRun:
    """What the last run left: the vectors of the first words, and the encoder that gave them."""

    vectors: Array
    encoder: Encoder

    def start_for(self, matrix: Matrix, window: Window, weighting: Weighting) -> Array | None:
        """The old encoder in the new layout, if the run should go on from it.

        That keeps words where they were. But an encoder that knew few of the words would hold the
        run back, unless the new ones keep to themselves. Then only the SVD starts from the old run.
        """
        known, size = self.vectors.shape
        encoder = aligned(matrix.columns, padded(size))
        encoder[:, :size] = self.encoder.matrix_for(window, weighting)
        if known > max(4 * size, matrix.words // 3):
            return encoder
        lengths = _lengths(matrix, encoder)
        unseen = lengths[known:] < _FAINT * lengths[:known].mean()
        return encoder if 2 * unseen.sum() > len(unseen) else None


def frequency_weights(counts: Array, power: float) -> Array:
    weights = counts.astype(np.float64) ** power
    return (weights / weights.sum()).astype(np.float32)


def warm_start(
    recipe: Recipe,
    matrix: Matrix,
    word_counts: Array,
    previous_vectors: Array | None,
    previous_encoder: Array | None,
) -> tuple[TrainingState, Array]:
    """The state, and X times its encoder."""
    if (fewer := recipe.optimiser.large_text_svd_iterations) and word_counts.sum() >= _LARGE_TEXT:
        recipe = recipe.changed(svd_iterations=fewer)
    weights = frequency_weights(word_counts, recipe.reconstruction.row_power)
    basis, values = _svd(recipe, matrix, weights, previous_vectors)
    state = TrainingState.zeros(recipe, matrix.words, matrix.columns)
    state.basis, state.singular_values[:] = basis, values
    if previous_encoder is None:
        _start_from_svd(recipe, matrix, weights, basis, values, state.encoder)
    else:
        state.encoder = previous_encoder
    encoded = aligned(matrix.words, state.encoder.shape[1])
    lengths = _lengths(matrix, state.encoder, encoded)
    if _start_unseen_words(recipe, matrix, weights, state.encoder, lengths):
        matrix.matmul(state.encoder, encoded)
    return state, encoded


def _svd(
    recipe: Recipe, matrix: Matrix, weights: Array, start: Array | None
) -> tuple[Array, Array]:
    rank, iterations = rank_for(recipe.vector_size), recipe.optimiser.svd_iterations
    with matrix.pool.bar("warm start", iterations + 1, " steps") as bar:
        return singular_vectors(matrix, weights, rank, iterations, recipe.seed, start, bar.update)


def _start_from_svd(
    recipe: Recipe, matrix: Matrix, weights: Array, basis: Array, values: Array, encoder: Array
) -> None:
    size, power = recipe.vector_size, recipe.optimiser.spectrum_power
    # A softmax knows each context's overall rate, so the words' mean would be a wasted dimension.
    centred = bool(recipe.reconstruction.decoder == "softmax" and values[2])
    used = values[: size + centred]
    used = used[used > 0]
    # Whitening nearly all of a small vocabulary's directions would make all words orthogonal.
    crowding = min(1.0, 4 * size / np.count_nonzero(weights)) ** 2
    spectrum = used ** (power + (1 - power) * crowding)
    mixing = np.diag(spectrum / used)
    if centred:
        mean = matrix.column_sums(weights) @ basis[:, : len(used)] @ mixing
        mixing = mixing @ np.linalg.qr(mean[:, None], "complete")[0][:, 1:]
    mixing = (mixing * recipe.ranking.length / np.linalg.norm(used[:, None] * mixing)).astype(
        np.float32
    )

    def mix(rows: slice) -> None:
        encoder[rows, : mixing.shape[1]] = basis[rows, : len(used)] @ mixing

    by_rows(matrix.pool, matrix.columns, mix)


def _lengths(matrix: Matrix, encoder: Array, vectors: Array | None = None) -> Array:
    """Of the rows of X times `encoder`, which are left in `vectors`."""
    out = aligned(matrix.words, encoder.shape[1]) if vectors is None else vectors
    squares = np.empty(matrix.words, np.float32)
    matrix.matmul(encoder, out, lambda at: np.einsum("ij,ij->i", out[at], out[at], out=squares[at]))
    return np.sqrt(squares)


def _start_unseen_words(
    recipe: Recipe, matrix: Matrix, weights: Array, encoder: Array, lengths: Array
) -> bool:
    """Give the words that `encoder` hardly sees a start of their own, and say if there were any.

    The leading singular vectors miss a small group that keeps to itself, and an old encoder misses
    new contexts. Training can't make up for that, since it turns a vector but doesn't create one.
    """
    unseen, has_changed = matrix.has_contexts, False
    ones, totals = np.ones(matrix.words, np.float32), None
    for make_start in (_svd_of_some, _random_of_some):
        usual = np.sqrt(weights @ lengths**2) or recipe.ranking.length
        unseen = unseen & (lengths < _FAINT * usual)
        if not unseen.any():
            break
        if make_start is _svd_of_some and unseen.sum() <= 4 * recipe.vector_size:
            continue
        some = matrix.of_some(unseen)
        totals = matrix.column_sums(ones) if totals is None else totals
        theirs = 2 * some.column_sums(ones) > totals  # the other contexts stay as they are
        if not theirs.any():
            break
        start = make_start(recipe, some, weights * unseen / (weights * unseen).sum())
        start[~theirs] = 0
        if reached := np.sqrt((_lengths(some, start)[unseen] ** 2).mean()):
            encoder += start * np.float32(usual / reached)
        lengths[unseen], has_changed = _lengths(some, encoder)[unseen], True
    return has_changed


def _svd_of_some(recipe: Recipe, matrix: Matrix, weights: Array) -> Array:
    """For the many words that have a weight: a new language, or a new catalogue."""
    start = np.zeros((matrix.columns, padded(recipe.vector_size)), np.float32)
    _start_from_svd(recipe, matrix, weights, *_svd(recipe, matrix, weights, None), start)
    return start


def _random_of_some(recipe: Recipe, matrix: Matrix, weights: Array) -> Array:
    """Those words get random vectors, and their contexts the sum of them, so words that keep the
    same contexts begin together."""
    size, chosen = recipe.vector_size, np.flatnonzero(weights)
    vectors = np.zeros((matrix.words, padded(size)), np.float32)
    random = np.random.default_rng([recipe.seed, matrix.words])
    vectors[chosen, :size] = random.standard_normal((len(chosen), size), np.float32)
    return matrix.transposed_matmul(vectors, aligned(matrix.columns, padded(size)))
