"""Telling a table from prose where the file's name doesn't, as when Excel saves one as .txt."""

import csv
import re

from sumparts.text.readers.headers import Row, has_numbers, is_name

_MOST_TITLES = 3  # lines above the header
_LONGEST_HEADER = 2_000  # characters
_SHARE_THAT_FITS = 0.75  # of the rows, since a table may have remarks and short rows
_DELIMITERS = "\t,;|"
_DIGITS = re.compile(r"\d+")


def starts_as_table(head: str) -> bool:
    """Whether it has a row of names, and below it rows of as many cells. It may be cut short."""
    if "__label__" in head:  # fastText's
        return False
    lines = [line for line in head.lstrip("\ufeff").splitlines(keepends=True) if line.strip()]
    return any(
        _is_header(lines[:at], line, lines[at + 1 :], delimiter)
        for at, line in enumerate(lines[: _MOST_TITLES + 1])
        for delimiter in _DELIMITERS
        if delimiter in line and len(line) < _LONGEST_HEADER
    )


def _rows(lines: list[str], delimiter: str) -> list[Row]:
    try:
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error:
        return []


def _is_header(above: list[str], line: str, below: list[str], delimiter: str) -> bool:
    header = next(iter(_rows([line], delimiter)), [])
    names = list(filter(None, header))
    if len(names) < 2 or 2 * sum(map(is_name, names)) <= len(names) or has_numbers(names):
        return False
    if any(sum(map(bool, title)) >= len(names) for title in _rows(above, delimiter)):
        return False
    rows = [row for row in _rows(below, delimiter) if any(row) and row != header]
    if len(rows) > 1 and len(rows[-1]) < len(header):
        rows.pop()  # it may be cut short
    fitting = [row for row in rows if len(row) == len(header) and sum(map(bool, row)) > 1]
    if not fitting or len(fitting) < _SHARE_THAT_FITS * len(rows):
        return False
    columns = list(zip(*fitting, strict=True))
    # Speakers, labels and numbered ids in the first row come again in their columns.
    for name, cells in zip(header, columns, strict=True):
        if name and _DIGITS.sub("0", name) in {_DIGITS.sub("0", cell) for cell in cells}:
            return False
    # Prose has a space after its commas, and no column of numbers.
    is_spaced = delimiter != "\t" and f"{delimiter} " in re.sub('"[^"]*"', "", line)
    return not is_spaced or any(all(has_numbers([cell]) for cell in cells) for cells in columns)
