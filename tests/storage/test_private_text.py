"""What has no vector is in no file, and still adds up over updates."""

import pickle

import numpy as np
import pytest
from conftest import assert_same
from gensim.utils import RULE_DEFAULT, RULE_DISCARD

from sumparts import SumModel
from sumparts.files.container import Container
from sumparts.text.hashing import HashedCounts, salted
from sumparts.text.keys import words_of

QUICK = {"vector_size": 8, "epochs": 1, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase|zeros)")


def no_addresses(word, count, least):
    return RULE_DISCARD if "@" in word else RULE_DEFAULT


def test_no_file_holds_what_was_left_out(lee, tmp_path):
    text = [*lee[:30], ["the", "swordfish", "said"], *[["ask", "zelda@example.org"]] * 9]
    settings = {"trim_rule": no_addresses, "holdout_phrases": ["the quixley"]}
    model = SumModel(text, checkpoint=tmp_path, **settings, **QUICK)
    model.save(tmp_path / "model")
    model.wv.save(str(tmp_path / "wv"))
    for content in (pickle.dumps(model), *(path.read_bytes() for path in tmp_path.iterdir())):
        for secret in ("swordfish", "zelda", "quixley", tmp_path.name):
            assert secret.encode() not in content
    assert not [n for n in Container.open(tmp_path / "model").header["arrays"] if "pending" in n]


@pytest.mark.parametrize("phrases", ["chunks", "collocations"])
def test_a_loaded_model_updates_as_one_that_stayed_in_memory(lee, tmp_path, phrases):
    settings = QUICK | {"phrases": phrases, "holdout_phrases": ["prime minister"]}
    kept, loaded = (SumModel(lee[:5], **settings) for _ in range(2))
    for part in (lee[5:40], lee[40:80]):
        loaded.save(tmp_path / "m")
        loaded = SumModel.load(tmp_path / "m")
        kept.train(part), loaded.train(part)
    assert_same(kept, loaded)
    assert "minister" in loaded.wv
    assert ("prime", "minister") not in loaded.wv.phrases


def test_a_rare_word_and_a_rare_phrase_add_up(lee, tmp_path):
    SumModel([*lee[:20], ["the", "zorblax"]], min_count=3, **QUICK).save(tmp_path / "m")
    for verb in ("said", "went"):
        model = SumModel.load(tmp_path / "m")
        assert "zorblax" not in model.wv
        model.train([["the", "zorblax", ".", verb]])
        model.save(tmp_path / "m")
    assert model.wv.get_vecattr("zorblax", "count") == 3
    assert model.wv.collection.counts[model.wv.phrases.index(("the", "zorblax"))] == 3


def test_the_salt_is_the_corpus_s_own(lee):
    def salt(text):
        return SumModel(text, **QUICK)._state.statistics.vocabulary.salt

    first, again, other = salt(lee[:9]), salt(lee[:9]), salt([*lee[:9], ["swordfish"]])
    assert first == again != other
    words = words_of(["a", "b", 7, "7"])
    assert len({*salted(words, first), *salted(words, other)}) == 8


def test_hashed_counts_add_up():
    counts = HashedCounts.of(np.array([9, 2, 9], np.uint64), np.array([1, 4, 2]))
    counts = counts.plus(np.array([2, 5], np.uint64), np.array([-4, 1]))
    assert counts.counts_of(np.array([1, 2, 5, 9, 10], np.uint64)).tolist() == [0, 0, 1, 3, 0]


def test_ids_of_different_lengths_have_different_hashes():
    assert len(set(salted(words_of(["a00000000", "b000000000"]), 1))) == 2
