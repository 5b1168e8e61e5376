"""Groups of contexts that are alike, chosen so that a few hold most of a cosine."""

import numpy as np

from sumparts.arrays import Array

_SEEDS = 100  # the contexts with the largest shares, around which a group may form
_ALIKE = 0.95  # this quantile of the cosines between the seeds and all contexts counts as alike
_SAMPLED = 1_000
_MOVES = 2  # of a group's centre, to the mean of its members


def groups_of(shares: Array, directions: Array, wanted: int, apart: int) -> list[Array]:
    """At most `wanted` groups of rows, highest total first. Up to `apart` of them are negative.

    A row is in one group at most, and a group begins with the rows that best stand for it.
    """
    is_free = np.ones(len(shares), bool)
    positive = _Grouper(shares, directions, is_free)
    groups = positive.take(wanted - apart)
    groups += _Grouper(-shares, directions, is_free).take(apart)
    groups += positive.take(wanted - len(groups))
    return sorted(groups, key=lambda group: -shares[group].sum())


class _Grouper:
    """Takes, one after another, the group of free rows that adds most."""

    def __init__(self, shares: Array, directions: Array, is_free: Array) -> None:
        self.shares, self.directions, self.is_free = shares, directions, is_free

    def take(self, wanted: int) -> list[Array]:
        groups: list[Array] = []
        seeds = np.zeros(0, np.int64)
        while len(groups) < wanted and (gains := self.shares * self.is_free).max(initial=0) > 0:
            if not self.is_free[seeds].any():
                seeds = np.argsort(-gains, kind="stable")[: min(_SEEDS, (gains > 0).sum())]
                cosines = self.directions[seeds] @ self.directions.T
                bar = np.quantile(cosines[:, :: 1 + len(gains) // _SAMPLED], _ALIKE)
                is_alike = (cosines > bar).astype(np.float32)
            totals = is_alike @ gains.astype(np.float32)
            seed = seeds[np.where(self.is_free[seeds], totals, -np.inf).argmax()]
            groups.append(self._around(seed, gains, bar))
            self.is_free[groups[-1]] = False
        return groups

    def _around(self, seed: int, gains: Array, bar: float) -> Array:
        best, centre = np.array([seed]), self.directions[seed]
        for _ in range(1 + _MOVES):
            cosines = self.directions @ centre
            rows = np.flatnonzero(self.is_free & (cosines > bar))
            if gains[rows].sum() <= gains[best].sum():
                break
            best = rows[np.argsort(-gains[rows] * cosines[rows] ** 2, kind="stable")]
            centre = gains[rows].clip(0).astype(np.float32) @ self.directions[rows]
            centre /= np.linalg.norm(centre) or 1
        return best
