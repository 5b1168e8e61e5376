"""Writing vectors in the formats that other programs read. No key is lost on the way."""

import os
import re
from collections.abc import Iterable
from typing import IO, Any

import numpy as np
from gensim.models import KeyedVectors
from numpy.lib import format as npy

from sumparts.arrays import Array, Key, PathLike, slices
from sumparts.files.saving import open_output, together
from sumparts.queries.filling import fill
from sumparts.runtime.printing import as_cell

# The keys that each kind of file can't hold, going by how it is read back.
_NOT_IN_WORD2VEC_TEXT = r"[ \n]"
_NOT_IN_WORD2VEC_BINARY = r" |\A\n"
_NOT_IN_A_VOCABULARY_FILE = r"\A\Z|\s"
_NOT_ON_A_LINE = r"[\n\r]"
_NOT_IN_A_PROJECTOR_LABEL = r"\A\s*\Z|[\t\n\r]"
_NOT_IN_UTF8 = r"[\ud800-\udfff]"

_ROWS_AT_ONCE = 4_096


def plain_vectors(
    keys: list[Key], vectors: Array, attributes: dict[str, Array], delimiter: str
) -> KeyedVectors:
    """A copy in gensim's own class, in which spaces in keys are `delimiter`."""
    rows = _joined_keys(keys, delimiter)
    kept = np.fromiter(rows.values(), np.int64)
    plain = KeyedVectors(vectors.shape[1])
    plain.lifecycle_events = None  # or gensim's `save` would write the path into the file
    kept_attributes = {name: values[kept] for name, values in attributes.items()}
    fill(plain, list(rows), np.asarray(vectors[kept]), kept_attributes)
    return plain


def _joined_keys(keys: list[Key], delimiter: str) -> dict[Key, int]:
    """Each key's first row. A term may be listed again as a phrase."""
    if not isinstance(delimiter, str) or any(map(str.isspace, delimiter)):
        raise ValueError(f"delimiter must be a string without white space, not {delimiter!r}.")
    rows: dict[Key, int] = {}
    for row, key in enumerate(keys):
        joined = key.replace(" ", delimiter) if isinstance(key, str) else key
        if key is not None and (other := keys[rows.setdefault(joined, row)]) != key:
            raise ValueError(
                f"The keys {other!r:.80} and {key!r:.80} would both become {joined!r:.80}. Choose "
                "another delimiter for spaces, as in delimiter='~' or --delimiter '~'."
            )
    return rows


def key_strings(
    kv: KeyedVectors, unreadable: str = _NOT_IN_UTF8, form: str = "this format", prefix: str = ""
) -> list[str]:
    """The keys as a text format spells them. One that matches `unreadable` is refused."""
    names = [f"{prefix}{key}" for key in kv.index_to_key]
    if len(set(names)) < len(names):
        clash = next(
            k for k in kv.index_to_key if not isinstance(k, str) and str(k) in kv.key_to_index
        )
        raise ValueError(
            f"The number {clash} and the string '{clash}' are both keys, and this format can't "
            "tell them apart. Use gensim's own format (.kv), which can."
        )
    for name in filter(re.compile(f"{unreadable}|{_NOT_IN_UTF8}").search, names):
        raise ValueError(
            f"The key {name!r:.80} can't be read back from {form}. Remove such tokens from the "
            "corpus, or use gensim's own format (.kv), which can hold any key."
        )
    return names


def _write_lines(lines: Iterable[str], path: Any, append: bool = False) -> None:
    with open_output(path, append) as file:
        file.write("".join(f"{line}\n" for line in lines).encode())


def write_npy(array: Array, file: IO[bytes]) -> None:
    """Not np.save, which goes past compression to the file beneath, and misses a short write."""
    header = npy.header_data_from_array_1_0(array) | {"fortran_order": False}
    npy.write_array_header_1_0(file, header)
    for rows in slices(len(array), _ROWS_AT_ONCE):
        file.write(array[rows].tobytes())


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
    """As gensim's `save_word2vec_format`, which checks no key, and writes some integers twice."""
    unreadable = _NOT_IN_WORD2VEC_BINARY if binary else _NOT_IN_WORD2VEC_TEXT
    names = key_strings(kv, unreadable, "a word2vec file", prefix)
    counts = kv.expandos.get(sort_attr)
    rows = range(len(names))
    order = rows if counts is None else sorted(rows, key=counts.tolist().__getitem__, reverse=True)
    with together():
        if fvocab is not None:
            key_strings(kv, _NOT_IN_A_VOCABULARY_FILE, "the fvocab file", prefix)
            if counts is None:
                raise ValueError(f"These vectors have no {sort_attr!r} to write to fvocab.")
            _write_lines((f"{names[row]} {counts[row]}" for row in order), fvocab, append)
        with open_output(fname, append) as file:
            if write_header:
                file.write(f"{total_vec or len(names)} {kv.vector_size}\n".encode())
            for row in order:
                vector = kv.vectors[row]
                if binary:
                    file.write(f"{names[row]} ".encode() + vector.astype("<f4").tobytes())
                else:
                    file.write(f"{names[row]} {' '.join(map(str, vector))}\n".encode())


def _split_name(path: PathLike, suffix: str) -> tuple[str, str]:
    """("a", ".gz") for "a.tsv.gz" and the suffix "tsv". A name without that suffix stays whole."""
    found = re.fullmatch(rf"(.*)\.{suffix}(\.\w+)?", os.fspath(path), re.IGNORECASE | re.DOTALL)
    return (found[1], found[2] or "") if found else (os.fspath(path), "")


def numpy_files(path: PathLike) -> tuple[str, str]:
    name, compression = _split_name(path, "npy")
    return os.fspath(path), f"{name}.keys.txt{compression}"


def save_numpy(kv: KeyedVectors, path: PathLike) -> None:
    """NAME.npy holds the matrix, and NAME.keys.txt has each row's key on a line."""
    matrix, keys = numpy_files(path)
    with together():
        _write_lines(key_strings(kv, _NOT_ON_A_LINE, "a file with one key on each line"), keys)
        with open_output(matrix) as file:
            write_npy(kv.vectors, file)


def projector_files(path: PathLike) -> tuple[str, str]:
    """Named as gensim's word2vec2tensor names them."""
    name, compression = _split_name(path, "tsv")
    return f"{name}_tensor.tsv{compression}", f"{name}_metadata.tsv{compression}"


def save_projector(kv: KeyedVectors, path: PathLike) -> None:
    """The two files of TensorFlow's Embedding Projector."""
    labels = key_strings(kv, _NOT_IN_A_PROJECTOR_LABEL, "the projector's files")
    tensor, metadata = projector_files(path)
    with together():
        _write_lines(map(as_cell, labels), metadata)
        with open_output(tensor) as file:
            np.savetxt(file, kv.vectors, "%.9g", "\t")
