"""Any number of texts through an encoder, a batch to a thread, within the memory budget."""

from collections.abc import Iterator, Sized
from itertools import chain, islice
from typing import Any

from sumparts.arrays import Array
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.reading import Batch, Splitter, batches
from sumparts.documents.rows import allocate, release, with_room
from sumparts.resources import Resources
from sumparts.runtime.budget import Need

ENCODING = Need(purpose="to encode the documents")


def encode_all(
    texts: Any, encoder: DocumentEncoder, splitter: Splitter, resources: Resources
) -> Array:
    remaining = batches(texts)
    first = list(islice(remaining, 2))
    if len(first) == 1:
        return encoder.encode(splitter.numbered(first[0]))
    expected = len(texts) if isinstance(texts, Sized) else 0
    out = allocate(expected, encoder.table.shape[1], resources.budget)

    def with_places() -> Iterator[tuple[Batch, Array | None]]:
        """Where the number of texts is known, a thread writes straight to its rows of `out`."""
        stop = 0
        for batch in chain(first, remaining):
            start, stop = stop, stop + len(batch.texts)
            yield batch, out[start:stop] if stop <= expected else None

    def encode(task: tuple[Batch, Array | None]) -> Array:
        return encoder.encode(splitter.numbered(task[0]), task[1])

    done = 0
    with resources.pool(ENCODING) as pool:
        for rows in pool.map(encode, with_places()):
            start, done = done, done + len(rows)
            if done > expected:
                out = with_room(out, start, done, resources.budget)
                out[start:done] = rows
            release(out)
    return out[:done]
