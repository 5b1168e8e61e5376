"""Jobs on a `concurrent.futures.Executor` or a Dask client, which does all of the scheduling."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sumparts.runtime.pool import Item, Result, map_in_order, worker_count


class Cluster:
    def __init__(self, executor: Any) -> None:
        self.executor = executor
        self.is_dask = hasattr(executor, "nthreads")

    @property
    def slots(self) -> int:
        """How many jobs it runs at once."""
        if self.is_dask:
            return max(1, sum(self.executor.nthreads().values()))
        return getattr(self.executor, "_max_workers", None) or worker_count(None)

    def map(
        self, job: Callable[[Item], Result], shards: Iterable[Item], ahead: int
    ) -> Iterator[Result]:
        return map_in_order(self.executor.submit, job, shards, ahead)
