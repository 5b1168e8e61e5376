"""Phrase means, and the ranking loss that makes them keep their words (eq. 7 and 8)."""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of, slices
from sumparts.learning.dense import add_rows
from sumparts.runtime.pool import Pool

PHRASES_PER_BLOCK = 512  # they share their negatives, so their scores are one matrix product
PHRASES_PER_TASK = 256


def phrase_means(vectors: Array, phrases: Ragged, weights: Array | None = None) -> Array:
    """Eq. 7."""
    means = np.empty((len(phrases), vectors.shape[1]), np.float32)
    _fast.mean_rows(vectors, phrases.values, phrases.offsets, weights, means)
    return means


def add_ranking_gradient(
    vectors: Array,
    size: int,
    phrases: Ragged,
    negatives: Array,
    out: Array,
    pool: Pool,
) -> float:
    """Eq. 8, summed over the phrases, their words, and each block's row of `negatives`.

    `out` gains the gradient. Columns of `vectors` from `size` on are padding.
    """
    tasks = slices(len(phrases), PHRASES_PER_TASK)
    tokens = np.diff(phrases.offsets[[0, *(task.stop for task in tasks)]])
    bounds = offsets_of(tokens + negatives.shape[1]).tolist()
    rows = np.empty((bounds[-1], vectors.shape[1]), np.float32)  # most of it is never touched
    targets = np.empty(bounds[-1], np.int32)

    def rank(number: int) -> float:
        task, own = tasks[number], slice(bounds[number], bounds[number + 1])
        return _fast.rank_phrases(
            *(vectors, size, phrases.values, phrases.offsets[task.start : task.stop + 1]),
            *(negatives[task.start // PHRASES_PER_BLOCK], rows[own], targets[own]),
        )

    loss = sum(pool.run(rank, range(len(tasks))))
    add_rows(pool, rows, targets, out)
    return loss
