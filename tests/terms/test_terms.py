import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import DATA, SMALL, assert_same, cosine
from gensim.models import KeyedVectors
from support import twins_terms as twins

from sumparts import RawText, SumModel
from sumparts.counts.cooccurrence import to_csr
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.spillable import OnDisk
from sumparts.terms.capability import TermsPart

QUICK = {"vector_size": 8, "epochs": 0, "workers": 1}


def terms_of(model):
    return model.terms.index_to_key[len(model.wv) :]


def assert_same_terms(first, second):
    assert terms_of(first) and first.terms.index_to_key == second.terms.index_to_key
    assert np.array_equal(first.terms.vectors, second.terms.vectors)
    assert np.array_equal(first.terms.expandos["count"], second.terms.expandos["count"])


def occurrences(sentences, term):
    return sum(len(twins.occurrences(sentence, [term.split()])) for sentence in sentences)


def test_words_and_terms_lie_in_one_space(model, lee):
    terms = model.terms
    assert isinstance(terms, KeyedVectors) and terms is model.terms
    assert np.array_equal(terms.vectors[: len(model.wv)], model.wv.vectors)
    assert terms.get_vecattr("west bank", "count") == occurrences(lee, "west bank")
    assert terms.get_vecattr("bank", "count") == model.wv.get_vecattr("bank", "count")
    nearest = [key for key, _ in terms.most_similar("West Bank", topn=20)]
    assert {"gaza strip", "gaza"} <= set(nearest) and "west bank" not in nearest
    assert np.allclose(model.wv["west bank"], (model.wv["west"] + model.wv["bank"]) / 2)
    assert model.info()["terms"] == len(terms_of(model))


def test_another_phrase_is_no_term_but_can_be_asked_about(model):
    assert "West Bank" in model.terms and "the west" not in model.terms
    assert np.array_equal(model.terms["the west"], model.wv["the west"])
    assert len(model.terms.most_similar("the west")) == 10
    with pytest.raises(KeyError, match="not one of the model's terms"):
        model.compositionality("the west")


def test_compositionality_compares_the_encoders_vector_with_the_mean(model, lee):
    inferred = model.infer_vector("west bank", lee)
    expected = cosine(inferred, model.wv["west bank"])
    assert model.compositionality("West Bank") == pytest.approx(expected, abs=1e-5)
    assert model.compositionality(["west", "bank"]) == model.compositionality("west bank")


def test_terms_leave_the_words_as_they_are(small, lee):
    without = SumModel(lee, terms=None, **SMALL)
    assert_same(without, small)
    assert terms_of(small) and not terms_of(without)


def test_the_papers_recipe_has_terms_only_if_asked(lee):
    assert not terms_of(SumModel(lee, recipe="paper", **QUICK))
    assert "west bank" in SumModel(lee, recipe="paper", terms="auto", **QUICK).terms


@pytest.mark.parametrize("way", ["on disk", "shards of a file", "shards of ids"])
def test_the_means_of_a_run_change_no_bit(small, lee, lee_file, tiny_blocks, monkeypatch, way):
    monkeypatch.setattr("sumparts.counts.cooccurrence.MOST_BATCH_TOKENS", 20_000)
    monkeypatch.setattr("sumparts.counts.cluster.counter._BLOCKS_PER_SHARD", 100)
    if way == "on disk":
        monkeypatch.setattr(MemoryBudget, "_make_room", lambda *_: None)
    corpus = {"sentences": lee} if way == "shards of ids" else {"corpus_file": lee_file}
    with ThreadPoolExecutor(3) as executor:
        means = {"workers": 1, "executor": None if way == "on disk" else executor}
        other = SumModel(**corpus, **SMALL | means)
    assert isinstance(other._trained_terms.vectors.place, OnDisk) == (way == "on disk")
    assert_same_terms(other, small)


@pytest.mark.parametrize("trainable", [True, False])
def test_terms_are_saved_and_when_mapped_stay_on_disk_until_used(small, tmp_path, trainable):
    small.save(tmp_path / "model", trainable)
    loaded = SumModel.load(tmp_path / "model", mmap="r")
    assert isinstance(loaded._trained_terms.vectors.place, OnDisk)
    assert_same_terms(loaded, small)
    assert loaded.compositionality("west bank") == small.compositionality("west bank")


