"""How much each member counts, and how sure the blend should be, from texts that were held out."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from sumparts.arrays import Array
from sumparts.classifier.calibration import Curve, fit_curve, log_loss, log_odds_of

_ROBUSTNESS = 0.6  # 0 is the log loss and 1 counts errors; between, a wrong label costs little
_PULL = 3.0  # towards the shares of `leanings`, which is what decides with very few texts
_LEAST_SHARE = 0.04  # a member with less is not worth training again
_MANY_LABELS = 10  # from here on, a text's several labels are judged by how they are ranked


@dataclass(frozen=True)
class Blend:
    """The scores are the members' times their `factors`, plus `intercepts`."""

    factors: Array
    shares: Array  # the same for scores of equal spread, adding up to 1
    intercepts: Array
    curve: Curve


def _ranking_loss(scores: Array, truth: Array, weights: Array) -> tuple[float, Array]:
    """A smooth count of the texts whose best label is wrong, with its gradient."""
    chances = softmax(scores, axis=1)
    own = chances * truth
    right = own.sum(axis=1, keepdims=True) + 1e-20
    credit = right**_ROBUSTNESS * weights[:, None]
    loss = (weights.sum(dtype=float) - credit.sum(dtype=float)) / _ROBUSTNESS
    return loss, (chances - own / right) * credit


def blend(
    scores: Array, leanings: Array, truth: Array, weights: Array, rates: Array, exclusive: bool
) -> Blend:
    """`scores` are members by texts by labels, and are changed. `truth` flags the texts' labels."""
    members, prior = len(scores), log_odds_of(rates, exclusive)
    by_rank = exclusive or len(rates) >= _MANY_LABELS
    prior -= prior.mean()
    means = scores.mean(axis=2 if exclusive else (1, 2), keepdims=True)
    scores -= means
    spreads = np.array([own.std() for own in scores]).clip(1e-6)
    scores /= spreads[:, None, None]
    flat, flags = scores.reshape(members, -1), truth.astype(np.float32)
    # After the members come the factor of the base rates, and a constant.
    start = np.append((2 if exclusive else 1) * leanings / leanings.sum(), [0, 0])
    start[-1] = 0 if exclusive else log_odds_of(rates.mean(), False)

    def blended(factors: Array) -> Array:
        factors = factors.astype(np.float32)
        return (factors[:-2] @ flat).reshape(truth.shape) + (factors[-2] * prior + factors[-1])

    def objective(factors: Array) -> tuple[float, Array]:
        if by_rank:
            loss, slopes = _ranking_loss(blended(factors), flags, weights)
        else:
            loss, slopes = log_loss(blended(factors), flags, weights, False)
        by_label, change = slopes.sum(axis=0, dtype=float), factors - start
        gradient = np.append(flat @ slopes.ravel(), [by_label @ prior, by_label.sum()])
        loss += _PULL * change @ change
        return loss / len(truth), (gradient + 2 * _PULL * change) / len(truth)

    bounds = [(1e-3, None)] * members + [(None, None)] * 2
    options = {"maxiter": 25, "ftol": 1e-5}
    factors = minimize(objective, start, jac=True, bounds=bounds, options=options).x
    factors[:-2] *= factors[:-2] >= _LEAST_SHARE * factors[:-2].sum()
    if by_rank:  # that loss sharpens the scores well past the point at which they are log odds
        factors[:-1] *= min(1, start[:-2].sum() / factors[:-2].sum())
    own = factors[:-2] / spreads
    curve = fit_curve(blended(factors), truth, weights, exclusive)
    constant = 0.0
    if not exclusive:  # a label is about as likely as not where its score is 0
        constant = factors[-1] - own @ means.ravel() - curve.inverse(0)
        curve = replace(curve, knots=curve.knots - curve.inverse(0))
    intercepts = (factors[-2] * prior + constant).astype(np.float32)
    return Blend(own, factors[:-2] / factors[:-2].sum(), intercepts, curve)
