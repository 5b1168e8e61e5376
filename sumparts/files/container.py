"""A file of named arrays and a JSON header. docs/file-format.md describes it."""

import json
import math
import struct
import weakref
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from sumparts.arrays import Array, PathLike, Ragged, are_offsets, round_up, slices
from sumparts.files.saved_models import MAGIC, open_saved, what_else_it_is
from sumparts.files.saving import open_output
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.spillable import BytesFile, OnDisk, OpenFile, SpillableArray

VERSION = 3

Arrays = dict[str, Array | SpillableArray]

_PREAMBLE = struct.Struct("<8sIIQQ")  # magic, version, and the header's checksum, place and size
_ALIGNMENT = 64


def ragged_arrays(name: str, ragged: Ragged) -> dict[str, Array]:
    return {f"{name}.values": ragged.values, f"{name}.offsets": ragged.offsets}


def _describe(array: Array | SpillableArray) -> dict[str, Any]:
    shape = [len(array)] if isinstance(array, SpillableArray) else list(array.shape)
    return {"dtype": array.dtype.str, "shape": shape}


def _content(array: Array | SpillableArray) -> memoryview:
    whole = array.read() if isinstance(array, SpillableArray) else array
    return np.ascontiguousarray(whole).reshape(-1).view(np.uint8).data


def write(target: Any, header: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    """To a path, a URL or an open file. It never seeks, so that may be a pipe or compressed."""
    index, end = {}, _PREAMBLE.size
    for name, array in arrays.items():
        position, checksum = round_up(end, _ALIGNMENT), zlib.crc32(_content(array))
        index[name] = _describe(array) | {"at": position, "crc32": checksum}
        end = position + array.nbytes
    text = json.dumps({**header, "arrays": index}).encode()
    with open_output(target) as file:
        file.write(_PREAMBLE.pack(MAGIC, VERSION, zlib.crc32(text), end, len(text)))
        end = _PREAMBLE.size
        for array in arrays.values():
            file.write(bytes(-end % _ALIGNMENT))
            content = _content(array)
            for part in slices(len(content), 1 << 24):  # a compressor copies what it is given
                file.write(content[part])
            end = round_up(end, _ALIGNMENT) + array.nbytes
        file.write(text)


def check(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


class Container:
    """A header, and arrays that are read and checked when they are asked for."""

    def __init__(self, name: str, version: int, header: dict[str, Any]) -> None:
        self.name, self.version = name, version
        self.header: dict[str, Any] = {"arrays": {}, **header}
        self._arrays: dict[str, SpillableArray] = {}

    @classmethod
    def open(cls, source: Any, temp_dir: PathLike | None = None) -> "Container":
        """From a path, a URL, an open file or bytes. It stays readable if a path is replaced."""
        file = open_saved(source, temp_dir)
        name, size = file.name, file.size
        start = _bytes(file, 0, min(size, 256))
        if not start.startswith(MAGIC):
            raise ValueError(
                f"{name} is not a sumparts model file. {what_else_it_is(start)}".strip()
            )
        check(size >= _PREAMBLE.size, f"{name} is cut short.")
        _, version, checksum, position, length = _PREAMBLE.unpack_from(start)
        if version > VERSION:
            raise ValueError(
                f"{name} has format version {version}, and this sumparts reads up to {VERSION}. "
                "To open it, upgrade sumparts."
            )
        check(position + length <= size, f"{name} is cut short or damaged.")
        container = cls(name, version, {})
        with container.reading():
            check(version and position + length == size, "its length or version is wrong")
            text = _bytes(file, position, length)
            check(zlib.crc32(text) == checksum, "its header fails its checksum")
            container.header = json.loads(text)
            container._find_arrays(file, position)
        return container

    def _find_arrays(self, file: OpenFile | BytesFile, header_position: int) -> None:
        end = _PREAMBLE.size
        for name, entry in self.header["arrays"].items():
            dtype, start = np.dtype(entry["dtype"]), round_up(end, _ALIGNMENT)
            sizes = all(type(size) is int and size >= 0 for size in entry["shape"])
            check(sizes and dtype.kind in "biuf", f"the array {name} has a bad type or shape")
            check(type(entry["crc32"]) is int, f"the array {name} has no checksum")
            check(entry["at"] == start <= header_position, f"the array {name} is out of place")
            check(not any(_bytes(file, end, start - end)), "its padding has changed")
            place = OnDisk(file, start, entry["crc32"])
            self._arrays[name] = SpillableArray(place, dtype, math.prod(entry["shape"]))
            end = start + self._arrays[name].nbytes
        check(end == header_position, "its arrays claim more or less room than they have")

    def add(self, arrays: Mapping[str, Array | SpillableArray]) -> "Container":
        """Hold these too, as if they had been in the file."""
        for name, array in arrays.items():
            self.header["arrays"][name] = _describe(array)
            is_stored = isinstance(array, SpillableArray)
            self._arrays[name] = array if is_stored else SpillableArray.of(array.reshape(-1))  # type: ignore[assignment, union-attr]
        return self

    def renamed(self, names: Mapping[str, str]) -> "Container":
        """Those of the arrays in `names` that it has, under their new names."""
        part = Container(self.name, self.version, {})
        for name in names.keys() & self._arrays.keys():
            part.header["arrays"][names[name]] = self.header["arrays"][name]
            part._arrays[names[name]] = self._arrays[name]
        return part

    def detach(self, budget: MemoryBudget) -> None:
        """Copy out the `stored` arrays that are still in use, since the file may be overwritten.

        No array can be read from the container after this.
        """
        in_use = [weakref.ref(array) for array in self._arrays.values()]
        self._arrays = {}
        for reference in in_use:
            if (array := reference()) is not None and not array.is_in_memory:
                budget.set_aside(array)

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Whatever a bad header or array breaks becomes one error that names the file."""
        try:
            yield
        except (
            ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError
        ) as error:  # fmt: skip
            if str(error).startswith(self.name):
                raise
            raise ValueError(f"{self.name} is damaged: {error}") from error

    def stored(self, name: str, dtype: Any) -> SpillableArray:
        """An array left in the file, whose checksum is checked whenever it is read."""
        check(dtype is None or self._arrays[name].dtype == dtype, f"{name} has the wrong type")
        return self._arrays[name]

    def array(self, name: str, dtype: Any, *shape: int | None, mmap: str | None = None) -> Array:
        """None in `shape` allows any size."""
        stored, found = self.stored(name, dtype), tuple(self.header["arrays"][name]["shape"])
        fits = len(shape) == len(found) and all(
            wanted in (None, size) for wanted, size in zip(shape, found, strict=True)
        )
        check(fits, f"{name} has the wrong shape")
        place = stored.place
        if mmap and len(stored) and isinstance(place, OnDisk) and isinstance(place.file, OpenFile):
            stored.verify()
            return np.memmap(place.file.handle, stored.dtype, mmap, place.position, found)  # type: ignore[call-overload]
        return stored.read().reshape(found)

    def ragged(self, name: str, dtype: Any) -> Ragged:
        values = self.array(f"{name}.values", dtype, None)
        offsets = self.array(f"{name}.offsets", np.int64, None)
        check(are_offsets(offsets, len(values)), f"{name} has bad offsets")
        return Ragged(values, offsets)


def _bytes(file: OpenFile | BytesFile, position: int, size: int) -> bytes:
    file.read_into(data := np.empty(size, np.uint8), position)
    return data.tobytes()
