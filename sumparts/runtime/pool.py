"""Threads that run the kernels. Results come back in order, so `workers` never changes a sum."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from operator import methodcaller
from queue import SimpleQueue
from typing import Any, TypeVar

from joblib import cpu_count
from tqdm import tqdm

from sumparts.limits import MAX_WORKERS, whole_number
from sumparts.runtime import cgroups
from sumparts.runtime.blas import serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")


def worker_count(workers: int | None) -> int:
    """None and -1 mean every core that this process may use."""
    if workers is not None and workers != -1:
        return whole_number("workers", workers, 1, MAX_WORKERS)
    # joblib knows a container's quota, but not one on a group further down, such as a batch job's.
    return min([cpu_count(), *cgroups.cpu_quotas()])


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


class _Threads:
    """The part of a `ThreadPoolExecutor` that we need. That class refuses work once the main
    thread has ended, which would break training in a thread that outlives it."""

    def __init__(self, most: int) -> None:
        self._most, self._is_shut_down = most, False
        self._started: list[threading.Thread] = []
        self._tasks: SimpleQueue[tuple[Future[Any], Any, Any] | None] = SimpleQueue()

    def submit(self, work: Callable[[Item], Result], item: Item) -> Future[Result]:
        if self._is_shut_down:
            raise RuntimeError("The pool was used after its `with` block had ended.")
        future: Future[Result] = Future()
        self._tasks.put((future, work, item))
        if len(self._started) < self._most:
            thread = threading.Thread(target=self._serve, name="sumparts", daemon=True)
            thread.start()
            self._started.append(thread)
        return future

    def _serve(self) -> None:
        serial_blas.join()
        while task := self._tasks.get():
            self._run(*task)
            del task  # or an idle thread would keep its last arrays in memory

    def _run(self, future: Future[Result], work: Callable[[Item], Result], item: Item) -> None:
        if self._is_shut_down:
            future.cancel()
        elif future.set_running_or_notify_cancel():
            try:
                future.set_result(work(item))
            except BaseException as error:
                future.set_exception(error)

    def shutdown(self) -> None:
        """Waits for the tasks that are running, and drops the rest."""
        self._is_shut_down = True
        for _ in range(self._most):
            self._tasks.put(None)
        for thread in self._started:
            thread.join()


class Pool:
    """A context manager for `workers` threads, and for the progress bars of their work."""

    def __init__(self, workers: int | None = 1, progress: bool | None = False) -> None:
        self.workers = worker_count(workers)
        if progress is None:
            progress = "ipykernel" in sys.modules or bool(sys.stderr and sys.stderr.isatty())
        self.progress = progress
        self._threads = _Threads(self.workers) if self.workers > 1 else None

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *error: object) -> None:
        if self._threads:
            self._threads.shutdown()

    def map(
        self, work: Callable[[Item], Result], items: Iterable[Item], ahead: int | None = None
    ) -> Iterator[Result]:
        if not self._threads:
            return map(work, items)
        return map_in_order(self._threads.submit, work, items, ahead or 2 * self.workers)

    def run(self, work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
        """Like `map`, with every item under way. It costs far less for each, since the threads
        help themselves to the items. Of several errors, the earliest item's is raised."""
        waiting = deque(enumerate(items))
        if not self._threads or len(waiting) < 2:
            return [work(item) for _, item in waiting]
        results: list[Any] = [None] * len(waiting)
        errors: dict[int, BaseException] = {}

        def work_through(_: int) -> None:
            with suppress(IndexError):  # nothing is waiting
                while True:
                    number, item = waiting.popleft()
                    try:
                        results[number] = work(item)
                    except BaseException as error:
                        errors[number] = error
                        waiting.clear()

        try:
            threads = min(self.workers, len(waiting))
            list(self.map(work_through, range(threads), threads))
        finally:
            waiting.clear()
        if errors:
            raise errors[min(errors)]
        return results

    def submit(self, work: Callable[[], Result]) -> Callable[[], Result]:
        """Start `work` while the caller goes on. What is returned waits for its result."""
        if not self._threads:
            return cache(work)
        return self._threads.submit(lambda _: work(), None).result

    def bar(self, label: str, total: int | None = None, unit: str = " tokens") -> Any:
        scaled = total is None or total > 9999
        return tqdm(
            desc=label, total=total, unit=unit, unit_scale=scaled, disable=not self.progress
        )
