"""The neural models: every variant, and the default ones from three kinds of word vectors.

python -m benchmarks.neural --data FOLDER
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

import numpy as np

from benchmarks.neural_tasks import TASKS
from benchmarks.neural_vectors import STARTS, vectors
from benchmarks.report import Section, add_out_argument, file_name
from sumparts.runtime.saving import replacing

_SEEDS = (1, 2, 3)


@dataclass(frozen=True)
class Run:
    task: str
    variant: str
    start: str = "sumparts"
    tenth: bool = False
    seed: int = 1


Record = dict[str, Any]
Results = Callable[[list[Run]], list[Record]]


def train(run: Run, data: Path, cache: Path) -> Record:
    task = TASKS[run.task]
    examples = task.read(data, "train")
    if run.tenth:  # each seed has its own, which is the same for every start
        rows = np.random.default_rng(run.seed).permutation(len(examples))[: len(examples) // 10]
        examples = [examples[row] for row in rows]
    starts = [vectors(run.start, corpus, data, cache) for corpus in task.corpora]
    model = task.model(*starts, **task.variants[run.variant], seed=run.seed)
    began = time.process_time()
    model.fit(examples, task.read(data, "dev"), progress=False)
    return {
        "cpu_minutes": (time.process_time() - began) / 60,
        "history": model.history,
        "scores": task.scores(model, examples, task.read(data, "test")),
    }


def _path(run: Run, cache: Path) -> Path:
    return cache / "nn" / f"{file_name(' '.join(map(str, astuple(run))))}.json"


def result(run: Run, data: Path, cache: Path) -> Record:
    path = _path(run, cache)
    if not path.exists():
        print(f"training {run}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        record = train(run, data, cache)
        with replacing(path) as draft:
            Path(draft).write_text(json.dumps(record))
    return json.loads(path.read_text())


def report_variants(name: str, records_of: Results, out: Path) -> None:
    variants = TASKS[name].variants
    records = {v: record for v in variants for record in records_of([Run(name, v)])}
    if not records:
        return
    rows = [
        [score, f"{cases:,}", *(f"{r['scores'][score][0]:.1f}" for r in records.values())]
        for score, (_, cases) in next(iter(records.values()))["scores"].items()
    ]
    rows.append(["CPU minutes", "", *(f"{r['cpu_minutes']:.1f}" for r in records.values())])
    Section(out, f"neural-{name}").table(["", "cases", *records], rows).write()


def report_starts(names: list[str], records_of: Results, out: Path) -> None:
    rows = []
    for tenth in (False, True):
        for name in names:
            default, seeds = next(iter(TASKS[name].variants)), _SEEDS if tenth else _SEEDS[:1]
            by_start = [
                records_of([Run(name, default, start, tenth, seed) for seed in seeds])
                for start in STARTS
            ]
            runs = min(map(len, by_start)) or 1  # the same seeds for every start
            for score in TASKS[name].compared:
                cells = [_summary([r["scores"][score][0] for r in rs[:runs]]) for rs in by_start]
                rows.append(["a tenth" if tenth else "all", f"{name}: {score}", runs, *cells])
    Section(out, "neural-starts").table(["data", "score", "runs", *STARTS], rows).write()


def _summary(values: list[float]) -> str:
    if not values:
        return "not measured"
    return f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks/neural.md")
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=list(TASKS))
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    parser.add_argument("--finished-only", action="store_true", help="report, and train nothing")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)

    def records_of(runs: list[Run]) -> list[Record]:
        if arguments.finished_only:
            runs = [run for run in runs if _path(run, arguments.cache).exists()]
        return [result(run, arguments.data, arguments.cache) for run in runs]

    for name in arguments.tasks:
        report_variants(name, records_of, arguments.out)
    report_starts(arguments.tasks, records_of, arguments.out)


if __name__ == "__main__":
    main()
