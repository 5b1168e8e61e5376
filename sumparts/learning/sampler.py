"""Draws of words or contexts, by their probabilities."""

import numpy as np

from sumparts.arrays import Array


class Sampler:
    """Draws numbers with given probabilities. A table of quantiles is quicker than a search."""

    def __init__(self, probabilities: Array) -> None:
        ends = np.rint(
            probabilities.cumsum()
            / probabilities.sum()
            * min(64 * len(probabilities), max(1 << 21, 4 * len(probabilities)))
        )
        repeats = np.diff(ends, prepend=0).astype(np.int64)
        self.quantiles = np.repeat(
            np.arange(len(ends), dtype=np.min_scalar_type(len(ends))), repeats
        )

    def draw(self, random: np.random.Generator, *shape: int) -> Array:
        """The last axis has one from each equal stretch of probability, which cuts the noise."""
        uniform, stretches = random.random(shape), shape[-1]
        places = (np.arange(stretches) + uniform) / stretches * len(self.quantiles)
        return self.quantiles.take(places.astype(np.int64), mode="clip").astype(np.int32)
