"""The keys, vectors and counts of a `KeyedVectors`, in bulk."""

from collections.abc import Sequence

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.queries.locks import move_locks


def fill(
    kv: KeyedVectors, keys: Sequence[Key], vectors: Array, attributes: dict[str, Array]
) -> None:
    """Replace the contents. The old objects are left as they were, so a copy can restore them."""
    kv.index_to_key = list(keys)
    kv.key_to_index = dict(zip(keys, range(len(keys)), strict=True))
    kv.vectors, kv.expandos, kv.next_index, kv.norms = vectors, attributes, len(keys), None


def replace_vectors(
    kv: KeyedVectors, keys: list[Key], vectors: Array, counts: Array, keep_vectors: bool = False
) -> None:
    """Make `keys` the first rows. Other keys follow with their vectors, and attributes stay.

    With `keep_vectors`, the keys that have a vector already keep it too.
    """
    others: list[Key] = []
    old_rows = np.arange(len(keys))
    old_rows[len(kv) :] = -1
    if kv.index_to_key != keys[: len(kv)]:
        first = set(keys)
        others = [key for key in kv.index_to_key if key not in first]
        old_rows = np.array([kv.key_to_index.get(key, -1) for key in keys + others], np.int64)
    known = np.flatnonzero(old_rows >= 0)
    if others:
        vectors = np.concatenate([vectors, kv.vectors[old_rows[len(keys) :]]], dtype=np.float32)
    if keep_vectors:
        vectors[known] = kv.vectors[old_rows[known]]
    attributes = {"count": np.zeros(len(old_rows), np.int64)}
    for name, values in kv.expandos.items():
        attributes[name] = np.zeros(len(old_rows), values.dtype)
        attributes[name][known] = values[old_rows[known]]
    attributes["count"][: len(keys)] = counts
    move_locks(kv, old_rows)
    fill(kv, keys + others, vectors, attributes)


def word_counts(kv: KeyedVectors) -> Array | None:
    """A count for each row, or None if there are none."""
    rows = len(kv.vectors)
    counts = np.asarray(kv.expandos.get("count", ()))[:rows]
    if len(counts) < rows:
        counts = np.pad(counts, (0, rows - len(counts)))
    # For a word2vec file, which has no counts, gensim makes up n, n - 1, ..., 1. Added keys follow.
    n = int(counts[:1].sum())
    if 20 < n <= rows and counts[n - 1] == 1 and np.array_equal(counts[:n], np.arange(n, 0, -1)):
        return None
    return counts if counts[:1].any() or counts.any() else None
