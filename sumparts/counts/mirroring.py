"""The rows of the most frequent words, without a visit to their occurrences.

Half of a text is its first 235 words. If "the" stands two places before "cat", then "cat" stands
two places after "the", so most of the row of "the" can be read off the rows of the other words.
What is left is a small table of the frequent words with each other, which one pass counts.
"""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, offsets_of

FREQUENT_WORDS = 235  # where a block of rows ends; kernels/frequent_rows.h allows 240
LEAST_TOKENS = 1 << 20  # with fewer, it saves nothing

_WIDEST_WINDOW, _MOST_WEIGHT = 16, 1 << 17  # that count_pairs takes


@dataclass(frozen=True, eq=False)
class Mirror:
    weights: Array  # these two are a `Window`'s
    contexts: Array
    opposites: list[int]  # for each view, the one that sees on the left what it sees on the right

    @classmethod
    def of(cls, weights: Array, contexts: Array) -> "Mirror | None":
        """None if the window is too wide, or some view has no opposite."""
        if weights.shape[2] > _WIDEST_WINDOW or weights.max() > _MOST_WEIGHT:
            return None
        if contexts.min() < FREQUENT_WORDS:
            return None
        views = list(zip(weights.tolist(), contexts.tolist(), strict=True))
        wanted = [(sides[::-1], size) for sides, size in views]
        if any(view not in views for view in wanted):
            return None
        return cls(weights, contexts, [views.index(view) for view in wanted])

    def new_table(self) -> Array:
        return np.zeros((len(self.contexts), FREQUENT_WORDS, FREQUENT_WORDS), np.uint64)

    def count_pairs(self, ids: Array, part: slice, table: Array) -> None:
        """Add to `table` the frequent words that follow each frequent word in ids[part]."""
        _fast.count_pairs(ids, part.start, part.stop, self.weights[:, 1].copy(), table)

    def rows_of_table(self, table: Array) -> tuple[Array, Array]:
        """The frequent words' counts of each other, packed."""
        both_sides = table + table[self.opposites].transpose(0, 2, 1)
        columns = offsets_of(self.contexts + 1)[:-1, None] + np.arange(FREQUENT_WORDS)
        return _fast.pack_dense(np.hstack(list(both_sides)), columns.ravel())

    def rows_from(self, packed: tuple[Array, Array], first_word: int) -> tuple[Array, Array]:
        """The frequent words' counts of the words from `first_word` on, whose rows are `packed`."""
        starts, rows = offsets_of(self.contexts + 1), len(packed[1]) - 1
        counts, columns = [np.zeros((FREQUENT_WORDS, 0), np.uint64)], [np.zeros(0, np.int64)]
        for view, opposite in enumerate(self.opposites):
            if (size := min(rows, self.contexts[view] - first_word)) > 0:
                some = packed[0], packed[1][: size + 1]
                counts.append(_fast.columns_as_rows(*some, starts[opposite], FREQUENT_WORDS))
                columns.append(starts[view] + first_word + np.arange(size))
        dense = counts[1] if len(counts) == 2 else np.hstack(counts)
        return _fast.pack_dense(dense, np.concatenate(columns))
