"""What a word's spelling says of its vector, and the step after training that blends the two."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Key, offsets_of, set_lengths, slices
from sumparts.recipes import SpellingSettings
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.spelling.ngrams import Ngrams
from sumparts.spelling.regression import (
    LONGEST_WORD,
    MOST_NGRAMS,
    STRIP,
    Design,
    ngram_matrix,
    scales_for,
    shows_meaning,
)

logger = logging.getLogger(__name__)

_SERIAL_NUMBER = re.compile(r"(\D*)\d+")
_MOST_KINDS_OF_ID = 5
_STRIPS_AT_ONCE = 3
_RELIABLE_COUNT = 40  # a word seen so often has half the most weight in the regression
_FAINT_WEIGHT = 1e-6  # of a word that has no vector to learn from
_SHARE_HALVED_AT = 1_200  # occurrences
_COUNT_PER_CHARACTER = 8.0  # each further one multiplies `short_word_count` by this
# Blending draws a word's rare forms near it, where they would crowd a phrase's other words out of
# its mean. Making frequent words slightly longer restores Recall@1, and changes no cosine.
_LENGTH_POWER = 0.01
_UNCHANGED_COUNT = 100
_NEW_WORD_SHARE = 1.0  # of the prediction, for an untrained word that is seen once
_MEAN_TO_SUM = 4.0  # turns the mean of a typical word's n-grams into its prediction


@dataclass(frozen=True, eq=False)
class Spelling:
    """A row for each n-gram that words share. It predicts a unit vector, less `mean`."""

    ngrams: Ngrams
    buckets: Array
    table: Array  # float16
    mean: Array

    @cached_property
    def _bucket_rows(self) -> Array:
        rows = np.full(self.ngrams.bucket, -1, np.int32)
        rows[self.buckets] = np.arange(len(self.buckets))
        return rows

    def _sums(self, buckets: Array, offsets: Array) -> tuple[Array, Array]:
        """For each run of buckets, the sum of the rows that it has, and their number."""
        rows = self._bucket_rows[buckets]
        offsets = offsets - np.flatnonzero(rows < 0).searchsorted(offsets)
        used, columns = np.unique(rows[rows >= 0], return_inverse=True)
        entries = np.ones(len(columns), np.float32), columns, offsets
        matrix = sparse.csr_matrix(entries, (len(offsets) - 1, len(used)))
        return matrix @ self.table[used].astype(np.float32), np.diff(offsets)

    def predict(self, words: Sequence[Key]) -> Array:
        """What the regression gives these words, which blending adds to their vectors."""
        matrix = ngram_matrix(words, self.ngrams)
        matrix.sum_duplicates()
        sums, found = self._sums(matrix.indices, matrix.indptr)
        return sums * scales_for(found)[:, None]

    def predict_apart(self, word: Key, others: Sequence[Key]) -> Array:
        """A word's prediction in two rows: from n-grams that `others` have too, and the rest."""
        own, theirs = (ngram_matrix(words, self.ngrams).indices for words in ([word], others))
        shared, rest = np.intersect1d(own, theirs), np.setdiff1d(own, theirs)
        sums, found = self._sums(np.append(shared, rest), offsets_of([len(shared), len(rest)]))
        return sums * scales_for(found.sum(keepdims=True))

    def ngram_vectors(self, words: Sequence[Key]) -> Array:
        """Vectors from n-grams alone. As in fastText, each is the mean of its `bucket_vectors`."""
        found = self.ngrams.of(words)
        sums = self._sums(found.values, found.offsets)[0]
        return self.mean + sums * (_MEAN_TO_SUM / found.lengths.clip(1)[:, None]).astype(np.float32)

    def bucket_vectors(self, buckets: slice) -> Array:
        """Rows of the whole table, as fastText would hold it."""
        rows = self._bucket_rows[buckets]
        vectors = np.zeros((len(rows), len(self.mean)), np.float32)
        vectors[rows >= 0] = self.table[rows[rows >= 0]]
        return self.mean + _MEAN_TO_SUM * vectors


class SpellingFit:
    """The regression of `vectors`' directions on their words' n-grams. It copies only strips."""

    def __init__(self, design: Design, counts: Array, vectors: Array) -> None:
        self.design, self.vectors = design, vectors
        self.lengths = _lengths(vectors)
        self.to_unit = np.divide(
            1, self.lengths, np.zeros_like(self.lengths), where=self.lengths > 0
        )
        self.mean = np.einsum("i,ij->j", self.to_unit, vectors) / np.float32(len(vectors))
        self.weights = (2 * counts / (counts + _RELIABLE_COUNT)).astype(np.float32)
        self.weights[self.lengths == 0] = _FAINT_WEIGHT
        self._strips = slices(len(self.mean), STRIP)
        table = np.empty((len(design.buckets), len(self.mean)), np.float16)
        self._model = Spelling(design.ngrams, design.buckets, table, self.mean)

    def predicts_meaning(self) -> bool:
        # A random projection to one strip keeps cosines, near enough.
        mixing = np.random.default_rng(0).standard_normal((len(self.mean), STRIP), np.float32)
        targets = self.vectors @ mixing * self.to_unit[:, None] - self.mean @ mixing
        cosines = self.design.held_out_cosines(targets, self.weights)
        verdict = shows_meaning(cosines)
        logger.info(
            "Spelling %s meaning: %d held-out words have a mean cosine of %.3f to its predictions.",
            "predicts" if verdict else "does not predict",
            len(cosines),
            cosines.sum() / max(1, len(cosines)),
        )
        return verdict

    def solve(self, pool: Pool) -> Spelling:
        """The model, with the vectors left as they are."""
        for _ in pool.map(self._fit, self._strips, _STRIPS_AT_ONCE):
            pass
        return self._model

    def blend(self, amounts: Array, forced: bool, pool: Pool, at_once: int) -> Spelling | None:
        """The model, if it predicts meaning or is `forced`. So much of each word's prediction is
        then added to its vector, in place. Spare threads start on it before the verdict is in."""
        tasks: list[Callable[[], Any]] = [lambda: forced or self.predicts_meaning()]
        tasks += [partial(self._fit, columns, amounts) for columns in self._strips]
        results = pool.map(lambda task: task(), tasks, at_once)
        if not next(results):
            return None
        for columns, blended in zip(self._strips, results, strict=True):
            self.vectors[:, columns] = blended
        return self._model

    def _fit(self, columns: slice, amounts: Array | None = None) -> Array:
        """Fill some columns of the table, and return them blended into the vectors'."""
        own = self.vectors[:, columns]
        targets = own * self.to_unit[:, None] - self.mean[columns]
        self._model.table[:, columns], predictions = self.design.fit(targets, self.weights)
        return own if amounts is None else own + amounts[:, None] * predictions


