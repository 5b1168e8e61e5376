"""The built-in ways to split text. ``kernels/tokenizers.pxi`` repeats two of them for plain text.

No rule looks across white space, so a corpus is split once for each distinct piece between spaces.
"""

import unicodedata
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import regex

NUMBER = "NUMBER"

# Marks and joiners belong to their word, which is what keeps Hindi and Persian words whole.
_LETTERS = r"\p{L}\p{M}\p{Nd}_"
_LETTER = rf"[{_LETTERS}]"
_WORD = rf"{_LETTER}+(?:[\u200c\u200d]+{_LETTER}+)*"
_POSSESSIVE = rf"'[sS](?!{_LETTER})"
_APOSTROPHE = rf"(?!{_POSSESSIVE})'"
# \X counts back through a row of flags at each one, so all but the last are matched without it.
_FLAG_HALF = r"[\U0001f1e6-\U0001f1ff]"
_SYMBOL = rf"{_FLAG_HALF}{{2}}(?={_FLAG_HALF})|(?![\u200c\u200d])\X"
_PAPER_TOKEN = regex.compile(rf"{_POSSESSIVE}|{_WORD}(?:{_APOSTROPHE}{_WORD})*|{_SYMBOL}")
_DIGITS = regex.compile(r"\p{Nd}+")

_IN_URL, _INSIDE_URL_ONLY = rf"{_LETTERS}/\#%&=+~@$\-", r".,;:!?'*"
_TECHNICAL_TOKEN = regex.compile(
    rf"""
    (?: [A-Za-z][A-Za-z0-9+]{{0,15}}:// | [wW]{{3}}\. )              # a URL, with its own brackets
    (?: [{_INSIDE_URL_ONLY}]*+ (?: [{_IN_URL}]++ | \( [{_IN_URL}{_INSIDE_URL_ONLY}]*+ \) ) )++
    | {_POSSESSIVE}
    | (?: (?<![{_LETTERS}.)\]%+\-]) (?: [+\-]\.? | \. ) (?=\p{{Nd}})  # -3, .05
        | (?<!{_LETTER}) [@\#]                                       # @user, #tag
      )?
      {_WORD}
      (?: (?: [.@&\-] | {_APOSTROPHE}                                # IL-6, 3.5mg, R&D
            | (?<=\p{{Nd}}) [,:/] (?=\p{{Nd}})                       # 1,000 and 12:30
            | (?<=\p{{Nd}}[eE]) \+ (?=\p{{Nd}})                      # 1e+9
            | \+\+ (?=\p{{Nd}})                                      # c++17
            | [+%] (?=[{_LETTERS}.+%\-]{{1,64}}+@)                   # ada+news@example.org
          ) {_WORD}
      )*+
      (?: (?: \+\+? | \# ) (?![{_LETTERS}+\#]) )?                    # c++, c#, CD4+
    | {_SYMBOL}
    """,
    regex.VERBOSE,
)

RESPELLED: dict[int, str | None] = {
    # Control characters and the zero-width space separate words.
    **dict.fromkeys([*range(0x20), *range(0x7F, 0xA0), 0x200B], " "),
    # Soft hyphens, byte-order marks and direction marks are invisible, so they must not matter.
    **dict.fromkeys([0xAD, 0xFEFF, 0x2060, 0x200E, 0x200F, *range(0x202A, 0x202F)]),
    ord("\N{RIGHT SINGLE QUOTATION MARK}"): "'",
}
_HYPHENS_RESPELLED = RESPELLED | dict.fromkeys([0x2010, 0x2011, 0x2212], "-")
_MANY_MARKS = regex.compile(r"\p{M}{32,}")


def _sorted_marks(match: Any) -> str:
    marks = "".join(map(partial(unicodedata.normalize, "NFD"), match[0]))
    runs = groupby(marks, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def normalized(text: str, lowercase: bool, technical: bool = False) -> str:
    return composed(text.translate(_HYPHENS_RESPELLED if technical else RESPELLED), lowercase)


def composed(text: str, lowercase: bool) -> str:
    if lowercase:
        text = text.lower()
    if len(text) > 256 and not text.isascii():
        text = _MANY_MARKS.sub(_sorted_marks, text)  # `normalize` sorts them in quadratic time
    return unicodedata.normalize("NFC", text)


def _matches(token: Any, text: str) -> list[str]:
    tokens = []
    for piece in text.split():
        if piece.isascii() and piece.isalpha():
            tokens.append(piece)
        else:
            tokens += token.findall(piece)
    return tokens


def split_paper(text: str, lowercase: bool) -> list[str]:
    return _matches(_PAPER_TOKEN, _DIGITS.sub(NUMBER, normalized(text, lowercase)))


def split_technical(text: str, lowercase: bool) -> list[str]:
    return _matches(_TECHNICAL_TOKEN, normalized(text, lowercase, technical=True))


def split_whitespace(text: str, lowercase: bool) -> list[str]:
    return (text.lower() if lowercase else text).split()


def icu_word_breaker() -> Any:
    try:
        from icu4py.breakers import WordBreaker
    except ImportError as error:
        message = 'The "icu" tokenizer needs icu4py. Install it with: pip install "sumparts[icu]"'
        raise ImportError(message) from error
    return WordBreaker


def split_icu(text: str, lowercase: bool) -> list[str]:
    # ICU joins a mark to the space before it, but always breaks at a line's end.
    lines = "\n".join(normalized(text, lowercase).split())
    return [token for token in icu_word_breaker()(lines, "und") if token != "\n"]


RULES: dict[str, Callable[[str, bool], list[str]]] = {
    "paper": split_paper,
    "technical": split_technical,
    "icu": split_icu,
    "whitespace": split_whitespace,
}
