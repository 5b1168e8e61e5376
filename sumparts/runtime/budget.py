"""The memory budget: each step declares its need, and arrays move to disk to make room for it."""

import errno
import math
import os
import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array, PathLike
from sumparts.runtime import memory
from sumparts.runtime.pool import Item, Pool, Result
from sumparts.runtime.spillable import OnDisk, OpenFile, SpillableArray

BYTES_PER_WORKER = 60 * memory.MEGABYTE

_BYTES_BETWEEN_TRIMS = 1 << 24
_SPILL_FILE_BYTES = 1 << 28  # several files, so that the disk gets back what is no longer used
_FILES_AT_ONCE = 8  # a file takes one writer at a time
_BYTES_NOT_SET_ASIDE = 1 << 24  # so that a small corpus needs no disk
_DISK_BYTES_LEFT_FREE = 1 << 30
_BYTES_BETWEEN_DISK_CHECKS = 1 << 26
_SECONDS_BETWEEN_MEMORY_CHECKS = 0.5


@dataclass(frozen=True)
class Need:
    """The bytes that a step works in, beside the arrays that can move to disk.

    A step that gives its `purpose`, such as "for 9,000 words", is refused if even one task won't
    fit. Any other goes ahead with one task at a time.
    """

    shared: int = 0
    per_task: int = BYTES_PER_WORKER
    purpose: str = ""


def _in_memory(array: Array | SpillableArray) -> SpillableArray:
    if not isinstance(array, SpillableArray):
        return SpillableArray.of(array)
    array.place = array.read()
    return array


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
        self._workspace = np.zeros(0, np.int32)
        self._aside: weakref.WeakSet[SpillableArray] = weakref.WeakSet()  # but still in memory
        self._aside_at_most = self._disk_room = 0
        self._half_of_free, self._free_checked_at = 0, -math.inf
        self._file_ends: weakref.WeakKeyDictionary[OpenFile, int] = weakref.WeakKeyDictionary()
        self._lock = threading.RLock()
        _budgets.add(self)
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
        if time.monotonic() > self._free_checked_at + _SECONDS_BETWEEN_MEMORY_CHECKS:  # it is slow
            self._half_of_free = (memory.available() + self._held_bytes()) // 2
            self._free_checked_at = time.monotonic()
        return self._half_of_free

    def spare(self, need: Need, tasks: int = 1) -> int:
        """The bytes left beside so many tasks, for a step that sizes its buffers to fit."""
        return self._room() - need.shared - tasks * need.per_task

    def check(self, need: Need) -> None:
        """Refuse a step that won't fit, even with one task and every array on disk."""
        working = need.shared + need.per_task
        if not self.limit and working <= self._room() // 2:
            return
        limit = self.limit or memory.resident() + memory.available()
        if self._unmovable_bytes() + working <= limit:
            return
        self._make_room(limit)  # arrays in memory also pin the pages around them
        if (used := self._unmovable_bytes()) + working > limit:
            what = "memory_limit" if self.limit else "The free memory"
            least = used + working + 20 * memory.MEGABYTE  # resident memory varies between runs
            raise ValueError(
                f"{what} is too small {need.purpose}. For that step, the least that would do is "
                f"{-(-least // memory.MEGABYTE)}MB, and a later step may need more."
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

    def run(
        self, need: Need, pool: Pool, work: Callable[[Item], Result], items: Iterable[Item]
    ) -> list[Result]:
        """Make room for a step, and run as many of its tasks at once as fit."""
        tasks = self.grant(need, pool.workers)
        return (
            pool.run(work, items) if tasks >= pool.workers else list(pool.map(work, items, tasks))
        )

    def _make_room(self, working: int) -> None:
        with self._lock:
            self._allowance = max(0, self._room() - working)
            self._held_at_most = self._held_bytes()
            self._aside_at_most = sum(kept.nbytes for kept in self._aside)
            for array in list(self._held) if self._held_at_most > self._allowance else []:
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

    def keep(self, array: Array | SpillableArray) -> SpillableArray:
        stored = _in_memory(array)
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

    def set_aside(self, array: Array | SpillableArray) -> SpillableArray:
        """Keep an array that is seldom read. Unless a limit says how much memory is ours to use,
        it goes to disk, where the system caches it for as long as nothing else needs the room."""
        if self.limit or memory.is_in_memory(self._folder()):
            return self.keep(array)
        with self._lock:
            if array.nbytes + self._aside_at_most <= _BYTES_NOT_SET_ASIDE:
                self._aside.add(stored := self.keep(array))
                self._aside_at_most += array.nbytes
                return stored
        with suppress(OSError):  # memory may still do
            if self._disk_room < array.nbytes:
                free = shutil.disk_usage(self._folder()).free - _DISK_BYTES_LEFT_FREE
                self._disk_room = min(free, array.nbytes + _BYTES_BETWEEN_DISK_CHECKS)
            if self._disk_room >= array.nbytes:
                self._disk_room -= array.nbytes
                self._spill(stored := _in_memory(array))
                return stored
        return self.keep(array)

    def workspace(self, size: int) -> Array:
        """Room for `size` ids, until the next call. Without a limit, the same memory serves one
        step after another until `release`, since fresh pages cost as much as filling them."""
        if self.limit or len(self._workspace) < size:
            self._workspace = np.zeros(0, np.int32)
            if self.limit:
                return np.empty(size, np.int32)
            self._workspace = np.empty(size + size // 16, np.int32)
        return self._workspace[:size]

    def release(self) -> None:
        """Give back what a step worked in, or it would stay resident while the next one runs."""
        self._workspace = np.zeros(0, np.int32)
        memory.release_freed()

    def _folder(self) -> str:
        return memory.temp_folder(self.folder)

    def _reserve(self, size: int) -> tuple[OpenFile, int]:
        """Room at the end of a file, if possible one that no thread is writing to."""
        with self._lock:
            files = [file for file, end in self._file_ends.items() if end <= _SPILL_FILE_BYTES]
            file = next((file for file in files if not file.lock.locked()), None)
            if file is None and len(files) >= _FILES_AT_ONCE:
                file = min(files, key=self._file_ends.__getitem__)
            elif file is None:
                # It has no name, so it goes with the process, however that ends.
                handle = tempfile.TemporaryFile(dir=self._folder(), buffering=0)  # noqa: SIM115
                file = OpenFile(handle, f"a temporary file in {self._folder()}")
            position = self._file_ends.get(file, 0)
            self._file_ends[file] = position + size
            return file, position

    def _spill(self, stored: SpillableArray) -> None:
        folder = self._folder()
        try:
            if (
                memory.is_in_memory(folder)
                and memory.available() < stored.nbytes + BYTES_PER_WORKER
            ):
                raise OSError(errno.ENOSPC, "that folder is kept in memory, which is nearly full")
            file, position = self._reserve(stored.nbytes)
            with file.lock:
                file.handle.seek(position)
                unwritten = stored.read().view(np.uint8).data
                while len(unwritten):
                    unwritten = unwritten[file.handle.write(unwritten) :]
        except OSError as error:
            message = f"Can't write temporary files in {folder} (see temp_dir): {error.strerror}"
            raise OSError(error.errno, message) from error
        stored.place = OnDisk(file, position)


_budgets: "weakref.WeakSet[MemoryBudget]" = weakref.WeakSet()


def _in_child() -> None:
    """A forked child never writes to its parent's files, and the thread with the lock is gone."""
    for budget in _budgets:
        budget._file_ends, budget._lock = weakref.WeakKeyDictionary(), threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_child)
