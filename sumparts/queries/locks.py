"""gensim's way to start from other vectors: `intersect_word2vec_format` and `vectors_lockf`."""

from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.runtime.warning import warn
from sumparts.text.tokenizer import NUMBER

# The attribute that holds a given word's share of the text that its vector came from.
GIVEN_FREQUENCY = "pretrained_frequency"
# How often that text had it, which weighs it when spelling is learnt. Older models lack it.
GIVEN_COUNT = "pretrained_count"


def frequencies_of(counts: Array | None, words: int) -> Array:
    """From counts, or else from the order, since most files list the frequent words first."""
    if counts is None or not counts.all():
        ranks = np.arange(words)
        counts = 1 / ((ranks + 3) * (1 + ranks / 15_000))  # Zipf's law, with its steeper tail
    return (counts / counts.sum()).astype(np.float32)


def row_locks(wv: KeyedVectors) -> Array:
    """A factor for each row. As in gensim one number serves for all; rows added later are free."""
    locks = np.asarray(getattr(wv, "vectors_lockf", 1), np.float32).ravel()
    if not (locks >= 0).all():
        raise ValueError("vectors_lockf must hold numbers from 0 (locked) to 1 (free).")
    by_row = np.full(len(wv), locks[0] if len(locks) == 1 else 1, np.float32)
    by_row[: len(locks)] = locks[: len(wv)]
    return by_row.clip(max=1)


def move_locks(wv: KeyedVectors, old_rows: Array) -> None:
    """Call this before the rows are put in the order `old_rows`, in which a new row is -1."""
    if np.size(getattr(wv, "vectors_lockf", 1)) > 1:
        wv.vectors_lockf = np.append(row_locks(wv), np.float32(1))[old_rows]


def is_lower_case(keys: list[Key]) -> bool:
    text = "".join(map(str, keys)).replace(NUMBER, "")
    return text == text.lower()


def intersect(wv: KeyedVectors, fname: Any, lockf: float = 0.0, *args: Any, **kwargs: Any) -> None:
    """gensim's method fails on its default `vectors_lockf`, and on binary files in NumPy 2.3."""
    options = dict(zip(("binary", "encoding", "unicode_errors"), args, strict=False), **kwargs)
    given = KeyedVectors.load_word2vec_format(fname, **options)
    if given.vector_size != wv.vector_size:
        raise ValueError(
            f"{fname} has {given.vector_size} dimensions, and the model has {wv.vector_size}. "
            f"Make the model with vector_size={given.vector_size}."
        )
    found = given.key_to_index
    if is_lower_case(wv.index_to_key):  # the first of several spellings is the most frequent
        found = {str(key).lower(): found[key] for key in reversed(found)} | found
    shared: list[Key] = [key for key in wv.index_to_key if key in found]
    if not shared:
        warn(
            f"No word of {fname} is in the vocabulary, so no vector was taken from it. "
            "Call build_vocab first, and check that both spell their words alike."
        )
        return
    rows, given_rows = ([index[key] for key in shared] for index in (wv.key_to_index, found))
    wv.add_vectors(shared, given.vectors[given_rows], replace=True)
    wv.vectors_lockf = row_locks(wv)
    wv.vectors_lockf[rows] = lockf
    wv.allocate_vecattrs([GIVEN_FREQUENCY], [np.float32])
    wv.expandos[GIVEN_FREQUENCY][rows] = frequencies_of(None, len(given))[given_rows]
