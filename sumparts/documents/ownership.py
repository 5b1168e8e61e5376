"""Which documents have each token, so that it can leave the model with the last of them."""

from dataclasses import dataclass, field

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.documents.collection import Block, Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import split_compounds
from sumparts.runtime.pool import Pool
from sumparts.text.hashing import HashedCounts, salted
from sumparts.text.keys import words_of

MOST_HOLDERS = 8  # a full list would give away each document's words, and would be large


@dataclass(frozen=True, eq=False)
class Ownership:
    """Salted hashes of tokens, in order, and for each of the tags of documents that have it."""

    tokens: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    holders: Array = field(default_factory=lambda: np.zeros((0, MOST_HOLDERS), np.uint64))
    is_sample: Array = field(default_factory=lambda: np.zeros(0, bool))  # if more have had it

    @classmethod
    def of(cls, tokens: Array, read: Collection, salt: int, pool: Pool) -> "Ownership":
        tokens = np.unique(tokens)
        holders = np.zeros((len(tokens), MOST_HOLDERS), np.uint64)
        ownership = cls(tokens, holders, np.zeros(len(tokens), bool))
        ownership._record(read, read.tags, salt, pool, again=False)
        return ownership

    @property
    def private(self) -> Array:
        """The tokens that only one document has."""
        return self.tokens[(np.count_nonzero(self.holders, axis=1) < 2) & ~self.is_sample]

    def absent_from(self, tags: Array) -> Array:
        """The tokens that no document with one of those hashed tags can have."""
        return self.tokens[~self._held_by(tags).any(axis=1) & ~self.is_sample]

    def _held_by(self, tags: Array) -> Array:
        """For each holder, whether it is one of those hashed tags."""
        places = HashedCounts(np.unique(tags)).rows_of(self.holders.ravel())
        return places.reshape(self.holders.shape) >= 0

    def after(
        self, removed: list[Key], read: Collection | None, tags: list[Key], salt: int, pool: Pool
    ) -> tuple["Ownership", "Ownership"]:
        """Once some documents have gone and others have come: what is held, and what no longer."""
        new = Ownership(self.tokens, self.holders.copy(), self.is_sample.copy())
        emptied = np.zeros(0, np.int64)
        if removed:
            emptied, slots = np.nonzero(self._held_by(salted(words_of(removed), salt)))
            new.holders[emptied, slots] = 0
        if read is not None:
            new._record(read, tags, salt, pool, again=True)
        lost = np.unique(emptied[~new.holders[emptied].any(axis=1)])
        kept = np.delete(np.arange(len(new.tokens)), lost) if len(lost) else slice(None)
        return new._part(kept), new._part(lost)

    def _part(self, rows: Array | slice) -> "Ownership":
        return Ownership(self.tokens[rows], self.holders[rows], self.is_sample[rows])

    def _record(
        self, read: Collection, tags: list[Key], salt: int, pool: Pool, again: bool
    ) -> None:
        """With `again`, a tag that is listed for a token is not listed twice."""

        def find(block: Block) -> tuple[Array, Array]:
            texts = split_compounds(read.texts(block))
            distinct = SparseRows.of_tokens(texts.rows, len(texts.words))
            places = HashedCounts(self.tokens).rows_of(salted(texts.words, salt))[distinct.ids]
            return places[places >= 0], distinct.row_numbers[places >= 0]

        documents_of_tag, hashed = read.documents_of_tag(), salted(words_of(tags), salt)
        found = pool.map(find, read.blocks)
        for rows, (places, documents) in zip(read.tag_rows(), found, strict=True):
            # Of a document's tags, the rarest is its own, and the others are labels.
            owners = np.repeat(np.arange(len(rows)), rows.lengths)
            rarest_first = rows.values[np.lexsort((documents_of_tag[rows.values], owners))]
            holders = hashed[rarest_first[rows.offsets[documents]]]
            if again:
                is_new = (self.holders[places] != holders[:, None]).all(axis=1)
                places, holders = places[is_new], holders[is_new]
            self._add(places, holders)

    def _add(self, places: Array, holders: Array) -> None:
        """A random few stay, or removing the oldest documents would empty every list."""
        touched = np.flatnonzero(np.bincount(places))
        rows, slots = np.nonzero(self.holders[touched])
        holders = np.append(self.holders[touched[rows], slots], holders)
        places = np.append(touched[rows], places)
        chance = salted(holders ^ self.tokens[places], 0) >> np.uint64(32)
        order = np.argsort(places.astype(np.uint64) << np.uint64(32) | chance)
        places, holders = places[order], holders[order]
        slots = np.arange(len(places)) - np.searchsorted(places, places)
        fits = slots < MOST_HOLDERS
        self.holders[touched] = 0
        self.holders[places[fits], slots[fits]] = holders[fits]
        self.is_sample[places[~fits]] = True
