"""What the counts say of each item, and of the way that sequences move, whatever the history."""

import numpy as np
from scipy import sparse

from sumparts.arrays import Array
from sumparts.items.top_cooccurrences import TopCooccurrences
from sumparts.learning.dense import weighted_sums
from sumparts.runtime.blas import serial_blas

_UNSURE_PAIRS = 3  # added to both sides of a ratio of counts
_MOST_LATENESS = 1.0  # or an item that only ever ends a visit, like a checkout, would always lead
_MOST_DRIFTING_ITEMS = 1 << 15
_DRIFT_SCALE = 100  # which makes its signal about as large as a cosine


def traits_of(cooccurrences: TopCooccurrences) -> dict[str, Array]:
    """An item's breadth is the log of how many items it goes with, for the pairs that it has.

    Its lateness is the log of how much more often it follows items than it is followed. So an
    item is late if people have taken it up of late, and early if they have moved on from it.
    """
    near, after = cooccurrences.near, cooccurrences.after
    if after is None:  # they add nothing for baskets
        return {}
    ones, partners = np.ones(near.shape[0], np.float32), np.diff(near.indptr)
    breadth = np.log((partners + 1) / ((totals := near @ ones) + 1))
    if partners.any():
        breadth = np.where(partners > 0, breadth - breadth[partners > 0].mean(), 0)
    lateness = np.log((ones @ after + _UNSURE_PAIRS) / (after @ ones + _UNSURE_PAIRS))
    lateness = lateness.clip(-_MOST_LATENESS, _MOST_LATENESS)
    of_neighbours = near @ lateness / totals.clip(1e-6)
    return {"breadth": breadth, "lateness": lateness, "neighbours' lateness": of_neighbours}


def drift_of(after: sparse.csr_matrix, vectors: Array, inverse_lengths: Array) -> Array:
    """A matrix D for which a·D·b is high if items like b follow those like a, and not the reverse.

    It pools all items' pairs, so it gives a direction to an item that has too few of its own.
    """
    some = slice(None, None, len(vectors) // _MOST_DRIFTING_ITEMS + 1)
    pairs = after[some]
    values = pairs.data * inverse_lengths[pairs.indices]
    columns, offsets = pairs.indices.astype(np.int32), pairs.indptr.astype(np.int64)
    followers = weighted_sums(values, columns, offsets, vectors)
    with serial_blas():
        moves = (vectors[some] * inverse_lengths[some, None]).T @ followers
    return (moves - moves.T) * np.float32(_DRIFT_SCALE / max(1, pairs.data.sum()))
