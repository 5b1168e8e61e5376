"""The tokens of a text, with compounds such as ``blood-brain`` taken apart."""

import string
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of


def _byte_set(characters: str) -> Array:
    return np.isin(np.arange(256), list(characters.encode()))


IS_DIGIT, IS_PUNCTUATION = _byte_set(string.digits), _byte_set(string.punctuation)

_JOINS_WORDS = _byte_set("-/.:,=&+|\\@").view(np.uint8)


@dataclass(frozen=True)
class Texts:
    """Some texts, each as a row of ids into their own list of distinct words."""

    words: Ragged
    rows: Ragged


def split_compounds(texts: Texts) -> Texts:
    """A code, such as ``il-6``, is more than its parts, and so it stays as well."""
    words, word_ids = texts.words, texts.rows.values
    starts, stops, runs = _fast.compound_parts(words.values, words.offsets, _JOINS_WORDS)
    if len(starts) == len(words):
        return texts
    table = _fast.Table()
    token_ids = table.add(words.values, starts, stops, np.zeros(len(starts), np.int64))
    ends = offsets_of(np.diff(runs).take(word_ids))
    ids = _fast.expand(word_ids, token_ids, runs[:-1], runs[1:], int(ends[-1]))
    return Texts(Ragged.of_table(table)[0], Ragged(ids, ends[texts.rows.offsets]))
