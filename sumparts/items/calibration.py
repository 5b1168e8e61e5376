"""The weights of the recommender's signals, chosen on events that it hasn't counted.

They maximise the probability of each event under a softmax of the scores of the likeliest items.
An event that is not among those is left out, since it would bend the weights to the order of items
that nobody is shown.
"""

import numpy as np
from scipy import optimize

from sumparts.arrays import Array, slices
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.recommender import HISTORIES_PER_TASK, Scorer
from sumparts.items.search import Search
from sumparts.queries.histories import owners_of
from sumparts.runtime.pool import Pool

FEWEST_EVENTS = 30
_RIVALS = 64
_PRIOR_SPREAD = 2.5  # how far a weight is expected to lie from its usual one
_SETTLED = 1e-6  # a step that lowers the loss by a smaller share is the last
_ABSENT = -1e9


def calibrated(scorer: Scorer, endings: HeldOutEvents, pool: Pool) -> tuple[Array, int]:
    """The weights, and how many events were tried."""
    histories, targets, search = endings.histories, endings.targets, Search(scorer)
    seen = histories.any(histories.values == targets[owners_of(histories)])
    # A return to an item says nothing of how to rank new ones.
    usable = np.flatnonzero(~seen & (scorer.recommender.counts[targets] > 0))

    def examples(part: slice) -> tuple[Array, Array, Array]:
        """Some events, their rivals' signals less the target's, and which rivals are missing."""
        events = usable[part]
        evidence = list(scorer.evidence(some := histories.take(events)))
        rivals = search.best(scorer.query(some, evidence), some, None, _RIVALS)
        signals = scorer.signal_values(evidence, rivals)
        found, places = np.nonzero(rivals == targets[events, None])
        return events[found], signals[found] - signals[found, places, None], rivals[found] < 0

    parts = list(pool.map(examples, slices(len(usable), HISTORIES_PER_TASK)))
    if sum(len(part[0]) for part in parts) < FEWEST_EVENTS:
        return scorer.weights, 0
    events, signals, is_missing = map(np.concatenate, zip(*parts, strict=True))
    shares = (endings.counts * endings.target_strengths)[events]
    offsets = np.where(is_missing, _ABSENT, 0)
    return _most_probable(signals, offsets, shares / shares.sum(), scorer.weights), len(usable)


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
