"""Why two words are similar: their cosine, shared out exactly among their contexts.

The encoder is linear, so a vector is a sum of parts: one for each context, and a few remainders.
A part's share is its piece of one unit vector, dotted with the other, averaged both ways.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Protocol, TypedDict, runtime_checkable

import numpy as np

from sumparts import _fast
from sumparts.analysis.grouping import groups_of
from sumparts.arrays import Array, Key, set_lengths
from sumparts.counts.cooccurrence import row_reader
from sumparts.limits import whole_number
from sumparts.queries.locks import GIVEN_FREQUENCY
from sumparts.queries.lookup import Phrase
from sumparts.queries.vectors import PhraseVectors
from sumparts.spelling.model import Spelling
from sumparts.state import ModelState

OTHER_CONTEXTS = "(other contexts)"
SPELLING = "(spelling)"
LOOKALIKES = "(lookalikes)"  # n-grams that a word shares with other words than the one compared
PRETRAINED = "(pretrained)"
REST = "(rest)"  # rounding, and whatever was locked or set by hand
_REMAINDERS = OTHER_CONTEXTS, SPELLING, LOOKALIKES, PRETRAINED, REST


@runtime_checkable
class _HasTerms(Protocol):
    def makeup_of_term(self, state: ModelState, tokens: list[Key], word_vectors: Array) -> Any: ...


@runtime_checkable
class _HasGivenVectors(Protocol):
    def given_vector(self, word: int) -> Array | None: ...


class Share(TypedDict):
    """A group of contexts' part of a cosine. A remainder has a name in brackets, and no counts."""

    context: Key  # the first of `contexts`
    share: float
    counts: tuple[float, ...] | None
    contexts: list[Key]


@dataclass(frozen=True, eq=False)
class _Parts:
    """A vector as the sum of the remainders and of weights[c] × `_Splitter.rows`[c]."""

    weights: Array
    remainders: dict[str, Array]
    counts: Array  # in each column

    def plus(self, other: "_Parts", amount: float = 1.0, repeats: int = 1) -> "_Parts":
        remainders = dict(self.remainders)
        for name, remainder in other.remainders.items():
            remainders[name] = remainders.get(name, 0) + amount * remainder
        weights = self.weights + amount * other.weights
        return _Parts(weights, remainders, self.counts + repeats * other.counts)


def explain(
    state: ModelState, wv: PhraseVectors, targets: Sequence[Phrase], topn: int | None
) -> list[Share]:
    """The shares of the cosine between two targets, or between one and itself."""
    topn = None if topn is None else whole_number("topn", topn, 0)
    encoder, vocabulary = state.encoder, state.statistics.vocabulary
    assert encoder is not None
    if state.statistics.count_blocks is None:
        raise RuntimeError(
            "explain needs the counts, and this model was saved with trainable=False. "
            "Use a file that was saved with them."
        )
    if len(vocabulary) > state.trained_words:
        raise RuntimeError(
            "The model has counted new words since it was trained. Call train first."
        )
    splitter = _Splitter(state, wv)
    vectors, parts = zip(*map(splitter.split, targets, targets[::-1]), strict=True)
    lengths = [float(np.linalg.norm(vector)) or 1 for vector in vectors]

    by_column, remainders = np.zeros(splitter.width), dict[str, float]()
    for part, other in zip(parts, vectors[::-1], strict=True):
        other = other / (lengths[0] * lengths[-1] * len(parts))
        used = np.flatnonzero(part.weights)
        by_column[used] += part.weights[used] * (splitter.rows(used) @ other)
        for name, remainder in part.remainders.items():
            remainders[name] = remainders.get(name, 0) + float(remainder @ other)

    # A word may have further columns, as a left and as a right neighbour.
    sizes = [*(encoder.window.contexts + 1), len(vocabulary)]
    word_of_column = np.concatenate([np.arange(size) for size in sizes])
    shares = np.bincount(word_of_column, by_column)
    words = np.argsort(-shares, kind="stable")
    words = words[shares[words] != 0]
    if topn is None:
        groups = list(words[:, None])
    else:
        directions = set_lengths(np.array(splitter.word_vectors(words), np.float32, order="C"), 1)
        apart = topn // 3 if len(targets) > 1 else 0
        groups = [words[rows] for rows in groups_of(shares[words], directions, topn, apart)]
    neighbour = float(encoder.window.weights[0].max())
    records = [
        Share(
            context=vocabulary.keys[group[0]],
            share=float(shares[group].sum()),
            counts=tuple(float(part.counts[group].sum()) / neighbour for part in parts),
            contexts=[vocabulary.keys[word] for word in group.tolist()],
        )
        for group in groups
    ]
    if sum(map(len, groups)) < len(words):
        remainders[OTHER_CONTEXTS] = float(shares.sum()) - sum(r["share"] for r in records)
    return records + [
        Share(context=name, share=remainders[name], counts=None, contexts=[])
        for name in _REMAINDERS
        if name in remainders
    ]


