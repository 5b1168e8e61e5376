"""The words and phrases that are nearest to a query."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from itertools import islice
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.keyedvectors import _ensure_list

from sumparts.arrays import Array, Key, Ragged, set_lengths
from sumparts.learning.ranking import phrase_means
from sumparts.learning.retrieval import MOST_KEPT, best_products, highest
from sumparts.limits import whole_number
from sumparts.queries import lookup
from sumparts.queries.caches import fingerprint
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool

if TYPE_CHECKING:
    from sumparts.queries.vectors import PhraseVectors


def unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)


def collection_means(wv: "PhraseVectors") -> tuple[Array, Array]:
    """The collection's phrases that still have all their words: their numbers, and their means."""
    ids = wv.collection.ids
    rows = lookup.rows_of_phrases(wv, [wv.collection.keys]).values[ids.values]
    whole = np.flatnonzero(~ids.any(rows < 0))
    return whole, phrase_means(lookup.float32_vectors(wv), Ragged(rows, ids.offsets).take(whole))


def nearest_phrases(wv: "PhraseVectors", query: Any, topn: int) -> list[tuple[str, float]]:
    topn, query_text = whole_number("topn", topn, 0), None
    if lookup.is_vector(query):
        vector = lookup.checked_vector(wv, query)
    else:
        tokens = wv.tokens(query)
        vector, query_text = wv.compose(tokens), " ".join(map(str, tokens))

    def unit_means() -> tuple[Array, Array]:
        numbers, means = collection_means(wv)
        return numbers, set_lengths(means, 1)

    numbers, means = wv._caches.get("phrases", unit_means, fingerprint(wv.vectors))
    cosines = means @ unit(vector)
    found = (
        (" ".join(map(str, wv.collection[numbers[row]])), float(cosines[row]))
        for row in highest(cosines, topn + 1)
    )
    return list(islice((pair for pair in found if pair[0] != query_text), topn))


def highest_products(wv: "PhraseVectors", vector: Array, topn: int) -> list[tuple[Key, float]]:
    scores = wv.vectors @ lookup.checked_vector(wv, vector)
    best = highest(scores, whole_number("topn", topn, 0))
    return [(wv.index_to_key[row], float(scores[row])) for row in best]


def most_similar(
    wv: "PhraseVectors", positive: Any, negative: Any, topn: Any, *args: Any, **kwargs: Any
) -> Any:
    left_out = _rows_to_leave_out(wv, [*_ensure_list(positive), *_ensure_list(negative)])
    search = partial(KeyedVectors.most_similar, wv, positive, negative)
    if not (args or kwargs) and _is_short(topn):
        cosines = search(None)
        best = highest(cosines, topn + len(left_out)).tolist()  # quicker than gensim's sort
        if len(best) == topn + len(left_out) and cosines.dtype == np.float32:
            return _pairs(wv, best, cosines[best].tolist(), left_out)[:topn]
    queried = {wv.index_to_key[row] for row in left_out}
    return _leaving_out(queried, topn, lambda more: search(more, *args, **kwargs))


def most_similar_many(
    wv: "PhraseVectors", queries: Any, topn: int, restrict_vocab: int | None, workers: int | None
) -> list[list[tuple[Key, float]]]:
    if isinstance(queries, str) or (lookup.is_vector(queries) and np.ndim(queries) == 1):
        raise TypeError("most_similar_many takes a list of queries. For one, call most_similar.")
    queries, topn = list(queries), whole_number("topn", topn, 0)
    rows = slice(whole_number("restrict_vocab", restrict_vocab, 1) if restrict_vocab else None)
    if not _is_short(topn):
        return [wv.most_similar(one, topn=topn, restrict_vocab=restrict_vocab) for one in queries]
    vectors, left_out = lookup.float32_vectors(wv), []
    directions = np.empty((len(queries), wv.vector_size), np.float32)
    for direction, query in zip(directions, queries, strict=True):
        direction[:], own_rows = _direction_of(wv, query)
        left_out.append(own_rows)
    wv.fill_norms()
    norms = np.asarray(wv.norms, np.float32)[rows]
    scales = 1 / np.where(norms > 0, norms, np.float32("nan"))
    depth = topn + max(map(len, left_out), default=0)
    with Pool(workers) as pool, serial_blas():
        cosines, best = best_products(
            vectors[rows], set_lengths(directions, 1), depth, pool, scales
        )
    found = zip(best.tolist(), cosines.tolist(), left_out, strict=True)
    return [_pairs(wv, *one)[:topn] for one in found]


