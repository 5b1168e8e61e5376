"""The probability of each word, given the words around it."""

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.encoder import Encoder


class Predictor:
    """Only words that are contexts have a column in the decoder, so only they are predicted."""

    def __init__(self, encoder: Encoder, word_counts: Array) -> None:
        assert encoder.output_layer is not None
        self._matrix = encoder.output_layer.matrix.astype(np.float32)
        columns = encoder.weighting.columns[: encoder.window.contexts[0]]
        self.words = np.flatnonzero(columns >= 0)
        self._columns, counts = columns[self.words], word_counts[self.words]
        # Words that share a column divide its probability by their counts.
        self._shares = counts / np.bincount(self._columns, counts)[self._columns]
        self._base = encoder.output_layer.base

    def probabilities(self, context: Array) -> Array:
        """Of each of `words`, given the vectors of the words around it."""
        products = (self._matrix @ context.mean(axis=0)).astype(np.float64)
        if self._base is None:
            odds = products.clip(0) ** 2
        else:
            odds = self._base * np.exp(products - products.max())
        odds = odds[self._columns] * self._shares + np.finfo(np.float64).tiny
        return odds / odds.sum()
