"""Training's kernels against their twins, on every instruction set, at odd sizes too."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import twins
from support.builders import matrix_of, normal

from sumparts import _fast
from sumparts.arrays import Ragged
from sumparts.learning import dense, matrix, ranking
from sumparts.learning.retrieval import best_words
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool

SIZES = [1, 7, 16, 33, 100, 131]


def random_counts(rows, columns, density):
    random = np.random.default_rng(0)
    counts = random.zipf(1.3, (rows, columns)).clip(0, 2**50).astype(np.uint64)
    return counts * (random.random((rows, columns)) < density)


def padded_normal(seed, rows, size):
    return np.pad(normal(seed, rows, size), ((0, 0), (0, dense.padded(size) - size)))


@pytest.mark.parametrize("width", [16, 96, 112])
def test_to_bfloat16(isa, width):
    rows, scales = normal(0, 26, width)[::2], normal(1, 13)
    rows[3] = 0
    packed = np.empty((13, dense.packed_width(width)), np.uint32)
    _fast.to_bfloat16(rows, scales, packed)
    assert_array_equal(packed, twins.to_bfloat16(rows * scales[:, None]))
    assert_allclose(dense.rounded(rows), rows, rtol=2**-7)


@pytest.mark.parametrize(
    ("rows", "columns", "width"),
    [
        *[(1, 1, 16), (37, 2049, 64), (4300, 31, 96), (150, 4200, 112)],
        *[(90, 70, 48), (90, 70, 80), (9, 9, 128), (9, 9, 304)],
    ],
)
@pytest.mark.parametrize("to_levels", [False, True])
def test_sparse_products(isa, monkeypatch, rows, columns, width, to_levels):
    monkeypatch.setattr(matrix, "ROW_BLOCK_ENTRIES", 5_000)
    monkeypatch.setattr(matrix, "_LEAST_TASK_ENTRIES", 50)
    counts = random_counts(rows, columns, 1 if rows < 10 else 0.05)
    right, left, scales = normal(1, columns, width), normal(2, rows, width), normal(3, rows)
    with Pool(3) as pool:
        x, whole = matrix_of(counts, pool, None, to_levels)
        assert_allclose(x.column_sums(scales**2), scales**2 @ whole, rtol=1e-3)
        scaled = left * scales[:, None]
        products = [
            (x.matmul(right, left.copy()), whole, right),
            (x.transposed_matmul(left, right.copy(), scales), whole.T, scaled),
        ]
    assert_allclose(x.row_sums, whole.sum(axis=1), rtol=1e-5)
    for found, a, b in products:  # an entry has 12 bits of precision
        most_error = 2**-12 * (np.abs(a) @ np.abs(b)) + 1e-6
        assert (np.abs(found - a @ dense.rounded(b)) <= most_error).all()


def test_sparse_products_have_the_same_bits_on_disk_and_on_any_threads(monkeypatch):
    monkeypatch.setattr(matrix, "ROW_BLOCK_ENTRIES", 2_000)
    monkeypatch.setattr(matrix, "_LEAST_TASK_ENTRIES", 50)
    counts, results = random_counts(700, 300, 0.1), []
    for workers, limit in [(1, None), (7, None), (2, 1)]:
        with Pool(workers) as pool:
            x = matrix_of(counts, pool, MemoryBudget(limit))[0]
            assert x.row_blocks[0].is_in_memory == (limit is None)
            by_word = x.matmul(normal(0, 300, 48), dense.aligned(700, 48))
            results.append(x.transposed_matmul(by_word, dense.aligned(300, 48)).tobytes())
    assert len(set(results)) == 1


@pytest.mark.parametrize(
    ("rows", "inner", "width"),
    [(1, 1, 16), (11, 5, 48), (203, 300, 96), (1100, 17, 112), (4, 9, 80)],
)
def test_dense_products(isa, rows, inner, width):
    left, right, tall = normal(0, rows, inner + 3), normal(1, inner, width), normal(2, rows, width)
    found = tall.copy()
    _fast.add_product(left, right, found)
    assert_allclose(found, tall + left[:, :inner] @ right, atol=1e-3)
    assert_allclose(dense.transposed_product(Pool(), left, tall), left.T @ tall, atol=1e-3)


@pytest.mark.parametrize("width", SIZES)
def test_row_kernels(isa, width):
    vectors, gradient, lengths = normal(0, 11, width), normal(1, 11, width), 1 + normal(2, 11) ** 2
    phrases = [[3], [], [0, 10, 3, 3], list(range(11))]
    for weights in (None, lengths):
        means = ranking.phrase_means(vectors, Ragged.of_ids(phrases), weights)
        assert_allclose(means, twins.mean_rows(vectors, phrases, weights), atol=1e-5)

    scaled, factors = vectors.repeat(2, axis=0)[::2], np.empty(11, np.float32)
    _fast.scale_rows(scaled, lengths, factors)
    assert_allclose(scaled, twins.scale_rows(vectors, lengths), rtol=1e-5)
    expected = twins.unscale_gradient(gradient, vectors, lengths)
    _fast.unscale_gradient(gradient, scaled, factors, lengths)
    assert_allclose(gradient, expected, atol=2e-4)

    ids = np.array([-1, 4, 2, 5, 4, 0, 3, 9, 2, 2, 1], np.int32)
    _fast.add_rows(vectors, ids, 2, out := np.zeros((3, width), np.float32))
    assert_allclose(out, [vectors[ids == row].sum(axis=0) for row in (2, 3, 4)], atol=1e-5)


@pytest.mark.parametrize("negatives", [1, 63, 64, 150])
@pytest.mark.parametrize("size", SIZES)
def test_ranking(isa, monkeypatch, size, negatives):
    monkeypatch.setattr(ranking, "PHRASES_PER_BLOCK", 100)
    monkeypatch.setattr(ranking, "PHRASES_PER_TASK", 50)
    random = np.random.default_rng(size)
    # In eighths, with lengths that are powers of two, every margin is exact on any processor.
    vectors = np.rint(padded_normal(0, 40, size) * np.float32(16 / size**0.5)) / 8
    phrases = [random.integers(40, size=n).tolist() for n in [2, 4, 8, 2, 16] * 21]
    drawn = random.integers(40, size=(2, negatives)).astype(np.int32)
    gradient = np.zeros_like(vectors)
    loss = ranking.add_ranking_gradient(
        vectors, size, Ragged.of_ids(phrases), drawn, gradient, Pool()
    )
    blocks = (
        twins.hinge(vectors, phrases[:100], drawn[0]),
        twins.hinge(vectors, phrases[100:], drawn[1]),
    )
    assert loss == pytest.approx(blocks[0][0] + blocks[1][0], rel=1e-5, abs=1e-5)
    expected = blocks[0][1] + blocks[1][1]
    assert_allclose(gradient, expected, atol=1e-4 * max(1, np.abs(expected).max()))


@pytest.mark.parametrize(
    ("size", "samples", "spread"), [(1, 1, 1), (7, 37, 12), (100, 256, 0.3), (33, 130, 1)]
)
def test_softmax_blocks(isa, size, samples, spread):
    vectors, decoder = padded_normal(0, 46, size)[::2], padded_normal(1, 50, size) * spread
    observed, weights = padded_normal(2, 23, size), np.abs(normal(3, 23, 2))
    sampled = np.random.default_rng(0).integers(50, size=(3, samples), dtype=np.int32)
    gradient, losses = observed.copy(), np.empty(2)
    expected = np.empty((2, samples, vectors.shape[1]), np.float32)
    _fast.softmax_blocks(
        vectors, size, decoder, sampled, weights, 3, 1, observed, gradient, expected, losses
    )
    rest, centre = np.empty_like(expected), decoder.mean(axis=0)
    _fast.softmax_blocks(
        vectors, size, decoder, sampled, weights, 0, 1, None, None, rest, losses.copy(), centre
    )
    assert_array_equal(gradient[::3], observed[::3])
    for place, block in enumerate((1, 2)):
        rows = slice(block, None, 3)
        loss, in_words, in_contexts = twins.softmax_block(
            vectors[rows], decoder[sampled[block]], *weights[rows].T, observed[rows]
        )
        assert losses[place] == pytest.approx(loss, rel=1e-4, abs=1e-4)
        assert_allclose(gradient[rows], 3 * in_words, atol=1e-3 * spread)
        assert_allclose(expected[place], in_contexts, atol=1e-4)
        linear = twins.linear_part(vectors[rows], decoder[sampled[block]], weights[rows, 0], centre)
        assert_allclose(rest[place], in_contexts - linear, atol=1e-4 * max(1, spread))


@pytest.mark.parametrize(("columns", "k"), [(3, 3), (64, 1), (257, 9), (1000, 80)])
def test_keep_best(isa, columns, k):
    scores = normal(0, 5, columns).round(1)  # with ties
    best, ids = np.full((5, k), -np.inf, np.float32), np.zeros((5, k), np.int32)
    for start in (0, 130):
        _fast.keep_best(scores[:, start : 130 if start == 0 else None].copy(), start, best, ids)
    assert_array_equal(ids, twins.best(scores, k))


@pytest.mark.parametrize("workers", [1, 2, 16])
def test_best_words_shares_out_the_words_for_a_few_queries(workers):
    vectors, queries = normal(0, 3_300, 4).round(), normal(1, 5, 4).round()  # with ties
    with Pool(workers) as pool:
        assert_array_equal(
            best_words(vectors, queries, 9, pool), twins.best(queries @ vectors.T, 9)
        )
