"""The means of a run: threads, memory, disk and executor. None of them changes the result."""

import errno
import os
from dataclasses import dataclass, field
from typing import Any

from sumparts.arrays import PathLike
from sumparts.files.opening import local_path
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import parse_limit
from sumparts.runtime.pool import Pool, worker_count


@dataclass(frozen=True)
class Resources:
    workers: int = -1
    progress: bool | None = None
    memory_limit: int | str | None = None
    temp_dir: PathLike | None = None
    executor: Any = None
    checkpoint: PathLike | None = None
    # It outlives a change of the settings above, since it holds the model's counts.
    budget: MemoryBudget = field(default_factory=MemoryBudget, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "workers", worker_count(self.workers))
        limit = parse_limit(self.memory_limit)
        object.__setattr__(self, "memory_limit", limit)
        if self.progress not in (None, True, False):
            raise TypeError(f"progress must be True, False or None, not {self.progress!r}")
        for name in ("temp_dir", "checkpoint"):
            if not isinstance(path := getattr(self, name), str | os.PathLike | None):
                raise TypeError(f"{name} must be a path, not {path!r}")
            if path is not None and (local := local_path(path)) != os.fspath(path):
                if local is None:
                    raise ValueError(f"{name} must be a folder on this machine, not {path!r}.")
                object.__setattr__(self, name, local)
        if self.temp_dir is not None and not os.path.isdir(self.temp_dir):
            raise NotADirectoryError(errno.ENOTDIR, "temp_dir is not a folder", str(self.temp_dir))
        if self.executor is not None and not callable(getattr(self.executor, "submit", None)):
            raise TypeError(
                "executor must be a concurrent.futures.Executor or a Dask Client, "
                f"not {self.executor!r}. To set the number of threads, use workers."
            )
        self.budget.limit, self.budget.folder = limit, self.temp_dir

    def pool(self, need: Need) -> Pool:
        """As many threads as fit, or an error if not even one does."""
        return Pool(self.budget.threads_for(need, self.workers), self.progress)
