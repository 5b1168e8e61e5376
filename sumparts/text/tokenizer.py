"""The paper's preprocessing, for every script."""

import unicodedata
from collections.abc import Container
from dataclasses import dataclass
from typing import Any

import regex

NUMBER = "NUMBER"
_MOST_JOINED = 8

# Marks and joiners belong to their word, which is what keeps Hindi and Persian words whole.
_LETTER = r"[\p{L}\p{M}\p{Nd}_]"
_WORD = rf"{_LETTER}+(?:[\u200c\u200d]+{_LETTER}+)*"
_POSSESSIVE = rf"'s(?!{_LETTER})"
_TOKEN = regex.compile(rf"{_POSSESSIVE}|{_WORD}(?:(?!{_POSSESSIVE})'{_WORD})*|(?![\u200c\u200d])\X")
_DIGITS = regex.compile(r"\p{Nd}+")
_INTEGER = regex.compile(r"-?[0-9]{1,100}")

_RESPELLED: dict[int, str | None] = {
    # Control characters and the zero-width space separate words.
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x200B], " "),
    # Soft hyphens, byte-order marks and direction marks are invisible, so they must not matter.
    **dict.fromkeys([0xAD, 0xFEFF, 0x2060, 0x200E, 0x200F, *range(0x202A, 0x202F)]),
    ord("\N{RIGHT SINGLE QUOTATION MARK}"): "'",
}


def tokenize(text: str) -> list[str]:
    """Split text into lower-case words and punctuation, with each run of digits as ``NUMBER``.

    >>> tokenize("The Bulls' coach didn't retire in the 1990s.")
    ['the', 'bulls', "'", 'coach', "didn't", 'retire', 'in', 'the', 'NUMBERs', '.']
    """
    if not isinstance(text, str):
        raise TypeError(f"tokenize takes a string, not {type(text).__name__}")
    text = unicodedata.normalize("NFC", text.translate(_RESPELLED).lower())
    tokens = []
    for piece in _DIGITS.sub(NUMBER, text).split():
        if piece.isascii() and piece.isalpha():
            tokens.append(piece)
        else:
            tokens += _TOKEN.findall(piece)
    return tokens


@dataclass(frozen=True)
class Tokenizer:
    """How a model's raw text is split into tokens. It is saved with the model."""

    rule: Any = "paper"

    def __call__(self, text: str) -> list[str]:
        return tokenize(text)

    def to_json(self) -> dict[str, Any]:
        return {"rule": self.rule}

    @classmethod
    def from_json(cls, saved: dict[str, Any], function: Any = None) -> "Tokenizer":
        """`function` is the user's own tokeniser, given again, since a file can't hold it."""
        return cls(saved["rule"])


PAPER = Tokenizer()


def split_query(query: str, known: Container[Any], tokenizer: Tokenizer | None) -> list[Any]:
    """A query's tokens. Whatever is `known` stays as it is, which keeps ``NUMBER`` and phrase
    strings that we returned intact; the rest is tokenised if the corpus was raw text."""
    if query in known:
        return [query]
    tokens: list[Any] = []
    for piece in query.split():
        if piece in known:
            tokens.append(piece)
        elif _INTEGER.fullmatch(piece) and int(piece) in known:
            tokens.append(int(piece))
        else:
            tokens += tokenizer(piece) if tokenizer else [piece]
    return tokens


def join_known(tokens: list[Any], known: Container[Any]) -> list[Any]:
    """Join neighbours into keys that hold spaces, if that makes every token known."""
    covers: dict[int, list[Any]] = {0: []}
    for stop in range(1, len(tokens) + 1):
        for start in range(stop - 1, max(0, stop - _MOST_JOINED) - 1, -1):
            key = tokens[start] if start + 1 == stop else " ".join(map(str, tokens[start:stop]))
            if start in covers and key in known:
                covers[stop] = [*covers[start], key]
                break
    return covers.get(len(tokens), tokens)
