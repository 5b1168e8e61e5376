"""The paper's retrieval task: which words score highest against a phrase's mean?"""

from itertools import product

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.learning.ranking import phrase_means
from sumparts.runtime.pool import Pool

_QUERIES_PER_TASK = 128
_WORDS_PER_PRODUCT = 1_024  # so that the scores stay in cache


def _no_best(queries: int, k: int) -> tuple[Array, Array]:
    return np.full((queries, k), -np.inf, np.float32), np.full((queries, k), -1, np.int32)


def highest(scores: Array, k: int) -> Array:
    """The places of the k highest scores, best first, and the earlier of equals."""
    if k > 256:
        return np.argsort(-scores, kind="stable")[:k]
    best, places = _no_best(1, max(k, 1))
    _fast.keep_best(np.ascontiguousarray(scores[None], np.float32), 0, best, places)
    return places[places >= 0][:k]


def best_words(vectors: Array, queries: Array, k: int, pool: Pool) -> Array:
    """For each query, the k rows with the highest dot product; -1 where there are fewer."""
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
            _fast.keep_best(queries[batch] @ vectors[rows].T, rows.start, best, words)

    pool.run(search, product(batches, range(len(runs))))
    if len(runs) == 1:
        return found[0][1]
    best, words = map(np.hstack, zip(*found, strict=True))
    return np.take_along_axis(words, np.argsort(-best, kind="stable")[:, :k], axis=1)


def without_repeats(phrases: Ragged) -> Ragged:
    """T distinct words can't be retrieved from a phrase that has fewer."""
    kept = [
        row for row in range(len(phrases)) if len(set(ids := phrases[row].tolist())) == len(ids)
    ]
    return phrases.take(np.array(kept, np.int64))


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
