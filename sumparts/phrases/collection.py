"""A model's phrases, and where they come from."""

import logging
import os
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, PathLike, Ragged, offsets_of
from sumparts.files.opening import text_lines
from sumparts.phrases.finders import SpanFunction
from sumparts.text.hashing import salted_phrases
from sumparts.text.keys import key_to_bytes, words_of
from sumparts.text.sources import checked_encoding
from sumparts.text.tokenizer import Tokenizer, split_query
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

METHODS = ("auto", "chunks", "collocations")
VALIDATION_PHRASES = 1_000


@dataclass(frozen=True, eq=False)
class PhraseCollection:
    """Phrases as ids into `keys`, most frequent first."""

    keys: list[Key]
    ids: Ragged
    counts: Array

    @classmethod
    def empty(cls) -> "PhraseCollection":
        return cls([], Ragged.of_ids([]), np.zeros(0, np.int64))

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, row: int) -> tuple[Key, ...]:
        return tuple(self.keys[word] for word in self.ids[row])

    @cached_property
    def tuples(self) -> list[tuple[Key, ...]]:
        tokens = tuple(map(self.keys.__getitem__, self.ids.values.tolist()))
        return [tokens[start:stop] for start, stop in pairwise(self.ids.offsets.tolist())]

    def without(self, hashes: Array, vocabulary: Vocabulary) -> "PhraseCollection":
        own = salted_phrases(self.ids, vocabulary.words.hashes(), vocabulary.salt)
        kept = np.flatnonzero(~np.isin(own, hashes))
        return PhraseCollection(self.keys, self.ids.take(kept), self.counts[kept])

    def split(self) -> tuple[Array, Array]:
        """The rows for training and for validation.

        The choice goes by hash, so it is the same for every seed and mostly survives an update.
        """
        held = np.zeros(len(self), bool)
        size = min(VALIDATION_PHRASES, len(self) // 10)
        if size:
            held[np.argpartition(self.ids.hashes(), size)[:size]] = True
        return np.flatnonzero(~held), np.flatnonzero(held)


@dataclass(frozen=True)
class PhraseList:
    """Phrases that the user gave, each a string or a list of tokens, with how often it counts."""

    phrases: list[Any]
    counts: list[int]

    @classmethod
    def of(cls, given: Any, argument: str) -> "PhraseList":
        if isinstance(given, str | bytes | os.PathLike) or not isinstance(given, Iterable):
            raise TypeError(f"{argument} must be an iterable of token sequences, not {given!r:.60}")
        phrases: list[Any] = []
        for phrase in given:
            if isinstance(phrase, bytes) or not isinstance(phrase, Iterable):
                raise TypeError(f"{argument} holds {phrase!r:.60}, which is no sequence of tokens")
            phrases.append(phrase if isinstance(phrase, str) else list(map(_plain_key, phrase)))
        counts = map(int, given.values()) if isinstance(given, Mapping) else [1] * len(phrases)
        return cls(phrases, list(counts))

    def _tokens(self, known: Container[Key], tokenizer: Tokenizer | None) -> list[list[Key]]:
        return [
            split_query(phrase, known, tokenizer) if isinstance(phrase, str) else phrase
            for phrase in self.phrases
        ]

    def hashes(self, vocabulary: Vocabulary, tokenizer: Tokenizer | None) -> Array:
        """Salted, and also of those with words that only an update may bring."""
        tokens = self._tokens(set(vocabulary.keys), tokenizer)
        words = words_of(chain.from_iterable(tokens))
        phrases = Ragged(np.arange(len(words)), offsets_of(list(map(len, tokens))))
        return np.unique(salted_phrases(phrases, words.hashes(), vocabulary.salt))

    def collection(self, keys: list[Key], tokenizer: Tokenizer | None) -> PhraseCollection:
        """Those of two words or more that are all in the vocabulary."""
        index = {key: row for row, key in enumerate(keys)}
        ids = Ragged(*_fast.index_phrases(self._tokens(index, tokenizer), index, len(index)))
        unknown = ids.any(ids.values < 0)
        usable = np.flatnonzero(~unknown & (ids.lengths > 1))
        logger.log(
            logging.WARNING if len(usable) < len(ids) else logging.INFO,
            "of %d given phrases, skipped %d with a word outside the vocabulary and %d too short",
            *(len(ids), unknown.sum(), len(ids) - len(usable) - unknown.sum()),
        )
        table = _fast.Table()
        table.add(*ids.take(usable).spans, np.array(self.counts, np.int64)[usable])
        distinct, counts = Ragged.of_table(table, np.int32)
        order = np.argsort(-counts, kind="stable")
        return PhraseCollection(keys, distinct.take(order), counts[order])


def _plain_key(token: Any) -> Key:
    key_to_bytes(token)  # refuses what can't be a key
    return str(token) if isinstance(token, str) else int(token)


PhraseSource = str | PhraseList | SpanFunction


def phrase_source(phrases: Any) -> PhraseSource:
    """The `phrases` argument, checked. An iterator is read now, since it can be read only once."""
    if isinstance(phrases, str) and phrases not in METHODS:
        raise ValueError(
            f"phrases must be one of {METHODS}, a list of phrases or a function, not {phrases!r}"
        )
    if isinstance(phrases, str) or callable(phrases):
        return phrases
    # A set's order changes from run to run, and the model must not.
    return PhraseList.of(
        sorted(phrases, key=repr) if isinstance(phrases, set | frozenset) else phrases, "phrases"
    )


def read_phrase_list(path: PathLike, encoding: str = "utf-8") -> list[str]:
    """A file with a phrase on each line."""
    return [line.strip() for line in text_lines(path, checked_encoding(encoding)) if line.strip()]
