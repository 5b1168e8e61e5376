"""One named column of a CSV, TSV, JSON or Parquet file."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from sumparts.runtime.files import (
    Source,
    check_record,
    encoding_of,
    head_of,
    inner_suffix,
    open_input,
    seekable,
)
from sumparts.text.delimited import delimited_cells
from sumparts.text.headers import find_column, missing_column

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]')
_JSON_SPACE = re.compile(r"[\s\ufeff]*")
_JSON_CHARACTERS = 1 << 20  # read at a time
# Numbers stay as they were written, and NaN is a missing value.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
_PARQUET_ROWS = 1 << 10


def is_parquet(file: IO[bytes]) -> bool:
    return inner_suffix(file.name) in (".parquet", ".pq") or head_of(file).startswith(b"PAR1\x15")


def column_cells(source: Source, column: str | None, encoding: str) -> Iterator[str]:
    """A string for each row, which is empty where the cell is.

    Only a JSON array of strings can be read without a `column`.
    """
    encoding = encoding_of(source, encoding)
    with open_input(source) as file:
        suffix, head = inner_suffix(file.name), head_of(file)
        if not head:  # as a pipe is when it has been read
            return
        if is_parquet(file):
            yield from _parquet_cells(file, column)
        elif suffix in JSON_SUFFIXES or column is None or _JSON_START.match(head):
            yield from _json_cells(file, column, encoding)
        else:
            yield from delimited_cells(file, column, encoding)


def _parquet_cells(file: IO[bytes], column: str | None) -> Iterator[str]:
    try:
        import pyarrow
        from pyarrow.parquet import ParquetFile
    except ImportError as error:
        cure = 'Install it with: pip install "sumparts[parquet]"'
        raise ImportError(f"Reading {file.name} needs pyarrow. {cure}") from error
    with seekable(file) as whole:
        try:
            table = ParquetFile(whole, buffer_size=1 << 20, pre_buffer=False)
            names = table.schema_arrow.names
            column = names[find_column(file.name, names, column)]
            for batch in table.iter_batches(_PARQUET_ROWS, columns=[column], use_threads=False):
                if pyarrow.types.is_nested(kind := batch.column(0).type):
                    raise ValueError(f"{file.name}: {column!r} is not text, but {kind}.")
                cells = batch.column(0).cast(pyarrow.large_string()).to_pylist()
                yield from (cell or "" for cell in cells)
        except (pyarrow.ArrowException, OSError) as error:
            raise ValueError(f"{file.name} can't be read as Parquet: {error}") from error


def _json_cells(file: IO[bytes], column: str | None, encoding: str) -> Iterator[str]:
    present: dict[str, None] = {}
    with open_input(file, encoding) as text:
        for line, cell in _JsonRecords(text, file.name):
            if column is not None and cell is not None:
                if not isinstance(cell, dict):
                    raise ValueError(
                        f"{file.name}, line {line}: expected an object that has {column!r}, not "
                        f"{cell!r:.40}. For an array of strings, name no column."
                    )
                if column not in present:
                    present |= dict.fromkeys(cell)
                cell = cell.get(column)  # writers leave out empty fields, or make them null
            if not isinstance(cell, str | None):
                what = "this item" if column is None else repr(column)
                raise ValueError(f"{file.name}, line {line}: {what} is not text, but {cell!r:.40}.")
            yield cell or ""
    if column is not None and present and column not in present:
        raise missing_column(file.name, list(present), column)


class _JsonRecords:
    """The items of a JSON array, or the values of JSON Lines, one at a time with their lines."""

    def __init__(self, file: IO[str], name: str) -> None:
        self.file, self.name = file, name
        self.text, self.at, self.line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while character := self._next_character():
            if character != "[":
                yield self.line, self._value()
                continue
            self.at += 1
            while self._next_character() != "]":
                yield self.line, self._value()
                if (character := self._next_character()) not in (",", "]"):
                    raise self._invalid("Expecting ',' or ']'")
                self.at += character == ","
            self.at += 1

    def _invalid(self, problem: object) -> ValueError:
        return ValueError(f"{self.name}, line {self.line}: not JSON or JSON Lines ({problem}).")

    def _read_more(self) -> bool:
        rest = self.text[self.at :]
        check_record(self.name, len(rest), rest[len(rest) // 64 :])  # past the record's first keys
        self.text, self.at = rest + self.file.read(max(len(rest), _JSON_CHARACTERS)), 0
        return len(self.text) > len(rest)

    def _move_to(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def _next_character(self) -> str:
        while True:
            self._move_to(_JSON_SPACE.match(self.text, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _JSON.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                # No string or other scalar holds a line break, so more text can't mend that.
                if self.text.find("\n", error.pos) >= 0 or not self._read_more():
                    raise self._invalid(error.msg) from error
            except RecursionError as error:
                raise self._invalid("it is nested too deeply") from error
            else:
                self._move_to(end)
                return value
