"""A large synthetic catalogue: the time and memory to train, and how well rare items do."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Cells, Job, sets
from sumparts import SumModel, evaluation
from sumparts.arrays import Array

SHELF, VISIT, STRAYS = 50, 10, 0.1
_ASKED = 500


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


def measure(job: Job, items: int, events: int, workers: int) -> Cells:
    catalogue = Catalogue(items)
    with job.timed():
        model = SumModel(catalogue.visits(events // VISIT), recipe="items", workers=workers)
    visits, keys = list(catalogue.visits(_ASKED)), model.wv.index_to_key
    rare = np.random.default_rng(0).choice(keys[-len(keys) // 10 :], _ASKED).tolist()
    of_its_shelf = [
        int(other) // SHELF == key // SHELF
        for key, answer in zip(rare, model.recommend_many([key] for key in rare), strict=True)
        for other, _ in answer
    ]
    began = time.process_time()
    answers = [model.recommend(visit) for visit in visits]
    seconds = time.process_time() - began
    exact = model.recommend_many(visits, candidates=keys)  # with candidates, all are scored
    shared = [
        key in dict(whole) for found, whole in zip(answers, exact, strict=True) for key, _ in found
    ]
    return {
        "calls of recommend in a CPU second": f"{len(visits) / seconds:,.0f}",
        "their share of the exact top ten (%)": sets.percent(np.mean(shared)),
        "hit rate at 10, on new visits": sets.percent(evaluation.next_item(model, visits).hit_rate),
        "a rare item's recommendations that are of its shelf (%)": sets.percent(
            np.mean(of_its_shelf)
        ),
    }
