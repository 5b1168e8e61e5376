"""The decoder that training fits, kept so that a model can predict words."""

from dataclasses import dataclass

from sumparts.arrays import Array


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """The decoder's row g(c) for each column c of the whole window, as float16 if it fits.

    For a vector z, a softmax gives c the odds base(c) exp(z·g(c)). The paper's decoder has no
    `base`, and z·g(c) is the root of the probability.
    """

    matrix: Array
    base: Array | None
