"""Every kind of model that tests/store_release.py has stored still opens, answers and learns."""

import json
import pickle
import shutil

import numpy as np
import pytest
from conftest import DATA, TINY_TEXT, cosine
from numpy.testing import assert_allclose
from store_release import RESUMED, STORED
from test_common import MORE

from sumparts import SumModel

pytestmark = pytest.mark.filterwarnings("ignore")

FOLDERS = sorted(path.parent for path in DATA.glob("release-*/words.model"))
FILES = [path for folder in FOLDERS for path in sorted(folder.glob("*.model"))]


def answers_in(folder):
    return json.loads((folder / "answers.json").read_text())


def test_every_kind_has_been_stored():
    assert {path.stem for path in FILES} == set(STORED), "Run python tests/store_release.py"


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_file_and_a_pickle_answer_as_they_did_and_can_be_updated(path):
    kind, expected = STORED[path.stem], answers_in(path.parent)[path.stem]
    pytest.importorskip(kind.needs)
    unpickled = pickle.loads(path.with_suffix(".pickle").read_bytes())
    if kind.vectors:
        vectors = kind.vectors(unpickled)
        saved = type(vectors).load(str(path.with_suffix(".kv")))
        assert saved.index_to_key == vectors.index_to_key
        assert np.array_equal(saved.vectors, vectors.vectors)
    for model in (unpickled, type(unpickled).load(path)):
        assert_allclose(before := kind.answer(model), expected, atol=1e-4)
        kind.change(model, MORE[:9])
        assert np.isfinite(after := kind.answer(model)).all()
        assert not np.array_equal(after, before)


@pytest.mark.parametrize("folder", [DATA / "release-0.2", *FOLDERS], ids=lambda folder: folder.name)
def test_a_half_finished_checkpoint_resumes(folder, tmp_path):
    class Epochs(list):
        def on_epoch_begin(self, model):
            self.append(len(model.history))

    run, begun = shutil.copytree(folder / "checkpoint", tmp_path / "run"), Epochs()
    model = SumModel(TINY_TEXT, checkpoint=run, callbacks=[begun], **RESUMED)
    expected = answers_in(folder)
    assert begun == [1]
    assert model.history[0]["ranking_loss"] == pytest.approx(expected["first ranking loss"])
    # A later release may draw other random numbers.
    assert cosine(model.wv.vectors, np.array(expected["resumed"])).mean() > 0.99
