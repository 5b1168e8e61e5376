"""Tokens as rows of their character n-grams, so that ``infect`` is close to ``infections``."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import IS_DIGIT, one_each

# A saved model's answers depend on these, so a change needs a new format.
SHORTEST, LONGEST = 3, 5
HASHES = 2**31 - 1
DECAY = 0.9  # of an n-gram's weight with each letter, since endings matter least
CODE_WEIGHT = 3.0  # of a whole token with digits: a code that is nearly the same is another code
_BYTES_READ = 60
_BY_LETTER = np.cumprod(np.full(_BYTES_READ + 1, DECAY, np.float32)) / np.float32(DECAY)
_BY_PLACE = np.repeat(_BY_LETTER, LONGEST - SHORTEST + 1)


def ngram_rows(tokens: Ragged) -> SparseRows:
    """Each token's n-grams in lower case, and lastly the token as a whole. The ids are hashes."""
    marked = _fast.bracket_terms(tokens.values, tokens.offsets, _BYTES_READ)
    ngrams = _fast.hash_ngrams(*marked, SHORTEST, LONGEST, HASHES)
    whole = (tokens.hashes() % np.uint64(HASHES)).astype(np.int32)
    weights = np.where(tokens.any(IS_DIGIT[tokens.values]), CODE_WEIGHT, 1).astype(np.float32)
    return SparseRows(*_fast.weigh_ngrams(*ngrams, _BY_PLACE, whole, weights), HASHES)


def inverse_frequency(frequencies: Array, passages: int) -> Array:
    return np.log((passages + 1) / (frequencies + 0.5)).astype(np.float32)


@dataclass(frozen=True)
class NgramIndex:
    """The n-grams of the known tokens, in order of hash. Each points to one token that has it."""

    hashes: Array
    weights: Array  # inverse frequencies
    tokens: Array
    shares: Array  # the n-gram's value in that token's unit row

    @cached_property
    def _lookup(self) -> _fast.Table:
        return one_each(self.hashes).table()

    @classmethod
    def of(
        cls, tokens: Ragged, frequencies: Array, passages: int, public: Array
    ) -> tuple["NgramIndex", SparseRows, Array]:
        """The index; each token's unit row, whose ids are places among all hashes; and those.

        N-grams would spell a token out, so the index has only those of the `public` tokens.
        """
        rows = ngram_rows(tokens)
        hashes, places = np.unique(rows.ids, return_inverse=True)
        owners = rows.row_numbers
        # A passage lacks an n-gram if it lacks every token that has it.
        absent = np.bincount(places, np.log1p(-frequencies / (passages + 1))[owners])
        weights = inverse_frequency(-passages * np.expm1(absent), passages)
        rows = SparseRows(rows.values, places.astype(np.int32), rows.offsets, len(hashes))
        rows = rows.scaled(weights[places]).unit_rows()
        # Short tokens are mostly their stem, and frequent ones have the best vectors.
        order = np.argsort(rows.values * (np.log(frequencies + 2) * public)[owners], kind="stable")
        best = np.zeros(len(hashes), np.int64)
        np.maximum.at(best, places[order], np.arange(len(order)))
        chosen = order[best]
        kept = public[owners[chosen]]
        chosen = chosen[kept]
        pointers = owners[chosen].astype(np.int32), rows.values[chosen]
        return cls(hashes[kept], weights[kept], *pointers), rows, hashes

    def without(self, rows: Array) -> "NgramIndex":
        """Less the n-grams that point to those rows, and so would spell their tokens out."""
        kept = ~np.isin(self.tokens, rows)
        return NgramIndex(*(getattr(self, part.name)[kept] for part in fields(self)))

    def match(self, tokens: Ragged, unseen_weight: float) -> tuple[SparseRows, SparseRows]:
        """For unknown tokens: what is new in them by hash, and the rest by known token.

        Where all of a token's known n-grams point to one token, its entry is the cosine of the two.
        """
        rows = ngram_rows(tokens)
        places = self._lookup.find(*one_each(rows.ids).spans)
        index = self.weights, unseen_weight, self.tokens, self.shares
        return rows, SparseRows(*_fast.match_ngrams(rows.values, places, rows.offsets, *index), 0)
