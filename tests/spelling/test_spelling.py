import numpy as np
import pytest
from conftest import cosine
from gensim.models.fasttext import ft_ngram_hashes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import twins_spelling as twins
from support.builders import normal

from sumparts import _fast
from sumparts.recipes import SpellingSettings
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.spelling import regression as ngram_regression
from sumparts.spelling.model import SpellingFit, design_for, improve
from sumparts.spelling.ngrams import Ngrams
from sumparts.spelling.regression import Design

NGRAMS = Ngrams(3, 6, 100_000)


def random_words(count, length, letters="abcdefghijklmnopqrstuvwxyz", seed=0):
    drawn = np.random.default_rng(seed).choice(list(letters), (count, length))
    return ["".join(word) for word in drawn]


def families(stems=300, size=40):
    """Each stem has four forms, whose vectors are the stem's and as much noise."""
    keys = [stem + end for stem in random_words(stems, 6) for end in ("", "s", "ed", "ing")]
    meanings = np.repeat(normal(0, stems, size), 4, axis=0)
    return keys, np.full(len(keys), 40), meanings + normal(1, len(keys), size), meanings


@given(st.lists(st.text("aé<語😀", max_size=6), max_size=4), st.integers(1, 4), st.integers(0, 3))
def test_ngrams_are_fasttexts(words, min_n, more):
    settings = min_n, min_n + more, 1009
    found = Ngrams(*settings).of(words)
    for row, word in enumerate(words):
        assert found[row].tolist() == twins.ngram_buckets(word, *settings)
        assert found[row].tolist() == ft_ngram_hashes(word, *settings)


def test_short_words_get_short_ngrams():
    assert Ngrams.for_keys(["中国", "的", "计算机"], None, None, None) == Ngrams(1, 3, 10_000)
    assert Ngrams.for_keys(["of", "é", "river", 7], None, 4, 99) == Ngrams(3, 4, 99)


@given(st.integers(1, 30), st.integers(0, 30), st.integers(0, 99))
def test_a_sweep_matches_its_twin(isa, words, ngrams, seed):
    present = normal(seed, words, ngrams) > 0.5
    scales, weights = np.abs(normal(seed + 1, 2, words))
    residuals, table = normal(seed + 2, words, 16), normal(seed + 3, ngrams, 16)
    expected = residuals.astype(float), table.astype(float)
    twins.ridge_sweep(present * scales[:, None], weights, 0.4, *expected)
    members, offsets = np.nonzero(present.T)[1], np.append(0, present.sum(axis=0).cumsum())
    _fast.ridge_sweep(members.astype(np.int32), offsets, scales, weights, 0.4, residuals, table)
    assert_allclose(np.vstack([residuals, table]), np.vstack(expected), atol=1e-4)


def improved(keys, counts, vectors, forced, pool):
    design = design_for(keys, NGRAMS, forced)
    settings = SpellingSettings(subwords=forced or "auto")
    return design and improve(design, keys, counts, vectors, settings, pool, MemoryBudget())


def test_the_fit_nears_the_exact_ridge_solution():
    keys, counts, vectors, _ = families(40, 20)
    keys[0] = "a" * 30  # it repeats its n-grams
    fit = SpellingFit(Design.of(keys, NGRAMS), counts, vectors)
    x = ngram_regression.ngram_matrix(keys, NGRAMS)[:, fit.design.buckets].toarray()
    x = x / np.sqrt(x.sum(axis=1, keepdims=True))
    targets = vectors / np.linalg.norm(vectors, axis=1, keepdims=True) - fit.mean
    exact = x @ x.T @ np.linalg.solve(x @ x.T + 0.4 * np.eye(len(x)), targets)
    assert cosine(fit.solve(Pool()).predict(keys), exact).min() > 0.98


def test_blending_removes_noise_and_gives_the_same_bits_on_any_threads():
    keys, counts, vectors, meanings = families()
    blended = [vectors.copy(), vectors.copy()]
    for workers, result in enumerate(blended, 1):
        with Pool(workers) as pool:
            spelling = improved(keys, counts, result, False, pool)
    assert_array_equal(*blended)
    assert cosine(blended[0], meanings).mean() > cosine(vectors, meanings).mean() + 0.05
    unseen = spelling.ngram_vectors([f"{stem}ly" for stem in keys[::4]])
    assert cosine(unseen, meanings[::4]).mean() > 0.8


@pytest.mark.parametrize(
    "keys",
    [
        [f"item{number}" for number in range(2_000)],
        random_words(2_000, 8, "0123456789abcdef"),
        [f"{kind}_{number:x}" for number in range(1_000) for kind in ("user", "item")],
        random_words(2_000, 300),
        ["a"],
    ],
    ids=["numbered", "hashes", "two kinds", "very long", "one"],
)
def test_arbitrary_ids_are_left_alone(keys):
    vectors = normal(0, len(keys), 40) + 2
    vectors[[key.startswith("user") for key in keys]] *= -1
    before = vectors.copy()
    assert improved(keys, np.full(len(keys), 40), vectors, False, Pool()) is None
    assert_array_equal(vectors, before)


def test_serial_numbers_are_left_alone_though_neighbours_are_alike():
    keys, vectors = [f"p{n}" for n in range(2_000)], np.repeat(normal(0, 200, 16), 10, axis=0)
    counts = np.full(len(keys), 40)
    assert SpellingFit(Design.of(keys, NGRAMS), counts, vectors).predicts_meaning()
    assert improved(keys, counts, vectors, False, Pool()) is None


def test_the_table_is_bounded(monkeypatch):
    monkeypatch.setattr(ngram_regression, "MOST_NGRAMS", 50)
    keys, counts, vectors, _ = families()
    assert len(improved(keys, counts, vectors, True, Pool()).table) == 50


def test_a_very_frequent_character_does_not_draw_the_rare_words_that_hold_it():
    others = [chr(0x5000 + number) for number in range(200)]
    keys = ["三", *others, *(other + "三" for other in others[:8])]
    counts = np.array([2_000, *[50] * 200, *[6] * 8])
    design = design_for(keys, Ngrams(1, 3, 100_000), True)

    def likeness(short_word_count):
        vectors = np.random.default_rng(0).standard_normal((len(keys), 64), np.float32)
        settings = SpellingSettings(subwords=True, short_word_count=short_word_count)
        improve(design, keys, counts, vectors, settings, Pool(), MemoryBudget())
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return (vectors[-8:] @ vectors[0]).mean()

    assert likeness(60) < 0.1 < likeness(None)
