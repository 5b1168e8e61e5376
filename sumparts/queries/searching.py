"""The words and phrases that are nearest to a query."""

from collections.abc import Collection
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, Ragged
from sumparts.learning.ranking import phrase_means
from sumparts.limits import whole_number
from sumparts.queries import lookup
from sumparts.queries.caches import fingerprint
from sumparts.queries.composing import compose
from sumparts.queries.cosines import best_rows, checked_vector, cosines_to, is_vector
from sumparts.queries.lookup import TokenVectors
from sumparts.runtime.pool import Pool


def collection_means(wv: TokenVectors) -> tuple[Array, Array]:
    """The collection's phrases that still have all their words: their numbers, and their means."""
    ids = wv.collection.ids
    rows = lookup.rows_of_phrases(wv, [wv.collection.keys]).values[ids.values]
    whole = np.flatnonzero(~ids.any(rows < 0))
    return whole, phrase_means(lookup.float32_vectors(wv), Ragged(rows, ids.offsets).take(whole))


def nearest_phrases(wv: TokenVectors, query: Any, topn: int) -> list[tuple[str, float]]:
    topn, query_text = whole_number("topn", topn, 0), None
    if is_vector(query):
        vector = checked_vector(wv, query)
    else:
        tokens = wv.tokens(query)
        vector, query_text = compose(wv, tokens), " ".join(map(str, tokens))
    version = fingerprint(wv.vectors)
    numbers, means = wv._caches.get("phrases", lambda: collection_means(wv), version)
    cosines = cosines_to(vector, means)
    found = [
        (" ".join(map(str, wv.collection[numbers[row]])), float(cosines[row]))
        for row in best_rows(cosines, topn + 1)
    ]
    return [pair for pair in found if pair[0] != query_text][:topn]


def highest_products(wv: TokenVectors, vector: Array, topn: int) -> list[tuple[Key, float]]:
    scores = wv.vectors @ checked_vector(wv, vector)
    zeros = np.flatnonzero(scores == 0)
    scores[zeros[~wv.vectors[zeros].any(axis=1)]] = -np.inf
    return wv._ranked(scores, whole_number("topn", topn, 0), ())


def most_similar_many(
    wv: TokenVectors,
    queries: Any,
    topn: int,
    restrict_vocab: int | None,
    workers: int | None,
    candidates: Any,
) -> list[list[tuple[Key, float]]]:
    is_one_vector = is_vector(queries) and np.ndim(queries) == 1 and not wv.whole_keys
    if isinstance(queries, str) or is_one_vector:
        raise TypeError("most_similar_many takes a list of queries. For one, call most_similar.")
    queries = [checked_vector(wv, query) if is_vector(query) else query for query in queries]
    topn = whole_number("topn", topn, 0)
    first = slice(whole_number("restrict_vocab", restrict_vocab, 1) if restrict_vocab else None)
    rows, left_out = wv._rows_to_search(candidates, first), list[Collection[int]]()
    directions = np.empty((len(queries), wv.vector_size), np.float32)
    for direction, query in zip(directions, queries, strict=True):
        if isinstance(query, str | int) and (row := wv.key_to_index.get(query)) is not None:
            direction[:] = wv.vectors[row]
            left_out.append(wv._rows_in_query(query) if " " in str(query) else [row])
        else:
            direction[:], own_rows = wv._direction_of(query)
            left_out.append(own_rows)
    with Pool(workers) as pool:
        found = wv._nearest_rows(directions, topn + max(map(len, left_out), default=0), rows, pool)
    keys = wv.index_to_key
    return [
        [(keys[row], cosine) for row, cosine in pairs if row not in own][:topn]
        for pairs, own in zip(found, left_out, strict=True)
    ]
