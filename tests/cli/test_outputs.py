"""A command replaces only a file of the kind that it writes, and knows each kind of model."""

from pathlib import Path

import pytest
from gensim.models import KeyedVectors

from sumparts import DocumentModel, SumModel
from sumparts.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

KEYS = ["red", "=sum(a1)", "-", "-5", "tea"]


@pytest.fixture(autouse=True)
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    SumModel([KEYS] * 9, vector_size=4, epochs=0).save("words")
    DocumentModel(["a red wine", "a white wine"] * 5, vector_size=8, epochs=0).save("docs")
    Path("text.txt").write_text("the red cat sat\n" * 9)


@pytest.mark.parametrize(
    ("command", "written"),
    [
        ("export words -o v.txt", "v.txt"),
        ("export words -o v.bin", "v.bin"),
        ("export words -o v.kv", "v.kv"),
        ("export words -o v.npy", "v.npy"),
        ("export words -o v.npy", "v.keys.txt"),
        ("export words -o v.tsv", "v_tensor.tsv"),
        ("export words -o v.tsv", "v_metadata.tsv"),
        ("plot words -o v.png", "v.png"),
        ("plot docs -o v.pdf", "v.pdf"),
        ("train text.txt --vector-size 2 -o m", "m"),
        ("embed text.txt --vector-size 8 --epochs 0 --save m", "m"),
        ("infer words cat --corpus near.txt -o m", "m"),
    ],
)
def test_only_an_earlier_output_is_replaced(command, written, capsys):
    if command.startswith("plot"):
        pytest.importorskip("matplotlib")
    Path("near.txt").write_text("red cat tea\n" * 9)
    assert main(command.split()) == 0
    assert main(command.split()) == 0
    Path(written).write_text("1 2\n3 4 5\n")
    assert main(command.split()) == 1
    assert f"{written} exists" in capsys.readouterr().err
    assert Path(written).read_text() == "1 2\n3 4 5\n"
    assert main([*command.split(), "--force"]) == 0
    assert Path(written).read_bytes() != b"1 2\n3 4 5\n"


def test_one_kind_of_model_does_not_replace_another_nor_force_an_input():
    before = Path("docs").read_bytes()
    assert main(["train", "text.txt", "-o", "docs"]) == 1
    assert main(["export", "docs", "-o", "docs", "--force"]) == 1
    assert Path("docs").read_bytes() == before


def test_a_document_model_is_taken_or_named(capsys):
    assert main(["info", "docs"]) == 0
    assert "DocumentModel" in capsys.readouterr().out
    assert main(["export", "docs", "-o", "v.txt"]) == 0
    assert "wine" in KeyedVectors.load_word2vec_format("v.txt")
    assert main(["export", "docs", "-o", "v.txt", "--documents"]) == 0
    assert KeyedVectors.load_word2vec_format("v.txt").index_to_key == list("0123456789")
    assert main(["similar", "docs", "wine"]) == 1
    assert "docs is a DocumentModel. Use `sumparts search`." in capsys.readouterr().err


def test_the_projectors_labels_are_no_formulas():
    assert main(["export", "words", "-o", "v.tsv"]) == 0
    labels = Path("v_metadata.tsv").read_text().split()
    assert sorted(labels) == ["'=sum(a1)", "-", "-5", "red", "tea"]


def test_only_an_exported_pipeline_is_replaced_by_another():
    pytest.importorskip("spacy")
    export = ["export", "words", "--format", "spacy", "-o"]
    assert [main([*export, "pipeline"]) for _ in range(2)] == [0, 0]
    Path("pipeline/vocab/notes.txt").write_text("mine")
    assert main([*export, "pipeline"]) == 1
    Path("pipeline/vocab/notes.txt").rename("pipeline/notes.txt")
    assert main([*export, "pipeline"]) == 1
    assert main([*export, ".", "--force"]) == 1
    assert Path("pipeline/notes.txt").exists()
    assert main([*export, "pipeline", "--force"]) == 0
    assert not Path("pipeline/notes.txt").exists()
