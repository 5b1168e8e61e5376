"""Tokens as bytes, and which spellings are the same id.

A string is its UTF-8; an integer is its digits after a byte that UTF-8 lacks.
"""

import re
import unicodedata
from collections.abc import Container, Iterable
from numbers import Integral
from typing import Any

import numpy as np

from sumparts.arrays import Key, Ragged

INTEGER_MARK = b"\xff"

_WRITTEN_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,99})(?:\.0)?")


def as_integer(number: Any) -> int | None:
    """7 for 7 or 7.0. None for anything else, and for a float so large that it may be rounded."""
    if isinstance(number, float | np.floating):
        is_exact = number.is_integer() and np.spacing(abs(number)) <= 1
        return int(number) if is_exact else None
    return int(number) if isinstance(number, Integral) and not isinstance(number, bool) else None


def plain_id(key: Any) -> Key | None:
    """What all spellings of an id share: 7 for 7, "7", 7.0 and "7.0", and text with its accents
    composed. "007" is another id. None for what is no id."""
    if not isinstance(key, str):
        return as_integer(key)
    digits = _WRITTEN_INTEGER.fullmatch(key)
    return int(digits[1]) if digits else unicodedata.normalize("NFC", key)


def find_id(key: Any, known: Container[Key]) -> Key | None:
    """The key under which `known` holds this id, if it does. The given spelling comes first."""
    if isinstance(key, str) and key in known:
        return key
    if (plain := plain_id(key)) is None:
        return None
    spellings: list[Key] = [plain, str(plain), f"{plain}.0"]
    if isinstance(plain, str):
        spellings = [plain, unicodedata.normalize("NFD", plain)]
    return next((spelling for spelling in spellings if spelling in known), None)


def to_utf8(text: str) -> bytes:
    """Raw text as bytes. Half an emoji, which JSON can hold, becomes a question mark."""
    return text.encode(errors="replace")


def key_to_bytes(key: Any) -> bytes:
    if isinstance(key, str):
        return key.encode(errors="surrogatepass")  # a ready token stays exactly as it is
    if (integer := as_integer(key)) is not None:
        return INTEGER_MARK + b"%d" % integer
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
