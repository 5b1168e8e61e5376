"""Each kernel against its twin, on every instruction set of this machine, at odd sizes too."""

import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import twins
from support.builders import hellinger, normal

from sumparts import _fast, tokenize
from sumparts.arrays import Ragged, offsets_of
from sumparts.counts.cooccurrence import Window
from sumparts.counts.weighting import Weighting

WIDTHS = [1, 7, 16, 33, 100, 131]
streams = st.lists(st.integers(-1, 9), max_size=160).map(lambda ids: np.array(ids, np.int32))
awkward_bytes = st.lists(
    st.sampled_from([b" ", b"\n", b"\r\n", b"\t", b"\x1c", b"\x01", b"a", b"abcdefg", b"x" * 61])
    | st.binary(max_size=12),
    max_size=40,
).map(b"".join)


def random_counts(seed, rows, columns, density):
    random = np.random.default_rng(seed)
    counts = random.zipf(1.3, (rows, columns)).clip(0, 2**50).astype(np.uint64)
    return counts * (random.random((rows, columns)) < density)


@given(text=awkward_bytes)
def test_split(isa, text):
    table = _fast.Table()
    ids = table.split(text)
    words, counts = Ragged.of_table(table)
    assert (ids.tolist(), words.strings()) == twins.split(text)
    assert_array_equal(counts, np.bincount(ids[ids >= 0]))


@given(st.lists(st.binary(max_size=20), max_size=50), st.lists(st.binary(max_size=3), max_size=9))
def test_table_hash_and_gather(strings, others):
    table, ragged = _fast.Table(), Ragged.of_bytes(strings)
    ids, distinct = twins.number(strings)
    assert table.add(*ragged.spans, np.ones(len(strings), np.int64)).tolist() == ids
    expected = [distinct.index(s) if s in distinct else twins.UNKNOWN for s in others]
    assert table.find(*Ragged.of_bytes(others).spans).tolist() == expected
    assert ragged.hashes().tolist() == list(map(twins.hash_string, strings))
    assert ragged.take(np.arange(len(strings))[::-2]).strings() == strings[::-2]


def test_table_keeps_ids_as_it_grows():
    sentences = [
        [f"{i}{'long' * (i % 4)}" for i in range(start, start + 900)] for start in (0, 500, 9)
    ]
    table = _fast.Table()
    ids = table.add_sentences(sentences, str.encode)
    flat = [word and word.encode() for sentence in sentences for word in [*sentence, None]]
    assert (ids.tolist(), Ragged.of_table(table)[0].strings()) == twins.number(flat)


@given(st.lists(st.text("aZ_s'S09-.\x01\x7f@[`{", min_size=1, max_size=9), max_size=20))
def test_tokenize_plain(pieces):
    ragged = Ragged.of_bytes(piece.encode() for piece in [*pieces, "é"])
    lines = _fast.tokenize_plain(ragged.values, ragged.offsets, False, True).tobytes().decode()
    expected = [tokenize(piece, "paper") for piece in pieces]
    assert [line.split() for line in lines.split("\n")] == [*expected, ["é"], []]


def test_index_phrases():
    ids, offsets = _fast.index_phrases([["a", "x"], [], [7, "past"]], {"a": 1, 7: 0, "past": 2}, 2)
    assert (ids.tolist(), offsets.tolist()) == ([1, -2, 0, -2], [0, 2, 2, 4])


@given(streams, st.integers(0, 2**64 - 1))
def test_stream_kernels(ids, state):
    random = np.random.default_rng(state)
    hashes = random.integers(2**63, size=10).astype(np.uint64)
    sentences, unfinished = _fast.hash_sentences(ids, hashes, state)
    assert (sentences.tolist(), unfinished) == twins.hash_sentences(ids, hashes, state)

    bounds = offsets_of(random.integers(3, size=10))
    parts = np.arange(bounds[-1], dtype=np.int32)
    expected = twins.expand(ids, parts, bounds[:-1], bounds[1:])
    assert _fast.expand(ids, parts, bounds[:-1], bounds[1:], len(expected)).tolist() == expected

    tags, rules = (ids + 1).astype(np.uint8), random.integers(11, size=(11, 11, 11), dtype=np.uint8)
    assert_array_equal(_fast.rewrite(tags, rules), twins.rewrite(tags, rules))

    joined = (random.random(len(ids)) < 0.6).view(np.uint8)
    for limits in [(0, len(ids), 1, 99), (3, 40, 2, 4)]:
        runs = zip(*_fast.find_runs(ids, joined, *limits), strict=True)
        assert list(runs) == twins.find_runs(ids, joined, *limits)

    counts = _fast.count_ids(ids, 10)
    assert_array_equal(counts, np.bincount(ids[ids >= 0], minlength=10))


