"""The kernels that index, count and add up, against their twins."""

from unittest import mock

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import twins, twins_counting

from sumparts import _fast
from sumparts.arrays import BREAK, UNKNOWN, Ragged, most_first
from sumparts.counts import cooccurrence
from sumparts.counts.cooccurrence import Window, count_text, to_csr
from sumparts.counts.weighting import window_of
from sumparts.recipes import RECIPES
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text import sources
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.keys import words_of

SEEDS = st.integers(0, 999).map(np.random.default_rng)
RUNS = st.lists(st.lists(st.integers(0, 1), min_size=1, max_size=19).map(tuple), max_size=60)


def assert_packed(packed, counts):
    for found, wanted in zip(packed, twins.pack(counts), strict=True):
        assert_array_equal(found, wanted)


@given(SEEDS, st.integers(0, 90), st.sampled_from([np.uint16, np.int32]), st.booleans())
def test_renumber(random, size, dtype, drop):
    ids, word_ids = random.integers(-1, 9, size), random.permutation(12)[:9].astype(np.int32)
    new_ids = np.append(random.choice([-7, UNKNOWN, 0, 3, 5], 12), BREAK).astype(np.int32)
    for new in [new_ids] if drop else [new_ids, new_ids.astype(np.uint8)]:
        out = np.empty(size, new.dtype)
        written = _fast.renumber(ids.astype(dtype), word_ids, new, drop, out)
        assert_array_equal(out[:written], twins_counting.renumber(ids, word_ids, new, drop))


@given(SEEDS, st.integers(0, 9), st.integers(1, 50))
def test_drop_unknown(random, lead, size):
    ids = random.integers(-4, 3, lead + size, np.int32)
    places, out = random.integers(len(ids), size=20, dtype=np.int32), np.empty(size, np.int32)
    kept, moved = twins_counting.drop_unknown(ids, lead, places)
    assert_array_equal(out[: _fast.drop_unknown(ids, lead, places, out)], kept)
    assert_array_equal(places, moved)


