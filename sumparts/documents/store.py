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
from sumparts.documents.vectors import ATTRIBUTES, DocumentVectors
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.guard import publishing
from sumparts.runtime.pool import Pool
from sumparts.text.counted_lines import is_earlier_text

_SCATTERED_ROWS = 256  # at a time, since each may bring many pages of a file into memory

_forks: list[None] = []  # one for each, in the parent and in the child
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=lambda: _forks.append(None))


def _scattered(rows: int, *arrays: Array) -> Iterator[slice]:
    for part in slices(rows, _SCATTERED_ROWS):
        yield part
        for array in arrays:
            release(array)


@dataclass(frozen=True)
class TaggedRows:
    tags: list[Key]
    vectors: Array
    attributes: dict[str, Array]


def encode_by_tag(
    read: Collection, tags: list[Key], encoder: DocumentEncoder, pool: Pool, budget: MemoryBudget
) -> TaggedRows:
    """The mean of each tag's documents, at unit length."""

    def encode(block: Block) -> Array:
        return encoder.encode(read.texts(block))

    if len(tags) > _SCATTERED_ROWS:
        need = Need(len(tags) * BYTES_PER_TAG, purpose=f"for {len(tags):,} tags")
        budget.grant(need, pool.workers)
    order = read.row_order()
    places, out = np.argsort(order), allocate(len(tags), encoder.table.shape[1], budget)
    with pool.bar("encoding", len(read), " documents") as bar:
        encoded = pool.map(encode, read.blocks, pool.workers + 1)
        for tag_rows, vectors in zip(read.tag_rows(), encoded, strict=True):
            if not read.is_tagged:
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
    counts, lengths = read.documents_of_tag()[order], np.ones(len(tags), np.float32)
    for part in blocks(out):
        shared = counts[part] > 1  # scaling the others again would change their last bits
        sums = np.array(out[part][shared])
        lengths[part][shared] = row_lengths(sums)
        out[part][shared] = set_lengths(sums, 1)
    values = counts.astype(np.int32), lengths, read.checksums(encoder.salt)[order]
    attributes = dict(zip(ATTRIBUTES, values, strict=True))
    return TaggedRows([tags[row] for row in order.tolist()], out, attributes)


def has_all(read: Collection, dv: DocumentVectors, salt: int) -> bool:
    """Whether each stored document is among those read. Older files have no checksums."""
    stored = dv.attribute("checksum")
    return (
        len(read.tags) >= len(dv) and np.isin(stored[stored > 0], read.checksums(salt)).all().item()
    )


def recognise(dv: DocumentVectors, checksums: Array, tokens: int) -> list[Key]:
    """Tags for documents that have none: those that they are stored under, or else new ones."""
    stored, waiting = dv.attribute("checksum"), defaultdict[int, list[Key]](list)
    for row in np.flatnonzero(np.isin(stored, checksums))[::-1].tolist():
        waiting[int(stored[row])].append(dv.index_to_key[row])
    found = [waiting[c].pop() if waiting.get(c) else None for c in checksums.tolist()]
    new = iter(dv.new_numbers(len(found)))
    # A few that repeat earlier ones, as blank ones do, are new documents all the same.
    are_most = 2 * (len(found) - found.count(None)) > min(len(found), len(stored))
    distinct, counts = np.unique(stored, return_counts=True)
    again, size = np.isin(distinct[counts == 1], checksums).sum(), np.array(len(found))
    if not (are_most or is_earlier_text(again, size, counts, tokens / len(found))):
        return list(new)
    return [next(new) if tag is None else tag for tag in found]