@given(
    sentences=st.lists(st.lists(st.integers(0, 69), max_size=25), max_size=8),
    window_size=st.integers(1, 12),
    contexts=st.integers(1, 70) | st.sampled_from([4_030, 9_000]),
)
def test_count_rows(isa, sentences, window_size, contexts):
    weights = np.zeros((2, 2, window_size), np.uint64)
    weights[0], weights[1, 1, 0] = 40_000 // np.arange(1, window_size + 1), 3
    window = Window(weights, np.array([contexts, 2]))
    ids = np.array([-1] + [word for sentence in sentences for word in [*sentence, -1]], np.int32)
    positions = np.argsort(ids, kind="stable")[(ids < 0).sum() :].astype(np.uint32)
    starts = offsets_of(np.bincount(ids[ids >= 0], minlength=70))
    previous = random_counts(window_size, 50, window.columns, 0.1)
    previous[:, [contexts, -1]] = 0
    expected = twins.count(sentences, 70, weights, window.contexts)
    expected[:50] += previous
    packed = window.count(ids, positions, starts, [twins.pack(previous)])
    for found, wanted in zip(packed, twins.pack(expected), strict=True):
        assert_array_equal(found, wanted)
    unpacked = sparse.csr_matrix(_fast.unpack_rows(*packed, window.columns), expected.shape)
    assert_array_equal(unpacked.toarray(), expected)


