"""Scaling a model's counts down, so that newer text outweighs older."""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.counts.cooccurrence import CountBlock, Window, block_need
from sumparts.counts.statistics import Statistics
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.hashing import HashedCounts


def scaled(counts: Array, kept: float, seed: int) -> Array:
    """Rounded up or down at random, since plain rounding would never shrink a small count."""
    return (counts * kept + np.random.default_rng(seed).random(len(counts))).astype(np.int64)


def scaled_blocks(
    blocks: list[CountBlock],
    window: Window,
    kept: float,
    seed: int,
    pool: Pool,
    budget: MemoryBudget,
) -> list[CountBlock]:
    def scale(block: CountBlock) -> CountBlock:
        groups, offsets = _fast.scale_counts(*block.read(), window.columns, kept, seed)
        return CountBlock(budget.set_aside(groups), offsets)

    return budget.run(block_need([blocks]), pool, scale, blocks)


def forgetting(old: Statistics, kept: float, pool: Pool, budget: MemoryBudget) -> Statistics:
    """With the share `kept` of every count. No word or phrase that the model has is lost."""
    assert old.count_blocks is not None and old.window is not None
    vocabulary, phrases, seed = old.vocabulary, old.phrase_statistics, len(old.counted.corpora)

    def thinned(hashed: HashedCounts) -> HashedCounts:
        counts = scaled(hashed.counts, kept, seed)
        return HashedCounts(hashed.hashes[counts > 0], counts[counts > 0])

    return replace(
        old,
        vocabulary=replace(
            vocabulary,
            counts=scaled(vocabulary.counts, kept, seed).clip(1),
            left_out=thinned(vocabulary.left_out),
        ),
        count_blocks=scaled_blocks(old.count_blocks, old.window, kept, seed, pool, budget),
        phrase_statistics=replace(
            phrases,
            collection=replace(old.phrases, counts=np.ceil(old.phrases.counts * kept).astype(int)),
            hashed=thinned(phrases.all_hashed(vocabulary.salt)),
            pending=[],
        ),
        tokens=max(1, round(old.tokens * kept)),
        sentences=old.sentences and max(1, round(old.sentences * kept)),
    )
