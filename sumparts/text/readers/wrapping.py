"""Joining the lines of hard-wrapped prose, and leaving every other kind of line alone."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import AnyStr

SAMPLE_BYTES = 1 << 15  # a file's start decides for all of it, however it is then cut up

_NARROWEST_BYTES, _WIDEST = 28, 200
_FEWEST_LINES = 3
_GREETING_BYTES = 20  # a line as short as "Kind regards," says nothing of a margin
_LONG_LINE = 1 << 12
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_STOPS = tuple(".!?\u2026\u3002\uff01\uff1f\u0964\u061f")
_CLOSERS = "\"')]*_ \u2019\u201c\u201d\xab\xbb\u2018\u2039\u203a\u300d\u300f\uff09"
_FIRST_WORD = re.compile(rf"[{_UNSPACED}]|\S{{0,{_WIDEST}}}")
_PLAIN_WORD = re.compile(r"[^\s\d=:/_|\[\]{}<>]+")
_INNER_STOP = re.compile(r"[^\W\d]{2}\)?[.!?]\S? +\W?\w|\u3002\w")
_LIST_ITEM = re.compile(r"([-*\u2022]|\d{1,2}[.)]) ")
_NEEDS_NO_SPACE = re.compile(rf"\w-\n\w|.[{_UNSPACED}]\n|..\n[{_UNSPACED}]")


def _ends_sentence(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(_STOPS)


def _starts_sentence(line: str) -> bool:
    return line.lstrip('\ufeff \t"')[:1].isupper()


def _first_word(line: str) -> str:
    return _FIRST_WORD.match(line.lstrip())[0]  # type: ignore[index]


def _with_next_word(line: str, following: str) -> int:
    return len(line) + 1 + len(_first_word(following))


@dataclass(frozen=True)
class Wrapping:
    width: int
    has_blank_lines: bool  # between its paragraphs

    def goes_on(self, line: str, following: str) -> bool:
        """Whether `line` ends only because there was no room for more."""
        if not line or not following.strip() or len(line) > 2 * self.width:
            return False
        if not _ends_sentence(line):
            least = 0.7 * self.width
            return len(line) > least or _with_next_word(line, following) > least
        is_indented = len(following) - len(following.lstrip()) > len(line) - len(line.lstrip())
        if _LIST_ITEM.match(following.lstrip()) or (is_indented and not self.has_blank_lines):
            return False
        return _with_next_word(line, following) > (0.8 if self.has_blank_lines else 1) * self.width

    def ended(self, line: str, following: str) -> str:
        """`line`, and what takes the place of its line break."""
        if len(line) >= _LONG_LINE:
            return line + "\n"
        if not self.goes_on(line := line.rstrip(), following):
            return line.lstrip() + "\n"
        is_split = _NEEDS_NO_SPACE.match(f"{line[-2:]}\n{following.lstrip()[:1]}")
        return line.lstrip() + ("" if is_split else " ")

    def runs(self, lines: Iterable[str]) -> Iterator[list[str]]:
        """The `ended` lines of each paragraph."""
        run = []
        for line, following in pairwise(chain(lines, [""])):
            run.append(self.ended(line.rstrip("\n"), following))
            if run[-1].endswith("\n"):
                yield run
                run = []


def wrapping_of(start: bytes) -> Wrapping | None:
    """How a file that begins so is wrapped, if it is wrapped prose."""
    lines = [line.decode(errors="replace").rstrip() for line in start[:SAMPLE_BYTES].splitlines()]
    if len(start) >= SAMPLE_BYTES:
        lines.pop()  # it may be cut short
    pairs = [(line, following) for line, following in pairwise(lines) if line and following]
    longer = [pair for pair in pairs if len(pair[0].encode()) > _GREETING_BYTES]
    pairs = longer if 2 * len(longer) >= len(pairs) else pairs
    # Most lines stop in the middle of a sentence...
    cut = [pair for pair in pairs if not _ends_sentence(pair[0])]
    if 2 * len(cut) <= len(pairs):
        return None
    widest = sorted((line for line, _ in cut), key=len)[len(cut) * 9 // 10]
    if len(widest.encode()) < _NARROWEST_BYTES or (width := len(widest)) > _WIDEST:
        return None
    # ...at one margin...
    full = [pair for pair in cut if _with_next_word(*pair) > 0.9 * width]
    if len(full) < 0.75 * len(cut) or 2 * sum("\t" in line.strip() for line, _ in full) > len(full):
        return None
    if len(full) < _FEWEST_LINES and not _starts_sentence(full[0][0]):
        return None  # so few lines may fit by chance, if nothing shows where a sentence starts
    # ...and the next go on with ordinary words, where records begin alike or with a capital.
    words = [_first_word(following) for _, following in full]
    ordinary = [word for word in words if _PLAIN_WORD.fullmatch(word) and not word[0].isupper()]
    if 3 * len(ordinary) <= len(words) or max(Counter(ordinary).values()) > 2 + len(words) / 4:
        return None
    wrapping = Wrapping(width, any(not line and following for line, following in pairwise(lines)))
    runs = [run for run in wrapping.runs(lines) if len(run) > 1]
    return wrapping if runs and 2 * sum(map(_is_paragraph, runs)) >= len(runs) else None


def _is_paragraph(run: list[str]) -> bool:
    """Records of one length also reach a margin, but they don't make up sentences."""
    has_sentences = len(run) > 2 and 8 * len(_INNER_STOP.findall("".join(run))) > len(run)
    is_one_sentence = 3 < len(run) < 9 and _starts_sentence(run[0])
    return _ends_sentence(run[-1].rstrip()) or has_sentences or is_one_sentence


def _sampled(parts: Iterator[AnyStr]) -> tuple[list[AnyStr], Iterator[AnyStr]]:
    """Enough of the first parts to decide by, and all of the parts."""
    first, size = [], 0
    while size < SAMPLE_BYTES and (part := next(parts, None)) is not None:
        first.append(part)
        size += len(part)
    return [part[:SAMPLE_BYTES] for part in first], chain(iter(first), parts)


def paragraphs(lines: Iterator[str]) -> Iterator[str]:
    """The lines without their ends, and joined into paragraphs if they are wrapped prose."""
    first, lines = _sampled(lines)
    wrapping = wrapping_of("".join(first).encode(errors="replace"))
    joined = map("".join, wrapping.runs(lines)) if wrapping else lines
    return (line.rstrip("\n") for line in joined)


def unwrapped(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The same for UTF-8 text that is cut anywhere, and whose lines may be too long to hold."""
    first, chunks = _sampled(chunks)
    wrapping = wrapping_of(b"".join(first))
    if wrapping is None:
        yield from chunks
        return
    # Bytes that aren't UTF-8 pass through, to be reported where all text is checked.
    utf8 = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    decoder, held = io.IncrementalNewlineDecoder(utf8, translate=True), ""
    for chunk in chain(chunks, [b"\n\n"]):
        lines = (held + decoder.decode(chunk)).split("\n")
        # A line waits for the start of the next, and a very long one keeps only its end.
        waiting = 1 if len(lines[-1]) > _LONG_LINE else 2
        text = "".join(map(wrapping.ended, lines[:-waiting], lines[1:]))
        held = "\n".join(lines[-waiting:])
        if waiting == 1:
            text, held = text + held[:-_LONG_LINE], held[-_LONG_LINE:]
        yield text.encode(errors="surrogateescape")
