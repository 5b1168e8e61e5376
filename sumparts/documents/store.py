"""How documents enter and leave `dv`. Each change is made whole, or not at all."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array, Key, set_lengths, slices
from sumparts.documents.collection import BYTES_PER_TAG, Block, Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.rows import allocate, blocks, copied, release, with_room
from sumparts.documents.sums import SparseRows, row_lengths
from sumparts.documents.vectors import DocumentVectors
from sumparts.queries.filling import fill
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.guard import publishing
from sumparts.runtime.pool import Pool

# What `dv` knows of a tag: how many documents it has, the length of the sum of their vectors, and
# a checksum of their tokens, by which `train` knows them again.
ATTRIBUTES = {"doc_count": np.int32, "sum_length": np.float32, "checksum": np.uint64}
_SCATTERED_ROWS = 256  # at a time, since each may bring many pages of a file into memory

_forks: list[None] = []  # one for each, in the parent and in the child
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lambda: _forks.append(None))


@dataclass(frozen=True)
class TaggedRows:
    tags: list[Key]
    vectors: Array
    attributes: dict[str, Array]


def row_order(collection: Collection, tags: list[Key]) -> Array:
    """As in Doc2Vec, numbers come first and in order, so that row i is document i."""
    if collection.tags is None or collection.from_index:
        return np.arange(len(tags))
    numbers = sorted((tag, row) for row, tag in enumerate(tags) if isinstance(tag, int))
    names = [row for row, tag in enumerate(tags) if not isinstance(tag, int)]
    return np.array([row for _, row in numbers] + names, np.int64)


def encode_by_tag(
    collection: Collection,
    tags: list[Key],
    encoder: DocumentEncoder,
    pool: Pool,
    budget: MemoryBudget,
) -> TaggedRows:
    """The mean of each tag's documents, at unit length."""

    def encode(block: Block) -> Array:
        return encoder.encode(collection.texts(block))

    if len(tags) > _SCATTERED_ROWS:
        need = Need(len(tags) * BYTES_PER_TAG, purpose=f"for {len(tags):,} tags")
        budget.grant(need, pool.workers)
    order = row_order(collection, tags)
    places, out = np.argsort(order), allocate(len(tags), encoder.table.shape[1], budget)
    with pool.bar("encoding", len(collection), " documents") as bar:
        encoded = pool.map(encode, collection.blocks, pool.workers + 1)
        for tag_rows, vectors in zip(collection.tag_rows(), encoded, strict=True):
            if collection.tags is None:
                out[tag_rows.values[0] : tag_rows.values[-1] + 1] = vectors
            else:
                rows, ids = np.unique(places[tag_rows.values], return_inverse=True)
                ones = np.ones(len(ids), np.float32)
                by_document = SparseRows(ones, ids.astype(np.int32), tag_rows.offsets, len(rows))
                sums = by_document.transposed().times(vectors)
                for part in _scattered(len(rows), out):
                    out[rows[part]] += sums[part]
            release(out)
            bar.update(len(vectors))
    counts, lengths = collection.documents_of_tag()[order], np.ones(len(tags), np.float32)
    for part in blocks(out):
        shared = counts[part] > 1  # scaling the others again would change their last bits
        sums = np.array(out[part][shared])
        lengths[part][shared] = row_lengths(sums)
        out[part][shared] = set_lengths(sums, 1)
    values = counts.astype(np.int32), lengths, collection.checksums(encoder.salt)[order]
    attributes = dict(zip(ATTRIBUTES, values, strict=True))
    return TaggedRows([tags[row] for row in order.tolist()], out, attributes)


def _scattered(rows: int, *arrays: Array) -> Iterator[slice]:
    for part in slices(rows, _SCATTERED_ROWS):
        yield part
        for array in arrays:
            release(array)


