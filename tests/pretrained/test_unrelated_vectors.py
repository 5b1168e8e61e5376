"""Vectors that share next to nothing with the corpus would give made-up neighbours."""

import numpy as np
import pytest
from gensim.models import KeyedVectors

from sumparts import SumModel


def test_they_are_refused(lee):
    given = KeyedVectors(8)
    keys = ["the", *(f"wort{number}" for number in range(40))]
    given.add_vectors(keys, np.random.default_rng(0).normal(size=(41, 8)))
    with pytest.raises(ValueError, match="Only 1 of the corpus's"):
        SumModel(lee[:20], pretrained=given, epochs=0)
