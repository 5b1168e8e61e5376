"""Updates that don't train, and forgetting."""

import copy

import numpy as np
import pandas as pd
import pytest
from conftest import SMALL, cosine
from support.builders import baskets, purity

from sumparts import RawText, SumModel

pytestmark = pytest.mark.filterwarnings("ignore:.*mean little")


@pytest.fixture(scope="module")
def _first(lee):
    return SumModel(lee[:240], **SMALL)


@pytest.fixture
def first(_first):
    return copy.deepcopy(_first)


def trained_in_full(model):
    return model.info()["decided"]["training"] == "in full"


def test_a_little_text_moves_only_the_words_that_it_adds_to(first, lee):
    before, history = first.wv.vectors.copy(), len(first.history)
    first.train(lee[240:243])
    moved = (first.wv.vectors[: len(before)] != before).any(axis=1)
    seen = {word for story in lee[240:243] for word in story}
    assert {first.wv.index_to_key[row] for row in np.flatnonzero(moved)} <= seen
    assert moved.any() and cosine(before, first.wv.vectors[: len(before)]).mean() > 0.99
    assert len(first.history) == history and first.wv.vectors[len(before) :].any(axis=1).all()


def test_new_words_and_terms_are_placed_at_once(first, lee):
    like_police = [["zorblax" if word == "police" else word for word in s] for s in lee[:240]]
    windows = [
        s[max(0, n - 6) : n + 7]
        for s in like_police
        for n in np.flatnonzero(np.array(s) == "zorblax")
    ]
    first.train(
        windows + [["in", "new", "zorb", "wales", "the", "fire", "spread", "to", "zorb"]] * 9
    )
    assert not trained_in_full(first)
    assert first.wv.most_similar("zorblax", topn=1)[0][0] == "police"
    assert "new south wales" in first.terms
    assert sum(row["share"] for row in first.explain("zorblax", "police")) == pytest.approx(
        first.similarity("zorblax", "police"), abs=1e-4
    )
    assert len(first.predict_output_word(["zorblax", "said"])) == 10


def test_the_model_trains_in_full_once_a_fifth_is_new(first, lee):
    kinds = []
    for start in (0, 25, 50, 75):
        first.train([story[::-1] for story in lee[start : start + 25]])
        kinds.append(trained_in_full(first))
    assert kinds == [False, False, True, False]


def test_the_same_text_again_changes_nothing_unless_more_training_is_asked_for(first, lee):
    before = first.wv.vectors.copy()
    first.train(lee[:240])
    assert np.array_equal(first.wv.vectors, before)
    first.train(lee[:240], epochs=first.epochs)
    assert trained_in_full(first) and not np.array_equal(first.wv.vectors, before)


def test_retrain_and_edited_vectors_train_in_full(first, lee):
    first.train(lee[240:241], retrain=True)
    assert trained_in_full(first)
    first.wv["police"] = first.wv["fire"]
    first.train(lee[241:242])
    assert trained_in_full(first)


def test_new_items_that_keep_to_themselves_get_good_vectors():
    model = SumModel(baskets("old", 40, 20), ordered=False, vector_size=16)
    model.train(baskets("new", 3, 10))
    assert purity(model.wv, "new") == 1


def test_placing_keeps_the_space_of_pretrained_vectors(_first, lee):
    model = SumModel(lee[:100], pretrained=_first.wv.to_keyedvectors(), epochs=1)
    old = set(model._state.statistics.vocabulary.keys)
    model.train(lee[100:106])
    new = [word for word in model._state.statistics.vocabulary.keys if word not in old]
    new = [word for word in new if word in _first.wv.key_to_index]
    assert not trained_in_full(model) and cosine(model.wv[new], _first.wv[new]).mean() > 0.8


def test_a_saved_model_and_any_workers_place_alike(first, lee, tmp_path):
    first.train(lee[240:245])
    first.save(tmp_path / "model")
    loaded = SumModel.load(tmp_path / "model", workers=1)
    for model in (first, loaded):
        model.train(lee[245:250], forget=0.05)
    assert not trained_in_full(loaded) and np.array_equal(first.wv.vectors, loaded.wv.vectors)


