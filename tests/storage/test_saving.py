"""Saving as gensim's users do it, without ever losing the old file."""

import copy
import gzip
import io
import os
import pickle
import pickletools
import shutil
import sys
import threading
from datetime import date

import numpy as np
import psutil
import pytest
from conftest import DATA, assert_same
from gensim.models import KeyedVectors, Word2Vec

from sumparts import SumModel
from sumparts.files import saving

QUICK = {"vector_size": 8, "epochs": 1, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase)")


@pytest.fixture(scope="module")
def trained(lee):
    return SumModel(lee[:30], **QUICK)


@pytest.fixture
def model(trained):
    return copy.deepcopy(trained)


@pytest.mark.parametrize("name", ["~/m", "file://{}/m", "{}/m.gz", "{}/m.bz2"])
def test_paths_urls_and_compression(model, tmp_path, monkeypatch, name):
    monkeypatch.setenv("USERPROFILE" if sys.platform == "win32" else "HOME", str(tmp_path))
    model.save(name := name.format(tmp_path), sep_limit=0)
    assert_same(SumModel.load(name, mmap="r"), model)
    [written] = tmp_path.iterdir()
    assert written.read_bytes().startswith(b"SUMPARTS") == (written.name == "m")


def test_open_files_and_a_released_file_that_only_sounds_compressed(model, tmp_path):
    with gzip.open(tmp_path / "m", "wb") as file:
        model.save(file)
    with gzip.open(tmp_path / "m") as file:
        loaded = SumModel.load(file)
    loaded.save(buffer := io.BytesIO())
    assert_same(SumModel.load(io.BytesIO(buffer.getvalue())), model)
    assert "cat" in SumModel.load(shutil.copy(DATA / "format-1-tuned.model", tmp_path / "old.gz"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs a named pipe")
def test_through_a_pipe(model, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=model.save, args=[pipe], daemon=True).start()
    assert_same(SumModel.load(pipe), model)


def prune_words(wv):
    wv.index_to_key, wv.vectors = wv.index_to_key[:50], wv.vectors[:50]
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}


@pytest.mark.parametrize(
    "change",
    [
        prune_words,
        lambda wv: setattr(wv, "vectors", wv.vectors[:, :4]),
        lambda wv: setattr(wv, "vectors", wv.vectors[:9]),
        lambda wv: wv.expandos.update(count=np.ones(3)),
        lambda wv: wv.set_vecattr("the", "thing", object()),
    ],
)
def test_what_would_not_load_is_not_saved(model, trained, tmp_path, change):
    model.save(path := tmp_path / "m")
    change(model.wv)
    with pytest.raises(ValueError, match="saved"):
        model.save(path)
    assert_same(SumModel.load(path), trained)


def test_a_pruned_model_is_refused_training_by_name(model):
    prune_words(model.wv)
    with pytest.raises(ValueError, match="words are gone from it"):
        model.train()


def test_a_loaded_model_outlives_a_copy_over_its_file(model, lee, tmp_path):
    model.save(path := tmp_path / "m")
    loaded, mapped = SumModel.load(path), SumModel.load(path, mmap="r")
    loaded.save(backup := tmp_path / "backup")
    path.write_bytes(bytes(path.stat().st_size))
    for each in (model, loaded):
        each.train()
    assert_same(loaded, model)
    with pytest.raises(ValueError, match=r"overwritten after it was loaded|would not load"):
        mapped.save(backup)
    SumModel.load(backup).train()


def test_saving_over_the_loaded_file_where_open_files_cant_be_replaced(
    model, tmp_path, monkeypatch
):
    def as_on_windows(source, target, replace=os.replace):
        assert os.fspath(target) not in [file.path for file in psutil.Process().open_files()]
        replace(source, target)

    model.save(path := tmp_path / "m")
    first, second = SumModel.load(path), SumModel.load(path)
    monkeypatch.setattr(os, "replace", as_on_windows)
    monkeypatch.setattr(saving, "_ON_WINDOWS", True)
    first.save(path, trainable=False)
    for each in (model, second):
        each.train()
    assert_same(second, model)


def test_attributes_survive_or_the_save_is_refused(model, tmp_path):
    model.sg, model.labels, model.sizes = 1, {3: ("a", None)}, np.eye(2)
    model.names, model.mixed = np.array([["a", "bc"]]), np.array([None, (1, 2)], object)
    model.best = {"loss": float("inf"), "day": date(2020, 1, 2), "sizes": {np.float32(2), b"x"}}
    model.handle, model.secret = object(), "x"
    with pytest.raises(ValueError, match="attribute handle holds"):
        model.save(tmp_path / "m")
    model.save(tmp_path / "m", ignore=["secret", "handle"])
    loaded = SumModel.load(tmp_path / "m")
    assert (loaded.sg, loaded.labels, loaded.sizes.tolist()) == (1, model.labels, [[1, 0], [0, 1]])
    for name in ("names", "mixed"):
        assert repr(getattr(loaded, name)) == repr(getattr(model, name))
    assert loaded.best == model.best and not hasattr(loaded, "secret")


def test_any_keyedvectors_as_wv(model, trained, tmp_path):
    model.wv = model.wv.to_keyedvectors()
    model.save(tmp_path / "m")
    assert_same(SumModel.load(tmp_path / "m"), trained)
    model.train()
    assert model.most_similar_phrases("the fire")


def test_gensims_files_are_named_with_what_opens_them(model, tmp_path):
    path = str(tmp_path / "m")
    for write, advice in [
        (Word2Vec().save, r"gensim's Word2Vec.*gensim.models.word2vec.Word2Vec.load"),
        (KeyedVectors(2).save, r"KeyedVectors\.load\."),
        (model.wv.save_word2vec_format, "load_word2vec_format"),
        (model.wv.save, "PhraseVectors.load"),
    ]:
        write(path)
        with pytest.raises(ValueError, match=advice):
            SumModel.load(path)


def test_a_pickle_names_only_public_classes_and_leaves_lambdas_behind(lee):
    model = SumModel(lee[:30], trim_rule=lambda *_: 0, phrases=lambda tokens: [(0, 2)], **QUICK)
    data = pickle.dumps(model)
    names = {name for _, name, _ in pickletools.genops(data) if isinstance(name, str)}
    modules = {name for name in names if name.startswith("sumparts.")}
    assert modules == {"sumparts.model", "sumparts.queries.vectors"}
    assert_same(loaded := pickle.loads(data), model)
    with pytest.raises(ValueError, match="found its phrases with a function"):
        loaded.build_vocab(lee[30:40], update=True)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
def test_a_copy_goes_its_own_way(model, trained, lee, duplicate):
    twin = duplicate(model)
    twin.epochs, twin.workers = 2, 3
    twin.train(lee[30:40])
    assert (model.epochs, model.workers, len(model.history)) == (1, 1, 1)
    assert_same(model, trained)


def test_a_second_run_on_a_checkpoint_is_refused_and_harms_nothing(trained, lee, tmp_path):
    class Intruder:
        def on_epoch_begin(self, model):
            with pytest.raises(RuntimeError, match="Another run is using"):
                SumModel(lee[:30], checkpoint=tmp_path, **QUICK)

    for callbacks in ([Intruder()], []):
        assert_same(SumModel(lee[:30], checkpoint=tmp_path, callbacks=callbacks, **QUICK), trained)
