"""Phrase means, and the ranking loss that makes them keep their words (eq. 7 and 8)."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.learning.matrix import TILE
from sumparts.runtime.pool import Pool

PHRASES_PER_BLOCK = 512  # they share their negatives, so their scores are one matrix product


@dataclass(frozen=True)
class RowGradients:
    """One block's loss, and `rows` to add to a gradient, at the places in `words`."""

    loss: float
    rows: Array
    words: Array


def phrase_means(vectors: Array, phrases: Ragged, weights: Array | None = None) -> Array:
    """Eq. 7."""
    means = np.empty((len(phrases), vectors.shape[1]), np.float32)
    _fast.mean_rows(vectors, phrases.values, phrases.offsets, weights, means)
    return means


def ranking_gradient(vectors: Array, size: int, phrases: Ragged, negatives: Array) -> RowGradients:
    """Summed over phrases, their words and the negatives. Columns from `size` on are padding."""
    means = phrase_means(vectors, phrases)
    scores = means[:, :size] @ vectors[negatives, :size].T
    words = np.empty(len(negatives) + len(phrases.values), np.int32)
    rows = np.empty((len(words), vectors.shape[1]), np.float32)
    loss = _fast.hinge(
        vectors, phrases.values, phrases.offsets, negatives, means, scores, rows, words
    )
    return RowGradients(loss, rows, words)


def add_gradients(parts: Iterable[RowGradients], out: Array, pool: Pool) -> None:
    """Each word's rows are added in the order of `parts`, whichever thread adds them."""

    def add(rows: slice) -> None:
        for part in parts:
            _fast.add_rows(part.rows, part.words, rows.start, out[rows])

    pool.run(add, slices(len(out), max(TILE, len(out) // (4 * pool.workers))))


class Sampler:
    """Draws numbers with given probabilities. A table of quantiles is quicker than a search."""

    def __init__(self, probabilities: Array) -> None:
        ends = np.rint(
            probabilities.cumsum()
            / probabilities.sum()
            * min(64 * len(probabilities), max(1 << 21, 4 * len(probabilities)))
        )
        repeats = np.diff(ends, prepend=0).astype(np.int64)
        self.quantiles = np.repeat(np.arange(len(probabilities), dtype=np.int32), repeats)

    def draw(self, random: np.random.Generator, *shape: int) -> Array:
        """The last axis has one from each equal stretch of probability, which cuts the noise."""
        places = (np.arange(shape[-1]) + random.random(shape)) / shape[-1] * len(self.quantiles)
        return self.quantiles.take(places.astype(np.int64), mode="clip")
