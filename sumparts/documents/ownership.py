"""Which tokens only one document has, so that they can leave the model when it does."""

from dataclasses import dataclass, field

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.documents.collection import Block, Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import split_compounds
from sumparts.runtime.pool import Pool
from sumparts.text.hashing import HashedCounts, salted
from sumparts.text.keys import words_of


def _sightings(
    tokens: Array, collection: Collection, tags: list[Key], salt: int, pool: Pool
) -> tuple[Array, Array]:
    """For each hash in `tokens`, how many documents have it, and the hashed tag of one of them."""

    def find(block: Block) -> tuple[Array, Array]:
        texts = split_compounds(collection.texts(block))
        distinct = SparseRows.of_tokens(texts.rows, len(texts.words))
        places = HashedCounts(tokens).rows_of(salted(texts.words, salt))[distinct.ids]
        return places[places >= 0], distinct.row_numbers[places >= 0]

    counts, last = np.zeros(len(tokens), np.int64), np.zeros(len(tokens), np.int64)
    documents_of_tag = collection.documents_of_tag()
    found = pool.map(find, collection.blocks)
    for rows, (places, documents) in zip(collection.tag_rows(), found, strict=True):
        # Of a document's tags, the rarest is its own, and the others are labels.
        owners = np.repeat(np.arange(len(rows)), rows.lengths)
        rarest_first = rows.values[np.lexsort((documents_of_tag[rows.values], owners))]
        np.add.at(counts, places, 1)
        last[places] = rarest_first[rows.offsets[documents]]
    hashed, once = np.zeros(len(tokens), np.uint64), np.flatnonzero(counts == 1)
    hashed[once] = salted(words_of(tags[row] for row in last[once].tolist()), salt)
    return counts, hashed


@dataclass(frozen=True, eq=False)
class Ownership:
    """Salted hashes of tokens, in order, and of the tag of the one document that has each."""

    tokens: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    tags: Array = field(default_factory=lambda: np.zeros(0, np.uint64))

    @classmethod
    def of(cls, tokens: Array, collection: Collection, salt: int, pool: Pool) -> "Ownership":
        tokens = np.unique(tokens)
        counts, owners = _sightings(tokens, collection, collection.tags, salt, pool)
        return cls(tokens[counts == 1], owners[counts == 1])

    def after_adding(
        self, collection: Collection, tags: list[Key], replaced: list[Key], salt: int, pool: Pool
    ) -> tuple["Ownership", Array]:
        """What is still owned, and the tokens that only the `replaced` documents had."""
        counts, owners = _sightings(self.tokens, collection, tags, salt, pool)
        gone = (counts == 0) & np.isin(self.tags, salted(words_of(replaced), salt))
        kept = ~gone & ((counts == 0) | (owners == self.tags))
        return Ownership(self.tokens[kept], self.tags[kept]), self.tokens[gone]

    def after_removing(self, tags: list[Key], salt: int) -> tuple["Ownership", Array]:
        """What is still owned, and the tokens that only those documents had."""
        gone = np.isin(self.tags, salted(words_of(tags), salt))
        return Ownership(self.tokens[~gone], self.tags[~gone]), self.tokens[gone]
