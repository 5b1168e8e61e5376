"""A batch of the text in one array, and an index of where each word or term occurs in it.

The batch is cut into parts. Each has its own room in the array and its own index, so threads lay
them out side by side, and each sorts within its cache.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, offsets_of
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import TokenBlock

_TOKENS_PER_ROW = 16  # in a part, at least: its index has a start for every row

# It puts the ids of the block with some number at a place in a layout's. It returns how many they
# are, and the row and the place of each occurrence that is to be counted.
Writer = Callable[[int, int], tuple[int, Array, Array]]


def batches(blocks: list[TokenBlock], capacity: int) -> Iterator[slice]:
    """As many blocks at a time as hold `capacity` tokens, and at least one."""
    start = size = 0
    for number, block in enumerate(blocks):
        if size and size + len(block.ids) > capacity and len(block.word_ids):
            yield slice(start, number)
            start, size = number, 0
        size += len(block.ids)
    yield slice(start, len(blocks))


@dataclass(frozen=True, eq=False)
class Index:
    """In part p, row r occurs at positions[p][starts[p, r]:starts[p, r + 1]] of `ids`."""

    ids: Array
    positions: _fast.ArrayList
    starts: Array
    words: int = 1 << 31  # all `ids` are below it
    widths: Array | None = None  # how many tokens each row's occurrences take up, if not one
    strides: Array | None = None  # how many occurrences each of a row's stands for, if not one

    @classmethod
    def empty(cls, rows: int) -> "Index":
        starts = np.zeros((0, rows + 1), np.uint32)
        return cls(np.zeros(0, np.int32), _fast.ArrayList([]), starts)

    @property
    def counts(self) -> Array:
        return np.diff(self.starts.sum(axis=0, dtype=np.int64))

    def of_rows(self, rows: slice, parts: slice) -> tuple[Array, Array]:
        """These rows' positions in these parts, and where each row's begin among them."""
        return _fast.gather_positions(self.positions, self.starts, parts, rows.start, rows.stop)


class Layout:
    """Room for a `batch` of `blocks` in `new_ids`, without those below BREAK.

    Each part has a `border` of the text on each side, or of BREAKs where a sentence ends.
    """

    def __init__(
        self,
        blocks: list[TokenBlock],
        batch: slice,
        new_ids: Array,
        rows: int,
        border: int,
        budget: MemoryBudget,
    ) -> None:
        self.blocks, self.new_ids, self.border = blocks, new_ids, border + 1
        before = offsets_of([len(block.ids) for block in blocks[batch]]).tolist()
        least, cuts = _TOKENS_PER_ROW * (rows + border), [0]
        for number, tokens in enumerate(before):
            if min(tokens - before[cuts[-1]], before[-1] - tokens) >= least:
                cuts.append(number)
        cuts.append(len(before) - 1)
        self.parts = [slice(batch.start + a, batch.start + b) for a, b in pairwise(cuts)]
        self.bases = offsets_of(np.diff(np.take(before, cuts)) + 2 * self.border)
        self.ids = budget.workspace(self.bases[-1])
        self.starts = np.empty((len(self.parts), rows + 1), np.uint32)

    def index(self, write: Writer, pool: Pool) -> Index:
        """Lay every part out, and index the occurrences that `write` finds."""

        def index(part: int) -> Array:
            rows, places = self._fill(part, write)
            positions = np.empty(len(rows), np.uint32)
            _fast.sort_places(rows, places, positions, self.starts[part])
            return positions

        positions = _fast.ArrayList(pool.run(index, range(len(self.parts))))
        return Index(self.ids, positions, self.starts, int(self.new_ids.max()) + 1)

    def _fill(self, part: int, write: Writer) -> tuple[Array, Array]:
        blocks, border, found = self.parts[part], self.border, []
        start = stop = int(self.bases[part]) + border
        for number in range(blocks.start, blocks.stop):
            size, *occurrences = write(number, stop)
            stop += size
            found.append(occurrences)
        before = range(blocks.start - 1, -1, -1) if self._goes_on_into(blocks.start) else []
        after = range(blocks.stop, len(self.blocks)) if self._goes_on_into(blocks.stop) else []
        self.ids[start - border : start] = self._border(before, -1)
        self.ids[stop : stop + border] = self._border(after, 1)
        rows, places = (
            found[0] if len(found) == 1 else map(np.concatenate, zip(*found, strict=True))
        )
        return rows, places

    def _goes_on_into(self, block: int) -> bool:
        return block < len(self.blocks) and self.blocks[block].lead[-1] != BREAK

    def _border(self, blocks: Iterable[int], step: int) -> Array:
        """The first ids of `blocks`, read forwards or backwards, and then at least one BREAK."""
        border, size = np.full(self.border, BREAK, np.int32), 0
        for number in blocks:
            ids = self.blocks[number].remap_ids(self.new_ids, drop_unknown=True)
            ids = ids[::step][: self.border - 1 - size]
            border[size : size + len(ids)] = ids
            if (size := size + len(ids)) == self.border - 1:
                break
        return border[::step]
