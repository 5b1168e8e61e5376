"""Opening users' files to read them."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

PathLike = str | os.PathLike[str]

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def local_path(target: Any) -> str | None:
    """The path on this machine, with ``~`` expanded. None for an open file or a remote URL."""
    if not isinstance(target, str | os.PathLike):
        return None
    path = os.fspath(target).removeprefix("file://")
    return None if "://" in path else os.path.expanduser(path)


def is_compressed(path: PathLike) -> bool:
    return Path(path).suffix.lower() in _OPENERS


def inner_suffix(path: PathLike) -> str:
    """``.csv`` for both ``a.csv`` and ``a.CSV.gz``."""
    return Path(Path(path).stem if is_compressed(path) else path).suffix.lower()


def undecodable(path: PathLike, encoding: str, has_nul: bool = False) -> ValueError:
    cause = " (it holds NUL bytes, as UTF-16 and binary files do)" if has_nul else ""
    return ValueError(
        f"{path} is not {encoding} text{cause}; name its encoding with the encoding option "
        "(encoding='cp1252' in Python, --encoding cp1252 on the command line)"
    )


@contextmanager
def open_input(path: PathLike, encoding: str | None = None) -> Iterator[IO[Any]]:
    """A file, decompressed by its suffix: text if `encoding` is given. Errors name the file."""
    opener = _OPENERS.get(Path(path).suffix.lower(), open)
    with opener(path, "rt" if encoding else "rb", encoding=encoding) as file:
        try:
            yield file
        except UnicodeError as error:
            raise undecodable(path, encoding or "utf-8") from error
        except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
            raise OSError(f"{path} can't be read: {error}") from error


def text_lines(path: PathLike, encoding: str) -> Iterator[str]:
    """The lines of a file, without a byte-order mark."""
    with open_input(path, encoding) as file:
        for line in file:
            if "\0" in line:  # UTF-16 without a mark decodes as UTF-8, to nonsense
                raise undecodable(path, encoding, has_nul=True)
            yield line.removeprefix("\ufeff")
