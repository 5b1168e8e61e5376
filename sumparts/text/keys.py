"""Tokens as bytes. A string is its UTF-8; an integer is its digits after a byte UTF-8 lacks."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np

from sumparts.arrays import Key, Ragged

INTEGER_MARK = b"\xff"


def to_utf8(text: str) -> bytes:
    """Raw text as bytes. Half an emoji, which JSON can hold, becomes a question mark."""
    return text.encode(errors="replace")


def key_to_bytes(key: Any) -> bytes:
    if isinstance(key, str):
        return key.encode(errors="surrogatepass")  # a ready token stays exactly as it is
    if isinstance(key, Integral) and not isinstance(key, bool):
        return INTEGER_MARK + b"%d" % int(key)
    if isinstance(key, tuple | list):
        advice = "Pass lists of tokens, not bag-of-words pairs or nested lists"
    elif isinstance(key, bytes):
        advice = "Decode it first"
    else:
        advice = "Drop or fill missing values first"
    raise TypeError(f"A token must be a string or an integer, not {key!r:.60}. {advice}.")


def words_of(keys: Iterable[Any]) -> Ragged:
    return Ragged.of_bytes(map(key_to_bytes, keys))


def keys_of(words: Ragged) -> list[Key]:
    if not ((words.values == INTEGER_MARK[0]) | (words.values == 0)).any():  # then all at once
        joined = np.insert(words.values, words.offsets[1:], 0).tobytes()
        return [*joined.decode(errors="surrogatepass").split("\0")[:-1]]
    return [
        int(word[1:]) if word[:1] == INTEGER_MARK else word.decode(errors="surrogatepass")
        for word in words.strings()
    ]


class KeySet:
    """Says whether a key is among `words`, without making a Python string of each."""

    def __init__(self, words: Ragged) -> None:
        self.table = words.table()

    def __contains__(self, key: object) -> bool:
        return bool(self.table.find(*words_of([key]).spans)[0] >= 0)
