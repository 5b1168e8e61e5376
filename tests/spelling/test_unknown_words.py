import copy
import io
import pickle

import numpy as np
import pytest
from conftest import DATA, SMALL, TINY_TEXT, cosine
from gensim.test.utils import common_texts
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import twins_spelling as twins
from support.builders import normal, vectors_of

from sumparts import PhraseVectors, SumModel
from sumparts.spelling.near_spellings import NearSpellings

pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase|ignores)")


@pytest.fixture(scope="module")
def spelled(lee):
    return SumModel(lee, subwords=True, unknown_words="spell", **SMALL)


@given(st.lists(st.text("ab!語", max_size=8), max_size=12), st.text("ab!語", max_size=8))
def test_near_spellings_match_their_twin(keys, word):
    most = (len(word) >= 3) + (len(word) >= 6)
    edits = {row: twins.edits_between(word, key) for row, key in enumerate(keys) if key and most}
    found = dict(zip(*NearSpellings([*keys, 7]).find(word), strict=True))
    assert found == {row: count for row, count in edits.items() if count <= most}


def test_the_error_suggests_near_spellings(small):
    for query, meant in [("goverment", "government"), ("the plice", "police"), ("THE", "the")]:
        with pytest.raises(KeyError, match=f"Did you mean '{meant}'.*unknown_words"):
            small.wv[query]
    with pytest.raises(ValueError, match="'error' or 'spell', not 'guess'"):
        SumModel(unknown_words="guess")


def test_an_unknown_word_works_wherever_a_key_does(spelled):
    wv, typo = spelled.wv, "goverment"
    assert typo in wv and "the \ud800 語" in wv and 10**9 not in wv
    assert typo not in wv.key_to_index and not wv.has_index_for(typo)
    assert wv.most_similar(typo)[0][0] == wv.most_similar_cosmul(typo)[0][0] == "government"
    assert wv.rank(typo, "government") == 1
    assert wv.doesnt_match([typo, "government", "criket"]) == "criket"
    assert wv.most_similar_phrases(f"the {typo}")[0][0] == "the government"
    assert_allclose(wv[f"the {typo}"], (wv["the"] + wv[typo]) / 2, atol=1e-6)
    assert np.linalg.norm(wv["語" * 100_000]) == pytest.approx(np.linalg.norm(wv[typo]))
    the = 1e-3 / (1e-3 + wv.get_vecattr("the", "count") / wv.expandos["count"].sum())
    means = wv.compose_many([["the", typo, -5], [typo], [-5]], "sif", ignore_missing=True)
    assert_allclose(means, [(the * wv["the"] + wv[typo]) / 2, wv[typo], 0 * means[0]], atol=1e-6)
    with pytest.raises(KeyError, match="-5"):
        wv.compose([typo, -5])


def test_every_kind_of_copy_spells_alike(spelled):
    spelled.save(file := io.BytesIO())
    copies = [SumModel.load(io.BytesIO(file.getvalue())).wv, copy.deepcopy(spelled).wv]
    copies += [PhraseVectors.from_keyedvectors(spelled.wv), pickle.loads(pickle.dumps(spelled.wv))]
    for wv in copies:
        assert_array_equal(wv["firefighting"], spelled.wv["firefighting"])
    assert b"sumparts.learning" not in pickle.dumps(spelled.wv)


@pytest.mark.parametrize("columns", [24, 10])
def test_spelling_follows_vectors_that_were_transformed(spelled, columns):
    wv = copy.copy(spelled.wv)
    before, turn = wv["xxpalestinianxx"], np.linalg.qr(normal(0, 24, 24))[0][:, :columns]
    wv.vectors, wv.vector_size = wv.vectors @ turn, columns
    assert cosine(wv["xxpalestinianxx"], before @ turn) > 0.8


def test_spelling_that_means_nothing_is_said_to():
    wv = vectors_of({f"id{row}": vector for row, vector in enumerate(normal(0, 300, 8))})
    before, wv.unknown_words = wv.vectors.copy(), "spell"
    with pytest.warns(UserWarning, match="Spelling says little"):
        assert wv["id9999"].any()
    assert_array_equal(wv.vectors, before)


@pytest.mark.parametrize(
    "settings", [{}, {"min_n": 2, "max_n": 4, "bucket": 500, "word_ngrams": 1}, {"max_n": 0}]
)
def test_a_fasttext_script(settings):
    model = SumModel(vector_size=8, min_count=1, sg=1, unknown_words="spell", **settings)
    for _ in range(2):  # starting afresh keeps the choice
        model.build_vocab(corpus_iterable=common_texts)
        model.train(corpus_iterable=common_texts, total_examples=len(common_texts), epochs=2)
    wv = model.wv
    assert wv.most_similar("computers")[0][0] == "computer"
    assert wv.min_n == settings.get("min_n", 3)
    assert wv.vectors_ngrams.shape == (wv.bucket, 8)
    assert_allclose(wv.get_sentence_vector(["humane"]), wv.get_vector("humane", True), atol=1e-6)


def test_subwords_can_be_forced_either_way(spelled, lee):
    plain = SumModel(lee, subwords=False, **SMALL)
    assert plain.wv.spelling is None
    assert spelled.similarity("attack", "attacked") > plain.similarity("attack", "attacked")
    with pytest.warns(UserWarning, match="subwords=True has no effect"):
        SumModel([[1, 2, 3]] * 5, subwords=True, **SMALL)


def test_an_older_model_keeps_subwords_off():
    model = SumModel.load(DATA / "format-1-tuned.model")
    model.train(TINY_TEXT[:5])
    assert (model.subwords, model.wv.spelling, SumModel().subwords) == (False, None, "auto")


def test_inference_uses_the_spelling(spelled, lee):
    words = spelled.wv.index_to_key[::37]
    assert_allclose(spelled.infer_vectors(words, lee), spelled.wv[words], atol=5e-3)
    near, far = (
        cosine(spelled.infer_vector(word, [["the", word, "said"]]), spelled.wv["palestinian"])
        for word in ("palestinianism", "zorblax")
    )
    assert near > far + 0.1


def test_an_update_keeps_old_words_close(spelled, lee):
    model = copy.deepcopy(spelled)
    model.train([sentence[::-1] for sentence in lee[:10]], retrain=True)
    assert cosine(model.wv[spelled.wv.index_to_key], spelled.wv.vectors).mean() > 0.88  # as without
    assert model.wv.spelling is not spelled.wv.spelling