def _direction_of(wv: "PhraseVectors", query: Any) -> tuple[Array, Collection[int]]:
    """The vector that `most_similar(query)` searches with, and the rows that it leaves out."""
    if isinstance(query, str | int) and (row := wv.key_to_index.get(query)) is not None:
        return wv.vectors[row], [row]
    if lookup.is_vector(query):
        return lookup.checked_vector(wv, query), []
    items = _ensure_list(query)
    weighted = [item if isinstance(item, tuple | list) else (item, 1) for item in items]
    left_out, weights = _rows_to_leave_out(wv, items), np.array([pair[1] for pair in weighted])
    keys = [pair[0] for pair in weighted]
    return wv.get_mean_vector(keys, weights, ignore_missing=False), left_out


def _is_short(topn: Any) -> bool:
    return isinstance(topn, Integral) and 1 <= int(topn) <= MOST_KEPT


def _rows_to_leave_out(wv: "PhraseVectors", items: list[Any]) -> set[int]:
    """Those of a query's keys and of its phrases' words. The query is checked on the way."""
    rows: set[int] = set()
    for item in items:
        key = item[0] if isinstance(item, tuple | list) else item
        if isinstance(key, np.ndarray):
            lookup.checked_vector(wv, key)
        else:
            rows.update(lookup.rows_in_query(wv, key))
    return rows


def _pairs(
    wv: "PhraseVectors", rows: list[int], cosines: list[float], left_out: Collection[int]
) -> list[tuple[Key, float]]:
    keys, found = wv.index_to_key, zip(rows, cosines, strict=True)
    return [(keys[row], cosine) for row, cosine in found if row >= 0 and row not in left_out]


def most_similar_cosmul(
    wv: "PhraseVectors", positive: Any, negative: Any, topn: Any, *args: Any, **kwargs: Any
) -> Any:
    positive, negative = _ensure_list(positive), _ensure_list(negative)
    queried = {
        wv.index_to_key[row]
        for key in [*positive, *negative]
        if not isinstance(key, np.ndarray)
        for row in lookup.rows_in_query(wv, key)
    }
    sides = (
        [
            lookup.checked_vector(wv, key)
            if isinstance(key, np.ndarray)
            else wv.get_vector(key, True)
            for key in keys
        ]
        for keys in (positive, negative)
    )
    search = partial(KeyedVectors.most_similar_cosmul, wv, *sides)
    return _leaving_out(queried, topn, lambda more: search(more, *args, **kwargs))


def _leaving_out(words: set[Key], topn: Any, search: Callable[[Any], Any]) -> Any:
    if topn is None or topn < 1:
        return search(topn)
    found = search(topn + len(words))
    return [pair for pair in found if pair[0] not in words][:topn] if words else found


def distances(wv: "PhraseVectors", query: Any, other_keys: Iterable[Any]) -> Array:
    others = [wv.get_vector(key) for key in other_keys]
    vector = lookup.checked_vector(wv, query if lookup.is_vector(query) else wv.get_vector(query))
    return 1 - wv.cosine_similarities(vector, np.array(others) if others else wv.vectors)


def closer_than(wv: "PhraseVectors", key: Any, other: Any) -> list[Key]:
    from_key, queried = wv.distances(key), lookup.rows_in_query(wv, key)
    row = lookup.find_row(wv, other)
    limit = wv.distances(key, [other])[0] if row is None else from_key[row]
    return [wv.index_to_key[row] for row in np.flatnonzero(from_key < limit) if row not in queried]
