"""The encoder at work: vectors for unseen words and phrases, from their contexts (section 4.5)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import (
    BREAK,
    UNKNOWN,
    Array,
    Key,
    Ragged,
    byte_spans,
    offsets_of,
    set_lengths,
    slices,
)
from sumparts.cooccurrence import Window
from sumparts.text.corpus import Text
from sumparts.text.keys import words_of
from sumparts.weighting import Weighting

_WINDOW_TOKENS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class Encoder:
    """The function f of eq. 6, from counts."""

    window: Window
    weighting: Weighting
    matrix: Array
    lengths: Array | None  # that each trained word is scaled to, and last any other target

    def encode(self, counts: tuple[Array, Array]) -> Array:
        """Packed rows of counts as vectors; zero for a row with no context."""
        shape = len(counts[1]) - 1, len(self.matrix)
        rows = sparse.csr_matrix(self.weighting.rows([counts]), shape)
        return np.ascontiguousarray(rows @ self.matrix, np.float32)

    def infer(
        self, targets: Sequence[Sequence[Key]], text: Text, vocabulary: Ragged
    ) -> tuple[Array, Array]:
        """Each target's vector, and how often it occurs. Its window lies around all of its words."""
        # Targets' words that lack a vector get ids past the vocabulary: they match, but like any
        # unknown word they are no part of a window.
        table = vocabulary.table()
        words = words_of(word for target in targets for word in target)
        ids = table.add(*words.spans, np.zeros(len(words), np.int64))
        wanted = Ragged(ids, offsets_of([len(target) for target in targets]))
        distinct = _fast.Table()
        rows = distinct.add(*wanted.spans, np.zeros(len(wanted), np.int64))
        codes = np.append(table.find(*text.words.spans), np.int32(BREAK))

        counts = np.zeros(0, np.uint16), np.zeros(len(distinct) + 1, np.int64)
        occurrences = np.zeros(len(distinct), np.int64)
        reach = self.window.reach
        for owners, windows in _windows(text, codes, len(vocabulary), wanted, distinct, reach):
            centres = np.argsort(owners, kind="stable") * windows.shape[1] + reach + 1
            found = np.bincount(owners, minlength=len(distinct))
            positions = centres.astype(np.uint32)
            counts = self.window.count(windows.ravel(), positions, offsets_of(found), [counts])
            occurrences += found
        vectors = self.encode(counts)[rows]
        if self.lengths is not None:
            own = np.where(wanted.lengths == 1, ids[wanted.offsets[:-1]], len(self.lengths))
            set_lengths(vectors, self.lengths.take(own, mode="clip"))
        return vectors, occurrences[rows]


def _windows(
    text: Text, codes: Array, words: int, wanted: Ragged, distinct: _fast.Table, reach: int
) -> Iterator[tuple[Array, Array]]:
    """For each occurrence, its target and the row: BREAK, left context, a gap, right, BREAK."""
    lengths = np.unique(wanted.lengths).tolist()
    is_first = np.zeros(max(int(codes.max()), int(wanted.values.max())) + 3, bool)
    is_first[wanted.values[wanted.offsets[:-1]]] = True
    padding = np.full(reach + lengths[-1], BREAK, np.int32)
    carried, done = padding, 0  # occurrences that end by `done` in `carried` are counted
    for number, block in enumerate(text.blocks, 1):
        after = padding if number == len(text.blocks) else padding[:0]
        ids = np.concatenate([carried, block.coded(codes), after])
        in_window = np.flatnonzero((ids != UNKNOWN) & (ids < words))
        ready = max(done, int(in_window[-reach]))  # later ones lack some of their right context
        firsts = np.flatnonzero(is_first[ids])
        for length in lengths:
            starts = firsts[(done < firsts + length) & (firsts + length <= ready)]
            owners = distinct.find(*byte_spans(ids, starts, starts + length))
            starts, owners = starts[owners >= 0], owners[owners >= 0]
            for part in slices(len(starts), _WINDOW_TOKENS_AT_ONCE // (2 * reach + 3)):
                left = np.searchsorted(in_window, starts[part])[:, None] + np.arange(-reach, 0)
                right = np.searchsorted(in_window, starts[part] + length)[:, None] + np.arange(
                    reach
                )
                windows = np.full((len(left), 2 * reach + 3), BREAK, np.int32)
                windows[:, 1 : reach + 1] = ids[in_window[left]]
                windows[:, reach + 2 : -1] = ids[in_window[right]]
                yield owners[part], windows
        kept = int(in_window[max(0, np.searchsorted(in_window, ready) - len(padding))])
        carried, done = ids[kept:], ready - kept
