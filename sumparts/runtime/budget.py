"""Arrays that stay in memory while there is room, and wait in temporary files when there isn't."""

import os
import tempfile
import threading
import weakref
import zlib
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

from sumparts.arrays import Array
from sumparts.runtime import memory
from sumparts.runtime.files import PathLike

BYTES_PER_WORKER = 60 * memory.MEGABYTE

_BYTES_BETWEEN_TRIMS = 1 << 24
_SPILL_FILE_BYTES = 1 << 28  # several files, so that the disk gets back what is no longer used


class OpenFile:
    """A file that threads and forked children can read at once. It closes with its last user."""

    def __init__(self, handle: IO[bytes], name: str) -> None:
        self.handle, self.name = handle, name
        self.lock = threading.Lock()
        weakref.finalize(self, handle.close)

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
                raise ValueError(f"{self.name} is cut short")
            unfilled, position = unfilled[size:], position + size


@dataclass
class OnDisk:
    file: OpenFile
    position: int
    checksum: int | None = None  # None once it has been checked


class SpillableArray:
    """A flat array, in memory or on disk."""

    def __init__(self, place: Array | OnDisk, dtype: Any, size: int) -> None:
        self.place, self.dtype, self.size = place, np.dtype(dtype), size

    @classmethod
    def of(cls, array: Array) -> "SpillableArray":
        return cls(array, array.dtype, len(array))

    def __len__(self) -> int:
        return self.size

    def __reduce__(self) -> tuple[Any, ...]:
        return SpillableArray.of, (self.read(),)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        place = self.place
        if not isinstance(place, OnDisk):
            return place[start:stop]
        if place.checksum is None:
            array = np.empty((self.size if stop is None else stop) - start, self.dtype)
            place.file.read_into(array, place.position + int(start) * self.dtype.itemsize)
            return array
        self.verify()
        return self.read(start, stop)

    def verify(self) -> None:
        place = self.place
        if isinstance(place, OnDisk) and place.checksum is not None:
            checksum, step = 0, 1 << 22
            for start in range(0, self.nbytes, step):
                piece = np.empty(min(step, self.nbytes - start), np.uint8)
                place.file.read_into(piece, place.position + start)
                checksum = zlib.crc32(piece.data, checksum)
            if checksum != place.checksum:
                raise ValueError(f"{place.file.name} is damaged: an array fails its checksum")
            place.checksum = None


class MemoryBudget:
    """Keeps the process within `limit` bytes by moving arrays to disk.

    Each stage says what it needs to work in, with `reserve`; arrays may fill what is left.
    With no limit, that is up to half of the memory that is free.
    """

    def __init__(self, limit: int | None = None, folder: PathLike | None = None) -> None:
        self.limit, self.folder = limit, folder
        self._held: weakref.WeakSet[SpillableArray] = weakref.WeakSet()
        self._held_at_most = 0
        self._allowance = 0
        self._untrimmed = 0
        self._file: weakref.ref[OpenFile] | None = None
        self._file_size = 0
        self._owner = os.getpid()  # a forked child must not append to its parent's file
        self._lock = threading.RLock()
        self.reserve(0)

    def _held_bytes(self) -> int:
        with self._lock:
            return sum(stored.nbytes for stored in self._held)

    def _unmovable_bytes(self) -> int:
        self.trim()
        return memory.resident() - self._held_bytes()

    def room(self) -> int:
        """The most that a stage can reserve."""
        if self.limit:
            return self.limit - self._unmovable_bytes()
        return (memory.available() + self._held_bytes()) // 2

    def require(self, working: int, purpose: str) -> None:
        """Refuse if `working` bytes can't be had, even with every array on disk."""
        limit = self.limit or memory.resident() + memory.available()
        if self._unmovable_bytes() + working <= limit:
            return
        self.reserve(limit)  # arrays in memory also pin the pages around them
        if (used := self._unmovable_bytes()) + working > limit:
            what = "memory_limit" if self.limit else "the free memory"
            least = used + working + 20 * memory.MEGABYTE  # resident memory varies between runs
            raise ValueError(
                f"{what} is too small {purpose}: the least that would do is "
                f"{-(-least // memory.MEGABYTE)}MB"
            )

    def reserve(self, working: int) -> None:
        with self._lock:
            self._allowance = max(0, self.room() - working)
            self._held_at_most = self._held_bytes()
            for stored in list(self._held):
                if self._held_at_most > self._allowance:
                    self._spill(stored)
                    self._held.discard(stored)
                    self._held_at_most -= stored.nbytes
        self.trim()

    def reserve_tasks(self, each: int, workers: int, beside: int = 0) -> int:
        """Reserve for tasks of `each` bytes, and return how many may be under way at once."""
        tasks = max(1, (self.room() - beside) // each)
        self.reserve(min(tasks, workers) * each + beside)
        return tasks

    def trim(self) -> None:
        """Give freed memory back to the system, where a limit makes that worth the time."""
        self._untrimmed = 0
        if self.limit:
            memory.release_freed()

    def keep(self, array: Array) -> SpillableArray:
        stored = SpillableArray.of(array)
        with self._lock:
            if self._held_at_most + stored.nbytes > self._allowance:
                self._held_at_most = self._held_bytes()  # some may be gone by now
            if self._held_at_most + stored.nbytes > self._allowance:
                self._spill(stored)
            else:
                self._held.add(stored)
                self._held_at_most += stored.nbytes
            self._untrimmed += stored.nbytes
        if self._untrimmed > _BYTES_BETWEEN_TRIMS:
            self.trim()
        return stored

    def _spill(self, stored: SpillableArray) -> None:
        folder = os.fspath(self.folder or tempfile.gettempdir())
        file = self._file() if self._file else None
        try:
            if not file or self._file_size > _SPILL_FILE_BYTES or self._owner != os.getpid():
                # It has no name, so it goes with the process, however that ends.
                handle = tempfile.TemporaryFile(dir=folder, buffering=0)  # noqa: SIM115
                file = OpenFile(handle, f"a temporary file in {folder}")
                self._file, self._file_size, self._owner = weakref.ref(file), 0, os.getpid()
            with file.lock:
                file.handle.seek(self._file_size)
                unwritten = stored.read().view(np.uint8).data
                while len(unwritten):
                    unwritten = unwritten[file.handle.write(unwritten) :]
        except OSError as error:
            message = f"can't write temporary files in {folder} (see temp_dir): {error.strerror}"
            raise OSError(error.errno, message) from error
        stored.place = OnDisk(file, self._file_size)
        self._file_size += stored.nbytes
