"""A permutation test of whether two groups of vectors add up to the same direction."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from sumparts.arrays import Array

SHUFFLES = 200  # the true one, and 199 at random
_TAIL_DEGREES = 30  # of the t distribution that fitted the far tail on halves of Wikipedia
_LEAST_SPREAD = 0.025  # so that a tiny difference doesn't lead just because it is certain


class Difference(NamedTuple):
    change: float
    p_value: float


class PermutationTest:
    """Shuffles the vectors of two groups, keeping each group's size."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._orders: dict[int, Array] = {}

    def shuffles(self, first: int, total: int) -> Array:
        """A row for each shuffle, with ones for the `first` vectors that go to the first group."""
        if total not in self._orders:
            orders = np.tile(np.arange(total, dtype=np.int16), (SHUFFLES, 1))
            np.random.default_rng([self._seed, total]).permuted(orders[1:], axis=1, out=orders[1:])
            self._orders[total] = orders
        return (self._orders[total] < first).astype(np.float32)

    def difference(self, first: Array, second: Array) -> Difference:
        """How far apart the groups' sums lie, in standard deviations beyond chance."""
        vectors = np.concatenate([first, second])
        distances = distances_between_sums(self.shuffles(len(first), len(vectors)), vectors)
        observed, by_chance = float(distances[0]), distances[1:]
        mean, spread = _mean_and_spread(by_chance)
        as_far = int((distances >= observed - 1e-4).sum())  # rounding must not break ties
        p_value = (as_far - 0.5) / SHUFFLES  # the middle of its step, so that 5% lie under 0.05
        if as_far == 1:
            log_mean, log_spread = _mean_and_spread(np.log(by_chance.clip(1e-6)))
            standard = (math.log(observed + 1e-6) - log_mean) / (log_spread + 1e-6)
            p_value = min(1 / SHUFFLES, float(special.stdtr(_TAIL_DEGREES, -standard)))
        # No p-value is below the chance of drawing the true groups again, either way round.
        least = (1 + (len(first) == len(second))) / math.comb(len(vectors), len(first))
        return Difference((observed - mean) / (spread + _LEAST_SPREAD), max(p_value, least))


def _mean_and_spread(values: Array) -> tuple[float, float]:
    mean = float(values.sum()) / len(values)
    return mean, math.sqrt((values - mean) @ (values - mean) / len(values))


def distances_between_sums(shuffles: Array, vectors: Array) -> Array:
    """For each shuffle, the cosine distance between its vectors' sum and that of the others."""
    total, sums = vectors.sum(axis=0), shuffles @ vectors
    others = total - sums
    squares = np.einsum("ij,ij->i", sums, sums) * np.einsum("ij,ij->i", others, others)
    return 1 - np.einsum("ij,ij->i", sums, others) / np.sqrt(squares + np.float32(1e-30))
