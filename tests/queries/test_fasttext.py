import numpy as np
import pytest
from conftest import SMALL, cosine
from gensim.models.fasttext import load_facebook_vectors
from numpy.testing import assert_allclose
from support.builders import vectors_of

from sumparts import SumModel
from sumparts.queries.fasttext import save_fasttext

UNKNOWN = ["goverment", "firefighting", "naïveté", "語", "q"]


def in_gensim(path):
    return load_facebook_vectors(str(path)).get_vector


def in_fasttext(path):
    return pytest.importorskip("fasttext").load_model(str(path)).get_word_vector


@pytest.fixture(scope="module", params=[{}, {"min_n": 1, "max_n": 4, "bucket": 5_000}])
def exported(request, lee, tmp_path_factory):
    wv = SumModel(lee, subwords=True, **SMALL, **request.param).wv
    wv.add_vectors(["new york", "größe", 70_007], wv.vectors[:3])
    wv.set_vecattr("größe", "count", 10**6)
    save_fasttext(wv, path := tmp_path_factory.mktemp("fasttext") / "lee.bin")
    return wv, path


@pytest.mark.parametrize("load", [in_gensim, in_fasttext])
def test_other_programs_give_our_vectors(exported, load):
    wv, vector_of = exported[0], load(exported[1])
    known = [vector_of(str(key).replace(" ", "_")) for key in wv.index_to_key]
    assert_allclose(known, wv.vectors, atol=1e-4)
    unknown = np.array([vector_of(word) for word in UNKNOWN])
    assert cosine(unknown, wv.spelling.ngram_vectors(UNKNOWN)).min() > 0.9999


@pytest.mark.filterwarnings("ignore:Spelling says little")
def test_vectors_with_no_counts_or_spelling_model(tmp_path):
    wv = vectors_of({"river": [1, 0], "mountain": [0, 1]})
    save_fasttext(wv, tmp_path / "v.bin")
    vector_of = in_gensim(tmp_path / "v.bin")
    assert_allclose([vector_of("river"), vector_of("mountain")], wv.vectors, atol=1e-5)
    assert vector_of("riverbank").argmax() == 0
    with pytest.raises(ValueError, match="read back"):
        save_fasttext(vectors_of({"a\0": [1]}), tmp_path / "nul.bin")
    assert not (tmp_path / "nul.bin").exists()
