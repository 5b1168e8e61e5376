"""What release 0.1 pickled or left in a checkpoint. These files must never be written again."""

import json
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from conftest import DATA, TINY_TEXT
from numpy.testing import assert_allclose

from sumparts import PhraseVectors, SumModel

FOLDER = DATA / "release-0.1"
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase)")


def unpickled(name):
    return pickle.loads((FOLDER / name).read_bytes())


def assert_released_answers(wv):
    assert wv.index_to_key == ANSWERS["keys"]
    assert wv.vectors.tolist() == ANSWERS["vectors"]
    assert list(map(list, wv.phrases)) == ANSWERS["phrases"]
    assert_allclose(wv["The OLD dog"], ANSWERS["The OLD dog"], atol=1e-6)
    assert wv.most_similar_phrases("the red dog", topn=1)[0][0] == ANSWERS["nearest phrase"]


def test_saved_vectors_answer_as_they_did():
    assert_released_answers(PhraseVectors.load(FOLDER / "vectors.kv"))


def test_a_pickled_model_answers_as_it_did_and_can_be_updated():
    model = unpickled("model.pickle")
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert_released_answers(copy.wv)
        inferred = copy.infer_vector("old dog", TINY_TEXT)
        assert_allclose(inferred, ANSWERS["inferred old dog"], atol=1e-4)
        copy.train([["the", "new", "cat"]] * 3)
        assert ("the", "new", "cat") in copy.wv.phrases


def test_pickles_open_in_a_process_that_has_imported_nothing():
    script = "import pickle, sys; [pickle.load(open(path, 'rb')) for path in sys.argv[1:]]"
    paths = [FOLDER / name for name in ("vectors.kv", "model.pickle")]
    assert subprocess.run([sys.executable, "-c", script, *paths]).returncode == 0


def test_a_fitted_vectorizer_transforms_as_it_did():
    vectorizer = unpickled("vectorizer.pickle")
    found = vectorizer.transform(["The red CAT!", "nothing known"])
    assert_allclose(found, ANSWERS["transformed"], atol=1e-6)
    assert vectorizer.get_params()["weighting"] == "sif"


def test_a_half_finished_checkpoint_resumes(tmp_path):
    class Epochs(list):
        def on_epoch_begin(self, model):
            self.append(len(model.history))

    folder, begun = shutil.copytree(FOLDER / "checkpoint", tmp_path / "run"), Epochs()
    settings = {"vector_size": 4, "min_count": 2, "epochs": 2}
    model = SumModel(TINY_TEXT, checkpoint=folder, callbacks=[begun], **settings)
    assert begun == [1]
    assert model.history[0]["ranking_loss"] == ANSWERS["first ranking loss"]
    # The random draws differ from the release's. The last epoch moves the vectors by 0.94.
    assert np.linalg.norm(model.wv.vectors - ANSWERS["resumed"]) < 0.5
