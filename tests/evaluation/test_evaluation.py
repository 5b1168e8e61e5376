from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath
from scipy.stats import spearmanr
from support.builders import vectors_of

from sumparts import evaluation
from sumparts.text.tokenizer import Tokenizer


@pytest.fixture(scope="module")
def plain(model):
    """gensim takes NUMBER for the word number, and we don't, so it is left out."""
    return model.wv.vectors_for_all([key for key in model.wv.index_to_key if key.islower()])


@pytest.mark.parametrize("name", ["wordsim353.tsv", "simlex999.txt"])
def test_word_similarity_agrees_with_gensim(plain, model, name):
    _, expected, unknown = plain.evaluate_word_pairs(datapath(name))
    for kv in (plain, model.wv, model):
        score = evaluation.word_similarity(kv, Path(datapath(name)))
        assert (score.value, score.coverage) == pytest.approx((expected[0], 1 - unknown / 100))
    assert score.interval[0] < score.value < score.interval[1]
    assert model.wv.evaluate_word_pairs(datapath(name))[2] == unknown
    assert "police" in model.wv.key_to_index


@pytest.mark.parametrize("limit", [1_200, 30_000])
def test_analogies_agree_with_gensim(plain, model, limit):
    path = datapath("questions-words.txt")
    _, sections = plain.evaluate_word_analogies(path, restrict_vocab=limit)
    scores = evaluation.analogies(plain, path, limit)
    for kind, is_syntactic in (("syntactic", True), ("semantic", False)):
        own = [s for s in sections[:-1] if s["section"].startswith("gram") == is_syntactic]
        right, wrong = (sum(len(s[key]) for s in own) for key in ("correct", "incorrect"))
        assert (scores[kind].used, scores[kind].value) == (
            right + wrong,
            pytest.approx(right / (right + wrong)),
        )
    assert model.wv.evaluate_word_analogies(path)[0] > 0


def test_recall_by_hand():
    wv = vectors_of({"a": [1, 0, 0], "b": [0, 1, 0], "c": [0, 0, 1], "loud": [2, 2, -9]})
    phrases = [["a", "b"], "a b c", ("a", "a"), ["a", "unknown"]]
    recall = evaluation.phrase_recall(wv.to_keyedvectors(), phrases, ks=(1, 2))
    assert (recall[1], recall[2], recall.coverage) == (4 / 5, 1, 0.5)
    assert [recall.by_length[n][1].value for n in (2, 3)] == [0.5, 1]
    with pytest.raises(ValueError, match="none of the 2"):
        evaluation.phrase_recall(wv, phrases[2:])


def test_recall_against_a_plain_search(model):
    phrases = [phrase for phrase in model.wv.phrases[:300] if len(set(phrase)) == len(phrase)]
    ranked = [np.argsort(-(model.wv.vectors @ model.compose(p)))[: len(p)] for p in phrases]
    hits = sum(
        model.wv.index_to_key[row] in p
        for p, rows in zip(phrases, ranked, strict=True)
        for row in rows
    )
    assert evaluation.phrase_recall(model.wv, phrases)[1] == hits / sum(map(len, phrases))


def test_phrases_need_every_word_and_sentences_do_not(model):
    texts = ["Prime Minister", "the police", "a big fire", "Test cricket", "the zorblax"]
    pairs = [
        (a, b, float(i * 7 % 5))
        for i, (a, b) in enumerate((a, b) for a in texts for b in texts if a < b)
    ]
    known = [pair for pair in pairs if "the zorblax" not in pair]
    expected = spearmanr(
        [model.wv.similarity(a, b) for a, b, _ in known], [pair[2] for pair in known]
    )[0]
    score = evaluation.phrase_similarity(model.wv, pairs)
    assert (score.value, score.used, score.total) == (pytest.approx(expected), 6, 10)
    assert evaluation.sentence_similarity(model.wv, pairs).coverage == 1
    assert np.isnan(evaluation.word_similarity(model.wv, [("x1", "y1", 1)]).value)


def test_sentences_are_split_as_the_corpus_was():
    wv = vectors_of({"il-6": [1, 0], "il-10": [0, 1], "p53": [1, 1]})
    wv.tokenizer = Tokenizer("technical")
    pairs = [("IL-6.", "p53", 2), ("IL-6", "(IL-10)", 1)]
    assert evaluation.sentence_similarity(wv, pairs, None).value == 1
