"""Exact windowed counts n(c, w) of eq. 1. They are integers, so shards add up in any order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import BREAK, Array, offsets_of, slices
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import EncodedCorpus

MOST_BATCH_TOKENS = 1 << 27
LEAST_BATCH_TOKENS = 1 << 21
BYTES_PER_TOKEN = 8  # its id, and its place in the index


@dataclass(frozen=True, eq=False)
class Window:
    """What is counted around a word, as one or more views that lie side by side in its row.

    View v counts the first contexts[v] words, adding weights[v, side, distance - 1], and is
    followed by a spare column that stays empty.
    """

    weights: Array
    contexts: Array
    by_size: bool = False  # for baskets: the number of other items stands in for the distance

    @property
    def size(self) -> int:
        return self.weights.shape[2]

    @property
    def columns(self) -> int:
        return int((self.contexts + 1).sum())

    def places_in(self, wider: "Window") -> Array:
        """For each of these columns, the same one among those of a window with more contexts."""
        starts = offsets_of(wider.contexts + 1)
        places = [
            start + np.append(np.arange(size), wider_size)
            for start, size, wider_size in zip(starts, self.contexts, wider.contexts, strict=False)
        ]
        return np.concatenate(places).astype(np.int32)

    def count(
        self, ids: Array, positions: Array, starts: Array, addends: list[tuple[Array, Array]]
    ) -> tuple[Array, Array]:
        views = self.weights, self.contexts
        return _fast.count_rows(ids, positions, starts, *views, addends, self.by_size)


@dataclass(frozen=True, eq=False)
class CountBlock:
    """Consecutive rows of counts, packed into about four bytes an entry."""

    groups: SpillableArray
    offsets: Array

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def entries(self) -> int:
        """At most; a large count takes the room of more than one."""
        return len(self.groups) // 2

    def read(self) -> tuple[Array, Array]:
        return self.groups.read(), self.offsets


def block_rows(words: int) -> list[slice]:
    """Every shard and update cuts the rows alike. Frequent words cost more, so their blocks are
    narrow."""
    bounds = [0]
    while bounds[-1] < words:
        bounds.append(min(words, bounds[-1] + min(max(bounds[-1] // 4, 1), 256)))
    return [slice(*pair) for pair in pairwise(bounds)]


def row_reader(count_blocks: Sequence[CountBlock]) -> Callable[[slice], tuple[Array, Array]]:
    """A function that reads any run of rows, packed, wherever the blocks are cut."""
    starts = offsets_of([block.rows for block in count_blocks]).tolist()

    def read(rows: slice) -> tuple[Array, Array]:
        groups, lengths = [np.zeros(0, np.uint16)], [np.zeros(0, np.int64)]
        last = min(bisect_left(starts, rows.stop), len(count_blocks))
        for number in range(bisect_right(starts, rows.start) - 1, last):
            block, start = count_blocks[number], starts[number]
            offsets = block.offsets[max(0, rows.start - start) : rows.stop - start + 1]
            groups.append(block.groups.read(int(offsets[0]), int(offsets[-1])))
            lengths.append(np.diff(offsets))
        return np.concatenate(groups), offsets_of(np.concatenate(lengths))

    return read


def widen_counts(
    count_blocks: list[CountBlock], old: Window, new: Window, pool: Pool, budget: MemoryBudget
) -> list[CountBlock]:
    """Counts made with the `old` window, as columns of the `new`, and cut as `block_rows` says."""
    read, new_columns = row_reader(count_blocks), old.places_in(new)

    def widen(rows: slice) -> CountBlock:
        groups, offsets = _fast.move_columns(*read(rows), new_columns)
        return CountBlock(budget.keep(groups), offsets)

    ahead = budget.grant(block_need([count_blocks]), pool.workers)
    return list(pool.map(widen, block_rows(sum(block.rows for block in count_blocks)), ahead))


def block_need(addends: list[list[CountBlock]], beside: int = 0) -> Need:
    """Of a task that reads a block of each addend, builds their sum and copies it out."""
    largest = [max((block.groups.nbytes for block in blocks), default=0) for blocks in addends]
    return Need(beside, BYTES_PER_WORKER + 3 * sum(largest))


def to_csr(count_blocks: Sequence[CountBlock], columns: int) -> sparse.csr_matrix:
    parts = [_fast.unpack_rows(*block.read(), columns) for block in count_blocks]
    return sparse.vstack(
        [sparse.csr_matrix(part, (len(part[2]) - 1, columns)) for part in parts], "csr"
    )


def count_text(
    text: EncodedCorpus,
    word_ids: Array,
    words: int,
    window: Window,
    previous: list[CountBlock],
    pool: Pool,
    budget: MemoryBudget,
) -> list[CountBlock]:
    """The counts of `text` plus the `previous` ones. Unknown words go before windowing."""
    total = sum(len(block.ids) for block in text.blocks)
    capacity = budget.spare(Need(), pool.workers) // 2 // BYTES_PER_TOKEN
    capacity = min(max(capacity, LEAST_BATCH_TOKENS), MOST_BATCH_TOKENS, total + window.size)
    budget.grant(Need(capacity * BYTES_PER_TOKEN), pool.workers)
    stream = pool.map(lambda block: block.remap_ids(word_ids, drop_unknown=True), text.blocks)
    known = int(text.counts[word_ids[:-1] >= 0].sum())
    with pool.bar("counting", known) as bar:
        for ids in _batches(stream, capacity, window.size):
            positions, starts = _index(ids, window.size + 1, words, pool)
            previous = _count_blocks(ids, positions, starts, window, [previous], pool, budget)
            bar.update(len(positions))
            del positions
    return previous


def add_counts(
    parts: list[list[CountBlock]],
    words: int,
    window: Window,
    pool: Pool,
    budget: MemoryBudget,
    beside: int,
) -> list[CountBlock]:
    """The sum of `parts`, leaving `beside` bytes free for what else is going on."""
    nothing = np.zeros(0, np.int32), np.zeros(0, np.uint32), np.zeros(words + 1, np.int64)
    return _count_blocks(*nothing, window, parts, pool, budget, beside)


def _batches(stream: Iterable[Array], capacity: int, window_size: int) -> Iterator[Array]:
    """The stream in batches of `capacity` tokens, with a window and a BREAK on each side."""
    overlap = 1 + 2 * window_size
    ids = np.empty(overlap + capacity + 1, np.int32)
    ids[:overlap] = BREAK
    size = overlap

    def padded() -> Iterator[Array]:
        yield from stream
        yield np.full(window_size, BREAK, np.int32)

    for part in padded():
        while len(part):
            if size == overlap + capacity:
                ids[size] = BREAK
                yield ids
                ids[1:overlap] = ids[size - 2 * window_size : size].copy()
                size = overlap
            taken = min(len(part), overlap + capacity - size)
            ids[size : size + taken] = part[:taken]
            size, part = size + taken, part[taken:]
    ids[size] = BREAK
    yield ids[: size + 1]


def _index(ids: Array, margin: int, words: int, pool: Pool) -> tuple[Array, Array]:
    """The positions of each word, but for the margins: positions[starts[w]:starts[w + 1]]."""
    inner = ids[margin:-margin]
    # Each part needs a cursor for every word, which must stay small beside its tokens.
    parts = slices(len(inner), max(min(-(-len(inner) // pool.workers), 1 << 24), 16 * words))
    cursors = pool.run(lambda part: _fast.count_ids(inner[part], words), parts)
    starts = offsets_of(sum(cursors, np.zeros(words, np.int64)))
    free = starts[:-1]
    for number, counts in enumerate(cursors):
        cursors[number], free = free.copy(), free + counts
    positions = np.empty(starts[-1], np.uint32)

    def place(number: int) -> None:
        part = parts[number]
        _fast.place_positions(inner[part], margin + part.start, cursors[number], positions)

    pool.run(place, range(len(parts)))
    return positions, starts


def _count_blocks(
    ids: Array,
    positions: Array,
    starts: Array,
    window: Window,
    addends: list[list[CountBlock]],
    pool: Pool,
    budget: MemoryBudget,
    beside: int = 0,
) -> list[CountBlock]:
    def count(numbered: tuple[int, slice]) -> CountBlock:
        number, rows = numbered
        added = [
            count_blocks[number].read() for count_blocks in addends if number < len(count_blocks)
        ]
        groups, offsets = window.count(ids, positions, starts[rows.start : rows.stop + 1], added)
        return CountBlock(budget.keep(groups), offsets)

    ahead = budget.grant(block_need(addends, beside), pool.workers)
    return list(pool.map(count, enumerate(block_rows(len(starts) - 1)), ahead))
