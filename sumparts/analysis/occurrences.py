"""A random sample of each word's occurrences, grouped by the document that they are in."""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged, byte_spans, offsets_of, slices

_TOKENS_AT_ONCE = 1 << 20


@dataclass(frozen=True, eq=False)
class Occurrences:
    """A use is all of one word's sampled occurrences in one document.

    Use u is at positions[use_starts[u]:use_starts[u + 1]], and word w has the uses from
    word_starts[w] to word_starts[w + 1], in a random order.
    """

    ids: Array  # the text, with a BREAK at each end and between documents
    breaks: Array
    positions: Array
    use_starts: Array
    word_starts: Array

    @classmethod
    def sample(
        cls, ids: Array, probabilities: Array, most_uses: int, random: np.random.Generator
    ) -> "Occurrences":
        """Take each token with its word's probability, and then at most `most_uses` of a word."""
        words, breaks = len(probabilities), np.flatnonzero(ids == BREAK)
        by_id = np.append(probabilities, 0).astype(np.float32)  # the last is for BREAK
        positions = np.concatenate(
            [
                part.start
                + np.flatnonzero(random.random(len(ids[part]), np.float32) < by_id[ids[part]])
                for part in slices(len(ids), _TOKENS_AT_ONCE)
            ]
        )
        in_each_document = np.diff(positions.searchsorted(breaks), prepend=0)
        uses = np.repeat(random.permutation(len(breaks)), in_each_document)
        uses += ids[positions].astype(np.int64) * len(breaks)
        order = np.argsort(uses, kind="stable")
        uses, positions = uses[order], positions[order]
        starts = np.flatnonzero(np.diff(uses, prepend=-1))
        sizes, owners = np.diff(starts, append=len(uses)), uses[starts] // len(breaks)
        uses_of_word = np.bincount(owners, minlength=words)
        kept = np.arange(len(starts)) - offsets_of(uses_of_word)[owners] < most_uses
        return cls(
            ids,
            breaks,
            positions[np.repeat(kept, sizes)],
            offsets_of(sizes[kept]),
            offsets_of(uses_of_word.clip(max=most_uses)),
        )

    def of_words(self, words: slice) -> tuple[Array, Array]:
        """These words' positions, and where each word's begin among them."""
        starts = self.use_starts[self.word_starts[words.start : words.stop + 1]]
        return self.positions[starts[0] : starts[-1]], starts - starts[0]

    def contexts(self, words: slice, window: int) -> Ragged:
        """For each use of these words, the ids within `window` of its occurrences."""
        positions, _ = self.of_words(words)
        following = self.breaks.searchsorted(positions)
        first = np.maximum(positions - window, self.breaks[following - 1] + 1)
        stop = np.minimum(positions + window + 1, self.breaks[following])
        starts, stops = np.stack([first, positions + 1], 1), np.stack([positions, stop], 1)
        data, offsets = _fast.gather(*byte_spans(self.ids, starts.ravel(), stops.ravel()))
        uses = self.use_starts[self.word_starts[words.start] : self.word_starts[words.stop] + 1]
        return Ragged(data.view(np.int32), offsets[2 * (uses - uses[0])] // self.ids.itemsize)
