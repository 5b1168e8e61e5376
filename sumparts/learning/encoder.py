"""A trained encoder: from counts of contexts to vectors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from sumparts.arrays import Array
from sumparts.counts.cooccurrence import Window
from sumparts.counts.weighting import Weighting
from sumparts.learning.dense import weighted_sums
from sumparts.learning.output_layer import OutputLayer


def typical_length(lengths: Array) -> float:
    """The median, without the zeros of words that have no contexts."""
    return float(np.median(lengths[lengths > 0])) if (lengths > 0).any() else 1.0


@dataclass(frozen=True, eq=False)
class Encoder:
    """The function f of eq. 6, from counts."""

    window: Window
    weighting: Weighting
    matrix: Array
    lengths: Array | None  # that each trained word is scaled to, and last any other target
    output_layer: OutputLayer | None = None  # an older file has none

    def encode(self, counts: tuple[Array, Array]) -> Array:
        """Packed rows of counts as vectors; zero for a row with no context."""
        return weighted_sums(*self.weighting.rows([counts]), self.matrix)

    def widened(self, window: Window, words: int) -> "Encoder":
        """For the counts of a later text, with so many words. It ignores the new contexts."""
        old, places = self.weighting, self.window.places_in(window)
        scales, weights = np.zeros((2, window.columns), np.float32)
        columns = np.full(window.columns, -1, np.int32)
        scales[places], weights[places], columns[places] = old.scales, old.weights, old.columns
        weighting = replace(old, scales=scales, weights=weights, columns=columns)
        lengths = self.lengths
        if lengths is not None:
            lengths = np.pad(lengths, (0, words + 1 - len(lengths)), "edge")
        return replace(self, window=window, weighting=weighting, lengths=lengths)

    def matrix_for(self, window: Window, weighting: Weighting) -> Array:
        """The matrix laid out for a later run, which has more contexts. Their rows are zeros."""
        old, new = self.weighting.columns, weighting.columns[self.window.places_in(window)]
        used = (old >= 0) & (new >= 0)
        shape = weighting.width, len(self.matrix)
        moves = sparse.csr_matrix((np.ones(used.sum(), np.float32), (new[used], old[used])), shape)
        # Contexts that come to share a column give it their mean.
        return moves @ self.matrix / np.asarray(moves.sum(axis=1)).clip(1)
