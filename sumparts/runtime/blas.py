"""BLAS on one thread while our own pool works, or the bits would depend on the machine's cores."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Most builds have one limit for the process, which only the thread that set it may lift. So a
    thread of its own holds that until the last of several trainers is done. OpenMP builds have a
    limit for each thread, so every thread that works sets it too."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._users, self._held = threading.Lock(), 0, ExitStack()

    def _hold(self) -> None:
        self._blas = ThreadpoolController().select(user_api="blas")
        keeper, limit = self._held.enter_context(ThreadPoolExecutor(1, "sumparts")), ExitStack()
        self._held.callback(lambda: keeper.submit(limit.close).result())
        keeper.submit(lambda: limit.enter_context(self._blas.limit(limits=1))).result()

    def join(self) -> None:
        """For a new thread, which ends before the limit does."""
        if self._users:
            self._blas.limit(limits=1)

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._users:
                self._hold()
            self._users += 1
        try:
            with self._blas.limit(limits=1):
                yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._held.close()


serial_blas = _SerialBlas()
if hasattr(os, "register_at_fork"):  # a child has none of its parent's threads
    os.register_at_fork(after_in_child=serial_blas.reset)
