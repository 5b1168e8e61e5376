"""Which of a model's keys a page holds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sumparts.arrays import Array, Key, set_lengths, slices

MOST_KEYS = 50_000  # the layout's time grows with them, and the page numbers them in 16 bits
MOST_BYTES = 11_000_000  # before base64 adds a third, so that a page stays under 15 MB
CONTEXTS_PER_KEY = 32
_OTHER_BYTES_PER_KEY = 28  # its count, length, scale, place, colour, rank and quotes


@dataclass(frozen=True, eq=False)
class Entries:
    """Keys with their vectors, the most frequent first."""

    keys: list[Key]
    vectors: Array
    counts: Array | None

    @cached_property
    def directions(self) -> Array:
        return set_lengths(np.array(self.vectors, np.float32), 1)

    def take(self, rows: Array) -> "Entries":
        counts = None if self.counts is None else self.counts[rows]
        keys = [self.keys[row] for row in rows.tolist()]
        return Entries(keys, np.asarray(self.vectors[rows], np.float32), counts)

    def sizes(self, extra_bytes: int | Array = 0) -> Array:
        """The bytes that each takes in a page."""
        names = np.array([text_bytes(str(key)) for key in self.keys], np.int64)
        return names + self.vectors.shape[1] + _OTHER_BYTES_PER_KEY + extra_bytes


@dataclass(frozen=True, eq=False)
class Contents:
    kind: str  # "words", "items" or "documents"
    mapped: Entries
    total: int  # how many keys the model could have put on the map
    is_term: Array | None = None
    unspaced_terms: Sequence[tuple[int, list[str]]] = ()  # a row and its words, as in Chinese
    contexts: Callable[[Array], Array] | None = None  # given the rows of each key's neighbours
    texts: Sequence[str] | None = None
    words: Entries | None = None  # to search documents with, and to name their regions


def text_bytes(text: str) -> int:
    return len(text.encode(errors="backslashreplace"))


def rows_with_vectors(vectors: Array) -> Array:
    """A row of zeros has no neighbours, and so no place on a map."""
    blocks = (vectors[rows] for rows in slices(len(vectors), 8_192))
    usable = [block.any(axis=1) & np.isfinite(block).all(axis=1) for block in blocks]
    return np.flatnonzero(np.concatenate([np.zeros(0, bool), *usable]))


def most_frequent_first(rows: Array, counts: Array | None) -> Array:
    return rows if counts is None else rows[np.argsort(-counts[rows].astype(float), kind="stable")]


def how_many_fit(sizes: Array, room: int) -> int:
    return int(np.searchsorted(np.cumsum(sizes), room, "right"))
