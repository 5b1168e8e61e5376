import numpy as np
import pytest
from scipy.spatial.distance import cosine
from support.builders import normal

from sumparts.analysis.permutation_test import PermutationTest, distances_between_sums


def test_every_deal_keeps_the_sizes_and_the_first_is_the_true_one():
    shuffles, vectors = PermutationTest(1).shuffles(4, 11), normal(0, 11, 6)
    assert (shuffles.sum(axis=1) == 4).all() and shuffles[0, :4].all()
    expected = [
        cosine(vectors[shuffle > 0].sum(0), vectors[shuffle == 0].sum(0)) for shuffle in shuffles
    ]
    assert np.allclose(distances_between_sums(shuffles, vectors), expected, atol=1e-5)


@pytest.mark.parametrize("sizes", [(20, 20), (4, 60)])
def test_p_values_are_uniform_without_a_difference(sizes):
    permutation = PermutationTest(1)
    groups = (np.split(normal(seed, sum(sizes), 16) + 0.5, sizes[:1]) for seed in range(1000))
    p_values = np.array([permutation.difference(*pair).p_value for pair in groups])
    assert 0.03 < (p_values < 0.05).mean() < 0.07 and 0.45 < (p_values < 0.5).mean() < 0.55
    assert (p_values < 0.001).mean() < 0.005


def test_a_p_value_goes_as_low_as_the_documents_allow():
    first, second = normal(0, 40, 16) + 2, normal(1, 40, 16) + np.tile(np.float32([2, -2]), 8)
    assert PermutationTest(1).difference(first, second).p_value < 1e-4
    assert PermutationTest(1).difference(first[:1], second[:1]) == pytest.approx((0, 1), abs=1e-3)
    assert PermutationTest(1).difference(first[:5], second[:5]).p_value >= 2 / 252
