"""Calls that could lose a model, or leave it silently wrong."""

import copy
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from sumparts import SumModel
from sumparts.pipeline.memory import run_need

QUICK = {"vector_size": 8, "epochs": 1, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase|zeros)")


@pytest.fixture
def model(lee):
    return SumModel(lee[:30], **QUICK)


def test_other_text_needs_update_true(model, lee):
    vectors = model.wv.vectors.copy()
    with pytest.raises(RuntimeError, match="update=True"):
        model.build_vocab(lee[30:60])
    with pytest.raises(RuntimeError, match="update=True"):
        model.build_vocab_from_freq({"cat": 9})
    assert (model.wv.vectors == vectors).all()


def test_a_word_that_waits_for_training_is_nobody_s_neighbour(model):
    model.build_vocab([["zorblax", "said"]] * 9, update=True)
    assert "zorblax" not in dict(model.most_similar("said", topn=10_000))


def test_an_update_needs_the_phrase_function(lee, tmp_path):
    def first_two(words):
        return [(0, 2)]

    SumModel(lee[:30], phrases=first_two, **QUICK).save(tmp_path / "m")
    with pytest.raises(ValueError, match="phrases=the_function"):
        SumModel.load(tmp_path / "m").train(lee[30:40])
    model = SumModel.load(tmp_path / "m", phrases=first_two)
    model.train([["said", "said", "the"]] * 9)
    assert ("said", "said") in model.wv.phrases


def test_a_model_that_a_callback_saves_is_trained(lee, tmp_path):
    class Saver:
        def on_epoch_end(self, model):
            model.save(tmp_path / "m")

    model = SumModel(lee[:30], callbacks=[Saver()], **QUICK)
    assert SumModel.load(tmp_path / "m").train_count == model.train_count == 1


def test_temp_dir_serves_loading_and_copies(model, tmp_path, monkeypatch):
    model.save(tmp_path / "m.gz")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "missing"))
    loaded = SumModel.load(tmp_path / "m.gz", temp_dir=tmp_path)
    assert copy.copy(loaded).temp_dir == copy.deepcopy(loaded).temp_dir == tmp_path


@pytest.mark.parametrize("has_callbacks", [False, True])
def test_the_early_need_covers_the_run_s(model, has_callbacks):
    early = run_need(model._state, model.wv, has_callbacks, len(model.wv))
    late = run_need(model._state, model.wv, has_callbacks)
    assert early.shared >= late.shared


def test_info_shows_what_was_decided(model):
    assert model.info()["decided"]["phrases"] == "chunks"


def test_gensim_s_fasttext_writer_is_pointed_to_ours(model):
    with pytest.raises(AttributeError, match="save_fasttext"):
        _ = model.syn1neg


def test_queries_go_on_while_a_thread_trains(model, lee):
    with ThreadPoolExecutor(1) as thread:
        training = thread.submit(lambda: [model.train(lee[n : n + 9]) for n in (30, 40, 50)])
        while not training.done():
            assert len(model.most_similar("said", topn=3)) == 3
            twin = copy.copy(model)
            assert len(twin.wv) == twin._state.trained_words
        training.result()
