"""A lock on a folder, which ends with its process however that ends.

Not filelock, which leaves its file among the user's.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def only_user_of(folder: Path, busy_message: str) -> Iterator[None]:
    """Raises `RuntimeError` if another thread or process has the folder."""
    if sys.platform == "win32":
        try:
            handle = os.open(folder / ".lock", os.O_CREAT | os.O_EXCL | os.O_TEMPORARY)
        except FileExistsError:
            raise RuntimeError(busy_message) from None
    else:
        import fcntl

        handle = os.open(folder, os.O_RDONLY)
        with suppress(OSError):  # some network file systems have no locks
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                os.close(handle)
                raise RuntimeError(busy_message) from None
    try:
        yield
    finally:
        if sys.platform != "win32":  # a child forked meanwhile would go on holding the lock
            with suppress(OSError):
                fcntl.flock(handle, fcntl.LOCK_UN)
        os.close(handle)