def blend(dv: DocumentVectors, new: TaggedRows, read: Collection, salt: int) -> list[Key]:
    """Add to `new` the earlier documents of its labels, and return the tags that it replaces.

    Where most tags have one document, another for such a tag is that document, edited.
    """
    old = {name: dv.attribute(name) for name in ATTRIBUTES}
    rows = np.array([dv.key_to_index.get(tag, -1) for tag in new.tags], np.int64)
    known = np.flatnonzero(rows >= 0)
    known = known[old["checksum"][rows[known]] != new.attributes["checksum"][known]]
    is_single = old["doc_count"] <= 1
    is_edit = is_single[rows[known]] & (new.attributes["doc_count"][known] == 1)
    is_edit &= 2 * is_single.sum() > len(dv)
    edited, known = [new.tags[row] for row in known[is_edit].tolist()], known[~is_edit]
    if len(known):  # a label that comes with its earlier documents has them in `new` already
        earlier = old["doc_count"][rows[known]], old["checksum"][rows[known]]
        known = known[~read.has_run(read.row_order()[known], *earlier, salt)]
    for part in _scattered(len(known), new.vectors, dv.vectors):
        ours, theirs = known[part], rows[known[part]]
        sums = dv.vectors[theirs] * old["sum_length"][theirs, None].clip(1)
        sums += new.vectors[ours] * new.attributes["sum_length"][ours, None]
        new.attributes["sum_length"][ours] = row_lengths(sums)
        new.vectors[ours] = set_lengths(np.array(sums, np.float32), 1)
        for name in ("doc_count", "checksum"):
            new.attributes[name][ours] += old[name][theirs]
    return edited


@contextmanager
def putting(
    dv: DocumentVectors, new: TaggedRows, budget: MemoryBudget, *owners: object
) -> Iterator[None]:
    """Store the rows, replacing any with their tags, in one step with a change of `owners`."""
    old, added = dv.vectors, [tag for tag in new.tags if tag not in dv.key_to_index]
    before, after = len(dv), len(dv) + len(added)
    row_of = dict(zip(added, range(before, after), strict=True))
    rows = np.array([row_of.get(tag, dv.key_to_index.get(tag)) for tag in new.tags], np.int64)
    attributes = {name: dv.attribute(name, len(added)) for name in ATTRIBUTES | dv.expandos}
    for name, values in new.attributes.items():
        attributes[name][rows] = values
    next_tag = max([dv.next_tag, *(tag + 1 for tag in added if isinstance(tag, int))])

    # Rows that came from elsewhere are not written to, nor is a file that a forked process maps.
    buffer, filled, forks = dv.room or (old, None, 0)
    may_write = old is filled and (forks == len(_forks) or not isinstance(buffer, np.memmap))
    # Queries may be reading the rows to be replaced, so a few wait and many go into a copy.
    in_place = may_write and (rows < before).sum() <= _SCATTERED_ROWS
    later, now = (np.flatnonzero(((rows < before) & in_place) == waits) for waits in (True, False))
    if not before:
        buffer = new.vectors
    else:
        buffer = (
            with_room(buffer, before, after, budget) if in_place else copied(old, after, budget)
        )
        for part in _scattered(len(now), new.vectors, buffer):
            buffer[rows[now[part]]] = new.vectors[now[part]]
    replaced = buffer[rows[later]]
    try:
        with publishing(*owners, dv):
            yield
            buffer[rows[later]] = new.vectors[later]
            dv.key_to_index.update(row_of)
            dv.index_to_key.extend(added)
            dv.vectors, dv.expandos = buffer[:after], attributes
            dv.next_index, dv.next_tag, dv.room = after, next_tag, (buffer, dv.vectors, len(_forks))
    except BaseException:
        if dv.vectors is old:  # publishing put back the attributes, and not what is in them
            with publishing(dv):
                buffer[rows[later]] = replaced
                del dv.index_to_key[before:]
                for tag in added:
                    dv.key_to_index.pop(tag, None)
        raise


def without(dv: DocumentVectors, tags: list[Key], budget: MemoryBudget) -> DocumentVectors:
    if missing := [tag for tag in tags if tag not in dv.key_to_index]:
        raise KeyError(f"No document has the tag {missing[0]!r}, so none was removed.")
    kept = np.delete(np.arange(len(dv)), [dv.key_to_index[tag] for tag in tags])
    vectors = allocate(len(kept), dv.vector_size, budget)
    for rows in blocks(vectors):
        vectors[rows] = dv.vectors[kept[rows]]
        release(dv.vectors)
    attributes = {name: dv.attribute(name)[kept] for name in dv.expandos}
    keys = [dv.index_to_key[row] for row in kept.tolist()]
    return DocumentVectors.of(keys, vectors, attributes, dv.next_tag)
