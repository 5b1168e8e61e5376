"""Sets of sequences and baskets, with each one's last item held out."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged, slices
from sumparts.runtime.files import text_lines


@dataclass(frozen=True)
class ItemSet:
    """Items are numbered from 0. A basket is shuffled, so that a random item of it is last."""

    name: str
    sequences: list[list[int]]
    items: int
    ordered: bool

    @classmethod
    def of(cls, name: str, rows: list[list[Any]], ordered: bool) -> "ItemSet":
        numbers: dict[Any, int] = {}
        sequences = [[numbers.setdefault(key, len(numbers)) for key in row] for row in rows]
        if not ordered:
            random = np.random.default_rng(0)
            sequences = [random.permutation(row).tolist() for row in sequences]
        return cls(name, sequences, len(numbers), ordered)

    @cached_property
    def training(self) -> list[list[int]]:
        return [row[:-1] for row in self.sequences if len(row) > 1]

    def for_validation(self) -> "ItemSet":
        """The same task a step earlier: the second-last item is held out, and the last is gone."""
        return ItemSet(self.name, self.training, self.items, self.ordered)

    @cached_property
    def _rows(self) -> Ragged:
        return Ragged.of_ids(self.training)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self._rows.values, minlength=self.items)

    def histories(self, decay: float = 1.0) -> sparse.csr_matrix:
        """A row for each user, in which each step back weighs `decay` times as much."""
        rows = self._rows
        steps_back = np.repeat(rows.offsets[1:], rows.lengths) - np.arange(len(rows.values)) - 1
        weights = (decay**steps_back).astype(np.float32) + np.float32(1e-12)
        return sparse.csr_matrix(
            (weights, rows.values, rows.offsets), (len(rows), self.items), copy=True
        )

    def ranks(self, scores_of: Callable[[Array], Array], most_users: int | None = None) -> Array:
        """Each held-out item's place from 0 among the unseen items, given users' rows of scores."""
        seen = self.histories()
        targets = np.array([row[-1] for row in self.sequences if len(row) > 1])
        users = np.random.default_rng(0).permutation(len(targets))[:most_users]
        ranks = []
        for part in slices(len(users), 64):
            scores = np.asarray(scores_of(users[part]), np.float32)
            scores[seen[users[part]].nonzero()] = -np.inf
            wanted = scores[np.arange(len(scores)), targets[users[part]]]
            ranks += [np.count_nonzero(row) - 1 for row in scores >= wanted[:, None]]
        return np.array(ranks)


def read_sets(folder: Path, movielens: Path | None) -> Iterator[ItemSet]:
    def rows(name: str) -> list[list[str]]:
        return [
            line.rstrip("\n").split("\t") for line in text_lines(folder / f"{name}.tsv.xz", "utf-8")
        ]

    def users(name: str) -> list[list[str]]:
        return [row[1].split() for row in rows(name)]

    yield ItemSet.of("Beauty", users("amazon-beauty"), ordered=True)
    yield ItemSet.of("Beauty, as baskets", users("amazon-beauty"), ordered=False)
    yield ItemSet.of("Groceries", rows("groceries"), ordered=False)
    yield ItemSet.of("Sports", users("amazon-sports"), ordered=True)
    yield ItemSet.of("Last.fm", users("lastfm"), ordered=True)
    if movielens:
        lines = [line.split() for line in text_lines(movielens, "utf-8") if line[0].isdigit()]
        by_user: dict[str, list[str]] = {}
        for user, film, *_ in sorted(lines, key=lambda line: float(line[3])):
            by_user.setdefault(user, []).append(film)
        yield ItemSet.of("MovieLens-100K", list(by_user.values()), ordered=True)


def cached(path: Path, work: Callable[[], Any]) -> Any:
    """The JSON in `path`, which `work` makes the first time."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(work()))
    return json.loads(path.read_text())


def cpu_timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return work(), time.process_time() - began
