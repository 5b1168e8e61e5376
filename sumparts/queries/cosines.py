"""`CosineVectors`: what the vectors of words, terms and documents have in common."""

import copy
import math
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce, wraps
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.keyedvectors import _ensure_list

from sumparts import _fast
from sumparts.arrays import Array, Key, set_lengths, slices
from sumparts.learning.retrieval import MOST_KEPT, best_products, highest
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.guard import publishing, reads
from sumparts.runtime.pool import Pool
from sumparts.text.columns import column_values
from sumparts.text.keys import find_id

_NUMBERS_PER_TASK = 1 << 22  # fewer are read before a thread has started


def unit(vector: Array) -> Array:
    wide = vector.astype(np.float64)  # whose square neither overflows nor vanishes
    return vector / (math.sqrt(wide.dot(wide)) or 1)


def cosines_to(vector: Array, vectors: Array) -> Array:
    """Each row's cosine to `vector`, or minus infinity where either is all zeros."""
    direction = np.ascontiguousarray(unit(vector), np.float32)
    if direction.shape != vectors.shape[1:]:
        raise ValueError(f"A vector of shape {vector.shape} doesn't fit rows of {vectors.shape}.")
    if not np.count_nonzero(direction):
        return np.full(len(vectors), -np.inf, np.float32)
    cosines = np.empty(len(vectors), np.float32)

    def measure(rows: slice) -> None:
        _fast.row_cosines(np.ascontiguousarray(vectors[rows], np.float32), direction, cosines[rows])

    if vectors.size <= 2 * _NUMBERS_PER_TASK:
        measure(slice(None))
    else:
        with Pool(-1) as pool:
            pool.run(measure, slices(len(vectors), max(1, _NUMBERS_PER_TASK // len(direction))))
    return cosines


def best_rows(scores: Array, topn: int, left_out: Collection[int] = ()) -> list[int]:
    """The rows with the highest scores, but for those that have none."""
    best = highest(scores, topn + len(left_out))
    return [row for row in best[scores[best] > -np.inf].tolist() if row not in left_out][:topn]


def _or_zero(scores: Array) -> Array:
    return np.where(scores > -np.inf, scores, np.float32(0))


def as_list(query: Any) -> list[Any]:
    """One side of a query. An id may come as a float."""
    return [query] if isinstance(query, float | np.floating) else list(_ensure_list(query))


def is_vector(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return query.dtype.kind == "f"
    return isinstance(query, list) and bool(query) and isinstance(query[0], float | np.floating)


def checked_vector(kv: KeyedVectors, vector: Any) -> Array:
    if isinstance(vector, str):
        raise TypeError(
            f"Expected a vector, not the text {vector!r:.60}. Call compose on it first."
        )
    vector = np.asarray(vector, np.float32)
    if vector.shape != (kv.vector_size,):
        raise ValueError(
            f"Expected a vector of size {kv.vector_size}, not an array of shape {vector.shape}."
        )
    if not np.isfinite(vector).all():
        raise ValueError("The vector holds NaN or infinity.")
    return vector


def _published(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def change(self: KeyedVectors, *args: Any, **kwargs: Any) -> Any:
        with publishing(self):
            return method(self, *args, **kwargs)

    return change


def _on_a_copy(method: Callable[..., Any]) -> Callable[..., Any]:
    """gensim's evaluations swap `key_to_index` while they run, which other threads would see."""

    @wraps(method)
    def evaluate(self: KeyedVectors, *args: Any, **kwargs: Any) -> Any:
        return method(copy.copy(self), *args, **kwargs)

    return reads(evaluate)


class NamingGensim(type):
    """BERTopic and KeyBERT look for "gensim" in `str(type(model))`, and else use a transformer."""

    def __repr__(cls) -> str:
        return f"<class '{cls.__module__}.{cls.__qualname__}', for gensim>"


class CosineVectors(KeyedVectors, metaclass=NamingGensim):
    """gensim's `KeyedVectors`, with cosines that are always those of the rows as they are now.

    A row of zeros means that nothing is known of its key. It has no neighbours, it is nobody's
    neighbour, and its similarity to anything is 0. Any thread may query while another calls a
    method that makes a change.
    """

    vectors: Array
    index_to_key: list[Any]
    key_to_index: dict[Any, int]
    expandos: dict[str, Array]

    @property
    def norms(self) -> Array:
        """The rows' lengths. They are measured at each use, so no edit can leave them behind."""
        vectors = self.vectors
        wide = np.promote_types(vectors.dtype, np.float32)
        return np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=wide))

    @norms.setter
    def norms(self, _: Any) -> None:
        """gensim's methods assign them."""

    def fill_norms(self, force: bool = False) -> None:
        """As in gensim, but never needed."""

    def __getitem__(self, keys: Any) -> Array:
        if isinstance(keys, str) or not isinstance(keys, Iterable):
            return self.get_vector(keys)
        return self._stacked(keys)

    @reads
    def _stacked(self, keys: Iterable[Any]) -> Array:
        return np.vstack([self.get_vector(key) for key in keys])

    @reads
    def get_vector(self, key: Any, norm: bool = False) -> Array:
        """As in gensim."""
        return self._row(self.get_index(key), norm)

    def _row(self, row: int, norm: bool) -> Array:
        vector = unit(self.vectors[row]) if norm else self.vectors[row]
        vector.setflags(write=False)
        return vector

    @reads
    def get_normed_vectors(self) -> Array:
        """As in gensim. A row of zeros stays so."""
        lengths = self.norms[:, None]
        return self.vectors / np.where(lengths > 0, lengths, 1)

    # Searching

    def _rows_in_query(self, key: Any) -> list[int]:
        """What is left out of the neighbours of `key`."""
        return [self.get_index(key)]

    def _parts_of(self, positive: Any, negative: Any) -> tuple[list[tuple[Array, Any]], set[int]]:
        """A query's vectors, each with its weight, and the rows that it leaves out."""
        parts, left_out = [], set()
        for sign, side in ((1, positive), (-1, negative)):
            for item in as_list(side):
                key, weight = item if isinstance(item, tuple | list) else (item, sign)
                if isinstance(key, np.ndarray):
                    parts.append((checked_vector(self, key), weight))
                else:
                    parts.append((self.get_vector(key, norm=True), weight))
                    left_out.update(self._rows_in_query(key))
        if not parts:
            raise ValueError("The query is empty. Give a key or a vector.")
        return parts, left_out

    def _direction_of(self, positive: Any, negative: Any = None) -> tuple[Array, set[int]]:
        parts, left_out = self._parts_of(positive, negative)
        return reduce(np.add, [weight * vector for vector, weight in parts]), left_out

    def _ranked(self, scores: Array, topn: Any, left_out: Collection[int], first: int = 0) -> Any:
        """`scores` are of the rows from `first` on. As in gensim, topn=None asks for them all."""
        if topn is None:
            return _or_zero(scores)
        best = best_rows(scores, max(0, topn), {row - first for row in left_out})
        keys = [self.index_to_key[first + row] for row in best]
        return list(zip(keys, scores[best].tolist(), strict=True))

    def _row_of_candidate(self, key: Any) -> int | None:
        return self.key_to_index.get(find_id(key, self.key_to_index))

    def _rows_to_search(self, candidates: Any, within: slice = slice(None)) -> Array:
        """The rows of those `candidates` that are keys, in order. None stands for every key."""
        first, stop, _ = within.indices(len(self))
        if candidates is None:
            return np.arange(first, stop)
        if isinstance(candidates, str | bytes) or not isinstance(candidates, Iterable):
            raise TypeError(f"candidates must be a list of keys, such as [{candidates!r:.40}].")
        keys = list(column_values(candidates))
        if any(isinstance(key, bool | np.bool_) for key in keys):
            raise TypeError("candidates must be the keys themselves, not a mask. Pass ids[mask].")
        found = [row for row in map(self._row_of_candidate, keys) if row is not None]
        rows = np.unique(np.array(found, np.int64))
        return rows[(rows >= first) & (rows < stop)]

    def _slices(self, count: int) -> Iterable[slice]:
        """How `count` rows are worked through. Vectors that may not fit in memory take several."""
        return slices(count, max(1, count))

    def _blocks(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Some of the ordered `rows` at a time, and their vectors."""
        for part in self._slices(len(rows)):
            some = rows[part]
            is_run = some[-1] - some[0] == len(some) - 1
            vectors = self.vectors[slice(some[0], some[-1] + 1) if is_run else some]
            yield some, np.ascontiguousarray(vectors, np.float32)

    def _cosines_among(self, direction: Array, rows: Array) -> Array:
        """A cosine for every key, which is minus infinity outside `rows`."""
        cosines = np.full(len(self), -np.inf, np.float32)
        for some, vectors in self._blocks(rows):
            cosines[some] = cosines_to(direction, vectors)
        return cosines

    def _nearest_rows(self, directions: Array, depth: int, rows: Array, pool: Pool) -> list[Any]:
        """For each direction, up to `depth` pairs of one of `rows` and its cosine, best first."""
        if not 1 <= depth <= MOST_KEPT:
            every = (self._cosines_among(direction, rows) for direction in directions)
            return [[(row, float(one[row])) for row in best_rows(one, depth)] for one in every]
        units = set_lengths(np.array(directions, np.float32), 1)
        cosines, best = units[:, :0], np.zeros((len(units), 0), np.int64)
        for some, vectors in self._blocks(rows):
            lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
            scales = 1 / np.where(lengths > 0, lengths, np.float32("nan"))  # never among the best
            with serial_blas():
                products, places = best_products(vectors, units, depth, pool, scales)
            cosines = np.hstack([cosines, products])
            best = np.hstack([best, np.where(places < 0, -1, some[places])])
            if best.shape[1] > depth:
                order = np.argsort(-cosines, kind="stable")[:, :depth]
                cosines, best = (np.take_along_axis(both, order, 1) for both in (cosines, best))
        best[~units.any(axis=1)] = -1
        found = map(zip, best.tolist(), cosines.tolist())
        return [[pair for pair in pairs if pair[0] >= 0] for pairs in found]

    @reads
    def most_similar(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: Any = 10,
        clip_start: int = 0,
        clip_end: int | None = None,
        restrict_vocab: int | None = None,
        indexer: Any = None,
        candidates: Iterable[Key] | None = None,
    ) -> Any:
        """As in gensim. The query's own keys, and its phrases' words, are left out.

        With `candidates`, only those keys are searched. Unknown ones are ignored.
        """
        direction, left_out = self._direction_of(positive, negative)
        rows = slice(0, restrict_vocab) if restrict_vocab else slice(clip_start, clip_end or None)
        if candidates is not None:
            cosines = self._cosines_among(direction, self._rows_to_search(candidates, rows))
            return self._ranked(cosines, topn, left_out)
        if indexer is not None and topn and direction.any():
            queried = {self.index_to_key[row] for row in left_out}
            found = indexer.most_similar(unit(direction), topn + len(queried))
            return [pair for pair in found if pair[0] not in queried][:topn]
        return self._ranked(cosines_to(direction, self.vectors[rows]), topn, left_out, rows.start)

    @reads
    def most_similar_cosmul(
        self,
        positive: Any = None,
        negative: Any = None,
        topn: Any = 10,
        restrict_vocab: int | None = None,
    ) -> Any:
        """As in gensim. The query's own keys, and its phrases' words, are left out."""
        parts, left_out = self._parts_of(positive, negative)
        vectors = self.vectors[: restrict_vocab or None]
        cosines = np.array([cosines_to(vector, vectors) for vector, _ in parts])
        shifted, is_positive = (1 + _or_zero(cosines)) / 2, np.array([w > 0 for _, w in parts])
        scores = shifted[is_positive].prod(axis=0) / (shifted[~is_positive].prod(axis=0) + 1e-6)
        scores[cosines.max(axis=0) == -np.inf] = -np.inf
        return self._ranked(scores, topn, left_out)

    @staticmethod
    def cosine_similarities(vector_1: Array, vectors_all: Array) -> Array:
        """As in gensim."""
        return _or_zero(cosines_to(np.asarray(vector_1), np.asarray(vectors_all)))

    @reads
    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> Array:
        """As in gensim."""
        others = [self.get_vector(key) for key in other_words]
        vector = word_or_vector if is_vector(word_or_vector) else self.get_vector(word_or_vector)
        rows = np.array(others) if others else self.vectors
        return 1 - self.cosine_similarities(checked_vector(self, vector), rows)

    @reads
    def closer_than(self, key1: Any, key2: Any) -> list[Key]:
        """As in gensim."""
        vector, queried = self.get_vector(key1), self._rows_in_query(key1)
        limit = cosines_to(vector, self.get_vector(key2)[None])
        closer = np.flatnonzero(cosines_to(vector, self.vectors) > limit).tolist()
        return [self.index_to_key[row] for row in closer if row not in queried]

    @reads
    def most_similar_to_given(self, key1: Any, keys_list: list[Any]) -> Any:
        """As in gensim."""
        return keys_list[int(cosines_to(self.get_vector(key1), self[keys_list]).argmax())]

    get_mean_vector = reads(KeyedVectors.get_mean_vector)
    get_vecattr = reads(KeyedVectors.get_vecattr)
    n_similarity = reads(KeyedVectors.n_similarity)
    rank_by_centrality = reads(KeyedVectors.rank_by_centrality)
    relative_cosine_similarity = reads(KeyedVectors.relative_cosine_similarity)
    similarity = reads(KeyedVectors.similarity)
    vectors_for_all = reads(KeyedVectors.vectors_for_all)
    wmdistance = reads(KeyedVectors.wmdistance)
    evaluate_word_analogies = _on_a_copy(KeyedVectors.evaluate_word_analogies)
    evaluate_word_pairs = _on_a_copy(KeyedVectors.evaluate_word_pairs)

    # Changing

    def _unshare(self) -> None:
        """gensim writes into these, and a change that fails must leave the old ones whole."""
        self.index_to_key, self.key_to_index = list(self.index_to_key), dict(self.key_to_index)
        self.expandos = dict(self.expandos)

    def add_vectors(self, keys: Any, weights: Any, *args: Any, **kwargs: Any) -> None:
        """As in gensim. New keys get a count of zero."""
        with publishing(self):
            self._unshare()
            super().add_vectors(keys, weights, *args, **kwargs)
            self.allocate_vecattrs()

    def sort_by_descending_frequency(self) -> None:
        """As in gensim."""
        with publishing(self):
            self._unshare()
            super().sort_by_descending_frequency()

    def unit_normalize_all(self) -> None:
        """As in gensim. A row of zeros stays so."""
        with publishing(self):
            self.vectors = self.get_normed_vectors().astype(self.vectors.dtype, copy=False)

    add_vector = _published(KeyedVectors.add_vector)
    resize_vectors = _published(KeyedVectors.resize_vectors)
    set_vecattr = _published(KeyedVectors.set_vecattr)
