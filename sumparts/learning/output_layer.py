"""The decoder that training fits, kept so that a model can predict words."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sumparts.arrays import Array

if TYPE_CHECKING:
    from sumparts.learning.fitting import Fit

_WORDS_COMPARED = 5_000  # the most frequent, which are enough to show how the vectors have moved


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """The decoder's row g(c) for each column c of the whole window, at half precision.

    For a vector z, a softmax gives c the odds base(c) exp(z·g(c)). The paper's decoder has no
    `base`, and z·g(c) is the root of the probability.
    """

    matrix: Array
    base: Array | None


class FittedDecoder:
    """What an `OutputLayer` is made from. It keeps nothing else of the run alive."""

    def __init__(self, fit: "Fit") -> None:
        trainer, size = fit.trainer, fit.recipe.vector_size
        columns = fit.weighting.columns[fit.window.contexts[0]]  # the view's spare one is its last
        loss: Any = trainer.reconstruction
        if fit.recipe.reconstruction.decoder == "softmax":
            matrix, base = trainer.state.decoder, loss.decoder.base[:columns].astype(np.float32)
        else:
            matrix, base = loss.scratch, None
            loss.decoder.gradient(trainer.vectors, 0, np.empty_like(trainer.vectors), matrix)
        self.matrix, self.base = matrix[:columns, :size], base
        self.vectors = trainer.vectors[:_WORDS_COMPARED, :size].copy()

    def layer_for(self, vectors: Array) -> OutputLayer:
        """For the run's final `vectors`. They may have been rotated or moved since the decoder was
        fitted, which it undoes as far as a linear map can."""
        has_contexts, matrix = self.vectors.any(axis=1), self.matrix
        fitted, moved = self.vectors[has_contexts], vectors[:_WORDS_COMPARED][has_contexts]
        if not np.array_equal(moved, fitted):
            wide = moved.astype(np.float64)
            undoing = np.linalg.pinv(wide.T @ wide, 1e-6, hermitian=True) @ (wide.T @ fitted)
            matrix = matrix @ undoing.T.astype(np.float32)
        return OutputLayer(matrix.astype(np.float16), self.base)
