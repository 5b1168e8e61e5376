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

    @classmethod
    def of(cls, fit: "Fit", vectors: Array) -> "OutputLayer":
        """For the run's final `vectors`. They may have been rotated or moved since the decoder was
        fitted, which it undoes as far as a linear map can."""
        trainer, size = fit.trainer, fit.recipe.vector_size
        columns = fit.weighting.columns[fit.window.contexts[0]]  # the view's spare one is its last
        loss: Any = trainer.reconstruction
        if fit.recipe.reconstruction.decoder == "softmax":
            matrix, base = trainer.state.decoder, loss.decoder.base[:columns].astype(np.float32)
        else:
            matrix, base = loss.scratch, None
            loss.decoder.gradient(trainer.vectors, 0, np.empty_like(trainer.vectors), matrix)
        fitted, moved = trainer.vectors[:_WORDS_COMPARED, :size], vectors[:_WORDS_COMPARED]
        matrix, has_contexts = matrix[:columns, :size], fitted.any(axis=1)
        if not np.array_equal(moved[has_contexts], fitted[has_contexts]):
            matrix = matrix @ np.linalg.lstsq(moved[has_contexts], fitted[has_contexts], 1e-3)[0].T
        return cls(matrix.astype(np.float16), base)
