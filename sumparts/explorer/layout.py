"""Where each key lies on the map: t-SNE, from each key's exact nearest neighbours."""

from types import ModuleType

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.retrieval import best_products
from sumparts.runtime.extras import missing_extra
from sumparts.runtime.pool import Pool

_NEIGHBOURS = 15
_FEWEST_FOR_TSNE = 8
_FEWEST_FOR_FFT = 5_000  # for fewer, Barnes-Hut is quicker
# Steps, and how much neighbours' pull is exaggerated. Ending above 1 leaves gaps between topics.
_PHASES = (100, 4.0), (200, 1.3)


def open_tsne() -> ModuleType:
    try:
        import openTSNE
    except ImportError as error:
        raise missing_extra("The explorer", "openTSNE", "explore") from error
    return openTSNE


def nearest_rows(directions: Array, pool: Pool) -> Array:
    """Each row's neighbours, without itself."""
    size = len(directions)
    count = min(_NEIGHBOURS, max(2, size // 5), size - 1)
    rows = best_products(directions, directions, count + 1, pool)[1]
    # Among equal vectors a row need not come first in its own list, or be in it at all.
    itself_last = np.argsort(rows == np.arange(size)[:, None], axis=1, kind="stable")
    return np.take_along_axis(rows, itself_last[:, :count], axis=1)


def lay_out(directions: Array, neighbours: Array) -> Array:
    """Two coordinates for each row, from 0 to 1."""
    points = _principal_components(directions)
    if len(points) >= _FEWEST_FOR_TSNE:
        points = _tsne(points, neighbours)
    points -= (points.min(axis=0) + points.max(axis=0)) / 2
    margin = 1 + 2 / np.sqrt(len(points))  # the fewer the keys, the more of them have labels
    return 0.5 + points / (2 * margin * np.abs(points).max(axis=0).clip(1e-12))


def _principal_components(directions: Array) -> Array:
    """As small as t-SNE wants its start, and shaken so that no two points are the same."""
    centred = directions.astype(np.float64) - directions.mean(axis=0)
    axes = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :2]
    points = np.pad(centred @ axes, ((0, 0), (0, 2 - axes.shape[1])))
    noise = np.random.default_rng(0).normal(0, 0.01, points.shape)
    return 1e-4 * (points / (points.std() or 1) + noise)


def _tsne(start: Array, neighbours: Array) -> Array:
    library = open_tsne()
    index = library.nearest_neighbors.PrecomputedNeighbors(neighbours, np.ones(neighbours.shape))
    affinities = library.affinity.Uniform(
        knn_index=index, k_neighbors=neighbours.shape[1], symmetrize="mean"
    )
    method = "fft" if len(start) >= _FEWEST_FOR_FFT else "bh"
    # On one thread, so that the map is the same on every run.
    points = library.TSNEEmbedding(start, affinities, negative_gradient_method=method, n_jobs=1)
    for steps, exaggeration in _PHASES:
        points = points.optimize(steps, exaggeration=exaggeration, momentum=0.8)
    return np.array(points)
