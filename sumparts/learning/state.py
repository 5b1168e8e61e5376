"""All that a run needs to go on from the end of an epoch."""

import math
from dataclasses import dataclass

from sumparts.arrays import Array
from sumparts.learning.dense import aligned, padded
from sumparts.learning.svd import rank_for
from sumparts.recipes import Recipe


@dataclass
class TrainingState:
    """The SVD, which shapes the steps, and each parameter with its two running moments."""

    basis: Array
    singular_values: Array
    encoder: Array
    encoder_momentum: Array
    encoder_squares: Array
    decoder: Array  # of the softmax; that of eq. 5 has a closed form, and no state
    decoder_momentum: Array
    decoder_squares: Array
    log_lengths: Array
    length_momentum: Array
    length_squares: Array

    @classmethod
    def zeros(cls, recipe: Recipe, words: int, columns: int) -> "TrainingState":
        rank, width = rank_for(recipe.vector_size), padded(recipe.vector_size)
        decoded = columns if recipe.reconstruction.decoder == "softmax" else 0
        shapes = [
            *[(columns, rank), (rank,)],
            *[(columns, width), (columns, width), (1,)],
            *[(decoded, width), (decoded, width), (decoded,)],
            *[(words,)] * 3,
        ]
        return cls(*(aligned(1, math.prod(shape)).reshape(shape) for shape in shapes))
