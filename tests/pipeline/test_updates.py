"""Text is counted once, and never lost, however it is handed over."""

import logging
from collections import Counter

import numpy as np
import pytest
from conftest import assert_same
from gensim.models import Word2Vec
from gensim.utils import RULE_DEFAULT, RULE_DISCARD

from sumparts import SumModel

QUICK = {"vector_size": 8, "epochs": 0, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase)")


def tokens(text):
    return sum(map(len, text))


def counted(model):
    return model.info()["tokens"]


def repeating_baskets(seed, size=600):
    """From so few that every one of them comes many times."""
    random = np.random.default_rng(seed)
    return [[f"item{first}", f"item{first + 1}", "bag"] for first in random.integers(9, size=size)]


@pytest.fixture
def text(lee):
    return lee[:60]


def test_parts_of_what_build_vocab_counted_are_not_counted_again(text, caplog):
    model = SumModel(**QUICK)
    model.build_vocab(text)
    before = list(model.wv.index_to_key), model.wv.get_vecattr("the", "count")
    with caplog.at_level(logging.INFO, "sumparts"):
        for part in (text[7:8], text[:20] * 2, text[:30], text[30:], text[30:]):
            model.train(part)
    assert (model.wv.index_to_key, model.wv.get_vecattr("the", "count")) == before
    assert counted(model) == tokens(text)
    model.train([["a", "zorblax"]])
    assert counted(model) == tokens(text) + 2


def test_a_corpus_is_known_after_loading_and_the_caller_has_the_last_word(text, lee, tmp_path):
    SumModel(text, **QUICK).save(tmp_path / "m")
    model = SumModel.load(tmp_path / "m")
    model.train(text[::-1])
    model.train(lee[60:70], new_text=False)
    assert counted(model) == tokens(text)
    model.train(text, new_text=True)
    model.build_vocab(text[:5], update=True)
    assert counted(model) == 2 * tokens(text) + tokens(text[:5])
    with pytest.raises(TypeError, match="new_text"):
        model.train(text, new_text="no")


def test_a_new_day_of_repeated_baskets_is_counted_but_halves_of_the_first_are_not():
    first, model = repeating_baskets(0), SumModel(**QUICK)
    model.build_vocab(first)
    for part in (first[:300], first[300:], first):
        model.train(part)
    assert counted(model) == tokens(first)
    model.train(repeating_baskets(1, 100))
    assert counted(model) == tokens(first) + 300


def test_a_list_that_has_grown_counts_its_new_end(text, lee):
    model = SumModel(text, **QUICK)
    model.train(lee[:65])
    assert counted(model) == tokens(lee[:65])


@pytest.mark.parametrize("phrases", ["chunks", "collocations"])
def test_phrase_counts_add_up_across_updates_and_files(text, tmp_path, phrases):
    model = SumModel(text[:10], phrases=phrases, **QUICK)
    for start in range(10, 60, 10):
        model.save(tmp_path / "m")
        model = SumModel.load(tmp_path / "m")
        model.build_vocab(text[start : start + 10], update=True)
    found, fresh = (
        dict(zip(m.wv.phrases, m.wv.collection.counts.tolist(), strict=True))
        for m in (model, SumModel(text, phrases=phrases, **QUICK))
    )
    # A chain of three words or more depends on the pairs that were known when it was read.
    exact = [phrase for phrase in fresh if phrases == "chunks" or len(phrase) == 2]
    assert len(exact) > 100
    # A phrase joins only when it is read again after its words have, and then with its whole count.
    joined = [phrase for phrase in exact if phrase in found]
    assert len(joined) > 0.7 * len(exact)
    assert [found[phrase] for phrase in joined] == [fresh[phrase] for phrase in joined]


def test_a_lower_min_count_admits_words_without_counting_twice(text):
    model, fresh = SumModel(text, **QUICK), SumModel(text, min_count=2, **QUICK)
    model.min_count = 2
    model.train(text)
    assert model.wv.index_to_key == fresh.wv.index_to_key
    assert model.wv.expandos["count"].tolist() == fresh.wv.expandos["count"].tolist()
    assert model.info()["words_without_contexts"] == 0


