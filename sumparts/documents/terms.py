"""The terms of a text: its tokens, with compounds such as ``blood-brain`` taken apart."""

import re
import string
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged


def _byte_set(characters: str) -> Array:
    return np.isin(np.arange(256), list(characters.encode()))


IS_DIGIT, IS_PUNCTUATION = _byte_set(string.digits), _byte_set(string.punctuation)

_JOINS_WORDS = _byte_set("-/.:,=&+|\\@")
_WORD, _DIGIT = re.compile(rb"[^-/.:,=&+|\\@]+"), re.compile(rb"[0-9]")


@dataclass(frozen=True)
class Texts:
    """Some texts, each as a row of ids into their own list of distinct words."""

    words: Ragged
    rows: Ragged


def _parts(token: bytes) -> list[bytes]:
    """A code, such as ``il-6``, is more than its parts, and so it stays as well."""
    parts = _WORD.findall(token)
    if len(parts) < 2:
        return [token]
    return [token, *parts] if _DIGIT.search(token) else parts


def split_compounds(texts: Texts) -> Texts:
    words = texts.words
    joined = np.flatnonzero(words.any(_JOINS_WORDS[words.values]) & (words.lengths > 2))
    if not len(joined):
        return texts
    parts = [_parts(token) for token in words.take(joined).strings()]
    sizes = np.array(list(map(len, parts)))
    candidates = Ragged.joined([words, Ragged.of_bytes(part for row in parts for part in row)])

    # Each word stands for a run of the candidates: itself, or its parts.
    starts, lengths = np.arange(len(words)), np.ones(len(words), np.int64)
    starts[joined], lengths[joined] = len(words) + np.cumsum(sizes) - sizes, sizes
    used = np.delete(np.arange(len(candidates)), joined)
    table, term_ids = _fast.Table(), np.zeros(len(candidates), np.int32)
    term_ids[used] = table.add(*candidates.take(used).spans, np.zeros(len(used), np.int64))
    tokens = texts.rows.values
    ends = np.concatenate([[0], np.cumsum(lengths[tokens])])
    ids = _fast.expand(tokens, term_ids, starts, starts + lengths, int(ends[-1]))
    return Texts(Ragged.of_table(table)[0], Ragged(ids, ends[texts.rows.offsets]))
