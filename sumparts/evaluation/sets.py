"""Evaluation sets, read as they are published: headers, comments, CRLF, tabs and spaces."""

import csv
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from sumparts.runtime.files import PathLike, text_lines
from sumparts.text.sources import checked_encoding

Pair = tuple[str, str, float]

_SCORE_NAMES = ("simlex999", "relatedness score", "score", "similarity", "sim", "rating", "gold")
_LEMMAS = ("s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2")
_COLUMN_NAME = re.compile(r"(w|word|term|phrase|sentence|text)[ _]?[12ab]|" + "|".join(_LEMMAS))


@dataclass(frozen=True)
class Analogy:
    """a is to b as c is to d."""

    section: str
    words: tuple[str, ...]

    @property
    def is_syntactic(self) -> bool:
        return self.section.startswith("gram")


def _lines(path: PathLike, encoding: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text_lines(path, checked_encoding(encoding)), 1):
        if line.strip(" \t,;\n\xa0") and not line.lstrip().startswith("#"):
            yield number, unicodedata.normalize("NFC", line.rstrip("\n"))


def _bad_line(path: PathLike, number: int, problem: str, line: str) -> ValueError:
    return ValueError(f"{path}, line {number}: {problem}, in {line[:80]!r}")


def is_analogies(path: PathLike, encoding: str = "utf-8") -> bool:
    return next(_lines(path, encoding), (0, ""))[1].lstrip().startswith(":")


def read_analogies(path: PathLike, encoding: str = "utf-8") -> list[Analogy]:
    """Lines of four words, under headings such as ``: family``."""
    section, questions = None, []
    for number, line in _lines(path, encoding):
        if line.lstrip().startswith(":"):
            section = line.lstrip()[1:].strip()
        elif section is None or len(line.split()) != 4:
            raise _bad_line(
                path, number, "expected a heading ': name', or four words under one", line
            )
        else:
            questions.append(Analogy(section, tuple(line.split())))
    if not questions:
        raise ValueError(f"{path} has no analogies")
    return questions


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    cells = line.split(delimiter)
    # STS has tabs and bare quotation marks, so there quotes count only if whole cells have them.
    if delimiter != "\t" or all(cell[:1] == cell[-1:] == '"' for cell in cells[:2]):
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return [cell.strip() for cell in cells]


def _number(cell: str) -> float | None:
    """A decimal comma is taken for one, unless it could as well be a thousands separator."""
    if re.fullmatch(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))", cell):
        cell = cell.replace(",", ".")
    try:
        return float(cell) if math.isfinite(float(cell)) else None
    except ValueError:
        return None


def _layout(cells: list[str]) -> tuple[list[int], list[int], int, bool] | None:
    """From the first row: the columns of each text and of the score, and whether it is a header."""
    names = [cell.lower() for cell in cells]
    if not any(_number(cell) is not None for cell in cells):
        scores = [names.index(name) for name in _SCORE_NAMES if name in names]
        scores += [place for place, name in enumerate(names) if name.startswith("human")][:1]
        if set(_LEMMAS) <= set(names) and scores:  # Mitchell & Lapata
            places = [names.index(name) for name in _LEMMAS]
            return places[:2], places[2:], scores[0], True
        texts = [place for place, name in enumerate(names) if _COLUMN_NAME.fullmatch(name)]
        others = [place for place, name in enumerate(names) if name and place not in texts]
        if len(texts) == 2 and (scores or len(others) == 1):
            return texts[:1], texts[1:], (scores or others)[0], True
        if len(others) == 3 and re.search("sim|score|rating|mean|human|gold", names[2]):
            return [0], [1], 2, True
    elif len(cells) >= 7 and _number(cells[4]) is not None and _number(cells[5]) is None:  # STS
        return [5], [6], 4, False
    elif len(cells) >= 3 and _number(cells[2]) is not None:
        return [0], [1], 2, False
    return None


def read_pairs(path: PathLike, encoding: str = "utf-8") -> list[Pair]:
    """Pairs of words, phrases or sentences with a score.

    Besides ``first second score`` it knows the layouts of SimLex-999, BiRD, STS and Mitchell &
    Lapata, whose ratings are averaged by pair.
    """
    lines = list(_lines(path, encoding))
    if not lines:
        raise ValueError(f"{path} has no pairs")
    number, line = lines[0]
    for delimiter in "\t" if "\t" in line.strip() else ";, ":
        if layout := _layout(_cells(line, delimiter)):
            break
    else:
        raise _bad_line(path, number, "expected two texts and a score, or a header for them", line)
    first, second, score_column, has_header = layout
    width = len(_cells(line.rstrip(delimiter), delimiter))

    pairs = []
    for number, line in lines[has_header:]:
        cells = _cells(line, delimiter)
        short = len(cells) <= max(*first, *second, score_column)
        if short or (delimiter != "\t" and any(cells[width:])):
            raise _bad_line(path, number, f"expected {width} columns", line)
        a, b = (" ".join(cells[place] for place in places) for places in (first, second))
        if (score := _number(cells[score_column])) is None or not (a and b):
            raise _bad_line(path, number, "expected two texts and a number for their score", line)
        pairs.append((a, b, score))
    if not pairs:
        raise ValueError(f"{path} has no pairs")
    if len(first) == 1:
        return pairs
    ratings = defaultdict(list)
    for a, b, score in pairs:
        ratings[a, b].append(score)
    return [(a, b, sum(scores) / len(scores)) for (a, b), scores in ratings.items()]
