"""Families of words, such as ``infect``, ``infected`` and ``infection``, which learn one row.

No language is built in. Two endings are known to alternate if many stems take both, and if the
words that they join tend to be close in meaning.
"""

from dataclasses import replace

import numpy as np

from sumparts.arrays import Array, Ragged, set_lengths, slices
from sumparts.documents.sums import SparseRows
from sumparts.documents.survey import Survey
from sumparts.documents.tokens import IS_DIGIT, IS_PUNCTUATION

SHORTEST_STEM = 4  # letters; one fewer will do for the commonest endings, as in "car" and "cars"
FEWEST_STEMS, SHARE_OF_WORDS = 4, 0.001  # the stems that two endings must share: the larger
LEAST_COSINE = 0.05  # the mean, over the words that they join
OWN_SHARE = 0.3  # of what set a word apart from its head, which it keeps
_LONGEST_WORD = 24
_NEIGHBOURS = 15  # in alphabetical order, that a word is compared with
_MIX_LETTERS, _MIX_ENDINGS = np.array([0x9E3779B97F4A7C15, 0xD6E8FEB86659FD93], np.uint64)
_ROWS_AT_A_TIME = 2048


def _sorted_words(tokens: Ragged) -> tuple[Array, Array]:
    """The tokens that have only letters, in alphabetical order, and their padded code points."""
    is_other = IS_DIGIT | IS_PUNCTUATION
    ids = np.flatnonzero(
        ~tokens.any(is_other[tokens.values]) & (tokens.lengths <= 3 * _LONGEST_WORD)
    )
    spelt = [word.decode(errors="replace") for word in tokens.take(ids).strings()]
    fits = np.array([len(word) < _LONGEST_WORD for word in spelt], bool)
    words = np.array(spelt, f"U{_LONGEST_WORD}")[fits]
    order = np.argsort(words, kind="stable")
    return ids[fits][order], words[order].view(np.uint32).reshape(-1, _LONGEST_WORD)


def _pairs(tokens: Ragged) -> tuple[Array, Array, Array, int]:
    """Two tokens that share a stem, its length, a hash of their endings; and the word count."""
    ids, letters = _sorted_words(tokens)
    endings = letters.astype(np.uint64)  # becomes a hash of the letters from each place on
    for place in reversed(range(_LONGEST_WORD - 1)):
        endings[:, place] += endings[:, place + 1] * _MIX_LETTERS
    with_next = np.append((letters[:-1] != letters[1:]).argmax(axis=1), 0)[: len(ids)]
    first, stems, found = np.arange(len(ids)), with_next, []
    for gap in range(1, _NEIGHBOURS + 1):
        stems = np.minimum(stems, with_next[first + gap - 1])
        first, stems = (values[stems >= SHORTEST_STEM - 1] for values in (first, stems))
        second = first + gap
        adds_a_letter = (letters[first, stems] == 0) & (letters[second, SHORTEST_STEM] == 0)
        hashes = endings[first, stems] + endings[second, stems] * _MIX_ENDINGS
        kept = (stems >= SHORTEST_STEM) | adds_a_letter
        found.append((np.c_[ids[first], ids[second]][kept], stems[kept], hashes[kept]))
    pairs, stems, hashes = map(np.concatenate, zip(*found, strict=True))
    return np.sort(pairs, axis=1), stems, hashes, len(ids)


def _mean_cosines(pairs: Array, groups: Array, count: int, vectors: Array, rows: Array) -> Array:
    """For each of `count` groups, over its pairs whose words both have a row of `vectors`."""
    known = (rows[pairs] >= 0).all(axis=1)
    pairs, groups, cosines = rows[pairs[known]], groups[known], np.zeros(known.sum())

    def units(chosen: Array) -> Array:
        return set_lengths(np.ascontiguousarray(vectors[chosen], np.float32), 1)

    if len(pairs):
        common = rows[rows >= 0]
        centre = units(common[:: 1 + len(common) // _ROWS_AT_A_TIME]).mean(axis=0)
        for part in slices(len(pairs), _ROWS_AT_A_TIME):
            first, second = (set_lengths(units(side) - centre, 1) for side in pairs[part].T)
            cosines[part] = np.einsum("ij,ij->i", first, second)
    # A group of few pairs says little, so its mean leans towards 0.
    return np.bincount(groups, cosines, count) / (np.bincount(groups, minlength=count) + 2)


def find_heads(tokens: Ragged, vectors: Array, rows: Array) -> Array:
    """For each token, the first of its family. `rows` are the tokens' in `vectors`, or negative."""
    pairs, stems, hashes, words = _pairs(tokens)
    kinds, kind = np.unique(hashes, return_inverse=True)
    # Short stems are often shared by chance, so they are no evidence.
    evidence = np.bincount(kind[stems > SHORTEST_STEM], minlength=len(kinds))[kind]
    needed = max(FEWEST_STEMS, SHARE_OF_WORDS * words) * np.where(stems < SHORTEST_STEM, 10, 1)
    pairs, kind, evidence = (values[evidence >= needed] for values in (pairs, kind, evidence))
    related = _mean_cosines(pairs, kind, len(kinds), vectors, rows)[kind] >= LEAST_COSINE
    pairs, evidence = pairs[related], evidence[related]
    heads = list(range(len(tokens)))
    # A word joins only a head, or a chain of small changes could lead anywhere.
    for head, word in pairs[np.lexsort((pairs[:, 0], -evidence, pairs[:, 1]))].tolist():
        if heads[word] == word and heads[head] == head:
            heads[word] = head
    return np.array(heads, np.int32)


def by_family(survey: Survey, heads: Array) -> Survey:
    """The survey, as if each word had been written as its head."""
    ids = survey.sample.values
    sample = Ragged(np.where(ids < 0, ids, heads[ids.clip(0)]), survey.sample.offsets)
    sampled = np.bincount(SparseRows.of_tokens(sample, len(heads)).ids, minlength=len(heads))
    frequencies = np.maximum(survey.frequencies, sampled * survey.passages // max(1, len(sample)))
    return replace(survey, frequencies=frequencies, sample=sample)


class Members:
    """The rows of the words that are not heads. They follow their heads', which are trained."""

    def __init__(self, table: Array, heads: Array, own_share: float) -> None:
        self.table, self.rows = table, np.flatnonzero(heads != np.arange(len(heads)))
        self.heads, self.own = heads[self.rows], table[self.rows]
        for part in slices(len(self.rows), _ROWS_AT_A_TIME):
            self.own[part] = (self.own[part] - table[self.heads[part]]) * np.float32(own_share)

    def follow_heads(self) -> None:
        for part in slices(len(self.rows), _ROWS_AT_A_TIME):
            self.table[self.rows[part]] = self.table[self.heads[part]] + self.own[part]
