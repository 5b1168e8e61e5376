"""In plain NumPy, what the kernels for items compute."""

import numpy as np


def strongest_entries(counts, scales, most):
    """Dense rows of counts, with zeros for all but the `most` strongest of each."""
    order = np.argsort(-counts.astype(np.float32) * scales, axis=1, kind="stable")
    return np.where(order.argsort(axis=1) < most, counts, 0)


def basket_counts(baskets, weights, words):
    """Each pair of places in a basket adds the weight for that basket's size."""
    counts = np.zeros((words, words), np.int64)
    for basket in baskets:
        for first, second in np.argwhere(~np.eye(len(basket), dtype=bool)):
            counts[basket[first], basket[second]] += weights[len(basket) - 2]
    return counts
