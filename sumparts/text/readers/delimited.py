"""The rows of a CSV or TSV file, read in one pass.

`csv` parses them. clevercsv and pyarrow find no header under a title, and hide an unclosed quote.
"""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import IO, Any

from sumparts.files.opening import MAX_RECORD_CHARACTERS, inner_suffix, text_lines
from sumparts.text.readers.headers import (
    HEADER_WITHIN,
    Column,
    Row,
    find_column,
    find_header,
    has_numbers,
    likely_header,
    missing_column,
    width,
)

_HEADER_LINES = 100  # searched for the first rows, whose cells may hold line breaks
_TAB_WEIGHT = 2  # with no header to go by: many names hold a comma, and few a tab
_ROWS_THAT_PROVE_A_STRAY_QUOTE = 100


def _private_csv_module() -> Any:
    """A copy of our own, since `csv` limits a cell to 128 kB and that limit is the user's."""
    spec: Any = importlib.util.find_spec("_csv")
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(MAX_RECORD_CHARACTERS)
    return module


_csv = _private_csv_module()


def _reader(lines: Iterable[str], delimiter: str, **options: Any) -> Any:
    return _csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **options)


def _top_lines(lines: Iterator[str]) -> list[str]:
    top, size = [], 0
    for line in islice(lines, _HEADER_LINES):
        top.append(line)
        if (size := size + len(line)) > MAX_RECORD_CHARACTERS // 10:
            break
    return top


def _delimiters(path: str) -> str:
    return "\t,;|" if inner_suffix(path) == ".tsv" else ",;\t|"


def _likely_delimiter(path: str, top: list[str], tab_weight: int = 1) -> str:
    """The one that splits the most rows, and then the most evenly."""

    def merit(delimiter: str) -> tuple[int, int]:
        lengths = [len(row) for row in _reader(top, delimiter) if len(row) > 1]
        return len(lengths) * (tab_weight if delimiter == "\t" else 1), -len(set(lengths))

    return max(_delimiters(path), key=merit)


def _likely_names(path: str, top: list[str]) -> Row:
    return likely_header(list(_reader(top, _likely_delimiter(path, top))))


def delimited_names(file: IO[bytes], encoding: str) -> Row:
    return _likely_names(file.name, _top_lines(text_lines(file, encoding)))


def _read_header(path: str, top: list[str], column: str) -> tuple[Row, str, int]:
    """The names, the delimiter that gives the most of them, and the header's last line."""
    found, readings = [], [(d, _csv.QUOTE_MINIMAL) for d in _delimiters(path)]
    for delimiter, quoting in [*readings, ("\t", _csv.QUOTE_NONE)]:
        reader = _reader(top, delimiter, quoting=quoting)
        numbered = [(row, reader.line_num) for row in islice(reader, HEADER_WITHIN + 1)]
        if (at := find_header(rows := [row for row, _ in numbered], column)) is not None:
            found.append((rows[at], delimiter, numbered[at][1], rows[at + 1 :]))
    best = max(found, key=lambda header: width(header[0]), default=None)
    # A lone name is what a title looks like to the wrong delimiter.
    if best is None or (len(best[0]) == 1 and len({header[1] for header in found}) < 4):
        raise missing_column(path, _likely_names(path, top), column)
    names, delimiter, end, below = best
    if _has_row_names(names, [row for row in below if row], top[end:]):
        raise ValueError(
            f"{path}, line {end + 1}: more cells than columns. If the first is a row's name, as "
            "from R's write.table, save with row.names=FALSE. Otherwise name the last column."
        )
    return names, delimiter, end


def _has_row_names(names: Row, rows: list[Row], lines: list[str]) -> bool:
    """R gives them no heading. If its last column is empty, all else about the file looks right."""
    if not rows or any(len(row) != len(names) + 1 or row[-1].strip() for row in rows):
        return False
    firsts = [row[0] for row in rows]
    is_counting = firsts == [str(number + 1) for number in range(len(rows))]
    is_named = lines[0].startswith('"') and len(set(firsts)) == len(firsts)
    return (is_counting or is_named) and not names[0].lower().endswith("id")


def headerless_rows(file: IO[bytes], encoding: str) -> Iterator[Row]:
    top = _top_lines(lines := text_lines(file, encoding))
    yield from _body(
        file.name, chain(top, lines), _likely_delimiter(file.name, top, _TAB_WEIGHT), 1, None
    )


def delimited_rows(
    file: IO[bytes], columns: Sequence[Column], encoding: str
) -> Iterator[tuple[str, ...]]:
    top = _top_lines(lines := text_lines(file, encoding))
    if named := [column for column in columns if isinstance(column, str)]:
        names, delimiter, end = _read_header(file.name, top, named[0])
    else:
        delimiter = _likely_delimiter(file.name, top, _TAB_WEIGHT)
        names, *below = [row for row in _reader(top, delimiter) if row] or [[]]
        # Words above columns that all hold numbers are a header after all.
        end = int(bool(below) and not has_numbers(names) and all(map(has_numbers, below)))
    places, count = [find_column(file.name, names, column) for column in columns], len(names)
    repeated = names if end and count > 1 else None  # where files were joined end to end
    for row in _body(file.name, chain(top[end:], lines), delimiter, end + 1, count):
        if len(row) < count:
            if len(row) < 2 <= count and not "".join(row).strip():
                continue  # an empty line, which is a row only if there is one column
            row += [""] * (count - len(row))
        if row != repeated:
            yield tuple([row[place] for place in places])


def _body(
    path: str, lines: Iterator[str], delimiter: str, line: int, columns: int | None
) -> Iterator[Row]:
    is_tsv = delimiter == "\t" and columns is not None
    try:
        for row, length in _tsv_rows(lines, columns or 0) if is_tsv else _rows(lines, delimiter):
            if columns and len(row) > columns and any(map(str.strip, row[columns:])):
                raise ValueError(
                    f"{path}, line {line}: more cells than columns. Put quotes around text that "
                    f"holds {delimiter!r}, and give every column a name, that of row names too."
                )
            yield row
            line += length
    except _csv.Error as error:
        cure = "Close each quote, and double those in a cell"
        raise ValueError(f"{path}, line {line}: {error}. {cure}.") from error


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
