"""The one reader of tables: CSV, TSV, JSON, JSON Lines, Parquet, and data frames."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import IO, Any

from sumparts.files.opening import (
    Source,
    encoding_of,
    existing_path,
    head_of,
    inner_suffix,
    is_open_file,
    open_input,
    seekable,
    shown_name,
)
from sumparts.runtime.extras import missing_extra
from sumparts.text.readers.delimited import delimited_names, delimited_rows, headerless_rows
from sumparts.text.readers.folders import PARQUET_SUFFIXES, files_under
from sumparts.text.readers.headers import Column, find_column, missing_column, places_of
from sumparts.text.readers.json_records import json_records

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*("[^"\n]*"\s*:|\})')

_PARQUET_ROWS = 1 << 10


def is_parquet(file: IO[bytes]) -> bool:
    return inner_suffix(file.name) in PARQUET_SUFFIXES or head_of(file).startswith(b"PAR1\x15")


def column_names(table: Any, encoding: str = "utf-8") -> list[Any]:
    """The names of a file's columns. For JSON, they are the keys of its first record."""
    for file, as_read in _opened(table, encoding):
        if is_parquet(file):
            with _parquet(file) as parquet:
                return list(parquet.schema_arrow.names)
        if not _is_json(file):
            return delimited_names(file, as_read)
        records = json_records(file, as_read)
        return list(next((record for _, record in records if isinstance(record, dict)), ()))
    return []


def table_rows(
    table: Any, columns: Sequence[Column], encoding: str = "utf-8"
) -> Iterator[tuple[str, ...]]:
    """Each row's cells in `columns`, as text, in one pass. An empty cell is an empty string.

    A column is a name, or a place from 0. A CSV or TSV file that is read by place has no header.
    """
    for file, as_read in _opened(table, encoding):
        if is_parquet(file):
            yield from _parquet_rows(file, columns)
        else:
            yield from (_json_rows if _is_json(file) else delimited_rows)(file, columns, as_read)


def column_cells(source: Source, column: Column | None, encoding: str) -> Iterator[str]:
    """One column of `table_rows`. Only JSON that holds strings can be read without a `column`."""
    if column is not None:
        yield from (cell for (cell,) in table_rows(source, [column], encoding))
        return
    for file, as_read in _opened(source, encoding):
        if not _is_json(file):
            raise missing_column(file.name, column_names(file, as_read), None)
        for line, record in json_records(file, as_read):
            if isinstance(record, dict):
                raise missing_column(file.name, list(record), None)
            yield _json_text(file.name, line, None, record)


def read_columns(table: Any, columns: Sequence[Column], encoding: str = "utf-8") -> list[Any]:
    """Whole columns as pandas Series. Those of text files are stripped, with None where empty."""
    import pandas as pd

    if hasattr(table, "columns"):  # pandas, Polars or Arrow
        names = list(table.column_names if hasattr(table, "column_names") else table.columns)
        places = [find_column("The table", names, column) for column in columns]
        if isinstance(table, pd.DataFrame):
            return [table.iloc[:, place].reset_index(drop=True) for place in places]
        return [_as_series(table[names[place]]) for place in places]
    paths = [] if is_open_file(table) else _paths(table)
    if paths and all(inner_suffix(p) in PARQUET_SUFFIXES and os.path.isfile(p) for p in paths):
        with _reading_parquet(name := shown_name(table)):
            from pyarrow.parquet import ParquetDataset

            dataset = ParquetDataset(existing_path(table))  # with the columns in folders' names
            names = dataset.schema.names
            names = [names[find_column(name, names, column)] for column in columns]
            whole = dataset.read(list(dict.fromkeys(names)))
        return [_as_series(whole[name]) for name in names]
    cells: list[list[str | None]] = [[] for _ in columns]
    distinct: dict[str, str] = {}  # an id is held once, however often it occurs
    for row in table_rows(table, columns, encoding):
        for found, cell in zip(cells, map(str.strip, row), strict=True):
            found.append(distinct.setdefault(cell, cell) or None)
    return [pd.Series(found, dtype=object) for found in cells]


