"""What the kernels of documents.pxi compute, in plain Python and NumPy."""

from collections import Counter
from itertools import pairwise

import numpy as np


def weigh_terms(ids, offsets):
    rows = [Counter(i for i in ids[a:b].tolist() if i >= 0) for a, b in pairwise(offsets)]
    values = [1 + np.log(count) for row in rows for count in row.values()]
    return values, [i for row in rows for i in row], np.cumsum([0, *map(len, rows)])


def weighted_sums(values, ids, offsets, table, extra):
    both = np.concatenate([table, extra]).astype(float)
    return np.array([values[a:b] @ both[ids[a:b]] for a, b in pairwise(offsets)])


def adagrad_rows(values, ids, offsets, gradients, rates, squares, table):
    gradient = weighted_sums(values, ids, offsets, gradients, gradients[:0])
    squares = squares + (gradient**2).sum(axis=1)
    steps = rates / np.sqrt(np.where(squares > 0, squares, np.inf))
    return squares, table - steps[:, None] * gradient


def _scramble(word):
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15 % 2**64
    word = (word ^ word >> 29) * 0xD6E8FEB86659FD93 % 2**64
    return word ^ word >> 32


def signed_hashes(values, hashes, offsets, columns, width):
    out = np.zeros((len(offsets) - 1, width))
    for row, (start, stop) in enumerate(pairwise(offsets)):
        for value, hashed in zip(values[start:stop], hashes[start:stop].tolist(), strict=True):
            for shift in (0, 16, 32, 48):
                sign, place = divmod(_scramble(hashed + 1) >> shift & 0xFFFF, 0x8000)
                out[row, place * columns // 0x8000] += value * (sign - 0.5)
    return out
