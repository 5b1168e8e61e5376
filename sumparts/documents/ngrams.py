"""Terms as rows of their character n-grams, so that ``infect`` is close to ``infections``."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of
from sumparts.documents.sums import SparseRows
from sumparts.documents.terms import IS_DIGIT
from sumparts.text.keys import INTEGER_MARK

# A saved model's answers depend on these, so a change needs a new format.
SHORTEST, LONGEST = 3, 5
HASHES = 2**31 - 1
DECAY = 0.9  # of an n-gram's weight with each letter, since endings matter least
CODE_WEIGHT = 3.0  # of a whole term with digits: a code that is nearly the same is another code
_BYTES_READ = 60
_LOWER_CASE = np.frombuffer(bytes(range(256)).lower(), np.uint8)
_BY_LETTER = np.cumprod(np.full(_BYTES_READ + 1, DECAY, np.float32)) / np.float32(DECAY)
_BY_PLACE = np.repeat(_BY_LETTER, LONGEST - SHORTEST + 1)


def _marked(terms: Ragged) -> Ragged:
    """The start of each term in lower case, between < and >. An integer token has no spelling."""
    starts = terms.offsets[:-1]
    is_integer = terms.any(terms.values == INTEGER_MARK[0])
    lengths = np.where(is_integer, 0, np.minimum(terms.lengths, _BYTES_READ))
    letters, offsets = _fast.gather(terms.values, starts, starts + lengths)
    places = np.repeat(offsets, 2)[1:-1]
    marks = np.tile(np.frombuffer(b"<>", np.uint8), len(terms))
    return Ragged(np.insert(_LOWER_CASE[letters], places, marks), offsets_of(lengths + 2))


def ngram_rows(terms: Ragged) -> SparseRows:
    """Each term's n-grams in lower case, and lastly the term as a whole. The ids are hashes."""
    marked = _marked(terms)
    hashes, offsets = _fast.hash_ngrams(marked.values, marked.offsets, SHORTEST, LONGEST, HASHES)
    places = np.arange(len(hashes)) - np.repeat(offsets[:-1], np.diff(offsets))
    whole = np.where(terms.any(IS_DIGIT[terms.values]), CODE_WEIGHT, 1)
    return SparseRows(
        np.insert(_BY_PLACE[places], offsets[1:], whole),
        np.insert(hashes, offsets[1:], (terms.hashes() % np.uint64(HASHES)).astype(np.int32)),
        offsets_of(np.diff(offsets) + 1),
        HASHES,
    )


def _as_strings(hashes: Array) -> Ragged:
    return Ragged(hashes, np.arange(len(hashes) + 1))


def inverse_frequency(frequencies: Array, passages: int) -> Array:
    return np.log((passages + 1) / (frequencies + 0.5)).astype(np.float32)


@dataclass(frozen=True)
class NgramIndex:
    """The n-grams of the known terms, in order of hash. Each points to one term that has it."""

    hashes: Array
    weights: Array  # inverse frequencies
    terms: Array
    shares: Array  # the n-gram's value in that term's unit row

    @cached_property
    def _lookup(self) -> _fast.Table:
        return _as_strings(self.hashes).table()

    @classmethod
    def of(
        cls, terms: Ragged, frequencies: Array, passages: int
    ) -> tuple["NgramIndex", SparseRows]:
        """The index, and each term's unit row, whose ids are places in the index."""
        rows = ngram_rows(terms)
        hashes, places = np.unique(rows.ids, return_inverse=True)
        owners = rows.row_numbers
        # A passage lacks an n-gram if it lacks every term that has it.
        absent = np.bincount(places, np.log1p(-frequencies / (passages + 1))[owners])
        weights = inverse_frequency(-passages * np.expm1(absent), passages)
        rows = SparseRows(rows.values, places.astype(np.int32), rows.offsets, len(hashes))
        rows = rows.scaled(weights[places]).unit_rows()
        # Short terms are mostly their stem, and frequent ones have the best vectors.
        order = np.argsort(rows.values * np.log(frequencies + 2)[owners], kind="stable")
        best = np.zeros(len(hashes), np.int64)
        np.maximum.at(best, places[order], np.arange(len(order)))
        chosen = order[best]
        return cls(hashes, weights, owners[chosen].astype(np.int32), rows.values[chosen]), rows

    def match(self, terms: Ragged, unseen_weight: float) -> tuple[SparseRows, SparseRows]:
        """For unknown terms: their unit rows by hash, and the same entries by known term.

        Where all of a term's known n-grams point to one term, those entries add up to the cosine.
        """
        rows = ngram_rows(terms)
        places = self._lookup.find(*_as_strings(rows.ids).spans)
        known, places = places >= 0, np.maximum(places, 0)
        rows = rows.scaled(np.where(known, self.weights[places], unseen_weight)).unit_rows()
        values = rows.values * self.shares[places] * known
        return rows, SparseRows(values, self.terms[places], rows.offsets, 0)