def design_for(keys: Sequence[Key], ngrams: Ngrams, forced: bool) -> Design | None:
    """All of the regression that doesn't depend on the vectors, unless it isn't worth trying."""
    if not forced and _are_serial_numbers(keys):
        logger.info("Spelling is not used, because most keys are serial numbers.")
        return None
    return Design.of(keys, ngrams)


def improve(
    design: Design,
    words: Sequence[Key],
    counts: Array,
    vectors: Array,
    settings: SpellingSettings,
    pool: Pool,
    budget: MemoryBudget,
) -> Spelling | None:
    """Blend spelling into `vectors` in place, if it predicts meaning or `subwords` is True."""
    need = Need(
        2 * len(design.buckets) * vectors.shape[1], _strip_bytes(len(vectors), len(design.buckets))
    )
    at_once = min(budget.grant(need, pool.workers), pool.workers + 1)
    fit = SpellingFit(design, counts, vectors)
    parts = _parts_in_spelling(words, counts, settings)
    fit.weights = (fit.weights * parts).clip(_FAINT_WEIGHT)
    amounts = _shares(counts, settings) * parts * fit.lengths
    if spelling := fit.blend(amounts, settings.subwords is True, pool, at_once):
        set_lengths(vectors, fit.lengths * _growth(counts))
    return spelling


def _strip_bytes(words: int, ngrams: int) -> int:
    return 4 * STRIP * (4 * words + ngrams)


def _are_serial_numbers(keys: Sequence[Key]) -> bool:
    """Such as 1042 or item_17. Neighbouring numbers are often alike, since ids are handed out in
    order, so they would pass the held-out test, though their digits mean nothing."""
    sample = keys[:10_000]
    prefixes = [found[1] for key in sample if (found := _SERIAL_NUMBER.fullmatch(str(key)))]
    return 2 * len(prefixes) > len(sample) and len(set(prefixes)) <= _MOST_KINDS_OF_ID


def blend_inferred(
    spelling: Spelling,
    words: Sequence[Key],
    vectors: Array,
    occurrences: Array,
    trained: Array,
    settings: SpellingSettings,
) -> Array:
    """The encoder's `vectors`, improved by spelling. A word that is `trained` gets what training
    gave it. Any other's prediction is far less sure, so it gives way to a few contexts."""
    occurrences, lengths = occurrences.clip(1), _lengths(vectors)
    shares = _shares(occurrences, settings) * _parts_in_spelling(words, occurrences, settings)
    shares = np.where(trained, shares, _NEW_WORD_SHARE * occurrences**-0.75)
    blended = vectors + (shares * lengths).astype(np.float32)[:, None] * spelling.predict(words)
    return set_lengths(blended, lengths * np.where(trained, _growth(occurrences), 1))


def _shares(counts: Array, settings: SpellingSettings) -> Array:
    shares = settings.spelling_share * _SHARE_HALVED_AT / (_SHARE_HALVED_AT + counts)
    return shares.astype(np.float32)


def _parts_in_spelling(words: Sequence[Key], counts: Array, settings: SpellingSettings) -> Array:
    """Near 0 for a word that is very frequent for its length, which then neither teaches its
    n-grams nor learns from them. It lies within many rare words by accident, as 三 does in 张三,
    and would draw them all to itself."""
    parts = np.ones(len(words), np.float32)
    if (least := settings.short_word_count) is not None:
        lengths = np.fromiter(map(len, map(str, words)), np.int64, len(words)).clip(1, 12)
        parts /= 1 + (counts / (least * _COUNT_PER_CHARACTER ** (lengths - 1))) ** 2
    return parts


def _growth(counts: Array) -> Array:
    return (counts.clip(1) / _UNCHANGED_COUNT) ** _LENGTH_POWER


def _lengths(vectors: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors))


def working_bytes(key_lengths: Array, vector_size: int, ngrams: Ngrams) -> int:
    """What `improve` works in, at its peak."""
    characters = int(key_lengths.clip(0, 4 * LONGEST_WORD).sum())
    entries = characters * (ngrams.max_n - ngrams.min_n + 1)
    rows = min(MOST_NGRAMS, entries // 4)
    strips = 2 * _strip_bytes(len(key_lengths), rows)
    return max(15 * entries + 12 * ngrams.bucket, 4 * entries + 2 * rows * vector_size + strips)