def test_counts_hold_a_hundred_times_the_papers_corpus(isa):
    """Every one of 160 billion tokens the same word, with the widest window and largest weight."""
    most = 160 * 10**9 * 2_000 * 2_520
    half = twins.pack(np.array([[most // 2, 0]], np.uint64))
    window = Window(np.ones((1, 2, 1), np.uint64), np.array([1]))
    nothing = np.zeros(0, np.int32), np.zeros(0, np.uint32), np.zeros(2, np.int64)
    total = window.count(*nothing, [half, half])
    assert _fast.unpack_rows(*total, 2)[0].tolist() == [most]
    assert hellinger(2).rows([total])[0] == pytest.approx([1])


@given(groups=st.lists(st.sampled_from([0, 1, 3, 9, 0x7FFF, 0x8000, 0xFFFF]), max_size=14))
def test_packed_counts_are_checked(isa, groups):
    packed = np.array(groups, np.uint16), np.array([0, len(groups)])
    window = Window(np.ones((1, 2, 1), np.uint64), np.array([9]))
    nothing = np.zeros(0, np.int32), np.zeros(0, np.uint32), np.zeros(2, np.int64)
    readers = [
        lambda: _fast.unpack_rows(*packed, 10)[1],
        lambda: hellinger(10).rows([packed])[1],
        lambda: _fast.unpack_rows(*window.count(*nothing, [packed]), 10)[1],
        lambda: _fast.unpack_rows(*_fast.move_columns(*packed, hellinger(10).columns), 10)[1],
        lambda: _fast.unpack_rows(*_fast.merge_rows(*packed, hellinger(10).columns, *packed), 10)[
            1
        ],
    ]
    refusals = 0
    for read in readers:
        try:
            assert all(0 <= column < 10 for column in read())
        except ValueError as error:
            assert "damaged" in str(error)
            refusals += 1
    assert refusals in (0, 5)


@pytest.mark.parametrize(("shift", "least"), [(0, 0), (2, 1.01)])
@pytest.mark.parametrize("columns", [1, 17, 203])
def test_weigh_rows(isa, columns, shift, least):
    counts = random_counts(1, 9, columns, 0.7)
    scales, weights = 0.1 + 90 * np.abs(normal(2, columns)), 0.1 + np.abs(normal(3, columns))
    blocks = [twins.pack(counts[:4]), twins.pack(counts[4:])]
    used = np.arange(columns) % 3 != 2
    used[-1] = True
    places = np.where(used, used.cumsum() - 1, -1).astype(np.int32)
    rows = Weighting(scales, weights, shift, least, places).rows(blocks)
    expected = twins.weigh_rows(counts[:, used], scales[used], weights[used], shift, least)
    assert_allclose(sparse.csr_matrix(rows, expected.shape).toarray(), expected, atol=1e-6)

    shared = np.where(used, (places[-1] - places) % 5, -1).astype(np.int32)
    shared[-1] = 5
    rows = sparse.csr_matrix(Weighting(scales, weights, shift, least, shared).rows(blocks), (9, 6))
    assert rows.has_canonical_format
    assert_allclose(rows.toarray(), expected @ np.eye(6)[shared[used]], atol=1e-5)


@pytest.mark.parametrize("columns", [1, 17, 203])
def test_move_columns_and_unused_shares(columns):
    counts, random = random_counts(1, 9, columns, 0.5), np.random.default_rng(0)
    places = (random.choice([1, 2, 40_000], columns).cumsum() - 1).astype(np.int32)
    moved = _fast.move_columns(*twins.pack(counts), places)
    for found, wanted in zip(moved, twins.pack(twins.move_columns(counts, places)), strict=True):
        assert_array_equal(found, wanted)
    used = (random.random(columns // 2 + 1) < 0.5).view(np.uint8)
    shares = _fast.unused_shares(*twins.pack(counts), used)
    assert_allclose(shares, twins.unused_shares(counts, used), rtol=1e-6)


@pytest.mark.parametrize("columns", [1, 17, 203])
@pytest.mark.parametrize("sign", [1, -1])
def test_merge_rows(columns, sign):
    counts, random = random_counts(1, 9, columns, 0.5), np.random.default_rng(0)
    places = (random.choice([1, 1, 1, 2, 3, 40_000], columns).cumsum() - 1).astype(np.int32)
    added = np.zeros((12, places[-1] + 1), np.uint64)
    for some in places, random.integers(0, places[-1] + 1, columns):
        more = random_counts(int(some.sum()), 12, columns, 0.3)
        added[:, some] = (more.view(np.int64) * sign).view(np.uint64)
    merged = _fast.merge_rows(*twins.pack(counts), places, *twins.pack(added))
    expected = twins.pack(twins.merge_rows(counts, places, added))
    for found, wanted in zip(merged, expected, strict=True):
        assert_array_equal(found, wanted)


def test_environment_forces_an_instruction_set():
    def chosen(name):
        code = "from sumparts import _fast; print(_fast.instruction_set())"
        environment = os.environ | {"SUMPARTS_ISA": name}
        return subprocess.run(
            [sys.executable, "-c", code], env=environment, capture_output=True, text=True
        )

    assert chosen("baseline").stdout == "baseline\n"
    assert "SUMPARTS_ISA is 'mmx'" in chosen("mmx").stderr


@pytest.mark.parametrize("columns", [1, 17, 203, 70_000])
@pytest.mark.parametrize(("least", "share"), [(0, 0), (2.5, 0), (0, 1e-6)])
def test_large_counts(isa, columns, least, share):
    counts = random_counts(2, 9, columns, min(0.5, 40 / columns))
    scales = np.random.default_rng(0).choice(np.float32([0, 0.5, 1]), columns)
    found = _fast.large_counts(*twins.pack(counts), scales, least, share)
    expected = twins.large_counts(counts, scales, least, share)
    assert_array_equal(sparse.csr_matrix(found, counts.shape).toarray(), expected)
    assert len(found[0]) == np.count_nonzero(expected)


@given(
    groups=st.lists(st.sampled_from([0, 0, 0, 0, 1, 1, 3, 9, 0x7FFF, 0x8001]), max_size=70),
    columns=st.sampled_from([10, 60, 200, 100_000]),
)
def test_long_rows_are_read_and_refused_alike_eight_entries_at_a_time(isa, groups, columns):
    packed = np.array(groups, np.uint16), np.array([0, len(groups)])
    try:
        counts, places, _ = _fast.unpack_rows(*packed, columns)
    except ValueError:
        with pytest.raises(ValueError, match="damaged"):
            _fast.large_counts(*packed, np.ones(columns, np.float32), 0, 0)
    else:
        found = _fast.large_counts(*packed, np.ones(columns, np.float32), 0, 0)
        is_kept = counts.view(np.int64) > 0
        assert_array_equal(found[0], counts[is_kept].astype(np.float32))
        assert_array_equal(found[1], places[is_kept])
