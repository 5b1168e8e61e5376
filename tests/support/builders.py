"""Small inputs that the tests of several folders build."""

from dataclasses import replace

import numpy as np
from gensim.models import KeyedVectors
from support import twins

from sumparts import PhraseVectors
from sumparts.counts.cooccurrence import CountBlock, block_rows
from sumparts.counts.weighting import Weighting
from sumparts.learning import matrix
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.spillable import SpillableArray


def vectors_of(rows, phrases=None):
    kv = KeyedVectors(len(next(iter(rows.values()))))
    kv.add_vectors(list(rows), np.array(list(rows.values()), np.float32))
    return PhraseVectors.from_keyedvectors(kv, phrases)


def normal(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape).astype(np.float32)


def hellinger(columns):
    """The paper's weighting, with every column used."""
    return Weighting(*np.ones((2, columns), np.float32), 0, 0, np.arange(columns, dtype=np.int32))


def matrix_of(counts, pool, budget=None, to_levels=False):
    """A Matrix of Hellinger rows, and the same as a dense array."""
    packed = [twins.pack(counts[rows]) for rows in block_rows(len(counts))]
    count_blocks = [CountBlock(SpillableArray.of(groups), offsets) for groups, offsets in packed]
    ones = np.ones(counts.shape[1], np.float32)
    dense = twins.weigh_rows(counts, ones, ones, 0, 0)
    weighting, budget = hellinger(counts.shape[1]), budget or MemoryBudget()
    if to_levels:
        weighting, dense = replace(weighting, to_levels=True), twins.to_levels(dense)
    return matrix.Matrix(count_blocks, weighting, pool, budget), dense


def baskets(prefix, groups, each, seed=0):
    """So many baskets for each group of ten items, which hold the group in any order."""
    random = np.random.default_rng(seed)
    order = random.permutation(np.repeat(np.arange(groups), each))
    return [[f"{prefix}{group}_{item}" for item in random.permutation(10)] for group in order]


def purity(wv, prefix):
    """How often the nearest neighbour of an item from `baskets` is of its own group."""
    rows = [row for row, key in enumerate(wv.index_to_key) if key.startswith(prefix)]
    groups, unit = np.array([key.split("_")[0] for key in wv.index_to_key]), wv.get_normed_vectors()
    cosines = unit[rows] @ unit.T
    cosines[range(len(rows)), rows] = -1
    return np.mean(groups[cosines.argmax(axis=1)] == groups[rows])
