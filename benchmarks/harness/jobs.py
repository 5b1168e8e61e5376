"""One measurement, in a process of its own, with its wall time, CPU time and peak memory."""

import json
import os
import pickle
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).parents[2]

# A module's function, with keywords that are plain values or paths. It is called with a `Job`, and
# may return figures that JSON can hold.
Work = partial[Any]

# The order lets a baseline use its own sumparts with these benchmarks.
_CHILD = """import sumparts, sys
sys.path.insert(0, sys.argv[1])
from benchmarks.harness.jobs import serve
serve()"""


@dataclass(frozen=True)
class Run:
    """A finished job. `folder` has what it saved."""

    folder: Path
    seconds: float
    cpu_seconds: float
    peak_mb: float
    figures: dict[str, Any]

    @classmethod
    def read(cls, folder: Path) -> "Run":
        return cls(folder, **json.loads((folder / "run.json").read_text()))

    @staticmethod
    def median_of(runs: Sequence["Run"]) -> "Run":
        """The first run, with the median costs of all."""
        costs = "seconds", "cpu_seconds", "peak_mb"
        return replace(runs[0], **{c: median(getattr(run, c) for run in runs) for c in costs})


@dataclass
class Job:
    """What the work is given: a folder for its files, and a clock.

    `is_repeat` says that an earlier round has saved the files, so that only the time matters.
    """

    folder: Path
    is_repeat: bool = False
    costs: dict[str, float] = field(default_factory=dict)

    @contextmanager
    def timed(self) -> Iterator[None]:
        """Imports, set-up and scoring belong outside it, for every system."""
        wall, cpu = time.perf_counter(), cpu_seconds()
        yield
        self.costs = {
            "seconds": time.perf_counter() - wall,
            "cpu_seconds": cpu_seconds() - cpu,
            "peak_mb": _peak_bytes() / 1e6,
        }


def cpu_seconds() -> float:
    """Those of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _peak_bytes() -> int:
    own, children = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    if sys.platform != "linux":
        return max(own.ru_maxrss, children.ru_maxrss)
    # Linux's own ru_maxrss would include the parent's peak.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    return 1024 * max(kilobytes, children.ru_maxrss)


def run_here(work: Work, job: Job) -> Run:
    figures = work(job) or {}
    if not job.costs:
        raise RuntimeError(f"{work.func.__name__} must use `with job.timed()`.")
    (job.folder / "run.tmp").write_text(json.dumps(job.costs | {"figures": figures}))
    (job.folder / "run.tmp").replace(job.folder / "run.json")
    return Run.read(job.folder)


def run_in_child(
    work: Work, job: Job, checkout: Path = ROOT, environment: dict[str, str] | None = None
) -> Run:
    """`checkout` is the folder whose sumparts to use, or a Python that has one installed."""
    python, path = (sys.executable, str(checkout)) if checkout.is_dir() else (checkout, "")
    threads = str(work.keywords.get("workers", 1))
    variables = {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads, "PYTHONPATH": path}
    subprocess.run(
        [python, "-c", _CHILD, ROOT],
        input=pickle.dumps((work, job)),
        env=os.environ | variables | (environment or {}),
        cwd=job.folder,
        check=True,
    )
    return Run.read(job.folder)


def serve() -> None:
    run_here(*pickle.load(sys.stdin.buffer))
