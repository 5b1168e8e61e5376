"""A file of named arrays and a JSON header. docs/file-format.md describes it."""

import json
import math
import os
import struct
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from sumparts.arrays import Array, Ragged, are_offsets, round_up, slices
from sumparts.runtime.budget import OnDisk, OpenFile, SpillableArray
from sumparts.runtime.files import PathLike
from sumparts.runtime.saving import replacing

MAGIC = b"SUMPARTS"
VERSION = 1

_PREAMBLE = struct.Struct("<8sIIQQ")  # magic, version, and the header's checksum, place and size
_ALIGNMENT = 64
_WRITE_BYTES = 1 << 22


def ragged_arrays(name: str, ragged: Ragged) -> dict[str, Array]:
    return {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}


def write_to(
    file: IO[bytes], header: dict[str, Any], arrays: Mapping[str, Array | SpillableArray]
) -> None:
    """The header goes last, since it holds the checksums, and so the arrays are read only once."""
    index = {}
    file.write(bytes(_PREAMBLE.size))
    for name, array in arrays.items():
        stored = (
            array if isinstance(array, SpillableArray) else SpillableArray.of(array.reshape(-1))
        )
        file.write(bytes(-file.tell() % _ALIGNMENT))
        position, checksum = file.tell(), 0
        for part in slices(len(stored), _WRITE_BYTES // stored.dtype.itemsize):
            data = np.ascontiguousarray(stored.read(part.start, part.stop)).view(np.uint8).data
            checksum = zlib.crc32(data, checksum)
            file.write(data)
        shape = [len(stored)] if isinstance(array, SpillableArray) else list(array.shape)
        index[name] = {"dtype": stored.dtype.str, "shape": shape, "at": position, "crc32": checksum}
    text, position = json.dumps({**header, "arrays": index}).encode(), file.tell()
    file.write(text)
    file.seek(0)
    file.write(_PREAMBLE.pack(MAGIC, VERSION, zlib.crc32(text), position, len(text)))


def write(
    path: PathLike, header: dict[str, Any], arrays: Mapping[str, Array | SpillableArray]
) -> None:
    with replacing(path) as draft, open(draft, "wb") as file:
        write_to(file, header, arrays)


def is_container(path: PathLike) -> bool:
    with open(path, "rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def check(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


class Container:
    """An open file whose header and length are sound. It stays readable if its path is replaced."""

    def __init__(self, handle: IO[bytes], name: str) -> None:
        self.file, self.name = OpenFile(handle, name), name
        size = handle.seek(0, os.SEEK_END)
        start = self._bytes(0, min(size, _PREAMBLE.size))
        if not start.startswith(MAGIC):
            raise ValueError(f"{name} is not a sumparts model file")
        check(size >= _PREAMBLE.size, f"{name} is cut short")
        _, self.version, checksum, position, length = _PREAMBLE.unpack(start)
        if self.version > VERSION:
            raise ValueError(
                f"{name} has format version {self.version}, and this sumparts reads up to "
                f"{VERSION}; upgrade sumparts"
            )
        check(position + length <= size, f"{name} is cut short or damaged")
        with self.reading():
            check(self.version and position + length == size, "its length or version is wrong")
            text = self._bytes(position, length)
            check(zlib.crc32(text) == checksum, "its header fails its checksum")
            self.header = json.loads(text)
            self._check_layout(position)

    @classmethod
    def open(cls, path: PathLike) -> "Container":
        return cls(open(path, "rb", buffering=0), os.fspath(path))

    def _bytes(self, position: int, size: int) -> bytes:
        self.file.read_into(data := np.empty(size, np.uint8), position)
        return data.tobytes()

    def _check_layout(self, header_position: int) -> None:
        end = _PREAMBLE.size
        for name, entry in self.header["arrays"].items():
            dtype, start = np.dtype(entry["dtype"]), round_up(end, _ALIGNMENT)
            sizes = all(type(size) is int and size >= 0 for size in entry["shape"])
            check(sizes and dtype.kind in "biuf", f"the array {name} has a bad type or shape")
            check(type(entry["crc32"]) is int, f"the array {name} has no checksum")
            check(entry["at"] == start <= header_position, f"the array {name} is out of place")
            check(not any(self._bytes(end, start - end)), "its padding has changed")
            end = start + dtype.itemsize * math.prod(entry["shape"])
        check(end == header_position, "its arrays claim more or less room than they have")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever a bad header or array breaks becomes one error that names the file."""
        try:
            yield
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            if str(error).startswith(self.name):
                raise
            raise ValueError(f"{self.name} is damaged: {error}") from error

    def stored(self, name: str, dtype: Any) -> SpillableArray:
        """An array left in the file, whose checksum is checked when it is first read."""
        entry = self.header["arrays"][name]
        check(dtype is None or np.dtype(entry["dtype"]) == dtype, f"{name} has the wrong type")
        place = OnDisk(self.file, entry["at"], entry["crc32"])
        return SpillableArray(place, entry["dtype"], math.prod(entry["shape"]))

    def array(self, name: str, dtype: Any, *shape: int | None, mmap: str | None = None) -> Array:
        """None in `shape` allows any size."""
        stored, entry = self.stored(name, dtype), self.header["arrays"][name]
        fits = len(shape) == len(entry["shape"]) and all(
            wanted in (None, size) for wanted, size in zip(shape, entry["shape"], strict=True)
        )
        check(fits, f"{name} has the wrong shape")
        if mmap and len(stored):
            stored.verify()
            place = entry["at"], tuple(entry["shape"])
            array: Array = np.memmap(self.file.handle, stored.dtype, mmap, *place)  # type: ignore[call-overload]
        else:
            array = stored.read().reshape(entry["shape"])
        return array

    def ragged(self, name: str, dtype: Any) -> Ragged:
        values = self.array(f"{name}.values", dtype, None)
        offsets = self.array(f"{name}.offsets", np.int64, None)
        check(are_offsets(offsets, len(values)), f"{name} has bad offsets")
        return Ragged(values, offsets)
