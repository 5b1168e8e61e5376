import numpy as np
import pytest
from gensim.models import KeyedVectors
from support.builders import normal

from sumparts import PhraseVectors


@pytest.fixture(scope="module")
def plain():
    kv = KeyedVectors(20)
    lengths = 1 + np.arange(2_500)[:, None] % 7
    kv.add_vectors([f"w{n}" for n in range(2_500)], normal(0, 2_500, 20) * lengths)
    return kv


def assert_same(found, expected):
    assert [key for key, _ in found] == [key for key, _ in expected]
    assert [cosine for _, cosine in found] == pytest.approx([c for _, c in expected], abs=1e-5)


@pytest.mark.parametrize(
    ("topn", "restrict_vocab", "workers"), [(7, None, 1), (3, 1_100, 5), (9, 4, 2), (300, 400, 1)]
)
def test_it_answers_as_gensim_does(plain, topn, restrict_vocab, workers):
    wv = PhraseVectors.from_keyedvectors(plain)
    queries = ["w1", 2, plain["w3"], ["w4", "w5"], [("w6", 2), ("w7", -1), plain["w8"]]]
    found = wv.most_similar_many(iter(queries), topn, restrict_vocab, workers)
    for query, own in zip(queries, found, strict=True):
        assert_same(own, plain.most_similar(query, topn=topn, restrict_vocab=restrict_vocab))
        assert_same(wv.most_similar(query, topn=topn), plain.most_similar(query, topn=topn))


def test_phrases_arrays_and_zero_rows(plain):
    wv = PhraseVectors.from_keyedvectors(plain)
    assert_same(wv.most_similar_many(["w1 w2"])[0], wv.most_similar("w1 w2"))
    wv["w0"] = np.zeros(20)
    found = wv.most_similar_many(plain.vectors[1:300], topn=1)
    assert [own[0][0] for own in found] == plain.index_to_key[1:300]
    assert wv.most_similar_many([]) == [] and wv.most_similar_many(["w1"], 0) == [[]]


@pytest.mark.parametrize(
    ("queries", "error", "message"),
    [
        ("w1", TypeError, "list of queries"),
        (np.ones(20), TypeError, "list of queries"),
        (["w1", "absent"], KeyError, "absent"),
        (np.ones((2, 3)), ValueError, "size 20"),
        ([np.full(20, np.nan)], ValueError, "NaN"),
    ],
)
def test_bad_queries(plain, queries, error, message):
    with pytest.raises(error, match=message):
        PhraseVectors.from_keyedvectors(plain).most_similar_many(queries)
