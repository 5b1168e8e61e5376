"""Finding a vector for any token of a task, whose text was seldom split as the vectors' was."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

from sumparts.arrays import Array, Key
from sumparts.nn.reading import folded, plain
from sumparts.queries import unknown_words
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.spelling.model import Spelling
from sumparts.spelling.ngrams import Ngrams
from sumparts.text.tokenizer import PAPER, Tokenizer

_MOST_REMEMBERED = 200_000


class Lexicon:
    """A token gets the first that exists of: its own vector, its lower case's, the mean of its
    parts' (`well-known`, `3.5`), its spelling's, and zeros."""

    tokenizer = Tokenizer("technical", lowercase=False)  # of stored models that name none

    def __init__(self, wv: PhraseVectors, from_fasttext: bool = False) -> None:
        self.tokenizer = Tokenizer(lowercase=False)
        self.wv, self.from_fasttext, self.size = wv, from_fasttext, wv.vector_size
        self._guesses: dict[Key, Array] = {}

    def __getstate__(self) -> dict[str, Any]:
        """The remembered guesses are users' text."""
        return vars(self) | {"_guesses": {}}

    @classmethod
    def of(cls, given: Any) -> "Lexicon":
        """From vectors, or a model that has them. Later changes to them don't reach this copy."""
        kv = getattr(given, "wv", given)
        if not isinstance(kv, KeyedVectors):
            raise TypeError(f"Expected KeyedVectors, such as model.wv, not {type(kv).__name__}.")
        keys = [key.item() if isinstance(key, np.generic) else key for key in kv.index_to_key]
        rows = [row for row, key in enumerate(keys) if key is not None]  # gensim's spare rows
        if not rows or len(kv.vectors) < len(keys):
            raise ValueError("There are no word vectors here yet. Train or load some first.")
        vectors = np.asarray(kv.vectors[rows], np.float32)
        if not np.isfinite(vectors).all():
            raise ValueError("The word vectors hold NaN or infinity.")
        wv = PhraseVectors(vectors.shape[1])
        fill(wv, [keys[row] for row in rows], vectors, {})
        if isinstance(kv, FastTextKeyedVectors) and kv.bucket and kv.max_n >= max(kv.min_n, 1):
            ngrams = Ngrams(max(kv.min_n, 1), kv.max_n, kv.bucket)
            table = kv.vectors_ngrams.astype(np.float16)
            buckets, mean = np.arange(kv.bucket, dtype=np.int32), np.zeros_like(vectors[0])
            wv.spelling = Spelling(ngrams, buckets, table, mean)
            return cls(wv, from_fasttext=True)
        if isinstance(kv, PhraseVectors) and (kv.spelling or kv.unknown_words == "spell"):
            wv.spelling = unknown_words.speller_of(kv).spelling
        return cls(wv)

    def row(self, token: Key) -> int | None:
        """The row of the token, or of the same word typed in another way."""
        rows = self.wv.key_to_index
        if token in rows or not isinstance(token, str):
            return rows.get(token)
        forms = plain(token), token.lower(), folded(token)
        return next((rows[form] for form in forms if form in rows), None)

    def guess(self, token: Key) -> Array:
        """The vector of a token that has no row."""
        vector = self._guesses.get(token)
        if vector is None:
            if len(self._guesses) >= _MOST_REMEMBERED:
                self._guesses.clear()
            vector = self._guesses[token] = self._new_guess(token)
        return vector

    def _new_guess(self, token: Key) -> Array:
        if not isinstance(token, str) or not token.strip():
            return np.zeros(self.size, np.float32)
        parts = PAPER(token)
        parts = [part for part in parts if any(map(str.isalnum, part))] or parts
        if parts and all(part in self.wv.key_to_index for part in parts):
            return self.wv.vectors[[self.wv.key_to_index[part] for part in parts]].mean(axis=0)
        if self.wv.spelling is None:
            return np.zeros(self.size, np.float32)
        if self.from_fasttext:
            buckets = self.wv.spelling.ngrams.of([token]).values
            rows = self.wv.spelling.table[buckets].astype(np.float32)
            return rows.sum(axis=0) / max(1, len(rows))
        return unknown_words.spelled_vectors(self.wv, [folded(token)])[0]

    def vectors(self, tokens: Sequence[Key]) -> Array:
        rows = list(map(self.row, tokens))
        vectors = self.wv.vectors[[row or 0 for row in rows]]
        for place, row in enumerate(rows):
            if row is None:
                vectors[place] = self.guess(tokens[place])
        return vectors
