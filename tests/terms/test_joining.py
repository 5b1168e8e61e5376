import copy
import pickle

import numpy as np
import pytest

from sumparts import RawText, SumModel
from sumparts.terms import vectors

pytestmark = pytest.mark.filterwarnings("ignore:The vectors mean little")

TERMS = ["new york", "new york times", "york times square", "世界 纪录"]
TEXT = "The New York Times Square is in New York , 打破 世界 纪录 了"


@pytest.fixture
def tiny():
    text = RawText.from_texts([TEXT] * 5)
    return SumModel(text, terms=TERMS, vector_size=4, epochs=0, workers=1)


def test_the_first_and_then_the_longest_term_is_joined(tiny):
    joined = "The New_York_Times Square is in New_York , 打破 世界纪录 了"
    assert tiny.join_terms(TEXT.split()) == tiny.join_terms(iter(TEXT.split())) == joined.split()
    assert tiny.join_terms(TEXT) == joined.lower().split()
    assert tiny.join_terms(["york", "times", "square", 7], " ") == ["york times square", 7]
    assert tiny.join_terms([]) == [] and tiny.join_terms(["new"]) == ["new"]


def test_a_corpus_is_joined_each_time_that_it_is_read(tiny):
    corpus, expected = [[], ["in", "new", "york"]], [[], ["in", "new_york"]]
    joined = tiny.join_terms(corpus)
    assert list(joined) == list(joined) == list(pickle.loads(pickle.dumps(joined))) == expected
    assert len(joined) == 2 and joined[1] == expected[1]
    assert list(tiny.join_terms(iter(corpus))) == expected
    assert list(tiny.join_terms(RawText.from_texts(iter(["In New York"])))) == expected[1:]
    with pytest.raises(TypeError, match="list of tokens"):
        list(tiny.join_terms([["a"], "new york"]))


def test_without_terms_nothing_is_joined():
    model = SumModel([TEXT.split()] * 5, terms=None, vector_size=4, epochs=0, workers=1)
    assert model.join_terms(TEXT.split()) == TEXT.split()


def test_a_term_of_an_unspaced_script_has_no_spaces(tiny):
    for terms in tiny.terms, pickle.loads(pickle.dumps(tiny.terms)):
        assert "世界纪录" in terms.index_to_key and "世界 纪录" in terms
        assert np.array_equal(terms["世界 纪录"], terms["世界纪录"])
        assert not {"世界", "纪录"} & set(dict(terms.most_similar("世界纪录", topn=99)))
    assert tiny.similarity("世界纪录", "new") == pytest.approx(terms.similarity("世界纪录", "new"))


def test_a_lookup_makes_no_pass_over_the_vectors(tiny, monkeypatch):
    expected = {key: tiny.terms[key] for key in ("new", "New York")}
    monkeypatch.delattr(vectors, "fingerprint")
    for key, vector in expected.items():
        assert key in tiny.terms and np.array_equal(tiny.terms[key], vector)


@pytest.mark.parametrize(
    "read",
    [
        lambda terms: terms["is"],
        lambda terms: terms.vectors[terms.get_index("is")],
        lambda terms: terms.get_mean_vector(["is"], pre_normalize=False),
        lambda terms: copy.deepcopy(terms)["is"],
        lambda terms: pickle.loads(pickle.dumps(terms))["is"],
    ],
)
def test_an_edit_of_a_word_in_place_is_seen(tiny, read):
    assert read(tiny.terms).any()
    tiny.wv.vectors[tiny.wv.get_index("is")] = 3
    assert read(tiny.terms).tolist() == [3] * 4
