"""Phrases as keys, the encoder at work, and gensim's real consumers."""

import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from conftest import LEE, SMALL, cosine, write_tokens
from gensim.corpora import Dictionary
from gensim.models import KeyedVectors, TranslationMatrix
from gensim.models.word2vec import LineSentence
from gensim.scripts.word2vec2tensor import word2vec2tensor
from gensim.similarities import SparseTermSimilarityMatrix, WordEmbeddingSimilarityIndex
from gensim.similarities.annoy import AnnoyIndexer
from gensim.test.utils import datapath
from numpy.testing import assert_allclose, assert_array_equal
from support.builders import vectors_of

from sumparts import PhraseVectors, RawText, SumModel
from sumparts.text import sources


def test_compose_is_the_plain_mean_and_gensim_keeps_its_meaning():
    wv = vectors_of({"a": [10, 0], "b": [0, 1], "a a": [7, 7]})
    for phrase in ("a b", ["a", "b"], ("b", "a"), " a\tb "):
        assert wv.compose(phrase).tolist() == [5, 0.5]
    assert wv["a b"].tolist() == [5, 0.5]
    assert wv["a a"].tolist() == [7, 7]  # a stored key wins
    assert wv.get_mean_vector(["a", "b"]).tolist() == [0.5, 0.5]
    assert wv[("a", "b")].shape == (2, 2)
    assert wv.most_similar([("b", -1.0)], topn=1)[0][0] == "a"
    assert wv[0].tolist() == [10, 0]


def test_a_phrase_of_keys_that_hold_spaces_works_as_a_query():
    wv = vectors_of({"in": [1, 0], "new york": [0, 1], "york": [5, 5]}, [["in", "new york"]])
    ((phrase, _),) = wv.most_similar_phrases("in")
    assert (phrase, wv[phrase].tolist()) == ("in new york", [0.5, 0.5])


def test_sif_weights():
    wv = vectors_of({"a": [1, 0], "b": [0, 1]})
    with pytest.warns(UserWarning, match="estimated from rank"):
        assert wv.compose("a b", "sif")[0] < wv.compose("a b", "sif")[1]
    wv.expandos["count"] = np.array([999, 1])
    assert_allclose(wv.compose("a b", "sif"), [0.001 / 2, 0.5 / 2], rtol=1e-5)


def test_counts_that_gensim_made_up_stay_unused_after_a_word_is_added():
    wv = vectors_of({f"w{row}": [1, row] for row in range(30)})
    wv.expandos["count"] = np.arange(30, 0, -1)
    wv.add_vectors(["new"], [[1, 1]])
    with pytest.warns(UserWarning, match="estimated from rank"):
        wv.compose("w0 w9", "sif")


def test_unknown_and_empty(model):
    for ask in (model.compose, model.__getitem__, model.most_similar, model.most_similar_phrases):
        with pytest.raises(KeyError, match="'zorblax'"):
            ask("the zorblax said")
        with pytest.raises(ValueError, match="empty"):
            ask(" ")
    assert_array_equal(model.compose("the zorblax", ignore_missing=True), model["the"])
    with pytest.raises(KeyError, match="zorblax"):
        model.compose("zorblax", ignore_missing=True)
    with pytest.raises(ValueError, match="weighting"):
        model.compose("the", "idf")
    assert [key in model for key in ("The Police", "the zorblax", "", None)] == [
        True,
        False,
        False,
        False,
    ]


@pytest.mark.parametrize("vector", [np.ones(7), np.full(100, np.nan)])
def test_bad_vectors(model, vector):
    for ask in (
        model.retrieve_words,
        model.decompose,
        model.most_similar_phrases,
        model.most_similar,
    ):
        with pytest.raises(ValueError, match=r"size 100|NaN"):
            ask(vector)


def test_queries_are_tokenised_as_the_corpus_was(model, small):
    assert_array_equal(model["In 1999"], model.compose(["in", "1999"]))
    assert model.most_similar("Police") == model.most_similar("police")
    assert "Police" not in small
    assert all(np.array_equal(model[" ".join(p)], model.compose(p)) for p in model.wv.phrases)


def test_a_phrase_works_wherever_a_key_does(model):
    wv, phrase, other = model.wv, "prime minister", "the united states"
    by_cosine = np.argsort(-cosine(wv.vectors, wv[phrase]))
    expected = [
        wv.index_to_key[row] for row in by_cosine if wv.index_to_key[row] not in phrase.split()
    ]
    assert [word for word, _ in wv.most_similar(phrase)] == expected[:10]
    assert [word for word, _ in wv.most_similar_cosmul(phrase)] == expected[:10]
    assert wv.rank(phrase, expected[4]) == 5
    assert wv.rank("police", other) == 1 + len(wv.closer_than("police", other)) > 1
    similarity = cosine(wv[phrase], wv[other])
    assert wv.similarity(phrase, other) == pytest.approx(similarity, abs=1e-6)
    assert wv.n_similarity([phrase], [other]) == pytest.approx(similarity, abs=1e-6)
    assert wv.distances(phrase, [other, "police"])[0] == pytest.approx(1 - similarity, abs=1e-6)
    assert wv.doesnt_match([phrase, "the prime minister", "test cricket"]) == "test cricket"
    assert wv.most_similar_to_given(phrase, [other, "foreign minister"]) == "foreign minister"


