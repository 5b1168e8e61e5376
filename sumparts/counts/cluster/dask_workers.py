"""Results that stay on Dask's workers and are added up there, by ranges, in a tree.

Values are held pickled, so that Dask knows their sizes, and can move them to disk.
"""

import pickle
from collections.abc import Callable, Iterator, Sequence
from operator import getitem
from typing import Any
from uuid import uuid4

from sumparts.arrays import slices

_ADDED_AT_ONCE = 8
_BYTES_SENT_AT_ONCE = 1 << 23  # Dask warns of more

Held = Any  # a Dask future of a pickled value
Graph = dict[tuple[Any, ...], tuple[Any, ...]]


def _pickled(value: Any) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def _make(job: bytes, *sources: bytes) -> bytes:
    return _pickled(pickle.loads(job)(*map(pickle.loads, sources)))


def _make_pieces(job: bytes, number: int, source: bytes) -> list[bytes]:
    return list(map(_pickled, pickle.loads(job)(number, pickle.loads(source))))


def _add(add: bytes, is_whole: bool, *pieces: bytes) -> bytes:
    return _pickled(pickle.loads(add)(list(map(pickle.loads, pieces)), is_whole))


class DaskWorkers:
    """Everything is a task, and nothing is scattered, so Dask can redo what a dead worker held."""

    def __init__(self, client: Any) -> None:
        self.client = client

    def send(self, value: Any) -> Held:
        data = _pickled(value)
        parts = [
            self.client.submit(bytes, data[part], pure=False)
            for part in slices(len(data), _BYTES_SENT_AT_ONCE)
        ]
        return parts[0] if len(parts) == 1 else self.client.submit(b"".join, parts, pure=False)

    def hold(self, job: Callable[[Any], Any], sources: Sequence[Any]) -> list[Held]:
        """The job's result for each of some small `sources`."""
        return self.combine(job, [[_pickled(source)] for source in sources])

    def combine(self, job: Callable[..., Any], groups: list[list[Held]]) -> list[Held]:
        """The job's result for each group, whose values are its arguments."""
        name, sent = f"hold-{uuid4().hex}", self.send(job)
        graph = {(name, number): (_make, sent, *group) for number, group in enumerate(groups)}
        return self.client.get(graph, list(graph), sync=False)

    def add_up(
        self,
        job: Callable[[int, Any], list[Any]],
        sources: list[Held],
        add: Callable[[list[Any], bool], Any],
        ranges: int,
        on_source: Callable[[], object] | None = None,
    ) -> Iterator[Any]:
        """For each range, the sum of the pieces that `job` makes for it of each source,
        given with its number.

        `add` gets neighbouring pieces in order, and is told whether they make up the whole.
        """
        from distributed import as_completed

        run, sent_job, sent_add = uuid4().hex, self.send(job), self.send(add)
        graph: Graph = {}

        def task(name: str, *call: Any) -> tuple[str, int]:
            graph[key := (f"{name}-{run}", len(graph))] = call
            return key

        made = [task("count", _make_pieces, sent_job, *source) for source in enumerate(sources)]
        totals = []
        for number in range(ranges):
            level = [task("piece", getitem, pieces, number) for pieces in made]
            while len(level) > _ADDED_AT_ONCE:
                groups = slices(len(level), _ADDED_AT_ONCE)
                level = [task("add", _add, sent_add, False, *level[group]) for group in groups]
            totals.append(task("total", _add, sent_add, True, *level))
        marks = [task("done", len, pieces) for pieces in made] if on_source else []
        futures = self.client.get(graph, totals + marks, sync=False)
        # On one machine the workers are surely within reach, so results can skip the scheduler.
        direct = "//127.0.0.1:" in self.client.scheduler.address or None
        try:
            if on_source:
                for mark in as_completed(futures[ranges:]):
                    if mark.status == "error":
                        mark.result()
                    on_source()
            for total in futures[:ranges]:
                yield pickle.loads(self.client.gather(total, direct=direct))
        finally:
            for future in futures:
                future.release()
