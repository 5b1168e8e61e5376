"""Counting the contexts of terms, as if each were one word.

A term's context is the words to the left of its first word and to the right of its last.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Array, Ragged, offsets_of
from sumparts.counts.cooccurrence import (
    LEAST_BATCH_TOKENS,
    MOST_BATCH_TOKENS,
    CountBlock,
    Window,
    count_index,
)
from sumparts.counts.layout import Index, Layout, batches
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.terms.term_list import LONGEST_LISTED, TermList
from sumparts.text.encoded import EncodedCorpus, TokenBlock

_BYTES_PER_TOKEN = 10  # its id, and for every other one an occurrence, twice
_BYTES_PER_TERM = 400  # in the matcher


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
    budget.grant(Need(need.shared + capacity * _BYTES_PER_TOKEN), pool.workers)

    term_ids, word_ids = _numbered(terms, words, text, pool)
    matcher = _fast.TermMatcher(term_ids.values, term_ids.offsets)
    widths = np.add.reduceat(term_ids.values >= 0, term_ids.offsets[:-1], dtype=np.int64)
    counts, border = np.zeros(len(terms), np.int64), window.size + LONGEST_LISTED
    count_blocks: list[CountBlock] = []
    for batch in batches(text.blocks, capacity):
        layout = Layout(text.blocks, batch, word_ids, len(terms), border, budget)
        index = _index_terms(layout, matcher, widths, pool)
        counts += index.counts
        count_blocks = count_index(index, window, [count_blocks], pool, budget)
        del layout, index
    return counts, count_blocks


def _numbered(
    terms: TermList, words: Ragged, text: EncodedCorpus, pool: Pool
) -> tuple[Ragged, Array]:
    """The ids of the terms' tokens, and of the text's words.

    Words that only the terms have must match, but are no context, so their ids are below UNKNOWN.
    """

    def below_unknown(ids: Array) -> Array:
        return np.where(ids < len(words), ids, UNKNOWN - ids).astype(np.int32)

    numbered = terms.numbered(table := words.table())
    if len(table) == len(words):
        return numbered, text.ids_among(words, pool)
    word_ids = text.ids_among(Ragged.of_table(table)[0], pool)
    return Ragged(below_unknown(numbered.values), numbered.offsets), below_unknown(word_ids)


def _index_terms(layout: Layout, matcher: _fast.TermMatcher, widths: Array, pool: Pool) -> Index:
    """An occurrence belongs to the block that it ends in, and is indexed by where it begins."""

    def index(part: int) -> Array:
        found = [(np.zeros(0, np.int32),) * 2]

        def write(block: TokenBlock, place: int) -> int:
            ids, lead = block.remap_ids_with_lead(layout.new_ids), len(block.lead)
            terms, starts = matcher.find(ids, lead + 1)
            size = _fast.drop_unknown(ids, lead, starts, layout.ids[place:])
            found.append((terms, starts + place))
            return size

        layout.fill(part, write)
        terms, starts = map(np.concatenate, zip(*found, strict=True))
        positions = np.empty(len(terms), np.uint32)
        _fast.sort_places(terms, starts, positions, layout.starts[part])
        return positions

    positions = pool.run(index, range(len(layout.parts)))
    bases = offsets_of(list(map(len, positions)))[:-1]
    return Index(layout.ids, np.concatenate(positions), bases, layout.starts, widths)
