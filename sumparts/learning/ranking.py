"""Phrase means, and the ranking loss that makes them keep their words (eq. 7 and 8)."""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, round_up, slices
from sumparts.learning.dense import add_rows
from sumparts.runtime.pool import Pool

PHRASES_PER_BLOCK = 512  # they share their negatives, so their scores are one matrix product
PHRASES_PER_TASK = PHRASES_PER_BLOCK
TASKS_AT_ONCE = 12  # or one for each thread; their gradients wait to be added up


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
    at_once = min(len(tasks), round_up(TASKS_AT_ONCE, pool.workers))
    room = int(tokens.max()) + negatives.shape[1]
    rows = np.empty((at_once, room, vectors.shape[1]), np.float32)
    targets = np.empty((at_once, room), np.int32)

    def rank(numbered: tuple[int, slice]) -> float:
        place, task = numbered
        return _fast.rank_phrases(
            *(vectors, size, phrases.values, phrases.offsets[task.start : task.stop + 1]),
            *(negatives[task.start // PHRASES_PER_BLOCK], rows[place], targets[place]),
        )

    losses = []
    for wave in slices(len(tasks), at_once):
        targets.fill(-1)
        losses += pool.run(rank, enumerate(tasks[wave]))
        add_rows(pool, rows.reshape(targets.size, -1), targets.ravel(), out)
    return sum(losses)
