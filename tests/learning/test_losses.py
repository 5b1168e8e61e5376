"""Gradients in the encoder, against finite differences of the losses as they are written."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import twins
from support.builders import matrix_of, normal

from sumparts import _fast
from sumparts.arrays import Ragged
from sumparts.learning import decoders, ranking
from sumparts.learning.decoders import CrossEntropy, SquaredError
from sumparts.learning.svd import singular_vectors
from sumparts.runtime.pool import Pool

WORDS, CONTEXTS, SIZE = 300, 13, 5


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    counts = random.poisson(random.gamma(0.4, 9, (WORDS, CONTEXTS))).astype(np.uint64)
    matrix, x = matrix_of(counts, Pool())
    weights = random.dirichlet(np.ones(WORDS)).astype(np.float32)
    return matrix, x, weights, normal(1, CONTEXTS, SIZE).astype(np.float64)


def padded(dense):
    return np.pad(dense, ((0, 0), (0, 32 - SIZE))).astype(np.float32)


def differences(loss, point, step=1e-6):
    basis = np.eye(point.size).reshape(-1, *point.shape) * step
    return np.reshape([loss(point + h) - loss(point - h) for h in basis], point.shape) / (2 * step)


def assert_close(found, expected):
    """The products round to bfloat16."""
    assert np.linalg.norm(found[:, :SIZE] - expected) < 0.02 * np.linalg.norm(expected)
    assert not found[:, SIZE:].any()


def to_encoder(matrix, gradient):
    return matrix.transposed_matmul(gradient, np.empty((CONTEXTS, 32), np.float32))


def test_equation_5_and_its_closed_form_decoder(isa, problem):
    matrix, x, weights, encoder = problem

    def equation_5(f, g):
        return sum(
            w * np.sum((g @ (row @ f) - row) ** 2) for w, row in zip(weights, x, strict=True)
        )

    root = np.sqrt(weights)[:, None]
    explicit = np.linalg.lstsq(root * (x @ encoder), root * x, rcond=None)[0].T
    gradient, decoder = np.empty((WORDS, 32), np.float32), np.empty((CONTEXTS, 32), np.float32)
    loss = SquaredError(matrix, weights).gradient(padded(x @ encoder), 3, gradient, decoder)
    assert_close(decoder, explicit)
    assert loss == pytest.approx(equation_5(encoder, explicit), rel=0.01)
    expected = differences(lambda f: 3 * equation_5(f, explicit), encoder)
    assert_close(to_encoder(matrix, gradient), expected)


@pytest.mark.parametrize("scaled", [False, True])
def test_equation_8(isa, problem, scaled):
    matrix, x, _, encoder = problem
    phrases, negatives = [[0, 1], [2, 7, 7], [3, 4, 5, 0]], np.arange(0, 60, 3, dtype=np.int32)
    lengths = np.linspace(1, 2, WORDS, dtype=np.float32)

    def equation_8(f):
        z, total = twins.scale_rows(x @ f, lengths) if scaled else x @ f, 0
        for s in phrases:
            mean = sum(z[word] for word in s) / len(s)
            total += sum(
                max(0, 1 - mean @ z[t] + mean @ z[i]) for t in s for i in negatives if i not in s
            )
        return total

    vectors, factors = padded(x @ encoder), np.empty(WORDS, np.float32)
    if scaled:
        _fast.scale_rows(vectors, lengths, factors)
    gradient = 0 * vectors
    loss = ranking.add_ranking_gradient(
        vectors, SIZE, Ragged.of_ids(phrases), negatives[None], gradient, Pool()
    )
    if scaled:
        _fast.unscale_gradient(gradient, vectors, factors, lengths)
    assert loss == pytest.approx(equation_8(encoder), rel=1e-4)
    assert_close(to_encoder(matrix, gradient), differences(equation_8, encoder))


def test_cross_entropy(isa, problem):
    matrix, x, weights, encoder = problem
    softmax, decoder = (
        CrossEntropy(matrix, weights, SIZE),
        normal(2, CONTEXTS, SIZE).astype(np.float64) / 2,
    )
    targets = x / x.sum(axis=1, keepdims=True)

    def cross_entropy(f, g):
        probabilities = (weights @ targets) * np.exp(x @ f @ g.T)
        return -weights @ (
            targets * np.log(probabilities / probabilities.sum(axis=1, keepdims=True))
        ).sum(axis=1)

    # With this many samples, the estimate of the softmax is all but exact.
    sampled = softmax.draw(np.random.default_rng(0), 4_000)
    gradient, decoder_gradient = (
        np.empty((WORDS, 32), np.float32),
        np.empty((CONTEXTS, 32), np.float32),
    )
    given = padded(x @ encoder), padded(decoder), sampled
    alone = softmax.observed_by_context(given[0], decoder_gradient).copy()
    observed = matrix.matmul(given[1], gradient.copy())
    loss = softmax.gradient(*given, 3, observed, gradient, decoder_gradient)
    softmax.gradient(*given, decoder_out=alone)
    assert np.array_equal(alone, decoder_gradient)
    alone = 0 * gradient
    assert softmax.gradient(*given, 3, observed, alone) == loss
    assert np.array_equal(alone, gradient)
    assert loss == pytest.approx(cross_entropy(encoder, decoder), rel=0.005)
    assert_close(
        to_encoder(matrix, gradient), differences(lambda f: 3 * cross_entropy(f, decoder), encoder)
    )
    assert_close(decoder_gradient, differences(lambda g: cross_entropy(encoder, g), decoder))


def test_the_decoders_gradient_needs_few_samples_once_its_linear_part_is_exact(isa, problem):
    matrix, x, weights, encoder = problem
    softmax, vectors = CrossEntropy(matrix, weights, SIZE), padded(x @ encoder)
    decoder, random = padded(normal(2, CONTEXTS, SIZE) / 8), np.random.default_rng(0)
    observed = softmax.observed_by_context(vectors, 0 * decoder)
    exact, plain, found = observed.copy(), observed.copy(), 0 * observed
    softmax.gradient(vectors, decoder, softmax.draw(random, 20_000), decoder_out=exact)
    softmax.gradient(vectors, decoder, few := softmax.draw(random, 8), decoder_out=plain)
    softmax.decoder_gradient(vectors, softmax.moments(vectors), decoder, few, observed, found)
    assert np.linalg.norm(found - exact) < 0.2 * np.linalg.norm(plain - exact)


def test_the_cross_entropy_has_the_same_bits_in_waves(monkeypatch):
    counts = np.random.default_rng(0).poisson(2, (1_101, CONTEXTS)).astype(np.uint64)
    weights = np.full(len(counts), 1 / len(counts), np.float32)
    vectors, decoder = padded(normal(0, len(counts), SIZE)), padded(normal(1, CONTEXTS, SIZE) / 2)
    softmax, results = CrossEntropy(matrix_of(counts, Pool())[0], weights, SIZE), set()
    sampled = softmax.draw(np.random.default_rng(0), 40)
    for room in (1, 1 << 23):
        monkeypatch.setattr(decoders, "SAMPLED_BYTES", room)
        outs = 0 * vectors, 0 * decoder
        loss = softmax.gradient(vectors, decoder, sampled, 1, vectors, *outs)
        results.add((loss, outs[0].tobytes(), outs[1].tobytes()))
    assert len(results) == 1 and outs[1].any()


def test_singular_vectors_match_a_dense_svd(problem):
    matrix, x, weights, _ = problem
    basis, values = singular_vectors(matrix, weights, 32, 3, seed=1)
    _, expected, right = np.linalg.svd(np.sqrt(weights)[:, None] * x)
    assert_allclose(values, np.pad(expected, (0, 32 - CONTEXTS)), rtol=0.01)
    assert_allclose(np.abs(right[:2] @ basis[:, :2]), np.eye(2), atol=0.05)
