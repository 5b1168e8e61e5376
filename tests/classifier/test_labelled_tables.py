"""Labelled tables as spreadsheets and databases save them."""

import tempfile

import pytest

from sumparts import TextClassifier
from sumparts.classifier.labelled_files import labelled_texts, unlabelled_texts


def test_a_table_named_txt_and_labels_that_became_floats(tmp_path):
    (path := tmp_path / "t.txt").write_text("text\tlabel\nred\t1\nwine\t1.0\ntea\t1.5\n")
    found = labelled_texts([str(path)], "utf-8", "text", "label")
    assert [label for _, label in found] == ["1", "1", "1.5"]
    assert list(unlabelled_texts([str(path)], "utf-8", "text")) == ["red", "wine", "tea"]
    path.write_text("text\tlabel\nred\t1\nwine\tNULL\n")
    with pytest.raises(ValueError, match="'wine' has no 'label'"):
        list(labelled_texts([str(path)], "utf-8", "text", "label"))


def test_a_compressed_classifier_is_unpacked_in_temp_dir(tmp_path, monkeypatch):
    TextClassifier().fit(["red", "tea"], ["a", "b"]).save(tmp_path / "c.gz")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "unusable"))
    assert TextClassifier.load(tmp_path / "c.gz", temp_dir=tmp_path).predict(["tea"])[0] == "b"


def test_your_own_attributes_are_saved(tmp_path):
    (classifier := TextClassifier().fit(["red", "tea"], ["a", "b"])).source = ["tickets"]
    classifier.save(tmp_path / "c")
    assert TextClassifier.load(tmp_path / "c").source == ["tickets"]
