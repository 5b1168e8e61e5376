"""Rows in a few bits for each number, which is what keeps a large model's file small.

A rounded row is whole multiples of its own step, and Huffman's code stores the multiples. Rounding
it again changes nothing, so a model whose rows were rounded in training is saved without loss.
"""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array, slices
from sumparts.files.container import Arrays, Container, check

_ROWS_AT_A_TIME = 1024
_SHORT_MANTISSA = np.uint32(0xFFFFFF00)  # so that a step times any multiple is an exact float32


@dataclass(frozen=True)
class Precision:
    """The first rows, which are those of the commonest tokens, are the finest."""

    exact: int  # so many rows stay as they are
    levels: dict[int, int]  # at some rows, the steps from zero to the row's largest number

    def _multiples(self, rows: Array) -> Iterator[tuple[slice, Array, Array]]:
        for part in slices(max(0, len(rows) - self.exact), _ROWS_AT_A_TIME):
            part = slice(self.exact + part.start, self.exact + part.stop)
            numbers = np.arange(part.start, part.stop)
            levels = np.interp(numbers, [*self.levels], [*self.levels.values()]).round()
            steps = np.abs(rows[part]).max(axis=1) / levels.astype(np.float32)
            steps = (steps.view(np.uint32) & _SHORT_MANTISSA).view(np.float32)[:, None]
            yield part, np.rint(rows[part] / np.where(steps > 0, steps, 1)).astype(np.int8), steps

    def round(self, rows: Array) -> None:
        for part, multiples, steps in self._multiples(rows):
            rows[part] = multiples * steps

    def pack(self, name: str, rows: Array, lossy: bool) -> Arrays | None:
        """The arrays of a file. None if the rows are few, or would change and may not."""
        coder, codes, all_steps = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY), [], []
        for part, multiples, steps in self._multiples(rows):
            if not lossy and not np.array_equal(multiples * steps, rows[part]):
                return None
            codes.append(coder.compress(multiples.tobytes()))
            all_steps.append(steps[:, 0])
        if not codes:
            return None
        return {
            name: np.array(rows[: self.exact]),
            f"{name}.steps": np.concatenate(all_steps),
            f"{name}.codes": np.frombuffer(b"".join([*codes, coder.flush()]), np.uint8),
        }


TABLE = Precision(4096, {4096: 127, 20_000: 63, 50_000: 15, 100_000: 12})
WORDS = Precision(4096, {0: 127})
# For a model that is only to be queried.
SMALL_TABLE = Precision(512, {512: 127, 8000: 63, 16_000: 12, 40_000: 5})
SMALL_WORDS = Precision(512, {0: 63})
SMALL_DOCUMENTS = Precision(0, {0: 63})  # all alike, so that duplicates stay the same


def pack(name: str, rows: Array, usual: Precision, small: Precision, lossy: bool) -> Arrays:
    rows = np.asarray(rows, np.float32)
    packed = None if lossy else usual.pack(name, rows, False)
    return packed or small.pack(name, rows, lossy) or {name: rows}


def is_packed(file: Container, name: str) -> bool:
    return f"{name}.codes" in file


def unpack(file: Container, name: str, size: int | None, mmap: str | None = None) -> Array:
    exact = file.array(name, np.float32, None, size, mmap=mmap)
    if not is_packed(file, name):
        return exact
    steps = file.array(f"{name}.steps", np.float32, None)
    codes, shape = file.array(f"{name}.codes", np.uint8, None), (len(steps), exact.shape[1])
    check(0 < shape[0] * shape[1] <= 8 * len(codes), f"{name} has too few codes")
    try:
        multiples = zlib.decompressobj().decompress(codes.data, shape[0] * shape[1])
    except zlib.error as error:
        raise ValueError(f"{name} has bad codes") from error
    rows = np.empty((len(exact) + shape[0], shape[1]), np.float32)
    rows[: len(exact)] = exact
    np.multiply(
        np.frombuffer(multiples, np.int8).reshape(shape), steps[:, None], rows[len(exact) :]
    )
    return rows
