"""The trained classifier: a sparse table of 8-bit weights, with a row for each feature."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of
from sumparts.classifier.brevity import Brevity
from sumparts.classifier.calibration import Curve, chances_of
from sumparts.classifier.features import Bag, Features, openings, pair_keys, row_sums, taken
from sumparts.classifier.labels import Classes
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts

_SCALES = np.exp2(np.arange(256) / 8 - 24).astype(np.float32)
_FAMILIAR = 0.6  # the share of a new word's n-grams that must be known for it to be evidence


def pruned(weights: Array, squares: Array, tolerance: float) -> Any:
    """A sparse matrix without the weights that matter least, given the features' mean `squares`.

    They typically added up to `tolerance` in a label's score.
    """
    columns = []
    for column in np.ascontiguousarray(weights.T):
        effects = column**2 * squares
        ordered = np.sort(effects[effects > 0])
        dropped = np.searchsorted(np.cumsum(ordered, dtype=float), tolerance**2)
        rows = np.flatnonzero(effects >= np.append(ordered, np.inf)[dropped]).astype(np.int32)
        columns.append((column[rows], rows))
    values, rows = map(np.concatenate, zip(*columns, strict=True))
    offsets = offsets_of([len(own) for own, _ in columns])
    return sparse.csc_matrix((values, rows, offsets), weights.shape)


@dataclass(frozen=True, eq=False)
class WeightTable:
    levels: Array  # int8
    labels: Array  # uint16, rising within a row
    offsets: Array
    exponents: Array  # uint8, for each row

    @cached_property
    def scales(self) -> Array:
        return _SCALES[self.exponents]

    @classmethod
    def of(cls, matrix: Any) -> "WeightTable":
        """From a CSR matrix, which is changed."""
        largest = abs(matrix).max(axis=1).toarray().ravel()
        exponents = np.searchsorted(127 * _SCALES, largest).clip(max=255).astype(np.uint8)
        matrix.data /= np.repeat(_SCALES[exponents], np.diff(matrix.indptr))
        matrix.data = np.rint(matrix.data).clip(-127, 127)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        levels, labels = matrix.data.astype(np.int8), matrix.indices.astype(np.uint16)
        return cls(levels, labels, matrix.indptr.astype(np.int64), exponents)

    def add(self, rows: SparseRows, first: int, out: Array) -> None:
        """The ids of `rows` count from this table's row `first`."""
        table = self.levels, self.labels, self.offsets[first:], self.scales[first:]
        _fast.add_label_weights(rows.values, rows.ids, rows.offsets, *table, out)


