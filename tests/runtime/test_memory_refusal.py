"""The figure in an early refusal allows for what is decided later."""

import re

import numpy as np
import pytest

from sumparts import SumModel
from sumparts.runtime.budget import MemoryBudget


def test_ids_are_refused_with_what_items_need(monkeypatch):
    monkeypatch.setattr(MemoryBudget, "_unmovable_bytes", lambda budget: 0)
    baskets, figures = np.random.default_rng(0).integers(0, 3000, (2000, 20)).tolist(), set()
    for recipe in ({}, {"recipe": "items"}):
        with pytest.raises(ValueError, match="memory_limit is too small") as refusal:
            SumModel(baskets, memory_limit="10MB", **recipe)
        figures.add(re.search(r"\d+MB", str(refusal.value))[0])
    assert len(figures) == 1
