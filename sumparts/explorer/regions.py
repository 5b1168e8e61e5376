"""The map's regions, large and small, and their names."""

from dataclasses import dataclass
from itertools import combinations
from typing import TypedDict

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial import distance
from threadpoolctl import threadpool_limits

from sumparts.arrays import Array
from sumparts.explorer.contents import Entries

_MOST_LARGE, _SMALL_PER_LARGE = 26, 6
_PLACE_WEIGHT = 1.6  # beside meaning, when small regions are joined
_NAME_LENGTH = 3


class Region(TypedDict):
    name: list[int]  # rows of the page
    x: float
    y: float
    radius: float
    size: int
    colour: int  # the number of the large region that it is or lies in, which gives its hue


@dataclass(frozen=True, eq=False)
class Names:
    """The keys that regions may be named for."""

    entries: Entries
    scores: Array  # how informative each is
    first_row: int = 0  # in the page. At 0 they are the map's own keys, and name only their region.


def find_regions(
    directions: Array, points: Array, names: Names
) -> tuple[list[list[Region]], Array]:
    """The large regions and the small, and the number of each key's large one."""
    centred = directions - directions.mean(axis=0)
    small, large = _divide(centred, points)

    def describe(rows: Array) -> Region:
        middle = np.median(points[rows], axis=0)
        distances = np.linalg.norm(points[rows] - middle, axis=1)
        x, y = points[rows[distances.argmin()]].round(4).tolist()
        return Region(
            name=_name(centred[rows].mean(axis=0), rows, names),
            x=x,
            y=y,
            radius=round(float(np.quantile(distances, 0.8)), 4),
            size=len(rows),
            colour=int(large[rows[0]]),
        )

    levels = [
        [describe(np.flatnonzero(numbers == number)) for number in np.unique(numbers)]
        for numbers in (large, small)
    ]
    return levels, large


def _divide(centred: Array, points: Array) -> tuple[Array, Array]:
    """Small regions are patches of the map. Large ones join those that are near and alike."""
    from sklearn.cluster import KMeans  # which is slow to import

    large_count = int(np.clip(np.sqrt(len(points)) / 3, 1, _MOST_LARGE))
    if large_count == 1:
        return np.zeros(len(points), int), np.zeros(len(points), int)
    small_count = min(large_count * _SMALL_PER_LARGE, len(points) // 8)
    with threadpool_limits(1, "openmp"):  # or else the sums' order would vary
        small = KMeans(small_count, n_init=1, max_iter=30, random_state=0).fit_predict(points)
    small = np.unique(small, return_inverse=True)[1]
    members = [small == number for number in range(small.max() + 1)]
    meanings = np.array([centred[rows].mean(axis=0) for rows in members])
    meanings /= np.linalg.norm(meanings, axis=1, keepdims=True).clip(1e-12)
    places = np.array([points[rows].mean(axis=0) for rows in members])
    features = np.hstack([meanings, _PLACE_WEIGHT * places / points.std()])
    joined = hierarchy.cut_tree(hierarchy.linkage(features, "ward"), large_count)[:, 0]
    middles = np.array([places[joined == number].mean(axis=0) for number in range(large_count)])
    return small, _numbers_for_hues(middles)[joined][small]


def _numbers_for_hues(middles: Array) -> Array:
    """Places on a colour wheel, swapped for as long as that sets nearby regions further apart."""
    count = len(middles)
    nearness = np.exp(-2 * np.sqrt(count) * distance.cdist(middles, middles))

    def likeness(numbers: Array) -> float:
        cosines = np.cos(2 * np.pi * (numbers[:, None] - numbers) / count)
        return float((nearness * np.exp(4 * cosines)).sum())

    numbers = np.arange(count)
    for first, second in 3 * list(combinations(range(count), 2)):
        swapped = numbers.copy()
        swapped[[first, second]] = numbers[[second, first]]
        numbers = min(numbers, swapped, key=likeness)
    return numbers


def _name(meaning: Array, members: Array, names: Names) -> list[int]:
    rows = np.arange(len(names.scores)) if names.first_row else members
    fit = (names.entries.directions[rows] @ meaning).clip(1e-6) * names.scores[rows] ** 0.3
    chosen: dict[int, str] = {}
    for row in rows[np.argsort(-fit, kind="stable")[:40]].tolist():
        key = str(names.entries.keys[row]).lower()
        if not any(_repeats(key, other) for other in chosen.values()):
            chosen[row] = key
    return [names.first_row + row for row in chosen][:_NAME_LENGTH]


def _repeats(first: str, second: str) -> bool:
    """Whether two keys have a word or a stem in common, as "molecule" and "molecular" have."""
    return any(
        one.startswith(other[:5]) or other.startswith(one[:5])
        for one in filter(str.isalpha, first.split())
        for other in filter(str.isalpha, second.split())
    )
