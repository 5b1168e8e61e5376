"""gensim's pickles are read without running what they name, and ours are read by gensim."""

import os
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import common_texts

from sumparts import DocumentModel, PhraseVectors, SumModel
from sumparts.queries.storable import StorableVectors
from sumparts.storage.vector_files import vectors_at
from sumparts.terms.vectors import TermVectors

SMALL = {"vector_size": 4, "min_count": 1, "workers": 1}
DATA = Path(__file__).parents[1] / "data"


class MakesAFolder:
    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return os.mkdir, (self.path,)


@pytest.fixture
def wv():
    wv = PhraseVectors(2)
    wv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
    return wv


@pytest.mark.parametrize("name", ["a.model", "a.gz", "a.w2v"])
@pytest.mark.parametrize(
    "options", [{}, {"sep_limit": 1}, {"pickle_protocol": 2}, {"pickle_protocol": 5}]
)
def test_every_gensim_model_gives_its_words(tmp_path, name, options):
    tagged = [TaggedDocument(words, [row]) for row, words in enumerate(common_texts)]
    models = Word2Vec(common_texts, **SMALL), Doc2Vec(tagged, **SMALL)
    for model in (*models, FastText(common_texts, bucket=50, **SMALL)):
        for saved in (model, model.wv):
            saved.save(str(tmp_path / name), **options)
            found = vectors_at(tmp_path / name)
            assert found.index_to_key == model.wv.index_to_key
            assert np.allclose(found.vectors, model.wv.vectors, atol=1e-7)
    assert np.allclose(found["computers"], model.wv["computers"])


@pytest.mark.parametrize(
    "load", [vectors_at, PhraseVectors.load, lambda path: SumModel(pretrained=path)]
)
def test_a_pickle_that_names_other_code_is_refused_unrun(tmp_path, wv, load):
    wv.note = MakesAFolder(tmp_path / "ran")
    for value in (wv, wv.note):
        (tmp_path / "v.kv").write_bytes(pickle.dumps(value))
        with pytest.raises(ValueError, match=r"would run \w+\.mkdir"):
            load(tmp_path / "v.kv")
    assert not (tmp_path / "ran").exists()


def test_side_files_run_nothing_either(tmp_path, wv):
    vars(wv)["__scipys"] = ["extra"]
    (tmp_path / "v.kv").write_bytes(pickle.dumps(wv))
    (tmp_path / "v.kv.extra.npy").write_bytes(pickle.dumps(MakesAFolder(tmp_path / "ran")))
    assert PhraseVectors.load(tmp_path / "v.kv").index_to_key == ["red", "wine"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("name", ["v.kv", "v.kv.gz"])
def test_gensim_reads_our_files_which_hold_no_path(tmp_path, wv, name):
    wv.add_lifecycle_event("loaded", fname=str(tmp_path))
    wv.save(path := str(tmp_path / name), sep_limit=1)
    assert len(os.listdir(tmp_path)) == 2
    for loaded in (KeyedVectors.load(path), PhraseVectors.load(path)):
        assert loaded["red wine"].tolist() == [0.5, 0.5]
    for saved in (wv, wv.to_keyedvectors()):
        saved.save(str(tmp_path / "plain"))
        assert tmp_path.name.encode() not in (tmp_path / "plain").read_bytes()


def test_every_cut_of_a_pickle_is_refused(tmp_path, wv):
    content = pickle.dumps(wv)
    for length in range(1, len(content), 7):
        (tmp_path / "v.kv").write_bytes(content[:length])
        with pytest.raises(ValueError, match=r"v\.kv"):
            PhraseVectors.load(tmp_path / "v.kv")


def test_a_zip_must_hold_one_file(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "v.zip", "w") as archive:
        archive.writestr("v.vec", "\ufeff2 1\n\ufeffthe 1.0\nthe 2.0\n")
        archive.writestr("__MACOSX/._v.vec", "")
    assert vectors_at(path).index_to_key == ["\ufeffthe", "the"]
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("w.vec", "")
    with pytest.raises(ValueError, match=r"2 files: v\.vec, w\.vec"):
        vectors_at(path)


def test_the_words_of_an_old_document_model():
    path = DATA / "documents-1.model"
    assert np.array_equal(vectors_at(path).vectors, DocumentModel.load(path).wv.vectors)


def test_each_class_of_vectors_comes_back_as_itself(tmp_path, wv):
    docs = DocumentModel(["a red wine", "a white wine"] * 5, vector_size=8, epochs=0)
    for saved in (wv, TermVectors.from_keyedvectors(wv), docs.dv):
        saved.save(tmp_path / "v.kv", sep_limit=1)
        loaded = StorableVectors.load(tmp_path / "v.kv", mmap="r")
        assert (type(loaded), loaded.index_to_key) == (type(saved), saved.index_to_key)
        assert np.array_equal(loaded.vectors, saved.vectors)
