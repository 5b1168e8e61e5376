"""What the three models' readers share: telling files from objects, and checking sentences."""

import math
import os
import re
import unicodedata
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from numbers import Integral
from typing import Any

from sumparts.files.opening import is_open_file, shown_name, text_lines
from sumparts.runtime.warning import warn
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.trees import MAX_SENTENCE_TOKENS

Sentence = str | Iterable[str]

_CLITIC = re.compile(r"(.+?)(n't|'\w+)", re.IGNORECASE)
_MOST_REJOINED = 4
_MOST_CHARACTERS = 1_000_000
_LONGEST_COMPOSED = 256  # characters: composing a run of accents takes quadratic time


def composed(token: str) -> str:
    """With each accent joined to its letter, however the file had it."""
    return unicodedata.normalize("NFC", token) if len(token) <= _LONGEST_COMPOSED else token


def plain(token: str) -> str:
    return composed(token).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def folded(token: str) -> str:
    """The form in which a network knows a word, however it was typed."""
    return plain(token.lower())


def is_file(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or is_open_file(data)


def placed(data: Any, noun: str, encoding: str = "utf-8") -> list[tuple[str, Any]]:
    """A file's lines or a collection's items, each after what an error calls its place."""
    if is_file(data):
        name, lines = shown_name(data), enumerate(text_lines(data, encoding), 1)
        return [(f"{name}, line {number}", line.rstrip("\r\n")) for number, line in lines]
    if not isinstance(data, Iterable) or isinstance(data, bytes | Mapping):
        raise TypeError(f"Expected a path or a list of {noun}s, not {data!r:.60}.")
    return [(f"{noun.capitalize()} {number}", item) for number, item in enumerate(data, 1)]


def split_like(text: str, ranks: Mapping[str, int], tokenizer: Tokenizer) -> list[str]:
    """Split text as the training data was, as far as its words and their frequency ranks show."""
    tokens: list[str] = []
    for piece in text.split():
        for token in _rejoined(piece, ranks, tokenizer):
            found, rank = _CLITIC.fullmatch(plain(token)), ranks.get(folded(token), math.inf)
            is_split = found and ranks.get(found[2].lower(), math.inf) < rank
            tokens += found.groups() if found and is_split else [token]
    return tokens


def _rejoined(piece: str, known: Container[str], tokenizer: Tokenizer) -> Iterator[str]:
    """The words and punctuation of `piece`, joined again where training had `Mrs.` or `...`."""
    parts = [piece] if folded(piece) in known else tokenizer(piece)
    start = 0
    while start < len(parts):
        stops = range(min(start + _MOST_REJOINED, len(parts)), start + 1, -1)
        stop = next((n for n in stops if folded("".join(parts[start:n])) in known), start + 1)
        yield "".join(parts[start:stop])
        start = stop


def tokens_of(
    sentence: Any, place: str, split: Callable[[str], list[str]] = str.split
) -> list[str]:
    """A sentence's tokens, checked."""
    if isinstance(sentence, str):
        if len(sentence) > _MOST_CHARACTERS:
            raise ValueError(f"{place} is past the limit of {_MOST_CHARACTERS:,} characters.")
        tokens = split(sentence)
    else:
        tokens = list(sentence) if isinstance(sentence, Iterable) else [sentence]
        if not all(isinstance(token, str) for token in tokens):
            raise TypeError(f"{place} must be a string or a list of strings: {sentence!r:.60}.")
        if not all(token.strip() for token in tokens):
            raise ValueError(f"{place} has a blank token: {sentence!r:.60}.")
    if len(tokens) > MAX_SENTENCE_TOKENS:
        raise ValueError(
            f"{place} has {len(tokens):,} tokens, past the limit of {MAX_SENTENCE_TOKENS:,}. "
            "Split it into sentences."
        )
    return tokens


def labels_of(labels: Iterable[Any], place: str) -> list[str | int]:
    """As Python's own types, which a model's file can hold."""
    checked: list[str | int] = []
    for label in labels:
        if not isinstance(label, str | int | Integral):
            raise TypeError(f"{place} has the label {label!r:.40}, not a string or a whole number.")
        checked.append(str(label) if isinstance(label, str) else int(label))
    return checked


def pair_of(item: Any, place: str, meaning: str) -> tuple[Any, Any]:
    parts = list(item) if isinstance(item, Iterable) and not isinstance(item, str | Mapping) else []
    if len(parts) != 2:
        raise TypeError(f"{place} must be a pair of {meaning}, not {item!r:.60}.")
    return parts[0], parts[1]


def to_predict(given: Any, encoding: str) -> list[tuple[str, Any]]:
    """As `placed`, but a string is one sentence: users' text must never open a file."""
    if not isinstance(given, str):
        return placed(given, "sentence", encoding)
    if os.path.splitext(given)[1] and os.path.isfile(given):
        warn(f"{given!r} was taken for a sentence. To read that file, pass a pathlib.Path.")
    return [("The sentence", given)]
