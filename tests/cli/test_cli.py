import csv
import json
import logging
import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import LEE, assert_same
from gensim.models import KeyedVectors

from sumparts import SumModel
from sumparts.cli import common, main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(map(str, arguments)))
        out, err = capsys.readouterr()
        assert status == 0, err
        return json.loads(out) if "--json" in arguments else out

    return run


def test_train_on_a_column(run, model):
    with (
        open(LEE, encoding="utf-8") as lines,
        open("news.csv", "w", encoding="utf-8-sig", newline="") as file,
    ):
        csv.writer(file).writerows([["id", "text"], *enumerate(lines)])
    assert run("train", "news.csv", "--column", "text", "-o", "m", "--json")["words"] == len(
        model.wv
    )
    assert_same(SumModel.load("m"), model)


def test_train_with_tokens_a_phrase_list_and_an_update(run, lee_file, tmp_path):
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbfprime minister\r\n\r\n the  police")
    run("train", lee_file, "--tokenized", "--phrases", "list", "--vector-size", 8, "-o", "m")
    assert SumModel.load("m").wv.phrases == [("prime", "minister"), ("the", "police")]
    (tmp_path / "more").write_text("the Zorblax said\n" * 5)
    run("train", "more", "--tokenized", "--update", "m", "-o", "m", "--no-trainable")
    assert "Zorblax" in SumModel.load("m")
    assert run("info", "m", "--json")["trainable"] is False
    assert "validation_recall" in run("info", "m")


def test_progress_goes_to_stderr(capsys, tmp_path):
    assert main(["train", LEE, "-o", str(tmp_path / "m"), "--epochs", "1", "--progress"]) == 0
    out, err = capsys.readouterr()
    assert len(out.splitlines()) == 1
    assert all(stage in err for stage in ("reading", "counting", "training"))


def test_similar(run, model, model_path):
    found = run("similar", model_path, "Prime Minister", "-n", 3, "--json")
    assert [(one["key"], one["similarity"]) for one in found] == model.most_similar(
        "prime minister", topn=3
    )
    assert run("similar", model_path, "police", "--phrases").startswith(
        model.most_similar_phrases("police")[0][0]
    )


def test_infer(run, model_path, tmp_path):
    (tmp_path / "new").write_text("Israeli troops met the Palestinian leader Zorblax in Gaza.")
    (found,) = run("infer", model_path, "Zorblax", "--corpus", "new", "-o", "m", "--json")
    assert found["vector"] == SumModel.load("m")["zorblax"].tolist()


def test_infer_from_a_pipe(run, model_path):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as file:
        file.write("Police said that Zorblax had left.")
    with os.fdopen(reading):
        (found,) = run(
            "infer", model_path, "zorblax", "-c", f"/dev/fd/{reading}", "-o", "m", "--json"
        )
    assert found["vector"] == SumModel.load("m")["zorblax"].tolist()


def test_export_and_evaluate(run, model, model_path):
    scores = run("evaluate", model_path, "--json")
    assert scores["Recall@1"]["value"] == model.history[-1]["validation_recall"]
    assert "95% interval" in run("evaluate", model_path)
    for name in ("v.txt", "v.bin", "v.txt.gz"):
        run("export", model_path, "-o", name)
        assert run("evaluate", name, "--json")["wordsim353"] == scores["wordsim353"]
    run("export", model_path, "-o", "v.kv", "--phrases")
    assert np.array_equal(KeyedVectors.load("v.kv")["prime_minister"], model["prime minister"])
    run("export", model_path, "-o", "v.tsv")
    assert np.array_equal(np.loadtxt("v_tensor.tsv", np.float32), model.wv.vectors)


@pytest.mark.parametrize("kind", ["map", "dendrogram", "recall", "training"])
def test_plot(run, model_path, tmp_path, kind):
    run("plot", model_path, "--kind", kind, "-o", "p.png")
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def test_demo(run):
    lines = [line.split("  ") for line in run("demo").splitlines()[-3:]]
    assert all(set(cells[1].split()) == set(cells[-1].replace(",", "").split()) for cells in lines)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train absent -o m", "absent: No such file"),
        ("train empty -o m", "corpus is empty"),
        ("train latin -o m", "--encoding"),
        ("train t.csv --column text -o m", "'id', 'body'"),
        ("train LEE -o m --min-count 99999", "min_count=99999"),
        ("train LEE -o m --window x", "--window"),
        ("train LEE -o absent/m", "absent"),
        ("train latin -o latin", "an input too"),
        ("similar MODEL zorblax", "'zorblax' is not in"),
        ("similar latin a", "not a sumparts model"),
        ("info latin", "not a sumparts model"),
        ("infer MODEL zorblax -c LEE", "never occurs"),
        ("evaluate MODEL t.csv", "line 1"),
        ("export MODEL -o v.txt --language de", "only with --format spacy"),
        ("plot MODEL -o p.xyz", "'xyz' is not supported"),
        ("evaluate MODEL --phrases empty", "has no phrases"),
    ],
)
def test_an_error_is_one_line(run, capsys, tmp_path, model_path, arguments, message):
    for name, content in {"empty": b"\n", "latin": b"caf\xe9", "t.csv": b"id,body\n"}.items():
        (tmp_path / name).write_bytes(content)
    assert main(
        [{"LEE": LEE, "MODEL": str(model_path)}.get(word, word) for word in arguments.split()]
    )
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert message in err


@pytest.mark.parametrize(
    "error", [OverflowError("a\nb\x1b[2J"), KeyError(), EOFError("\x9b"), OSError(2, "no", "\a")]
)
def test_any_failure_is_one_printable_line(capsys, monkeypatch, error):
    def fail(path):
        library = logging.Logger("a library")
        library.warning("odd \x1b]0;title")
        raise error

    monkeypatch.setattr(common, "load_vectors", fail)
    assert main(["similar", "m", "a"]) == 1
    warning, said = filter(None, capsys.readouterr().err.split("\n"))
    assert warning == r"warning: odd \x1b]0;title"
    assert said.startswith("error: ") and said.isprintable()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("name", ["p.pdf", "p.png"])
def test_a_full_disk_is_one_line(run, capsys, model_path, name):
    os.symlink("/dev/full", name)
    assert main(["plot", str(model_path), "police", "army", "-o", name]) == 1
    assert capsys.readouterr().err == "error: No space left on device\n"


def test_quiet_in_a_closed_pipe(model_path):
    command = [sys.executable, "-m", "sumparts", "similar", model_path, "police", "-n", "999"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
