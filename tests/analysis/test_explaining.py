import json

import pytest
from gensim.test.utils import datapath

from sumparts import SumModel
from sumparts.cli import main


def run(capsys, *arguments):
    assert main(list(map(str, arguments))) == 0
    return capsys.readouterr().out


def test_explain_prints_shares_that_end_in_the_cosine(capsys, model, model_path):
    lines = run(capsys, "explain", model_path, "police", "army", "-n", 3).splitlines()
    assert lines[0].split() == ["contexts", "share", "near", "police", "near", "army"]
    assert lines[1].split()[0] == model.explain("police", "army")[0]["context"]
    assert lines[-1].split() == ["(total)", f"{model.wv.similarity('police', 'army'):+.3f}"]
    records = json.loads(run(capsys, "explain", model_path, "police", "--json"))
    assert sum(record["share"] for record in records) == pytest.approx(1)


def test_compare_prints_and_draws_the_top_words(capsys, lee, model, model_path, tmp_path):
    for name, half in (("a", lee[:60]), ("b", lee[60:120])):
        (tmp_path / name).write_text("".join(" ".join(line) + "\n" for line in half), "utf-8")
    command = "compare", model_path, tmp_path / "a", tmp_path / "b", "--tokenized"
    expected = model.compare(lee[:60], lee[60:120])
    assert json.loads(run(capsys, *command, "--json", "-n", 0)) == expected
    lines = run(capsys, *command, "-n", 3, "--plot", tmp_path / "changes.svg").splitlines()
    assert [line.split()[0] for line in lines[1:]] == [record["word"] for record in expected[:3]]
    assert expected[0]["nearest_b"][0] in (tmp_path / "changes.svg").read_text("utf-8")


def test_train_starts_from_a_file_of_vectors(capsys, tmp_path):
    text, vectors = datapath("lee_background.cor"), datapath("lee_fasttext.vec")
    run(capsys, "train", text, "--tokenized", "--pretrained", vectors, "-o", tmp_path / "model")
    assert SumModel.load(tmp_path / "model").vector_size == 10
