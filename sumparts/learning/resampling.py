"""A permutation test of whether two groups of vectors add up to the same direction."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from sumparts.arrays import Array

DEALS = 200  # the true one, and 199 at random
_ENOUGH_AS_FAR = 3  # with fewer deals as far apart as the true one, the p-value is extrapolated
_LEAST_SPREAD = 0.01  # so that a tiny difference doesn't lead just because it is certain


class Difference(NamedTuple):
    change: float
    p_value: float


class Dealer:
    """Deals the vectors of two groups anew, at random, keeping each group's size."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._orders: dict[int, Array] = {}

    def deals(self, first: int, total: int) -> Array:
        """A row for each deal, with ones for the `first` vectors that go to the first group."""
        if total not in self._orders:
            orders = np.tile(np.arange(total, dtype=np.int16), (DEALS, 1))
            np.random.default_rng([self._seed, total]).permuted(orders[1:], axis=1, out=orders[1:])
            self._orders[total] = orders
        return (self._orders[total] < first).astype(np.float32)

    def difference(self, first: Array, second: Array) -> Difference:
        """How far apart the groups' sums lie, in standard deviations beyond chance."""
        vectors = np.concatenate([first, second])
        distances = distances_between_sums(self.deals(len(first), len(vectors)), vectors)
        observed, by_chance = float(distances[0]), distances[1:]
        mean = float(by_chance.sum()) / len(by_chance)
        variance = float((by_chance - mean) @ (by_chance - mean)) / len(by_chance)
        as_far = int((distances >= observed - 1e-4).sum())  # rounding must not break ties
        p_value = as_far / DEALS
        if as_far < _ENOUGH_AS_FAR and mean > 0 and variance > 0:
            tail = special.gammaincc(mean**2 / variance, observed * mean / variance)
            # No p-value is below the chance of dealing the true groups again, either way round.
            least = (1 + (len(first) == len(second))) / math.comb(len(vectors), len(first))
            p_value = max(min(p_value, float(tail)), least) if as_far == 1 else p_value
        return Difference((observed - mean) / (math.sqrt(variance) + _LEAST_SPREAD), p_value)


def distances_between_sums(deals: Array, vectors: Array) -> Array:
    """For each deal, the cosine distance between its vectors' sum and that of the others."""
    total, sums = vectors.sum(axis=0), deals @ vectors
    others = total - sums
    squares = np.einsum("ij,ij->i", sums, sums) * np.einsum("ij,ij->i", others, others)
    return 1 - np.einsum("ij,ij->i", sums, others) / np.sqrt(squares + np.float32(1e-30))
