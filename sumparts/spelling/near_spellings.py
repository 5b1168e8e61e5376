"""The keys that are a typing error or two away from a word."""

from collections.abc import Sequence

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, offsets_of
from sumparts.spelling.regression import LONGEST_WORD

_MOST_KEYS = 100_000  # the most frequent, which bounds the time of a search
_SHORTEST = (3, 6)  # one edit, and two, say too little about a shorter word


def _letters_of(words: Sequence[str]) -> tuple[Array, Array, Array]:
    """Code points, offsets, and for each word a set of 64 bits that its letters fall on."""
    letters = np.frombuffer("".join(words).encode("utf-32-le", "surrogatepass"), np.uint32)
    offsets = offsets_of(list(map(len, words)))
    bits = np.uint64(1) << (letters % 64).astype(np.uint64)
    return letters, offsets, np.bitwise_or.reduceat(bits, offsets[:-1])


class NearSpellings:
    def __init__(self, keys: Sequence[Key]) -> None:
        words = {
            row: key
            for row, key in enumerate(keys[:_MOST_KEYS])
            if isinstance(key, str) and 0 < len(key) <= LONGEST_WORD
        }
        self.rows = np.fromiter(words, np.int64, len(words))
        self.words = _letters_of(list(words.values()))

    def find(self, word: str) -> tuple[Array, Array]:
        """The keys' rows, in order, and how many edits each is from `word`."""
        most = sum(len(word) >= length for length in _SHORTEST)
        if not most or len(word) > LONGEST_WORD:
            return self.rows[:0], self.rows[:0]
        letters, _, letter_sets = _letters_of([word])
        places, edits = _fast.within_two_edits(letters, letter_sets[0], *self.words)
        return self.rows[places[edits <= most]], edits[edits <= most]
