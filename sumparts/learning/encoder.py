"""A trained encoder: from counts of contexts to vectors."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sumparts.arrays import (
    Array,
)
from sumparts.counts.cooccurrence import Window
from sumparts.counts.weighting import Weighting


@dataclass(frozen=True, eq=False)
class Encoder:
    """The function f of eq. 6, from counts."""

    window: Window
    weighting: Weighting
    matrix: Array
    lengths: Array | None  # that each trained word is scaled to, and last any other target

    def encode(self, counts: tuple[Array, Array]) -> Array:
        """Packed rows of counts as vectors; zero for a row with no context."""
        shape = len(counts[1]) - 1, len(self.matrix)
        rows = sparse.csr_matrix(self.weighting.rows([counts]), shape)
        return np.ascontiguousarray(rows @ self.matrix, np.float32)