@given(SEEDS, st.integers(0, 90), st.sampled_from([np.uint16, np.int32]), st.integers(0, 2**40))
def test_choose_occurrences(random, size, dtype, position):
    ids, word_ids = random.integers(-1, 9, size), random.permutation(12)[:9].astype(np.int32)
    new_ids = np.append(random.choice([UNKNOWN, 0, 1, 2], 12), BREAK).astype(np.int32)
    given, out = (
        (word_ids, new_ids, 2**31 // np.uint32([1, 2, 5]), position),
        np.empty(99, np.int32),
    )
    written, words, places = _fast.choose_occurrences(ids.astype(dtype), *given, out, 9)
    kept, chosen = twins_counting.choose_occurrences(ids, *given)
    assert_array_equal(out[9 : 9 + written], kept)
    assert_array_equal(places, 9 + chosen)
    assert_array_equal(words, kept[chosen])


@given(SEEDS, st.integers(1, 4), st.integers(0, 80), st.integers(0, 4))
def test_an_index_in_parts(random, parts, size, first):
    ids, places = random.integers(6, size=(parts, size), dtype=np.int32), np.arange(size, dtype="i")
    positions, starts = np.empty(ids.shape, np.uint32), np.empty((parts, 7), np.uint32)
    for part in range(parts):
        _fast.sort_places(ids[part], places + part * size, positions[part], starts[part])
    found = _fast.gather_positions(_fast.ArrayList(list(positions)), starts, slice(parts), first, 5)
    for one, other in zip(found, twins_counting.index(ids.ravel(), range(first, 5)), strict=True):
        assert_array_equal(one, other)


@given(SEEDS, st.integers(1, 17), st.sampled_from([1, 40_000, 2**27, 2**33]), st.integers(1, 3))
def test_frequent_rows_of_any_width_never_overflow(isa, random, size, weight, width):
    ids = random.choice(np.arange(-1, 4, dtype=np.int32), 300, p=[0.04, 0.66, 0.1, 0.1, 0.1])
    ids[[0, -3, -2, -1]] = BREAK
    weights = np.zeros((2, 2, size), np.uint64)
    weights[0], weights[1, 0, 0] = weight // np.arange(1, size + 1) + 1, 3
    window, (positions, starts) = Window(weights, np.array([3, 2])), twins_counting.index(ids, [0])
    expected = np.zeros((1, window.columns), np.uint64)
    for place in positions:
        for side, words in enumerate([ids[:place][::-1], ids[place + width :]]):
            for distance, word in enumerate(words[: np.argmax(words < 0)][:size]):
                for view in np.flatnonzero(word < window.contexts):
                    expected[0, 4 * view + word] += weights[view, side, distance]
    positions, widths = positions.astype(np.uint32), np.array([width])
    assert_packed(window.count(ids, positions, starts, [], widths), expected)
    assert_packed(window.count(ids, positions, starts, [], widths, np.array([7])), 7 * expected)


@given(SEEDS, st.integers(0, 250), st.sampled_from([2**14, 2**16, 2**31]), st.booleans())
def test_unused_shares_skip_leading_columns(random, first, most, has_long_gap):
    counts = random.integers(most, size=(5, 300), dtype=np.uint64) * (random.random((5, 300)) < 0.7)
    columns = np.arange(300) + 40_000 * has_long_gap * (np.arange(300) >= first // 2)
    wide = twins.move_columns(counts, columns)
    packed, start = twins.pack(wide), columns[first]
    used = (np.arange(start + 40) < start).view(np.uint8)
    assert_allclose(_fast.unused_shares(*packed, used), twins.unused_shares(wide, used), rtol=1e-6)


@given(SEEDS, RUNS, st.integers(0, 9), st.integers(0, 9))
def test_runs_are_bucketed_and_added_up(random, runs, bits, least):
    given_runs, values = Ragged.of_ids(runs), random.integers(5, size=len(runs))
    spans = given_runs.values, given_runs.offsets[:-1], given_runs.offsets[1:]
    ids, sizes, bounds, id_bounds = _fast.bucket_runs(*spans, values, bits)
    order, expected_bounds = twins_counting.bucket_runs(runs, bits)
    assert_array_equal(ids, (expected := given_runs.take(order)).values)
    assert_array_equal(sizes, values[order] << 8 | expected.lengths)
    assert_array_equal(bounds, expected_bounds)
    assert_array_equal(id_bounds, expected.offsets[bounds])

    for amounts in (None, random.integers(9, size=(5, 3))):
        *distinct, totals = _fast.add_up_runs(ids, sizes, amounts, least)
        found = [(tuple(Ragged(*distinct)[i]), total) for i, total in enumerate(totals.tolist())]
        added = values[order, None] if amounts is None else amounts[values[order]]
        assert found == twins_counting.add_up_runs([runs[i] for i in order], added, least)


@given(st.lists(st.sampled_from([0, 1, 7, 0xFFFE, 0xFFFF, 0x10000, 2**48 + 1])))
def test_most_first(counts):
    counts = np.array(counts, np.int64)
    assert_array_equal(most_first(counts), np.argsort(-counts, kind="stable"))


@settings(max_examples=6)
@given(SEEDS, st.sampled_from([1, 5, 17]), st.sampled_from([100, 10**6]), st.integers(1, 3))
def test_counts_are_exact_wherever_a_line_is_cut(tmp_path_factory, random, size, batch, workers):
    words = 260
    text = [(random.zipf(1.1, n) % (words + 40)).tolist() for n in (3, 400, 0, 1, 60)]
    path = tmp_path_factory.mktemp("counts") / "text"
    path.write_text("\n".join(" ".join(map(str, line)) for line in text))
    window = window_of(RECIPES["tuned"].changed(window=size, side_contexts=250), words)
    with (
        Pool(workers) as pool,
        mock.patch.object(sources, "BLOCK_BYTES", 500),
        mock.patch.multiple(cooccurrence, MOST_BATCH_TOKENS=batch, _TASK_OCCURRENCES=20),
    ):
        read = read_text(Corpus.of(None, path), pool, budget := MemoryBudget())
        ids = read.ids_among(words_of(map(str, range(words))))
        found = to_csr(count_text(read, ids, words, window, pool, budget), window.columns)
    known = [[word for word in line if word < words] for line in text]
    expected = twins.count(known, words, window.weights, window.contexts)
    assert_array_equal(found.toarray(), expected)


@given(SEEDS, st.lists(st.sampled_from([np.uint8, np.uint16, np.uint32, np.uint64]), min_size=1))
def test_array_list(random, dtypes):
    arrays = [random.integers(min(np.iinfo(t).max, 2**62), size=9, dtype=t) for t in dtypes]
    starts, stops = np.sort(random.integers(10, size=(2, len(arrays))), axis=0)
    expected = twins_counting.join_slices(arrays, starts, stops)
    assert _fast.ArrayList(arrays).join(starts, stops, np.int64).tolist() == expected


@given(st.integers(0, 1000), st.sampled_from([0.01, 0.5, 0.9, 1]), st.sampled_from([3, 10**12]))
def test_scaled_counts_match_their_twin(seed, kept, most):
    counts = np.random.default_rng(seed).integers(most, size=(5, 9)).astype(np.uint64)
    draws = (np.add.outer(range(5), range(1, 10)) + seed).astype(np.uint64)
    draws = draws * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(56)
    expected = twins.pack((counts * kept * 256).astype(np.uint64) + draws >> np.uint64(8))
    found = _fast.scale_counts(*twins.pack(counts), 9, kept, seed)
    assert all(map(np.array_equal, found, expected))


@given(
    ids=st.lists(st.integers(-1, 2), max_size=60),
    chosen=st.sets(st.integers(0, 12)),
    passed=st.integers(0, 4),
    dtype=st.sampled_from([np.uint16, np.int32]),
)
def test_copy_stretches(ids, chosen, passed, dtype):
    ids, starts = np.array(ids, np.int32), 5 * np.array(sorted(chosen), np.int64) - passed
    found, tokens = _fast.copy_stretches(ids.astype(dtype), starts, 5)
    expected, expected_tokens = twins_counting.copy_stretches(ids, starts, 5)
    assert_array_equal(found, expected.astype(dtype))
    assert tokens == expected_tokens
