"""Plain columns with a token on each line, such as CoNLL-2003's or a spreadsheet's."""

import csv
import re
from collections.abc import Iterable
from functools import partial
from itertools import groupby
from typing import Any

from sumparts.nn.reading import tokens_of
from sumparts.text.readers.headers import HEADER_WITHIN

Lines = list[tuple[str, str]]  # each after its place
Block = list[tuple[str, list[str]]]  # the cells of a sentence's rows, each after its place

_NEW_DOCUMENT = "-DOCSTART-"
_QUOTED = re.compile(r'"(?:[^"]|"")*"')  # as spreadsheets and pandas write some cells
# What a header may call each column, the surest names first.
_TOKEN_NAMES = ("tokens?|words?|form", "text")
_LABEL_NAMES = ("labels?", "(ner_?)?tags?|ner", "[ux]?pos(_?tags?)?")
_SENTENCE_NAME = "(sentence|sent)_?(id|idx|no|num|number|#)?"
_OTHER_NAME = r"notes?|comments?|remarks?|(\w+_)?(id|idx|index)"
_ADD_HEADER = "Add a header that names the columns 'token' and 'label'."


def _cells(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    if delimiter != "\t":
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
    cells = [cell.strip() for cell in line.split("\t")]
    return [cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell for cell in cells]


def _plain_cells(line: str) -> list[str]:
    return _cells(line.strip(), "\t" if "\t" in line.strip() else " ")


def _named(names: list[str], *patterns: str) -> list[int]:
    """The columns that match the first pattern that any does."""
    found = ([at for at, name in enumerate(names) if re.fullmatch(p, name)] for p in patterns)
    return next(filter(None, found), [])


def _header(lines: Lines) -> tuple[int, str, list[str]] | None:
    """The number of lines up to the header's end, its delimiter and its names."""
    for at, (_, line) in enumerate(lines[:HEADER_WITHIN]):
        for delimiter in "\t,;| " if len(line) < 1000 else "":
            names = ["_".join(cell.lower().split()) for cell in _cells(line, delimiter)]
            kinds = [_TOKEN_NAMES, _LABEL_NAMES, [_SENTENCE_NAME], [_OTHER_NAME]]
            has = [bool(_named(names, *kind)) for kind in kinds]
            # Lower down, "words POS" is a token and its label, unless titles stand above.
            above = [sum(map(bool, _cells(title, delimiter))) for _, title in lines[:at]]
            is_sure = sum(map(bool, names)) not in above
            names_sentences = has[2] and len(names) > 2 and delimiter in ",;|"
            if is_sure and (names_sentences or (sum(has) > 1 and any(has[:2]))):
                return at + 1, delimiter, names
    return None


def _blocks(rows: Block) -> list[Block]:
    return [list(block) for filled, block in groupby(rows, lambda row: any(row[1])) if filled]


def _split_at(blocks: list[Block], column: int) -> list[Block]:
    """Where a column of sentence ids changes. An empty cell stands for the id above it."""
    sentences: list[Block] = []
    current = None
    for block in blocks:
        for row in block:
            if (found := row[1][column]) not in ("", current) or (not found and row is block[0]):
                sentences.append([])
                current = found
            sentences[-1].append(row)
    return sentences


def _holds_sentence_ids(blocks: list[Block], column: int) -> bool:
    """Whether each of its values fills one run of rows, as neither words nor labels do."""
    cells = [row[column] for block in blocks for _, row in block]
    runs = [value for value, _ in groupby(cells)]
    has_digits = all(re.search(r"\d", value) for value in runs)
    return has_digits and len(set(runs)) == len(runs) < len(cells)


def _under_header(
    lines: Lines, start: int, delimiter: str, names: list[str]
) -> tuple[list[Block], int, int]:
    rows = [(place, _cells(line, delimiter)) for place, line in lines[start:]]
    rows = [row for row in rows if ["_".join(cell.lower().split()) for cell in row[1]] != names]
    tokens, labels = _named(names, *_TOKEN_NAMES), _named(names, *_LABEL_NAMES)
    taken = tokens + labels + _named(names, f"{_SENTENCE_NAME}|{_OTHER_NAME}|")
    unknown = [at for at in range(len(names)) if at not in taken]
    if len(tokens := tokens or unknown) != 1 or not (labels or len(unknown) == 1):
        raise ValueError(
            f"{lines[start - 1][0]}: It isn't clear which of the columns {', '.join(names)} hold "
            "the token and its label. Name one 'token' and one 'label'."
        )
    token, label = tokens[0], (labels or unknown)[-1]
    for place, row in rows:
        is_too_long = any(row[len(names) :])
        row += [""] * (len(names) - len(row))
        if any(row) and (is_too_long or not row[token] or not row[label]):
            raise ValueError(
                f"{place}: Expected {len(names)} columns, with a {names[token]!r} and a "
                f"{names[label]!r}, not {row!r:.60}."
            )
    blocks = _blocks(rows)
    for column in (
        _named(names, _SENTENCE_NAME)[:1]
        or [
            at
            for at in range(len(names))
            if at not in (token, label) and _holds_sentence_ids(blocks, at)
        ][:1]
    ):
        blocks = _split_at(blocks, column)
    return blocks, token, label


def _without_header(lines: Lines) -> tuple[list[Block], int, int]:
    filled = [line for _, line in lines if line.strip()]
    is_spaced = all(len(line.split()) > 1 for line in filled)
    delimiter = next((d for d in ";," if not is_spaced and all(d in line for line in filled)), "")
    split = partial(_cells, delimiter=delimiter) if delimiter else _plain_cells
    blocks = _blocks([(place, split(line)) for place, line in lines])
    rows = [row for block in blocks for row in block]
    width = max(2, len(rows[0][1])) if rows else 2
    first, *others = ["\t" in line.strip() for line in filled] or [True]
    if not first and 2 * sum(others) > len(others):
        raise ValueError(f"{rows[0][0]}: This has no tab, as the other lines do. {_ADD_HEADER}")
    for place, row in rows:
        if len(row) != width or not (row[0] and row[-1]):
            raise ValueError(
                f"{place}: Expected {width} columns, with the token first "
                f"and its label last, not {' '.join(row)!r:.60}. {_ADD_HEADER}"
            )
    columns = list(range(width))
    for end in (0, -1):
        while len(columns) > 2:
            if _holds_sentence_ids(blocks, columns[end]):
                blocks = _split_at(blocks, columns[end])
            elif end or not all(row[columns[end]].isdigit() for _, row in rows):
                break
            del columns[end]
    token, label = columns[0], columns[-1]
    for place, row in rows if len(columns) > 2 else ():
        if " " in row[label] or re.fullmatch(_OTHER_NAME, row[label].lower()):
            raise ValueError(f"{place}: {row[label]!r:.40} may be a note. {_ADD_HEADER}")
    tokens, labels = ({row[column] for _, row in rows} for column in (token, label))
    if len(labels) > len(tokens) * (1 if all(map(str.isupper, tokens)) else 4) > 1:
        problem = "The last column has more different values than the first, so it isn't labels"
        raise ValueError(f"{rows[0][0]}: {problem}. {_ADD_HEADER}")
    return blocks, token, label


def column_sentences(lines: Lines) -> list[tuple[list[str], list[str]]]:
    """Each sentence's tokens and labels."""
    lines = [(place, line) for place, line in lines if not line.startswith(_NEW_DOCUMENT)]
    header = _header(lines)
    blocks, token, label = _under_header(lines, *header) if header else _without_header(lines)
    return [
        (
            tokens_of([row[token] for _, row in block], f"The sentence at {block[0][0]},"),
            [row[label] for _, row in block],
        )
        for block in blocks
    ]


def column_tokens(lines: Lines, labels: Iterable[Any]) -> list[list[str]] | None:
    """The sentences of a file to be tagged, or None if it has a sentence on each line."""
    rows = [(at, _plain_cells(line)) for at, line in lines if not line.startswith(_NEW_DOCUMENT)]
    blocks, names = _blocks(rows), set(map(str, labels))
    cells = [row for block in blocks for _, row in block]
    widths = set(map(len, cells))
    if (
        widths == {1}
        and len(cells) > max(2, len(blocks))
        and " " not in "".join(r[0] for r in cells)
    ):
        return [tokens_of([row[0] for _, row in b], f"The sentence at {b[0][0]},") for b in blocks]
    labelled = sum(len(row) > 1 and not names.isdisjoint(row[1:]) for row in cells)
    header = _header(lines)
    if (header and header[1] == "\t") or (len(widths) == 1 and 2 * labelled > len(cells) > 1):
        return [tokens for tokens, _ in column_sentences(lines)]
    return None
