"""Other programs' files of vectors, told apart by their first bytes and read by gensim."""

import errno
import mmap
import os
import pickle
import re
import shutil
import struct
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from gensim.utils import SaveLoad

from sumparts.limits import MAX_VECTOR_SIZE, MAX_VOCABULARY
from sumparts.queries.filling import fill
from sumparts.runtime.files import (
    PathLike,
    existing_path,
    inner_suffix,
    is_compressed,
    local_path,
    open_input,
)
from sumparts.storage.opening import FASTTEXT_MAGIC

_PICKLE_MARK = b"\x80"
_GENSIM_SUFFIXES = (".kv", ".model", ".wordvectors")
_LONGEST_LINE = 1 << 20
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})\s+(\d{1,30})\s*")
_NUMBER = re.compile(rb"[-+]?(?:[\d.,]+(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
# What gensim's readers raise on a damaged file.
_UNREADABLE = (
    *(ValueError, EOFError, MemoryError, AssertionError, NotImplementedError, AttributeError),
    *(struct.error, pickle.UnpicklingError),
)


@contextmanager
def as_local_file(path: PathLike) -> Iterator[str]:
    """A path that can be read more than once: the file's own, or a copy's for a URL or a pipe."""
    local = local_path(existing_path(path))
    if local is not None and (os.path.isfile(local) or os.path.isdir(local)):
        yield local
    else:
        with _plain_copy(os.fspath(path)) as copy:
            yield copy


@contextmanager
def _plain_copy(path: str) -> Iterator[str]:
    """Decompressed, and with no suffix, so that a downloaded pickle is never loaded."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        copy = os.path.join(folder, "vectors")
        with open_input(path) as source, open(copy, "wb") as target:
            shutil.copyfileobj(source, target)
        try:
            yield copy
        except ValueError as error:
            raise ValueError(str(error).replace(copy, path)) from error


def read_vectors(path: str) -> KeyedVectors:
    """A word2vec, GloVe, fastText or gensim file, which may be compressed."""
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "Expected a file of vectors, not a folder", path)
    with open_input(path) as file:
        first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
    # fastText's first format has no mark, and begins with the dimension.
    leading = int.from_bytes((first + second)[:4], "little")
    try:
        if first.startswith(_PICKLE_MARK):
            return _read_gensim(path)
        if first[:4] == FASTTEXT_MAGIC or (len(first + second) > 4 and leading <= MAX_VECTOR_SIZE):
            return _read_fasttext(path)
        return _read_word2vec(path, first, second)
    except UnicodeError as error:
        raise ValueError(
            f"{path} has a word that is not UTF-8. Load it with gensim, which takes encoding= and "
            "unicode_errors=, and pass those vectors or save them again."
        ) from error
    except _UNREADABLE as error:
        raise ValueError(
            f"{path} is not a sumparts model file, nor a whole word2vec, GloVe, fastText or gensim "
            f"file: {str(error).rstrip('.') or type(error).__name__}."
        ) from error


def _read_gensim(path: str) -> KeyedVectors:
    # Loading a pickle runs its code, so one that poses as plain vectors is refused.
    if inner_suffix(path) not in _GENSIM_SUFFIXES:
        raise ValueError(
            "it is a pickle, which can run code. If you trust it, keep it on this machine under a "
            "name that ends with .kv or .model, or load it with gensim"
        )
    saved = SaveLoad.load(path)
    vectors = getattr(saved, "wv", saved)
    if not isinstance(vectors, KeyedVectors):
        raise ValueError(f"it holds a {type(saved).__name__}, which has no word vectors")
    return vectors


def _check_fasttext_words(path: str) -> None:
    """gensim's reader never returns from a file that ends within its list of words."""
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        has_mark = data[:4] == FASTTEXT_MAGIC
        (words,), position = struct.unpack_from("<i", data, 56 + 8 * has_mark), 76 + 16 * has_mark
        for _ in range(words):
            if (end := data.find(b"\0", position)) < 0:
                raise EOFError("it is cut short")
            position = end + 10  # past the word's count and kind


def _read_fasttext(path: str) -> KeyedVectors:
    # gensim reads the matrix straight from the disk.
    with _plain_copy(path) if is_compressed(path) else nullcontext(path) as plain:
        _check_fasttext_words(plain)
        return load_facebook_vectors(plain)


def _read_word2vec(path: str, first: bytes, second: bytes) -> KeyedVectors:
    """GloVe's files are word2vec's text without the header."""
    header = _HEADER.fullmatch(first)
    words, size = map(int, header.groups()) if header else (0, len(first.split()) - 1)
    if words > MAX_VOCABULARY or size > MAX_VECTOR_SIZE:
        raise ValueError(
            f"it is past the limit of {MAX_VOCABULARY:,} words or {MAX_VECTOR_SIZE:,} dimensions"
        )
    numbers = (second if header else first).split()[1:]
    is_text = bool(numbers) and all(map(_NUMBER.fullmatch, numbers))
    if not size or not (header or is_text):
        raise ValueError("its first line is neither a header nor a word with its numbers")
    # A binary vector's first bytes may happen to be a digit and the end of a line.
    binary = bool(header) and (not is_text or (len(numbers) == 1 and size > 1))
    if not binary:
        lines = _count_lines(path, size, skip=bool(header))
        if header and lines != words:
            raise ValueError(f"its header promises {words:,} words, and it has {lines:,}")
        words = lines
    vectors = KeyedVectors.load_word2vec_format(
        path, binary=binary, encoding="utf-8-sig", no_header=not header, limit=words
    )
    # gensim skips a word that comes again, and leaves an empty row at the end for it.
    if (distinct := len(vectors.key_to_index)) < len(vectors):
        made_up_counts = {"count": np.arange(distinct, 0, -1)}
        fill(vectors, vectors.index_to_key[:distinct], vectors.vectors[:distinct], made_up_counts)
    return vectors


def _count_lines(path: str, size: int, skip: bool) -> int:
    """gensim would copy a line's only number into every dimension, and names no line."""
    last = int(skip)
    with open_input(path) as file:
        for number, line in enumerate(file, 1):
            if number > skip and (line := line.rstrip()):
                if number != last + 1:
                    raise ValueError(f"line {last + 1:,} is blank")
                if line.count(b" ") != size:
                    raise ValueError(
                        f"line {number:,} is not a word and {size} numbers with a space before each"
                    )
                last = number
    return last - skip
