"""The classifier's kernels, against the same in NumPy."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.svm import LinearSVC

from sumparts import _fast
from sumparts.classifier.examples import of_scipy
from sumparts.classifier.weights import WeightTable, pruned


def twin_sweep(features, order, costs, targets, variances, duals, weights):
    for text in order:
        row, signs, ridge = features[text], 2.0 * targets[text] - 1, 0.5 / costs[text]
        slopes = 1 - signs * (row @ weights) - ridge * duals[text]
        new = (duals[text] + slopes / (row**2 @ variances + ridge)).clip(0)
        weights += np.outer(row, signs * (new - duals[text])) * variances
        duals[text] = new


def matrix(rows, columns, density, seed):
    return sparse.random(rows, columns, density, "csr", np.float32, seed)


def sweep(tokens, parts, *rest):
    left, right = of_scipy(tokens), of_scipy(parts)
    _fast.svm_sweep(
        left.values, left.ids, left.offsets, right.values, right.ids, right.offsets, *rest
    )


@pytest.mark.parametrize("labels", [1, 16, 23, 64])
def test_a_sweep_is_its_twin(labels):
    random, tokens, parts = np.random.default_rng(0), matrix(40, 9, 0.3, 1), matrix(9, 12, 0.5, 2)
    costs, targets = (
        random.random(40, np.float32) + 0.1,
        np.uint8(random.random((40, labels)) < 0.05),
    )
    variances = random.random((12, labels), np.float32)
    ours, twins = ([np.zeros((n, labels), np.float32) for n in (40, 12)] for _ in range(2))
    for _ in range(5):
        order = random.permutation(40)[:35]
        sweep(tokens, parts, order, costs, targets, variances, *ours)
        twin_sweep((tokens @ parts).toarray(), order, costs, targets, variances, *twins)
    for found, wanted in zip(ours, twins, strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-4)


def test_sweeps_end_at_scikit_learns_solution():
    random, rows = np.random.default_rng(0), matrix(60, 20, 0.3, 1)
    targets, ones = np.uint8(random.random((60, 1)) < 0.4), np.ones(60, np.float32)
    duals, weights = np.zeros((60, 1), np.float32), np.zeros((20, 1), np.float32)
    for _ in range(200):
        rest = ones, targets, ones[:20, None], duals, weights
        sweep(rows, sparse.identity(20, format="csr"), random.permutation(60), *rest)
    wanted = LinearSVC(fit_intercept=False, tol=1e-8).fit(rows, targets.ravel()).coef_
    np.testing.assert_allclose(weights.T, wanted, atol=1e-3)


@pytest.mark.parametrize("density", [0.3, 1])
def test_the_table_multiplies_as_its_matrix_does(density):
    weights, rows = matrix(30, 19, density, 3), matrix(8, 25, 0.4, 4)
    table, out = WeightTable.of(weights.copy()), np.ones((8, 19), np.float32)
    table.add(of_scipy(rows), 5, out)
    levels = sparse.csr_matrix((table.levels, table.labels, table.offsets), weights.shape)
    rounded = levels.toarray() * table.scales[:, None]
    np.testing.assert_allclose(out, 1 + rows @ rounded[5:], 1e-5)
    np.testing.assert_allclose(rounded, weights.toarray(), atol=0.005)


def test_pruning_loses_no_more_than_the_tolerance():
    random = np.random.default_rng(0)
    weights, squares = random.normal(size=(500, 3)), random.random(500) / 100
    kept = pruned(weights, squares, 0.05)
    assert (squares @ (weights - kept.toarray()) ** 2 <= 0.05**2).all() and kept.nnz < 1400
