"""The optimiser, which works in blocks on threads, against its formulas on whole arrays."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import twins
from support.builders import normal

from sumparts.learning import dense
from sumparts.learning.optimiser import Step
from sumparts.learning.state import TrainingState
from sumparts.recipes import RECIPES
from sumparts.runtime.pool import Pool

WORDS, COLUMNS, SIZE = 9, 150, 5


@pytest.mark.parametrize("epochs", [1, 7])
def test_steps_match_their_twin(isa, monkeypatch, epochs):
    monkeypatch.setattr(dense, "_LEAST_TASK_ROWS", 100)
    recipe = RECIPES["tuned"].changed(vector_size=SIZE, epochs=epochs)
    state = TrainingState.zeros(recipe, WORDS, COLUMNS)
    state.basis[:] = np.linalg.qr(normal(0, COLUMNS, 32))[0]
    state.singular_values[:] = np.linspace(1, 0.2, 32)
    expected = copy.deepcopy(state)
    with Pool(2) as pool:
        for number in range(3):
            gradient = np.pad(normal(number, COLUMNS, SIZE), ((0, 0), (0, 16 - SIZE)))
            step = Step(recipe, 1, number, pool)
            step.move_encoder(state, gradient.copy())
            step.move_decoder(state, gradient, scarcity=40.0, taken=number + 1)
            step.move_lengths(state, gradient[:WORDS, 0])
            twins.optimiser_step(expected, recipe.flat(), number, gradient, scarcity=40.0)
    for name, values in vars(state).items():
        assert values.any()
        assert_allclose(values, getattr(expected, name), rtol=1e-3, atol=1e-5, err_msg=name)
