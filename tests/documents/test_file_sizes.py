"""A large model's rows are rounded. Here every model counts as large."""

import io
from pathlib import Path

import numpy as np
import pytest
from conftest import LEE
from numpy.testing import assert_array_equal
from support.builders import normal

from sumparts import DocumentModel
from sumparts.files.container import Container
from sumparts.storage import packing
from sumparts.storage.packing import Precision

TEXTS = Path(LEE).read_text("utf-8").splitlines()[:120]


@pytest.fixture
def docs(monkeypatch):
    monkeypatch.setattr(packing, "TABLE", Precision(50, {50: 127, 2000: 15}))
    monkeypatch.setattr(packing, "SMALL_TABLE", Precision(9, {9: 63, 2000: 5}))
    for name in ("WORDS", "SMALL_WORDS"):
        monkeypatch.setattr(packing, name, Precision(9, {0: 127 if name == "WORDS" else 63}))
    return DocumentModel(TEXTS, vector_size=128, epochs=1, workers=1)


def saved(docs, **options):
    docs.save(file := io.BytesIO(), **options)
    return file.getvalue()


@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_rounding_again_changes_nothing(scale):
    rows, precision = normal(0, 3000, 33) * np.float32(scale), Precision(2, {2: 127, 3000: 3})
    rows[7] = 0
    assert precision.pack("rows", rows, lossy=False) is None
    precision.round(rows)
    file = Container("file", 3, {}).add(precision.pack("rows", rows, lossy=False))
    assert_array_equal(packing.unpack(file, "rows", 33), rows)


def test_the_default_file_is_small_and_loses_nothing(docs, tmp_path):
    docs.remove_documents(5)
    docs.save(path := tmp_path / "m")
    assert path.stat().st_size < 0.7 * docs._state.encoder.table.nbytes
    loaded = DocumentModel.load(path, "r")
    assert_array_equal(loaded.wv.vectors, docs.wv.vectors)
    assert_array_equal(DocumentModel(words=path).wv.vectors, docs.wv.vectors)
    for model in (docs, loaded):
        model.train(TEXTS[:20], epochs=1)
    assert_array_equal(loaded.encode(TEXTS), docs.encode(TEXTS))


def test_a_file_that_is_not_trainable_answers_nearly_alike(docs):
    small = DocumentModel.load(content := saved(docs, trainable=False))
    assert len(content) < 0.85 * len(saved(docs))
    assert np.einsum("ij,ij->i", small.encode(TEXTS), docs.dv.vectors).min() > 0.99
    assert np.einsum("ij,ij->i", small.dv.vectors, docs.dv.vectors).min() > 0.999
    assert small.add_documents(["tea"]) == [120] and small.keywords(tags=[0])
    assert_array_equal(DocumentModel.load(saved(small)).dv.vectors, small.dv.vectors)
    with pytest.raises(RuntimeError, match="trainable=False"):
        small.train(TEXTS)


def test_duplicates_stay_the_same_in_a_file_that_is_not_trainable(docs):
    docs.add_documents(TEXTS[:1])
    pairs = DocumentModel.load(saved(docs, trainable=False), "r").duplicates(1)
    assert (0, 120) in [pair[:2] for pair in pairs]
