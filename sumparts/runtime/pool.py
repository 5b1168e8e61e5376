"""Threads that run the kernels. Results come back in order, so `workers` never changes a sum."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from operator import methodcaller
from typing import Any, TypeVar

from tqdm import tqdm

from sumparts.limits import MAX_WORKERS, whole_number
from sumparts.runtime.blas import serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """None and -1 mean every core that this process may use."""
    if workers is not None and workers != -1:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_in_order(
    submit: Callable[..., Any],
    work: Callable[[Item], Result],
    items: Iterable[Item],
    ahead: int,
    collect: Callable[[Any], Result] = methodcaller("result"),
) -> Iterator[Result]:
    """Like `Executor.map`, but with at most `ahead` items under way, which bounds the memory."""
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(work, item))
            if len(pending) >= ahead:
                yield collect(pending.popleft())
        while pending:
            yield collect(pending.popleft())
    finally:
        for future in pending:
            future.cancel()


class Pool:
    """A context manager for `workers` threads, and for the progress bars of their work."""

    def __init__(self, workers: int | None = 1, progress: bool | None = False) -> None:
        self.workers = worker_count(workers)
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.progress = progress
        self._threads = None
        if self.workers > 1:
            self._threads = ThreadPoolExecutor(self.workers, "sumparts", serial_blas.join)

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        if self._threads:
            self._threads.shutdown(cancel_futures=True)

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], ahead: int | None = None
    ) -> Iterator[Result]:
        if not self._threads:
            return map(work, items)
        return map_in_order(self._threads.submit, work, items, ahead or 2 * self.workers)

    def run(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        return list(self.map(work, items, sys.maxsize))

    def bar(self, label: str, total: int | None = None, unit: str = " tokens") -> Any:
        scaled = total is None or total > 9999
        return tqdm(
            desc=label, total=total, unit=unit, unit_scale=scaled, disable=not self.progress
        )
