"""The neural models with their defaults, started from our vectors and from others."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness import Bench, Cells, Job, Table, made_up
from benchmarks.harness.jobs import ROOT
from sumparts import SumModel

_CORPORA = {
    "sentiment": ["wiki-large"],
    "tagger": ["wiki-large"],
    "translator": ["german", "wiki-large"],
}


def _start(path: Path, is_random: bool) -> KeyedVectors:
    vectors = KeyedVectors.load(str(path)) if path.suffix == ".kv" else SumModel.load(path).wv
    if not is_random:
        return vectors
    random = KeyedVectors(vectors.vector_size)
    random.add_vectors(
        vectors.index_to_key, np.random.default_rng(0).normal(size=vectors.vectors.shape)
    )
    return random


def _train(
    job: Job,
    name: str,
    folder: Path,
    starts: list[Path],
    is_random: bool,
    code: list[Path],
    **fitting: Any,
) -> dict[str, float]:
    """`code` is here only to outdate a cached run when the networks change."""
    from benchmarks.neural.tasks import TASKS

    task = TASKS[name]
    train, dev, test = (task.read(folder, part) for part in ("train", "dev", "test"))
    model = task.model(*(_start(path, is_random) for path in starts))
    with job.timed():
        model.fit(train, dev, progress=False, **fitting)
    return task.scores(model, train, test)


def starts(bench: Bench, name: str) -> Table:
    """The other two starts take as long as ours, so they are cached as peers are."""
    from benchmarks.neural.tasks import TASKS

    folder = bench.data(TASKS[name].folder)
    fitting: dict[str, Any] = bench.size({}, {"epochs": 1})
    code = sorted((ROOT / "sumparts" / "nn").glob("*.py"))
    work = partial(_train, name=name, folder=folder, is_random=False, code=code, **fitting)
    ours = [bench.model_file(corpus) for corpus in _CORPORA[name]]
    runs = {"sumparts": bench.ours(partial(work, starts=ours)), "skip-gram": None, "random": None}
    trained = [bench.word_peer("skip-gram", corpus) for corpus in _CORPORA[name]]
    if len(theirs := [run.folder / "vectors.kv" for run in trained if run]) == len(ours):
        runs["skip-gram"] = bench.peer("nn-skip-gram", "torch", partial(work, starts=theirs))
        runs["random"] = bench.peer(
            "nn-random", "torch", partial(work, starts=theirs, is_random=True)
        )
    rows: dict[str, Cells | None] = dict.fromkeys(runs)
    for label, run in runs.items():
        if run:
            figures = run.figures | {"CPU minutes": run.cpu_seconds / 60}
            rows[label] = {title: f"{value:.1f}" for title, value in figures.items()}
    return Table(rows, "starting vectors")


def make_up_data(folder: Path) -> None:
    rows = made_up.word_rows(20, 4)
    trees = [f"({n % 5} (2 not) ({n % 5} (2 {row[0]}) (2 {row[1]})))" for n, row in enumerate(rows)]
    blanks = "\t_" * 6
    tagged = [f"1\t{a}\t_\tNOUN{blanks}\n2\t{b}\t_\tVERB{blanks}\n" for a, b, *_ in rows]
    for part, other_name in {"train": "train", "dev": "val", "test": "test2016"}.items():
        made_up.write(folder / f"sst-trees/{part}.txt.xz", trees)
        made_up.write(
            folder / f"eval/ud-ewt-{part}.conllu.xz", tagged[: 10 if part == "train" else 20]
        )
        for side in "de", "en":
            made_up.write(folder / f"multi30k/{other_name}.{side}.xz", rows, " ")


NEEDS = ["torch", "conllu", "sacrebleu", "safetensors"]
TABLES = {name: partial(starts, name=name) for name in _CORPORA}