def test_compose_many(model, lee):
    sentences = [sentence[i : i + 9] for sentence in lee for i in range(0, len(sentence), 9)] + [
        [],
        ["zorblax"],
    ]
    means = model.compose_many(iter(sentences), "sif", ignore_missing=True, workers=3)
    assert len(means) == len(sentences) > 5_000
    for row in range(0, 5_000, 97):
        assert_array_equal(means[row], model.compose(sentences[row], "sif", ignore_missing=True))
    assert not means[-2:].any()
    assert model.compose_many([]).shape == (0, 100)


def test_phrase_search_and_retrieval(model):
    wv, query = model.wv, model["the prime minister"]
    cosines = cosine(wv.compose_many(wv.phrases), query)
    best = [" ".join(wv.phrases[row]) for row in np.argsort(-cosines)[:6]]
    assert [phrase for phrase, _ in wv.most_similar_phrases(query, 6)] == best
    assert [phrase for phrase, _ in wv.most_similar_phrases("The Prime Minister", 5)] == best[1:]
    assert_allclose(
        [c for _, c in wv.most_similar_phrases(query, 300)], np.sort(cosines)[::-1][:300], atol=1e-5
    )
    found = dict(wv.retrieve_words(query, 3))
    assert set(found) == {"the", "prime", "minister"}
    assert found["prime"] == pytest.approx(wv["prime"] @ query, rel=1e-5)


def test_caches_follow_the_vectors():
    wv = vectors_of({"a": [1, 0], "b": [0, 1], "c": [1, 1]}, ["a b", "a c"])
    assert wv.most_similar_phrases(np.array([1.0, 1.0]), 1)[0][0] == "a b"
    wv.add_vectors(["b", "d"], np.array([[0, -70], [7, 0]]), replace=True)
    assert wv.most_similar_phrases(np.array([1.0, 1.0]), 1)[0][0] == "a c"
    assert wv.most_similar("a", topn=1) == [("d", pytest.approx(1))]


def test_decompose(model):
    for phrase in [
        *model.wv.phrases[::40],
        ("police",),
        ["the", "police", "said", "the", "police", "were", "the", "police"],
    ]:
        for length in (None, len(phrase)):
            assert Counter(model.decompose(model.compose(phrase), length)) == Counter(phrase)
    noisy = model["the police said"] + np.random.default_rng(0).normal(0, 0.02, 100)
    assert (
        sorted(model.decompose(noisy))
        == sorted(model.decompose(noisy, 3))
        == ["police", "said", "the"]
    )


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_the_encoder_gives_back_a_trained_words_vector(lee, lee_file, monkeypatch, recipe):
    model = SumModel(lee, recipe=recipe, **SMALL)
    words = model.wv.index_to_key[::37]
    monkeypatch.setattr(sources, "BLOCK_BYTES", 700)  # windows cross the blocks
    for corpus in (iter(lee), LineSentence(lee_file)):
        assert_allclose(model.infer_vectors(words, corpus), model.wv[words], atol=5e-3)


def test_a_phrase_is_inferred_as_if_it_were_one_word(model, lee, tmp_path, monkeypatch):
    joined = [" ".join(sentence).replace("prime minister", "zorblax").split() for sentence in lee]
    renamed = [
        " ".join(sentence).replace("prime minister", "new zorblax").split() for sentence in lee
    ]
    monkeypatch.setattr(sources, "BLOCK_BYTES", 90)
    from_file = model.infer_vectors(
        ["police", "New Zorblax"], LineSentence(write_tokens(tmp_path / "t", renamed[:120]))
    )
    assert_array_equal(from_file[1], model.infer_vector(["new", "zorblax"], renamed[:120]))
    # A window skips the unknown word, and not the known ones, where two occurrences are close.
    assert (
        cosine(model.infer_vector("zorblax", joined), model.infer_vector("prime minister", lee))
        > 0.99
    )


def test_a_word_seen_once_draws_on_its_whole_sentence_and_no_other(model):
    plain = ["zorblax", *["the"] * 12]
    alone, beside, far = (
        model.infer_vector("zorblax", text)
        for text in ([plain], [["cricket"], plain, ["cricket"]], [[*plain, "cricket"]])
    )
    assert_array_equal(alone, beside)
    assert cosine(far, model["cricket"]) > cosine(alone, model["cricket"]) + 0.3


