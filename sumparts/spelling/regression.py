"""Ridge regression from words' character n-grams to their vectors. kernels/ridge.h has the loss."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Key
from sumparts.spelling.ngrams import Ngrams

STRIP = 16  # as in kernels/ridge.h
LONGEST_WORD = 64  # characters; a longer key is a hash, an address or unsegmented text
MOST_NGRAMS = 400_000

_RIDGE = 0.4
_SWEEPS = 4
_FEW_WORDS = 1_000  # so few share too little for an n-gram of one word to be left out

# The test of whether spelling predicts meaning
_HELD_OUT_EVERY = 5
_COMMON_SHARE = 0.15
_LEAST_COSINE = 0.08
_LEAST_STANDARD_ERRORS = 4


def ngram_matrix(keys: Sequence[Key], ngrams: Ngrams) -> sparse.csr_matrix:
    """Words by buckets. An n-gram that a word repeats has an entry each time."""
    found = ngrams.of([key if len(str(key)) <= LONGEST_WORD else 0 for key in keys])
    entries = np.ones(len(found.values), bool), found.values, found.offsets
    return sparse.csr_matrix(entries, (len(keys), ngrams.bucket))


def scales_for(ngram_counts: Array) -> Array:
    """What makes a row of so many ones have unit length."""
    return (1 / np.sqrt(ngram_counts.clip(1))).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Design:
    """The n-grams that are worth a row, commonest first, and the words that each is in."""

    ngrams: Ngrams
    buckets: Array
    words: Array
    offsets: Array
    scales: Array  # for each word

    @classmethod
    def of(cls, keys: Sequence[Key], ngrams: Ngrams) -> "Design":
        by_bucket = ngram_matrix(keys, ngrams).T.tocsr()
        by_bucket.sum_duplicates()
        sizes = np.diff(by_bucket.indptr)
        used = np.flatnonzero(sizes >= (1 if len(keys) < _FEW_WORDS else 2))
        buckets = used[np.argsort(-sizes[used], kind="stable")[:MOST_NGRAMS]].astype(np.int32)
        kept = by_bucket[buckets]
        words, offsets = kept.indices.astype(np.int32, copy=False), kept.indptr.astype(np.int64)
        return cls(
            ngrams, buckets, words, offsets, scales_for(np.bincount(words, minlength=len(keys)))
        )

    def fit(self, targets: Array, weights: Array) -> tuple[Array, Array]:
        """For at most STRIP columns: each n-gram's row, and each word's prediction."""
        width, residuals = targets.shape[1], np.zeros((len(targets), STRIP), np.float32)
        residuals[:, :width] = targets
        rows = self._descend(residuals, weights, len(self.buckets), _SWEEPS)
        return rows[:, :width], targets - residuals[:, :width]

    def _descend(self, residuals: Array, weights: Array, ngrams: int, sweeps: int) -> Array:
        """Fit the first so many n-grams to `residuals`, which are reduced in place."""
        rows = np.zeros((ngrams, STRIP), np.float32)
        for _ in range(sweeps):
            _fast.ridge_sweep(
                self.words, self.offsets, self.scales, weights, _RIDGE, residuals, rows
            )
        return rows

    def held_out_cosines(self, targets: Array, weights: Array) -> Array:
        """How near each word that is left out of a fit comes to what its n-grams predict.

        `targets` has STRIP columns. The commonest n-grams are fitted first and get no credit.
        In ids such as user_17 and item_52 they tell the kind of thing, though the rest of the
        spelling tells nothing.
        """
        held_out = slice(_HELD_OUT_EVERY - 1, None, _HELD_OUT_EVERY)
        weights = weights.copy()
        weights[held_out] = 0
        residuals = targets.copy()
        common = int((np.diff(self.offsets) > _COMMON_SHARE * len(targets)).sum())
        self._descend(residuals, weights, common, 2)
        wanted = residuals[held_out].copy()
        self._descend(residuals, weights, len(self.buckets), 2)
        predicted = wanted - residuals[held_out]
        lengths = np.linalg.norm(wanted, axis=1) * np.linalg.norm(predicted, axis=1)
        return np.einsum("ij,ij->i", wanted, predicted) / lengths.clip(1e-12)


def shows_meaning(cosines: Array) -> bool:
    """Whether held-out words' cosines are high enough to be of use, and no accident."""
    if len(cosines) < 10:
        return False
    standard_error = cosines.std() / np.sqrt(len(cosines))
    return bool(cosines.mean() > max(_LEAST_COSINE, _LEAST_STANDARD_ERRORS * standard_error))