def days_to_follow(forget):
    """For twenty days "swap" is of group 0, and then it is of group 1."""

    def day(number, group):
        return [[w.replace(f"w{group}_0", "swap") for w in s] for s in baskets("w", 8, 10, number)]

    model = SumModel([s for n in range(20) for s in day(n, 0)], vector_size=6, workers=1)
    for number in range(1, 13):
        model.train(day(20 + number, 1), forget=forget)
        if model.similarity("swap", "w1_5") > model.similarity("swap", "w0_5"):
            return number
    return None


def test_a_word_follows_its_new_meaning_only_with_forget():
    # The old days weigh 20 × 0.8ⁿ and the new ones 5 × (1 - 0.8ⁿ), which are level at n = 7.2.
    assert 6 <= days_to_follow(0.2) <= 9 and days_to_follow(0) is None


def test_forget_scales_the_earlier_counts_once(first, lee):
    tokens, the = first.info()["tokens"], first.wv.get_vecattr("the", "count")
    for _ in range(2):
        first.train(lee[240:241], forget=0.5)
    assert first.info()["tokens"] == round(tokens / 2) + len(lee[240])
    assert abs(first.wv.get_vecattr("the", "count") - the / 2 - lee[240].count("the")) <= 1


def test_forget_is_refused_where_it_would_weaken_the_new_text(first, lee):
    with pytest.raises(ValueError, match="Pass the text in the same call"):
        first.train(forget=0.1)
    with pytest.raises(ValueError, match="forget"):
        first.train(lee[240:], forget=1)
    first.build_vocab(lee[240:], update=True)
    with pytest.raises(ValueError, match="build_vocab has counted this text"):
        first.train(lee[240:], forget=0.1)


@pytest.mark.parametrize(
    "rows", [slice(None, None, -1), slice(5, None)], ids=["newest-first", "cut"]
)
def test_a_table_that_is_exported_again_is_counted_once(lee, tmp_path, rows):
    table, path = pd.DataFrame({"text": map(" ".join, lee[:50])}), tmp_path / "tickets.csv"
    table[:40].to_csv(path)
    SumModel(RawText(path, column="text"), **SMALL).save(tmp_path / "model")
    table[rows].to_csv(path)
    model = SumModel.load(tmp_path / "model")
    model.train(RawText(path))
    assert model.info()["tokens"] == sum(map(len, RawText.from_texts(table.text)))


def test_a_new_day_of_stock_replies_is_counted(tmp_path):
    replies = [f"thanks for ticket type {number}" for number in range(20)]
    pd.DataFrame({"text": replies * 9}).to_csv(path := tmp_path / "tickets.csv")
    model = SumModel(RawText(path, column="text"), **SMALL)
    pd.DataFrame({"text": replies[::-1]}).to_csv(path)
    model.train(RawText(path))
    assert model.info()["tokens"] == 5 * 20 * 10


def test_new_groups_are_told_apart_though_their_sentences_have_small_words(first):
    first.train([f"the {a} and the {b} of {c}".split() for a, b, c, *_ in baskets("zq", 2, 90)])
    assert purity(first.wv, "zq") == 1


def test_a_few_uses_make_no_term_of_common_words(first):
    first.train([["the", "fire", "police", "said"], ["a", "zorb", "wales", "is"]] * 6)
    assert "fire police" not in first.terms and "zorb wales" in first.terms
    with pytest.raises(TypeError, match="texts, not tokens"):
        first.join_terms(["a zorb wales", "the fire"])


def test_only_the_terms_that_a_text_adds_to_move(first):
    before = first.terms
    old = before.index_to_key[len(first.wv) :]
    first.train([["the", "fire", "in", "new", "south", "wales", "is", "out"]] * 9)
    moved = [term for term in old if not np.array_equal(before[term], first.terms[term])]
    assert "new south wales" in moved and all(term in "new south wales" for term in moved)


def test_a_word_that_keeps_to_itself_alone_needs_no_training(first):
    first.train([["the", *["ha"] * 9]] * 3)
    assert not trained_in_full(first)
