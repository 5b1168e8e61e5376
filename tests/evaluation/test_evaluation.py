from pathlib import Path

import numpy as np
import pytest
from builders import vectors_of
from gensim.test.utils import datapath
from scipy.stats import spearmanr

from sumparts import evaluation
from sumparts.evaluation import read_analogies, read_pairs

PAIRS = [("tiger", "café", 7.35), ("old", "new", 1.5)]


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
        [model.similarity(a, b) for a, b, _ in known], [pair[2] for pair in known]
    )[0]
    score = evaluation.phrase_similarity(model.wv, pairs)
    assert (score.value, score.used, score.total) == (pytest.approx(expected), 6, 10)
    assert evaluation.sentence_similarity(model.wv, pairs).coverage == 1
    assert np.isnan(evaluation.word_similarity(model.wv, [("x1", "y1", 1)]).value)


@pytest.mark.parametrize(
    "content",
    [
        "tiger café 7.35\nold  new 1.5",
        "\ufeff# a comment\r\n\r\nWord 1\tWord 2\tHuman (mean)\r\n"
        "tiger\tcafe\u0301\t7.35\r\nold\tnew\t1.5\r\n\t\t\r\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\ntiger\tcafé\tN\t7.35\t2\nold\tnew\tA\t1.5\t3\n",
        "pair\tterm1\tterm2\tsource\trelatedness score\n"
        "(x)\ttiger\tcafé\tw\t7.35\n(y)\told\tnew\tw\t1.5\n",
        'word1,word2,score\n"tiger",café,7.35\nold, new,1.5\n',
        "Word 1\tWord 2\tHuman (mean)\tnote\ntiger\tcafé\t7.35\tx\nold\tnew\t1.5\t\n",
        "word1;word2;score\ntiger;café;7,35\nold;new;1,5\n",
        "a\tb\tc\t0\t7.35\ttiger\tcafé\na\tb\tc\t1\t1.5\told\tnew\tsource\tlicence\n",
    ],
)
def test_sets_as_they_are_published(tmp_path, content):
    (tmp_path / "set").write_bytes(content.encode())
    assert read_pairs(tmp_path / "set") == PAIRS


def test_ratings_are_averaged_and_bare_quotes_kept(tmp_path):
    (path := tmp_path / "set").write_text(
        "participant type ver s1lemma1 s1lemma2 s2lemma1 s2lemma2 rating\n"
        "p1 t 2 a b c d 5\np2 t 2 a b c d 2\n"
    )
    assert read_pairs(path) == [("a b", "c d", 3.5)]
    path.write_text('a\tb\tc\t0\t4.0\t"Open, he said\tShut\na\tb\tc\t1\t1.0\tx\ty"\n')
    assert read_pairs(path) == [('"Open, he said', "Shut", 4), ("x", 'y"', 1)]


@pytest.mark.parametrize(
    ("reader", "content", "line"),
    [
        (read_pairs, "a b 1\n\nc d high\n", 3),
        (read_pairs, "a b 1\nc 2\n", 2),
        (read_pairs, "a b 1\nc d 2 3\n", 2),
        (read_pairs, "a b nan\n", 1),
        (read_pairs, "a b high\nc d 2\n", 1),
        (read_pairs, "a;b;1\nc;d;1,234\n", 2),
        (read_analogies, ": s\na b c d\na b c\n", 3),
        (read_analogies, "a b c d\n", 1),
    ],
)
def test_a_line_that_makes_no_sense_is_named(tmp_path, reader, content, line):
    (tmp_path / "set").write_text(content)
    with pytest.raises(ValueError, match=f"set, line {line}:"):
        reader(tmp_path / "set")
