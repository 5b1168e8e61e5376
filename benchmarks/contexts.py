"""Whether every item gets its vector from its company, in catalogues that outgrow the contexts.

python -m benchmarks.contexts [--groups 100000] [--out FOLDER]
"""

import argparse
import time
import warnings

import numpy as np

from benchmarks.report import Section, add_out_argument
from sumparts import SumModel

_SCORED = 500


def baskets(first_group: int, groups: int, each: int) -> list[list[str]]:
    """Each holds the ten items of one group, in any order."""
    random = np.random.default_rng(first_group)
    owners = random.permutation(np.repeat(np.arange(first_group, first_group + groups), each))
    orders = random.permuted(np.tile(np.arange(10), (len(owners), 1)), axis=1)
    return [
        [f"{group}_{item}" for item in order]
        for group, order in zip(owners.tolist(), orders.tolist(), strict=True)
    ]


def purity(model: SumModel, last: int) -> float:
    """How often one of the `last` items has a nearest neighbour of its own group."""
    keys = model.wv.index_to_key[-last:][:: max(1, last // _SCORED)]
    nearest = (model.most_similar(key, topn=1)[0][0] for key in keys)
    pairs = zip(keys, nearest, strict=True)
    return float(np.mean([key.split("_")[0] == other.split("_")[0] for key, other in pairs]))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=100_000, help="in the largest catalogue")
    parser.add_argument("--workers", type=int, default=2)
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    groups, rows = arguments.groups, []
    cases = {
        "200 items, then an update of 200 new ones": ([(0, 20, 60)], [(20, 20, 60)], 200),
        "33,000 items: the rarest 3,000": ([(0, 3_000, 8), (3_000, 300, 6)], [], 3_000),
        f"{10 * groups:,} items: the last tenth": ([(0, groups, 5)], [], groups),
    }
    for label, (first, update, scored) in cases.items():
        texts = [[b for part in parts for b in baskets(*part)] for parts in (first, update)]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            began = time.process_time()
            model = SumModel(texts[0], workers=arguments.workers, progress=False)
            before = model.wv.get_normed_vectors()
            if update:
                model.train(texts[1])
            seconds = time.process_time() - began
        kept = np.median((before * model.wv.get_normed_vectors()[: len(before)]).sum(axis=1))
        figures = f"{100 * purity(model, scored):.1f}", f"{kept:.2f}" if update else ""
        rows.append([label, *figures, len(caught), f"{seconds:.0f}"])
    header = ["nearest is of its group (%)", "old vectors' cosine", "warnings", "CPU seconds"]
    Section(arguments.out, "contexts").table(["synthetic catalogue", *header], rows).write()


if __name__ == "__main__":
    main()
