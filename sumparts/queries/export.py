"""Vectors in forms that other programs read."""

import os
import re
import warnings
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.queries.filling import fill
from sumparts.runtime.files import PathLike
from sumparts.runtime.saving import replacing

_UNREADABLE = re.compile(r"[\t-\r\0]")


def plain_vectors(
    keys: list[Key], vectors: Array, attributes: dict[str, Array], delimiter: str
) -> KeyedVectors:
    """Keys with spaces are joined by `delimiter`, and give way to a key already spelt so."""
    if not isinstance(delimiter, str) or any(map(str.isspace, delimiter)):
        raise ValueError(f"delimiter must be text without white space, not {delimiter!r}")
    rows = {key: row for row, key in enumerate(keys) if " " not in str(key)}
    lost = []
    for row, key in enumerate(keys):
        if " " in str(key) and rows.setdefault(str(key).replace(" ", delimiter), row) != row:
            lost.append(key)
    if lost:
        warnings.warn(
            f"left out {len(lost)} phrases that are already keys once joined by {delimiter!r}, "
            f"such as {lost[0]!r} ({str(lost[0]).replace(' ', delimiter)})",
            stacklevel=3,
        )
    names = sorted(rows, key=rows.__getitem__)
    kept = np.array([rows[name] for name in names], np.int64)
    plain = KeyedVectors(vectors.shape[1])
    kept_attributes = {name: values[kept] for name, values in attributes.items()}
    fill(plain, names, np.asarray(vectors[kept]), kept_attributes)
    return plain


def is_local(target: Any) -> bool:
    """gensim also writes to open files and to URLs, where nothing can be atomic."""
    return isinstance(target, str | os.PathLike) and "://" not in str(target)


def _check_keys(kv: KeyedVectors) -> None:
    names = list(map(str, kv.index_to_key))
    for name in names:
        if not name or _UNREADABLE.search(name):
            raise ValueError(f"the key {name!r} can't be read back from this format")
    if len(set(names)) < len(names):
        raise ValueError("an integer key and a string key are spelt alike, so one would be lost")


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
    _check_keys(kv)
    options = binary, total_vec, write_header, prefix, append, sort_attr
    if append or not is_local(fname):
        kv.save_word2vec_format(fname, fvocab, *options)
        return
    with replacing(fname) as draft:
        if fvocab is None:
            kv.save_word2vec_format(draft, None, *options)
        else:
            with replacing(fvocab) as vocabulary_draft:
                kv.save_word2vec_format(draft, vocabulary_draft, *options)


def save_gensim(kv: KeyedVectors, path: PathLike) -> None:
    with replacing(path) as draft:
        kv.save(draft, separately=[])


def save_projector(kv: KeyedVectors, prefix: PathLike) -> None:
    """PREFIX_tensor.tsv and PREFIX_metadata.tsv, named as gensim's word2vec2tensor names them."""
    _check_keys(kv)
    with (
        replacing(f"{prefix}_tensor.tsv") as tensor,
        replacing(f"{prefix}_metadata.tsv") as metadata,
        open(metadata, "w", encoding="utf-8", newline="\n") as labels,
    ):
        np.savetxt(tensor, kv.vectors, "%.9g", "\t")
        labels.writelines(f"{key}\n" for key in kv.index_to_key)
