"""From scores to probabilities."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, softmax

from sumparts.arrays import Array

_KNOTS = 0.1, 0.35, 0.7  # as quantiles of the true labels' scores
_STEPS = 32
_LEAST_SLOPE = 0.05
_GAIN = 0.2  # the power of the number of texts by which the log odds grow
_PULL = 1.0  # towards leaving the scores alone, which is what decides with very few texts


def chances_of(log_odds: Array, exclusive: bool) -> Array:
    return softmax(log_odds, axis=1) if exclusive else expit(log_odds)


def log_odds_of(rates: Array, exclusive: bool) -> Array:
    rates = rates.astype(float).clip(1e-9, 1 - 1e-9)
    return np.log(rates if exclusive else rates / (1 - rates)).astype(np.float32)


def log_loss(log_odds: Array, truth: Array, weights: Array, exclusive: bool) -> tuple[float, Array]:
    """With its gradient. `truth` has a probability for each text and label."""
    chances = chances_of(log_odds, exclusive)
    if exclusive:
        losses = -truth * np.log(chances + 1e-30)
    else:
        losses = np.log1p(np.exp(-np.abs(log_odds))) + log_odds.clip(0) - truth * log_odds
    return losses.sum(axis=1, dtype=float) @ weights, (chances - truth) * weights[:, None]


@dataclass(frozen=True, eq=False)
class Curve:
    """Log odds as a rising line that bends at some scores.

    A straight one would not do: an SVM's margin says much up to a point, and little beyond it.
    """

    knots: Array  # the scores at which it bends
    slopes: Array  # before each knot, and after the last
    height: float  # at the first knot
    # Among labels that don't exclude each other, the best is likelier than its score alone says.
    best_slope: float = 1.0
    best_lift: float = 0.0

    def stretches(self, scores: Array) -> Iterator[Array]:
        """How far the scores go along each part of the line."""
        knots = self.knots.tolist()
        yield (scores - knots[0]).clip(max=0)
        for start, stop in pairwise([*knots, np.inf]):
            yield (scores - start).clip(0, stop - start)

    def __call__(self, scores: Array) -> Array:
        pairs = zip(self.slopes.tolist(), self.stretches(scores), strict=True)
        return np.add(self.height, sum(slope * stretch for slope, stretch in pairs))

    def log_odds(self, scores: Array) -> Array:
        """Of texts by labels."""
        log_odds = self(scores)
        if self.best_slope != 1 or self.best_lift:
            best = np.arange(len(scores)), scores.argmax(axis=1)
            raised = self.best_slope * log_odds[best] + self.best_lift
            log_odds[best] = np.maximum(log_odds[best], raised)
        return log_odds

    def for_more_texts(self, ratio: float, exclusive: bool) -> "Curve":
        """A fit on `ratio` times as many texts is right more often."""
        if exclusive:
            return replace(self, slopes=self.slopes * ratio**_GAIN)
        return replace(self, best_lift=self.best_lift + 2 * _GAIN * float(np.log(ratio)))

    def inverse(self, log_odds: Any) -> Any:
        scores = np.concatenate([[-1e6], self.knots, [1e6]])
        return np.interp(log_odds, self(scores), scores)

    def scores_for(self, rates: Array, exclusive: bool) -> Array:
        """Those whose probabilities are `rates`. If labels exclude each other, their mean is 0."""
        log_odds = log_odds_of(rates, exclusive).astype(float)
        if exclusive:
            level = self(np.zeros(1))[0]
            log_odds += brentq(lambda up: self.inverse(log_odds + up).mean(), level - 1, level + 30)
        return self.inverse(log_odds).astype(np.float32)


def fit_curve(scores: Array, truth: Array, weights: Array, exclusive: bool) -> Curve:
    """On held-out texts. `truth` has a flag for each of their scores."""
    curve = _fit_line(scores, truth, weights, exclusive)
    if exclusive:
        return curve
    best = scores.argmax(axis=1)[:, None]
    alone, right = curve(np.take_along_axis(scores, best, 1)), np.take_along_axis(truth, best, 1)

    def objective(point: Array) -> tuple[float, Array]:
        loss, slopes = log_loss(point[0] * alone + point[1], right, weights, False)
        change = point - [1, 0]
        gradient = np.array([(slopes * alone).sum(), slopes.sum()]) + 2 * _PULL * change
        return (loss + _PULL * change @ change) / len(best), gradient / len(best)

    bounds = [(_LEAST_SLOPE, None), (None, None)]
    slope, lift = minimize(objective, [1, 0], jac=True, bounds=bounds).x.tolist()
    return replace(curve, best_slope=slope, best_lift=lift)


def _fit_line(scores: Array, truth: Array, weights: Array, exclusive: bool) -> Curve:
    texts = len(truth)
    doubt = 1 / (texts + 2)  # so that a few texts, all right, don't make it certain
    soft = ((1 - doubt) * truth + doubt * truth.mean()).astype(np.float32)
    knots = np.quantile(scores[truth] if truth.any() else scores, _KNOTS).astype(float)
    if not exclusive:  # each score is judged alone, so those that are nearly equal can be merged
        steps = np.rint(_STEPS * (scores - (least := scores.min()))).astype(int).ravel()
        totals = np.bincount(steps, (soft * weights[:, None]).ravel())
        weights = np.bincount(steps, np.repeat(weights, truth.shape[1]))
        found = np.flatnonzero(weights)[:, None]
        scores, soft, weights = (
            least + found / _STEPS,
            totals[found] / weights[found],
            weights[found[:, 0]],
        )
    straight = Curve(knots, np.ones(len(knots) + 1), 0)
    terms = np.array([*straight.stretches(scores.ravel()), np.ones(scores.size)], np.float32)
    start = np.append(straight.slopes, 0 if exclusive else knots[0])

    def objective(point: Array) -> tuple[float, Array]:
        log_odds, change = (point.astype(np.float32) @ terms).reshape(scores.shape), point - start
        loss, slopes = log_loss(log_odds, soft, weights, exclusive)
        gradient = terms @ slopes.ravel() + 2 * _PULL * change
        return (loss + _PULL * change @ change) / texts, gradient / texts

    bounds = [(_LEAST_SLOPE, None)] * len(straight.slopes) + [(None, None)]
    options = {"maxiter": 30, "ftol": 1e-5} if exclusive else {}
    best = minimize(objective, start, jac=True, bounds=bounds, options=options).x
    return Curve(knots, best[:-1], float(best[-1]))