def test_terms_are_pickled_and_exported(small, tmp_path):
    assert_same_terms(pickle.loads(pickle.dumps(small)), small)
    assert "west bank" in pickle.loads(pickle.dumps(small.terms))
    small.terms.save_word2vec_format(tmp_path / "terms.bin", binary=True)
    exported = KeyedVectors.load_word2vec_format(tmp_path / "terms.bin", binary=True)
    assert np.array_equal(exported["west_bank"], small.terms["west bank"])


def test_an_update_adds_to_old_terms_and_finds_new_ones(lee, tmp_path):
    first, second = lee[:150], [["the", "zorblax", "engine", ",", *s] for s in lee[150:]]
    model = SumModel(first, **QUICK)
    old_terms = terms_of(model)
    model.save(tmp_path / "model")
    loaded = SumModel.load(tmp_path / "model", workers=1)
    model.build_vocab(second, update=True)
    assert terms_of(model) == old_terms  # until it is trained
    model.train()
    loaded.train(second)
    assert_same_terms(loaded, model)
    assert {*old_terms, "zorblax engine"} <= set(terms_of(model))
    assert model.terms.get_vecattr("west bank", "count") == occurrences(lee, "west bank")
    before = model.terms.expandos["count"]
    model.train(second)
    assert np.array_equal(model.terms.expandos["count"], before)


def test_rows_add_up_across_updates(lee):
    terms = [["west", "bank"], ["the", "united", "states"]]
    model = SumModel(terms=terms, min_count=1, workers=1)
    model.build_vocab(lee[:100])
    model.build_vocab(lee[100:], update=True)
    counted = model._state.part(TermsPart).counted
    _, rows = twins.term_rows(lee, counted.terms.tokens(), model.wv.index_to_key, counted.window)
    assert np.array_equal(to_csr(counted.count_blocks, counted.window.columns).toarray(), rows)


def test_words_may_be_admitted_after_the_terms_were_counted(lee):
    model = SumModel(lee, **QUICK)
    words = len(model.wv)
    model.min_count = 4
    model.train(lee)
    assert len(model.wv) > words
    inferred = cosine(model.infer_vector("west bank", lee), model.wv["west bank"])
    assert model.compositionality("west bank") == pytest.approx(inferred, abs=0.02)


def test_a_checkpoint_holds_the_terms_and_knows_its_list(lee, tmp_path, monkeypatch):
    settings = QUICK | {"checkpoint": tmp_path}
    first = SumModel(lee, terms=["west bank", "the first"], **settings)
    monkeypatch.delattr("sumparts.terms.capability.add_terms")
    assert_same_terms(SumModel(lee, terms={"the first", "west bank"}, **settings), first)
    with pytest.raises(ValueError, match="the listed terms was"):
        SumModel(lee, terms=["west bank"], **settings)


def test_a_list_is_tokenised_and_its_absent_terms_wait_for_an_update(tmp_path):
    texts = ["The Zorblax engine is in the West Bank today."] + ["It is in the West Bank."] * 30
    listed = {"West  Bank": "a place", "Zorblax Engine": "", "warp core": "", "bank": "", "qux": ""}
    with pytest.warns(UserWarning) as caught:
        model = SumModel(RawText.from_texts(texts), terms=listed, **QUICK)
    said = " ".join(str(warning.message) for warning in caught)
    assert "1 of the 3 listed terms, such as 'warp core'" in said and "such as 'qux'" in said
    assert terms_of(model) == ["west bank", "zorblax engine"]
    assert "zorblax" not in model.wv and model.terms["Zorblax engine"].any()
    model.save(tmp_path / "model")
    model = SumModel.load(tmp_path / "model")
    with pytest.warns(UserWarning, match="tokens"):
        model.train(RawText.from_texts(["The warp core is in the bank."]))
    assert "warp core" in model.terms


@pytest.mark.parametrize("terms", ["glossary.txt", "none", True, 3, [3], [[b"a", b"b"]]])
def test_what_is_no_list_of_terms_is_refused(terms):
    with pytest.raises(TypeError, match=r"terms|token"):
        SumModel(terms=terms)


def test_an_added_phrase_keeps_its_vector(small, lee):
    model = copy.deepcopy(small)
    model.add_words(["west bank"], lee)
    assert np.array_equal(model.terms["west bank"], model.wv["west bank"])
    assert len(model.terms) == len(small.terms) == len(model.terms.key_to_index)
    assert model.compositionality("west bank") == small.compositionality("west bank")


def test_a_model_from_an_older_file_has_none_even_after_an_update(lee):
    model = SumModel.load(DATA / "format-1-tuned.model", workers=1)
    model.train(lee, epochs=0)
    assert model.terms.index_to_key == model.wv.index_to_key