def test_what_a_rule_discarded_stays_out_after_loading(text, lee, tmp_path):
    def rule(word, count, least):
        return RULE_DISCARD if word in ("police", "cricket") else RULE_DEFAULT

    SumModel(text, trim_rule=rule, **QUICK).save(tmp_path / "m")
    model = SumModel.load(tmp_path / "m")
    with pytest.raises(ValueError, match=r"Set model\.trim_rule"):
        model.train(lee[60:])
    with pytest.raises(ValueError, match=r"Set model\.trim_rule"):
        model.build_vocab_from_freq({"police": 9}, update=True)
    model.trim_rule = rule
    model.train(lee[60:])
    assert not {"police", "cricket"} & set(model.wv.index_to_key)


def test_an_empty_batch_changes_nothing_and_says_so(text):
    model = SumModel(text, **QUICK)
    with pytest.warns(UserWarning, match="empty.*Nothing was added"):
        model.build_vocab([], update=True)
    with pytest.warns(UserWarning, match="empty.*Nothing was trained"):
        assert model.train([]) == (0, 0)
    assert_same(model, SumModel(text, **QUICK))
    model.build_vocab([["zorblax", "said"]] * 9, update=True)
    with pytest.raises(ValueError, match="generator"):  # or the new word would stay random
        model.train(iter([]))


class Interrupt:
    def on_train_begin(self, model):
        raise KeyboardInterrupt


def test_a_retried_update_has_its_text(text):
    model, expected = (SumModel(text[:30], **QUICK) for _ in range(2))
    more = iter(text[30:])
    with pytest.raises(KeyboardInterrupt):
        model.train(more, callbacks=[Interrupt()])
    assert counted(model) == tokens(text[:30])
    model.train(more)
    expected.train(text[30:])
    assert_same(model, expected)


def test_a_half_read_iterator_is_refused(text):
    model, more = SumModel(text[:30], **QUICK), iter([*text[30:40], "a string", *text[40:]])
    with pytest.raises(TypeError):
        model.train(more)
    with pytest.raises(RuntimeError, match="some of its text is gone"):
        model.train(more)


def test_a_vocabulary_from_frequencies_trains_as_one_from_the_text(text, tmp_path):
    model = SumModel(**QUICK)
    model.build_vocab_from_freq(Counter(word for line in text for word in line), corpus_count=60)
    assert model.corpus_count == 60
    with pytest.raises(RuntimeError, match="Pass it to train"):
        model.train()
    model.save(tmp_path / "m")
    whole, expected = SumModel.load(tmp_path / "m"), SumModel(text, **QUICK)
    whole.train(text)
    assert_same(whole, expected)
    for part in (text[:30], text[30:]):
        model.train(part)
    assert model.wv.expandos["count"].tolist() == expected.wv.expandos["count"].tolist()
    model.build_vocab_from_freq({"zorblax": 9, "the": 1}, update=True)
    model.train([["the", "zorblax", "said", "unlisted"]] * 9)
    assert model.wv.index_to_key == [*expected.wv.index_to_key, "zorblax"]


@pytest.mark.parametrize(
    ("given", "error"), [({}, ValueError), ({"a": -1}, ValueError), ({"a": "9"}, TypeError)]
)
def test_bad_frequencies(given, error):
    with pytest.raises(error, match=r"word_freq|count of 'a'"):
        SumModel().build_vocab_from_freq(given)


@pytest.mark.parametrize("kind", [SumModel, Word2Vec])
def test_reset_from_borrows_a_vocabulary(text, lee, kind):
    other, model = kind(), SumModel(lee[100:130], window=3, **QUICK)
    other.build_vocab(text)
    model.reset_from(other)
    model.train(text, total_examples=model.corpus_count)
    assert model.wv.index_to_key == other.wv.index_to_key
    assert (counted(model), model.train_count) == (tokens(text), 1)
    assert model.wv.get_vecattr("the", "count") == other.wv.get_vecattr("the", "count")
