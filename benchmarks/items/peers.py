"""Other recommenders, each with the settings that do best on a set's second-last items."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import lapack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.harness import Job
from benchmarks.items.sets import ItemSet
from sumparts.arrays import Array, slices

Settings = dict[str, Any]
Scorer = Callable[..., Callable[[Array], Array]]  # settings of scoring, to users, to their scores
Grid = dict[str, list[Any]]

VECTOR_SIZE = 100
_VALIDATION_USERS = 2_000
_ITEMS_TO_TUNE_EASE = 6_000  # its cost is the cube of their number
_SCORING: Grid = {"decay": [0.7, 0.4, 1.0], "popularity": [0.03, 0.0, 0.1, 0.3, 1.0]}
_KINDS_OF_VECTORS: list[Grid] = [{"vectors": ["item"]}, {"vectors": ["user"], "decay": [1.0]}]


def _by_vectors(data: ItemSet, users: Array, items: Array, biases: Array) -> Scorer:
    """The user's vector times each item's, or the history's mean cosine to it; plus a log count."""
    log_counts, units = np.log(data.counts + 0.1).astype(np.float32), normalize(items)

    def scorer(vectors: str, decay: float, popularity: float) -> Callable[[Array], Array]:
        prior = np.float32(popularity) * log_counts
        if vectors == "user":
            return lambda some: users[some] @ items.T + (biases + prior)
        shares = normalize(data.histories(decay), "l1")
        return lambda some: shares[some] @ units @ units.T + prior

    return scorer


def popularity(data: ItemSet) -> Scorer:
    return lambda: lambda users: np.tile(data.counts, (len(users), 1))


def ease(data: ItemSet, penalty: float) -> Scorer:
    """Steck's closed form. It inverts a dense matrix with a row for each item."""
    events, log_counts = data.histories().sign(), np.log(data.counts + 0.1).astype(np.float32)
    gram = (events.T @ events).toarray("F")
    gram[np.diag_indices(data.items)] += penalty
    factor, _ = lapack.spotrf(gram, overwrite_a=True)
    weights = lapack.spotri(factor, overwrite_c=True)[0].T  # only the lower triangle is filled
    diagonal = weights.diagonal().copy()
    np.fill_diagonal(weights, 0)
    for rows in slices(data.items, 256):
        weights[rows, rows.start :] += weights[rows.start :, rows].T
    weights /= -diagonal

    def scorer(decay: float, popularity: float) -> Callable[[Array], Array]:
        histories = normalize(data.histories(decay), "l1")
        return lambda users: histories[users] @ weights + popularity / 100 * log_counts

    return scorer


def attribute_rows(data: ItemSet) -> sparse.csr_matrix:
    described = [data.attributes.get(item, []) for item in range(data.items)]
    return TfidfVectorizer(analyzer=list, dtype=np.float32).fit_transform(described)


@cache
def _lightfm_so_far(data: ItemSet) -> tuple[Any, list[int]]:
    """A model and the epochs of each of its fits, so that a trial goes on from the one before."""
    from lightfm import LightFM

    return LightFM(VECTOR_SIZE, loss="warp", max_sampled=30, random_state=1), []


def lightfm(data: ItemSet, epochs: int) -> Scorer:
    """WARP, with each item's own id beside its attributes. Calls must come with rising epochs."""
    features = sparse.hstack([sparse.eye(data.items), attribute_rows(data)], "csr", np.float32)
    model, done = _lightfm_so_far(data)
    done.append(epochs - sum(done))
    model.fit_partial(data.histories().sign().tocoo(), item_features=features, epochs=done[-1])
    biases, items = model.get_item_representations(features)
    return _by_vectors(data, model.user_embeddings, items, biases)


# Each peer's function, and the values tried in training and in scoring. The first is the start.
PEERS: dict[str, tuple[Callable[..., Scorer], Grid, Grid]] = {
    "popularity": (popularity, {}, {}),
    "ease": (ease, {"penalty": [100.0, 30.0, 300.0, 1000.0]}, _SCORING),
    "lightfm": (lightfm, {"epochs": [5, 10, 20]}, _SCORING | {"vectors": ["item", "user"]}),
}


def _best_along_each(grid: Grid, quality: Callable[..., float]) -> Settings:
    """One setting at a time, keeping the best value of each."""
    best = {name: values[0] for name, values in grid.items()}
    for name, values in grid.items():
        best = max((best | {name: value} for value in values), key=lambda tried: quality(**tried))
    return best


def hit_rate_and_ndcg(ranks: Array) -> tuple[float, float]:
    return float(np.mean(ranks < 10)), float(np.mean((ranks < 10) / np.log2(ranks + 2)))


def tuned_result(
    job: Job, peer: str, path: Path, ordered: bool, tune: bool, attributes: Path | None = None
) -> Settings:
    """Choose settings on the second-last items, train again with those items, and test."""
    train, training_grid, scoring_grid = PEERS[peer]
    data = ItemSet.read(path, ordered, attributes)
    validation = data.for_validation()
    if peer == "ease":
        validation = validation.of_commonest(_ITEMS_TO_TUNE_EASE)

    @cache
    def best_scoring(**training: Any) -> tuple[float, Settings]:
        scorer = train(validation, **training)

        @cache
        def quality(**scoring: Any) -> float:
            return sum(hit_rate_and_ndcg(validation.ranks(scorer(**scoring), _VALIDATION_USERS)))

        # Each kind of vector has a scale of its own, and so its own best weight of popularity.
        kinds = _KINDS_OF_VECTORS if "vectors" in scoring_grid else [{}]
        found = [_best_along_each(scoring_grid | kind, quality) for kind in kinds]
        return max(((quality(**scoring), scoring) for scoring in found), key=lambda pair: pair[0])

    if not tune:
        training_grid = {name: values[:1] for name, values in training_grid.items()}
    training = _best_along_each(training_grid, lambda **tried: best_scoring(**tried)[0])
    scoring = best_scoring(**training)[1]
    with job.timed():
        scorer = train(data, **training)
    hit_rate, ndcg = hit_rate_and_ndcg(data.ranks(scorer(**scoring)))
    return {"hit_rate": hit_rate, "ndcg": ndcg, "settings": training | scoring}
