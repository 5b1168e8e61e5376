"""Tokens as bytes, and which spellings are the same id.

A string is its UTF-8; an integer is its digits after a byte that UTF-8 lacks.
"""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from sumparts.arrays import Key, Ragged

INTEGER_MARK = b"\xff"

_WRITTEN_INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,99})(?:\.0)?")
# What an editor or an input method puts for plain characters: no-break spaces, curly quotes, and
# the wide forms of ASCII.
_LOOKALIKES = str.maketrans("\xa0\u202f\u3000\u2018\u2019\u201c\u201d", "   ''\"\"")
_LOOKALIKES |= {0xFEE0 + code: code for code in range(0x21, 0x7F)}


def as_integer(number: Any) -> int | None:
    """7 for 7 or 7.0. None for anything else, and for a float so large that it may be rounded."""
    if isinstance(number, float | np.floating):
        is_exact = number.is_integer() and np.spacing(np.abs(number)) <= 1
        return int(number) if is_exact else None
    return int(number) if isinstance(number, Integral) and not isinstance(number, bool) else None


def plain_id(key: Any) -> Key | None:
    """What all spellings of an id share: 7 for 7, "7", 7.0 and "7.0", and text with its accents
    composed and its spaces and quotes plain. "007" is another id. None for what is no id."""
    if not isinstance(key, str):
        return as_integer(key)
    if not key.isascii():
        key = unicodedata.normalize("NFC", key).translate(_LOOKALIKES)
    digits = _WRITTEN_INTEGER.fullmatch(key)
    return int(digits[1]) if digits else key


def one_spelling_each(keys: Sequence[Key]) -> list[Key]:
    """`keys`, with the plainest of an id's spellings among them in place of the others."""
    plain_keys, chosen = list(map(plain_id, keys)), dict[Key | None, Key]()
    for key, plain in zip(keys, plain_keys, strict=True):
        if (other := chosen.setdefault(plain, key)) != key:
            chosen[plain] = min(key, other, key=lambda k: (k != plain, len(str(k)), str(k)))
    return [chosen[plain] for plain in plain_keys]


def find_id(key: Any, known: Container[Key]) -> Key | None:
    """The key under which `known` holds this id, if it does. The given spelling comes first."""
    if isinstance(key, str) and key in known:
        return key
    if (plain := plain_id(key)) is None:
        return None
    spellings: list[Key] = [plain, str(plain), f"{plain}.0"]
    if isinstance(plain, str):
        forms: tuple[Any, ...] = ("NFC", "NFD")
        spellings = [unicodedata.normalize(form, text) for text in (key, plain) for form in forms]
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
