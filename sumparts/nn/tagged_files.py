"""Files with a token on each line: CoNLL-U, and plain columns such as CoNLL-2003's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from conllu.exceptions import ParseException
from conllu.models import Token, TokenList
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from sumparts.nn.reading import placed, tokens_of
from sumparts.runtime.files import inner_suffix, name_of

LABEL_FIELDS = ("upos", "xpos", "feats", "deprel", "misc")

Lines = list[tuple[str, str]]  # each after its place

_FIRST_CONLLU_LINE = re.compile(r"(1|1-\d+|0\.1)(\t[^\t]*){9}")
_NEW_DOCUMENT = "-DOCSTART-"
_QUOTED = re.compile(r'"(?:[^"]|"")+"')  # as spreadsheets and pandas write some cells
_EMPTY_ROW = re.compile(r'""(\t"")+')
_TOKEN_COLUMNS = {"token", "tokens", "word", "words", "form", "text"}
_LABEL_COLUMNS = {"label", "labels", "tag", "tags", "pos", "upos", "ner", "ner_tags"}


@dataclass
class ConlluSentence:
    """Fields are kept as text, so that writing changes nothing but the labels."""

    comments: list[str] = field(default_factory=list)
    rows: list[Token] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: Sequence[str]) -> "ConlluSentence":
        forms = [" ".join(token.split()) for token in tokens]  # a tab would start a new field
        blank = dict.fromkeys(DEFAULT_FIELDS, "_")
        rows = [Token(blank, id=number, form=form) for number, form in enumerate(forms, 1)]
        return cls([f"# text = {' '.join(forms)}"], rows)

    @property
    def words(self) -> list[Token]:
        """Without the ranges of contractions, and the empty nodes."""
        return [row for row in self.rows if isinstance(row["id"], int)]

    @property
    def tokens(self) -> list[str]:
        return [word["form"] for word in self.words]

    def text_with(self, name: str, labels: Sequence[Any]) -> str:
        for word, label in zip(self.words, labels, strict=True):
            word[name] = " ".join(str(label).split())
        return "".join(f"{line}\n" for line in self.comments) + TokenList(self.rows).serialize()


def is_conllu(source: Any, lines: Lines) -> bool:
    first = next((line for _, line in lines if line.strip() and line[0] != "#"), "")
    has_ids = any(line.startswith(("# sent_id =", "# text =")) for _, line in lines[:5])
    is_named = inner_suffix(name_of(source)) == ".conllu"
    return is_named or has_ids or bool(_FIRST_CONLLU_LINE.fullmatch(first.strip()))


def _blocks(lines: Lines) -> Iterator[Lines]:
    for is_text, block in groupby(lines, lambda line: bool(line[1].strip())):
        if is_text:
            yield list(block)


def conllu_sentences(lines: Lines) -> Iterator[ConlluSentence]:
    for block in _blocks(lines):
        sentence, count = ConlluSentence(), 0
        for place, line in block:
            if line.startswith("#"):
                sentence.comments.append(line)
                continue
            fields = [text.strip(" ") for text in line.strip().split("\t")]
            if len(fields) != len(DEFAULT_FIELDS) or not all(map(str.strip, fields)):
                raise ValueError(
                    f"{place}: A CoNLL-U line has 10 fields between tabs, with _ for an empty "
                    f"one, but this has {sum(map(bool, map(str.strip, fields)))}: {line!r:.60}."
                )
            try:
                number = parse_id_value(fields[0])
            except ParseException:
                number = None
            count += not isinstance(number, tuple)
            if not isinstance(number, tuple) and number != count:
                raise ValueError(
                    f"{place}: Expected the word number {count}, not {fields[0]!r:.20}. "
                    "Words count from 1, and a blank line ends each sentence."
                )
            sentence.rows.append(Token(zip(DEFAULT_FIELDS, [number, *fields[1:]], strict=True)))
        if tokens_of(sentence.tokens, f"The sentence at {block[0][0]},"):
            yield sentence


def read_tagged(source: Any, name: str, encoding: str) -> list[tuple[list[str], list[str]]]:
    """Each sentence's tokens and labels. `name` is the field of CoNLL-U that has the labels."""
    lines = placed(source, "line", encoding)
    if is_conllu(source, lines):
        return [(s.tokens, [word[name] for word in s.words]) for s in conllu_sentences(lines)]
    return column_sentences(lines)


def _cells(line: str) -> list[str]:
    if "\t" not in line.strip():
        return line.split()
    cells = [cell.strip() for cell in line.strip().split("\t")]
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _column_blocks(lines: Lines) -> list[Lines]:
    """Without a header, and with a spreadsheet's empty rows made blank."""
    lines = [
        (place, "" if _EMPTY_ROW.fullmatch(line) else line)
        for place, line in lines
        if not line.startswith(_NEW_DOCUMENT)
    ]
    names = _cells(lines[0][1].lower()) if lines else []
    has_header = _TOKEN_COLUMNS.intersection(names) and _LABEL_COLUMNS.intersection(names)
    if has_header and names[-1] in _TOKEN_COLUMNS:
        raise ValueError(f"{lines[0][0]}: The token must come first and its label last.")
    return list(_blocks(lines[1:] if has_header else lines))


def column_sentences(lines: Lines) -> list[tuple[list[str], list[str]]]:
    blocks, width = _column_blocks(lines), 0
    tables = [[_cells(line) for _, line in block] for block in blocks]
    for block, rows in zip(blocks, tables, strict=True):
        for (place, line), row in zip(block, rows, strict=True):
            width = width or max(2, len(row))
            if len(row) != width:
                raise ValueError(
                    f"{place}: Expected {width} columns between tabs or spaces, with the token "
                    f"first and its label last, not {line!r:.60}."
                )
    is_numbered = width > 2 and all(row[0].isdigit() for rows in tables for row in rows)
    return [
        (
            tokens_of([row[is_numbered] for row in rows], f"The sentence at {block[0][0]},"),
            [row[-1] for row in rows],
        )
        for block, rows in zip(blocks, tables, strict=True)
    ]


def has_labels(lines: Lines, labels: Iterable[Any]) -> bool:
    """Whether these are columns that end in those labels, and not a sentence on each line."""
    names = set(map(str, labels))
    rows = [
        _cells(line) for _, line in lines if line.strip() and not line.startswith(_NEW_DOCUMENT)
    ]
    labelled = sum(len(row) > 1 and row[-1] in names for row in rows)
    return len(set(map(len, rows))) == 1 and 2 * labelled > len(rows) > 1
