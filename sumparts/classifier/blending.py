"""How much each member counts, and how sure the blend should be, from texts that were held out."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, softmax

from sumparts.arrays import Array

_ROBUSTNESS = (
    0.6  # 0 is the log loss, and 1 counts errors; between them, a wrong label costs little
)
_PULL = 1.0  # towards equal shares, which is what decides with very few texts
_LEAST_SHARE = 0.04  # a member with less is not worth training again


@dataclass(frozen=True)
class Blend:
    """The scores are the members' times their `factors`, plus `intercepts`."""

    factors: Array
    shares: Array  # the same for scores of equal spread, adding up to 1
    intercepts: Array


def log_odds(rates: Array, exclusive: bool) -> Array:
    """The scores whose probabilities are `rates`."""
    rates = rates.astype(float).clip(1e-9, 1 - 1e-9)
    return np.float32(np.log(rates) if exclusive else np.log(rates / (1 - rates)))


def _loss(scores: Array, truth: Array, weights: Array, exclusive: bool) -> tuple[float, Array]:
    """With its gradient in the scores."""
    if not exclusive:
        chances = expit(scores)
        losses = -np.log(np.where(truth, chances, 1 - chances) + 1e-12)
        return losses.sum(axis=1, dtype=float) @ weights, (chances - truth) * weights[:, None]
    chances = softmax(scores, axis=1)
    credit = chances[truth] ** _ROBUSTNESS * weights
    return (weights - credit).sum(dtype=float) / _ROBUSTNESS, (chances - truth) * credit[:, None]


def _sharpness(scores: Array, truth: Array, weights: Array) -> float:
    """The factor that makes the best label's probability the chance that it is right."""
    doubt = 1 / (len(scores) + 2)  # so that a few texts, all right, don't make it certain
    right = np.where(truth[np.arange(len(scores)), scores.argmax(axis=1)], 1 - doubt, doubt)

    def loss(log_factor: float) -> float:
        best = softmax(scores * np.float32(np.exp(log_factor)), axis=1).max(axis=1)
        best = best.astype(float).clip(1e-7, 1 - 1e-7)
        return -(right * np.log(best) + (1 - right) * np.log1p(-best)) @ weights

    found = minimize_scalar(loss, bounds=(-2, 2), method="bounded", options={"xatol": 0.005})
    return float(np.exp(found.x))


def blend(scores: Array, truth: Array, weights: Array, rates: Array, exclusive: bool) -> Blend:
    """`scores` are members by texts by labels, and are changed. `truth` has flags for the last two."""
    members, prior = len(scores), log_odds(rates, exclusive)
    means = scores.mean(axis=2 if exclusive else (1, 2), keepdims=True)
    scores -= means
    spreads = np.array([own.std() for own in scores]).clip(1e-6)
    scores /= spreads[:, None, None]
    flat = scores.reshape(members, -1)
    # After the members come the factor of the base rates, and a constant.
    start = np.append(np.full(members, (2 if exclusive else 1) / members), [0, 0])
    start[-1] = 0 if exclusive else log_odds(rates.mean(), False)

    def blended(factors: Array) -> Array:
        factors = factors.astype(np.float32)
        return (factors[:-2] @ flat).reshape(truth.shape) + (factors[-2] * prior + factors[-1])

    def objective(factors: Array) -> tuple[float, Array]:
        loss, slopes = _loss(blended(factors), truth, weights, exclusive)
        by_label, change = slopes.sum(axis=0, dtype=float), factors - start
        gradient = np.append(flat @ slopes.ravel(), [by_label @ prior, by_label.sum()])
        change[:-2] = factors[:-2] - factors[:-2].mean()
        excess = factors[:-2].mean() - start[0]
        gradient += 2 * _PULL * change
        gradient[:-2] += 2 * _PULL * excess / members
        return (loss + _PULL * (change @ change + excess**2)) / len(truth), gradient / len(truth)

    def best(initial: Array, allowed: Array) -> Array:
        bounds = [*((1e-3, None) if flag else (0, 0) for flag in allowed), *[(None, None)] * 2]
        return minimize(objective, initial, jac=True, bounds=bounds, options={"maxiter": 25}).x

    factors = best(start, np.ones(members, bool))
    if not (kept := factors[:-2] >= _LEAST_SHARE * factors[:-2].sum()).all():
        factors = best(factors, kept)
    if exclusive:
        factors *= _sharpness(blended(factors), truth, weights)
    own = factors[:-2] / spreads
    constant = 0 if exclusive else factors[-1] - own @ means.ravel()
    return Blend(own, factors[:-2] / factors[:-2].sum(), np.float32(factors[-2] * prior + constant))
