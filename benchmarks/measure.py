"""Train one system in a process of its own, with its wall time, CPU time and peak memory.

A finished run is cached under a name made from its job, so an interrupted benchmark resumes.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors
from gensim.models.fasttext import FastTextKeyedVectors

import sumparts
from sumparts.recipes import RECIPES


@dataclass(frozen=True)
class Job:
    """What every system is given: the same tokens, vocabulary, dimension and threads."""

    system: str
    tokens: str
    min_count: int
    vector_size: int = 100
    window: int = 10
    workers: int = 2
    seed: int = 1
    options: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    """A finished job."""

    folder: Path
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    details: dict[str, Any]

    def vectors(self) -> KeyedVectors:
        return KeyedVectors.load(str(self.folder / "vectors.kv"))


def best_time(work: Callable[[], object], repeats: int = 3) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeats))


def peak_bytes() -> int:
    """This process's peak resident memory, mapped pages included."""
    status = Path("/proc/self/status")
    if status.exists():  # Linux's ru_maxrss would include the parent's peak
        return 1024 * int(status.read_text().split("VmHWM:")[1].split()[0])
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def _source_hash() -> str:
    package = Path(sumparts.__file__).parent
    paths = sorted(
        path for path in package.rglob("*") if path.suffix in (".py", ".h", ".pxi", ".pyx")
    )
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def measure(
    job: Job, cache: Path, environment: dict[str, str] | None = None, release: Path | None = None
) -> Run:
    """Run `job` unless `cache` has it already. `release` is another checkout to run it with."""
    if release:
        environment = {**(environment or {}), "PYTHONPATH": str(release)}
    elif job.system in RECIPES:  # a change to sumparts outdates its runs, and only those
        environment = {**(environment or {}), "SUMPARTS_SOURCE": _source_hash()}
    description = json.dumps([asdict(job), environment or {}], sort_keys=True)
    folder = cache / f"{job.system}-{hashlib.sha256(description.encode()).hexdigest()[:12]}"
    record = folder / "run.json"
    if not record.exists():
        print(f"training {job.system} on {Path(job.tokens).name}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        threads = {name: str(job.workers) for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS")}
        subprocess.run(
            [sys.executable, "-m", "benchmarks.measure", json.dumps(asdict(job)), folder.resolve()],
            env=os.environ | threads | (environment or {}),
            cwd=release or Path(__file__).parent.parent,
            check=True,
        )
    return Run(folder, **json.loads(record.read_text()))


def _train_here(job: Job, folder: Path) -> None:
    from benchmarks.systems import prepare

    train = prepare(job)  # imports and set-up stay outside the clock, for every system
    wall, cpu = time.perf_counter(), time.process_time()
    finish = train()
    record: dict[str, Any] = {
        "seconds": time.perf_counter() - wall,
        "cpu_seconds": time.process_time() - cpu,
        "peak_bytes": peak_bytes(),
    }
    trained, record["details"] = finish()
    plain = KeyedVectors(trained.vector_size)
    plain.add_vectors(trained.index_to_key, trained.vectors)
    plain.expandos = {"count": trained.expandos["count"]}
    plain.save(str(folder / "vectors.kv"), separately=[])
    # N-grams give unknown words a vector.
    if isinstance(trained, FastTextKeyedVectors) or getattr(trained, "spelling", None):
        trained.save(str(folder / "subwords.kv"))
    (folder / "run.tmp").write_text(json.dumps(record))
    (folder / "run.tmp").replace(folder / "run.json")


if __name__ == "__main__":
    _train_here(Job(**json.loads(sys.argv[1])), Path(sys.argv[2]))
