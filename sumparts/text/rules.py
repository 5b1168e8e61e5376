"""The built-in ways to split text. ``kernels/tokenizers.pxi`` repeats two of them for plain text.

No rule looks across white space, so a corpus is split once for each distinct piece between spaces.
A stored model names its rule, so what a rule gives must never change.
"""

import unicodedata
from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import regex
from icu4py.breakers import WordBreaker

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
_GLYPH_VARIANTS = [
    (0xB5, 0xB5),  # the micro sign, which is the Greek mu
    (0x132, 0x133),  # the Dutch ij
    (0x2F00, 0x2FD5),  # radicals, which text from PDFs has in place of Chinese characters
    (0xFB00, 0xFDFB),  # Latin, Armenian, Hebrew and Arabic ligatures
    (0xFE70, 0xFEFC),  # the forms of Arabic letters
    (0xFF10, 0xFF19),  # full-width digits, capitals and small letters
    (0xFF21, 0xFF3A),
    (0xFF41, 0xFF5A),
    (0xFF66, 0xFF9F),  # half-width katakana
]
_FOLDED = _HYPHENS_RESPELLED | {
    code: unicodedata.normalize("NFKC", chr(code))
    for first, last in _GLYPH_VARIANTS
    for code in range(first, last + 1)
}

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_UNSPACED_LETTER = rf"[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]"
UNSPACED_RUN = regex.compile(rf"({_UNSPACED_LETTER}[{_UNSPACED_LETTER}\p{{M}}]*+)", regex.V1)
# French, Italian and Catalan words that lose their last vowel. The apostrophe comes first in the
# pattern, since a search for one byte is quick.
_ELIDED = "[cdjlmnst]|(?:jus|lors|puis|quoi)?qu|(?:a|be|co|da|de|ne|que|su)ll|un|quest|nessun|senz"
_ELISION = regex.compile(rf"'(?<=(?<!\S)(?i:{_ELIDED})')(?=[aehiouyAEHIOUY0-9\x80-\xff])".encode())

DASHES = "\u2012\u2013\ufe63\uff0d"
TERMINAL_COLOUR = regex.compile(r"\x1b\[[0-9;]*[mK]")
# Typesetters put a dash in IL-6 and TNF-α. Between numbers or words it is a range or a pause.
_DASH_IN_NAME = regex.compile(rf"[{DASHES}](?<=\p{{Latin}}.)(?=[\p{{Nd}}\p{{Greek}}])")
_MANY_MARKS = regex.compile(r"\p{M}{32,}")


def _sorted_marks(match: Any) -> str:
    marks = "".join(map(partial(unicodedata.normalize, "NFD"), match[0]))
    runs = groupby(marks, lambda mark: unicodedata.combining(mark) > 0)
    return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)


def normalized(text: str, lowercase: bool, rule: str) -> str:
    if rule != "standard":
        respelled = _HYPHENS_RESPELLED if rule == "technical" else RESPELLED
        return composed(text.translate(respelled), lowercase)
    text = composed(TERMINAL_COLOUR.sub(" ", text).translate(_FOLDED), False)
    text = _DASH_IN_NAME.sub("-", text)
    # Python's lower case of the Turkish İ is an i with a second dot.
    return composed(text.replace("İ", "i"), True) if lowercase else text


def composed(text: str, lowercase: bool) -> str:
    if lowercase:
        text = text.lower()
    if len(text) > 256 and not text.isascii():
        text = _MANY_MARKS.sub(_sorted_marks, text)  # `normalize` sorts them in quadratic time
    return unicodedata.normalize("NFC", text)


def _matches(token: Any, text: str) -> list[str]:
    tokens = []
    for piece in text.split():
        if piece.isalpha():
            tokens.append(piece)
        else:
            tokens += token.findall(piece)
    return tokens


def split_paper(text: str, lowercase: bool) -> list[str]:
    return _matches(_PAPER_TOKEN, _DIGITS.sub(NUMBER, normalized(text, lowercase, "paper")))


def split_technical(text: str, lowercase: bool) -> list[str]:
    return _matches(_TECHNICAL_TOKEN, normalized(text, lowercase, "technical"))


def split_standard(text: str, lowercase: bool) -> list[str]:
    text = with_spaces(text, lowercase)
    tokens = _matches(_TECHNICAL_TOKEN, text)
    return split_elisions(" ".join(tokens).encode()).decode().split() if "'" in text else tokens


def with_spaces(text: str, lowercase: bool) -> str:
    """Normalised, with spaces around the words of Chinese, Japanese, Thai and their like."""
    text = normalized(text, lowercase, "standard")
    parts = [text] if text.isascii() else UNSPACED_RUN.split(text)
    if runs := parts[1::2]:
        parts[1::2] = " ".join(WordBreaker("\n".join(runs), "und")).split("\n")
    return " ".join(parts)


def split_elisions(tokens: bytes) -> bytes:
    """In tokens with spaces between them, ``l'eau`` becomes ``l' eau``."""
    return _ELISION.sub(b"' ", tokens)


def split_whitespace(text: str, lowercase: bool) -> list[str]:
    return (text.lower() if lowercase else text).split()


def split_icu(text: str, lowercase: bool) -> list[str]:
    # ICU joins a mark to the space before it, but always breaks at a line's end.
    lines = "\n".join(normalized(text, lowercase, "icu").split())
    return [token for token in WordBreaker(lines, "und") if token != "\n"]


RULES: dict[str, Callable[[str, bool], list[str]]] = {
    "standard": split_standard,
    "paper": split_paper,
    "technical": split_technical,
    "icu": split_icu,
    "whitespace": split_whitespace,
}
