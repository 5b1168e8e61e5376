"""What release 0.2 pickled or saved. These files must never be written again."""

import json
import pickle
import subprocess
import sys

import pytest
from conftest import DATA, TINY_TEXT
from numpy.testing import assert_allclose
from test_common import KINDS, MORE

from sumparts import PhraseVectors, SumModel

FOLDER = DATA / "release-0.2"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
QUERY = "The OLD dog"
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase|too few)")


def unpickled(name):
    return pickle.loads((FOLDER / f"{name}.pickle").read_bytes())


def test_words_keep_their_vectors_and_their_tokeniser():
    for wv in (
        unpickled("vectors"),
        PhraseVectors.load(FOLDER / "vectors.kv"),
        unpickled("model").wv,
    ):
        assert (wv.index_to_key, wv.vectors.tolist()) == (ANSWERS["keys"], ANSWERS["vectors"])
        assert_allclose(wv[QUERY], ANSWERS["query"], atol=1e-6)
        assert wv.tokens(
            "well-known 3.5",
        ) == ["well", "-", "known", "NUMBER", ".", "NUMBER"]


def test_terms_keep_their_vectors():
    saved = PhraseVectors.load(FOLDER / "terms.kv")
    for terms in (unpickled("terms"), saved, unpickled("model").terms):
        assert terms.index_to_key == ANSWERS["term keys"]
        assert terms["old dog"].tolist() == ANSWERS["term"]
        assert "dog old" not in terms


def test_a_model_infers_as_it_did_and_can_be_updated():
    model = unpickled("model")
    assert_allclose(model.infer_vector("old dog", TINY_TEXT), ANSWERS["inferred"], atol=1e-4)
    before = model.terms.get_vecattr("old dog", "count")
    model.train([["the", "old", "dog", "barked"]] * 3)
    assert "barked" in model.wv
    assert model.terms.get_vecattr("old dog", "count") == before + 3


def test_a_model_with_pretrained_vectors_keeps_them():
    model = SumModel.load(FOLDER / "pretrained.model")
    assert model.wv["dog"].tolist() == ANSWERS["pretrained"]
    model.train([["the", "old", "dog", "barked"]] * 3)
    assert "(pretrained)" in [share["context"] for share in model.explain("dog", "cat")]


def test_items_are_recommended_as_they_were_and_can_be_updated():
    model = unpickled("items")
    assert dict(model.recommend(["i1", "i2"], topn=3)) == pytest.approx(
        dict(ANSWERS["recommended"]), abs=1e-4
    )
    model.train([["i1", "new"]] * 5)
    assert "new" in model.wv


def test_baskets_are_completed_as_they_were_and_can_be_updated():
    model = SumModel.load(FOLDER / "baskets.model")
    found = dict(model.recommend(["a0", "a1"], topn=3))
    assert found == pytest.approx(dict(ANSWERS["baskets"]), abs=1e-4)
    model.train([["a0", "a1", "new"]] * 5)
    assert model.wv["new"].any()


def test_a_model_without_its_counts_spells_unknown_words_as_it_did():
    wv = SumModel.load(FOLDER / "served.model").wv
    assert_allclose(wv["The OLD doggy 3.5"], ANSWERS["served"], atol=1e-5)


def test_a_model_that_has_only_counted_trains_without_its_text():
    (model := SumModel.load(FOLDER / "counted.model")).train()
    assert model.wv.index_to_key == ANSWERS["counted"]
    assert len(model.history) == 2 and model.wv.vectors.any(axis=1).all()


def test_corpora_are_read_as_they_were(monkeypatch):
    monkeypatch.chdir(FOLDER)
    assert list(unpickled("rawtext"))[-1] == ANSWERS["rawtext"]
    assert list(unpickled("sessions")) == ANSWERS["sessions"]


def test_documents_answer_as_they_did_and_can_be_added_to():
    model = unpickled("documents")
    saved = type(model.dv).load(FOLDER / "document-vectors.kv")
    for dv in (model.dv, saved, unpickled("document-vectors")):
        assert dv.vectors.tolist() == ANSWERS["document vectors"]
    assert_allclose(model.infer_vector(QUERY), ANSWERS["inferred document"], atol=1e-5)
    model.add_documents(["the red dog"])
    assert len(model.dv) == len(saved) + 1


@pytest.mark.parametrize("name", ["sum-vectorizer", "document-vectorizer"])
def test_a_fitted_vectorizer_transforms_as_it_did(name):
    assert_allclose(unpickled(name).transform([QUERY]), ANSWERS[name], atol=1e-5)


@pytest.mark.parametrize("name", ["tagger", "translator", "sentiment"])
def test_a_neural_model_predicts_as_it_did(name):
    pytest.importorskip("torch")
    found = [unpickled(name).predict(word) for word in ("old", "dog")]
    assert json.loads(json.dumps(found)) == ANSWERS[name]


@pytest.mark.parametrize("name", ["tagger", "translator", "sentiment"])
def test_a_neural_model_can_be_fitted_again(name):
    pytest.importorskip("torch")
    kind, model = KINDS[name], unpickled(name)
    for old in (model, type(model).load(DATA / f"nn-1-{name}.safetensors")):
        before = kind.answer(old).tobytes()
        kind.change(old, MORE[:9])
        assert kind.answer(old).tobytes() != before


def test_an_embedding_gives_what_it_did():
    pytest.importorskip("torch")
    embedding = unpickled("embedding")
    found = embedding(embedding.ids([f"{QUERY} doggy"]))
    assert_allclose(found.tolist(), ANSWERS["embedding"], atol=1e-5)


@pytest.mark.parametrize("name", ["terms", "sessions"])
def test_a_class_that_has_moved_opens_in_a_process_that_has_imported_nothing(name):
    script = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
    assert subprocess.run([sys.executable, "-c", script, FOLDER / f"{name}.pickle"]).returncode == 0
