from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import twins_documents as twins

from sumparts import _fast
from sumparts.arrays import Ragged, offsets_of
from sumparts.documents import ranking
from sumparts.documents.spelling import project
from sumparts.documents.sums import SparseRows
from sumparts.runtime.pool import Pool


def random_rows(random, rows, columns):
    offsets = offsets_of(random.integers(0, 12, rows))
    ids = random.integers(0, columns, offsets[-1], np.int32)
    return random.standard_normal(len(ids), np.float32), ids, offsets


@pytest.mark.parametrize("width", [1, 7, 16, 100, 499])
def test_kernels_match_their_twins(width, isa):
    random = np.random.default_rng(width)
    values, ids, offsets = entries = random_rows(random, 40, 9)
    found = _fast.weigh_terms(ids - 2, offsets, 7)
    for ours, theirs in zip(found, twins.weigh_terms(ids - 2, offsets), strict=True):
        assert_allclose(ours, theirs, 1e-6)

    dense, out = (random.standard_normal((rows, width), np.float32) for rows in (9, 40))
    _fast.weighted_sums(*entries, dense[:5], dense[5:].copy(), out)
    assert_allclose(out, twins.weighted_sums(*entries, dense[:5], dense[5:]), atol=1e-5)

    rates, squares = random.random((2, 40), np.float32)
    squares[::2] = 0
    expected = twins.adagrad_rows(*entries, dense, rates, squares, out)
    _fast.adagrad_rows(*entries, dense, rates, squares, out)
    assert_allclose(squares, expected[0], 1e-4, 1e-6)
    assert_allclose(out, expected[1], atol=1e-4)

    hashes, columns = random.integers(0, 2**31 - 1, len(ids), np.int32), -(-width // 2)
    out[:] = 1
    _fast.add_signed_hashes(values, hashes, offsets, columns, out)
    assert_allclose(
        out - 1, twins.signed_hashes(values, hashes, offsets, columns, width), atol=1e-5
    )


def test_tokens_are_split_and_bracketed_as_their_twins_say():
    random = np.random.default_rng(0)
    letters = np.frombuffer("aZ@[7--.é".encode(), np.uint8)
    strings = [random.choice(letters, size).tobytes() for size in random.integers(0, 9, 500)]
    words = Ragged.of_bytes(strings := [*strings, b"\xff-5", b"\xff12", b"1-2"])
    joins = np.isin(np.arange(256), list(b"-.")).view(np.uint8)
    starts, stops, runs = _fast.compound_parts(words.values, words.offsets, joins)
    parts = Ragged(*_fast.gather(words.values, starts, stops)).strings()
    assert [parts[a:b] for a, b in pairwise(runs)] == [
        twins.compound_parts(word, b"-.") for word in strings
    ]
    marked = Ragged(*_fast.bracket_terms(words.values, words.offsets, 5))
    assert marked.strings() == [twins.bracket_term(word, 5) for word in strings]


def test_ngrams_are_weighed_and_matched_as_their_twins_say():
    random = np.random.default_rng(0)
    _, hashes, offsets = random_rows(random, 40, 30)
    weights, shares = random.random((2, 40), np.float32)
    given = hashes, offsets, shares, random.integers(0, 30, 40, np.int32), weights
    values, hashes, offsets = found = _fast.weigh_ngrams(*given)
    for ours, theirs in zip(found, twins.weigh_ngrams(*given), strict=True):
        assert_array_equal(ours, theirs)

    given = values, hashes - 9, offsets, weights, 2.0, np.arange(40, dtype=np.int32) % 6, shares
    left, amounts = twins.match_ngrams(*given)
    by_token = SparseRows(*_fast.match_ngrams(*given), 6)
    assert len(by_token.ids) == np.count_nonzero(amounts)
    assert_allclose(by_token.times(np.eye(6)), amounts, atol=1e-6)
    assert_allclose(values, left, atol=1e-4)


def test_the_gradient_is_that_of_the_loss():
    sums, direction = np.random.default_rng(0).standard_normal((2, 12, 20), np.float32)
    handicaps = np.arange(1, 7, dtype=np.float32)

    def loss(step):
        return ranking.loss_and_gradient(sums + np.float32(step) * direction, handicaps, Pool())

    slope = (loss(1e-2)[0] - loss(-1e-2)[0]) / 2e-2
    assert (loss(0)[1] * direction).sum() == pytest.approx(slope, rel=1e-2)


def test_spans_come_from_their_passage_and_mostly_leave_it():
    passages = Ragged(np.arange(30_000, dtype=np.int32), np.arange(0, 30_001, 30))
    texts = ranking.spans_and_passages(passages, np.random.default_rng(0))
    left_in = 0
    for row in range(1000):
        span, rest = texts[row], texts[1000 + row]
        assert set(span) < set(passages[row]) == set(span) | set(rest[rest >= 0])
        left_in += span[0] in rest
    assert left_in / 1000 == pytest.approx(ranking.LEFT_IN, abs=0.05)


def test_a_projection_of_full_rank_keeps_the_passages_cosines():
    random = np.random.default_rng(0)
    passages = SparseRows(*random_rows(random, 10, 30), 30).unit_rows()
    ngrams = SparseRows(*random_rows(random, 30, 80), 80).unit_rows()
    table = np.zeros((30, 40), np.float32)
    project(passages, ngrams, 1, Pool(), table)
    exact, ours = passages.times(ngrams.times(np.eye(80))), passages.times(table)
    assert_allclose(ours @ ours.T, exact @ exact.T, atol=0.02)
    assert_array_equal(table[:, 10:], 0)
