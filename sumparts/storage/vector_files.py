"""Any file of word vectors, ours or another program's, told apart by its first bytes."""

import codecs
import errno
import mmap
import os
import pickle
import re
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from sumparts.arrays import Array, PathLike
from sumparts.files.container import Container
from sumparts.files.opening import (
    existing_path,
    head_of,
    is_compressed,
    local_path,
    open_input,
    open_named,
    seekable,
)
from sumparts.files.saved_models import FASTTEXT_MAGIC, MAGIC, PICKLED_CLASS
from sumparts.limits import MAX_VECTOR_SIZE, MAX_VOCABULARY
from sumparts.queries import unpickling
from sumparts.queries.filling import fill
from sumparts.runtime.memory import temp_folder
from sumparts.storage import model_file
from sumparts.storage.word_vectors import words_of_document_model
from sumparts.text.readers.folders import is_hidden

_LONGEST_LINE = 1 << 20
_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d{1,30})\s+(\d{1,30})\s*")
_NUMBER = re.compile(rb"[-+]?(?:[\d.,]+(?:e[-+]?\d+)?|nan|inf)", re.IGNORECASE)
# What gensim's readers raise on a damaged file.
_UNREADABLE = (
    *(ValueError, EOFError, MemoryError, AssertionError, NotImplementedError, AttributeError),
    *(struct.error, OverflowError),
)


@contextmanager
def as_local_file(path: PathLike) -> Iterator[str]:
    """A path that can be read more than once: the file's own, or a copy of a URL, pipe or zip."""
    local = local_path(existing_path(path))
    is_file = local is not None and (os.path.isfile(local) or os.path.isdir(local))
    if local is not None and is_file and not local.lower().endswith(".zip"):
        yield local
    else:
        with _plain_copy(os.fspath(path)) as copy:
            yield copy


@contextmanager
def _unpacked(path: str) -> Iterator[IO[bytes]]:
    with open_input(path) as file:
        if not head_of(file).startswith(b"PK\3\4"):
            yield file
            return
        try:
            with seekable(file) as whole, zipfile.ZipFile(whole) as archive:
                files = (entry.filename for entry in archive.infolist() if not entry.is_dir())
                names = [name for name in files if not any(map(is_hidden, name.split("/")))]
                if len(names) != 1:
                    raise ValueError(
                        f"{path} holds {len(names)} files: {', '.join(names):.200}. Unpack the "
                        "one that you want, and name that."
                    )
                with open_named(archive.open(names[0]), names[0]) as member:
                    yield member
        except zipfile.BadZipFile as error:
            raise ValueError(f"{path} is damaged or cut short: {error}.") from error


@contextmanager
def _plain_copy(path: str) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=temp_folder(), ignore_cleanup_errors=True) as folder:
        copy = os.path.join(folder, "vectors")
        with _unpacked(path) as source, open(copy, "wb") as target:
            shutil.copyfileobj(source, target)
        try:
            yield copy
        except ValueError as error:
            raise ValueError(str(error).replace(copy, path)) from error


def kind_of(path: str) -> str | None:
    """What sort of model or vectors a local file holds, if it holds any."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as raw:  # release 0.1 compressed nothing, whatever the name
        is_plain_model = raw.read(len(MAGIC)) == MAGIC
    with open(path, "rb") if is_plain_model else open_input(path) as file:
        start = file.read(_LONGEST_LINE)
    if start.startswith(MAGIC) and start[11:12] == b"\0":
        try:
            names = Container.open(path).header
        except ValueError:
            return "damaged model"
        kinds = {"document_model": "DocumentModel", "text_classifier": "TextClassifier"}
        return next((kind for key, kind in kinds.items() if key in names), "SumModel")
    if start[8:10] == b'{"' and b'"sumparts.nn"' in start:
        return "neural model"
    if pickled := PICKLED_CLASS.match(start):
        return "gensim" if pickled[2].endswith(b"Vectors") else None
    first, _, rest = start.partition(b"\n")
    if header := _HEADER.fullmatch(first):
        numbers = rest.partition(b"\n")[0].split(b" ")[1:]
        is_text = len(numbers) >= int(header[2]) and b"." in b"".join(numbers)
        is_text = is_text and all(map(_NUMBER.fullmatch, b" ".join(numbers).split()))
        return "word2vec" if is_text or re.search(rb"[\0-\x08\xf8-\xff]", rest) else None
    return "fasttext" if start.startswith(FASTTEXT_MAGIC) else None


def vectors_at(path: PathLike) -> KeyedVectors:
    """The word vectors at a path or a URL, from a model of ours or from another program's file."""
    with as_local_file(path) as local:
        kind = kind_of(local)
        if kind == "TextClassifier":
            raise ValueError(f"{path} is a TextClassifier, which has no word vectors.")
        if kind not in ("SumModel", "DocumentModel", "damaged model"):
            return read_vectors(local)
        if kind == "DocumentModel":
            with (file := Container.open(local)).reading():
                return words_of_document_model(file)
        wv = model_file.load(local).wv
        if wv is None:
            raise ValueError(f"{path} is a part of a pickled model, and has no vectors.")
        return wv


def read_vectors(path: str) -> KeyedVectors:
    """A word2vec, GloVe, fastText or gensim file, which may be compressed."""
    if os.path.isdir(path):
        raise IsADirectoryError(errno.EISDIR, "Expected a file of vectors, not a folder", path)
    with open_input(path) as file:
        first, second = file.readline(_LONGEST_LINE), file.readline(_LONGEST_LINE)
    # fastText's first format has no mark, and begins with the dimension.
    leading = int.from_bytes((first + second)[:4], "little")
    if first.startswith(pickle.PROTO):
        return unpickling.load_vectors(path)
    try:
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
    if binary:
        vectors = KeyedVectors.load_word2vec_format(path, binary=True, limit=words)
        keys, rows = list(vectors.key_to_index), vectors.vectors  # without words that come again
    else:
        keys, rows = _read_text(path, size, words if header else None)
    counts = np.arange(len(keys), 0, -1)
    fill(vectors := KeyedVectors(size), keys, rows[: len(keys)], {"count": counts})
    return vectors


def _read_text(path: str, size: int, promised: int | None) -> tuple[list[str], Array]:
    """gensim would copy a line's only number into every dimension, and names no line."""
    keys: dict[str, None] = {}
    rows, skip = bytearray(), promised is not None
    last = int(skip)
    with open_input(path) as file:
        for number, line in enumerate(file, 1):
            line = line.removeprefix(codecs.BOM_UTF8) if number == 1 else line
            if number > skip and (line := line.rstrip()):
                if number != last + 1:
                    raise ValueError(f"line {last + 1:,} is blank")
                word, *numbers = line.split(b" ")
                if len(numbers) != size:
                    raise ValueError(
                        f"line {number:,} is not a word and {size} numbers with a space before each"
                    )
                if (key := word.decode()) not in keys:
                    keys[key] = None
                    rows += struct.pack(f"{size}f", *map(float, numbers))
                last = number
    if promised not in (None, last - skip):
        raise ValueError(f"its header promises {promised:,} words, and it has {last - skip:,}")
    return list(keys), np.frombuffer(rows, np.float32).reshape(-1, size)
