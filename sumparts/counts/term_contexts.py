"""Counting the contexts of terms, as if each were one word.

A term's context is the words to the left of its first word and to the right of its last. So its row
is the sum of two ordinary windows, each with one side switched off.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, UNKNOWN, Array, Ragged, offsets_of
from sumparts.counts.cooccurrence import (
    LEAST_BATCH_TOKENS,
    MOST_BATCH_TOKENS,
    CountBlock,
    Window,
    block_need,
    block_rows,
)
from sumparts.phrases.terms import LONGEST_LISTED, TermList, TermMatcher
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import EncodedCorpus, TokenBlock

_BYTES_PER_TOKEN = 24  # its id, and for every other one an occurrence while they are sorted
_BYTES_PER_TERM = 400  # in the matcher


@dataclass(frozen=True, eq=False)
class _Occurrences:
    """Terms in a stretch of text from which the words outside the vocabulary have been dropped."""

    ids: Array
    terms: Array
    firsts: Array  # the left context ends just before here
    lasts: Array  # the right context begins just after here


class _Reader:
    """Finds the terms in a text, block by block."""

    def __init__(self, terms: TermList, words: Ragged, text: EncodedCorpus) -> None:
        def below_unknown(ids: Array) -> Array:
            """Words that only the terms have must match, but like UNKNOWN they are no context."""
            return np.where(ids < len(words), ids, UNKNOWN - ids).astype(np.int32)

        numbered = terms.numbered(table := words.table())
        self.matcher = TermMatcher(replace(numbered, values=below_unknown(numbered.values)))
        self.word_ids = below_unknown(np.append(table.find(*text.words.spans), BREAK))
        self.blocks = text.blocks

    def _in_block(self, block: TokenBlock) -> _Occurrences:
        """Those that end in it. One that began in the block before has a negative place."""
        ids, lead = block.remap_ids_with_lead(self.word_ids), len(block.lead)
        terms, starts, stops = self.matcher.find(ids)
        ends_here, is_dropped = stops > lead, ids < BREAK
        dropped, kept_in_lead = np.flatnonzero(is_dropped), lead - is_dropped[:lead].sum()
        firsts, afters = (
            (places - dropped.searchsorted(places) - kept_in_lead).astype(np.int32)
            for places in (starts[ends_here], stops[ends_here])
        )
        return _Occurrences(ids[~is_dropped][kept_in_lead:], terms[ends_here], firsts, afters - 1)

    def _border(self, blocks: Iterable[TokenBlock], size: int, step: int) -> Array:
        """The first `size` ids of `blocks`, read forwards or backwards, and then BREAKs."""
        border = np.zeros(0, np.int32)
        for block in blocks:
            if len(border) >= size:
                break
            ids = block.remap_ids(self.word_ids)[::step]
            border = np.append(border, ids[ids >= BREAK][:size])
        return np.append(border, np.full(size, BREAK, np.int32))[:size][::step]

    def read(self, batch: slice, window: Window, pool: Pool) -> _Occurrences:
        """A batch of blocks, with enough of the text on each side for every window."""
        border, blocks = window.size + LONGEST_LISTED + 1, self.blocks[batch]
        ids = np.empty(sum(len(block.ids) for block in blocks) + 2 * border, np.int32)
        ids[:border] = self._border(self.blocks[: batch.start][::-1], border, -1)
        size, found = border, []
        for part in pool.map(self._in_block, blocks):
            ids[size : size + len(part.ids)] = part.ids
            found.append((part.terms, part.firsts + size, part.lasts + size))
            size += len(part.ids)
        ids[size : size + border] = self._border(self.blocks[batch.stop :], border, 1)
        return _Occurrences(ids[: size + border], *map(np.concatenate, zip(*found, strict=True)))


def _batches(blocks: list[TokenBlock], capacity: int) -> Iterator[slice]:
    start = size = 0
    for number, block in enumerate(blocks):
        if size and size + len(block.ids) > capacity:
            yield slice(start, number)
            start, size = number, 0
        size += len(block.ids)
    yield slice(start, len(blocks))


def count_term_contexts(
    terms: TermList,
    words: Ragged,
    window: Window,
    text: EncodedCorpus,
    pool: Pool,
    budget: MemoryBudget,
) -> tuple[Array, list[CountBlock]]:
    """How often each term occurs in `text`, and its row of counts."""
    need = Need(_BYTES_PER_TERM * len(terms))
    capacity = budget.spare(need, pool.workers) // 2 // _BYTES_PER_TOKEN
    capacity = min(max(capacity, LEAST_BATCH_TOKENS // 2), MOST_BATCH_TOKENS)
    capacity = min(capacity, sum(len(block.ids) for block in text.blocks))
    batch_bytes = need.shared + capacity * _BYTES_PER_TOKEN
    budget.grant(Need(batch_bytes), pool.workers)
    reader, counts = _Reader(terms, words, text), np.zeros(len(terms), np.int64)
    count_blocks: list[CountBlock] = []
    for batch in _batches(text.blocks, capacity):
        ahead = budget.grant(block_need([count_blocks], batch_bytes), pool.workers)
        found = reader.read(batch, window, pool)
        counts += (in_batch := _fast.count_ids(found.terms, len(terms)))
        count_blocks = _add_windows(found, in_batch, window, count_blocks, ahead, pool, budget)
        del found
    return counts, count_blocks


def _add_windows(
    found: _Occurrences,
    counts: Array,
    window: Window,
    previous: list[CountBlock],
    ahead: int,
    pool: Pool,
    budget: MemoryBudget,
) -> list[CountBlock]:
    starts, order = offsets_of(counts), np.empty(len(found.terms), np.uint32)
    _fast.place_positions(found.terms, 0, starts[:-1].copy(), order)
    left, right = (
        replace(window, weights=window.weights * side[:, None])
        for side in np.eye(2, dtype=np.uint64)
    )

    def count(task: tuple[slice, CountBlock | None]) -> CountBlock:
        rows, old = task
        bounds = starts[rows.start : rows.stop + 1]
        chosen, addends = order[bounds[0] : bounds[-1]], [old.read()] if old else []
        for side, centres in ((left, found.firsts), (right, found.lasts)):
            positions = centres[chosen].astype(np.uint32)
            addends = [side.count(found.ids, positions, bounds - bounds[0], addends)]
        return CountBlock(budget.keep(addends[0][0]), addends[0][1])

    return list(pool.map(count, zip_longest(block_rows(len(counts)), previous), ahead))
