"""The paper's retrieval task: which words score highest against a phrase's mean?"""

from itertools import product

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.learning.ranking import phrase_means
from sumparts.runtime.pool import Pool

MOST_KEPT = 256  # of the best so far; for more, a sort is quicker

_QUERIES_PER_TASK = 128
_WORDS_PER_PRODUCT = 1_024  # so that the scores stay in cache
_SCORES_IN_A_GLANCE = 5e6
_LEAST_PHRASES_IN_A_GLANCE = _QUERIES_PER_TASK


def _no_best(queries: int, k: int) -> tuple[Array, Array]:
    return np.full((queries, k), -np.inf, np.float32), np.full((queries, k), -1, np.int32)


def highest(scores: Array, k: int) -> Array:
    """The places of the k highest scores, best first, and the earlier of equals."""
    if k > MOST_KEPT:
        return np.argsort(-scores, kind="stable")[:k]
    best, places = _no_best(1, max(k, 1))
    _fast.keep_best(np.ascontiguousarray(scores[None], np.float32), 0, best, places)
    return places[places >= 0][:k]


def best_words(vectors: Array, queries: Array, k: int, pool: Pool) -> Array:
    return best_products(vectors, queries, k, pool)[1]


def best_products(
    vectors: Array, queries: Array, k: int, pool: Pool, scales: Array | None = None
) -> tuple[Array, Array]:
    """For each query, the k highest dot products with the rows, each times its entry of `scales`,
    and those rows. A row is -1 where there are fewer."""
    batches = slices(len(queries), _QUERIES_PER_TASK)
    products = slices(len(vectors), _WORDS_PER_PRODUCT)
    # Where the queries are too few to keep every thread busy, the words are shared out too.
    ways = max(1, pool.workers // max(1, len(batches)))
    runs = slices(len(products), max(1, -(-len(products) // ways))) or [slice(0)]
    found = [_no_best(len(queries), k) for _ in runs]

    def search(task: tuple[slice, int]) -> None:
        batch, run = task
        best, words = (array[batch] for array in found[run])
        for rows in products[runs[run]]:
            some = vectors[rows] if scales is None else vectors[rows] * scales[rows, None]
            _fast.keep_best(queries[batch] @ some.T, rows.start, best, words)

    pool.run(search, product(batches, range(len(runs))))
    if len(runs) == 1:
        return found[0]
    best, words = map(np.hstack, zip(*found, strict=True))
    order = np.argsort(-best, kind="stable")[:, :k]
    return np.take_along_axis(best, order, axis=1), np.take_along_axis(words, order, axis=1)


def without_repeats(phrases: Ragged) -> Ragged:
    """T distinct words can't be retrieved from a phrase that has fewer."""
    owners = np.repeat(np.arange(len(phrases)), phrases.lengths)
    distinct = np.unique(owners << 32 | phrases.values) >> 32
    return phrases.take(
        np.flatnonzero(np.bincount(distinct, None, len(phrases)) == phrases.lengths)
    )


def recall_hits(
    vectors: Array, phrases: Ragged, ks: list[int], pool: Pool, size: int | None = None
) -> Array:
    """hits[phrase, i]: how many of its T words are among the ks[i] × T best for its mean.

    Columns from `size` on are padding.
    """
    lengths = phrases.lengths
    depth = min(max(ks) * int(lengths.max()), len(vectors))
    words = best_words(vectors[:, :size], phrase_means(vectors, phrases)[:, :size], depth, pool)
    owners = np.repeat(np.arange(len(phrases)), lengths)
    found = words[owners] == phrases.values[:, None]
    ranks = np.where(found.any(axis=1), found.argmax(axis=1), np.inf)
    return np.stack([np.bincount(owners, ranks < k * lengths[owners]) for k in ks], axis=1)


class Validation:
    """Recall@1 of the phrases that training doesn't see."""

    def __init__(self, phrases: Ragged, size: int, pool: Pool) -> None:
        self.phrases, self.size, self.pool = without_repeats(phrases), size, pool

    def recall(self, vectors: Array, glance: bool = False) -> float | None:
        """A `glance` at a large vocabulary scores only some of the phrases, the same each time."""
        phrases = self.phrases
        if not len(phrases):
            return None
        if glance:
            most = max(_LEAST_PHRASES_IN_A_GLANCE, int(_SCORES_IN_A_GLANCE / len(vectors)))
            phrases = phrases.take(np.arange(0, len(phrases), -(-len(phrases) // most)))
        hits = recall_hits(vectors, phrases, [1], self.pool, self.size)
        return float(hits.sum() / len(phrases.values))
