"""Which files of a folder or an archive are read."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from typing import IO

from sumparts.files.opening import head_of, inner_suffix, open_input

logger = logging.getLogger(__name__)

# A fixed list, since `mimetypes` differs between machines, and the same text must be read on all.
_NOT_TEXT = frozenset(
    f".{suffix}"
    for suffix in """
    avif bmp eps gif heic ico jpeg jpg png psd svg tif tiff webp
    aac avi flac m4a mkv mov mp3 mp4 mpeg mpg ogg wav webm wmv eot otf ttf woff woff2
    docx epub odp ods odt pdf ppt pptx xls xlsm xlsx 7z dmg iso jar rar tar tgz whl
    class dll dylib exe pyc arrow feather h5 hdf5 sqlite sqlite3
    bin ckpt joblib model npy npz onnx pickle pkl pth safetensors sumparts
    """.split()  # noqa: SIM905
)
# Corpora have these names too, such as corpus.pt for Portuguese, so the content decides.
_MAYBE_TEXT = (".db", ".doc", ".kv", ".pt", ".so")
_BINARY = re.compile(rb"(?!\xff\xfe|\xfe\xff).*?[\0-\x08]", re.DOTALL)
_SYSTEM_FILES = (".ds_store", "__macosx", "desktop.ini", "thumbs.db", "_success", "_temporary")

PARQUET_SUFFIXES = (".parquet", ".pq")


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in _SYSTEM_FILES


def is_named_as_text(path: str) -> bool:
    return (
        inner_suffix(path) not in _NOT_TEXT and os.path.basename(path).lower() not in _SYSTEM_FILES
    )


def is_binary_namesake(file: IO[bytes]) -> bool:
    """Whether it is the other kind of file that has a name which text may have."""
    return inner_suffix(file.name) in _MAYBE_TEXT and bool(_BINARY.match(head_of(file)))


def log_skipped(where: str, skipped: list[str]) -> None:
    if skipped:
        names = ", ".join(repr(os.path.basename(path)) for path in skipped[:3])
        count = "1 file that is" if len(skipped) == 1 else f"{len(skipped):,} files that are"
        more = ", ..." if len(skipped) > 3 else "."
        logger.warning("In %r, skipped %s not text: %s%s", where, count, names, more)


def is_model(path: str) -> bool:
    """Whether it is one of our own files, under any name."""
    if not os.path.isfile(path):  # reading a pipe would use it up
        return False
    with open_input(path) as file:
        head = file.read(12)
    return head.startswith(b"SUMPARTS") and head.endswith(b"\0")


def _is_text_file(path: str) -> bool:
    if not is_named_as_text(path) or os.path.isdir(path) or is_model(path):
        return False
    if inner_suffix(path) not in _MAYBE_TEXT or not os.path.isfile(path):
        return True
    with open_input(path) as file:
        return not is_binary_namesake(file)


def only_text(folder: str, paths: Iterable[str]) -> list[str]:
    """Those of a folder's files that may be text. The log counts the rest."""
    is_text = {path: _is_text_file(path) for path in paths}
    log_skipped(folder, [path for path in is_text if not is_text[path]])
    if is_text and not any(is_text.values()):
        raise ValueError(
            f"{folder} has no text files, only others such as {os.path.basename(min(is_text))}. "
            "Extract their text to .txt files first. A file that is text can be named by itself."
        )
    return [path for path in is_text if is_text[path]]


def walk(path: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """A file itself, or a folder's files in sorted order, without hidden ones."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in above:  # links can make a cycle
        for name in sorted(os.listdir(path)):
            if not is_hidden(name):
                yield from walk(os.path.join(path, name), (*above, real))


def files_under(path: str) -> list[str]:
    """A file itself, whatever its name, or the text files in a folder tree."""
    if not os.path.isdir(path):
        return [path]
    paths = list(walk(path))
    if any(inner_suffix(found) in PARQUET_SUFFIXES for found in paths):  # as Spark and Arrow do
        paths = [found for found in paths if f"{os.sep}_" not in os.sep + found[len(path) :]]
    return only_text(path, paths)
