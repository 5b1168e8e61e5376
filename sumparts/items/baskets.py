"""Baskets: sentences whose order means nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.items.weights import Sequences
from sumparts.limits import MAX_BASKET
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock


def whole_sentences(text: EncodedCorpus, new_ids: Array) -> Iterator[Ragged]:
    """Batches of sentences, in `new_ids` and without unknown words."""
    unfinished: list[Array] = []
    for block in text.blocks:
        ids = block.remap_ids(new_ids, drop_unknown=True)
        if len(ends := np.flatnonzero(ids == BREAK) + 1):
            joined = np.concatenate([*unfinished, ids[: ends[-1]]])
            stops = ends + len(joined) - ends[-1] - np.arange(1, len(ends) + 1)
            yield Ragged(joined[joined != BREAK], np.append(0, stops))
            unfinished, ids = [], ids[ends[-1] :]
        unfinished.append(ids)


def as_baskets(text: EncodedCorpus, pool: Pool, budget: MemoryBudget) -> EncodedCorpus:
    """The text with each sentence in an order that depends only on what it holds."""
    hashes, same_ids = text.words.hashes(), np.arange(len(text.words), dtype=np.int32)
    word_ids, lead = SpillableArray.of(same_ids), np.full(2 * MARGIN, BREAK, np.int32)

    def arrange(sentences: Ragged) -> tuple[TokenBlock, Array]:
        piles = in_piles(Sequences.plain(sentences), hashes)
        ids = np.insert(piles.values, piles.offsets[1:], BREAK)
        block = TokenBlock(budget.keep(ids), word_ids, lead, len(piles.values))
        return block, _fast.hash_sentences(ids, hashes, 0)[0]

    blocks, fingerprint = [], 0
    for block, hashed in pool.map(arrange, whole_sentences(text, np.append(same_ids, BREAK))):
        blocks.append(block)
        fingerprint += int(hashed.sum())
    return replace(text, blocks=blocks, fingerprint=fingerprint % 2**64)


def in_piles(baskets: Sequences, hashes: Array) -> Sequences:
    """Of repeats, the strongest stays. A huge basket is dealt into even piles, or it would cost its
    square."""
    ids, owners = baskets.values, np.repeat(np.arange(len(baskets)), baskets.lengths)
    # Each basket has an order of its own, so that no item is always last or in the same pile.
    basket_hashes = np.zeros(len(baskets), np.uint64)
    np.add.at(basket_hashes, owners, hashes[ids])
    order = np.lexsort((hashes[ids] * (basket_hashes[owners] | np.uint64(1)), owners))
    firsts = np.flatnonzero(np.diff(ids[order], prepend=BREAK) | np.diff(owners, prepend=-1))
    strengths = np.maximum.reduceat(baskets.strengths[order], firsts)
    ids, owners = ids[order[firsts]], owners[firsts]

    sizes = np.bincount(owners)
    places = np.arange(len(ids)) - (np.cumsum(sizes) - sizes)[owners]
    piles = places * -(-sizes // MAX_BASKET)[owners] // sizes[owners]
    ends = np.flatnonzero(np.diff(owners, append=-1) | np.diff(piles, append=-1)) + 1
    return Sequences(ids, np.append(0, ends), strengths)
