"""The labelled texts as sparse rows, shuffled into shards that can wait on disk.

A row's columns are *tokens*: the words, the pairs, and one constant, for the intercept. A token
is made of *parts*: itself and, for a word, its n-grams. The models weigh parts.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, offsets_of, slices
from sumparts.classifier.features import WORDS_AT_ONCE, Features, Vocabulary, only, stacked, taken
from sumparts.documents.collection import Block, Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray

CONSTANT = 0.3  # less than 1, or the intercept would slow the solver down
_TOKENS_A_SHARD = 500_000
_MOST_SHARDS = 128


def as_scipy(rows: SparseRows) -> Any:
    return sparse.csr_matrix((rows.values, rows.ids, rows.offsets), (len(rows), rows.columns))


def of_scipy(matrix: Any) -> SparseRows:
    ids, offsets = matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int64)
    return SparseRows(matrix.data.astype(np.float32, copy=False), ids, offsets, matrix.shape[1])


@dataclass(frozen=True)
class _Stored:
    values: SpillableArray
    ids: SpillableArray
    offsets: Array
    columns: int

    @classmethod
    def of(cls, rows: SparseRows, budget: MemoryBudget) -> "_Stored":
        return cls(budget.keep(rows.values), budget.keep(rows.ids), rows.offsets, rows.columns)

    def read(self) -> SparseRows:
        return SparseRows(self.values.read(), self.ids.read(), self.offsets, self.columns)


@dataclass(frozen=True)
class Examples:
    shards: list[_Stored]
    order: Array  # each row's place among the texts as they were given
    squares: Array  # each token's mean square
    lengths: Array  # of the rows' words, before they were scaled

    def __len__(self) -> int:
        return len(self.order)

    @property
    def entries(self) -> int:
        return sum(len(shard.ids) for shard in self.shards)

    def __iter__(self) -> Iterator[tuple[slice, SparseRows]]:
        start = 0
        for shard in self.shards:
            rows = shard.read()
            yield slice(start, start + len(rows)), rows
            start += len(rows)

    def take(self, flags: Array) -> SparseRows:
        return stacked([taken(rows, np.flatnonzero(flags[texts])) for texts, rows in self])


def token_rows(texts: Texts, features: Features) -> tuple[SparseRows, Array]:
    """With the lengths that their words had."""
    bag = features.bag(texts)
    ids = bag.word_rows.take(bag.words.ids)
    words = SparseRows(bag.words.values, ids, bag.words.offsets, len(features.words))
    constant = sparse.csr_matrix(np.full((len(words), 1), CONSTANT, np.float32))
    pairs = as_scipy(bag.pairs) + as_scipy(bag.openings)
    columns = [as_scipy(only(words, ids >= 0)), pairs, constant]
    return of_scipy(sparse.hstack(columns, "csr")), bag.lengths


def make_examples(
    collection: Collection, features: Features, seed: int, pool: Pool, budget: MemoryBudget
) -> Examples:
    """Texts often come sorted by label, which the solver would converge badly on."""

    def rows_of(block: Block) -> tuple[SparseRows, Array]:
        return token_rows(split_compounds(collection.texts(block)), features)

    count = min(_MOST_SHARDS, len(collection), -(-collection.tokens // _TOKENS_A_SHARD))
    shard_of = np.random.default_rng([seed, 0]).permutation(len(collection)) % count
    pieces: list[list[_Stored]] = [[] for _ in range(count)]
    squares, done = np.zeros(len(features.words) + len(features.pairs) + 1), 0
    lengths = np.empty(len(collection), np.float32)
    for rows, own_lengths in pool.map(rows_of, collection.blocks):
        lengths[done : done + len(rows)] = own_lengths
        squares += np.bincount(rows.ids, rows.values**2, len(squares))
        for shard, own in enumerate(pieces):
            if len(places := np.flatnonzero(shard_of[done : done + len(rows)] == shard)):
                own.append(_Stored.of(taken(rows, places), budget))
        done += len(rows)
    shards = [
        _Stored.of(stacked([piece.read() for piece in pieces.pop(0)]), budget) for _ in range(count)
    ]
    order = np.argsort(shard_of, kind="stable")
    return Examples(shards, order, (squares / done).astype(np.float32), lengths[order])


def token_parts(vocabulary: Vocabulary, pool: Pool) -> SparseRows:
    """Tokens by parts. The parts are the tokens, then the long n-grams, and then the short."""
    features, words = vocabulary.features, vocabulary.words
    tokens = len(words) + len(features.pairs) + 1

    def spellings(some: slice) -> SparseRows:
        matrix = as_scipy(features.spellings(words.part(some))[0])
        matrix.sum_duplicates()  # or SciPy would do so later, in arrays that threads share
        return of_scipy(matrix)

    spelt = stacked(pool.run(spellings, slices(len(words), WORDS_AT_ONCE)))
    offsets = np.pad(spelt.offsets, (0, tokens - len(words)), "edge")
    values = np.insert(spelt.values, offsets[:-1], 1)
    ids = np.insert(spelt.ids + np.int32(tokens), offsets[:-1], np.arange(tokens))
    return SparseRows(values, ids, offsets_of(np.diff(offsets) + 1), tokens + spelt.columns)
