"""How each kind of result from a shard is cut into ranges, added up, and put together again.

All are whole numbers, so neither the shards nor the order of adding change the total.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Any, Generic, TypeVar

import numpy as np

from sumparts.arrays import Array, Ragged
from sumparts.counts.cooccurrence import CountBlock, Window
from sumparts.phrases.counting import PhraseCounts, distinct_phrases
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool

Part = TypeVar("Part")


class Sum(Generic[Part]):
    """A range of a result has the same type as the result."""

    def cut(self, result: Part, ranges: int, budget: MemoryBudget) -> list[Part]:
        raise NotImplementedError

    def add(self, parts: list[Part], is_whole: bool, budget: MemoryBudget) -> Part:
        """One range of several shards. If those are all, what is too rare may be left out."""
        raise NotImplementedError

    def keep(self, part: Part, budget: MemoryBudget) -> Part:
        """Put what has come from another process under this one's budget."""
        return part

    def join(self, ranges: list[Part]) -> Part:
        raise NotImplementedError


@dataclass(frozen=True)
class ArraySum(Sum[Array]):
    add_arrays: Callable[[list[Array]], Any] = sum

    def cut(self, result: Array, ranges: int, budget: MemoryBudget) -> list[Array]:
        return np.array_split(result, ranges)

    def add(self, parts: list[Array], is_whole: bool, budget: MemoryBudget) -> Array:
        return self.add_arrays(parts)

    def join(self, ranges: list[Array]) -> Array:
        return np.concatenate(ranges)


@dataclass(frozen=True)
class RowSum(Sum[list[CountBlock]]):
    """Each block is a run of words. They are dealt out in turn, since the first are the fullest."""

    window: Window | None  # None if there are no rows

    def cut(
        self, result: list[CountBlock], ranges: int, budget: MemoryBudget
    ) -> list[list[CountBlock]]:
        return [result[first::ranges] for first in range(ranges)]

    def add(
        self, parts: list[list[CountBlock]], is_whole: bool, budget: MemoryBudget
    ) -> list[CountBlock]:
        if len(parts) == 1 or self.window is None:
            return parts[0]
        added = ([block.read() for block in blocks] for blocks in zip(*parts, strict=True))
        packed = map(self.window.add, added)
        return [CountBlock(budget.keep(groups), offsets) for groups, offsets in packed]

    def keep(self, part: list[CountBlock], budget: MemoryBudget) -> list[CountBlock]:
        return [CountBlock(budget.set_aside(block.groups.read()), block.offsets) for block in part]

    def join(self, ranges: list[list[CountBlock]]) -> list[CountBlock]:
        return [block for block in chain(*zip_longest(*ranges)) if block is not None]


def rows_by_range(runs: Ragged, ranges: int) -> list[Array]:
    owners = (runs.hashes() % np.uint64(ranges)).astype(np.uint16)
    ends = np.bincount(owners, minlength=ranges).cumsum()
    return np.split(np.argsort(owners, kind="stable"), ends[:-1])


@dataclass(frozen=True)
class PhraseSum(Sum[list[PhraseCounts]]):
    least: int = 1

    def cut(
        self, result: list[PhraseCounts], ranges: int, budget: MemoryBudget
    ) -> list[list[PhraseCounts]]:
        pieces: list[list[PhraseCounts]] = [[] for _ in range(ranges)]
        for phrases, counts in map(PhraseCounts.listed, result):
            for piece, rows in zip(pieces, rows_by_range(phrases, ranges), strict=True):
                piece.append(PhraseCounts.of(phrases.take(rows), counts[rows], budget))
        return pieces

    def add(
        self, parts: list[list[PhraseCounts]], is_whole: bool, budget: MemoryBudget
    ) -> list[PhraseCounts]:
        least = self.least if is_whole else 1
        return distinct_phrases(list(chain(*parts)), least, Pool(), budget)

    def keep(self, part: list[PhraseCounts], budget: MemoryBudget) -> list[PhraseCounts]:
        return [counts.kept_in(budget) for counts in part]

    def join(self, ranges: list[list[PhraseCounts]]) -> list[PhraseCounts]:
        return list(chain(*ranges))


class Sums(Sum[Any]):
    """Of a tuple of results."""

    def __init__(self, *sums: Sum[Any]) -> None:
        self.sums = sums

    def cut(self, result: Any, ranges: int, budget: MemoryBudget) -> list[Any]:
        pairs = zip(self.sums, result, strict=True)
        return list(zip(*(own.cut(one, ranges, budget) for own, one in pairs), strict=True))

    def add(self, parts: list[Any], is_whole: bool, budget: MemoryBudget) -> Any:
        groups = zip(self.sums, *parts, strict=True)
        return tuple(own.add(some, is_whole, budget) for own, *some in groups)

    def keep(self, part: Any, budget: MemoryBudget) -> Any:
        return tuple(own.keep(one, budget) for own, one in zip(self.sums, part, strict=True))

    def join(self, ranges: list[Any]) -> Any:
        return tuple(own.join(some) for own, *some in zip(self.sums, *ranges, strict=True))
