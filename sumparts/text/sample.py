"""A bounded sample of a text's sentences, by which a part of that text is known again."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array

MOST_SENTENCES = 1 << 17


@dataclass(frozen=True, eq=False)
class SentenceSample:
    """The distinct sentences with the lowest hashes, in order, and how often each occurs.

    Every text picks by the same rule, so two samples can be compared up to the lower `limit`.
    """

    hashes: Array
    counts: Array

    @classmethod
    def empty(cls) -> "SentenceSample":
        return cls(np.zeros(0, np.uint64), np.zeros(0, np.int64))

    @classmethod
    def of(cls, hashes: Array) -> "SentenceSample":
        distinct, counts = np.unique(hashes, return_counts=True)
        return cls(distinct[:MOST_SENTENCES], counts[:MOST_SENTENCES].astype(np.int64))

    @property
    def limit(self) -> np.uint64:
        """The sample holds every sentence of its text whose hash is at most this."""
        return self.hashes[-1] if len(self.hashes) >= MOST_SENTENCES else np.uint64(2**64 - 1)

    def up_to(self, limit: np.uint64) -> "SentenceSample":
        size = np.searchsorted(self.hashes, limit, "right")
        return SentenceSample(self.hashes[:size], self.counts[:size])

    def counts_of(self, hashes: Array) -> Array:
        """How often each of these sentences occurs here."""
        places = np.searchsorted(self.hashes, hashes)
        found = np.append(self.hashes, np.uint64(0))[places] == hashes
        return np.append(self.counts, 0)[places] * found

    def plus(self, other: "SentenceSample") -> "SentenceSample":
        """The sample of both texts together."""
        if not len(self.hashes):
            return other
        other = other.up_to(self.limit)
        places, known = np.searchsorted(self.hashes, other.hashes), self.counts_of(other.hashes) > 0
        counts = self.counts.copy()
        counts[places[known]] += other.counts[known]
        hashes = np.insert(self.hashes, places[~known], other.hashes[~known])
        counts = np.insert(counts, places[~known], other.counts[~known])
        return SentenceSample(hashes[:MOST_SENTENCES], counts[:MOST_SENTENCES])
