"""Sets of sequences and baskets, with each one's last item held out."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from benchmarks.harness.sets import rows
from sumparts.arrays import Array, Ragged, most_first, slices


@dataclass(frozen=True, eq=False)
class ItemSet:
    """Items are numbered from 0. A basket is shuffled, so that a random item of it is last."""

    sequences: list[list[int]]
    items: int
    attributes: dict[int, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path, ordered: bool, attributes: Path | None = None) -> "ItemSet":
        """A line is a user and then their items in order, or else a basket."""
        numbers: dict[str, int] = {}
        keys = [row[1].split() if ordered else row for row in rows(path)]
        sequences = [[numbers.setdefault(key, len(numbers)) for key in row] for row in keys]
        if not ordered:
            random = np.random.default_rng(0)
            sequences = [random.permutation(row).tolist() for row in sequences]
        described = {
            numbers[row[0]]: row[1].split()
            for row in (rows(attributes) if attributes else ())
            if row[0] in numbers
        }
        return cls(sequences, len(numbers), described)

    @cached_property
    def training(self) -> list[list[int]]:
        return [row[:-1] for row in self.sequences if len(row) > 1]

    def for_validation(self) -> "ItemSet":
        """The same task a step earlier: the second-last item is held out, and the last is gone."""
        return replace(self, sequences=self.training)

    def of_commonest(self, items: int) -> "ItemSet":
        """As if the catalogue had only so many items."""
        if items >= self.items:
            return self
        kept = {item: place for place, item in enumerate(most_first(self.counts)[:items].tolist())}
        sequences = [[kept[item] for item in row if item in kept] for row in self.sequences]
        return ItemSet(sequences, items)

    @cached_property
    def _rows(self) -> Ragged:
        return Ragged.of_ids(self.training)

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self._rows.values, minlength=self.items)

    def histories(self, decay: float = 1.0) -> sparse.csr_matrix:
        """A row for each user, in which each step back weighs `decay` times as much."""
        own = self._rows
        steps_back = np.repeat(own.offsets[1:], own.lengths) - np.arange(len(own.values)) - 1
        weights = (decay**steps_back).astype(np.float32) + np.float32(1e-12)
        return sparse.csr_matrix(
            (weights, own.values, own.offsets), (len(own), self.items), copy=True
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
