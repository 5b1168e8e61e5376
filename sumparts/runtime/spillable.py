"""Arrays that are either in memory or in a file, and are read the same way from both."""

import os
import threading
import weakref
import zlib
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from sumparts.arrays import Array, slices

_CHECKED_AT_ONCE = 1 << 22


class OpenFile:
    """A file that threads and forked children can read at once. It closes with its last user."""

    def __init__(self, handle: IO[bytes], name: str) -> None:
        self.handle, self.name, self.lock = handle, name, threading.Lock()
        weakref.finalize(self, handle.close)

    @property
    def size(self) -> int:
        return os.fstat(self.handle.fileno()).st_size

    def read_into(self, array: Array, position: int) -> None:
        # Not mmap: mapped pages count as resident, and a file cut short would be a crash.
        unfilled = array.reshape(-1).view(np.uint8).data
        while len(unfilled):
            if hasattr(os, "preadv"):
                size = os.preadv(self.handle.fileno(), [unfilled[: 1 << 30]], position)
            else:
                with self.lock:
                    self.handle.seek(position)
                    size = self.handle.readinto(unfilled)  # type: ignore[attr-defined]
            if not size:
                raise damaged(self.name, "it is cut short")
            unfilled, position = unfilled[size:], position + size


class BytesFile:
    """A file's content in memory."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name, self.size = np.frombuffer(data, np.uint8), name, len(data)

    def read_into(self, array: Array, position: int) -> None:
        array.reshape(-1).view(np.uint8)[:] = self.data[position : position + array.nbytes]


def damaged(name: str, problem: str) -> ValueError:
    return ValueError(
        f"{name} is damaged, or was overwritten after it was loaded: {problem}. Load a whole "
        "copy of it. A model that is loaded already can still be saved with trainable=False."
    )


@dataclass(frozen=True)
class OnDisk:
    file: OpenFile | BytesFile
    position: int
    checksum: int | None = None  # for a user's file, which may change at any time


class SpillableArray:
    """A flat array, in memory or on disk."""

    def __init__(self, place: Array | OnDisk, dtype: Any, size: int) -> None:
        self.place, self.dtype, self.size = place, np.dtype(dtype), size
        self.nbytes = size * self.dtype.itemsize

    @classmethod
    def of(cls, array: Array) -> "SpillableArray":
        return cls(array, array.dtype, len(array))

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return SpillableArray.of, (self.read(),)

    @property
    def is_in_memory(self) -> bool:
        return not isinstance(self.place, OnDisk)

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        """An array with a checksum is read whole and checked every time."""
        place = self.place
        if not isinstance(place, OnDisk):
            return place[start:stop]
        if place.checksum is None:
            array = np.empty((self.size if stop is None else stop) - start, self.dtype)
            place.file.read_into(array, place.position + int(start) * self.dtype.itemsize)
            return array
        place.file.read_into(array := np.empty(self.size, self.dtype), place.position)
        _compare(zlib.crc32(array.data), place)
        return array[start:stop]

    def verify(self) -> None:
        """Check it without holding it in memory."""
        if isinstance(place := self.place, OnDisk):
            checksum = 0
            for part in slices(self.nbytes, _CHECKED_AT_ONCE):
                piece = np.empty(part.stop - part.start, np.uint8)
                place.file.read_into(piece, place.position + part.start)
                checksum = zlib.crc32(piece.data, checksum)
            _compare(checksum, place)


def _compare(checksum: int, place: OnDisk) -> None:
    if checksum != place.checksum:
        raise damaged(place.file.name, "an array fails its checksum")