class DocumentStore:
    """`dv`, with room behind its rows, so that adding a few documents doesn't copy them all."""

    _buffer: Array | None = None  # which `dv.vectors` is the start of, if it may be written to
    _filled: Array | None = None
    _forks_seen = 0

    def __init__(self, size: int) -> None:
        self.dv = DocumentVectors(size)

    def draft(self) -> "DocumentStore":
        """A store with the same documents, whose changes leave this one alone."""
        other = DocumentStore(self.dv.vector_size)
        fill(other.dv, self.dv.index_to_key, self.dv.vectors, dict(self.dv.expandos))
        other.dv.next_tag, other.dv.words = self.dv.next_tag, self.dv.words
        return other

    def adopt(self, draft: "DocumentStore") -> None:
        """Take its documents. `dv` stays the same object, since users hold on to it."""
        with publishing(self, self.dv):
            self.dv.__dict__.update(vars(draft.dv))
            self._buffer, self._filled = draft._buffer, draft._filled
            self._forks_seen = draft._forks_seen

    def attribute(self, name: str, length: int) -> Array:
        """A copy, with zeros for the rows that have no value."""
        old = self.dv.expandos.get(name, np.zeros(0, ATTRIBUTES.get(name)))[:length]
        return np.concatenate([old, np.zeros(length - len(old), old.dtype)])

    def new_numbers(self, count: int) -> list[Key]:
        return list(range(self.dv.next_tag, self.dv.next_tag + count))

    def recognise(self, checksums: Array) -> list[Key]:
        """Tags for documents that have none: those that they are stored under, or else new ones."""
        stored = self.attribute("checksum", len(self.dv))
        waiting: defaultdict[int, list[Key]] = defaultdict(list)
        for row in np.flatnonzero(np.isin(stored, checksums))[::-1].tolist():
            waiting[int(stored[row])].append(self.dv.index_to_key[row])
        found = [waiting[c].pop() if waiting.get(c) else None for c in checksums.tolist()]
        new = iter(self.new_numbers(len(found)))
        # A few that repeat earlier ones, as blank ones do, are new documents all the same.
        if 2 * (len(found) - found.count(None)) <= min(len(found), len(stored)):
            return list(new)
        return [next(new) if tag is None else tag for tag in found]

    def blend(self, new: TaggedRows) -> None:
        """Add to `new` the earlier documents of its tags, unless it has those very documents."""
        dv = self.dv
        old = {name: self.attribute(name, len(dv)) for name in ATTRIBUTES}
        rows = np.array([dv.key_to_index.get(tag, -1) for tag in new.tags], np.int64)
        known = np.flatnonzero(rows >= 0)
        known = known[old["checksum"][rows[known]] != new.attributes["checksum"][known]]
        for part in _scattered(len(known), new.vectors, dv.vectors):
            ours, theirs = known[part], rows[known[part]]
            sums = dv.vectors[theirs] * old["sum_length"][theirs, None].clip(1)
            sums += new.vectors[ours] * new.attributes["sum_length"][ours, None]
            new.attributes["sum_length"][ours] = row_lengths(sums)
            new.vectors[ours] = set_lengths(np.array(sums, np.float32), 1)
            for name in ("doc_count", "checksum"):
                new.attributes[name][ours] += old[name][theirs]

    def put(self, new: TaggedRows, budget: MemoryBudget) -> None:
        with self.putting(new, budget):
            pass

    @contextmanager
    def putting(self, new: TaggedRows, budget: MemoryBudget, *owners: object) -> Iterator[None]:
        """Store the rows, replacing any with their tags, in one step with a change of `owners`."""
        dv, old = self.dv, self.dv.vectors
        added = [tag for tag in new.tags if tag not in dv.key_to_index]
        before, after = len(dv), len(dv) + len(added)
        row_of = dict(zip(added, range(before, after), strict=True))
        rows = np.array([row_of.get(tag, dv.key_to_index.get(tag)) for tag in new.tags], np.int64)
        attributes = {name: self.attribute(name, after) for name in ATTRIBUTES | dv.expandos}
        for name, values in new.attributes.items():
            attributes[name][rows] = values
        numbers = (tag + 1 for tag in added if isinstance(tag, int))
        next_tag = max(dv.next_tag, max(numbers, default=0))

        # Queries may be reading the rows to be replaced, so a few wait and many go into a copy.
        replacing = rows < before
        in_place = self._may_write() and replacing.sum() <= _SCATTERED_ROWS
        later = np.flatnonzero(replacing & in_place)
        if not before:
            buffer = new.vectors
        else:
            buffer = self._buffer if in_place and self._buffer is not None else old
            buffer = (with_room if in_place else copied)(buffer, before, after, budget)
            now = np.flatnonzero(~(replacing & in_place))
            for part in _scattered(len(now), new.vectors, buffer):
                buffer[rows[now[part]]] = new.vectors[now[part]]
        replaced = buffer[rows[later]]
        try:
            with publishing(*owners, self, dv):
                yield
                if len(later):
                    buffer[rows[later]] = new.vectors[later]
                dv.key_to_index.update(row_of)
                dv.index_to_key.extend(added)
                self._buffer, self._filled, self._forks_seen = buffer, buffer[:after], len(_forks)
                dv.vectors, dv.expandos = self._filled, attributes
                dv.next_index, dv.next_tag = after, next_tag
        except BaseException:
            if dv.vectors is old:  # publishing put back the attributes, and not what is in them
                with publishing(dv):
                    buffer[rows[later]] = replaced
                    del dv.index_to_key[before:]
                    for tag in added:
                        dv.key_to_index.pop(tag, None)
            raise

    def _may_write(self) -> bool:
        """Not to rows that came from elsewhere, nor to a file that a forked process maps too."""
        is_shared = isinstance(self._buffer, np.memmap) and self._forks_seen != len(_forks)
        return self.dv.vectors is self._filled and not is_shared

    def without(self, tags: list[Key], budget: MemoryBudget) -> "DocumentStore":
        dv, other = self.dv, DocumentStore(self.dv.vector_size)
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
        attributes = {name: self.attribute(name, len(dv))[kept] for name in dv.expandos}
        other.dv.next_tag = dv.next_tag
        fill(other.dv, [dv.index_to_key[row] for row in np.flatnonzero(kept)], vectors, attributes)
        return other
