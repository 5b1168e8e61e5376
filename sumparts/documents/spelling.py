"""The spelling columns: tokens' n-grams, along the directions in which the passages vary most."""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, slices
from sumparts.documents.sums import SparseRows, matmul, row_lengths
from sumparts.runtime.pool import Pool

STRIP = 32  # columns at a time, since there are far more n-grams than tokens
ITERATIONS = 2
_NEGLIGIBLE = 1e-5  # of the largest eigenvalue: below it there is only rounding


def whitening(gram: Array, power: float = 0.5) -> Array:
    """Eigenvectors over their eigenvalues to `power`, the largest first. Negligible ones are 0."""
    values, vectors = np.linalg.eigh(gram.astype(np.float64))
    values = np.where(values > _NEGLIGIBLE * values[-1], values, np.inf)
    return (vectors * values**-power)[:, ::-1].astype(np.float32, order="C")


def project(passages: SparseRows, ngrams: SparseRows, seed: int, pool: Pool, out: Array) -> None:
    """out = A V, where A is `ngrams`, and V the leading right singular vectors of `passages` A.

    The subspace iteration keeps the left vectors U, so that V, which is large, is never held.
    """
    by_token, by_ngram = passages.transposed(), ngrams.transposed()
    rank = min(out.shape[1], len(passages))
    left = np.random.default_rng([seed, 1]).standard_normal((len(passages), rank), np.float32)
    image, right = np.empty_like(left), out[:, :rank]

    def multiply(columns: slice) -> None:
        right[:, columns] = strip = ngrams.times(by_ngram.times(by_token.times(left[:, columns])))
        image[:, columns] = passages.times(strip)

    for iteration in range(ITERATIONS):
        if iteration:
            matmul(image, whitening(matmul(image.T, image, pool)), pool, out=left)
        pool.run(multiply, slices(rank, STRIP))
    matmul(right, whitening(matmul(left.T, image, pool)), pool, out=right)


def add_remainder(
    ngrams: SparseRows, hashes: Array, weight: float, out: Array, columns: int
) -> None:
    """Hash in what the projection left out, which tells rare tokens from each other."""
    missing = np.sqrt((1 - row_lengths(out[:, :columns]) ** 2).clip(0))
    values = ngrams.scaled(weight * missing[ngrams.row_numbers]).values
    _fast.add_signed_hashes(values, hashes[ngrams.ids], ngrams.offsets, columns, out)
