"""The neural models: every variant, and the default ones from three kinds of word vectors.

python -m benchmarks.neural --data FOLDER
"""

import argparse
import json
import sys
import time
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


def train(run: Run, data: Path, cache: Path) -> dict[str, Any]:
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


def result(run: Run, data: Path, cache: Path) -> dict[str, Any]:
    path = cache / "nn" / f"{file_name(' '.join(map(str, astuple(run))))}.json"
    if not path.exists():
        print(f"training {run}", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        record = train(run, data, cache)
        with replacing(path) as draft:
            Path(draft).write_text(json.dumps(record))
    return json.loads(path.read_text())


def report_variants(name: str, data: Path, cache: Path, out: Path) -> None:
    records = {variant: result(Run(name, variant), data, cache) for variant in TASKS[name].variants}
    rows = [
        [score, f"{cases:,}", *(f"{r['scores'][score][0]:.1f}" for r in records.values())]
        for score, (_, cases) in next(iter(records.values()))["scores"].items()
    ]
    rows.append(["CPU minutes", "", *(f"{r['cpu_minutes']:.1f}" for r in records.values())])
    Section(out, f"neural-{name}").table(["", "cases", *records], rows).write()


def report_starts(names: list[str], data: Path, cache: Path, out: Path) -> None:
    rows = []
    for tenth in (False, True):
        for name in names:
            default, seeds = next(iter(TASKS[name].variants)), _SEEDS if tenth else _SEEDS[:1]
            by_start = [
                [result(Run(name, default, start, tenth, seed), data, cache) for seed in seeds]
                for start in STARTS
            ]
            minutes = mean(record["cpu_minutes"] for records in by_start for record in records)
            for score in TASKS[name].compared:
                cells = [_summary([r["scores"][score][0] for r in records]) for records in by_start]
                share = "a tenth" if tenth else "all"
                rows.append([share, f"{name}: {score}", *cells, f"{minutes:.1f}"])
    header = ["data", "score", *STARTS, "CPU minutes a run"]
    Section(out, "neural-starts").table(header, rows).write()


def _summary(values: list[float]) -> str:
    return f"{mean(values):.1f}" + (f" ± {stdev(values):.1f}" if len(values) > 1 else "")


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="see docs/benchmarks/neural.md")
    parser.add_argument("--tasks", nargs="+", default=list(TASKS), choices=list(TASKS))
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    folders = arguments.data, arguments.cache, arguments.out
    for name in arguments.tasks:
        report_variants(name, *folders)
    report_starts(arguments.tasks, *folders)


if __name__ == "__main__":
    main()