class _Splitter:
    """Finds what a model's vectors are made of."""

    def __init__(self, state: ModelState, wv: PhraseVectors) -> None:
        assert state.encoder is not None and state.statistics.count_blocks is not None
        self.state, self.wv, self.encoder = state, wv, state.encoder
        self.width = self.encoder.window.columns + len(state.statistics.vocabulary)
        self.read_counts = row_reader(state.statistics.count_blocks)
        # The same weights, but left in the counts' columns, since some of X's are shared.
        columns = self.encoder.weighting.columns
        unmoved = np.where(columns >= 0, np.arange(len(columns)), -1).astype(np.int32)
        self.weighting = replace(self.encoder.weighting, columns=unmoved)

    def rows(self, columns: Array) -> Array:
        """For sorted columns: the encoder's rows, and past them the words' own vectors, of which
        a term takes some from its neighbours."""
        places = self.encoder.weighting.columns
        counted, neighbours = np.split(columns, [columns.searchsorted(len(places))])
        rows = self.encoder.matrix[places[counted]], self.word_vectors(neighbours - len(places))
        return np.concatenate(rows, dtype=np.float64)

    def word_vectors(self, words: Array) -> Array:
        keys = self.state.statistics.vocabulary.keys
        return self.wv.vectors[[self.wv.key_to_index[keys[word]] for word in words.tolist()]]

    def split(self, target: Phrase, compared_with: Phrase) -> tuple[Array, _Parts]:
        """The vector of a word or a term, or any other phrase's mean, and its parts."""
        tokens, others = self.wv.tokens(target), list(set(self.wv.tokens(compared_with)))
        if len(tokens) > 1 and (term := self._term(tokens, others)):
            return term
        vector, parts = self.wv.compose(target).astype(np.float64), self._nothing()
        for token, repeats in Counter(tokens).items():
            parts = parts.plus(self._word(token, others), repeats / len(tokens), repeats)
        return vector, parts

    def _nothing(self) -> _Parts:
        return _Parts(np.zeros(self.width), {}, np.zeros(self.width))

    def _remainder(self, name: str, vector: Array) -> _Parts:
        return replace(self._nothing(), remainders={name: vector.astype(np.float64)})

    def _term(self, tokens: list[Key], others: list[Key]) -> tuple[Array, _Parts] | None:
        state, vocabulary = self.state, self.state.statistics.vocabulary
        word_vectors = self.word_vectors(np.arange(len(vocabulary)))
        terms = next(part for part in state.parts if isinstance(part, _HasTerms))
        if not (makeup := terms.makeup_of_term(state, tokens, word_vectors)):
            return None
        vector, encoded = makeup[0].astype(np.float64), self._encoded(makeup[1])
        no_columns = np.zeros(self.encoder.window.columns)
        sources = [encoded]
        sources += [replace(encoded, weights=np.append(no_columns, some)) for some in makeup[2:]]
        if words := [self._word(key, others) for key in tokens if key in vocabulary.keys]:
            sources.append(reduce(_Parts.plus, words))
        return vector, self._mixture(vector, sources)

    def _word(self, key: Key, others: list[Key]) -> _Parts:
        state, row = self.state, self.wv.key_to_index.get(key)
        vector = self.wv[key].astype(np.float64)
        try:
            word = state.statistics.vocabulary.keys.index(key)
        except ValueError:
            frequencies = self.wv.expandos.get(GIVEN_FREQUENCY)
            is_given = frequencies is not None and row is not None and frequencies[row] > 0
            name = SPELLING if row is None else PRETRAINED if is_given else REST
            return self._remainder(name, vector)
        sources = [self._encoded(self.read_counts(slice(word, word + 1)))]
        if self.wv.spelling:
            sources.append(self._spelt(self.wv.spelling, key, others, sources[0]))
        pretrained = next(part for part in state.parts if isinstance(part, _HasGivenVectors))
        if (given := pretrained.given_vector(word)) is not None:
            sources.append(self._remainder(PRETRAINED, given))
        return self._mixture(vector, sources)

    def _spelt(self, spelling: Spelling, key: Key, others: list[Key], encoded: _Parts) -> _Parts:
        """What n-grams added to a word. Only those that `others` have too count as spelling. The
        rest were fitted to the word's own contexts, so as far as they echo those they count so."""
        shared, unshared = spelling.predict_apart(key, others)
        own = self._sum(encoded)
        echo = float(unshared @ own / (own @ own or 1))
        parts = self._remainder(SPELLING, shared).plus(encoded, echo)
        if unshared.any():
            parts = parts.plus(self._remainder(LOOKALIKES, unshared - echo * own))
        return parts

    def _encoded(self, packed: tuple[Array, Array]) -> _Parts:
        weights, counts = np.zeros((2, self.width))
        values, columns, _ = self.weighting.rows([packed])
        weights[columns] = values
        values, columns, _ = _fast.unpack_rows(*packed, len(counts))
        counts[columns] = values
        return _Parts(weights, {}, counts)

    def _mixture(self, vector: Array, sources: list[_Parts]) -> _Parts:
        """Training mixed these few vectors to make `vector`. Least squares finds how much of each,
        whatever lengths, moves and locks came into it."""
        sums = np.array([self._sum(source) for source in sources])
        amounts = np.linalg.lstsq(sums.T, vector, rcond=None)[0]
        mixed = self._nothing()
        for source, amount in zip(sources, amounts.tolist(), strict=True):
            mixed = mixed.plus(source, amount)
        mixed.remainders[REST] = mixed.remainders.get(REST, 0) + vector - amounts @ sums
        return replace(mixed, counts=sources[0].counts)

    def _sum(self, parts: _Parts) -> Array:
        used = np.flatnonzero(parts.weights)
        return sum(parts.remainders.values(), parts.weights[used] @ self.rows(used))
