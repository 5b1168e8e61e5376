"""Baskets: sentences whose order means nothing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.limits import MAX_BASKET
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock


def whole_sentences(text: EncodedCorpus, new_ids: Array) -> Iterator[Ragged]:
    """Batches of sentences, each with its BREAK, in `new_ids` and without unknown words."""
    unfinished: list[Array] = []
    for block in text.blocks:
        ids = block.remap_ids(new_ids, drop_unknown=True)
        if len(ends := np.flatnonzero(ids == BREAK) + 1):
            joined = np.concatenate([*unfinished, ids[: ends[-1]]])
            yield Ragged(joined, np.append(0, ends + len(joined) - ends[-1]))
            unfinished, ids = [], ids[ends[-1] :]
        unfinished.append(ids)


def as_baskets(text: EncodedCorpus, pool: Pool, budget: MemoryBudget) -> EncodedCorpus:
    """The text with each sentence in an order that depends only on what it holds."""
    hashes, same_ids = text.words.hashes(), np.arange(len(text.words), dtype=np.int32)
    word_ids, lead = SpillableArray.of(same_ids), np.full(2 * MARGIN, BREAK, np.int32)

    def arrange(sentences: Ragged) -> tuple[TokenBlock, Array]:
        ids = _arranged(sentences, hashes)
        block = TokenBlock(budget.keep(ids), word_ids, lead, np.count_nonzero(ids != BREAK))
        return block, _fast.hash_sentences(ids, hashes, 0)[0]

    blocks, fingerprint = [], 0
    for block, hashed in pool.map(arrange, whole_sentences(text, np.append(same_ids, BREAK))):
        blocks.append(block)
        fingerprint += int(hashed.sum())
    return replace(text, blocks=blocks, fingerprint=fingerprint % 2**64)


def _arranged(sentences: Ragged, hashes: Array) -> Array:
    """Repeats go. A huge basket is dealt into even piles, or it would cost its square."""
    is_item = sentences.values != BREAK
    ids = sentences.values[is_item]
    baskets = np.repeat(np.arange(len(sentences)), sentences.lengths)[is_item]
    # Each basket has an order of its own, so that no item is always last or in the same pile.
    basket_hashes = np.zeros(len(sentences), np.uint64)
    np.add.at(basket_hashes, baskets, hashes[ids])
    ids = ids[np.lexsort((hashes[ids] * (basket_hashes[baskets] | np.uint64(1)), baskets))]
    distinct = (np.diff(ids, prepend=BREAK) != 0) | (np.diff(baskets, prepend=-1) != 0)
    ids, baskets = ids[distinct], baskets[distinct]

    sizes = np.bincount(baskets)
    places = np.arange(len(ids)) - (np.cumsum(sizes) - sizes)[baskets]
    piles = places * -(-sizes // MAX_BASKET)[baskets] // sizes[baskets]
    ends = (np.diff(baskets, append=-1) != 0) | (np.diff(piles, append=-1) != 0)
    return np.insert(ids, np.flatnonzero(ends) + 1, BREAK)
