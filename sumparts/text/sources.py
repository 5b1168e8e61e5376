"""Files as blocks of UTF-8 text that end between tokens."""

import codecs
import errno
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from xml.etree.ElementTree import ParseError

from gensim.corpora.wikicorpus import extract_pages, filter_wiki

from sumparts.limits import MAX_TOKEN_BYTES
from sumparts.runtime.files import PathLike, is_compressed, open_input, undecodable
from sumparts.text.keys import to_utf8
from sumparts.text.tables import column_cells
from sumparts.text.tokenizer import Tokenizer

BLOCK_BYTES = 1 << 22

_WIKI_LEFTOVERS = re.compile(r"'{2,}|={2,}|^[*#:;]+", re.MULTILINE)
_LINE_END = re.compile(rb"[\r\n]")


def checked_encoding(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError as error:
        raise ValueError(f"encoding {encoding!r} is not a text encoding") from error
    return encoding


def existing_path(path: PathLike) -> str:
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"expected the path of a file, not {type(path).__name__}")
    if not os.path.exists(path):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.path.abspath(path)


@dataclass(frozen=True)
class TextFile:
    """A file, or the whole lines between two of its bytes. Raw text is still to be tokenised."""

    path: str
    encoding: str = "utf-8"
    tokenizer: Tokenizer | None = None
    column: str | None = None
    start: int = 0
    stop: int | None = None

    @property
    def can_reopen(self) -> bool:
        """Whether it can be read again, and by another process."""
        return os.path.isfile(self.path) and not (self.tokenizer and self.tokenizer.is_function)

    @property
    def size(self) -> int:
        return (os.path.getsize(self.path) if self.stop is None else self.stop) - self.start

    @property
    def text_bytes(self) -> int:
        """About how much text it holds."""
        return self.size * (4 if is_compressed(self.path) else 1)

    @property
    def _is_utf8(self) -> bool:
        return codecs.lookup(self.encoding).name in ("utf-8", "utf-8-sig")

    @property
    def _is_wikipedia(self) -> bool:
        if not self.tokenizer or ".xml" not in os.path.basename(self.path).lower():
            return False
        with open_input(self.path) as file:
            return b"<mediawiki" in file.read(1024).replace(b"\0", b"")  # XML may be UTF-16

    def split(self, size: int) -> list["TextFile"]:
        """Byte ranges of about `size`, or the whole if it can only be read from its start."""
        if is_compressed(self.path) or self.column or not self._is_utf8 or self._is_wikipedia:
            return [self]
        cuts, total = [0], self.size
        with open(self.path, "rb") as file:
            while (cut := cuts[-1] + size) < total:
                file.seek(cut)
                while (chunk := file.read(1 << 16)) and not (end := _LINE_END.search(chunk)):
                    cut += len(chunk)
                cuts.append(cut + end.end() if chunk and end else total)
        bounds = sorted({*cuts, total})
        return [replace(self, start=start, stop=stop) for start, stop in pairwise(bounds)]

    def chunks(self) -> Iterator[bytes]:
        """The text as UTF-8, cut anywhere. Bytes that should be UTF-8 already are checked later."""
        if self.column is not None:
            for cell in column_cells(self.path, self.column, self.encoding):
                yield to_utf8(cell) + b"\n"
        elif self._is_wikipedia:
            yield from self._articles()
        elif self._is_utf8:
            with open_input(self.path) as file:
                if self.start:
                    file.seek(self.start)
                left = 1 << 62 if self.stop is None else self.size
                while chunk := file.read(min(BLOCK_BYTES, left)):
                    left -= len(chunk)
                    yield chunk
        else:
            with open_input(self.path, self.encoding) as file:
                yield from map(str.encode, iter(partial(file.read, BLOCK_BYTES // 4), ""))

    def _articles(self) -> Iterator[bytes]:
        with open_input(self.path) as file:
            try:
                for _, markup, _ in extract_pages(file, filter_namespaces=("0",)):
                    if not markup.lstrip()[:9].upper().startswith("#REDIRECT"):
                        yield _WIKI_LEFTOVERS.sub("", filter_wiki(markup)).encode() + b"\n"
            except ParseError as error:
                raise ValueError(f"{self.path} is not a whole Wikipedia dump: {error}") from error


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
            raise undecodable(file.path, file.encoding) from error


def too_long(where: str) -> ValueError:
    return ValueError(f"{where} has a token past the limit of {MAX_TOKEN_BYTES:,} bytes")


def text_blocks(files: Iterable[TextFile]) -> Iterator[TextBlock]:
    """Small files share a block. A line longer than a block goes on in the next."""
    chunks: list[bytes | memoryview] = []
    origins: list[tuple[int, TextFile]] = []
    size = 0
    for file in files:
        origins.append((size, file))
        for chunk in file.chunks():
            if b"\0" in chunk:
                raise undecodable(file.path, file.encoding, has_nul=True)
            cut = 0
            if size + len(chunk) >= BLOCK_BYTES:
                cut = chunk.rfind(b"\n") + 1 or max(map(chunk.rfind, b"\r \t")) + 1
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
