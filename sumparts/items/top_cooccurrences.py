"""The counts that recommending keeps: each item's strongest cooccurrences."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, offsets_of
from sumparts.counts.cooccurrence import CountBlock, Window
from sumparts.runtime.pool import Pool

# A pair's strength is its count over these powers of the counts of its two items.
GIVER_POWER, CANDIDATE_POWER = 0.5, 0.3

_TABLE_ENTRIES = 1 << 24
_FEWEST_PER_ITEM, _MOST_PER_ITEM = 24, 512


def cooccurrences_per_item(items: int) -> int:
    return min(max(_TABLE_ENTRIES // items, _FEWEST_PER_ITEM), _MOST_PER_ITEM)


def _views(window: Window) -> list[int]:
    """The whole window's, and that of right neighbours, which is the last if there is one."""
    return sorted({0, len(window.contexts) - 1})


@dataclass(frozen=True, eq=False)
class TopCooccurrences:
    """Square tables in which an adjacent pair counts 1. `near` is of the whole window, and `after`
    of the next few places, if the order matters."""

    near: sparse.csr_matrix
    after: sparse.csr_matrix | None = None

    @classmethod
    def of(
        cls, blocks: list[CountBlock], window: Window, counts: Array, most: int, pool: Pool
    ) -> "TopCooccurrences":
        """Each item keeps the `most` strongest in each table."""
        scales = (counts.clip(1) ** -CANDIDATE_POWER).astype(np.float32)
        starts, unit = offsets_of(window.contexts + 1), np.float32(window.weights.max())

        def prune(block: CountBlock) -> list[tuple[Array, Array, Array]]:
            rows = _fast.unpack_rows(*block.read(), window.columns)
            return [
                _fast.strongest_entries(*rows, starts[view], scales[: window.contexts[view]], most)
                for view in _views(window)
            ]

        def table(parts: tuple[tuple[Array, Array, Array], ...]) -> sparse.csr_matrix:
            values, columns, lengths = map(np.concatenate, zip(*parts, strict=True))
            values /= unit
            return sparse.csr_matrix((values, columns, offsets_of(lengths)), (len(counts),) * 2)

        return cls(*map(table, zip(*pool.map(prune, blocks), strict=True)))

    @property
    def tables(self) -> dict[str, sparse.csr_matrix]:
        return {name: table for name, table in vars(self).items() if table is not None}

    def changed_by(self, changes: sparse.csr_matrix, window: Window) -> "TopCooccurrences":
        """With `changes`, in the columns of `window`, added to the counts that were kept."""
        starts, unit, tables = offsets_of(window.contexts + 1), window.weights.max(), []
        for view, table in zip(_views(window), self.tables.values(), strict=True):
            change = changes[:, starts[view] : starts[view + 1] - 1]
            change.resize(table.shape)
            change.data /= np.float32(unit)
            tables.append(table + change)
            tables[-1].data.clip(0, out=tables[-1].data)
            tables[-1].eliminate_zeros()
        return TopCooccurrences(*tables)
