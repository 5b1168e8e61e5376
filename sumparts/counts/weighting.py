"""What a recipe counts around a word, and how those counts become the encoder's input."""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.counts.cooccurrence import Window
from sumparts.recipes import Recipe

# Every distance up to 10 divides it, so 1/d is exact there. A row of 10¹¹ occurrences fits 2⁶³.
_NEIGHBOUR_COUNT = 2_520


def window_of(recipe: Recipe, contexts: int) -> Window:
    """A view of the whole window and, in the tuned recipe, one of each side's nearest words."""
    distances = np.arange(1, recipe.window + 1)
    unit = _NEIGHBOUR_COUNT if recipe.window_decay else 1
    decay = np.maximum(np.rint(unit * distances**-recipe.window_decay), 1)
    views, sizes = [[decay, decay]], [contexts]
    if recipe.side_contexts:
        near, nothing = decay * (distances <= recipe.side_reach), 0 * decay
        views += [[near, nothing], [nothing, near]]
        sizes += [min(contexts, recipe.side_contexts)] * 2
    return Window(np.array(views, np.uint64), np.array(sizes, np.int64))


@dataclass(frozen=True, eq=False)
class Weighting:
    """Rows of unit length from counts. The paper's are √P(c|w), of eq. 1 to 4.

    In general, with r = scales[c] × P(c|w), an entry is weights[c] × (√(shift + r) − √shift),
    and entries with r under `least` are dropped.
    """

    scales: Array
    weights: Array
    shift: float
    least: float

    @classmethod
    def of(cls, recipe: Recipe, window: Window, word_counts: Array) -> "Weighting":
        scales, weights, spare = [], [], np.zeros(1)
        shares = window.weights.sum(axis=(1, 2)) / window.weights.sum()
        for view, (size, share) in enumerate(zip(window.contexts, shares, strict=True)):
            probability = word_counts[:size].astype(np.float64) ** recipe.context_power
            scales += [probability.sum() / probability / share, spare]
            weights += [np.full(size, recipe.side_weight if view else 1), spare]
        scale, weight = (np.concatenate(part).astype(np.float32) for part in (scales, weights))
        return cls(scale, weight, recipe.root_shift, recipe.least_ratio)

    def rows(self, count_blocks: list[tuple[Array, Array]]) -> tuple[Array, Array, Array]:
        """Packed counts as CSR arrays: values, columns and row offsets."""
        return _fast.weigh_rows(count_blocks, self.scales, self.weights, self.shift, self.least)
