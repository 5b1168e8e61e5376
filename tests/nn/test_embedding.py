import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from gensim.models import FastText, KeyedVectors
from support.made_up import WV

from sumparts.nn import Embedding
from sumparts.queries.unknown_words import spelled_vectors


def test_ids_are_padded_and_give_the_vectors():
    embedding = Embedding.from_vectors(WV)
    ids = embedding.ids(["Good film", ["zorblax"], [], ["good-bad"]])
    assert ids.tolist() == [[2, 5], [1, 0], [0, 0], [20, 0]]
    vectors = embedding(ids).detach().numpy()
    assert np.array_equal(vectors[0], WV[["good", "film"]]) and not vectors[1:3].any()
    assert np.allclose(vectors[3, 0], (WV["good"] + WV["bad"]) / 2)
    assert embedding(embedding.ids([])).shape == (0, 0, 12)
    with pytest.raises(IndexError, match="this Embedding"):
        Embedding.from_vectors(WV)(ids)


def test_training_changes_a_copy_unless_it_is_frozen():
    before, embedding = WV.vectors.copy(), Embedding.from_vectors(WV)
    embedding(embedding.ids(["good film", "bad"])).sum().backward()
    torch.optim.SGD(embedding.parameters(), 1).step()
    assert np.allclose(embedding.weight[2].detach(), WV["good"] - 1)
    assert np.array_equal(WV.vectors, before) and not embedding.weight[0].any()
    assert not Embedding.from_vectors(WV, freeze=True).weight.requires_grad


def test_unknown_words_get_their_spellings_vector(small, lee):
    fasttext = FastText(lee[:20], vector_size=8, bucket=500, epochs=1, workers=1).wv
    ours = spelled_vectors(small.wv, ["governmentt"])[0]
    for wv, expected in ((small.wv, ours), (fasttext, fasttext["governmentt"])):
        embedding = Embedding.from_vectors(wv)
        found = embedding(embedding.ids([["governmentt"]]))[0, 0].detach()
        assert expected.any() and np.allclose(found, expected, atol=1e-4)


def test_keys_may_be_integers():
    wv = KeyedVectors(2)
    wv.add_vectors([7, 0], [[1, 0], [0, 1]])
    assert Embedding.from_vectors(wv).ids([[0, 7, 1]]).tolist() == [[3, 2, 1]]


def test_what_is_refused():
    with pytest.raises(TypeError, match="not one string"):
        Embedding.from_vectors(WV).ids("good film")
    with pytest.raises(TypeError, match="Expected KeyedVectors"):
        Embedding.from_vectors("vectors.txt")
    with pytest.raises(ValueError, match="no word vectors"):
        Embedding.from_vectors(KeyedVectors(3))
