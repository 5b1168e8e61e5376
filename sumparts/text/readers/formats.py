"""The text inside each kind of file that we read. Each is read once, in order, so pipes work."""

import codecs
import os
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import partial
from typing import IO

from sumparts.files.opening import (
    head_of,
    inner_suffix,
    open_input,
    open_named,
    seekable,
    text_lines,
)
from sumparts.files.signatures import check_is_text
from sumparts.text.keys import to_utf8
from sumparts.text.readers.folders import is_hidden, is_text, log_skipped
from sumparts.text.readers.markup import html_paragraphs, wikipedia_articles
from sumparts.text.readers.tables import JSON_START, TABLE_SUFFIXES, column_cells, is_parquet
from sumparts.text.readers.unnamed_tables import starts_as_table
from sumparts.text.readers.wrapping import paragraphs, unwrapped

_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_HTML_START = re.compile(rb"(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>])", re.IGNORECASE)


def is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def format_of(file: IO[bytes], encoding: str, column: str | None, raw: bool) -> str:
    """By its name or, since pipes and URLs often have none, by how it begins."""
    name, head = os.path.basename(file.name).lower(), head_of(file)
    suffix = inner_suffix(file.name)
    start = head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")  # it may be UTF-16
    if suffix == ".zip" or (not suffix and head.startswith(b"PK\x03\x04")):
        return "zip"
    if column is not None or (raw and is_parquet(file)):
        return "table"
    if raw and b"<mediawiki" in (start[:1024] if ".xml" in name else start[:10]):
        return "wikipedia"
    if raw and (suffix in _HTML_SUFFIXES or _HTML_START.match(start)):
        return "html"
    if suffix in TABLE_SUFFIXES and (raw or suffix != ".tsv"):  # tabs may part tokens
        return "table"
    if raw and (JSON_START.match(start) or starts_as_table(head.decode(encoding, "ignore"))):
        return "table"
    return "plain"


def text_chunks(
    file: IO[bytes], encoding: str, column: str | None, raw: bool, size: int, unwraps: bool
) -> Iterator[bytes]:
    """The text as UTF-8, cut anywhere. Bytes that should be UTF-8 already are checked later."""
    form = format_of(file, encoding, column, raw)
    if form == "zip":
        for member in zip_members(file):
            yield from text_chunks(member, encoding, column, raw, size, unwraps)
            yield b"\n"
    elif form == "plain":
        chunks = _plain_chunks(file, encoding, size)
        yield from unwrapped(chunks) if unwraps else chunks
    else:
        rows = text_rows(file, encoding, column)
        yield from as_lines(map(on_one_line, rows) if form == "table" else rows, size)


def text_rows(file: IO[bytes], encoding: str, column: str | None) -> Iterator[str]:
    """Its lines or paragraphs, cells or articles, with the blank ones. A page is one."""
    form = format_of(file, encoding, column, raw=True)
    if form == "zip":
        for member in zip_members(file):
            yield from text_rows(member, encoding, column)
    elif form == "table":
        yield from column_cells(file, column, encoding)
    elif form == "wikipedia":
        yield from wikipedia_articles(file)
    elif form == "html":
        yield "\n".join(html_paragraphs(file, encoding))
    else:
        yield from paragraphs(text_lines(file, encoding))


def _plain_chunks(file: IO[bytes], encoding: str, size: int) -> Iterator[bytes]:
    if is_utf8(encoding):
        check_is_text(file.name, head_of(file), encoding)
        yield from iter(partial(file.read, size), b"")
    else:
        with open_input(file, encoding) as text:
            yield from map(to_utf8, iter(partial(text.read, size // 4), ""))


def on_one_line(cell: str) -> str:
    return cell.replace("\r", " ").replace("\n", " ")


def as_lines(texts: Iterable[str], size: int) -> Iterator[bytes]:
    """Each text on a line, in chunks of at most `size` bytes."""
    batch, characters = [], 0
    for text in texts:
        batch.append(text)
        characters += len(text) + 1
        if characters >= size // 8:
            data = to_utf8("\n".join([*batch, ""]))
            yield from (data[start : start + size] for start in range(0, len(data), size))
            batch, characters = [], 0
    yield to_utf8("\n".join([*batch, ""]))


def zip_members(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """An archive's text files, chosen and ordered as a folder's are."""
    try:
        with seekable(file) as whole, zipfile.ZipFile(whole) as archive:
            paths = sorted(name.split("/") for name in set(archive.namelist()))
            names = ["/".join(path) for path in paths if path[-1] and not any(map(is_hidden, path))]
            if "[Content_Types].xml" in names:
                raise zipfile.BadZipFile("it is a Word or Excel file, to be saved as text or CSV")
            skipped = []
            for name in names:
                with open_named(archive.open(name), f"{file.name}/{name}") as member:
                    # An archive can hold itself, so inner ones are not opened.
                    if is_text(name, member) and format_of(member, "utf-8", None, False) != "zip":
                        yield member
                    else:
                        skipped.append(name)
            log_skipped(file.name, skipped)
    except (zipfile.BadZipFile, NotImplementedError, RuntimeError) as error:  # or a password
        raise ValueError(f"{file.name} can't be read as a zip archive: {error}.") from error
