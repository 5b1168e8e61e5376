"""What a recipe counts around a word, and how those counts become the encoder's input."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, offsets_of
from sumparts.counts.contexts import MOST_COLUMNS, columns_for
from sumparts.counts.cooccurrence import Window
from sumparts.limits import MAX_BASKET
from sumparts.recipes import Recipe

# Every distance up to 10 divides it, so 1/d is exact there. A row of 10¹¹ occurrences fits 2⁶³.
_NEIGHBOUR_COUNT = 2_520
# Among fewer, weak ties may be all that a word has, and dropping them would save little time.
_FEW_WORDS = 10_000
# In a large catalogue most pairs are seen once, by chance, and would take most of the time.
_MANY_ITEMS, _CATALOGUE_ENTRIES, _FEWEST_KEPT = 100_000, 1 << 25, 32
_RARITY_POWER = 0.4  # the contexts that are kept have the highest count × scale ** this


def window_of(recipe: Recipe, words: int) -> Window:
    """A view of the whole window and, in the tuned recipe, one of each side's nearest words."""
    counting = recipe.counting
    contexts = words if counting.contexts == "growing" else min(words, counting.context_size)
    if not counting.ordered:  # a pair counts less in a larger basket
        by_size = np.rint(2 * _NEIGHBOUR_COUNT / np.arange(2, MAX_BASKET + 1))
        return Window(np.array([[by_size] * 2], np.uint64), np.array([contexts], np.int64), True)
    distances = np.arange(1, counting.window + 1)
    unit = _NEIGHBOUR_COUNT if counting.window_decay else 1
    decay = np.maximum(np.rint(unit * distances**-counting.window_decay), 1)
    views, sizes = [[decay, decay]], [contexts]
    near, nothing = decay * (distances <= counting.side_reach), 0 * decay
    if counting.data == "items":  # what follows each item, which only `recommend` uses
        views, sizes = [*views, [nothing, np.ceil(near / distances**0.5)]], [contexts] * 2
    elif counting.side_contexts:
        views += [[near, nothing], [nothing, near]]
        sizes += [min(contexts, counting.side_contexts)] * 2
    return Window(np.array(views, np.uint64), np.array(sizes, np.int64))


@dataclass(frozen=True, eq=False)
class Weighting:
    """Rows of X, of unit length, from rows of counts. The paper's are √P(c|w), of eq. 1 to 4.

    In general, with r = scales[c] × P(c|w), an entry is weights[c] × (√(shift + r) − √shift),
    and entries with r under `least` are dropped. Column c of the counts goes to column columns[c]
    of X, or nowhere if that is -1. With `to_levels`, entries are rounded to one of 32 levels,
    which is far within their sampling noise, and halves the memory that X takes.
    """

    scales: Array
    weights: Array
    shift: float
    least: float
    columns: Array
    to_levels: bool = False
    most: int = 0  # unless it is zero, a row keeps only so many of its contexts

    @classmethod
    def of(
        cls, recipe: Recipe, window: Window, word_counts: Array, context_ids: Array | None = None
    ) -> "Weighting":
        """`context_ids` are the words that the whole window's view uses; by default, all."""
        settings = recipe.weighting
        scales, weights = np.zeros((2, window.columns), np.float32)
        columns = np.full(window.columns, -1, np.int32)
        views = 1 if recipe.counting.data == "items" else len(window.contexts)
        shares = window.weights.sum(axis=(1, 2)) / window.weights[:views].sum()
        start = width = 0
        for view, (size, share) in enumerate(zip(window.contexts.tolist(), shares, strict=True)):
            ids = np.arange(size) if view or context_ids is None else context_ids
            ids = ids if view < views else ids[:0]
            probability = word_counts[ids].astype(np.float64) ** settings.context_power
            scales[start + ids] = probability.sum() / probability / share
            weights[start + ids] = settings.side_weight if view else 1
            columns[start + ids] = width + columns_for(ids)
            width += min(len(ids), MOST_COLUMNS) + 1
            start += size + 1
            columns[start - 1] = width - 1  # the view's spare column
        least, to_levels = settings.least_ratio, settings.to_levels and width <= MOST_COLUMNS
        if len(word_counts) < _FEW_WORDS:
            least, to_levels = min(least, 1.0), False
        most = 0
        if recipe.counting.data == "items" and len(word_counts) > _MANY_ITEMS:
            most = max(_FEWEST_KEPT, _CATALOGUE_ENTRIES // len(word_counts))
        return cls(scales, weights, settings.root_shift, least, columns, to_levels, most)

    @property
    def width(self) -> int:
        """How many columns X has."""
        return int(self.columns[-1]) + 1

    @cached_property
    def _shares_columns(self) -> bool:
        return bool((np.diff(self.columns[self.columns >= 0]) <= 0).any())

    @cached_property
    def _rarities(self) -> Array:
        return self.scales**_RARITY_POWER

    def _strongest(self, groups: Array, offsets: Array) -> tuple[Array, Array]:
        rows = _fast.unpack_rows(groups, offsets, len(self.scales))
        counts, columns, lengths = _fast.strongest_entries(*rows, 0, self._rarities, self.most)
        return _fast.pack_rows(counts.astype(np.uint64), columns, offsets_of(lengths))

    def rows(self, count_blocks: list[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
        """Packed counts as sorted CSR arrays: values, columns and row offsets."""
        if self.most:
            count_blocks = [self._strongest(*block) for block in count_blocks]
        rows = _fast.weigh_rows(
            count_blocks,
            self.scales,
            self.weights,
            self.shift,
            self.least,
            self.columns,
            self.to_levels,
        )
        if not self._shares_columns:
            return rows
        merged = sparse.csr_matrix(rows, (len(rows[2]) - 1, self.width))
        merged.sum_duplicates()
        return merged.data, merged.indices.astype(np.int32), merged.indptr.astype(np.int64)
