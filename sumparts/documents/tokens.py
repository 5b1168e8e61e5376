"""The tokens of a text, with compounds such as ``blood-brain`` taken apart."""

import string
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of
from sumparts.text.hashing import salted

IS_DIGIT, IS_PUNCTUATION, _JOINS_WORDS = (
    np.isin(np.arange(256), list(characters.encode()))
    for characters in (string.digits, string.punctuation, "-/.:,=&+|\\@")
)


def one_each(values: Array) -> Ragged:
    return Ragged(values, np.arange(len(values) + 1))


@dataclass(frozen=True)
class Texts:
    """Some texts, each as a row of ids into their own list of distinct words."""

    words: Ragged
    rows: Ragged


def parts_of(words: Ragged) -> Texts:
    """Each word as a text of its own, whose tokens are those that the encoder sees."""
    return split_compounds(Texts(words, one_each(np.arange(len(words), dtype=np.int32))))


def places_without(words: Ragged, hashes: Array, salt: int) -> Array:
    """The places of the words that have none of some hashed tokens."""
    parts = parts_of(words)
    is_listed = np.isin(salted(parts.words, salt), hashes)
    return np.flatnonzero(~parts.rows.any(is_listed[parts.rows.values]))


def split_compounds(texts: Texts) -> Texts:
    """A code, such as ``il-6``, is more than its parts, and so it stays as well."""
    words, word_ids = texts.words, texts.rows.values
    starts, stops, runs = _fast.compound_parts(words.values, words.offsets, _JOINS_WORDS.view("B"))
    if len(starts) == len(words):
        return texts
    table = _fast.Table()
    token_ids = table.add(words.values, starts, stops, np.zeros(len(starts), np.int64))
    ends = offsets_of(np.diff(runs).take(word_ids))
    ids = _fast.expand(word_ids, token_ids, runs[:-1], runs[1:], int(ends[-1]))
    return Texts(Ragged.of_table(table)[0], Ragged(ids, ends[texts.rows.offsets]))
