"""A sample of the ends of sequences, whose last events training holds out to tune `recommend`."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged
from sumparts.counts.cooccurrence import Window
from sumparts.items.baskets import whole_sentences
from sumparts.items.counting import WeightedText, pair_counter
from sumparts.items.weights import Sequences
from sumparts.limits import MAX_BASKET
from sumparts.text.encoded import EncodedCorpus

MOST_ENDINGS = 5_000


@dataclass(frozen=True, eq=False)
class HeldOutEvents:
    """The distinct endings with the lowest hashes, and how often each occurs. The rule doesn't
    depend on the order of the sequences, nor on how they are divided."""

    ids: Sequences = field(default_factory=lambda: Sequences.plain(Ragged.of_ids([])))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    def plus(self, text: EncodedCorpus, words: Ragged) -> "HeldOutEvents":
        """With those of `text`, as ids among `words`."""
        ids, counts = self.ids, self.counts
        plain = map(Sequences.plain, whole_sentences(text, text.ids_among(words)))
        for batch in [text.among(words)] if isinstance(text, WeightedText) else plain:
            starts, stops = (
                batch.offsets[:-1][batch.lengths > 1],
                batch.offsets[1:][batch.lengths > 1],
            )
            ids = ids.followed_by(batch.between(np.maximum(starts, stops - MAX_BASKET), stops))
            _, firsts, kinds = np.unique(ids.hashes(), return_index=True, return_inverse=True)
            ids = ids.take(firsts[:MOST_ENDINGS])
            counts = np.bincount(kinds, np.append(counts, np.ones_like(stops)))[:MOST_ENDINGS]
        return HeldOutEvents(ids, counts.astype(np.int64))

    def first(self, most: int) -> "HeldOutEvents":
        return HeldOutEvents(self.ids.take(np.arange(min(most, len(self.ids)))), self.counts[:most])

    @property
    def histories(self) -> Sequences:
        return self.ids.between(self.ids.offsets[:-1], self.ids.offsets[1:] - 1)

    @property
    def targets(self) -> Array:
        return self.ids.values[self.ids.offsets[1:] - 1]

    @property
    def target_strengths(self) -> Array:
        return self.ids.strengths[self.ids.offsets[1:] - 1]

    def changes(self, window: Window, items: int) -> sparse.csr_matrix:
        """What the counts would change by, had one copy of each ending stopped an event sooner."""
        endings = self.ids
        if not window.by_size:  # nothing further back is paired with the last event
            stops = endings.offsets[1:]
            endings = endings.between(
                np.maximum(endings.offsets[:-1], stops - window.size - 1), stops
            )
        shorter, whole = (
            pair_counter(rows, window, items)(slice(0, items))
            for rows in (HeldOutEvents(endings).histories, endings)
        )
        return shorter - whole
