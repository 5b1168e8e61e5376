"""`PhraseVectors`: gensim's `KeyedVectors`, in which a phrase works wherever a key does."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.keyedvectors import _ensure_list

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged, set_lengths
from sumparts.learning.ranking import phrase_means
from sumparts.learning.retrieval import highest
from sumparts.limits import real_number, whole_number
from sumparts.phrases.collection import PhraseCollection, PhraseList
from sumparts.queries import export
from sumparts.queries.filling import fill
from sumparts.queries.recovery import WhitenedVectors
from sumparts.runtime.files import PathLike
from sumparts.runtime.pool import Pool
from sumparts.runtime.saving import replacing
from sumparts.text.tokenizer import PAPER, Tokenizer, join_known, split_query

Phrase = str | Sequence[Key]

_PHRASES_PER_TASK = 4_096


class PhraseVectors(KeyedVectors):
    """Word vectors that also answer for phrases, by the mean of their words.

    A phrase is a string, or a list of tokens where a method takes one phrase. A stored key always
    wins over splitting. If `tokenizes` is set, as it is after training on `RawText`, strings are
    tokenised as that corpus was.
    """

    vectors: Array

    def __init__(self, vector_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__(vector_size, *args, **kwargs)
        self.tokenizer: Tokenizer | None = None
        self.collection = PhraseCollection.empty()
        self._caches: dict[Any, tuple[Any, Any, Any]] = {}

    @classmethod
    def from_keyedvectors(
        cls, kv: KeyedVectors, phrases: Iterable[Phrase] | None = None
    ) -> "PhraseVectors":
        """A copy of anyone's vectors with these helpers, and `phrases` as its collection."""
        if not isinstance(kv, KeyedVectors):
            raise TypeError(f"expected KeyedVectors, such as model.wv, not {type(kv).__name__}")
        result = cls(kv.vector_size)
        attributes = {name: np.array(values) for name, values in kv.expandos.items()}
        fill(result, kv.index_to_key, np.array(kv.vectors, np.float32, order="C"), attributes)
        if isinstance(kv, PhraseVectors):
            result.tokenizer, result.collection = kv.tokenizer, kv.collection
        if phrases is not None:
            given = PhraseList.of(phrases, "phrases")
            result.collection = given.collection(list(kv.index_to_key), result.tokenizer)
        return result

    @property
    def tokenizes(self) -> bool:
        """Whether strings are tokenised as raw text, and not only split at white space."""
        return self.tokenizer is not None

    @tokenizes.setter
    def tokenizes(self, wanted: bool) -> None:
        self.tokenizer = (self.tokenizer or PAPER) if wanted else None

    # Keys and phrases

    def tokens(self, phrase: Phrase) -> list[Key]:
        """The tokens that a phrase stands for, known or not."""
        if isinstance(phrase, str):
            tokens = split_query(phrase, self.key_to_index, self.tokenizer)
            if not all(map(self.key_to_index.__contains__, tokens)) and self._has_spaced_keys():
                tokens = join_known(tokens, self.key_to_index)
            stored = " ".join(map(str, tokens))
            return [stored] if len(tokens) > 1 and stored in self.key_to_index else tokens
        if isinstance(phrase, Integral):
            return [int(phrase)]
        if isinstance(phrase, bytes) or not isinstance(phrase, Iterable):
            raise TypeError(f"a phrase is a string or a list of tokens, not {phrase!r:.60}")
        return list(phrase)

    def _has_spaced_keys(self) -> bool:
        return self._cached("spaced", lambda: any(" " in str(key) for key in self.index_to_key))

    def _find(self, key: Any) -> int | None:
        if isinstance(key, str):
            tokens = self.tokens(key)
            return self.key_to_index.get(tokens[0]) if len(tokens) == 1 else None
        if not isinstance(key, Integral):
            return None
        if key in self.key_to_index:
            return self.key_to_index[key]
        # gensim takes any integer for a row, which is safe only while no key is an integer.
        named = self._cached("named", lambda: all(isinstance(k, str) for k in self.index_to_key))
        return int(key) if named and 0 <= int(key) < len(self) else None

    def _own_rows(self, key: Any) -> list[int]:
        """The row of a key, or those of a phrase's words."""
        if (row := self._find(key)) is not None:
            return [row]
        if not isinstance(key, str):
            raise KeyError(f"{key!r} is not in the vocabulary")
        return self._index([key], ignore_missing=False).values.tolist()

    def get_index(self, key: Any, default: int | None = None) -> int:
        row = self.key_to_index.get(key)
        row = self._find(key) if row is None else row
        if row is None and default is None:
            raise KeyError(f"{key!r} is not in the vocabulary")
        return default if row is None else row  # type: ignore[return-value]

    def __contains__(self, key: Any) -> bool:
        if isinstance(key, str) and key not in self.key_to_index:
            tokens = self.tokens(key)
            return bool(tokens) and all(token in self.key_to_index for token in tokens)
        return self._find(key) is not None

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        if not isinstance(key, str) or self.has_index_for(key):
            return super().get_vector(key, norm)
        mean = self.compose(key)
        return _unit(mean) if norm else mean

    # Composing

    def compose(
        self,
        phrase: Phrase,
        weighting: str | None = None,
        ignore_missing: bool = False,
        sif_a: float = 1e-3,
    ) -> Array:
        """The plain mean of a phrase's words (eq. 7).

        ``weighting="sif"`` first multiplies each by a / (a + p(w)), which suits sentences. An
        unknown word is a `KeyError`, unless `ignore_missing` is set and some word is known.
        """
        phrase = phrase if isinstance(phrase, str) else self.tokens(phrase)
        ids = self._index([phrase], ignore_missing)
        if not len(ids.values):
            self._index([phrase], ignore_missing=False)  # raises, with the cause
        return phrase_means(self._dense, ids, self._weights(weighting, sif_a))[0]

    def compose_many(
        self,
        phrases: Iterable[Phrase],
        weighting: str | None = None,
        ignore_missing: bool = False,
        sif_a: float = 1e-3,
        workers: int | None = None,
    ) -> Array:
        """`compose` for many phrases, as rows of one array, in compiled code on `workers` threads.

        With `ignore_missing`, a phrase with no known word gets a row of zeros.
        """
        if isinstance(phrases, str):
            raise TypeError("compose_many takes a list of phrases; for one phrase, call compose")
        phrases = phrases if isinstance(phrases, list) else list(phrases)
        vectors, weights = self._dense, self._weights(weighting, sif_a)
        means = np.empty((len(phrases), self.vector_size), np.float32)

        def tasks() -> Iterator[tuple[Ragged, Array]]:
            for start in range(0, len(phrases), _PHRASES_PER_TASK):
                rows = slice(start, start + _PHRASES_PER_TASK)
                yield self._index(phrases[rows], ignore_missing), means[rows]

        def average(task: tuple[Ragged, Array]) -> None:
            _fast.mean_rows(vectors, task[0].values, task[0].offsets, weights, task[1])

        with Pool(workers if len(phrases) > _PHRASES_PER_TASK else 1) as pool:
            pool.run(average, tasks())
        return means

    def _index(self, phrases: list[Any], ignore_missing: bool) -> Ragged:
        tokens = [phrase if type(phrase) is list else self.tokens(phrase) for phrase in phrases]
        ids = Ragged(*_fast.index_phrases(tokens, self.key_to_index, len(self.vectors)))
        missing = np.flatnonzero(ids.values < 0)
        if ignore_missing:
            return Ragged(
                ids.values[ids.values >= 0], ids.offsets - missing.searchsorted(ids.offsets)
            )
        if len(missing):
            row = int(ids.offsets.searchsorted(missing[0], "right")) - 1
            word = tokens[row][missing[0] - ids.offsets[row]]
            raise KeyError(f"{word!r} is not in the vocabulary")
        if not ids.lengths.all():
            raise ValueError("the phrase is empty")
        return ids

    def _weights(self, weighting: str | None, a: float) -> Array | None:
        if weighting is None:
            return None
        if weighting != "sif":
            raise ValueError(f"weighting must be None or 'sif', not {weighting!r}")
        a = real_number("sif_a", a, positive=True)
        return self._cached(("sif", a), lambda: (a / (a + self._shares())).astype(np.float32))

    def _shares(self) -> Array:
        """p(w). Vectors from a word2vec file have only ranks, so Zipf's law stands in."""
        counts, known = np.zeros(len(self.vectors)), self.expandos.get("count", [])[: len(self)]
        counts[: len(known)] = known
        ranks = np.arange(1, len(counts) + 1)
        if not counts.any() or (len(counts) > 20 and np.array_equal(counts, ranks[::-1])):
            warnings.warn("no word counts, so frequencies are estimated from rank", stacklevel=2)
            counts = 1 / ranks
        return counts / counts.sum()

    # Searching

    @property
    def phrases(self) -> list[tuple[Key, ...]]:
        """The phrase collection as tuples of tokens, most frequent first."""
        return self.collection.tuples

    def most_similar_phrases(
        self, phrase_or_vector: Phrase | Array, topn: int = 10
    ) -> list[tuple[str, float]]:
        """The collection's nearest phrases, as ``(phrase, cosine)``, without the query itself."""
        topn, own = whole_number("topn", topn, 0), None
        if _is_vector(phrase_or_vector):
            query = self._checked(phrase_or_vector)
        else:
            own = tuple(self.tokens(phrase_or_vector))  # type: ignore[arg-type]
            query = self.compose(own)
        cosines = self._cached("phrases", self._unit_phrases) @ _unit(query)
        found = ((self.collection[row], cosines[row]) for row in highest(cosines, topn + 1))
        others = ((" ".join(map(str, words)), float(c)) for words, c in found if words != own)
        return list(islice(others, topn))

    def _unit_phrases(self) -> Array:
        ids = self.collection.ids
        rows = self._index([self.collection.keys], False).values if len(ids) else ids.values
        return set_lengths(phrase_means(self._dense, Ragged(rows[ids.values], ids.offsets)), 1)

    def retrieve_words(self, vector: Array, topn: int = 10) -> list[tuple[Key, float]]:
        """The words with the highest dot product, as ``(word, product)``: the paper's retrieval."""
        scores = self.vectors @ self._checked(vector)
        best = highest(scores, whole_number("topn", topn, 0))
        return [(self.index_to_key[row], float(scores[row])) for row in best]

    def decompose(self, vector: Array, n_words: int | None = None) -> list[Key]:
        """The words whose mean is `vector`, repeats included, by sparse recovery.

        Without `n_words` it is the shortest such list. For a vector that is no exact mean, it is
        the nearest one found.
        """
        if n_words is not None:
            n_words = whole_number("n_words", n_words, 1, 10_000)
        if not (vector := self._checked(vector)).any():
            raise ValueError("a vector of zeros has no words")
        dictionary = self._cached("dictionary", lambda: WhitenedVectors(self._dense))
        return [self.index_to_key[row] for row in dictionary.recover(vector, n_words)]

    def _checked(self, vector: Any) -> Array:
        if isinstance(vector, str):
            raise TypeError(f"expected a vector, not the text {vector!r}; compose it first")
        vector = np.asarray(vector, np.float32)
        if vector.shape != (self.vector_size,):
            raise ValueError(f"expected a vector of size {self.vector_size}, not {vector.shape}")
        if not np.isfinite(vector).all():
            raise ValueError("the vector holds NaN or infinity")
        return vector

    # gensim's queries that need more than `get_vector` to take phrases

    def most_similar(
        self, positive: Any = None, negative: Any = None, topn: Any = 10, *args: Any, **kwargs: Any
    ) -> Any:
        """As in gensim, by cosine. A key may be a phrase, whose own words are then left out."""
        # gensim leaves out stored keys itself.
        own = {word for words in self._own_words(positive, negative) if words[1:] for word in words}
        search = partial(super().most_similar, positive, negative)
        return _leaving_out(own, topn, lambda more: search(more, *args, **kwargs))

    def most_similar_cosmul(
        self, positive: Any = None, negative: Any = None, topn: Any = 10, *args: Any, **kwargs: Any
    ) -> Any:
        own = {word for words in self._own_words(positive, negative) for word in words}
        sides = (
            [key if isinstance(key, np.ndarray) else self.get_vector(key, True) for key in keys]
            for keys in (_ensure_list(positive), _ensure_list(negative))
        )
        search = partial(super().most_similar_cosmul, *sides)
        return _leaving_out(own, topn, lambda more: search(more, *args, **kwargs))

    def _own_words(self, positive: Any, negative: Any) -> Iterator[list[Key]]:
        """The words of each key in a query, which is checked on the way."""
        for item in [*_ensure_list(positive), *_ensure_list(negative)]:
            key = item[0] if isinstance(item, tuple | list) else item
            if isinstance(key, np.ndarray):
                self._checked(key)
            else:
                yield [self.index_to_key[row] for row in self._own_rows(key)]

    def distances(self, word_or_vector: Any, other_words: Iterable[Any] = ()) -> Array:
        others = [self.get_vector(key) for key in other_words]
        query = word_or_vector if _is_vector(word_or_vector) else self.get_vector(word_or_vector)
        vectors = np.array(others) if others else self.vectors
        return 1 - self.cosine_similarities(self._checked(query), vectors)

    def closer_than(self, key1: Any, key2: Any) -> list[Key]:
        distances, own, other = self.distances(key1), self._own_rows(key1), self._find(key2)
        limit = self.distances(key1, [key2])[0] if other is None else distances[other]
        return [
            self.index_to_key[row] for row in np.flatnonzero(distances < limit) if row not in own
        ]

    # Caches

    def _cached(self, name: Any, make: Callable[[], Any]) -> Any:
        """gensim marks a change of the vectors by dropping or refilling `norms`."""
        self.fill_norms()
        vectors, norms, value = self._caches.get(name, (None, None, None))
        if vectors is not self.vectors or norms is not self.norms:
            value = make()
            self._caches[name] = self.vectors, self.norms, value
        return value

    def forget_caches(self) -> None:
        """Call this after changing `vectors` in place."""
        self.norms, self._caches = None, {}

    @property
    def _dense(self) -> Array:
        if self.vectors.shape[1:] != (self.vector_size,):
            raise ValueError(
                f"vectors has shape {self.vectors.shape}, not {self.vector_size} columns"
            )
        return np.ascontiguousarray(self.vectors, np.float32)

    def add_vectors(self, *args: Any, **kwargs: Any) -> None:
        if not self.vectors.flags.writeable:
            self.vectors = np.array(self.vectors)
        super().add_vectors(*args, **kwargs)
        self.allocate_vecattrs()
        self.forget_caches()

    def add_vector(self, key: Any, vector: Array) -> int:
        self.forget_caches()
        return super().add_vector(key, vector)

    def sort_by_descending_frequency(self) -> None:
        super().sort_by_descending_frequency()
        self.forget_caches()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_caches": {}}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update({"tokenizer": None} | state)
        if self.__dict__.pop("tokenizes", False):  # release 0.1 had one tokeniser
            self.tokenizer = PAPER

    # Leaving

    def to_keyedvectors(self, phrases: bool = False, delimiter: str = "_") -> KeyedVectors:
        """Plain gensim vectors, which load where sumparts is absent.

        With `phrases`, the collection is added, its words joined by `delimiter`, as are stored
        keys with spaces. Where that is already a word, the word wins, with a warning.
        """
        keys, vectors = list(self.index_to_key), self.vectors
        attributes = dict(self.expandos)
        if phrases and len(self.collection):
            keys += [" ".join(map(str, phrase)) for phrase in self.phrases]
            vectors = np.concatenate([vectors, self.compose_many(self.phrases)])
            counts = attributes.get("count", np.zeros(len(self), np.int64))
            attributes = {"count": np.concatenate([counts, self.collection.counts])}
        return export.plain_vectors(keys, vectors, attributes, delimiter)

    def save_word2vec_format(self, fname: Any, *args: Any, **kwargs: Any) -> None:
        """As in gensim, but atomic, with spaces in keys joined by ``delimiter="_"``."""
        plain = self.to_keyedvectors(delimiter=kwargs.pop("delimiter", "_"))
        export.save_word2vec(plain, fname, *args, **kwargs)

    def save(self, fname_or_handle: PathLike | Any, *args: Any, **kwargs: Any) -> None:
        """gensim's pickle, written atomically. It needs sumparts to load."""
        if not export.is_local(fname_or_handle):
            return super().save(fname_or_handle, *args, **kwargs)
        with replacing(fname_or_handle) as draft:
            return super().save(draft, *args, **kwargs)

    @classmethod
    def load(cls, fname: PathLike, mmap: str | None = None) -> Any:
        return super().load(os.fspath(fname), mmap)


def _leaving_out(words: set[Key], topn: Any, search: Callable[[Any], Any]) -> Any:
    if topn is None or topn < 1:
        return search(topn)
    found = search(topn + len(words))
    return [pair for pair in found if pair[0] not in words][:topn] if words else found


def _is_vector(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return query.dtype.kind == "f"
    return isinstance(query, list) and bool(query) and isinstance(query[0], float | np.floating)


def _unit(vector: Array) -> Array:
    return vector / (np.linalg.norm(vector) or 1)
