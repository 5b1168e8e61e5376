"""The last step of training: each token's row leans towards the passages that have it.

Spans seldom hold a rare word, so ranking leaves it a weak match for its own few passages.
"""

import numpy as np

from sumparts.arrays import Array, Ragged, set_lengths, slices
from sumparts.documents.sums import SparseRows, row_lengths
from sumparts.runtime.pool import Pool

LEAN = 0.6  # the weight of the passages' mean, beside the row's length
PASSAGES_AT_A_TIME = 16_384
_ROWS_AT_A_TIME = 2048


def lean_to_passages(table: Array, passages: Ragged, seed: int, pool: Pool) -> None:
    """`table` is changed. `passages` are ids of its rows."""
    order = np.random.default_rng([seed, 4]).permutation(len(passages))
    parts = np.array_split(order, -(-len(order) // PASSAGES_AT_A_TIME))
    counts = np.zeros(len(table))
    for part in parts:
        rows = SparseRows.of_tokens(passages.take(part), len(table))
        counts += np.bincount(rows.ids, rows.values, len(table))
    amounts = (LEAN * row_lengths(table) / counts.clip(1)).astype(np.float32)
    for part in parts:
        _add_passages(table, SparseRows.of_tokens(passages.take(part), len(table)), amounts, pool)


def _add_passages(table: Array, passages: SparseRows, amounts: Array, pool: Pool) -> None:
    vectors = set_lengths(passages.times(table, pool), 1)
    vectors -= vectors.mean(axis=0)
    by_token = passages.transposed()

    def add(tokens: slice) -> None:
        table[tokens] += amounts[tokens, None] * by_token.part(tokens).times(vectors)

    pool.run(add, slices(len(table), _ROWS_AT_A_TIME))
