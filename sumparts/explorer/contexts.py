"""What the page says of why keys are alike.

`explain` for every pair would not fit in a page. So each key keeps a few of its own contexts, by
the shares that `explain` gives them, and the page shows those that two keys have in common.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Key, offsets_of, slices
from sumparts.counts.cooccurrence import CountBlock, row_reader
from sumparts.explorer.contents import CONTEXTS_PER_KEY, Entries
from sumparts.state import ModelState
from sumparts.terms.capability import TermsPart
from sumparts.terms.vectors import key_of

NO_CONTEXT = 0xFFFF

_CANDIDATES = 200  # of each key's contexts, among which those that neighbours have too are kept
_NEIGHBOURS_WEIGHT = 3  # for each neighbour that has a context too, beside the key itself
_ROWS_PER_READ = 256


def telling_contexts(state: ModelState, entries: Entries, neighbours: Array) -> Array:
    """For each key, the page's rows of its contexts, the highest share first."""
    shares = _highest_shares(state, entries)
    size, width = neighbours.shape
    links = np.ones(neighbours.size, np.float32), neighbours.ravel(), np.arange(size + 1) * width
    is_neighbour, has_context = sparse.csr_matrix(links, (size, size)), shares.sign()
    contexts = np.full((size, CONTEXTS_PER_KEY), NO_CONTEXT, np.uint16)
    for rows in slices(size, _ROWS_PER_READ):
        own = shares[rows]
        shared = own.multiply(is_neighbour[rows] @ has_context)
        worth = (own + _NEIGHBOURS_WEIGHT * shared).sorted_indices().data  # in the order of `own`
        for row, start, stop in zip(range(size)[rows], own.indptr, own.indptr[1:], strict=False):
            kept = start + _highest(worth[start:stop], CONTEXTS_PER_KEY)
            kept = kept[np.argsort(-own.data[kept], kind="stable")]
            contexts[row, : len(kept)] = own.indices[kept]
    return contexts


def _highest(values: Array, count: int) -> Array:
    """The places of the highest values that are positive."""
    bar = np.partition(values, -count)[-count] if len(values) > count else 0
    return np.flatnonzero((values >= bar) & (values > 0))[:count]


def _highest_shares(state: ModelState, entries: Entries) -> sparse.csr_matrix:
    """A context's share is its part of a key's vector, measured along that vector."""
    assert state.encoder is not None
    encoder, words = state.encoder, state.statistics.vocabulary.keys
    row_of = {key: row for row, key in enumerate(entries.keys)}
    row_of_word = np.array([row_of.get(word, -1) for word in words])
    # A word may have several columns, and each view of the window ends with a spare one.
    row_of_column = np.concatenate([[*row_of_word[:size], -1] for size in encoder.window.contexts])
    places = encoder.weighting.columns
    shown = np.where((places >= 0) & (row_of_column >= 0), np.arange(len(places)), -1)
    weighting = replace(encoder.weighting, columns=shown.astype(np.int32))

    found = [(np.zeros(0, np.float32), np.zeros(0, np.int32))] * len(row_of)
    for rows, packed in _counts(state, row_of):
        weights, columns, offsets = weighting.rows([packed])
        for row, start, stop in zip(rows, offsets, offsets[1:], strict=False):
            if row >= 0:
                parts = encoder.matrix.take(places[columns[start:stop]], axis=0)
                weights[start:stop] *= parts @ entries.directions[row]
        block = sparse.csr_matrix(
            (weights, row_of_column[columns], offsets), (len(rows), len(found))
        )
        block.sum_duplicates()
        for row, start, stop in zip(rows, block.indptr, block.indptr[1:], strict=False):
            if row >= 0:
                is_other = block.indices[start:stop] != row
                kept = start + _highest(block.data[start:stop] * is_other, _CANDIDATES)
                found[row] = block.data[kept], block.indices[kept]
    shares, contexts = map(np.concatenate, zip(*found, strict=True))
    offsets = offsets_of([len(some) for some, _ in found])
    return sparse.csr_matrix((shares, contexts, offsets), (len(found), len(found)))


def _counts(
    state: ModelState, row_of: dict[Key, int]
) -> Iterator[tuple[list[int], tuple[Array, Array]]]:
    """Blocks of the words' and the terms' packed counts, with their rows in the page, or -1."""
    assert state.encoder is not None and state.statistics.count_blocks is not None
    terms = state.part(TermsPart).counted
    sources: list[tuple[list[Key], list[CountBlock], Array | None]]
    sources = [(state.statistics.vocabulary.keys, state.statistics.count_blocks, None)]
    if terms.window is not None:
        columns = terms.window.places_in(state.encoder.window)
        sources.append((list(map(key_of, terms.terms.tokens())), terms.count_blocks, columns))
    for keys, blocks, moves in sources:
        read = row_reader(blocks)
        for part in slices(len(keys), _ROWS_PER_READ):
            rows = [row_of.get(key, -1) for key in keys[part]]
            if max(rows) >= 0:
                yield rows, read(part) if moves is None else _fast.move_columns(*read(part), moves)
