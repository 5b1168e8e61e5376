"""One named column of a CSV, TSV or JSON Lines file."""

import csv
import json
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import Any

from sumparts.runtime.files import inner_suffix, text_lines

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 10  # rows: spreadsheets put titles above the header


def column_cells(path: str, column: str, encoding: str) -> Iterator[str]:
    if inner_suffix(path) in JSON_SUFFIXES:
        return _json_cells(path, column, encoding)
    return _delimited_cells(path, column, encoding)


def _missing(path: str, column: str, present: list[str]) -> ValueError:
    names = ", ".join(map(repr, present[:50])) or "none"
    return ValueError(f"{path} has no column {column!r}; its columns are {names}")


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def _places(names: list[str], column: str) -> list[int]:
    """Where `column` is, by its exact name or else ignoring case and padding."""
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if _plain(name) == _plain(column)]


def _json_cells(path: str, column: str, encoding: str) -> Iterator[str]:
    present: dict[str, None] = {}
    for number, line in enumerate(text_lines(path, encoding), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str, parse_constant=lambda _: None)
        except (json.JSONDecodeError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: not JSON Lines ({error})") from error
        if not isinstance(record, dict):
            raise ValueError(f"{path}, line {number}: JSON Lines has one object on each line")
        if column not in present:
            present |= dict.fromkeys(record)
        cell = record.get(column)  # writers leave out empty fields, or make them null
        if not isinstance(cell, str | None):
            raise ValueError(f"{path}, line {number}: {column!r} is not text")
        yield cell or ""
    if column not in present:
        raise _missing(path, column, list(present))


def _find_header(path: str, column: str, encoding: str) -> tuple[int, str, list[str]]:
    """The line number, delimiter and names of the first row that names the column."""
    delimiters = "\t" if inner_suffix(path) == ".tsv" else _DELIMITERS
    rows = [
        (number, delimiter, next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))
        for number, line in enumerate(islice(text_lines(path, encoding), _HEADER_WITHIN), 1)
        for delimiter in delimiters
    ]
    for row in rows:
        if _places(row[2], column):
            return row
    filled = [[name for name in names if name.strip()] for _, _, names in rows]
    first = next((place for place, names in enumerate(filled) if names), 0)
    raise _missing(path, column, max(filled[first : first + len(delimiters)], key=len, default=[]))


def _delimited_cells(path: str, column: str, encoding: str) -> Iterator[str]:
    csv.field_size_limit(2**31 - 1)  # a cell may hold a whole document
    header_line, delimiter, names = _find_header(path, column, encoding)
    place, *others = _places(names, column)
    if others:
        raise ValueError(f"{path} has more than one column named {column!r}")

    def cells(quoting: Any) -> Iterator[str]:
        lines = islice(text_lines(path, encoding), header_line, None)
        rows = csv.reader(
            lines, delimiter=delimiter, quoting=quoting, strict=True, skipinitialspace=True
        )
        line = header_line + 1
        try:
            for row in rows:
                if any(cell.strip() for cell in row[len(names) :]):
                    raise csv.Error(f"more cells than columns; quote text that holds {delimiter!r}")
                yield row[place] if place < len(row) else ""
                line = header_line + rows.line_num + 1
        except csv.Error as error:
            raise ValueError(f"{path}, line {line}: {error}") from error

    if delimiter == "\t":  # spreadsheets quote TSV cells, and most programs don't
        try:
            sum(1 for _ in cells(csv.QUOTE_MINIMAL))
        except ValueError:
            return cells(csv.QUOTE_NONE)
    return cells(csv.QUOTE_MINIMAL)
