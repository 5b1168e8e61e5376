"""Counting the contexts of terms, as if each were one word.

A term's context is the words to the left of its first word and to the right of its last.
"""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Array, Ragged
from sumparts.counts.cooccurrence import CountBlock, Window, count_in_batches
from sumparts.counts.layout import Index, Layout
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.terms.term_list import LONGEST_LISTED, TermList
from sumparts.text.encoded import EncodedCorpus

_BYTES_PER_TERM = 400  # in the matcher


def count_term_contexts(
    terms: TermList,
    words: Ragged,
    window: Window,
    text: EncodedCorpus,
    pool: Pool,
    budget: MemoryBudget,
) -> tuple[Array, list[CountBlock]]:
    """How often each term occurs in `text`, and its row of counts. A sample's are scaled up."""
    term_ids, word_ids = _numbered(terms, words, text, pool)
    matcher = _fast.TermMatcher(term_ids.values, term_ids.offsets)
    widths = np.add.reduceat(term_ids.values >= 0, term_ids.offsets[:-1], dtype=np.int64)
    counts, border = np.zeros(len(terms), np.int64), window.size + LONGEST_LISTED

    def index(batch: slice) -> Index:
        def write(number: int, place: int) -> tuple[int, Array, Array]:
            """An occurrence belongs to the block that it ends in, and is placed where it begins."""
            block = text.blocks[number]
            ids, lead = block.remap_ids_with_lead(word_ids), len(block.lead)
            rows, starts = matcher.find(ids, lead + 1)
            size = _fast.drop_unknown(ids, lead, starts, layout.ids[place:])
            return size, rows, starts + place

        layout = Layout(text.blocks, batch, word_ids, len(terms), border, budget)
        found = layout.index(write, pool)
        counts[:] += found.counts * text.stride
        return replace(found, widths=widths, strides=np.full(len(terms), text.stride))

    beside = _BYTES_PER_TERM * len(terms)
    return counts, count_in_batches(text, index, window, pool, budget, beside)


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