def test_add_words(own_model, model, lee, tmp_path):
    text = [["zorblax" if word == "israeli" else word for word in sentence] for sentence in lee]
    with pytest.raises(KeyError, match="'glorp' never occurs"):
        own_model.add_words(["zorblax", "glorp"], text)
    assert own_model.wv.index_to_key == model.wv.index_to_key

    own_model.most_similar("police")
    with pytest.warns(UserWarning, match="already trained.*police"):
        own_model.add_words(["zorblax", "Prime Minister", "police"], text)
    assert own_model.most_similar("zorblax", topn=1)[0] == ("israeli", pytest.approx(1, abs=0.05))
    assert_array_equal(own_model["Prime Minister"], own_model.infer_vector("prime minister", text))
    own_model.save(tmp_path / "m")
    loaded = SumModel.load(tmp_path / "m", mmap="r")
    loaded.train(RawText(datapath("lee.cor"), "latin-1"))
    assert_array_equal(loaded["zorblax"], own_model["zorblax"])


@pytest.mark.parametrize("binary", [False, True])
def test_word2vec_files(own_model, tmp_path, binary):
    own_model.add_words(["prime minister"], RawText(LEE))
    own_model.wv.save_word2vec_format(tmp_path / "v.gz", binary=binary)
    loaded = KeyedVectors.load_word2vec_format(tmp_path / "v.gz", binary=binary)
    assert len(loaded) == len(own_model.wv)
    assert_allclose(loaded[["police", "prime_minister"]], own_model[["police", "prime minister"]])


@pytest.mark.parametrize("key", ["a\nb", "\n"])
def test_unreadable_keys_are_refused_before_writing(tmp_path, key):
    (path := tmp_path / "v").write_text("old")
    with pytest.raises(ValueError, match="can't be read back"):
        vectors_of({"a": [1], key: [2]}).save_word2vec_format(path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_joined_phrase_may_not_spell_a_word():
    wv = vectors_of({"a": [1], "b": [3], "a_b": [9]}, ["a b", "b a"])
    with pytest.raises(ValueError, match="a_b"):
        wv.to_keyedvectors(phrases=True)
    plain = wv.to_keyedvectors(phrases=True, delimiter="~")
    assert type(plain) is KeyedVectors and plain["a~b"] == 2


def test_exported_vectors_load_without_sumparts(model, tmp_path):
    model.wv.to_keyedvectors(phrases=True).save(str(tmp_path / "v.kv"))
    code = (
        "import sys; sys.modules['sumparts'] = None; from gensim.models import KeyedVectors;"
        "print(KeyedVectors.load(sys.argv[1]).most_similar('prime_minister')[0][1])"
    )
    assert float(subprocess.check_output([sys.executable, "-c", code, tmp_path / "v.kv"])) > 0.7
    model.wv.save(tmp_path / "own.kv")
    assert_array_equal(PhraseVectors.load(tmp_path / "own.kv")["In 1999"], model["in 1999"])


def test_soft_cosine_and_word_movers_distance(model):
    query, near, far = ["israeli", "troops"], ["palestinian", "forces"], ["cricket", "match"]
    dictionary = Dictionary([query, near, far])
    matrix = SparseTermSimilarityMatrix(WordEmbeddingSimilarityIndex(model.wv), dictionary)
    soft = [
        matrix.inner_product(dictionary.doc2bow(query), dictionary.doc2bow(d)) for d in (near, far)
    ]
    assert soft[0] > soft[1]
    assert model.wv.wmdistance(query, near) < model.wv.wmdistance(query, far)
    assert model.wv.wmdistance(["israeli troops"], ["palestinian forces"]) < 2


def test_annoy(model):
    indexer = AnnoyIndexer(model.wv, 30)
    assert model.wv.most_similar([model["police"]], topn=1, indexer=indexer)[0][0] == "police"
    assert (
        not {"prime", "minister"}
        & dict(model.most_similar("prime minister", indexer=indexer)).keys()
    )


def test_translation_matrix(model, lee):
    other, words = SumModel(lee, seed=9), model.wv.index_to_key
    matrix = TranslationMatrix(model.wv, other.wv, [(word, word) for word in words[::2]])
    found = matrix.translate(words[1:100:2], topn=1)
    assert np.mean([word == best for word, (best,) in found.items()]) > 0.9


def test_word2vec2tensor(model, tmp_path):
    model.wv.save_word2vec_format(tmp_path / "v.txt")
    word2vec2tensor(str(tmp_path / "v.txt"), str(tmp_path / "out"))
    assert (tmp_path / "out_metadata.tsv").read_text("utf-8").split() == model.wv.index_to_key
    assert_allclose(np.loadtxt(tmp_path / "out_tensor.tsv"), model.wv.vectors, atol=1e-6)
