"""Cosines are gensim's, but for rows of zeros, ids, terms and threads."""

import copy
import threading

import numpy as np
import pytest
from conftest import SMALL, cosine
from gensim.test.utils import datapath
from numpy.testing import assert_allclose, assert_array_equal
from support.builders import normal, vectors_of

from sumparts import SumModel
from sumparts.queries import cosines


@pytest.mark.parametrize("size", [1, 3, 16, 23, 100])
def test_the_kernel_gives_numpys_cosines(isa, size, monkeypatch):
    monkeypatch.setattr(cosines, "_NUMBERS_PER_TASK", 7 * size)
    vectors, query = normal(0, 40, size), normal(1, size)
    expected = cosine(vectors, query)
    vectors[5], vectors[6, 0], expected[5:7] = 0, np.nan, -np.inf
    assert_allclose(cosines.cosines_to(query, vectors), expected, atol=1e-6)


@pytest.mark.parametrize(
    "options", [{}, {"restrict_vocab": 500}, {"clip_start": 90, "clip_end": 700}, {"topn": 300}]
)
def test_searches_are_gensims(small, options):
    plain = small.wv.to_keyedvectors()
    query = ["police", ("fire", 0.5), small.wv["army"] / 9], ["said"]
    found, expected = (dict(kv.most_similar(*query, **options)) for kv in (small.wv, plain))
    assert found == pytest.approx(expected, abs=1e-5)


def test_cosmul_and_evaluations_are_gensims(small):
    both = small.wv, small.wv.to_keyedvectors()
    found, expected = (dict(kv.most_similar_cosmul(["police", "fire"], ["said"])) for kv in both)
    assert found == pytest.approx(expected, abs=1e-4)
    found, expected = (kv.evaluate_word_pairs(datapath("wordsim353.tsv"))[0][0] for kv in both)
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_a_word_without_contexts_neither_has_nor_is_a_neighbour(lee, recipe):
    model = SumModel([*lee[:40], *[["zorblax"]] * 9], recipe=recipe, **SMALL)
    model.train()
    wv, everything = model.wv, len(model.wv)
    assert not wv["zorblax"].any() and wv.similarity("zorblax", "police") == 0
    for search in (
        lambda word: wv.most_similar(word, topn=everything),
        lambda word: wv.most_similar_cosmul(word, topn=everything),
        lambda word: wv.most_similar_many([word], 256, everything)[0],
        lambda word: wv.most_similar_phrases(word),
        lambda word: model.terms.most_similar(word, topn=everything),
    ):
        assert search("zorblax") == [] and "zorblax" not in dict(search("police"))
    assert "zorblax" not in wv.closer_than("police", wv.most_similar(None, "police")[0][0])
    wv.unit_normalize_all()
    assert np.isfinite(wv.vectors).all() and np.isfinite(wv.distances("zorblax")).all()
    model.train([["zorblax" if word == "police" else word for word in line] for line in lee[:40]])
    assert "police" in dict(wv.most_similar("zorblax"))


def test_a_model_in_which_no_word_has_contexts_can_be_updated():
    model = SumModel([["red"], ["wine"]] * 9, **SMALL)
    assert not model.wv.vectors.any()
    model.train([["red", "wine", "glass"]] * 9)
    assert (model.wv.norms > 0).all()


@pytest.mark.parametrize("stored", [int, str, "{}.0".format])
@pytest.mark.parametrize("asked", [int, str, float, np.int64, np.float32, "{}.0".format])
def test_an_id_is_the_same_in_any_spelling_and_is_never_a_row(stored, asked):
    wv = vectors_of({stored(7): [1, 0], stored(0): [1, 1], stored(9): [0, 1]})
    wv.whole_keys = True
    assert wv[asked(0)].tolist() == wv.compose_many([[asked(0)]])[0].tolist() == [1, 1]
    for found in (wv.most_similar(asked(7)), wv.most_similar_many([asked(7)])[0]):
        assert list(dict(found)) == [stored(0), stored(9)]
    assert asked(9) in wv and asked(1) not in wv
    with pytest.raises(KeyError):
        wv[asked(1)]


@pytest.mark.parametrize("blank", ["", " ", "\n"])
def test_spelling_gives_a_blank_token_a_vector(own_model, blank):
    own_model.wv.unknown_words = "spell"
    assert blank in own_model.wv and np.isfinite(own_model.wv[["the", blank]]).all()


def test_the_model_searches_with_a_terms_own_vector(model):
    found = dict(model.most_similar("West Bank"))
    among_terms = model.terms.most_similar("West Bank", restrict_vocab=len(model.wv))
    assert found == pytest.approx(dict(among_terms)) and not {"west", "bank"} & set(found)
    assert list(dict(model.most_similar_many(["West Bank"])[0])) == list(found)
    assert model.similarity("west bank", "gaza") == model.terms.similarity("west bank", "gaza")
    assert model.most_similar("the west") == model.wv.most_similar("the west")
    assert_array_equal(model["west bank"], model.wv.compose(["west", "bank"]))


def test_a_terms_vector_is_not_used_once_the_words_have_been_turned(own_model):
    own_model.wv.vectors[:] = np.roll(own_model.wv.vectors, 1, axis=1)
    assert own_model.most_similar("west bank") == own_model.wv.most_similar("west bank")


def test_terms_follow_the_words(own_model):
    assert "policee" not in own_model.terms
    own_model.wv.unknown_words = "spell"
    assert_array_equal(own_model.terms["policee"], own_model.wv["policee"])
    own_model.wv.vectors[3] = 1
    assert own_model.terms.vectors[3].tolist() == [1] * 100


def test_a_failed_change_leaves_the_old_keys():
    wv = vectors_of({"a": [1, 0]})
    with pytest.raises(ValueError):
        wv.add_vectors(["b"], [[1, 2, 3]])
    assert wv.index_to_key == ["a"] and "b" not in wv


def test_queries_beside_changes_get_whole_answers(small):
    wv, stop, answers = copy.deepcopy(small.wv), threading.Event(), set()

    def ask():
        while not stop.is_set():
            try:
                answers.add((wv.most_similar("police", topn=1)[0][0], wv.rank("fire", "fires")))
            except Exception as error:
                answers.add(repr(error))

    threads = [threading.Thread(target=ask) for _ in range(3)]
    for thread in threads:
        thread.start()
    for number in range(20):
        wv[f"new{number}"] = np.zeros(wv.vector_size)
        wv.sort_by_descending_frequency()
        wv.evaluate_word_pairs(datapath("wordsim353.tsv"))
    stop.set()
    for thread in threads:
        thread.join()
    assert answers == {(small.most_similar("police")[0][0], small.rank("fire", "fires"))}
