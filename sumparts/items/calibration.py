"""The weights of the recommender's signals, chosen on events that it hasn't counted.

They maximise the probability of those events under a softmax of the scores. That is convex, so
Newton's method finds them in a few steps.
"""

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged, slices
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.recommender import HISTORIES_PER_TASK, Scorer, entries_at
from sumparts.queries.histories import owners_of
from sumparts.runtime.pool import Pool

FEWEST_EVENTS = 30
_RIVALS, _DRAWN = 64, 32  # the softmax sums over the best items, and a sample of the others
_PRIOR_SPREAD = 5.0  # how far a weight is expected to lie from its default
_MOST_STEPS, _SETTLED = 20, 1e-3
_ABSENT = -1e9


def calibrated(scorer: Scorer, endings: HeldOutEvents, seed: int, pool: Pool) -> tuple[Array, int]:
    """The weights, and how many events chose them."""
    histories, targets, counts = endings.histories, endings.targets, endings.counts
    seen = histories.any(histories.values == targets[owners_of(histories)])
    # A return to an item says nothing of how to rank new ones.
    usable = np.flatnonzero(~seen & (scorer.recommender.counts[targets] > 0))
    if len(usable) < FEWEST_EVENTS:
        return scorer.recommender.weights, 0

    def examples(part: slice) -> tuple[Array, Array]:
        random = np.random.default_rng([seed, part.start])
        return _examples(scorer, histories.take(usable[part]), targets[usable[part]], random)

    parts = pool.map(examples, slices(len(usable), HISTORIES_PER_TASK))
    signals, offsets = map(np.concatenate, zip(*parts, strict=True))
    shares = (counts[usable] / counts[usable].sum()).astype(np.float32)
    return _most_probable(signals, offsets, shares, scorer.recommender.weights), len(usable)


def _examples(
    scorer: Scorer, histories: Ragged, targets: Array, random: np.random.Generator
) -> tuple[Array, Array]:
    """For each event, the signals of some items less the target's, and the log of how many items
    each one stands for. The first is the target."""
    evidence, items = list(scorer.evidence(histories)), len(scorer.vectors)
    rivals = scorer.search(scorer.query(histories, evidence), histories, None, _RIVALS)
    # Drawn partly by popularity, which is where the probability beyond the rivals lies.
    chances = np.cumsum(scorer.recommender.counts**0.5)
    drawn = chances.searchsorted(random.random((len(targets), _DRAWN)) * chances[-1], "right")
    stands_for = np.log(chances[-1] / _DRAWN) - 0.5 * scorer.log_counts[drawn]
    seen = sparse.csr_matrix(
        (np.ones(len(histories.values)), histories.values, histories.offsets), (len(targets), items)
    )
    stands_for[(drawn[..., None] == rivals[:, None]).any(2) | (entries_at(seen, drawn) > 0)] = (
        _ABSENT
    )

    chosen = np.hstack([targets[:, None], rivals, drawn])
    offsets = np.hstack([np.zeros((len(targets), 1 + _RIVALS)), stands_for]).astype(np.float32)
    offsets[:, 1:][(chosen[:, 1:] < 0) | (chosen[:, 1:] == targets[:, None])] = _ABSENT
    signals = [scorer.log_counts[chosen]] + [
        entries_at(part, chosen) if sparse.issparse(part) else scorer.cosines(part, chosen)
        for part in evidence
    ]
    stacked = np.stack(signals, axis=2)
    return stacked - stacked[:, :1], offsets


def _most_probable(signals: Array, offsets: Array, shares: Array, defaults: Array) -> Array:
    """Minimise Σ shares × log Σ exp(signals · w + offsets), with a normal prior on w."""
    flat = signals.reshape(-1, len(defaults))
    stiffness = float(shares @ shares) / _PRIOR_SPREAD**2

    def loss_and_probabilities(weights: Array) -> tuple[float, Array]:
        scores = (flat @ weights).reshape(offsets.shape) + offsets
        highest = scores.max(axis=1, keepdims=True)
        odds = np.exp((scores - highest).clip(-40))
        totals = odds.sum(axis=1, keepdims=True)
        prior = stiffness / 2 * float(((weights - defaults) ** 2).sum())
        return float(shares @ (np.log(totals) + highest)[:, 0]) + prior, odds / totals

    weights, (loss, probabilities) = defaults, loss_and_probabilities(defaults)
    for _ in range(_MOST_STEPS):
        means = (probabilities[:, None] @ signals)[:, 0].astype(np.float64)
        gradient = shares @ means + stiffness * (weights - defaults)
        squares = (flat * (shares[:, None] * probabilities).reshape(-1, 1)).T @ flat
        hessian = squares - (means.T * shares) @ means + stiffness * np.eye(len(weights))
        step = np.linalg.solve(hessian, gradient).astype(np.float32)
        if not gradient @ step > _SETTLED:
            break
        while (tried := loss_and_probabilities(weights - step))[0] > loss:
            step /= 2
        weights, (loss, probabilities) = weights - step, tried
    return weights
