"""Opening users' files, URLs and streams to read them."""

import errno
import io
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from typing import IO, Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import smart_open
from smart_open.compression import NO_COMPRESSION, compression_wrapper, get_supported_extensions

from sumparts.arrays import PathLike
from sumparts.files.signatures import check_is_text, undecodable

Source = PathLike | IO[Any]

MAX_RECORD_CHARACTERS = 100_000_000  # for a line or a record that must be held whole
MAX_UNBROKEN_CHARACTERS = 8_000_000

_HEAD_BYTES = 4_096
_LINES_CHARACTERS = 1 << 16  # read at a time
_LARGEST_ZSTD_WINDOW = 31  # in bits, as `zstd --long=31` writes
# An S3 secret may hold a slash, and an S3 key a question mark.
_URL_SECRETS = re.compile(r"(?<=://)[^/?#]*@|(?<=s3://)\w+:[^@]*@|\?[\w-]+=.*")
_URL = re.compile(r"https?://\S+\Z|(?!https?:)[a-z][a-z0-9+]+://", re.IGNORECASE)


def is_open_file(source: Any) -> bool:
    return callable(getattr(source, "read", None)) and not isinstance(source, os.PathLike)


def local_path(target: Any) -> str | None:
    """The path on this machine, with ``~`` expanded. None for an open file or a remote URL."""
    if not isinstance(target, str | os.PathLike):
        return None
    if (path := os.fspath(target)).startswith("file://"):
        path = url2pathname(re.sub("^file://(localhost(?=/))?", "", path))
    return None if _URL.match(path) else os.path.expanduser(path)


def existing_path(path: PathLike) -> str:
    """The absolute path of a file or folder that exists, or a remote URL as it is."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Expected a path, a URL or an open file, not {type(path).__name__}.")
    local = local_path(path)
    if local is not None and not os.path.exists(local):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.fspath(path) if local is None else os.path.abspath(local)


def shown_name(source: Source) -> str:
    """What messages and tags call it. A URL loses its password and its query, which may be keys."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if not isinstance(name, str | os.PathLike):
        return "The open file"
    if (name := os.fspath(name)).lower().startswith(("http://", "https://")):
        name = re.split("[?#]", name)[0]
    return _URL_SECRETS.sub("", name) if _URL.match(name) else name


def _stem_and_suffix(path: PathLike) -> tuple[str, str]:
    name = os.fspath(path).lower()
    return os.path.splitext(
        urlsplit(name).path if name.startswith(("http://", "https://")) else name
    )


def is_compressed(path: PathLike) -> bool:
    return _stem_and_suffix(path)[1] in get_supported_extensions()


def inner_suffix(path: PathLike) -> str:
    """``.csv`` for both ``a.csv`` and ``a.CSV.gz``."""
    stem, suffix = _stem_and_suffix(path)
    return os.path.splitext(stem)[1] if is_compressed(path) else suffix


def encoding_of(source: Source, encoding: str) -> str:
    """Of the bytes that `open_input` gives. A file that is open as text comes as UTF-8."""
    is_text = not isinstance(source, str | os.PathLike) and isinstance(source.read(0), str)
    return "utf-8" if is_text else encoding


class _NamedStream(io.RawIOBase):
    """Any stream as bytes, with errors that name it. Closing this leaves the stream open."""

    def __init__(self, stream: Any, name: str) -> None:
        self.stream, self.name, self.unread = stream, name, b""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self.unread or self.stream.read(len(buffer))
        except UnicodeError as error:
            raise ValueError(f"{self.name} was opened with the wrong encoding: {error}.") from error
        except Exception as error:  # each decompressor and each transport has its own
            raise OSError(f"{self.name} can't be read: {error}") from error
        if isinstance(data, str):
            data = data.encode(errors="replace")
        data, self.unread = data[: len(buffer)], data[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)


def _decompressed(stream: Any, compression: str) -> Any:
    if compression != ".zst":
        return compression_wrapper(stream, "rb", compression=compression)
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    window = {int(zstd.DecompressionParameter.window_log_max): _LARGEST_ZSTD_WINDOW}
    return zstd.ZstdFile(stream, options=window)


