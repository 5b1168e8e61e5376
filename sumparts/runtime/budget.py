"""The memory budget: each step declares its need, and arrays move to disk to make room for it."""

import os
import tempfile
import threading
import weakref
from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.runtime import memory
from sumparts.runtime.files import PathLike
from sumparts.runtime.spillable import OnDisk, OpenFile, SpillableArray

BYTES_PER_WORKER = 60 * memory.MEGABYTE

_BYTES_BETWEEN_TRIMS = 1 << 24
_SPILL_FILE_BYTES = 1 << 28  # several files, so that the disk gets back what is no longer used


@dataclass(frozen=True)
class Need:
    """The bytes that a step works in, beside the arrays that can move to disk.

    A step that gives its `purpose`, such as "for 9,000 words", is refused if even one task won't
    fit. Any other goes ahead with one task at a time.
    """

    shared: int = 0
    per_task: int = BYTES_PER_WORKER
    purpose: str = ""


class MemoryBudget:
    """Keeps the process within `limit` bytes. Arrays may fill what the running step doesn't need.

    With no limit, it plans on half of the memory that is free.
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
        self._make_room(0)

    def _held_bytes(self) -> int:
        with self._lock:
            return sum(stored.nbytes for stored in self._held)

    def _unmovable_bytes(self) -> int:
        self.trim()
        return memory.resident() - self._held_bytes()

    def _room(self) -> int:
        if self.limit:
            return self.limit - self._unmovable_bytes()
        return (memory.available() + self._held_bytes()) // 2

    def spare(self, need: Need, tasks: int = 1) -> int:
        """The bytes left beside so many tasks, for a step that sizes its buffers to fit."""
        return self._room() - need.shared - tasks * need.per_task

    def check(self, need: Need) -> None:
        """Refuse a step that won't fit, even with one task and every array on disk."""
        working = need.shared + need.per_task
        limit = self.limit or memory.resident() + memory.available()
        if self._unmovable_bytes() + working <= limit:
            return
        self._make_room(limit)  # arrays in memory also pin the pages around them
        if (used := self._unmovable_bytes()) + working > limit:
            what = "memory_limit" if self.limit else "The free memory"
            least = used + working + 20 * memory.MEGABYTE  # resident memory varies between runs
            raise ValueError(
                f"{what} is too small {need.purpose}: the least that would do is "
                f"{-(-least // memory.MEGABYTE)}MB."
            )

    def threads_for(self, need: Need, workers: int) -> int:
        """How many of `workers` threads a run with this need can have."""
        self.check(need)
        room = self._room() if self.limit else 2 * self._room()
        return max(1, min(workers, (room - need.shared) // need.per_task))

    def grant(self, need: Need, workers: int = 1) -> int:
        """Make room for a step on `workers` threads, and say how many tasks may be under way."""
        if need.purpose:
            self.check(need)
        tasks = max(1, self.spare(need, 0) // max(1, need.per_task))
        self._make_room(need.shared + min(tasks, workers) * need.per_task)
        return tasks

    def _make_room(self, working: int) -> None:
        with self._lock:
            self._allowance = max(0, self._room() - working)
            self._held_at_most = self._held_bytes()
            for array in list(self._held):
                if self._held_at_most > self._allowance:
                    self._spill(array)
                    self._held.discard(array)
                    self._held_at_most -= array.nbytes
        self.trim()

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
            message = f"Can't write temporary files in {folder} (see temp_dir): {error.strerror}"
            raise OSError(error.errno, message) from error
        stored.place = OnDisk(file, self._file_size)
        self._file_size += stored.nbytes
