"""Recommending the next item, beside popularity, item cosine, ALS and skip-gram."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Cells, Job, Run, Table, made_up
from benchmarks.items import catalogue, peers
from benchmarks.items.sets import ItemSet
from sumparts import SumModel, evaluation

# By title: the file, and whether its rows are in order.
SETS = {
    "Beauty": ("items/amazon-beauty.tsv.xz", True),
    "Sports": ("items/amazon-sports.tsv.xz", True),
    "Last.fm": ("items/lastfm.tsv.xz", True),
    "Groceries": ("items/groceries.tsv.xz", False),
}
# By name: the label, and the package.
_PEERS = {
    "popularity": ("popularity", "numpy"),
    "item-cosine": ("item cosine", "scipy"),
    "als": ("ALS", "implicit"),
    "skip-gram": ("skip-gram", "gensim"),
}


def _ours(job: Job, path: Path, ordered: bool) -> dict[str, float]:
    data = ItemSet.read(path, ordered)
    with job.timed():
        model = SumModel(data.training, recipe="items", ordered=ordered, workers=1)
    scores = evaluation.next_item(model, data.sequences)
    return {"hit_rate": scores.hit_rate.value, "ndcg": scores.ndcg.value}


def _runs(bench: Bench) -> dict[str, dict[str, Run | None]]:
    """By system, and then by set."""
    runs: dict[str, dict[str, Run | None]] = {}
    for title, (name, ordered) in SETS.items():
        path = bench.data(name)
        runs.setdefault("sumparts", {})[title] = bench.ours(
            partial(_ours, path=path, ordered=ordered)
        )
        for peer, (label, package) in _PEERS.items():
            work = partial(
                peers.tuned_result, peer=peer, path=path, ordered=ordered, tune=not bench.smoke
            )
            runs.setdefault(label, {})[title] = bench.peer(peer, package, work)
    return runs


def next_item(bench: Bench) -> Table:
    def cell(run: Run) -> str:
        return f"{100 * run.figures['hit_rate']:.1f} ({100 * run.figures['ndcg']:.1f})"

    return Table.of_runs(_runs(bench), cell, "hit rate (NDCG) at 10")


def training_time(bench: Bench) -> Table:
    return Table.of_runs(_runs(bench), lambda run: f"{run.cpu_seconds:.1f}", "CPU seconds")


def large_catalogue(bench: Bench) -> Table:
    items, events = bench.size((1_000_000, 100_000_000), (500, 20_000))
    run = bench.ours(partial(catalogue.measure, items=items, events=events, workers=bench.workers))
    figures: Cells = {
        "items, and events": f"{items:,} and {events:,}",
        "CPU seconds to train, with making the events": f"{run.cpu_seconds:.0f}",
        "peak MB": f"{run.peak_mb:,.0f}",
    }
    return Table.of_figures(figures | run.figures, "synthetic data")


def make_up_data(folder: Path) -> None:
    starts = np.random.default_rng(0).integers(60, size=150)
    visits = [[str(item) for item in range(start, start + 6)] for start in starts]
    for name, ordered in SETS.values():
        made_up.write(folder / name, enumerate(map(" ".join, visits)) if ordered else visits)


TABLES = {"next-item": next_item, "training": training_time, "catalogue": large_catalogue}
