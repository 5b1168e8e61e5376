"""A sample of the ends of sequences, whose last events training holds out to tune `recommend`."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged, byte_spans, offsets_of
from sumparts.counts.cooccurrence import CountBlock, Window
from sumparts.items.baskets import whole_sentences
from sumparts.items.growth import at_least_zero, negative_of
from sumparts.limits import MAX_BASKET
from sumparts.text.encoded import EncodedCorpus

MOST_ENDINGS = 2_000


def _spans(ids: Array, starts: Array, stops: Array) -> Ragged:
    data, offsets = _fast.gather(*byte_spans(ids, starts, stops))
    return Ragged(data.view(np.int32), offsets // 4)


@dataclass(frozen=True, eq=False)
class HeldOutEvents:
    """The distinct endings with the lowest hashes, and how often each occurs. The rule doesn't
    depend on the order of the sequences, nor on how they are divided."""

    ids: Ragged = field(default_factory=lambda: Ragged.of_ids([]))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def plus(self, text: EncodedCorpus, words: Ragged) -> "HeldOutEvents":
        """With those of `text`, as ids among `words`."""
        ids, counts = self.ids, self.counts
        for sentences in whole_sentences(text, text.ids_among(words)):
            usable = sentences.lengths > 2  # with its BREAK
            starts, stops = sentences.offsets[:-1][usable], sentences.offsets[1:][usable] - 1
            new = _spans(sentences.values, np.maximum(starts, stops - MAX_BASKET), stops)
            ids, counts = Ragged.joined([ids, new]), np.append(counts, np.ones_like(stops))
            _, firsts, kinds = np.unique(ids.hashes(), return_index=True, return_inverse=True)
            ids = ids.take(firsts[:MOST_ENDINGS])
            counts = np.bincount(kinds, counts)[:MOST_ENDINGS].astype(np.int64)
        return HeldOutEvents(ids, counts)

    def first(self, most: int) -> "HeldOutEvents":
        return HeldOutEvents(self.ids.take(np.arange(min(most, len(self.ids)))), self.counts[:most])

    @property
    def histories(self) -> Ragged:
        return _spans(self.ids.values, self.ids.offsets[:-1], self.ids.offsets[1:] - 1)

    @property
    def targets(self) -> Array:
        return self.ids.values[self.ids.offsets[1:] - 1]


class HeldOutCounts:
    """What the counts would change by, had one copy of each ending stopped an event sooner."""

    def __init__(self, endings: HeldOutEvents, window: Window, words: int) -> None:
        self.window, self.words = window, words
        shorter = self._count(endings.histories, window, [])
        self.groups, self.offsets = self._count(endings.ids, negative_of(window), [shorter])

    def _count(self, rows: Ragged, window: Window, addends: list) -> tuple[Array, Array]:
        ids = np.insert(rows.values, rows.offsets, BREAK)
        positions = np.argsort(ids, kind="stable")[len(rows) + 1 :].astype(np.uint32)
        starts = offsets_of(np.bincount(rows.values, minlength=self.words))
        return window.count(ids, positions, starts, addends)

    def as_matrix(self) -> sparse.csr_matrix:
        counts, *places = _fast.unpack_rows(self.groups, self.offsets, self.window.columns)
        changes = counts.view(np.int64).astype(np.float32)
        return sparse.csr_matrix((changes, *places), (self.words, self.window.columns))

    def applied(self, block: CountBlock, first_row: int) -> tuple[Array, Array]:
        change = self.groups, self.offsets[first_row : first_row + block.rows + 1]
        return at_least_zero(self.window.add([block.read(), change]), self.window)
