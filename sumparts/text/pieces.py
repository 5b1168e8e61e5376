"""A built-in rule applied to many pieces of text at once. A piece is what lies between spaces.

Most characters outside ASCII are plain letters or plain punctuation, whatever stands beside them.
Each is looked at once, and then compiled code splits every piece that has only such characters.
"""

from functools import cache

import numpy as np
import regex
from icu4py.breakers import WordBreaker

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.text import rules
from sumparts.text.tokenizer import AS_WRITTEN, Tokenizer

_NOT_LOOKED_AT, _NOT_PLAIN = 0, 1  # as in kernels/tokenizers.pxi
_WIDE_SPACES = "\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(
    map(chr, range(0x2000, 0x200B))
)
# The lower case of sigma depends on its neighbours, and Korean jamo join theirs.
_PLAIN_LETTER = regex.compile(r"(?![\u1100-\u11ff])\p{L}")
_PLAIN_SYMBOL = regex.compile(r"[\p{P}\p{S}\p{No}]")
_SIGMA = "\N{GREEK CAPITAL LETTER SIGMA}"
_PARTING = "\N{LINE SEPARATOR}"  # white space that, unlike a line feed, outlasts normalising
_AFTER_SPACING = Tokenizer("technical", lowercase=False)


def _as_lines(pieces: Ragged) -> bytes:
    return np.insert(pieces.values, pieces.offsets[1:], ord("\n")).tobytes()


def _wide_characters(pieces: Ragged) -> str:
    """Those outside ASCII, and a few others. It fails if a piece isn't UTF-8."""
    if (pieces.values[pieces.offsets[:-1]] & 0xC0 == 0x80).any():  # the middle of a character
        return _as_lines(pieces).decode()
    kept = pieces.values >= 128
    kept[1:] |= kept[:-1].copy()  # or the halves of a broken character could meet
    return pieces.values[kept].tobytes().decode()


def _replaced(text: str, replacements: dict[str, str]) -> str:
    """Like `str.translate`, which is slow outside ASCII even if it changes nothing."""
    for old, new in replacements.items():
        text = text.replace(old, new)
    return text


def token_lines(pieces: Ragged, tokenizer: Tokenizer) -> tuple[bytes, Array] | None:
    """Lines of tokens, and the number of each piece's line. None if each piece is its one token."""
    line_of = np.arange(len(pieces))
    if tokenizer.rule == "icu":
        return _icu_lines(_as_lines(pieces).decode(), tokenizer.lowercase), line_of
    if tokenizer.rule == "whitespace":
        wide = _wide_characters(pieces)
        found = {space: " " for space in _WIDE_SPACES if space in wide}
        if tokenizer == AS_WRITTEN and not found and "\ufeff" not in wide:
            return None
        text = _replaced(_as_lines(pieces).decode(), found | {"\ufeff": ""})
        return (text.lower() if tokenizer.lowercase else text).encode(), line_of
    if tokenizer.rule == "standard" and (pieces.values == ord("\x1b")).any():
        plain = rules.TERMINAL_COLOUR.sub(" ", _as_lines(pieces).decode())
        pieces = Ragged.of_bytes(plain.encode().split(b"\n")[:-1])
    return _split_lines(pieces, tokenizer)


def _split_lines(pieces: Ragged, tokenizer: Tokenizer) -> tuple[bytes, Array]:
    line_of, wide = np.arange(len(pieces)), _wide_characters(pieces)
    technical, respellings = tokenizer.rule != "paper", _respellings(tokenizer)
    codes = np.frombuffer(wide.encode("utf-16-le"), np.uint16)
    for code in np.unique(codes[respellings.take(codes) == _NOT_LOOKED_AT]).tolist():
        respellings[code] = _respelling(chr(code), tokenizer)
    data, offsets, left = _fast.respell(pieces.values, pieces.offsets, respellings, technical)
    lines = _fast.tokenize_plain(data, offsets, technical, tokenizer.lowercase).tobytes()
    others = _as_lines(pieces.take(left)).decode()
    line_of[left] = len(pieces) + np.arange(len(left))
    if tokenizer.rule == "standard" and others:  # with spaces in them, most are plain too
        joined = others.replace(_PARTING, " ").replace("\n", _PARTING)
        spaced = rules.with_spaces(joined, tokenizer.lowercase).encode().split(_PARTING.encode())
        more_lines, more_line_of = _split_lines(Ragged.of_bytes(spaced[:-1]), _AFTER_SPACING)
        lines, line_of[left] = lines + more_lines, len(pieces) + more_line_of
    else:
        split = map(tokenizer, others.split("\n")[:-1])
        lines += "".join(" ".join(tokens) + "\n" for tokens in split).encode()
    return rules.split_elisions(lines) if tokenizer.rule == "standard" else lines, line_of


@cache
def _respellings(tokenizer: Tokenizer) -> Array:
    table = np.full(1 << 16, _NOT_LOOKED_AT, np.uint64)
    table[:128] = table[0xD800:0xE000] = _NOT_PLAIN
    return table


def _respelling(character: str, tokenizer: Tokenizer) -> int:
    """The bytes that stand for it, lowest first, and above them their number plus one."""
    new = rules.normalized(character, tokenizer.lowercase, tokenizer.rule)
    if tokenizer.rule == "standard" and (rules.UNSPACED_RUN.match(new) or new in (*rules.DASHES,)):
        return _NOT_PLAIN
    if character == _SIGMA and tokenizer.lowercase:
        return _NOT_PLAIN
    if new.isspace():
        new = " "
    elif not new.isascii():
        if len(new) > 1 or rules.split_paper(f"!{new}!", False) != ["!", new, "!"]:
            return _NOT_PLAIN
        if _PLAIN_SYMBOL.match(new) and rules.split_paper(2 * new, False) == [new, new]:
            new = f" {new} "
        elif not _PLAIN_LETTER.match(new):
            return _NOT_PLAIN
    return int.from_bytes(new.encode(), "little") | (len(new.encode()) + 1) << 56


def _icu_lines(text: str, lowercase: bool) -> bytes:
    """One call for all of the pieces. ICU breaks at a vertical tab as it does at a line's end."""
    respelled = {chr(code): new or "" for code, new in rules.RESPELLED.items() if code != ord("\n")}
    text = rules.composed(_replaced(text, respelled), lowercase)
    text = _replaced(text, dict.fromkeys(" " + _WIDE_SPACES, "\v"))
    return " ".join(WordBreaker(text, "und")).encode()
