"""A document model keeps what it was given, and takes no document twice."""

import copy
from pathlib import Path

import pytest
from conftest import LEE
from gensim.models.doc2vec import TaggedDocument
from numpy.testing import assert_array_equal

from sumparts import DocumentModel

pytestmark = pytest.mark.filterwarnings("ignore:The documents have only")
STORIES = Path(LEE).read_text("utf-8").splitlines()
QUICK = {"vector_size": 16, "epochs": 0, "workers": 1}


def test_an_earlier_day_before_a_larger_new_one_is_known():
    docs = DocumentModel(STORIES[:50], **QUICK)
    docs.train(STORIES[35:90])
    assert len(docs.dv) == 90


def test_a_second_vocabulary_must_have_the_same_documents():
    docs = DocumentModel(STORIES[:9], **QUICK)
    with pytest.raises(RuntimeError, match="would drop the documents"):
        docs.build_vocab(STORIES[9:20])
    assert docs.most_similar(STORIES[3], topn=1)[0][0] == 3
    docs.build_vocab(STORIES[:12])
    assert len(docs.dv) == 12


def test_your_own_attributes_are_saved(tmp_path):
    docs = DocumentModel(STORIES[:3], **QUICK)
    docs.source, docs.connection = ["news"], object()
    docs.dv.set_vecattr(1, "year", 2001)
    docs.dv.set_vecattr(1, "title", "Kashmir")
    with pytest.raises(ValueError, match="connection"):
        docs.save(tmp_path / "docs")
    docs.save(tmp_path / "docs", ignore=["connection"])
    loaded = DocumentModel.load(tmp_path / "docs", temp_dir=tmp_path)
    for again in (loaded, copy.copy(loaded), copy.deepcopy(loaded)):
        assert (again.source, again.temp_dir) == (["news"], tmp_path)
        assert [again.dv.get_vecattr(1, name) for name in ("year", "title")] == [2001, "Kashmir"]


def test_a_number_finds_the_id_that_a_file_gave_as_text():
    docs = DocumentModel(STORIES[:3], tags=["2", "0", "1"], **QUICK)
    assert_array_equal(docs.dv[0], docs.dv.vectors[1])


@pytest.mark.parametrize("earlier", [slice(20), slice(10, 30), slice(5, 25)])
def test_a_label_that_comes_with_its_earlier_documents_has_each_once(earlier):
    labelled = [TaggedDocument(story, ["ab"[n % 2]]) for n, story in enumerate(STORIES[:30])]
    docs = DocumentModel(labelled[earlier], **QUICK)
    docs.train(labelled)
    assert docs.dv.get_vecattr("a", "doc_count") == 15
    mean = docs.encode(STORIES[:30:2]).mean(axis=0)
    assert docs.dv["a"] @ mean == pytest.approx((mean @ mean) ** 0.5)
