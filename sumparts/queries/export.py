"""Writing vectors in the formats that other programs read."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from numpy.lib import format as npy

from sumparts.arrays import Array, Key
from sumparts.queries.filling import fill
from sumparts.runtime.files import PathLike, local_path
from sumparts.runtime.saving import open_output, replacing
from sumparts.runtime.warning import warn

# The keys that each kind of file can't hold, going by how it is read back.
_NOT_IN_WORD2VEC_TEXT = re.compile(r"[ \n]")
_NOT_IN_WORD2VEC_BINARY = re.compile(r" |\A\n")
_NOT_IN_A_VOCABULARY_FILE = re.compile(r"\A\Z|\s")
_NOT_ON_A_LINE = re.compile(r"[\n\r]")
_NOT_IN_A_PROJECTOR_LABEL = re.compile(r"\A\s*\Z|[\t\n\r]")


def plain_vectors(
    keys: list[Key], vectors: Array, attributes: dict[str, Array], delimiter: str
) -> KeyedVectors:
    """Spaces in keys become `delimiter`. If that spells an existing key, the existing one wins."""
    if not isinstance(delimiter, str) or any(map(str.isspace, delimiter)):
        raise ValueError(f"delimiter must be a string without white space, not {delimiter!r}.")
    rows = {key: row for row, key in enumerate(keys) if " " not in str(key)}
    lost = []
    for row, key in enumerate(keys):
        if " " in str(key) and rows.setdefault(str(key).replace(" ", delimiter), row) != row:
            lost.append(key)
    if lost:
        warn(
            f"Some phrases were left out ({len(lost)} of them), since joining their words with "
            f"{delimiter!r} spells a key that exists already. For example, {lost[0]!r} becomes "
            f"{str(lost[0]).replace(' ', delimiter)!r}. To keep them, choose another delimiter."
        )
    names = sorted(rows, key=rows.__getitem__)
    kept = np.array([rows[name] for name in names], np.int64)
    plain = KeyedVectors(vectors.shape[1])
    kept_attributes = {name: values[kept] for name, values in attributes.items()}
    fill(plain, names, np.asarray(vectors[kept]), kept_attributes)
    return plain


def key_strings(kv: KeyedVectors) -> list[str]:
    """The keys as a text format spells them."""
    names = list(map(str, kv.index_to_key))
    if len(set(names)) < len(names):
        clash = next(k for k in kv.index_to_key if not isinstance(k, str) and str(k) in kv)
        raise ValueError(
            f"The number {clash} and the string '{clash}' are both keys, and this format can't "
            "tell them apart. Use gensim's own format (.kv), which can."
        )
    return names


def _check_keys(kv: KeyedVectors, unreadable: re.Pattern[str], form: str, prefix: str = "") -> None:
    for name in key_strings(kv):
        if unreadable.search(prefix + name):
            raise ValueError(
                f"The key {prefix + name!r:.80} can't be read back from {form}. Remove such tokens "
                "from the corpus, or use gensim's own format (.kv), which can hold any key."
            )


def _write_keys(kv: KeyedVectors, path: PathLike) -> None:
    with open_output(path) as file:
        file.write("".join(f"{key}\n" for key in kv.index_to_key).encode())


def _split_name(path: PathLike, suffix: str) -> tuple[str, str]:
    """("a", ".gz") for "a.tsv.gz" and the suffix "tsv". A name without that suffix stays whole."""
    found = re.fullmatch(rf"(.*)\.{suffix}(\.\w+)?", os.fspath(path), re.IGNORECASE | re.DOTALL)
    return (found[1], found[2] or "") if found else (os.fspath(path), "")


@contextmanager
def _path_for_gensim(target: Any, append: bool) -> Iterator[Any]:
    """gensim writes only to names, so an open file gets a copy of what it wrote."""
    if hasattr(target, "write"):
        with TemporaryDirectory() as folder:
            yield (draft := os.path.join(folder, "draft"))
            with open(draft, "rb") as file:
                shutil.copyfileobj(file, target)
    elif local_path(target) and not append:
        with replacing(target) as draft:
            yield draft
    else:
        yield target


def save_word2vec(
    kv: KeyedVectors,
    fname: Any,
    fvocab: Any = None,
    binary: bool = False,
    total_vec: int | None = None,
    write_header: bool = True,
    prefix: str = "",
    append: bool = False,
    sort_attr: str = "count",
) -> None:
    """gensim's `save_word2vec_format`, but it checks the keys first and replaces files whole."""
    unreadable = _NOT_IN_WORD2VEC_BINARY if binary else _NOT_IN_WORD2VEC_TEXT
    _check_keys(kv, unreadable, "a word2vec file", prefix)
    if fvocab is not None:
        _check_keys(kv, _NOT_IN_A_VOCABULARY_FILE, "the fvocab file", prefix)
    # gensim writes an integer key twice if it equals its row, and the last row is then lost.
    spelt = KeyedVectors(kv.vector_size)
    fill(spelt, key_strings(kv), kv.vectors, kv.expandos)
    with _path_for_gensim(fname, append) as vectors, _path_for_gensim(fvocab, append) as counts:
        spelt.save_word2vec_format(
            vectors, counts, binary, total_vec, write_header, prefix, append, sort_attr
        )


def save_gensim(kv: KeyedVectors, path: PathLike) -> None:
    with open_output(path) as file:
        kv.save(file)


def numpy_files(path: PathLike) -> tuple[str, str]:
    name, compression = _split_name(path, "npy")
    return os.fspath(path), f"{name}.keys.txt{compression}"


def save_numpy(kv: KeyedVectors, path: PathLike) -> None:
    """NAME.npy holds the matrix, and NAME.keys.txt has each row's key on a line."""
    _check_keys(kv, _NOT_ON_A_LINE, "a file with one key on each line")
    matrix, keys = numpy_files(path)
    with open_output(matrix) as file:
        # Not np.save, which goes past the compression to the file beneath it.
        vectors = np.ascontiguousarray(kv.vectors)
        npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(vectors))
        file.write(vectors.reshape(-1).view(np.uint8).data)
        file.flush()  # so that a full disk shows before the old keys are replaced
        _write_keys(kv, keys)


def projector_files(path: PathLike) -> tuple[str, str]:
    """Named as gensim's word2vec2tensor names them."""
    name, compression = _split_name(path, "tsv")
    return f"{name}_tensor.tsv{compression}", f"{name}_metadata.tsv{compression}"


def save_projector(kv: KeyedVectors, path: PathLike) -> None:
    """The two files of TensorFlow's Embedding Projector."""
    _check_keys(kv, _NOT_IN_A_PROJECTOR_LABEL, "the projector's files")
    tensor, metadata = projector_files(path)
    with open_output(tensor) as file:
        np.savetxt(file, kv.vectors, "%.9g", "\t")
        file.flush()
        _write_keys(kv, metadata)
