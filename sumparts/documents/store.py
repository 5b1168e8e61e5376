"""The documents' vectors by tag."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gensim.matutils import argsort
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key, set_lengths, slices
from sumparts.documents.collection import BYTES_PER_TAG, Block, Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.rows import allocate, blocks, release, with_room
from sumparts.documents.sums import SparseRows, row_lengths
from sumparts.queries.filling import fill
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool

_SCATTERED_ROWS = 256  # at a time, since each may bring many pages of a file into memory


class DocumentVectors(KeyedVectors):
    """gensim's `KeyedVectors`, which allows for removed tags and for empty documents."""

    norms: Any
    next_tag = 0  # past every integer that has been a tag

    def get_index(self, key: Any, default: int | None = None) -> int:
        """gensim takes an unknown integer as a position, which would be another document."""
        if key in self.key_to_index or not self.next_tag:
            return super().get_index(key, default)
        if default is None:
            raise KeyError(f"No document has the tag {key!r}.")
        return default

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        """A copy, since the document may be replaced."""
        return np.array(super().get_vector(key, norm))

    def fill_norms(self, force: bool = False) -> None:
        """An empty document's cosines are 0, not NaN."""
        if self.norms is None or force:
            self.norms = np.ones(len(self), np.float32)
            for rows in blocks(self.vectors):
                lengths = row_lengths(self.vectors[rows])
                self.norms[rows] = np.where(lengths > 0, lengths, 1)


def _vectors_by_tag(
    collection: Collection, places: Array, encoder: DocumentEncoder, pool: Pool, out: Array
) -> None:
    """Add each document to its tags' `places` in `out`, and make means of the sums."""

    def encode(block: Block) -> tuple[Block, Array]:
        return block, encoder.encode(collection.texts(block))

    counts, done = np.zeros(len(out), np.int64), 0
    with pool.bar("encoding", len(collection), " documents") as bar:
        for block, vectors in pool.map(encode, collection.blocks, pool.workers + 1):
            if (tags := block.tag_rows) is None:
                out[done : done + len(vectors)] = vectors
            else:
                rows, ids = np.unique(places[tags.values], return_inverse=True)
                ones = np.ones(len(ids), np.float32)
                by_tag = SparseRows(
                    ones, ids.astype(np.int32), tags.offsets, len(rows)
                ).transposed()
                sums = by_tag.times(vectors)
                for part in _scattered(len(rows), out):
                    out[rows[part]] += sums[part]
                counts[rows] += np.diff(by_tag.offsets)
            release(out)
            done += len(vectors)
            bar.update(len(vectors))
    for part in blocks(out):
        shared = counts[part] > 1  # scaling the others again would change their last bits
        out[part][shared] = set_lengths(np.array(out[part][shared]), 1)


def _scattered(rows: int, *arrays: Array) -> Iterator[slice]:
    for part in slices(rows, _SCATTERED_ROWS):
        yield part
        for array in arrays:
            release(array)


class DocumentStore:
    """`dv`, with room behind its rows, so that adding a few documents doesn't copy them all."""

    def __init__(self, size: int) -> None:
        self.dv = DocumentVectors(size)
        self._buffer = self._filled = self.dv.vectors

    def add(
        self, collection: Collection, encoder: DocumentEncoder, pool: Pool, budget: MemoryBudget
    ) -> list[Key]:
        """Nothing changes until all the documents are encoded. Returns their tags."""
        dv, tags = self.dv, collection.tags
        count = len(collection if tags is None else tags)
        if count > _SCATTERED_ROWS:
            budget.grant(Need(count * BYTES_PER_TAG, purpose=f"for {count:,} tags"), pool.workers)
        places = np.arange(count)
        if tags is None:
            tags = list(range(dv.next_tag, dv.next_tag + count))
        elif all(isinstance(tag, int) for tag in tags):
            # As in Doc2Vec, row i is then document i, in whatever order they came.
            places[sorted(range(count), key=tags.__getitem__)] = np.arange(count)
            tags = sorted(tags)
        vectors = allocate(count, dv.vector_size, budget)
        _vectors_by_tag(collection, places, encoder, pool, vectors)
        if len(dv):
            self._merge(tags, vectors, budget)
        else:
            fill(dv, tags, vectors, {})
        numbers = (tag + 1 for tag in tags if isinstance(tag, int))
        dv.next_tag = max(dv.next_tag, max(numbers, default=0))
        return tags

    def _merge(self, tags: list[Key], vectors: Array, budget: MemoryBudget) -> None:
        dv = self.dv
        new = [tag for tag in tags if tag not in dv.key_to_index]
        before, after = len(dv), len(dv) + len(new)
        buffer = self._buffer if dv.vectors is self._filled else dv.vectors
        buffer = with_room(buffer, before, after, budget)
        dv.key_to_index.update(zip(new, range(before, after), strict=True))
        dv.index_to_key += new
        self._buffer, self._filled = buffer, buffer[:after]
        dv.vectors, dv.next_index, dv.norms = self._filled, after, None
        dv.allocate_vecattrs()
        rows = np.array([dv.key_to_index[tag] for tag in tags], np.int64)
        for part in _scattered(len(rows), vectors, buffer):
            buffer[rows[part]] = vectors[part]

    def remove(self, tags: list[Key], budget: MemoryBudget) -> None:
        dv = self.dv
        if missing := [tag for tag in tags if tag not in dv.key_to_index]:
            raise KeyError(f"No document has the tag {missing[0]!r}, so none was removed.")
        kept = np.ones(len(dv), bool)
        kept[[dv.key_to_index[tag] for tag in tags]] = False
        vectors, done = allocate(int(kept.sum()), dv.vector_size, budget), 0
        for rows in blocks(dv.vectors):
            block = dv.vectors[rows][kept[rows]]
            vectors[done : done + len(block)] = block
            done += len(block)
            release(vectors)
        attributes = {name: values[kept] for name, values in dv.expandos.items()}
        fill(dv, [dv.index_to_key[row] for row in np.flatnonzero(kept)], vectors, attributes)
        self._buffer = self._filled = vectors

    def nearest(self, unit: Array, topn: int) -> list[tuple[Key, float]]:
        dv = self.dv
        cosines = np.empty(len(dv), np.float32)
        for rows in blocks(dv.vectors):
            cosines[rows] = dv.vectors[rows] @ unit
        best = sorted(argsort(cosines, topn, reverse=True), key=lambda row: (-cosines[row], row))
        return [(dv.index_to_key[row], float(cosines[row])) for row in best]
