"""Recommending the next item, beside popularity, EASE and LightFM."""

from functools import partial
from pathlib import Path
from typing import Any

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
_SHOPS = ("Beauty", "Sports")
_DESCRIBED = (*_SHOPS, "Last.fm")  # these have attributes
# By name: the label, and the package.
_PEERS = {
    "popularity": ("popularity", "numpy"),
    "ease": ("EASE", "scipy"),
}


def _ours(job: Job, path: Path, ordered: bool, attributes: Path | None = None) -> dict[str, float]:
    data = ItemSet.read(path, ordered, attributes)
    with job.timed():
        model = SumModel(
            data.training,
            recipe="items",
            ordered=ordered,
            workers=1,
            attributes=data.attributes or None,
        )
    scores = evaluation.next_item(model, data.sequences)
    return {"hit_rate": scores.hit_rate.value, "ndcg": scores.ndcg.value}


def _new_items(job: Job, path: Path, attributes: Path) -> dict[str, float]:
    """A tenth of the items lose all their events, and are ranked among themselves."""
    data = ItemSet.read(path, True, attributes)
    new = np.sort(np.random.default_rng(0).permutation(data.items)[: data.items // 10])
    is_new = np.isin(np.arange(data.items), new)
    known = [[item for item in row if not is_new[item]] for row in data.training]
    with job.timed():
        described = {item: data.attributes[item] for item in data.attributes if not is_new[item]}
        model = SumModel(known, attributes=described, workers=1)
        model.add_items({item: data.attributes.get(item, []) for item in new.tolist()})
    asked = [
        (row, whole[-1])
        for row, whole in zip(known, data.sequences, strict=True)
        if is_new[whole[-1]]
    ]
    answers = model.recommend_many([row for row, _ in asked], candidates=new)
    ours = [target in dict(answer) for (_, target), answer in zip(asked, answers, strict=True)]
    rows, users = (
        peers.attribute_rows(data),
        ItemSet([[*row, last] for row, last in asked if row], data.items),
    )
    cosines = (users.histories(0.7) @ rows @ rows[new].T).toarray()
    best = new[np.argsort(-cosines, axis=1, kind="stable")[:, :10]]
    by_cosine = (best == np.array([row[-1:] for row in users.sequences])).sum() / len(asked)
    return {"sumparts": float(np.mean(ours)), "the attributes' cosine": by_cosine}


def _attributes_of(bench: Bench, title: str) -> Path:
    return bench.data(SETS[title][0].replace(".tsv", "-attributes.tsv"))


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
    for title in _DESCRIBED:
        given: dict[str, Any] = {"path": bench.data(SETS[title][0]), "ordered": True}
        given["attributes"] = _attributes_of(bench, title)
        runs.setdefault("sumparts, with attributes", {})[title] = bench.ours(
            partial(_ours, **given)
        )
        if title in _SHOPS:
            work = partial(peers.tuned_result, peer="lightfm", tune=not bench.smoke, **given)
            run = bench.peer("lightfm", "lightfm-next", work)
            runs.setdefault("LightFM, with attributes", {})[title] = run
    return runs


def next_item(bench: Bench) -> Table:
    def cell(run: Run) -> str:
        return f"{100 * run.figures['hit_rate']:.1f} ({100 * run.figures['ndcg']:.1f})"

    return Table.of_runs(_runs(bench), cell, "hit rate (NDCG) at 10")


def training_time(bench: Bench) -> Table:
    return Table.of_runs(_runs(bench), lambda run: f"{run.cpu_seconds:.1f}", "CPU seconds")


def new_items(bench: Bench) -> Table:
    rows: dict[str, Cells] = {}
    for title in _SHOPS:
        path, attributes = bench.data(SETS[title][0]), _attributes_of(bench, title)
        run = bench.ours(partial(_new_items, path=path, attributes=attributes))
        for system, hit_rate in run.figures.items():
            rows.setdefault(system, {})[title] = f"{100 * hit_rate:.1f}"
    return Table(rows, "hit rate at 10")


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
        described = ((item, f"{item // 5} {item % 2 + 90}") for item in range(65))
        made_up.write(folder / name.replace(".tsv", "-attributes.tsv"), described)


TABLES = {
    "next-item": next_item,
    "training": training_time,
    "new-items": new_items,
    "catalogue": large_catalogue,
}