@contextmanager
def open_named(location: Any, name: str) -> Iterator[io.BufferedReader]:
    """The bytes at a path, a URL or a stream, decompressed if `name` has such a suffix."""
    compression = _stem_and_suffix(name)[1] if is_compressed(name) else NO_COMPRESSION
    with ExitStack() as stack:
        try:
            if not is_open_file(location):
                location = smart_open.open(location, "rb", compression=NO_COMPRESSION)
            stream = stack.enter_context(_decompressed(stack.enter_context(location), compression))
        except ImportError as error:
            if not isinstance(error, ModuleNotFoundError) and "smart_open[" in str(error):
                raise  # it names the extra for this kind of URL
            cure = f'pip install "smart_open[{compression[1:]}]"'
            raise ImportError(f"{name} needs a library that is missing. Run: {cure}") from error
        except NotImplementedError as error:
            raise ValueError(f"{name} is not a kind of URL that smart_open can read.") from error
        except OSError as error:
            if not isinstance(location, str) or location == shown_name(location):
                raise
            problem = re.sub(r"\?\S+", "", str(error).replace(location, name))
            raise OSError(f"{name} can't be opened: {problem}") from None
        yield io.BufferedReader(_NamedStream(stream, name))


@contextmanager
def _open_bytes(source: Source) -> Iterator[io.BufferedReader]:
    name, local = shown_name(source), local_path(source)
    if not isinstance(source, str | os.PathLike):
        is_ready = type(source) is io.BufferedReader and getattr(source, "name", None) == name
        yield source if is_ready else io.BufferedReader(_NamedStream(source, name))  # type: ignore[misc]
    elif local is not None and not is_compressed(name):
        with open(local, "rb") as file:
            yield file
    else:
        with open_named(
            os.fspath(source) if local is None else os.path.abspath(local), name
        ) as file:
            yield file


def head_of(file: Any) -> bytes:
    """The first bytes of what `open_input` gave, which are still there to be read."""
    return file.peek(_HEAD_BYTES)[:_HEAD_BYTES]


@contextmanager
def open_input(
    source: Source, encoding: str | None = None, newline: str | None = None
) -> Iterator[IO[Any]]:
    """A path or URL, decompressed by its suffix, or an open file, which is left open.

    It gives text if `encoding` is given, and otherwise bytes. Errors name the file.
    """
    with _open_bytes(source) as file:
        if encoding is None:
            yield file
            return
        encoding = encoding_of(source, encoding)
        check_is_text(shown_name(source), head_of(file), encoding)
        text = io.TextIOWrapper(file, encoding, newline=newline)
        try:
            yield text
        except UnicodeError as error:
            raise undecodable(shown_name(source), encoding) from error
        finally:
            if not file.closed:
                text.detach()


@contextmanager
def seekable(file: IO[bytes]) -> Iterator[IO[bytes]]:
    """`file`, or a temporary copy of what is left of it if it can only be read in order."""
    with ExitStack() as stack:
        if not file.seekable():
            copy = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(file, copy)
            copy.seek(0)
            file = copy
        yield file


def check_record(name: str, length: int, unbroken: int = 0) -> None:
    """Refuse a line or record that has reached `length` and is still going on.

    `unbroken` is how many of its last characters have no space.
    """
    if length > MAX_RECORD_CHARACTERS:
        limit = f"{MAX_RECORD_CHARACTERS:,} characters"
    elif unbroken >= MAX_UNBROKEN_CHARACTERS:
        limit = f"{MAX_UNBROKEN_CHARACTERS:,} characters without a space"
    else:
        return
    raise ValueError(
        f"{name} has a line, record or page past the limit of {limit}. Split or remove it."
    )


def _ends_lines_with_returns(start: str) -> bool:
    """Whether carriage returns end its lines, as on old Macs, and aren't just strays."""
    lines = [line.rstrip("\r") for line in start.split("\n")]
    returns = sum(line.count("\r") for line in lines) + start.endswith("\r")
    return "\r" in lines[0] and returns > 2 * (len(lines) - 1)


def text_lines(source: Source, encoding: str) -> Iterator[str]:
    """The lines of a file, without a byte-order mark. A stray carriage return becomes a space."""
    with open_input(source, encoding, newline="") as file:
        parts: Iterator[str] = iter(partial(file.read, _LINES_CHARACTERS), "")
        parts = chain([first := next(parts, "")], parts)
        if _ends_lines_with_returns(first):
            parts = map(io.IncrementalNewlineDecoder(None, translate=True).decode, parts)
        held: list[str] = []
        length = unbroken = 0
        for part in parts:
            *lines, rest = part.split("\n")
            if lines:
                lines[0], held, length = "".join([*held, lines[0]]), [], 0
                yield from [_tidied(line) + "\n" for line in lines]
            held.append(rest)
            length += len(rest)
            unbroken = 0 if lines or " " in rest else unbroken + len(rest)
            check_record(shown_name(source), length, unbroken)
        if last := _tidied("".join(held)):
            yield last


def _tidied(line: str) -> str:
    return line.removeprefix("\ufeff").rstrip("\r").replace("\r", " ")
