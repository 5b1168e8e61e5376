"""Reading evaluation sets as they are published, with their titles, headers and comments."""

import csv
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass

from sumparts.arrays import PathLike
from sumparts.evaluation import layouts
from sumparts.evaluation.layouts import Layout, number_in
from sumparts.files.opening import shown_name, text_lines
from sumparts.text.sources import checked_encoding

Pair = tuple[str, str, float]

_MOST_TITLE_LINES = 10
_DELIMITERS = "\t;,|"
_HASHTAG_PAIR = re.compile(
    r"#\w+( +\S+ +-?[\d.,]+\s*$|[^\t,;|]*([\t,;|]).*\2 ?-?\d[\d.,]*\s*(\2|$))"
)


@dataclass(frozen=True)
class Analogy:
    """A question of four `words`: the first is to the second as the third is to the fourth."""

    section: str
    words: tuple[str, ...]

    @property
    def is_syntactic(self) -> bool:
        return self.section.startswith("gram")


@dataclass(frozen=True)
class _Line:
    path: PathLike
    number: int
    text: str

    @property
    def is_heading(self) -> bool:
        return self.text.lstrip().startswith(":")

    def error(self, problem: object) -> ValueError:
        where = f"{shown_name(self.path)}, line {self.number}"
        return ValueError(f"{where}: {problem}. The line is {self.text[:80]!r}.")

    def cells(self, delimiter: str) -> list[str]:
        cells = self.text.split(None if delimiter == " " else delimiter)
        cells = [cell.strip() for cell in cells]
        if '"' not in self.text:
            return cells
        if delimiter in "\t ":
            # Here quotation marks are usually part of the text, unless a CSV writer added them.
            quotes_all = _unquoted(cells[0]) != cells[0]
            return [_unquoted(cell) if quotes_all or '""' in cell else cell for cell in cells]
        try:
            cells = next(csv.reader([self.text], delimiter=delimiter, skipinitialspace=True))
        except csv.Error as error:
            raise self.error(f"It can't be read as CSV ({error})") from error
        return [cell.strip() for cell in cells]


def _unquoted(cell: str) -> str:
    inner = cell[1:-1]
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if is_quoted else cell


def _read_lines(path: PathLike, encoding: str) -> list[_Line]:
    """All but blank lines and comments. The file is read once, since it may be a pipe."""
    lines = []
    for number, text in enumerate(text_lines(path, checked_encoding(encoding)), 1):
        text = unicodedata.normalize("NFC", text.rstrip("\r\n"))
        is_comment = text.lstrip().startswith("#") and not _HASHTAG_PAIR.match(text.lstrip())
        if text.strip(" \xa0" + _DELIMITERS) and not is_comment:
            lines.append(_Line(path, number, text))
    return lines


def _parse_analogies(path: PathLike, lines: list[_Line]) -> list[Analogy]:
    section, questions = None, []
    for line in lines:
        words = tuple(line.text.split())
        if line.is_heading:
            section = line.text.lstrip()[1:].strip()
        elif section is None:
            raise line.error("Analogies must come under a heading, such as ': family'")
        elif len(words) != 4:
            raise line.error(f"An analogy must have four words, and this one has {len(words)}")
        else:
            questions.append(Analogy(section, words))
    if not questions:
        raise ValueError(f"{shown_name(path)} has no analogies.")
    return questions


def _delimiter(lines: list[_Line]) -> str:
    """Most lines decide, so that a title has no say. One tab is a delimiter, and one comma not."""
    for delimiter in _DELIMITERS:
        fewest = 1 if delimiter == "\t" else 2
        if 2 * sum(line.text.strip().count(delimiter) >= fewest for line in lines) >= len(lines):
            return delimiter
    return " "


def _is_pair(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell]
    return len(filled) >= 3 and number_in(filled[-1]) is not None


def _is_title(line: _Line, cells: list[str]) -> bool:
    """One cell, which is neither a pair with the wrong delimiter nor the start of a quoted cell."""
    is_whole = line.text.count('"') % 2 == 0
    return sum(map(bool, cells)) == 1 and is_whole and not _is_pair(line.cells(" "))


