import logging
from collections import Counter

import numpy as np
import pytest
from conftest import SMALL, write_tokens
from gensim.models.word2vec import LineSentence

from sumparts import SumModel, chunk, extract_phrases, tokenize


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("the red cat has not eaten a fish", "NP the red cat|VP has not eaten|NP a fish"),
        ("they struggle to deal with it", "NP they|VP struggle to deal|NP it"),
        (
            "a well - known author will report the plan",
            "NP a well - known author|VP will report|NP the plan",
        ),
        ("the city's 3 largest banks are small", "NP the city|NP 's 3 largest banks|VP are"),
        ("a well-known p53 protein is IL-6", "NP a well-known p53 protein|VP is|NP il-6"),
        ("they paid $3.5 billion", "NP they|VP paid|NP $ 3.5 billion"),
        ("in the zorblaxian glorps, we waited", "NP the zorblaxian glorps|NP we|VP waited"),
        ("", ""),
    ],
)
def test_chunk(sentence, expected):
    tokens = tokenize(sentence)
    assert "|".join(f"{kind} {' '.join(tokens[a:b])}" for a, b, kind in chunk(tokens)) == expected


def test_chunk_ignores_case_and_refuses_a_string():
    assert chunk(["The", "Red", "Cat", "Is", "Sleeping"]) == [(0, 3, "NP"), (3, 5, "VP")]
    with pytest.raises(TypeError, match="list of tokens"):
        chunk("the red cat")


@pytest.mark.parametrize("one_line", [False, True])
def test_extract_phrases_counts_the_chunks_wherever_text_is_cut(
    tmp_path, lee, tiny_blocks, one_line
):
    sentences = [[word for sentence in lee for word in sentence]] if one_line else lee
    counted = Counter(tuple(s[a:b]) for s in sentences for a, b, _ in chunk(s) if 2 <= b - a <= 8)
    path = write_tokens(tmp_path / "t", sentences)
    assert extract_phrases(LineSentence(path), min_count=1) == counted
    frequent = {phrase: count for phrase, count in counted.items() if count >= 3}
    assert (
        extract_phrases(LineSentence(path), 3) == extract_phrases(sentences, 3, chunk) == frequent
    )


def test_the_collection_is_the_frequent_chunks_of_known_words(small, lee):
    found = extract_phrases(lee, min_count=2)
    assert set(small.wv.phrases) == {p for p in found if all(word in small.wv for word in p)}
    counts = [found[phrase] for phrase in small.wv.phrases]
    assert counts == sorted(counts, reverse=True)


def test_collocations_for_items_that_are_not_words(caplog):
    random = np.random.default_rng(0)
    bundles = [[100, 101], [200, 201, 202], [300, 301, 302, 303]]
    baskets = [
        [*random.integers(60, size=6), *bundles[i % 3], *random.integers(60, size=6)]
        for i in range(900)
    ]
    with caplog.at_level(logging.INFO, "sumparts"):
        model = SumModel(baskets, vector_size=8, epochs=1, phrase_min_count=50)
    assert "collocations" in caplog.text
    assert set(map(tuple, bundles)) <= set(model.wv.phrases)
    assert all(min(phrase) >= 100 for phrase in model.wv.phrases)
    phrase, _ = model.most_similar_phrases([200, 201], topn=1)[0]
    assert phrase == "200 201 202"
    assert np.array_equal(model[phrase], model.compose([200, 201, 202]))


def test_a_given_list(lee, caplog):
    given = [("prime", "minister"), ["the", "the"], "united states", ["the", "zorblax"], ["police"]]
    model = SumModel(lee, phrases=iter(given), phrase_min_count=999, **SMALL)
    assert model.wv.phrases == [("prime", "minister"), ("the", "the"), ("united", "states")]
    assert "skipped 1 with a word outside the vocabulary" in caplog.text


def test_a_function(lee):
    model = SumModel(lee, phrases=lambda tokens: [(0, 2)], phrase_min_count=1, **SMALL)
    assert set(model.wv.phrases) == {tuple(s[:2]) for s in lee if s[0] in model and s[1] in model}
    with pytest.raises(ValueError, match="within its sentence"):
        SumModel(lee, phrases=lambda tokens: [(0, len(tokens) + 1)])
    with pytest.raises(TypeError, match=r"\(start, end\)"):
        SumModel(lee, phrases=lambda tokens: ["the cat"])


def test_validation_and_holdout_phrases_are_never_trained_on(lee, small, monkeypatch):
    from sumparts.learning import ranking

    seen, gradient = set(), ranking.add_ranking_gradient

    def spy(vectors, size, phrases, *rest):
        seen.update(tuple(phrases[row]) for row in range(len(phrases)))
        return gradient(vectors, size, phrases, *rest)

    monkeypatch.setattr(ranking, "add_ranking_gradient", spy)
    model = SumModel(lee, holdout_phrases=small.wv.phrases[:50], **SMALL)
    trained = {tuple(model.wv.index_to_key[word] for word in phrase) for phrase in seen}
    assert len(model.validation_phrases) > 50
    assert trained == set(small.wv.phrases[50:]) - set(model.validation_phrases)
