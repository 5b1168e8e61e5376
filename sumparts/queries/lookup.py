"""From what a user asks for, a key or a phrase, to rows of the vectors."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged
from sumparts.text.tokenizer import join_known, split_query

if TYPE_CHECKING:
    from sumparts.queries.vectors import PhraseVectors

Phrase = str | Sequence[Key]


def tokens_of(wv: "PhraseVectors", phrase: Phrase) -> list[Key]:
    if isinstance(phrase, str):
        if wv.whole_keys:
            return [phrase]
        known = wv.key_to_index
        tokens = split_query(phrase, known, wv.tokenizer)
        if len(tokens) < 2:
            return tokens
        if not all(map(known.__contains__, tokens)) and _has_keys_with_spaces(wv):
            tokens = join_known(tokens, known)
        joined = " ".join(map(str, tokens))
        return [joined] if joined in known else tokens
    if isinstance(phrase, Integral):
        return [int(phrase)]
    if isinstance(phrase, bytes) or not isinstance(phrase, Iterable):
        raise TypeError(f"A phrase must be a string or a list of tokens, not {phrase!r:.60}.")
    return list(phrase)


def _has_keys_with_spaces(wv: "PhraseVectors") -> bool:
    keys = wv.index_to_key
    return wv._caches.get("spaces", lambda: any(" " in str(key) for key in keys), len(keys))


def _has_only_strings(wv: "PhraseVectors") -> bool:
    keys = wv.index_to_key
    return wv._caches.get("strings", lambda: all(isinstance(key, str) for key in keys), len(keys))


def find_row(wv: "PhraseVectors", key: Any) -> int | None:
    """The row that holds `key`'s vector. A phrase of several words has none."""
    if isinstance(key, str):
        tokens = wv.tokens(key)
        return wv.key_to_index.get(tokens[0]) if len(tokens) == 1 else None
    if not isinstance(key, Integral):
        return None
    if key in wv.key_to_index:
        return wv.key_to_index[key]
    # gensim takes any integer for a row, which is safe only while no key is an integer.
    return int(key) if 0 <= int(key) < len(wv) and _has_only_strings(wv) else None


def rows_of_phrases(wv: "PhraseVectors", phrases: list[Any]) -> Ragged:
    """The rows of lists of tokens. A token that is no key gets a negative number."""
    return Ragged(*_fast.index_phrases(phrases, wv.key_to_index, len(wv.vectors)))


def rows_in_query(wv: "PhraseVectors", key: Any) -> list[int]:
    """The row of a key, or those of a phrase's words."""
    if (row := find_row(wv, key)) is not None:
        return [row]
    wv.get_vector(key)  # raises for what has no vector
    return [row for row in rows_of_phrases(wv, [wv.tokens(key)]).values.tolist() if row >= 0]


def has_vector(wv: "PhraseVectors", token: Key) -> bool:
    return token in wv.key_to_index or (wv.unknown_words == "spell" and isinstance(token, str))


def float32_vectors(wv: "PhraseVectors") -> Array:
    """`wv.vectors` as the kernels take them."""
    if wv.vectors.shape[1:] != (wv.vector_size,):
        raise ValueError(
            f"The vectors have shape {wv.vectors.shape}, but vector_size is {wv.vector_size}. "
            "After changing the number of columns, set vector_size too."
        )
    return np.ascontiguousarray(wv.vectors, np.float32)


def is_vector(query: Any) -> bool:
    if isinstance(query, np.ndarray):
        return query.dtype.kind == "f"
    return isinstance(query, list) and bool(query) and isinstance(query[0], float | np.floating)


def checked_vector(wv: "PhraseVectors", vector: Any) -> Array:
    if isinstance(vector, str):
        raise TypeError(
            f"Expected a vector, not the text {vector!r:.60}. Call compose on it first."
        )
    vector = np.asarray(vector, np.float32)
    if vector.shape != (wv.vector_size,):
        raise ValueError(
            f"Expected a vector of size {wv.vector_size}, not an array of shape {vector.shape}."
        )
    if not np.isfinite(vector).all():
        raise ValueError("The vector holds NaN or infinity.")
    return vector
