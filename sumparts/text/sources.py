"""Files as blocks of UTF-8 text that end between tokens."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import IO, Any

from sumparts.files.opening import (
    Source,
    encoding_of,
    existing_path,
    head_of,
    inner_suffix,
    is_compressed,
    is_open_file,
    local_path,
    open_input,
    shown_name,
)
from sumparts.files.signatures import check_is_text, undecodable
from sumparts.limits import MAX_TOKEN_BYTES
from sumparts.text.readers.folders import PARQUET_SUFFIXES, files_under
from sumparts.text.readers.formats import format_of, is_utf8, text_chunks, text_rows
from sumparts.text.readers.tables import TABLE_SUFFIXES
from sumparts.text.readers.wrapping import SAMPLE_BYTES, wrapping_of
from sumparts.text.tokenizer import Tokenizer

BLOCK_BYTES = 1 << 22

_UNSPACED_STOP = re.compile("\N{IDEOGRAPHIC FULL STOP}".encode())


def checked_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        message = f"encoding {encoding!r} is not a text encoding, as 'utf-8' and 'cp1252' are."
        raise ValueError(message) from error
    return encoding


@dataclass(frozen=True)
class TextFile:
    """A file, or the whole lines between two of its bytes. With no tokenizer, it holds tokens."""

    path: str  # or a URL, or the name of `stream`
    encoding: str = "utf-8"
    tokenizer: Tokenizer | None = None
    column: str | None = None
    start: int = 0
    stop: int | None = None
    stream: IO[Any] | None = field(default=None, repr=False)
    unwraps: bool = False  # whether the lines of a hard-wrapped paragraph are joined

    @property
    def is_url(self) -> bool:
        return self.stream is None and local_path(self.path) is None

    @property
    def can_reopen(self) -> bool:
        """Whether it can be read again, and by another process."""
        has_function = self.tokenizer is not None and self.tokenizer.is_function
        return not has_function and (
            self.is_url or (self.stream is None and os.path.isfile(self.path))
        )

    @property
    def size(self) -> int:
        return (os.path.getsize(self.path) if self.stop is None else self.stop) - self.start

    @property
    def text_bytes(self) -> int:
        """About how much text it holds."""
        is_packed = is_compressed(self.path) or self.path.lower().endswith((".zip", ".parquet"))
        return self.size * (4 if is_packed else 1)

    @property
    def is_table(self) -> bool:
        """By its name or, if looking doesn't use it up, by how it begins."""
        if inner_suffix(self.path) in (*TABLE_SUFFIXES, *PARQUET_SUFFIXES):
            return True
        if self.stream is not None or not os.path.isfile(self.path):
            return False
        with self._opened() as file:
            return format_of(file, self.encoding, None, raw=True) == "table"

    def _can_be_cut(self) -> bool:
        """Whether any range of its lines can be read without those before it."""
        if is_compressed(self.path) or not is_utf8(self.encoding):
            return False
        with open(self.path, "rb") as file:
            if format_of(file, self.encoding, self.column, self.tokenizer is not None) != "plain":
                return False
            check_is_text(self.path, head_of(file), self.encoding)
            return not (self.unwraps and wrapping_of(file.read(SAMPLE_BYTES)))

    def split(self, size: int) -> list["TextFile"]:
        """Ranges of whole lines, of about `size` bytes for as long as the lines allow that."""
        if not self._can_be_cut():
            return [self]
        cuts, total = [0], self.size
        with open(self.path, "rb") as file:
            while file.seek(cuts[-1] + size) < total and file.readline(BLOCK_BYTES)[-1:] == b"\n":
                cuts.append(file.tell())
        bounds = sorted({*cuts, total})
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(bounds)]

    def _opened(self) -> AbstractContextManager[IO[bytes]]:
        if self.stream is not None and getattr(self.stream, "seekable", bool)():
            self.stream.seek(0)
        return open_input(self.path if self.stream is None else self.stream)

    def chunks(self) -> Iterator[bytes]:
        """The text as UTF-8, cut anywhere. Bytes that should be UTF-8 already are checked later."""
        with self._opened() as file:
            if self.stop is None:
                raw, unwraps = self.tokenizer is not None, self.unwraps
                yield from text_chunks(file, self.encoding, self.column, raw, BLOCK_BYTES, unwraps)
            else:
                for start in range(file.seek(self.start), self.stop, BLOCK_BYTES):
                    yield file.read(min(BLOCK_BYTES, self.stop - start))

    def rows(self) -> Iterator[Any]:
        """Its documents: lines or paragraphs, cells or articles, with the blank ones."""
        with self._opened() as file:
            yield from text_rows(file, self.encoding, self.column)


def text_files(
    sources: Iterable[Source],
    encoding: str,
    tokenizer: Tokenizer | None = None,
    column: str | None = None,
    unwraps: bool = False,
) -> list[TextFile]:
    """The files that paths, folders, URLs and open files stand for, in order."""
    file, files = TextFile("", checked_encoding(encoding), tokenizer, column, unwraps=unwraps), []
    source: Any
    for source in sources:
        if is_open_file(source):
            as_read = encoding_of(source, encoding)
            files.append(replace(file, path=shown_name(source), encoding=as_read, stream=source))
        else:
            files += [replace(file, path=path) for path in files_under(existing_path(source))]
    return files


@dataclass(frozen=True)
class TextBlock:
    """Text from one file or several. `origins` says at which byte each file begins."""

    data: bytes
    origins: list[tuple[int, TextFile]]

    @property
    def tokenizer(self) -> Tokenizer | None:
        return self.origins[0][1].tokenizer if self.origins else None

    def file_at(self, position: int) -> TextFile:
        return [file for start, file in self.origins if start <= position][-1]

    def decode(self) -> str:
        try:
            return self.data.decode()
        except UnicodeDecodeError as error:
            file = self.file_at(error.start)
            raise undecodable(shown_name(file.path), file.encoding) from error


def too_long(where: str) -> ValueError:
    return ValueError(
        f"{shown_name(where)} has a token past the limit of {MAX_TOKEN_BYTES:,} bytes. "
        "Break it up with spaces or line breaks, or remove it."
    )


def text_blocks(files: Iterable[TextFile]) -> Iterator[TextBlock]:
    """Small files share a block. A line longer than a block goes on in the next."""
    chunks: list[bytes | memoryview] = []
    origins: list[tuple[int, TextFile]] = []
    size = 0
    for file in files:
        origins.append((size, file))
        for chunk in file.chunks():
            cut = 0
            if size + len(chunk) >= BLOCK_BYTES:
                cut = chunk.rfind(b"\n") + 1 or max(map(chunk.rfind, b"\r \t")) + 1
                if not cut and file.tokenizer is not None:
                    cut = max((end.end() for end in _UNSPACED_STOP.finditer(chunk)), default=0)
                if not cut and size + len(chunk) > 2 * BLOCK_BYTES + MAX_TOKEN_BYTES:
                    raise too_long(file.path)
            if cut:
                yield TextBlock(b"".join([*chunks, memoryview(chunk)[:cut]]), origins)
                chunks, origins, size = [], [(0, file)], 0
            chunks.append(chunk[cut:])
            size += len(chunk) - cut
        chunks.append(b"\n")
        size += 1
    yield TextBlock(b"".join(chunks), origins)
