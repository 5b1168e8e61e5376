"""The paper's retrieval task: which words score highest against a phrase's mean?"""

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
    best, words = _no_best(len(queries), k)

    def search(batch: slice) -> None:
        for rows in slices(len(vectors), _WORDS_PER_PRODUCT):
            _fast.keep_best(queries[batch] @ vectors[rows].T, rows.start, best[batch], words[batch])

    pool.run(search, slices(len(queries), _QUERIES_PER_TASK))
    return words


def without_repeats(phrases: Ragged) -> Ragged:
    """T distinct words can't be retrieved from a phrase that has fewer."""
    kept = [
        row for row in range(len(phrases)) if len(set(ids := phrases[row].tolist())) == len(ids)
    ]
    return phrases.take(np.array(kept, np.int64))


def recall_hits(vectors: Array, phrases: Ragged, ks: list[int], pool: Pool) -> Array:
    """hits[phrase, i]: how many of its T words are among the ks[i] × T best for its mean."""
    lengths = phrases.lengths
    depth = min(max(ks) * int(lengths.max()), len(vectors))
    words = best_words(vectors, phrase_means(vectors, phrases), depth, pool)
    owners = np.repeat(np.arange(len(phrases)), lengths)
    found = words[owners] == phrases.values[:, None]
    ranks = np.where(found.any(axis=1), found.argmax(axis=1), np.inf)
    return np.stack([np.bincount(owners, ranks < k * lengths[owners]) for k in ks], axis=1)
