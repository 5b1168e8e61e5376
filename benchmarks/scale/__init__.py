"""Large corpora: a memory limit, Dask, and a simulation of many cores."""

import platform
import shutil
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Bench, Cells, Job, Table
from benchmarks.scale.recording import record
from benchmarks.scale.replay import Replay
from sumparts import SumModel

_CORPUS = "wiki-large"
_SERVER_BANDWIDTH = 200e9  # bytes a second: eight channels of DDR4-3200


def _yes_or_no(first: np.ndarray, second: np.ndarray) -> str:
    return "yes" if np.array_equal(first, second) else "NO"


def memory(bench: Bench) -> Table:
    rows, usual = {}, bench.model(_CORPUS).wv.vectors
    cases: list[dict[str, Any]] = [{}, {"memory_limit": bench.size("650MB", "4GB")}]
    for settings in cases:
        run = bench.ours(bench.training(_CORPUS, **settings))
        rows[settings.get("memory_limit", "none")] = {
            "seconds": f"{run.seconds:.1f}",
            "peak MB": f"{run.peak_mb:,.0f}",
            "identical vectors": _yes_or_no(usual, SumModel.load(run.folder / "model").wv.vectors)
            if settings
            else "",
        }
    return Table(rows, f"{_CORPUS}, memory_limit")


def _on_dask(job: Job, tokens: Path, min_count: int, machines: int, processes: bool) -> None:
    from distributed import Client, LocalCluster

    local = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": None}
    with (
        LocalCluster(n_workers=machines, threads_per_worker=1, processes=processes, **local) as own,
        Client(own) as client,
    ):
        client.run(exec, "from sumparts import SumModel")
        model = SumModel(min_count=min_count, executor=client, progress=False)
        with job.timed():
            model.build_vocab(corpus_file=tokens)


def dask(bench: Bench) -> Table:
    corpus = bench.corpus(_CORPUS)
    work = partial(_on_dask, tokens=corpus.tokens, min_count=corpus.min_count)
    runs = {n: bench.ours(partial(work, machines=n, processes=not bench.smoke)) for n in (1, 2)}
    rows = {
        str(machines): {
            "seconds to read and count": f"{run.seconds:.1f}",
            "times as fast": f"{runs[1].seconds / run.seconds:.2f}",
        }
        for machines, run in runs.items()
    }
    return Table(rows, f"{_CORPUS}, Dask workers")


def many_cores(bench: Bench) -> Table:
    """Recording needs Linux and a C compiler."""
    all_cores = bench.size((2, 8, 32), (2,))
    if platform.system() != "Linux" or not shutil.which("cc"):
        return Table({f"{cores} cores": None for cores in all_cores})
    rows: dict[str, Cells] = {}
    one_core = 0.0
    for cores in all_cores:
        events = record(bench.corpus(_CORPUS), cores)
        tasks = [event.task for event in events if event.task and event.kind == "submit"]
        parts = {
            "main thread": sum(event.before.held + event.before.free for event in events),
            "tasks with the GIL": sum(task.held for task in tasks),
            "tasks without it": sum(task.free for task in tasks),
        }
        one_core = one_core or sum(parts.values())  # the fewest tasks have the least overhead
        parts["simulated seconds"] = seconds = Replay(cores, _SERVER_BANDWIDTH).seconds(events)
        cells = {name: f"{value:.2f}" for name, value in parts.items()}
        rows[str(cores)] = cells | {"simulated speed-up": f"{one_core / seconds:.1f}"}
        if cores == bench.workers:
            rows[str(cores)]["real seconds"] = f"{bench.ours(bench.training(_CORPUS)).seconds:.2f}"
    return Table(
        rows, "cores", f"A simulation of {_CORPUS}, which takes one core {one_core:.1f} s."
    )


NEEDS = ["distributed"]
TABLES = {"memory": memory, "dask": dask, "many-cores": many_cores}
