"""`PhraseVectors`: gensim's `KeyedVectors`, in which a phrase works wherever a key does."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.phrases.collection import PhraseList
from sumparts.queries import (
    composing,
    export,
    locks,
    lookup,
    pickling,
    recovery,
    searching,
    unknown_words,
)
from sumparts.queries.caches import Caches
from sumparts.queries.cosines import unit
from sumparts.queries.filling import fill
from sumparts.queries.lookup import Phrase, TokenVectors
from sumparts.queries.storable import StorableVectors
from sumparts.runtime.guard import publishing, reads


class PhraseVectors(TokenVectors, StorableVectors):
    """Word vectors that also answer for phrases, by the mean of their words.

    This is the class of `model.wv`. It has every method of gensim's `KeyedVectors`, and a phrase
    works wherever a key does. A phrase is a string, or a list of tokens where a method takes one
    phrase. A string that is a key is never split. After training on `RawText`, other strings are
    tokenised as that corpus was. A word that never occurs near another has a vector of zeros: it
    has no neighbours, and is nobody's neighbour.

    Args:
        vector_size: The number of dimensions.
        *args: As for `KeyedVectors`.
        **kwargs: As for `KeyedVectors`.

    Attributes:
        unknown_words: What a word that is not a key gets. With `"error"`, the default, it is a
            `KeyError` that suggests near spellings. With `"spell"` it is a vector from the word's
            spelling. Then, as with FastText, every word is `in` these vectors, and `key_to_index`
            tells which were trained. Vectors that have no spelling model learn one when it is
            first needed, and warn if spelling says little about them.

    Example:
        >>> wv = PhraseVectors(2)
        >>> wv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
        >>> wv["red wine"].tolist()
        [0.5, 0.5]
    """

    @classmethod
    def from_keyedvectors(
        cls, kv: KeyedVectors, phrases: Iterable[Phrase] | None = None
    ) -> "PhraseVectors":
        """Copy any gensim vectors, so that they answer for phrases.

        Args:
            kv: The vectors, such as `word2vec.wv`.
            phrases: The phrases for `most_similar_phrases` to search.

        Returns:
            The copy.

        Raises:
            TypeError: If `kv` is not a `KeyedVectors`.

        Example:
            >>> kv = KeyedVectors(2)
            >>> kv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
            >>> PhraseVectors.from_keyedvectors(kv, ["red wine"]).phrases
            [('red', 'wine')]
        """
        if not isinstance(kv, KeyedVectors):
            raise TypeError(f"Expected KeyedVectors, such as model.wv, not {type(kv).__name__}.")
        result = cls(kv.vector_size)
        attributes = {name: np.array(values) for name, values in kv.expandos.items()}
        fill(result, kv.index_to_key, np.array(kv.vectors, np.float32, order="C"), attributes)
        if "vectors_lockf" in vars(kv):
            result.vectors_lockf = np.array(kv.vectors_lockf)
        if isinstance(kv, PhraseVectors):
            result.tokenizer, result.collection = kv.tokenizer, kv.collection
            result.whole_keys = kv.whole_keys
            result.spelling, result.ngram_settings = kv.spelling, kv.ngram_settings
            result.unknown_words = kv.unknown_words
        if phrases is not None:
            given = PhraseList.of(phrases, "phrases")
            result.collection = given.collection(list(kv.index_to_key), result.tokenizer)
        return result

    @property
    def phrases(self) -> list[tuple[Key, ...]]:
        """The phrases that the model collected, as tuples of tokens, most frequent first."""
        return self.collection.tuples

    # Keys and phrases

    def get_index(self, key: Any, default: int | None = None) -> int:
        """As in gensim. A string that is no key is tokenised first."""
        row = self.key_to_index.get(key)
        row = lookup.find_row(self, key) if row is None else row
        if row is None and default is None:
            raise unknown_words.not_a_key(self, key)
        return default if row is None else row  # type: ignore[return-value]

    def _row_of_candidate(self, key: Any) -> int | None:
        return super()._row_of_candidate(key) if self.whole_keys else lookup.find_row(self, key)

    @reads
    def __contains__(self, key: Any) -> bool:
        if isinstance(key, str) and key not in self.key_to_index:
            return all(lookup.has_vector(self, token) for token in self.tokens(key) or [key])
        return lookup.find_row(self, key) is not None

    @reads
    def get_vector(self, key: Any, norm: bool = False) -> Array:
        """As in gensim. A phrase gets the mean of its words."""
        if not isinstance(key, str) or key in self.key_to_index or self.has_index_for(key):
            return self._row(self.get_index(key), norm)
        is_blank_token = self.unknown_words == "spell" and not self.tokens(key)
        mean = self.compose([key] if is_blank_token else key)
        return unit(mean) if norm else mean

    @reads
    def compose(
        self,
        phrase: Phrase,
        weighting: str | None = None,
        ignore_missing: bool = False,
        sif_a: float = 1e-3,
    ) -> Array:
        """Give a phrase the mean of its words' vectors.

        Args:
            phrase: A string, or a list of tokens.
            weighting: None for the plain mean. `"sif"` suits sentences: it first multiplies each
                word by a / (a + p), where p is the word's share of the corpus. `"weighted"` then
                divides by the mean of those weights, so that the result keeps the words' scale.
            ignore_missing: Whether to skip words that have no vector.
            sif_a: The a of `"sif"`. Lower values make frequent words count for less.

        Returns:
            A vector of `vector_size` numbers.

        Raises:
            KeyError: If a word has no vector, or with `ignore_missing`, if none has.
            ValueError: If the phrase is empty.

        Example:
            >>> wv = PhraseVectors(2)
            >>> wv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
            >>> wv.compose("dry red wine", ignore_missing=True).tolist()
            [0.5, 0.5]
        """
        return composing.compose(self, phrase, weighting, ignore_missing, sif_a)

    @reads
    def compose_many(
        self,
        phrases: Iterable[Phrase],
        weighting: str | None = None,
        ignore_missing: bool = False,
        sif_a: float = 1e-3,
        workers: int | None = None,
    ) -> Array:
        """Compose many phrases at once, which is far quicker than a loop over `compose`.

        Args:
            phrases: Strings, or lists of tokens.
            weighting: As for `compose`.
            ignore_missing: Whether to skip words that have no vector. A phrase with no words left
                gets a row of zeros.
            sif_a: As for `compose`.
            workers: The number of threads. By default, one for each core.

        Returns:
            An array with a row for each phrase.

        Raises:
            KeyError: If a word has no vector, without `ignore_missing`.
            ValueError: If a phrase is empty, without `ignore_missing`.

        Example:
            >>> wv = PhraseVectors(2)
            >>> wv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
            >>> wv.compose_many(["red wine", ["wine"], "tea"], ignore_missing=True).tolist()
            [[0.5, 0.5], [0.0, 1.0], [0.0, 0.0]]
        """
        return composing.compose_many(self, phrases, weighting, ignore_missing, sif_a, workers)

    # What scripts for FastText ask of its `wv`

    @property
    def min_n(self) -> int:
        """The characters in the shortest n-grams."""
        return unknown_words.ngrams_of(self).min_n

    @property
    def max_n(self) -> int:
        """The characters in the longest n-grams."""
        return unknown_words.ngrams_of(self).max_n

    @property
    def bucket(self) -> int:
        """The number of buckets that n-grams are hashed into."""
        return unknown_words.ngrams_of(self).bucket

    @property
    def vectors_vocab(self) -> Array:
        """FastText's name for the words' rows. Here it is `vectors`."""
        return self.vectors

    @property
    def vectors_ngrams(self) -> Array:
        """A row for each bucket, as in FastText. It is large, and is made anew at each use."""
        return unknown_words.bucket_vectors(self)

    @reads
    def get_sentence_vector(self, sentence: Phrase) -> Array:
        """As in FastText: the mean of a sentence's unit vectors. It may also be a string."""
        return self.get_mean_vector(self.tokens(sentence))

    # Searching

    @reads
    def most_similar_phrases(
        self, phrase_or_vector: Phrase | Array, topn: int = 10
    ) -> list[tuple[str, float]]:
        """Find the nearest of the phrases that the model collected.

        Args:
            phrase_or_vector: A word, a phrase or a vector. A phrase is left out of its own results.
            topn: How many to return.

        Returns:
            Pairs of a phrase and its cosine, nearest first.

        Raises:
            KeyError: If a word of the query has no vector.

        Example:
            >>> kv = KeyedVectors(2)
            >>> kv.add_vectors(["red", "white", "wine"], [[1, 0], [1, 0], [0, 1]])
            >>> wv = PhraseVectors.from_keyedvectors(kv, ["red wine", "white wine"])
            >>> [phrase for phrase, cosine in wv.most_similar_phrases("red wine")]
            ['white wine']
        """
        return searching.nearest_phrases(self, phrase_or_vector, topn)

    @reads
    def retrieve_words(self, vector: Array, topn: int = 10) -> list[tuple[Key, float]]:
        """Find the words with the highest dot product. For a phrase's mean, they are its words.

        Args:
            vector: A vector, such as one from `compose`.
            topn: How many to return.

        Returns:
            Pairs of a word and its dot product, highest first.

        Raises:
            ValueError: If the vector has the wrong size, or holds NaN or infinity.

        Example:
            >>> wv = PhraseVectors(2)
            >>> wv.add_vectors(["red", "wine", "tea"], [[2, 0], [0, 1], [-1, 0]])
            >>> wv.retrieve_words(wv["red wine"], topn=2)
            [('red', 2.0), ('wine', 0.5)]
        """
        return searching.highest_products(self, vector, topn)

    @reads
    def decompose(self, vector: Array, n_words: int | None = None) -> list[Key]:
        """Recover the words whose mean is a vector.

        Args:
            vector: A vector, such as one from `compose`.
            n_words: How many words it is the mean of. By default, as few as will do.

        Returns:
            The words, with repeats, in no meaningful order. For a vector that is no exact mean,
            they are the nearest list that was found.

        Raises:
            ValueError: If the vector is all zeros, has the wrong size, or holds NaN or infinity.

        Example:
            >>> wv = PhraseVectors(3)
            >>> wv.add_vectors(["very", "red", "wine"], np.eye(3))
            >>> sorted(wv.decompose(wv["very very red"]))
            ['red', 'very', 'very']
        """
        return recovery.decompose(self, vector, n_words)

    @reads
    def most_similar_many(
        self,
        queries: Iterable[Any],
        topn: int = 10,
        restrict_vocab: int | None = None,
        workers: int | None = None,
        candidates: Iterable[Key] | None = None,
    ) -> list[list[tuple[Key, float]]]:
        """Answer many queries at once, which is far quicker than a loop over `most_similar`.

        Args:
            queries: Each is what `most_similar` takes as `positive`: a key, a phrase, a vector or
                a list of those. An array with a vector in each row will do.
            topn: How many neighbours each query gets.
            restrict_vocab: Search only so many of the first keys.
            workers: The number of threads. By default, one for each core.
            candidates: Search only these keys. Unknown ones are ignored.

        Returns:
            For each query, pairs of a key and its cosine, nearest first. A query's own keys and
            words are left out.

        Raises:
            KeyError: If a word of a query has no vector.

        Example:
            >>> wv = PhraseVectors(2)
            >>> wv.add_vectors(["red", "crimson", "wine"], [[1, 0], [2, 0], [0, 1]])
            >>> wv.most_similar_many(["red", "red crimson"], topn=1)
            [[('crimson', 1.0)], [('wine', 0.0)]]
        """
        return searching.most_similar_many(self, queries, topn, restrict_vocab, workers, candidates)

    # Changing

    @cached_property
    def vectors_lockf(self) -> Array:
        """As in gensim: how freely training moves each row, from 0 to 1, or one number for all."""
        return np.ones(1, np.float32)

    def intersect_word2vec_format(self, fname: Any, *args: Any, **kwargs: Any) -> None:
        """As in gensim. It gives `vectors_lockf` a number for each row by itself."""
        with publishing(self):
            locks.intersect(self, fname, *args, **kwargs)

    # Copying and saving

    @reads
    def __getstate__(self) -> dict[str, Any]:
        return pickling.plain_state(self.__dict__)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(pickling.attributes_of(state), _caches=Caches())

    @reads
    def to_keyedvectors(self, phrases: bool = False, delimiter: str = "_") -> KeyedVectors:
        """Copy these into plain gensim vectors, which load where sumparts is not installed.

        Args:
            phrases: Whether to add the collected phrases as keys.
            delimiter: What joins the words of a phrase, or of a key with spaces.

        Returns:
            A `KeyedVectors`.

        Raises:
            ValueError: If `delimiter` holds white space, or would make two keys the same.

        Example:
            >>> kv = KeyedVectors(2)
            >>> kv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
            >>> wv = PhraseVectors.from_keyedvectors(kv, ["red wine"])
            >>> wv.to_keyedvectors(phrases=True).index_to_key
            ['red', 'wine', 'red_wine']
        """
        keys, vectors = list(self.index_to_key), self.vectors
        attributes = dict(self.expandos)
        if phrases and len(self.collection):
            numbers, means = searching.collection_means(self)
            keys += [" ".join(map(str, self.phrases[number])) for number in numbers]
            vectors = np.concatenate([vectors, means])
            counts = attributes.get("count", np.zeros(len(self), np.int64))
            attributes = {"count": np.concatenate([counts, self.collection.counts[numbers]])}
        return export.plain_vectors(keys, vectors, attributes, delimiter)
