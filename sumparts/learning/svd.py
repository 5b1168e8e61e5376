"""The leading singular vectors of W^½X, by subspace iteration. They minimise eq. 5."""

from collections.abc import Callable

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.dense import aligned, by_rows, padded, sum_by_rows
from sumparts.learning.matrix import Matrix

_SPARE_DIRECTIONS = 12  # beyond those wanted, which then converge sooner
_LEAST_RANK = 32
_NEGLIGIBLE = 3e-3  # of the largest singular value: below it there is only bfloat16's rounding


def rank_for(vector_size: int) -> int:
    return max(_LEAST_RANK, padded(vector_size + _SPARE_DIRECTIONS))


def _whitening(gram: Array) -> tuple[Array, Array]:
    """T such that Tᵀ gram T is the identity, but for negligible directions, and their lengths."""
    squares, directions = np.linalg.eigh(gram)
    lengths = np.sqrt(squares[::-1].clip(0))
    lengths[lengths <= _NEGLIGIBLE * lengths[0]] = 0
    transform = directions[:, ::-1] / np.where(lengths > 0, lengths, np.inf)
    return transform.astype(np.float32), lengths


def singular_vectors(
    matrix: Matrix,
    weights: Array,
    rank: int,
    iterations: int,
    seed: int,
    start: Array | None = None,
    on_iteration: Callable[[], object] = lambda: None,
) -> tuple[Array, Array]:
    """Orthonormal right vectors as columns, and the singular values. Beyond X's rank both are zero.

    `start` holds earlier vectors of the first words, whose subspace is then the one refined.
    """
    pool = matrix.pool
    left, right = aligned(matrix.words, rank), aligned(matrix.columns, rank)
    roots = np.sqrt(weights)[:, None]

    def randomise(rows: slice) -> None:
        np.random.default_rng([seed, rows.start]).random(out=left[rows], dtype=np.float32)
        left[rows] -= 0.5

    def left_gram(rows: slice) -> Array:
        weighted = roots[rows] * left[rows]
        return weighted.T @ weighted

    def transform_right(transform: Array) -> None:
        by_rows(pool, len(right), lambda rows: np.matmul(right[rows], transform, out=right[rows]))

    by_rows(pool, len(left), randomise)
    if start is not None:
        left[:, : start.shape[1]] = 0
        left[: len(start), : start.shape[1]] = start * (0.3 / start.std())
    for iteration in range(iterations + 1):
        if iteration:
            matrix.matmul(right, left)
        # Whitening the left vectors is cheaper after the product, on the shorter side.
        matrix.transposed_matmul(left, right, weights)
        transform_right(_whitening(sum_by_rows(pool, len(left), left_gram))[0])
        gram = sum_by_rows(pool, len(right), lambda rows: right[rows].T @ right[rows])
        transform, values = _whitening(gram)
        transform_right(transform)
        on_iteration()
    return right, values
