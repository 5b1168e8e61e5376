"""The words and phrases that are nearest to a query."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.keyedvectors import _ensure_list

from sumparts.arrays import Array, Key, Ragged, set_lengths
from sumparts.learning.ranking import phrase_means
from sumparts.learning.retrieval import highest
from sumparts.limits import whole_number
from sumparts.queries import lookup
from sumparts.queries.caches import fingerprint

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
    queried = {word for words in _query_words(wv, positive, negative) for word in words}
    search = partial(KeyedVectors.most_similar, wv, positive, negative)
    return _leaving_out(queried, topn, lambda more: search(more, *args, **kwargs))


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


def _query_words(wv: "PhraseVectors", positive: Any, negative: Any) -> Iterator[list[Key]]:
    """The words of each phrase in a query, which is checked on the way. gensim itself leaves out
    a key that has a row."""
    for item in [*_ensure_list(positive), *_ensure_list(negative)]:
        key = item[0] if isinstance(item, tuple | list) else item
        if isinstance(key, np.ndarray):
            lookup.checked_vector(wv, key)
        elif not wv.has_index_for(key):
            yield [wv.index_to_key[row] for row in lookup.rows_in_query(wv, key)]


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
