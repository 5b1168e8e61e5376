"""Weights: how strongly an event counts.

Users give weights in any unit. What is counted is a strength, which is 1 for the typical weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sumparts.arrays import Array, Ragged, offsets_of

MOST_STRENGTH = 4.0


def checked_weights(values: Any, name: str, owners: Sequence[Any] = ()) -> Array:
    """`values` as numbers from zero up. `name`, and their `owners` if any, are for an error."""
    try:
        weights = np.asarray(values, np.float64).reshape(len(values))
    except (TypeError, ValueError):
        weights = np.array([_number(value) for value in values])
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights < np.inf)))):
        value = np.asarray(values, object)[bad[0]]
        is_missing = str(value) in ("None", "nan", "<NA>", "")
        place = f"for {owners[bad[0]]!r:.60}" if owners else f"in row {bad[0] + 1:,}"
        raise ValueError(
            f"{name} has {'a missing weight' if is_missing else f'the weight {value!r:.40}'} "
            f"{place}. A weight must be a plain number, such as 2 or 0.5, and can't be negative or "
            "missing. Give 0 to leave an event out."
        )
    return weights


def _number(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return np.nan


def typical_weight(weights: Array) -> float:
    """The median, or the lower of two, so that one huge weight never sets the scale."""
    middle = (len(weights) - 1) // 2
    return float(np.partition(weights, middle)[middle]) if len(weights) else 1.0


def strengths_of(weights: Array, typical: float) -> Array:
    """They rise in step with small weights, and level off below MOST_STRENGTH."""
    with np.errstate(over="ignore"):
        return (MOST_STRENGTH / (1 + (MOST_STRENGTH - 1) * (typical / weights))).astype(np.float32)


def places_in(starts: Array, stops: Array) -> tuple[Array, Array]:
    """Every place from each start to its stop, and the offsets of those runs."""
    lengths = stops - starts
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths), offsets


@dataclass(frozen=True, eq=False)
class Sequences(Ragged):
    """Rows of items, with a strength for each."""

    strengths: Array

    @classmethod
    def plain(cls, rows: Ragged) -> "Sequences":
        return cls(rows.values, rows.offsets, np.ones(len(rows.values), np.float32))

    def between(self, starts: Array, stops: Array) -> "Sequences":
        places, offsets = places_in(starts, stops)
        return Sequences(self.values[places], offsets, self.strengths[places])

    def take(self, rows: Array) -> "Sequences":
        return self.between(self.offsets[rows], self.offsets[rows + 1])

    def only(self, wanted: Array) -> "Sequences":
        """Each row with only its wanted items."""
        offsets = offsets_of(wanted)[self.offsets]
        return Sequences(self.values[wanted], offsets, self.strengths[wanted])

    def times(self, scales: Any) -> "Sequences":
        strengths = (self.strengths * scales).astype(np.float32, copy=False)
        return Sequences(self.values, self.offsets, strengths)

    def followed_by(self, other: "Sequences") -> "Sequences":
        rows = Ragged.joined([self, other])
        return Sequences(rows.values, rows.offsets, np.append(self.strengths, other.strengths))
