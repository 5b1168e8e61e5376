"""What kernels/spelling.pxi computes, in plain Python and NumPy."""

import numpy as np


def ngram_buckets(word, min_n, max_n, buckets):
    marked, found = f"<{word}>", []
    for start in range(len(marked)):
        for n in range(min_n, min(max_n, len(marked) - start) + 1):
            if n > 1 or 0 < start < len(marked) - 1:
                state = 2166136261
                for byte in np.frombuffer(marked[start : start + n].encode(), np.int8).tolist():
                    state = (state ^ byte) * 16777619 % 2**32
                found.append(state % buckets)
    return found


def ridge_sweep(x, weights, ridge, residuals, table):
    """`x` is dense: words by n-grams, with each word's scale for its entries."""
    for column, row in zip(x.T, table, strict=True):
        step = ((weights * column) @ residuals - ridge * row) / (weights @ column**2 + ridge)
        row += step
        residuals -= np.outer(column, step)


def edits_between(a, b):
    table = np.add.outer(np.arange(len(a) + 1), np.arange(len(b) + 1))
    for i in range(1, len(a) + 1):
        for j in range(1, len(b) + 1):
            replaced = table[i - 1, j - 1] + (a[i - 1] != b[j - 1])
            table[i, j] = min(replaced, table[i - 1, j] + 1, table[i, j - 1] + 1)
            if i > 1 and j > 1 and a[i - 2 : i] == b[j - 2 : j][::-1]:
                table[i, j] = min(table[i, j], table[i - 2, j - 2] + 1)
    return table[-1, -1]
