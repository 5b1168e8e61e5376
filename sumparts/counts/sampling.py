"""What is looked at in a large text, so that the work grows more slowly than the text does.

Each choice goes by a hash of a token's position in the whole text, so it is the same however that
is cut into blocks and shards. What is chosen once in n times counts n, so counts still add up.
"""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock

LEAST_SAMPLED_TOKENS = 1 << 22  # a smaller text is counted in full, since that takes little time
SAMPLE_TOKENS = 20_000_000  # about so many are searched for phrases and terms
_STRETCH_TOKENS = 1 << 10


def word_strides(text: EncodedCorpus, words: Ragged, enough: int | None, pool: Pool) -> Array:
    """For each of `words`, the n for which one in n of its occurrences are about `enough`."""
    strides = np.ones(len(words), np.int64)
    if enough and text.tokens >= LEAST_SAMPLED_TOKENS:
        ids = text.ids_among(words, pool)[:-1]
        frequent = np.flatnonzero((text.counts > enough) & (ids >= 0))
        strides[ids[frequent]] = (text.counts[frequent] + enough // 2) // enough
    return strides


def text_stride(tokens: int) -> int:
    """The n for which one in n stretches of a text make a large enough sample."""
    return max(1, (tokens + SAMPLE_TOKENS // 2) // SAMPLE_TOKENS)


def sample_of(text: EncodedCorpus, stride: int, pool: Pool, budget: MemoryBudget) -> EncodedCorpus:
    """One in `stride` of the text's stretches, each after a BREAK. Only the blocks are changed.

    It holds all of the sample that a multiple of `stride` gives.
    """
    if stride > 1 and stride not in text.samples:
        text.samples[stride] = _drawn(text, stride, pool, budget)
    return text.samples.get(stride, text)


def _drawn(text: EncodedCorpus, stride: int, pool: Pool, budget: MemoryBudget) -> EncodedCorpus:
    firsts = text.first_tokens

    def sample(number: int) -> TokenBlock:
        block = text.blocks[number]
        ids, tokens = _chosen_ids(block.ids.read(), firsts[number], firsts[number + 1], stride)
        sampled = TokenBlock(SpillableArray.of(ids[-2 * MARGIN :]), block.word_ids, breaks, 0)
        return TokenBlock(budget.set_aside(ids), block.word_ids, sampled.remap_ids(same), tokens)

    same = np.append(np.arange(len(text.words), dtype=np.int32), np.int32(BREAK))
    breaks = np.full(2 * MARGIN, BREAK, np.int32)
    blocks, lead = [], breaks
    for block in pool.run(sample, range(len(text.blocks))):
        if len(block.ids):
            blocks.append(replace(block, lead=lead))
            lead = np.concatenate([lead, block.lead])[-len(lead) :]
    last = TokenBlock(SpillableArray.of(breaks[:MARGIN]), SpillableArray.of(breaks[:0]), lead, 0)
    return replace(text, blocks=[*blocks, last], stride=stride)


def _chosen_ids(ids: Array, first: int, stop: int, stride: int) -> tuple[Array, int]:
    """Of a block with the tokens from position `first` up to `stop`, and how many are tokens."""
    stretches = np.arange(first // _STRETCH_TOKENS, -(-stop // _STRETCH_TOKENS))
    hashes = Ragged(stretches, np.arange(len(stretches) + 1)).hashes()
    starts = stretches[hashes % np.uint64(stride) == 0] * _STRETCH_TOKENS - first
    return _fast.copy_stretches(ids, starts, _STRETCH_TOKENS)
