"""The array shapes that the steps pass to each other."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sumparts import _fast

Array = NDArray[Any]
Key = str | int
PathLike = str | os.PathLike[str]

BREAK = -1  # the id that ends a sentence
UNKNOWN = -2  # the id of a word outside the vocabulary


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def set_lengths(vectors: Array, lengths: Array | float) -> Array:
    """Scale float32 rows in place, and return them. A row of zeros stays so."""
    wanted = np.full(len(vectors), lengths, np.float32)
    _fast.scale_rows(vectors, wanted, np.empty_like(wanted))
    return vectors


def most_first(counts: Array) -> Array:
    """A stable order by falling count. NumPy sorts 16 bits far faster, and few counts have more."""
    order = np.argsort(~counts.clip(max=0xFFFF).astype(np.uint16), kind="stable")
    large = order[: np.count_nonzero(counts >= 0xFFFF)]
    large[:] = large[np.argsort(-counts[large], kind="stable")]
    return order


def are_offsets(offsets: Array, total: int) -> bool:
    """Whether `offsets` cut `total` items into runs."""
    return bool(
        offsets.dtype == np.int64
        and offsets.ndim == 1
        and len(offsets)
        and offsets[0] == 0
        and offsets[-1] == total
        and (offsets[1:] >= offsets[:-1]).all()
    )


def byte_spans(values: Array, starts: Array, stops: Array) -> tuple[Array, Array, Array]:
    """Runs of `values` in the form that a `Table` takes."""
    return values.view(np.uint8), starts * values.itemsize, stops * values.itemsize


@dataclass(frozen=True, eq=False)
class Ragged:
    """Rows of different lengths: words as UTF-8 bytes, or phrases as word ids."""

    values: Array
    offsets: Array

    @classmethod
    def of_bytes(cls, strings: Iterable[bytes]) -> "Ragged":
        strings = list(strings)
        return cls(np.frombuffer(b"".join(strings), np.uint8), offsets_of(list(map(len, strings))))

    @classmethod
    def of_ids(cls, rows: Sequence[Sequence[int]]) -> "Ragged":
        ids = np.array([word for row in rows for word in row], np.int32)
        return cls(ids, offsets_of(list(map(len, rows))))

    @classmethod
    def of_table(cls, table: _fast.Table, dtype: type = np.uint8) -> tuple["Ragged", Array]:
        """A table's rows and their counts."""
        data, offsets, counts = table.contents()
        return cls(data.view(dtype), offsets // np.dtype(dtype).itemsize), counts

    @classmethod
    def joined(cls, parts: Sequence["Ragged"]) -> "Ragged":
        lengths = np.concatenate([part.lengths for part in parts])
        return cls(np.concatenate([part.values for part in parts]), offsets_of(lengths))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.offsets.nbytes

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    @property
    def spans(self) -> tuple[Array, Array, Array]:
        return byte_spans(self.values, self.offsets[:-1], self.offsets[1:])

    def part(self, rows: slice) -> "Ragged":
        """Consecutive rows, whose values are not copied."""
        offsets = self.offsets[rows.start : rows.stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: Array) -> "Ragged":
        spans = byte_spans(self.values, self.offsets[rows], self.offsets[rows + 1])
        data, offsets = _fast.gather(*spans)
        return Ragged(data.view(self.values.dtype), offsets // self.values.itemsize)

    def any(self, flags: Array) -> Array:
        """For each row, whether any of its values' flags is set."""
        rows = np.zeros(len(self), bool)
        rows[np.searchsorted(self.offsets, np.flatnonzero(flags), "right") - 1] = True
        return rows

    def hashes(self) -> Array:
        return _fast.hash_strings(self.values.view(np.uint8), self.offsets * self.values.itemsize)

    def table(self) -> _fast.Table:
        """A table in which distinct rows keep their numbers."""
        table = _fast.Table()
        table.add(*self.spans, np.zeros(len(self), np.int64))
        return table

    def strings(self) -> list[bytes]:
        data = self.values.tobytes()
        return [data[start:stop] for start, stop in pairwise(self.offsets.tolist())]
