"""Which files of a folder or an archive are read."""

import logging
import os
import re
from collections.abc import Iterable, Iterator

from sumparts.files.opening import Source, head_of, inner_suffix, open_input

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
_MODEL = re.compile(rb"SUMPARTS...\0")
_SYSTEM_FILES = (".ds_store", "__macosx", "desktop.ini", "thumbs.db", "_success", "_temporary")

PARQUET_SUFFIXES = (".parquet", ".pq")


def is_hidden(name: str) -> bool:
    return (name.startswith(".") and name not in (".", "..")) or name.lower() in _SYSTEM_FILES


def is_text(name: str, source: Source) -> bool:
    """Whether a file in a folder or an archive is read."""
    suffix = inner_suffix(name)
    if suffix in _NOT_TEXT or os.path.basename(name).lower() in _SYSTEM_FILES:
        return False
    if isinstance(source, str) and not os.path.isfile(source):  # reading a pipe would use it up
        return not os.path.isdir(source)
    with open_input(source) as file:
        head = head_of(file)
    return not _MODEL.match(head) and not (suffix in _MAYBE_TEXT and _BINARY.match(head))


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
        return bool(_MODEL.match(head_of(file)))


def only_text(folder: str, paths: Iterable[str]) -> list[str]:
    """Those of a folder's files that may be text. The log counts the rest."""
    kept, skipped = list[str](), list[str]()
    for path in paths:
        (kept if is_text(path, path) else skipped).append(path)
    log_skipped(folder, skipped)
    if skipped and not kept:
        raise ValueError(
            f"{folder} has no text files, only others such as {os.path.basename(min(skipped))}. "
            "Extract their text to .txt files first. A file that is text can be named by itself."
        )
    return kept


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