@dataclass(frozen=True, eq=False)
class Scorer:
    """A text's scores are the intercepts plus its features' rows: words, pairs, then n-grams."""

    classes: Classes
    features: Features
    table: WeightTable
    whole_words: int  # so many words have their n-grams' weights in their own rows
    intercepts: Array
    curve: Curve
    brevity: Brevity
    rates: Array  # of the labels in training
    shares: dict[str, float]  # of the members

    @cached_property
    def _resting(self) -> Array:
        """The scores of a text that says nothing."""
        return self.curve.scores_for(self.rates, self.classes.exclusive)

    def _sums(self, words: Ragged, bag: Bag) -> tuple[Array, Array]:
        """The scores without the intercepts, and whether each row has anything known."""
        features, ids, offsets = self.features, bag.words.ids, bag.words.offsets
        sums = np.zeros((len(bag.words), len(self.classes)), np.float32)
        is_known, values = bag.word_rows >= 0, bag.words.values
        rows = bag.word_rows.clip(0).take(ids)
        self.table.add(SparseRows(values * is_known.take(ids), rows, offsets, 0), 0, sums)
        for pairs in bag.pairs, bag.openings:
            self.table.add(pairs, len(features.words), sums)
        is_spelt = ~is_known | (bag.word_rows >= self.whole_words)
        if len(features.ngrams) and is_spelt.any():
            ngrams, shares = features.spellings(words.take(np.flatnonzero(is_spelt)))
            is_known[is_spelt] |= shares >= _FAMILIAR
            entries = np.flatnonzero(is_spelt.take(ids))
            found = taken(ngrams, (np.cumsum(is_spelt) - 1).take(ids[entries]))
            amounts = found.values * np.repeat(values[entries], np.diff(found.offsets))
            ends = found.offsets[np.searchsorted(entries, offsets)]
            first = len(features.words) + len(features.pairs)
            self.table.add(SparseRows(amounts, found.ids, ends, 0), first, sums)
        return sums, row_sums(is_known.take(ids).astype(np.int32), offsets) > 0

    def _pair_sums(self, pairs: SparseRows) -> Array:
        sums = np.zeros((len(pairs), len(self.classes)), np.float32)
        self.table.add(pairs, len(self.features.words), sums)
        return sums

    def _centred(self, scores: Array) -> Array:
        """Where one label excludes the rest, only the differences between scores mean anything."""
        if self.classes.exclusive:
            scores -= scores.mean(axis=-1, keepdims=True)
        return scores

    def score(self, texts: Texts) -> "Scores":
        scores, has_known = self._sums(texts.words, bag := self.features.bag(texts))
        scores += self.intercepts
        trust = self.brevity.trust(bag.lengths) * has_known
        short = np.flatnonzero(trust < 1)
        scores[short] = self._resting + trust[short, None] * (scores[short] - self._resting)
        return Scores(self._centred(scores), has_known, self)

    def word_shares(self, text: Texts) -> Array:
        """For one text, its distinct words by the labels. A pair's two words get half each."""
        bag, tokens = self.features.bag(text), text.rows.values
        shares = np.zeros((len(text.words), len(self.classes)), np.float32)
        if not self._sums(text.words, bag)[1][0]:
            return shares
        words, pairs, early = (
            SparseRows(rows.values, rows.ids, np.arange(len(rows.ids) + 1), 0)
            for rows in (bag.words, bag.pairs, bag.openings)
        )
        none = SparseRows(pairs.values[:0], pairs.ids[:0], 0 * words.offsets, 0)
        alone = replace(bag, words=words, pairs=none, openings=none)
        shares[words.ids] = self._sums(text.words, alone)[0]
        found = self.features.pairs.find(pair_keys(text.rows, bag.word_rows))
        seconds = np.flatnonzero(found >= 0)
        ids, firsts = np.unique(found[seconds], return_index=True)
        seconds = seconds[firsts][np.searchsorted(ids, pairs.ids)]
        halves = self._pair_sums(pairs) / 2
        for places in (seconds, (seconds - 1).clip(0)):  # the first word is a pair by itself
            np.add.at(shares, tokens[places], halves)
        keys, opening = openings(text.rows, bag.word_rows)
        np.add.at(shares, opening.ids[self.features.pairs.find(keys) >= 0], self._pair_sums(early))
        trust = self.brevity.trust(bag.lengths)
        shares *= trust
        # A short text's move to the base rates is shared out as its length is.
        move = (1 - trust) * (self._resting - self.intercepts)
        shares[words.ids] += np.outer(words.values**2, move)
        return self._centred(shares)


@dataclass(frozen=True)
class Scores:
    """Some texts' scores, and what follows from them."""

    values: Array
    has_known: Array  # a text without anything known gets the base rates
    scorer: Scorer

    def chances(self) -> Array:
        scorer = self.scorer
        chances = chances_of(
            scorer.curve.log_odds(self.values).astype(float), scorer.classes.exclusive
        )
        chances[~self.has_known] = scorer.rates
        return chances

    def decisions(self) -> Array:
        is_binary = self.scorer.classes.is_binary
        return (self.values[:, 1] - self.values[:, 0] if is_binary else self.values).astype(float)

    def labels(self) -> Any:
        """In the form in which training got them."""
        classes, best = self.scorer.classes, self.values.argmax(axis=1)
        if classes.form == "one":
            return classes.values[best]
        flags = np.zeros(self.values.shape, bool) if classes.exclusive else self.chances() > 0.5
        flags[np.arange(len(best)), best] |= classes.required
        if classes.form == "matrix":
            return flags.astype(int)
        return [classes.values[own].tolist() for own in flags]

    def top(self, most: int | None, threshold: float) -> list[list[tuple[Any, float]]]:
        if most == 1:
            order = self.values.argmax(axis=1)[:, None]
        else:
            order = np.argsort(-self.values, axis=1, kind="stable")[:, :most]
        chances = np.take_along_axis(self.chances(), order, 1)
        labels = self.scorer.classes.values[order].ravel().tolist()
        pairs = list(zip(labels, chances.ravel().tolist(), strict=True))
        starts = range(0, len(pairs), order.shape[1])
        counts = (chances >= threshold).sum(axis=1).tolist()
        return [pairs[start : start + count] for start, count in zip(starts, counts, strict=True)]
