"""Windowed counts n(c, w) of eq. 1. They are integers, so shards add up in any order."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, offsets_of, slices
from sumparts.counts.layout import Index, Layout, batches
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.memory import release_freed
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import EncodedCorpus

MOST_BATCH_TOKENS = 100_000_000
LEAST_BATCH_TOKENS = 1 << 21
BYTES_PER_TOKEN = 9  # its id, its place in the index, and its share of the index's starts

_TASK_OCCURRENCES = 1 << 19  # for each row; with more, threads share the row
_BATCHES_ADDED_AT_ONCE = 8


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
        self,
        ids: Array,
        positions: Array,
        starts: Array,
        addends: list[tuple[Array, Array]],
        widths: Array | None = None,
        strides: Array | None = None,
        words: int = 1 << 31,
    ) -> tuple[Array, Array]:
        views, by_row = (self.weights, self.contexts), (widths, strides)
        return _fast.count_rows(
            ids, positions, starts, *views, addends, self.by_size, *by_row, words
        )

    def add(self, addends: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        """The sum of packed rows, of which the first addend has the most."""
        starts = np.zeros(len(addends[0][1]), np.int64)
        return self.count(np.zeros(0, np.int32), np.zeros(0, np.uint32), starts, addends)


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

    def read(self, rows: slice | None = None) -> tuple[Array, Array]:
        if rows is None:
            return self.groups.read(), self.offsets
        offsets = self.offsets[rows.start : rows.stop + 1]
        if isinstance(self.groups.place, np.ndarray):
            return self.groups.place, offsets
        return self.groups.read(int(offsets[0]), int(offsets[-1])), offsets - offsets[0]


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
        whole = groups[1] if len(groups) == 2 else np.concatenate(groups)
        return whole, offsets_of(np.concatenate(lengths))

    return read


def with_earlier(
    added: list[CountBlock],
    window: Window,
    earlier: list[CountBlock],
    earlier_window: Window | None,
    pool: Pool,
    budget: MemoryBudget,
) -> list[CountBlock]:
    """An update's counts plus the `earlier` ones, which may have fewer rows and columns."""
    if earlier_window is None:
        return added
    read, new_columns = row_reader(earlier), earlier_window.places_in(window)

    def merge(task: tuple[slice, CountBlock]) -> CountBlock:
        groups, offsets = _fast.merge_rows(*read(task[0]), new_columns, *task[1].read())
        return CountBlock(budget.set_aside(groups), offsets)

    tasks = zip(block_rows(sum(block.rows for block in added)), added, strict=True)
    return budget.run(block_need([earlier, added]), pool, merge, tasks)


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
    pool: Pool,
    budget: MemoryBudget,
    strides: Array | None = None,
) -> list[CountBlock]:
    """The counts of `text`. Unknown words go before windowing.

    One in strides[w] of a word's occurrences is visited, and counts for as many.
    """
    chances = (2**31 // (np.ones(words, np.int64) if strides is None else strides)).astype(
        np.uint32
    )
    firsts = text.first_tokens
    budget.release()  # what reading worked in

    def index(batch: slice) -> Index:
        def write(number: int, place: int) -> tuple[int, Array, Array]:
            ids, own_words = text.blocks[number].ids.read(), text.blocks[number].word_ids.read()
            return _fast.choose_occurrences(
                ids, own_words, word_ids, chances, firsts[number], layout.ids, place
            )

        layout = Layout(text.blocks, batch, word_ids, words, window.size, budget)
        return replace(layout.index(write, pool), strides=strides)

    return count_in_batches(text, index, window, pool, budget)


def count_in_batches(
    text: EncodedCorpus,
    index: Callable[[slice], Index],
    window: Window,
    pool: Pool,
    budget: MemoryBudget,
    beside: int = 0,
) -> list[CountBlock]:
    """The windows around the occurrences that `index` finds in the text's blocks, for which it
    needs `beside` bytes."""
    total = sum(len(block.ids) for block in text.blocks)
    capacity = budget.spare(Need(beside), pool.workers) // 2 // BYTES_PER_TOKEN
    capacity = min(max(capacity, LEAST_BATCH_TOKENS), MOST_BATCH_TOKENS, total)
    budget.grant(Need(beside + capacity * BYTES_PER_TOKEN), pool.workers)
    waiting: list[list[CountBlock]] = []
    with pool.bar("counting", total) as bar:
        for batch in batches(text.blocks, capacity):
            if batch.stop == len(text.blocks) or len(waiting) == _BATCHES_ADDED_AT_ONCE:
                waiting = [count_index(index(batch), window, waiting, pool, budget)]
            else:
                waiting.append(count_index(index(batch), window, [], pool, budget))
            bar.update(sum(len(block.ids) for block in text.blocks[batch]))
    release_freed()  # the index, which threads made
    return waiting[0]


def add_counts(
    parts: list[list[CountBlock]],
    words: int,
    window: Window,
    pool: Pool,
    budget: MemoryBudget,
    beside: int,
) -> list[CountBlock]:
    """The sum of `parts`, leaving `beside` bytes free for what else is going on."""
    return count_index(Index.empty(words), window, parts, pool, budget, beside)


def count_index(
    index: Index,
    window: Window,
    addends: list[list[CountBlock]],
    pool: Pool,
    budget: MemoryBudget,
    beside: int = 0,
) -> list[CountBlock]:
    """The windows around each row's occurrences, plus the `addends`."""
    all_rows, parts = block_rows(index.starts.shape[1] - 1), len(index.starts)
    ends = index.starts[:, [0, *(rows.stop for rows in all_rows)]].sum(axis=0, dtype=np.int64)
    shares: list[tuple[int, slice]] = []
    for number, occurrences in enumerate(np.diff(ends).tolist()):
        most = _TASK_OCCURRENCES * (all_rows[number].stop - all_rows[number].start)
        if parts > 1 and occurrences > most:
            shares += [(number, some) for some in slices(parts, -(-parts * most // occurrences))]

    def count(number: int, some: slice, added: list[tuple[Array, Array]]) -> tuple[Array, Array]:
        rows = all_rows[number]
        by_row = index.widths, index.strides
        widths, strides = (None if own is None else own[rows] for own in by_row)
        positions, starts = index.of_rows(rows, some)
        return window.count(index.ids, positions, starts, added, widths, strides, index.words)

    def finish(number: int) -> CountBlock:
        added = [blocks[number].read() for blocks in addends if number < len(blocks)]
        if number in counted:
            groups, offsets = count(number, slice(0), added + counted.pop(number))
        else:
            groups, offsets = count(number, slice(parts), added)
        return CountBlock(budget.set_aside(groups), offsets)

    need = block_need(addends, beside)
    counted: dict[int, list[tuple[Array, Array]]] = {}
    if shares:
        found = budget.run(need, pool, lambda share: count(*share, []), shares)
        for (number, _), packed in zip(shares, found, strict=True):
            counted.setdefault(number, []).append(packed)
    return budget.run(need, pool, finish, range(len(all_rows)))
