"""From what a user asks for, a key or a phrase, to rows of the vectors."""

import copy
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged
from sumparts.phrases.collection import PhraseCollection
from sumparts.queries.caches import Caches
from sumparts.queries.cosines import CosineVectors
from sumparts.runtime.guard import reads
from sumparts.spelling.model import Spelling
from sumparts.text.keys import find_id
from sumparts.text.tokenizer import Tokenizer, default_for, join_known, split_query

Phrase = str | Sequence[Key]
Same = TypeVar("Same", bound="TokenVectors")

_CACHED_FROM = frozenset({"vectors", "index_to_key", "key_to_index", "collection", "spelling"})


class TokenVectors(CosineVectors):
    """The part of `PhraseVectors` that says how a query is read, and holds the caches."""

    tokenizer: Tokenizer | None = None
    whole_keys = False  # if set, as it is for items, a string is never split into words
    collection = PhraseCollection.empty()
    unknown_words = "error"
    spelling: Spelling | None = None
    ngram_settings: tuple[int | None, ...] = (None, None, None)  # min_n, max_n and bucket, as given
    _caches: Caches

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "unknown_words" and not (isinstance(value, str) and value in ("error", "spell")):
            raise ValueError(f"unknown_words must be 'error' or 'spell', not {value!r}.")
        super().__setattr__(name, value)
        if name in _CACHED_FROM:
            self._caches = Caches()

    def forget_caches(self) -> None:
        """Call this after renaming keys inside `index_to_key`. No other change needs it."""
        self._caches = Caches()

    @property
    def tokenizes(self) -> bool:
        """Whether strings are tokenised as raw text, and not only split at white space."""
        return self.tokenizer is not None

    @tokenizes.setter
    def tokenizes(self, wanted: bool) -> None:
        self.tokenizer = (self.tokenizer or default_for(self.key_to_index)) if wanted else None

    def tokens(self, phrase: Phrase) -> list[Key]:
        """Split a string as every other method does, into tokens that may or may not be keys.

        Args:
            phrase: A string, or a list of tokens.

        Example:
            >>> from sumparts import PhraseVectors
            >>> wv = PhraseVectors(2)
            >>> wv.tokenizes = True
            >>> wv.tokens("Red wine!")
            ['red', 'wine', '!']
        """
        if isinstance(phrase, str) and not self.whole_keys:
            return _split(self, phrase)
        if isinstance(phrase, str | Real):
            return [_as_stored(self, phrase)]
        if isinstance(phrase, bytes) or not isinstance(phrase, Iterable):
            raise TypeError(f"A phrase must be a string or a list of tokens, not {phrase!r:.60}.")
        return [_as_stored(self, key) for key in phrase] if self.whole_keys else list(phrase)

    def _rows_in_query(self, key: Any) -> list[int]:
        """The row of a key, or those of a phrase's words."""
        if (row := self.get_index(key, -1)) >= 0:
            return [row]
        return [
            row for row in rows_of_phrases(self, [self.tokens(key)]).values.tolist() if row >= 0
        ]

    @reads
    def __copy__(self: Same) -> Same:
        # Not through a pickle's state, which can't hold every tokeniser.
        result = object.__new__(type(self))
        result.__dict__.update(self.__dict__, _caches=Caches())
        return result

    @reads
    def __deepcopy__(self: Same, memo: dict[int, Any]) -> Same:
        result = copy.copy(self)
        for name in self.__dict__.keys() - {"tokenizer", "collection", "spelling", "_caches"}:
            result.__dict__[name] = copy.deepcopy(self.__dict__[name], memo)
        return result


def _as_stored(wv: TokenVectors, key: Any) -> Any:
    """An id is the same as 7, "7" or 7.0. Among words, the number 7 is not the word "7"."""
    is_id = wv.whole_keys or not _has_only_strings(wv)
    found = find_id(key, wv.key_to_index) if is_id else None
    return key if found is None else found


def _split(wv: TokenVectors, phrase: str) -> list[Key]:
    known = wv.key_to_index
    tokens = split_query(phrase, known, wv.tokenizer)
    if len(tokens) < 2:
        return tokens
    if not all(map(known.__contains__, tokens)) and _has_keys_with_spaces(wv):
        tokens = join_known(tokens, known)
    joined = " ".join(map(str, tokens))
    return [joined] if joined in known else tokens


def _has_keys_with_spaces(wv: TokenVectors) -> bool:
    keys, size = wv.index_to_key, len(wv.key_to_index)
    return wv._caches.get("spaces", lambda: any(" " in str(key) for key in keys), size)


def _has_only_strings(wv: TokenVectors) -> bool:
    keys, size = wv.index_to_key, len(wv.key_to_index)
    return wv._caches.get("strings", lambda: all(isinstance(key, str) for key in keys), size)


@reads
def find_row(wv: TokenVectors, key: Any) -> int | None:
    """The row that holds `key`'s vector. A phrase of several words has none."""
    if not isinstance(key, str | Real):
        return None
    # gensim takes any integer for a row, which is safe only while no key is an id.
    if isinstance(key, Integral) and not wv.whole_keys and _has_only_strings(wv):
        return int(key) if 0 <= int(key) < len(wv) else None
    tokens = wv.tokens(key)  # type: ignore[arg-type]
    return wv.key_to_index.get(tokens[0]) if len(tokens) == 1 else None


def rows_of_phrases(wv: TokenVectors, phrases: list[Any]) -> Ragged:
    """The rows of lists of tokens. A token that is no key gets a negative number."""
    return Ragged(*_fast.index_phrases(phrases, wv.key_to_index, len(wv.vectors)))


def has_vector(wv: TokenVectors, token: Key) -> bool:
    return token in wv.key_to_index or (wv.unknown_words == "spell" and isinstance(token, str))


def float32_vectors(wv: TokenVectors) -> Array:
    """`wv.vectors` as the kernels take them."""
    if wv.vectors.shape[1:] != (wv.vector_size,):
        raise ValueError(
            f"The vectors have shape {wv.vectors.shape}, but vector_size is {wv.vector_size}. "
            "After changing the number of columns, set vector_size too."
        )
    return np.ascontiguousarray(wv.vectors, np.float32)
