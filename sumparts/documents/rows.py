"""Rows of float32 that can grow, and that move to a temporary file if memory is short."""

import mmap
import os
import tempfile
from collections.abc import Iterator

import numpy as np

from sumparts.arrays import Array, slices
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import temp_folder

BLOCK_BYTES = 1 << 24


def release(array: Array) -> None:
    """Hand back the pages of a mapped file, which count as the process's memory until then."""
    owner: object = array
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.madvise(mmap.MADV_DONTNEED)


def blocks(array: Array) -> Iterator[slice]:
    """Slices to work through, so that only one of them is in memory at a time."""
    for rows in slices(len(array), BLOCK_BYTES // (4 * array.shape[1]) // 16 * 16):
        yield rows
        release(array)


def allocate(rows: int, size: int, budget: MemoryBudget) -> Array:
    """Zeros. They leave half of the spare memory for whatever comes next."""
    nbytes = 4 * rows * size
    if nbytes <= BLOCK_BYTES or 2 * nbytes <= budget.spare(Need()):
        if nbytes > BLOCK_BYTES:
            budget.grant(Need(nbytes))
        return np.zeros((rows, size), np.float32)
    folder = temp_folder(budget.folder)
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            if hasattr(os, "posix_fallocate"):  # or a full disk would be a crash, later
                os.posix_fallocate(file.fileno(), 0, nbytes)
            return np.memmap(file, np.float32, "r+", shape=(rows, size))
    except OSError as error:
        message = f"Can't write {rows:,} vectors to {folder} (see temp_dir): {error.strerror}"
        raise OSError(error.errno, message) from error


def copied(rows: Array, wanted: int, budget: MemoryBudget) -> Array:
    """`wanted` rows, the first of which are these."""
    longer = allocate(wanted, rows.shape[1], budget)
    for part in blocks(rows):
        longer[part] = rows[part]
        release(longer)
    return longer


def with_room(buffer: Array, filled: int, wanted: int, budget: MemoryBudget) -> Array:
    """`buffer`, or a longer one with its first rows, if it can't take `wanted` rows."""
    longer = max(wanted, filled + filled // 2)
    return buffer if wanted <= len(buffer) else copied(buffer[:filled], longer, budget)
