"""One column of a CSV or TSV file, read in one pass."""

import importlib.util
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, tee
from typing import IO, Any

from sumparts.runtime.files import MAX_RECORD_CHARACTERS, inner_suffix, text_lines
from sumparts.text.headers import (
    HEADER_WITHIN,
    Row,
    find_column,
    find_header,
    likely_header,
    missing_column,
    width,
)

_HEADER_LINES = 100  # searched for the first rows, whose cells may hold line breaks
_ROWS_THAT_PROVE_A_STRAY_QUOTE = 100


def _private_csv_module() -> Any:
    """A cell may hold a whole document, and the shared module's limit is the user's to set."""
    spec: Any = importlib.util.find_spec("_csv")
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_RECORD_CHARACTERS)
    return module


_csv = _private_csv_module()


def _reader(lines: Iterable[str], delimiter: str, **options: Any) -> Any:
    return _csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **options)


@dataclass(frozen=True)
class _Header:
    names: Row
    delimiter: str
    last_line: int


def _read_header(path: str, lines: Iterator[str], column: str) -> _Header:
    """Tries each delimiter on a copy of `lines`, and takes the one that gives the most names."""
    delimiters = "\t,;|" if inner_suffix(path) == ".tsv" else ",;\t|"  # the likeliest first
    dialects = [(delimiter, _csv.QUOTE_MINIMAL) for delimiter in delimiters]
    dialects.append(("\t", _csv.QUOTE_NONE))
    found, guesses = [], []
    for (delimiter, quoting), copy in zip(dialects, tee(lines, len(dialects)), strict=True):
        reader = _reader(islice(copy, _HEADER_LINES), delimiter, quoting=quoting)
        numbered = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN + 1)]
        rows = [row for row, _ in numbered]
        guesses.append(likely_header(rows))
        if (at := find_header(rows, column)) is not None:
            found.append(_Header(rows[at], delimiter, numbered[at][1]))
    best = max(found, key=lambda header: width(header.names), default=None)
    # A lone name is what a title looks like to the wrong delimiter.
    is_doubted = len({header.delimiter for header in found}) < len(delimiters)
    if best is None or (len(best.names) == 1 and is_doubted):
        raise missing_column(path, max(guesses, key=width), column)
    return best


def delimited_cells(file: IO[bytes], column: str, encoding: str) -> Iterator[str]:
    first_lines, lines = tee(text_lines(file, encoding))
    line = 1
    try:
        header = _read_header(file.name, first_lines, column)
        del first_lines  # or else every line would be kept for it
        place, columns = find_column(file.name, header.names, column), len(header.names)
        body = islice(lines, header.last_line, None)
        line += header.last_line
        is_tsv = header.delimiter == "\t"
        for row, length in _tsv_rows(body, columns) if is_tsv else _rows(body, header.delimiter):
            if len(row) > columns and any(cell.strip() for cell in row[columns:]):
                cure = f"Put quotes around text that holds {header.delimiter!r}"
                raise _csv.Error(f"more cells than columns. {cure}")
            yield row[place] if place < len(row) else ""
            line += length
    except _csv.Error as error:
        cure = "" if "columns" in str(error) else ". Close each quote, and double those in a cell"
        raise ValueError(f"{file.name}, line {line}: {error}{cure}.") from error


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[tuple[Row, int]]:
    """Each row, and how many lines it takes."""
    reader, before = _reader(lines, delimiter, strict=True), 0
    for row in reader:
        yield row, reader.line_num - before
        before = reader.line_num


def _tsv_rows(lines: Iterator[str], columns: int) -> Iterator[tuple[Row, int]]:
    """Spreadsheets quote TSV cells and most programs don't, so a stray quote turns quoting off."""
    needs_quoting = False
    for line in lines:
        if '"' not in line:
            yield _split(line), 1
            continue
        taken: list[str] = []
        try:
            row = next(_reader(_take(chain([line], lines), taken, columns), "\t", strict=True))
            if width(row[columns:]) or (
                row != _split(line) and _are_whole_rows(taken, columns, row)
            ):
                raise _csv.Error("a quote joins cells")
        except _csv.Error:
            if needs_quoting:
                raise
            yield from ((_split(line), 1) for line in chain(taken, lines))
            return
        needs_quoting |= len(taken) > 1 and columns > 1
        yield row, len(taken)


def _split(line: str) -> Row:
    return line.removesuffix("\n").split("\t")


def _take(lines: Iterator[str], taken: list[str], columns: int) -> Iterator[str]:
    for line in lines:
        taken.append(line)
        if len(taken) == _ROWS_THAT_PROVE_A_STRAY_QUOTE and _are_whole_rows(taken, columns, []):
            return
        yield line


def _are_whole_rows(lines: list[str], columns: int, as_quoted: Row) -> bool:
    """Whether lines that a quote would make one row are more likely rows as they stand."""
    rows = [_split(line) for line in lines if line.strip()]
    if len(rows) == 1:
        return len(as_quoted) < len(rows[0]) == columns
    whole = sum(len(row) == columns and bool(row[0]) for row in rows)  # not indented with a tab
    return columns > 1 and max(map(len, rows)) == columns and 2 * whole > len(rows)
