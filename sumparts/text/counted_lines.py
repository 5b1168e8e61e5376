"""Knowing single lines again, in a text that was edited, sorted, cut or joined to another.

Stock replies and popular baskets come every day, so a repeated line proves nothing by itself. A
file is earlier text again if it has far more lines that were counted just once than chance gives.
"""

from dataclasses import dataclass, field

import numpy as np

from sumparts.arrays import Array
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.hashing import HashedCounts, salted

LINES_THAT_TELL = 10
SHARE_THAT_TELLS = 0.05
_TOKENS_THAT_TELL = 40  # in fewer lines than that
_LONG_LINE = 20  # tokens, which don't come again by chance
_TIMES_CHANCE = 3


def is_earlier_text(again: Array, lines: Array, counts: Array, tokens_per_line: float) -> Array:
    """For files of so many `lines`, of which so many come `again` after being counted once.

    `counts` says how often each earlier line was counted.
    """
    once, twice = (np.count_nonzero(counts == times) for times in (1, 2))
    by_chance = lines * 2 * twice / max(1, counts.sum())  # as Good and Turing estimate it
    is_no_chance = again > (once + 1) * -np.expm1(-_TIMES_CHANCE * by_chance / max(1, once))
    is_most = 2 * again >= np.minimum(lines, once)
    are_many = (again >= LINES_THAT_TELL) & (is_most | (again >= SHARE_THAT_TELLS * lines))
    are_long = is_most & (again > 1) & (again * tokens_per_line >= _TOKENS_THAT_TELL)
    return (are_many | are_long) & (is_no_chance | (tokens_per_line >= _LONG_LINE))


@dataclass(frozen=True, eq=False)
class CountedLines:
    """How often each line was counted. Of a large text, only a `share` of the lines is noted:
    those with the lowest salted hashes, so that a line is noted wherever it stands, or never."""

    hashed: HashedCounts = field(default_factory=HashedCounts)
    share: float = 1.0

    def plus(self, text: EncodedCorpus, salt: int, most: float) -> "CountedLines":
        """With those of `text`, and about `most` in all."""
        total = len(self.hashed) / self.share + sum(map(len, text.sentence_hashes))
        share = min(self.share, most / max(1, total))
        kept = slice(int(self.hashed.hashes.searchsorted(_highest(share), "right")))
        hashes, counts = self.hashed.hashes[kept], self.hashed.counts[kept].copy()
        new, copies = np.unique(_noted(text, salt, share)[1], return_counts=True)
        # Merged, since sorting all of them again would slow a small update.
        is_known = (rows := HashedCounts(hashes, counts).rows_of(new)) >= 0
        counts[rows[is_known]] += copies[is_known]
        new, copies = new[~is_known], copies[~is_known]
        places = hashes.searchsorted(new)
        merged = HashedCounts(np.insert(hashes, places, new), np.insert(counts, places, copies))
        return CountedLines(merged, share)

    def found_in(self, text: EncodedCorpus, salt: int, starts: Array, is_new: Array) -> Array:
        """The places of noted lines that pass for new, in those files that are earlier text again.

        A line is old as many times in a file as it was counted. The files begin at `starts`.
        """
        lines = np.add.reduceat(is_new, starts, dtype=np.int64)
        wanted = np.repeat(lines > 0, np.diff(starts, append=len(is_new)))
        places, hashes = _noted(text, salt, self.share, wanted)
        rows = self.hashed.rows_of(hashes)
        places, rows = places[rows >= 0], rows[rows >= 0]
        files, counted = starts.searchsorted(places, "right") - 1, self.hashed.counts[rows]
        is_old = (_earlier_copies(files * len(self.hashed) + rows) < counted) & is_new[places]
        again = np.bincount(files[is_old & (counted == 1)], minlength=len(starts))
        length = text.tokens / len(is_new)
        is_earlier = is_earlier_text(again, lines * self.share, self.hashed.counts, length)
        return places[is_old & is_earlier[files]]


def _highest(share: float) -> np.uint64:
    return np.uint64(min(int(share * 2**64), 2**64 - 1))


def _noted(
    text: EncodedCorpus, salt: int, share: float, wanted: Array | None = None
) -> tuple[Array, Array]:
    """The places and the salted hashes of the `wanted` lines that are in the share."""
    places, found, first = [np.zeros(0, np.int64)], [np.zeros(0, np.uint64)], 0
    for part in text.sentence_hashes:
        here = np.arange(len(part))
        if len(here := here if wanted is None else here[wanted[first : first + len(part)]]):
            is_noted = (hashes := salted(part.read()[here], salt)) <= _highest(share)
            places.append(first + here[is_noted])
            found.append(hashes[is_noted])
        first += len(part)
    return np.concatenate(places), np.concatenate(found)


def _earlier_copies(values: Array) -> Array:
    order, copies = np.argsort(values, kind="stable"), np.empty(len(values), np.int64)
    copies[order] = np.arange(len(values)) - values[order].searchsorted(values[order])
    return copies
