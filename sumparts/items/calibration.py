"""The weights of the recommender's signals, chosen on events that it hasn't counted.

They maximise the probability of those events under a softmax of the scores. That is convex.
"""

import numpy as np
from scipy import optimize, sparse

from sumparts.arrays import Array, slices
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.recommender import HISTORIES_PER_TASK, Scorer, entries_at
from sumparts.items.search import Search
from sumparts.items.weights import Sequences
from sumparts.queries.histories import owners_of
from sumparts.runtime.pool import Pool

FEWEST_EVENTS = 30
_RIVALS, _DRAWN = 64, 32  # the softmax sums over the best items, and a sample of the others
_PRIOR_SPREAD = 5.0  # how far a weight is expected to lie from its default
_SETTLED = 1e-6  # a step that lowers the loss by a smaller share is the last
_ABSENT = -1e9


def calibrated(scorer: Scorer, endings: HeldOutEvents, seed: int, pool: Pool) -> tuple[Array, int]:
    """The weights, and how many events chose them."""
    histories, targets, counts = endings.histories, endings.targets, endings.counts
    search, counts = Search(scorer), counts * endings.target_strengths
    seen = histories.any(histories.values == targets[owners_of(histories)])
    # A return to an item says nothing of how to rank new ones.
    usable = np.flatnonzero(~seen & (scorer.recommender.counts[targets] > 0))
    if len(usable) < FEWEST_EVENTS:
        return scorer.weights, 0

    def examples(part: slice) -> tuple[Array, Array]:
        random = np.random.default_rng([seed, part.start])
        return _examples(search, histories.take(usable[part]), targets[usable[part]], random)

    parts = pool.map(examples, slices(len(usable), HISTORIES_PER_TASK))
    signals, offsets = map(np.concatenate, zip(*parts, strict=True))
    shares = (counts[usable] / counts[usable].sum()).astype(np.float32)
    return _most_probable(signals, offsets, shares, scorer.weights), len(usable)


def _examples(
    search: Search, histories: Sequences, targets: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """For each event, the signals of some items less the target's, and the log of how many items
    each one stands for. The first is the target."""
    scorer = search.scorer
    evidence, items = list(scorer.evidence(histories)), len(scorer.vectors)
    rivals = search.best(scorer.query(histories, evidence), histories, None, _RIVALS)
    # Drawn partly by popularity, which is where the probability beyond the rivals lies.
    chances = np.cumsum(scorer.recommender.counts**0.5)
    drawn = chances.searchsorted(random.random((len(targets), _DRAWN)) * chances[-1], "right")
    stands_for = np.log(chances[-1] / _DRAWN) - 0.5 * np.log(scorer.recommender.counts[drawn])
    seen = sparse.csr_matrix(
        (np.ones(len(histories.values)), histories.values, histories.offsets), (len(targets), items)
    )
    stands_for[(drawn[..., None] == rivals[:, None]).any(2) | (entries_at(seen, drawn) > 0)] = (
        _ABSENT
    )

    chosen = np.hstack([targets[:, None], rivals, drawn])
    offsets = np.hstack([np.zeros((len(targets), 1 + _RIVALS)), stands_for]).astype(np.float32)
    offsets[:, 1:][(chosen[:, 1:] < 0) | (chosen[:, 1:] == targets[:, None])] = _ABSENT
    parts = zip(scorer.signals, evidence, strict=True)
    signals = [
        scorer.popularity[chosen, 0],
        *(scorer.values(s.by, part, chosen) for s, part in parts),
    ]
    stacked = np.stack(signals, axis=2)
    return stacked - stacked[:, :1], offsets


def _most_probable(signals: Array, offsets: Array, shares: Array, defaults: Array) -> Array:
    """Minimise Σ shares × log Σ exp(signals · w + offsets), with a normal prior on w."""
    flat = signals.reshape(-1, len(defaults)).astype(np.float64)
    stiffness = float(shares @ shares) / _PRIOR_SPREAD**2
    # The signals overlap, so the search is in coordinates in which they don't.
    sample = flat[:: len(flat) // 20_000 + 1]
    squares, axes = np.linalg.eigh(sample.T @ sample / len(sample))
    axes /= np.sqrt(squares.clip(0) + stiffness)

    def loss_and_gradient(place: Array) -> tuple[float, Array]:
        change = axes @ place
        scores = (flat @ (defaults + change)).reshape(offsets.shape) + offsets
        highest = scores.max(axis=1, keepdims=True)
        odds = np.exp((scores - highest).clip(-40))
        totals = odds.sum(axis=1)
        loss = shares @ (np.log(totals) + highest[:, 0]) + stiffness / 2 * change @ change
        gradient = (odds * (shares / totals)[:, None]).ravel() @ flat + stiffness * change
        return loss, gradient @ axes

    start = np.zeros(len(defaults))
    found = optimize.minimize(loss_and_gradient, start, method="L-BFGS-B", jac=True, tol=_SETTLED)
    return (defaults + axes @ found.x).astype(np.float32)
