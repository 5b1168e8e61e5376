"""Keeps BLAS on one thread while we work. Otherwise its sums would depend on the machine's cores.

Some builds of BLAS have one thread limit for the whole process, and others have one for each
thread. So the process's limit is held from the first trainer's start to the last one's end, and
each thread that works also sets its own.
"""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_ACCELERATE_SINGLE_THREADED = 1


@cache
def _accelerate() -> Any:
    """Apple's BLAS, which threadpoolctl can't control. It has had a switch since macOS 15."""
    if sys.platform == "darwin":
        with suppress(OSError):
            return ctypes.CDLL(_ACCELERATE)
    return None


@contextmanager
def _serial_accelerate() -> Iterator[None]:
    library = _accelerate()
    if not hasattr(library, "BLASSetThreading"):
        yield
        return
    before = library.BLASGetThreading()
    library.BLASSetThreading(_ACCELERATE_SINGLE_THREADED)
    try:
        yield
    finally:
        library.BLASSetThreading(before)


def _for_the_process(change_limit: Callable[[], Any]) -> Any:
    """Makes the change from a thread that then ends, so that no thread's own limit changes.

    It also lets any trainer lift the limit: threadpoolctl ignores other threads for as long as
    the one that set it is alive.
    """
    results = []
    thread = threading.Thread(target=lambda: results.append(change_limit()))
    thread.start()
    thread.join()
    return results[0]


class _SerialBlas:
    """`with serial_blas():` goes around all work whose bits must not depend on the machine."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._users = threading.Lock(), 0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._blas = ThreadpoolController().select(user_api="blas")
                self._process_limit = _for_the_process(lambda: self._blas.limit(limits=1))
            self._users += 1
        try:
            with self._blas.limit(limits=1), _serial_accelerate():
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    _for_the_process(self._process_limit.restore_original_limits)

    def join(self) -> None:
        """Sets the limit of a pool's thread, for the rest of that thread's life."""
        with self._lock:
            if self._users:
                self._blas.limit(limits=1)
                # Leaving a `with` tells threadpoolctl that other threads may change limits again.
                with self._blas.limit(limits=1):
                    pass
        if hasattr(library := _accelerate(), "BLASSetThreading"):
            library.BLASSetThreading(_ACCELERATE_SINGLE_THREADED)


serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=serial_blas.reset)
