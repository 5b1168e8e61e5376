import copy
import io
import pickle

import pytest
from numpy.testing import assert_array_equal

from sumparts import PhraseVectors


def assert_same_answers(loaded, wv):
    assert_array_equal(loaded["The Police"], wv["the police"])
    assert loaded.most_similar_phrases("police") == wv.most_similar_phrases("police")


def test_a_pickle_names_no_other_class_of_ours(model):
    named = set()

    class Recorder(pickle.Unpickler):
        def find_class(self, module, name):
            named.add(f"{module}.{name}")
            return super().find_class(module, name)

    model.wv.decompose(model["the police"])
    assert_same_answers(Recorder(io.BytesIO(pickle.dumps(model.wv))).load(), model.wv)
    ours = {name for name in named if name.startswith("sumparts")}
    assert ours == {"sumparts.queries.vectors.PhraseVectors"}


@pytest.mark.parametrize("name", ["~/v.kv", "~/v.kv.gz", "file://{}/v.kv"])
@pytest.mark.parametrize("separately", [None, ["vectors"]])
def test_paths_and_urls(model, tmp_path, monkeypatch, name, separately):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    copy.copy(model.wv).save(name.format(tmp_path), separately)
    assert len(list(tmp_path.iterdir())) == 1 + len(separately or [])
    assert_same_answers(PhraseVectors.load(name.format(tmp_path)), model.wv)


def test_open_files(model, tmp_path):
    wv = copy.copy(model.wv)
    wv.save(tmp_path / "split", sep_limit=0)
    with open(tmp_path / "split", "rb") as file, pytest.raises(ValueError, match="Pass the path"):
        PhraseVectors.load(file)
    with open(tmp_path / "whole", "wb") as file:
        wv.save(file)
    with open(tmp_path / "whole", "rb") as file:
        for source in (file, tmp_path / "whole"):
            assert_same_answers(PhraseVectors.load(source), wv)


def test_a_deep_copy_is_independent(model):
    wv = copy.deepcopy(model.wv)
    assert_same_answers(wv, model.wv)
    wv.vectors[:] = 0
    wv.add_vectors(["zorblax"], wv.vectors[:1])
    assert model.wv.vectors.all() and "zorblax" not in model.wv.key_to_index
