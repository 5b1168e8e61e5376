"""Which words the encoder uses as contexts.

The counts have a column for every word. In text, the frequent words describe all the others, and
more columns would only cost time. But a rare product may be bought with nothing frequent at all,
so a word that depends on rare contexts has those added.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.counts.cooccurrence import CountBlock, Window, block_need
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool

MOST_COLUMNS = 1 << 17  # training's time and memory grow with them, so past this contexts share
_MOST_UNUSED_SHARE = 0.2  # of a word's counts; beyond it, the word depends on rare contexts


def choose_contexts(
    count_blocks: list[CountBlock],
    window: Window,
    word_counts: Array,
    size: int,
    previous_ids: Array,
    pool: Pool,
    budget: MemoryBudget,
) -> Array:
    """The sorted ids of the `size` most frequent words, of the contexts that other words depend on,
    and of the previous contexts, which keep old vectors in place."""
    used = np.zeros(window.contexts[0], np.uint8)
    used[np.argsort(-word_counts[: len(used)], kind="stable")[:size]] = used[previous_ids] = 1
    if used.all():
        return np.arange(len(used))

    def choose_contexts(block: CountBlock) -> None:
        groups, offsets = block.read()
        rows = np.flatnonzero(_fast.unused_shares(groups, offsets, used) > _MOST_UNUSED_SHARE)
        if len(rows):
            packed = Ragged(groups, offsets).take(rows)
            columns = _fast.unpack_rows(packed.values, packed.offsets, window.columns)[1]
            chosen[columns[columns < len(used)]] = 1

    chosen = used.copy()
    budget.run(block_need([count_blocks]), pool, choose_contexts, count_blocks)
    return np.flatnonzero(chosen)


def columns_for(context_ids: Array) -> Array:
    """Each context's column of X. Where there are too many, the first keep a column each, and the
    rest share the other half at random: words with the same contexts still get the same row."""
    columns = np.arange(len(context_ids))
    if len(columns) > MOST_COLUMNS:
        half, ids = MOST_COLUMNS // 2, context_ids.astype(np.int64)
        hashes = Ragged(ids[half:], np.arange(len(ids) - half + 1)).hashes()
        columns[half:] = half + (hashes % np.uint64(half)).astype(np.int64)
    return columns
