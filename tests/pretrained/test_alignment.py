import numpy as np
from scipy.stats import ortho_group
from support.builders import matrix_of, normal

from sumparts.learning.fingerprints import fingerprints_of
from sumparts.pretrained.alignment import best_rotation, expected_counts, moves_for, ridge
from sumparts.queries.locks import frequencies_of
from sumparts.runtime.pool import Pool


def test_the_ridge_reaches_the_exact_solution():
    random = np.random.default_rng(0)
    matrix, dense = matrix_of(random.poisson(0.5, (60, 20)), Pool())
    targets, weights = normal(1, 60, 32), random.random(60, np.float32)
    weighted = dense.T * weights
    exact = np.linalg.solve(weighted @ dense + 3 * np.eye(20), weighted @ targets)
    assert np.allclose(ridge(matrix, targets, weights, 3, 8), exact, atol=0.01)
    assert not ridge(matrix, targets, 0 * weights, 3, 8).any()


def test_a_rotation_is_found_and_is_slight_where_it_is_free():
    source, true = normal(0, 30, 8), ortho_group.rvs(8, random_state=0)
    assert np.allclose(best_rotation(source, source @ true), true, atol=1e-3)
    assert np.allclose(best_rotation(source[:2], source[:2]), np.eye(8), atol=0.05)
    assert np.array_equal(best_rotation(source[:0], source[:0]), np.eye(8))


def test_a_word_moves_by_its_excess_and_its_evidence():
    typical, special, barely_seen = moves_for(np.array([500, 500, 1]), np.array([500, 5, 0.01]))
    assert typical < 0.1 and special > 0.99 and barely_seen < 0.15


def test_an_order_that_is_not_by_frequency_is_ignored():
    counts = 10_000 // np.arange(1, 201)
    frequencies = frequencies_of(None, 200)
    shuffled = np.random.default_rng(0).permutation(frequencies)
    assert not expected_counts(shuffled, counts, counts.sum()).any()
    assert moves_for(counts, expected_counts(frequencies, counts, counts.sum())).max() < 0.5


def test_marks_follow_the_direction_alone():
    vectors = normal(0, 50, 8)
    assert np.allclose(fingerprints_of(vectors), fingerprints_of(7 * vectors), atol=1e-5)
    assert (
        np.abs(fingerprints_of(vectors) - fingerprints_of(vectors + 0.05)).max(axis=1) > 1e-4
    ).all()
