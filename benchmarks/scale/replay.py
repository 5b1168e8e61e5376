"""A simulation of a recorded run on more cores, which share the GIL and the memory's bandwidth."""

import heapq
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

HANDOVER = 5e-6  # seconds for the GIL to pass to a thread that was waiting for it
USUAL_TRAFFIC = 3e9  # bytes for each second of a task whose own figure isn't known


@dataclass(eq=False)
class Work:
    """Seconds with the GIL and without it, how often it was let go, and the bytes moved."""

    held: float
    free: float
    releases: int
    traffic: float | None = None


@dataclass
class Event:
    """The main thread does `before`, and then can "submit" a task, "wait" for one, or "end"."""

    before: Work
    kind: str
    task: Work | None


class Replay:
    """Each thread is a generator. It yields the time at which it goes on, or None to be woken."""

    def __init__(self, cores: int, bandwidth: float) -> None:
        self.cores, self.bandwidth = cores, bandwidth
        self.now = self.gil_free_at = 0.0
        self.running = 0
        self.queued: deque[Work] = deque()
        self.finished: set[Work] = set()
        self.awaited: Work | None = None  # by the main thread
        self.agenda: list[tuple[float, int, Iterator]] = []
        self.order = count()

    def seconds(self, events: list[Event]) -> float:
        self.main = self._main(events)
        self._schedule(self.main, 0)
        while self.agenda:
            self.now, _, thread = heapq.heappop(self.agenda)
            if (time := next(thread, None)) is not None:
                self._schedule(thread, time)
        return self.now

    def _schedule(self, thread: Iterator, time: float) -> None:
        heapq.heappush(self.agenda, (time, next(self.order), thread))

    def _do(self, work: Work) -> Iterator[float]:
        """Its stretches with and without the GIL take turns, and are taken to be equally long."""
        traffic = USUAL_TRAFFIC * work.free if work.traffic is None else work.traffic
        for turn in range(work.releases + 1):
            begins = self.now if self.gil_free_at <= self.now else self.gil_free_at + HANDOVER
            self.gil_free_at = begins + work.held / (work.releases + 1)
            yield self.gil_free_at
            if turn < work.releases:
                moving = traffic * max(1, self.running) / self.bandwidth
                yield self.now + max(work.free, moving) / work.releases

    def _main(self, events: list[Event]) -> Iterator[float | None]:
        for event in events:
            yield from self._do(event.before)
            if event.task and event.kind == "submit":
                self.queued.append(event.task)
                if self.running < self.cores:
                    self.running += 1
                    self._schedule(self._worker(), self.now)
            elif event.task and event.task not in self.finished:
                self.awaited = event.task
                yield None

    def _worker(self) -> Iterator[float]:
        while self.queued:
            task = self.queued.popleft()
            yield from self._do(task)
            self.finished.add(task)
            if task is self.awaited:
                self.awaited = None
                self._schedule(self.main, self.now)
        self.running -= 1
