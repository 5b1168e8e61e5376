"""Recommending the next item, beside popularity, item cosine, ALS and skip-gram.

python -m benchmarks.items FOLDER [--movielens FILE] [--cache FOLDER]

MovieLens may not be passed on, so FILE is your own copy of u.data, or recbole's ml-100k.inter.
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import item_peers
from benchmarks.item_sets import ItemSet, cached, cpu_timed, read_sets
from benchmarks.report import Section, add_out_argument, file_name
from sumparts import SumModel, evaluation


def our_result(data: ItemSet) -> dict[str, Any]:
    settings: dict[str, Any] = {"recipe": "items", "ordered": data.ordered, "workers": 1}
    model, seconds = cpu_timed(lambda: SumModel(data.training, **settings))
    scores = evaluation.next_item(model, data.sequences)
    return {"hit_rate": scores.hit_rate.value, "ndcg": scores.ndcg.value, "seconds": seconds}


def as_cell(result: dict[str, Any]) -> str:
    return f"{100 * result['hit_rate']:.1f} ({100 * result['ndcg']:.1f})"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--movielens", type=Path)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    parser.add_argument("--cached-peers", action="store_true", help="train no peer")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    quality, chosen = [], []
    for data in read_sets(arguments.folder, arguments.movielens):
        cells = []
        for peer in item_peers.PEERS:
            path = arguments.cache / "items" / f"{file_name(f'{data.name} {peer}')}.json"
            if arguments.cached_peers and not path.exists():
                cells.append("not run")
                continue
            result = cached(path, partial(item_peers.tuned_result, peer, data))
            cells.append(as_cell(result))
            if settings := ", ".join(f"{name}={v}" for name, v in result["settings"].items()):
                chosen.append([data.name, peer, settings, f"{result['seconds']:.1f}"])
        ours, users = our_result(data), f"{len(data.training):,}"
        quality.append([data.name, users, *cells, as_cell(ours), f"{ours['seconds']:.1f}"])
    header = ["", "users", *item_peers.PEERS, "sumparts", "its CPU seconds"]
    Section(arguments.out, "next-item").table(header, quality).write()
    Section(arguments.out, "item-peers").table(["", "", "chosen", "CPU seconds"], chosen).write()


if __name__ == "__main__":
    main()
