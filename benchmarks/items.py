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
    settings = {"recipe": "items", "ordered": data.ordered, "workers": 1}
    model, seconds = cpu_timed(lambda: SumModel(data.training, **settings))
    scores = evaluation.next_item(model, data.sequences)
    return {"hit_rate": scores.hit_rate.value, "ndcg": scores.ndcg.value, "seconds": seconds}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--movielens", type=Path)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    quality, chosen = [], []
    for data in read_sets(arguments.folder, arguments.movielens):
        results = {
            peer: cached(
                arguments.cache / "items" / f"{file_name(f'{data.name} {peer}')}.json",
                partial(item_peers.tuned_result, peer, data),
            )
            for peer in item_peers.PEERS
        }
        for peer, result in results.items():
            if settings := ", ".join(f"{name}={v}" for name, v in result["settings"].items()):
                chosen.append([data.name, peer, settings, f"{result['seconds']:.1f}"])
        ours = our_result(data)
        cells = [
            f"{100 * r['hit_rate']:.1f} ({100 * r['ndcg']:.1f})" for r in (*results.values(), ours)
        ]
        quality.append([data.name, f"{len(data.training):,}", *cells, f"{ours['seconds']:.1f}"])
    header = ["", "users", *item_peers.PEERS, "sumparts", "its CPU seconds"]
    Section(arguments.out, "next-item").table(header, quality).write()
    Section(arguments.out, "item-peers").table(["", "", "chosen", "CPU seconds"], chosen).write()


if __name__ == "__main__":
    main()
