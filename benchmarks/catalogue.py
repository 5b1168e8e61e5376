"""A large synthetic catalogue: the time and memory to train, and how well rare items do.

python -m benchmarks.catalogue [--items 1000000] [--events 100000000]
"""

import argparse
from collections.abc import Iterator

import numpy as np

from benchmarks.item_sets import cpu_timed
from benchmarks.measure import peak_bytes
from benchmarks.report import Section, add_out_argument
from sumparts import SumModel, evaluation
from sumparts.arrays import Array, set_lengths
from sumparts.learning.retrieval import best_words
from sumparts.runtime.pool import Pool

SHELF, VISIT, STRAYS = 50, 10, 0.1
_ASKED = 1_000


class Catalogue:
    """Items lie on shelves of SHELF. A visit takes VISIT items from one shelf, but a share STRAYS
    of them come from anywhere. Shelves, and the items on each, grow rarer with their number."""

    def __init__(self, items: int) -> None:
        self.shelves, self.random = items // SHELF, np.random.default_rng(0)

    def _skewed(self, size: int, shape: tuple[int, ...]) -> Array:
        """Number n has a chance that goes as 1 / √n."""
        return (size * self.random.random(shape) ** 2).astype(np.int64)

    def visits(self, count: int) -> Iterator[list[int]]:
        for start in range(0, count, 10_000):
            shape = min(10_000, count - start), VISIT
            usual, any_shelf = (self._skewed(self.shelves, s) for s in ((shape[0], 1), shape))
            shelves = np.where(self.random.random(shape) < STRAYS, any_shelf, usual)
            yield from (shelves * SHELF + self._skewed(SHELF, shape)).tolist()


def same_shelf(model: SumModel, rows: Array) -> float:
    """The share of these items whose nearest neighbour is of their own shelf."""
    vectors, shelves = (
        set_lengths(model.wv.vectors.copy(), 1),
        np.array(model.wv.index_to_key) // SHELF,
    )
    with Pool(model.workers) as pool:
        nearest = best_words(vectors, vectors[rows], 2, pool)[:, 1]
    return float(np.mean(shelves[nearest] == shelves[rows]))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1_000_000)
    parser.add_argument("--events", type=int, default=100_000_000)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--memory-limit", default="7GB")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    catalogue = Catalogue(arguments.items)
    settings = {"workers": arguments.workers, "memory_limit": arguments.memory_limit}
    corpus = catalogue.visits(arguments.events // VISIT)
    model, training = cpu_timed(lambda: SumModel(corpus, recipe="items", **settings))

    words, visits = len(model.wv), list(catalogue.visits(_ASKED))
    counts = model.wv.expandos["count"][words - words // 10 :]
    rare = np.random.default_rng(0).integers(words - words // 10, words, _ASKED)
    model.recommend([])  # the first call measures the vectors' lengths
    _, singly = cpu_timed(lambda: [model.recommend(visit) for visit in visits[:20]])
    _, batched = cpu_timed(lambda: model.recommend_many(visits))
    keys = [model.wv.index_to_key[row] for row in rare]
    after_rare = [
        other // SHELF == key // SHELF
        for key, answer in zip(keys, model.recommend_many([key] for key in keys), strict=True)
        for other, _ in answer
    ]
    rows = [
        ("items, and events", f"{words:,} and {model.corpus_total_words:,}"),
        ("CPU seconds to train, with making the events", f"{training:.0f}"),
        ("events of an item in the rarest tenth", f"{counts.min()} to {counts.max()}"),
        ("its nearest neighbour is of its shelf", f"{same_shelf(model, rare):.1%}"),
        ("its ten recommendations are of its shelf", f"{np.mean(after_rare):.1%}"),
        (
            "hit rate at 10, on new visits",
            f"{evaluation.next_item(model, visits).hit_rate.value:.1%}",
        ),
        ("recommend: histories per CPU second", f"{20 / singly:,.0f}"),
        ("recommend_many: histories per CPU second", f"{len(visits) / batched:,.0f}"),
        ("peak memory", f"{peak_bytes() / 1e9:.1f} GB, with memory_limit={arguments.memory_limit}"),
    ]
    Section(arguments.out, "catalogue").table(["synthetic data", ""], rows).write()


if __name__ == "__main__":
    main()
