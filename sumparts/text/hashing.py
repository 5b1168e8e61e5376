"""Salted hashes, which stand for private text wherever a model must know that text again.

A hash can't be read back, and the salt keeps two models' hashes from being matched. The salt is in
the model's file, so whoever has the file can still test a guess.
"""

import hashlib
from dataclasses import dataclass, field

import numpy as np

from sumparts.arrays import Array, Ragged, slices

_HASHED_AT_ONCE = 1 << 14  # so that the steps stay in the cache


def salt_of(*contents: Array) -> int:
    """A salt that is the same whenever these arrays are, and differs otherwise."""
    digest = hashlib.blake2b(digest_size=8)
    for content in contents:
        digest.update(np.ascontiguousarray(content).data)
    return int.from_bytes(digest.digest(), "little")


def salted(plain: Ragged | Array, salt: int) -> Array:
    """A 64-bit hash of each row of bytes or numbers, or of each single whole number."""
    if isinstance(plain, Ragged):  # whose own hash is the same for "a00000000" and "b000000000"
        numbers = plain.hashes() + plain.lengths.astype(np.uint64)
    else:
        numbers = plain.astype(np.uint64)
    for part in slices(len(numbers), _HASHED_AT_ONCE):
        # Each mixing can be undone, but the sum of two can't.
        some = numbers[part]
        numbers[part] = _mixed(some ^ np.uint64(salt)) + _mixed(_mixed(some) + np.uint64(salt))
    return numbers


def salted_phrases(phrases: Ragged, word_hashes: Array, salt: int) -> Array:
    """Of rows of word ids. They go by the words' spelling, since ids change as words join."""
    return salted(Ragged(word_hashes[phrases.values], phrases.offsets), salt)


def _mixed(numbers: Array) -> Array:
    """SplitMix64's last step."""
    numbers = (numbers ^ numbers >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ numbers >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return numbers ^ numbers >> np.uint64(31)


@dataclass(frozen=True, eq=False)
class HashedCounts:
    """How often each of some things was seen. They are in the order of their distinct hashes."""

    hashes: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def of(cls, hashes: Array, counts: Array) -> "HashedCounts":
        """Repeated hashes add up, and those whose total is not above zero go."""
        if not len(hashes):
            return cls()
        return cls._in_order(hashes, counts, np.argsort(hashes))

    @classmethod
    def _in_order(cls, hashes: Array, counts: Array, order: Array) -> "HashedCounts":
        hashes = hashes[order]
        firsts = np.flatnonzero(np.append(True, hashes[1:] != hashes[:-1]))
        totals = np.add.reduceat(counts[order], firsts, dtype=np.int64)
        return cls(hashes[firsts[totals > 0]], totals[totals > 0])

    def __len__(self) -> int:
        return len(self.hashes)

    def plus(self, hashes: Array, counts: Array) -> "HashedCounts":
        if not len(self):
            return self.of(hashes, counts)
        order = np.argsort(hashes)
        hashes, counts = (
            np.append(self.hashes, hashes[order]),
            np.append(self.counts, counts[order]),
        )
        return self._in_order(hashes, counts, np.argsort(hashes, kind="stable"))  # a merge

    def rows_of(self, hashes: Array) -> Array:
        """Each one's row, or -1."""
        if not len(self):
            return np.full(len(hashes), -1)
        order, rows = np.argsort(hashes), np.empty(len(hashes), np.int64)  # for the cache's sake
        rows[order] = np.searchsorted(self.hashes, hashes[order]).clip(max=len(self) - 1)
        return np.where(self.hashes[rows] == hashes, rows, -1)

    def counts_of(self, hashes: Array) -> Array:
        return np.append(self.counts, 0)[self.rows_of(hashes)]