def _find_table(lines: list[_Line], delimiter: str) -> tuple[Layout, int, list[_Line]]:
    """The table's layout, its number of columns, and its lines without the title and header."""
    top = lines[: _MOST_TITLE_LINES + 1]
    rows = [line.cells(delimiter) for line in top]
    place = 0
    try:
        header = None
        for place, cells in enumerate(rows):
            if layout := layouts.layout_of_header(cells):
                header = place, layout  # the last one counts, since a title can look like one
            elif header:
                break
        if header:
            start, layout = header[0] + 1, header[1]
            if any(map(_is_pair, rows[: start - 1])):
                raise top[start - 1].error("There are pairs above this header. Remove one of them")
            return layout, len(rows[start - 1]), lines[start:]

        for place, cells in enumerate(rows):
            # pandas numbers the columns of a table that has no names for them.
            is_numbering = cells == ["0", "1", "2"] and number_in(rows[-1][0]) is None
            if not _is_title(top[place], cells) and not is_numbering:
                if layout := layouts.layout_of_row(cells):
                    return layout, len(cells), lines[place:]
                break
    except layouts.AmbiguousLayout as error:
        raise top[place].error(error) from None
    raise top[place].error(
        "Expected two texts and a score, or a header that names them word1, word2 and score. "
        "If the line is a title, start it with #"
    )


def _parse_pairs(path: PathLike, lines: list[_Line]) -> list[Pair]:
    if not lines:
        raise ValueError(f"{shown_name(path)} has no pairs.")
    delimiter = _delimiter(lines)
    layout, width, lines = _find_table(lines, delimiter)
    if not lines:
        raise ValueError(f"{shown_name(path)} has a header, but no pairs.")
    pairs = []
    for line in lines:
        cells = line.cells(delimiter)
        # Between tabs a cell can't have been split by mistake, so a note at the end does no harm.
        surplus = [
            c for c in cells[width:] if c and (delimiter != "\t" or number_in(c) is not None)
        ]
        if surplus or len(cells) <= max(*layout.first, *layout.second, layout.score):
            raise line.error(f"Expected {width} columns, but found {len(cells)}")
        first, second = (
            " ".join(cells[column] for column in columns)
            for columns in (layout.first, layout.second)
        )
        if (score := number_in(cells[layout.score])) is None:
            found = cells[layout.score][:20]
            raise line.error(f"The score must be a number such as 7.35, not {found!r}")
        if not (first and second):
            raise line.error("One of the two texts is empty")
        pairs.append((first, second, score))
    return pairs if len(layout.first) == 1 else _averaged(pairs)


def _averaged(ratings: list[Pair]) -> list[Pair]:
    by_pair = defaultdict(list)
    for first, second, score in ratings:
        by_pair[first, second].append(score)
    return [(*pair, sum(scores) / len(scores)) for pair, scores in by_pair.items()]


def read_set(path: PathLike, encoding: str) -> tuple[list[Analogy], list[Pair]]:
    """A file holds analogies or pairs, so one of the two lists is empty."""
    lines = _read_lines(path, encoding)
    if lines and lines[0].is_heading and not _is_pair(lines[0].cells("\t")):
        return _parse_analogies(path, lines), []
    return [], _parse_pairs(path, lines)


def read_analogies(path: PathLike, encoding: str = "utf-8") -> list[Analogy]:
    """Read analogy questions in the format of word2vec's `questions-words.txt`.

    Each line has four words, and stands under a heading such as `: family`. Sections whose
    names start with `gram` count as syntactic, and the others as semantic.

    Args:
        path: The file, which may be compressed or a pipe.
        encoding: The file's text encoding.

    Returns:
        The questions. Each has a `section` and a tuple of four `words`.

    Raises:
        ValueError: A line is neither a heading nor four words under one.
        OSError: The file can't be read.

    Example:
        >>> from gensim.test.utils import datapath
        >>> read_analogies(datapath("questions-words.txt"))[0].words
        ('Athens', 'Greece', 'Baghdad', 'Iraq')
    """
    return _parse_analogies(path, _read_lines(path, encoding))


def read_pairs(path: PathLike, encoding: str = "utf-8") -> list[Pair]:
    """Read pairs of words, phrases or sentences, each with a score for how alike they are.

    Columns may be separated by tabs, commas, semicolons, bars or spaces, and lines that start
    with `#` are comments, unless they are a pair with a hashtag. A file of two texts and a score
    needs no header. With more columns, add a header that names three of them `word1`, `word2` and
    `score`. SimLex-999, Rare Words, BiRD, the STS benchmark and Mitchell & Lapata's set are read
    as published. The last has a row for each rater, and those are averaged.

    Args:
        path: The file, which may be compressed or a pipe.
        encoding: The file's text encoding.

    Returns:
        A list of `(first, second, score)`.

    Raises:
        ValueError: A line can't be understood, or it isn't clear which column is the score.
        OSError: The file can't be read.

    Example:
        >>> from gensim.test.utils import datapath
        >>> read_pairs(datapath("wordsim353.tsv"))[1]
        ('tiger', 'cat', 7.35)
    """
    return _parse_pairs(path, _read_lines(path, encoding))
