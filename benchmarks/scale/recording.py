"""Records a real run on one thread, cut into the tasks that so many workers would be given."""

import ctypes
import pickle
import subprocess
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest import mock

from benchmarks.harness.corpora import Corpus
from benchmarks.harness.jobs import Job, run_in_child
from benchmarks.scale.replay import Event, Work
from sumparts import SumModel
from sumparts.learning.matrix import Matrix
from sumparts.runtime import pool


class _Recorder:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self._read_clock = ctypes.PyDLL(None).read_gil_clock
        self._clock = (ctypes.c_double * 3)()
        self._lap()

    def _lap(self) -> Work:
        held, free, releases = self._clock
        self._read_clock(self._clock)
        return Work(self._clock[0] - held, self._clock[1] - free, int(self._clock[2] - releases))

    def note(self, kind: str, task: Work | None = None) -> None:
        self._add(self._lap(), kind, task)

    def _add(self, before: Work, kind: str, task: Work | None) -> None:
        self.events.append(Event(before, kind, task))
        self._lap()  # the recorder's own time belongs to nobody

    def submit(self, work: Callable[[Any], Any], item: Any) -> "_Done":
        before, result = self._lap(), work(item)
        task = self._lap()
        self._add(before, "submit", task)
        return _Done(self, task, result)

    def run(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        items = list(items)
        if len(items) < 2:
            return list(map(work, items))
        submitted = [self.submit(work, item) for item in items]
        self.latest = [done.task for done in submitted]
        return [done.result() for done in submitted]

    def with_traffic(self, product: Callable[..., Any]) -> Callable[..., Any]:
        """Each task of a sparse product reads the whole dense operand, and its share of X."""

        def run(matrix: Matrix, dense: Any, out: Any, *rest: Any, **named: Any) -> Any:
            self.latest = []
            result = product(matrix, dense, out, *rest, **named)
            shared = sum(block.entries.nbytes for block in matrix.row_blocks) + 2 * out.nbytes
            for task in self.latest:
                task.traffic = dense.nbytes / 2 + shared / len(self.latest)
            return result

        return run


@dataclass
class _Done:
    recorder: _Recorder
    task: Work
    value: Any

    def result(self) -> Any:
        self.recorder.note("wait", self.task)
        return self.value

    def cancel(self) -> None:
        """It has run already."""


def _record_here(job: Job, tokens: Path, min_count: int, cores: int) -> None:
    recorder = _Recorder()
    with (
        mock.patch.object(pool._Threads, "submit", recorder.submit),
        mock.patch.object(pool.Pool, "run", recorder.run),
        mock.patch.object(Matrix, "matmul", recorder.with_traffic(Matrix.matmul)),
        mock.patch.object(
            Matrix, "transposed_matmul", recorder.with_traffic(Matrix.transposed_matmul)
        ),
        job.timed(),
    ):
        SumModel(corpus_file=tokens, min_count=min_count, workers=cores, progress=False)
    recorder.note("end")
    (job.folder / "events").write_bytes(pickle.dumps(recorder.events))


def record(corpus: Corpus, cores: int) -> list[Event]:
    """In a process of its own, with gil_clock.c preloaded."""
    source = Path(__file__).with_name("gil_clock.c")
    work = partial(_record_here, tokens=corpus.tokens, min_count=corpus.min_count, cores=cores)
    with TemporaryDirectory() as folder:
        clock = str(Path(folder, "gil_clock.so"))
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", source, "-o", clock, "-ldl"], check=True)
        run_in_child(work, Job(Path(folder)), environment={"LD_PRELOAD": clock})
        events: list[Event] = pickle.loads(Path(folder, "events").read_bytes())
    if not any(event.before.releases for event in events):
        raise RuntimeError("The GIL wasn't seen. Use a Python that was built with --enable-shared.")
    return events
