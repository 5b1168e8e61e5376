"""Opening users' files, URLs and streams to read them."""

import errno
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import PurePath
from typing import IO, Any
from urllib.parse import urlsplit

import smart_open
from smart_open.compression import NO_COMPRESSION, compression_wrapper, get_supported_extensions

from sumparts.runtime.signatures import check_is_text, undecodable

PathLike = str | os.PathLike[str]
Source = PathLike | IO[Any]

MAX_RECORD_CHARACTERS = 100_000_000  # for a line or a record that must be held whole
MAX_UNBROKEN_CHARACTERS = 8_000_000

_HEAD_BYTES = 4_096
_URL = re.compile(r"https?://\S+\Z|(?!https?:)[a-z][a-z0-9+]+://", re.IGNORECASE)


def is_open_file(source: Any) -> bool:
    return callable(getattr(source, "read", None)) and not isinstance(source, os.PathLike)


def local_path(target: Any) -> str | None:
    """The path on this machine, with ``~`` expanded. None for an open file or a remote URL."""
    if not isinstance(target, str | os.PathLike):
        return None
    path = os.fspath(target).removeprefix("file://")
    return None if _URL.match(path) else os.path.expanduser(path)


def existing_path(path: PathLike) -> str:
    """The absolute path of a file or folder that exists, or a remote URL as it is."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"Expected a path, a URL or an open file, not {type(path).__name__}.")
    local = local_path(path)
    if local is not None and not os.path.exists(local):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(path))
    return os.fspath(path) if local is None else os.path.abspath(local)


def name_of(source: Source) -> str:
    """What messages call it."""
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    name = getattr(source, "name", None)
    return os.fspath(name) if name and isinstance(name, str | os.PathLike) else "The open file"


def _file_name(path: PathLike) -> PurePath:
    name = os.fspath(path).lower()
    return PurePath(urlsplit(name).path if name.startswith(("http://", "https://")) else name)


def is_compressed(path: PathLike) -> bool:
    return _file_name(path).suffix in get_supported_extensions()


def inner_suffix(path: PathLike) -> str:
    """``.csv`` for both ``a.csv`` and ``a.CSV.gz``."""
    name = _file_name(path)
    return (PurePath(name.stem) if is_compressed(path) else name).suffix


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


@contextmanager
def open_named(location: Any, name: str) -> Iterator[io.BufferedReader]:
    """The bytes at a path, a URL or a stream, decompressed if `name` has such a suffix."""
    compression = _file_name(name).suffix if is_compressed(name) else NO_COMPRESSION
    try:
        opener: Any = compression_wrapper if is_open_file(location) else smart_open.open
        stream = opener(location, "rb", compression=compression)
    except ImportError as error:
        if not isinstance(error, ModuleNotFoundError) and "smart_open[" in str(error):
            raise  # it names the extra for this kind of URL
        cure = f'pip install "smart_open[{compression[1:]}]"'
        raise ImportError(f"{name} needs a library that is not installed. Run: {cure}") from error
    except NotImplementedError as error:
        raise ValueError(f"{name} is not a kind of URL that smart_open can read.") from error
    with stream:
        yield io.BufferedReader(_NamedStream(stream, name))


@contextmanager
def _open_bytes(source: Source) -> Iterator[io.BufferedReader]:
    name, local = name_of(source), local_path(source)
    if not isinstance(source, str | os.PathLike):
        is_ready = type(source) is io.BufferedReader and getattr(source, "name", None) == name
        yield source if is_ready else io.BufferedReader(_NamedStream(source, name))  # type: ignore[misc]
    elif local is not None and not is_compressed(name):
        with open(local, "rb") as file:
            yield file
    else:
        with open_named(name if local is None else os.path.abspath(local), name) as file:
            yield file


def head_of(file: Any) -> bytes:
    """The first bytes of what `open_input` gave, which are still there to be read."""
    return file.peek(_HEAD_BYTES)[:_HEAD_BYTES]


@contextmanager
def open_input(source: Source, encoding: str | None = None) -> Iterator[IO[Any]]:
    """A path or URL, decompressed by its suffix, or an open file, which is left open.

    It gives text if `encoding` is given, and otherwise bytes. Errors name the file.
    """
    with _open_bytes(source) as file:
        if encoding is None:
            yield file
            return
        encoding = encoding_of(source, encoding)
        check_is_text(name_of(source), head_of(file), encoding)
        text = io.TextIOWrapper(file, encoding)
        try:
            yield text
        except UnicodeError as error:
            raise undecodable(name_of(source), encoding) from error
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


def check_record(name: str, length: int, last_part: str) -> None:
    """Refuse a line or record that has reached `length` and is still going on."""
    if length > MAX_RECORD_CHARACTERS:
        limit = f"{MAX_RECORD_CHARACTERS:,} characters"
    elif len(last_part) >= MAX_UNBROKEN_CHARACTERS and " " not in last_part:
        limit = f"{MAX_UNBROKEN_CHARACTERS:,} characters without a space"
    else:
        return
    raise ValueError(
        f"{name} has a line, record or page past the limit of {limit}. Split or remove it."
    )


def text_lines(source: Source, encoding: str) -> Iterator[str]:
    """The lines of a file, without a byte-order mark."""
    with open_input(source, encoding) as file:
        while line := (part := file.readline(MAX_UNBROKEN_CHARACTERS)):
            while len(part) == MAX_UNBROKEN_CHARACTERS and part[-1] != "\n":
                check_record(name_of(source), len(line), part)
                line += (part := file.readline(MAX_UNBROKEN_CHARACTERS))
            yield line.removeprefix("\ufeff")