def basket_rows(source: Source, encoding: str = "utf-8") -> Iterator[list[str]]:
    """The filled cells of each row of a CSV or TSV file that has no header."""
    for file, as_read in _opened(source, encoding):
        for row in headerless_rows(file, as_read):
            if basket := list(filter(None, map(str.strip, row))):
                yield basket


def _as_series(column: Any) -> Any:
    import pandas as pd

    if hasattr(column, "to_arrow") and not find_spec("pyarrow"):  # Polars can do without it
        return pd.Series(column.to_list(), dtype=object if column.dtype.is_integer() else None)
    arrow = column.to_arrow() if hasattr(column, "to_arrow") else column
    return arrow.to_pandas(integer_object_nulls=True)


def _paths(table: Any) -> list[str]:
    if not isinstance(table, str | os.PathLike):
        raise TypeError(f"table must be a DataFrame or a path, not {type(table).__name__}.")
    return files_under(existing_path(table))


def _opened(table: Any, encoding: str) -> Iterator[tuple[IO[bytes], str]]:
    """Each of a table's files that isn't empty, and the encoding of its bytes."""
    for source in [table] if is_open_file(table) else _paths(table):
        with open_input(source) as file:
            if head_of(file):
                yield file, encoding_of(source, encoding)


def _is_json(file: IO[bytes]) -> bool:
    return inner_suffix(file.name) in JSON_SUFFIXES or bool(JSON_START.match(head_of(file)))


@contextmanager
def _reading_parquet(name: str) -> Iterator[None]:
    try:
        import pyarrow
    except ImportError as error:
        raise missing_extra(f"Reading {name}", "pyarrow", "parquet") from error
    try:
        yield
    except (pyarrow.ArrowException, OSError) as error:
        raise ValueError(f"{name} can't be read as Parquet: {error}") from error


@contextmanager
def _parquet(file: IO[bytes]) -> Iterator[Any]:
    with _reading_parquet(file.name), seekable(file) as whole:
        from pyarrow.parquet import ParquetFile

        yield ParquetFile(whole, buffer_size=1 << 20, pre_buffer=False)


def _parquet_rows(file: IO[bytes], columns: Sequence[Column]) -> Iterator[tuple[str, ...]]:
    with _parquet(file) as parquet:
        schema = parquet.schema_arrow
        names = [schema.names[find_column(file.name, schema.names, column)] for column in columns]
        for name in names:
            if (kind := schema.field(name).type).num_fields:
                raise ValueError(f"{file.name}: {name!r} is not text, but {kind}.")
        for batch in parquet.iter_batches(_PARQUET_ROWS, columns=[*{*names}], use_threads=False):
            cells = [batch[name].cast("large_string").fill_null("").to_pylist() for name in names]
            yield from zip(*cells, strict=True)


def _json_rows(file: IO[bytes], columns: Sequence[Column], encoding: str) -> Iterator[Any]:
    keys: dict[str, None] = {}
    unseen = list(columns)
    for line, record in json_records(file, encoding):
        if not isinstance(record, dict | None):
            raise ValueError(
                f"{file.name}, line {line}: expected an object that has {columns[0]!r}, not "
                f"{record!r:.40}. For an array of strings, name no column."
            )
        record = record or {}
        if unseen:
            keys |= dict.fromkeys(record)
            unseen = [column for column in unseen if not places_of(list(record), column)]
        cells = [_field(record, column) for column in columns]
        cells[1:] = [str(cell) if isinstance(cell, bool) else cell for cell in cells[1:]]  # labels
        yield tuple(map(partial(_json_text, file.name, line), columns, cells))
    if unseen and keys:
        raise missing_column(file.name, list(keys), unseen[0])


def _field(record: dict[Any, Any], column: Column) -> Any:
    if column in record:
        return record[column]
    places = places_of(list(record), column)  # none, if the writer left out an empty field
    return list(record.values())[places[0]] if places else None


def _json_text(name: str, line: int, column: Column | None, cell: Any) -> str:
    if not isinstance(cell, str | None):
        what = "this item" if column is None else repr(column)
        raise ValueError(f"{name}, line {line}: {what} is not text, but {cell!r:.40}.")
    return cell or ""
