"""`sumparts supervised`, `test` and `predict`."""

import io
import json
import sys
from pathlib import Path

import pytest

from sumparts import TextClassifier
from sumparts.cli import main

ROWS = [
    ("billing", "refund my invoice"),
    ("printers", "the toner is empty, again"),
    ("=café", "the coffee is cold"),
] * 4
LINES = "".join(f"__label__{label} {text}\n" for label, text in ROWS)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(command, status=0):
        assert main(command.split()) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    monkeypatch.chdir(tmp_path)
    Path("train.txt").write_text(LINES, "utf-8")
    run("supervised train.txt -o tags.model")
    return run


def test_a_table_and_untidy_lines_give_the_same_model(run):
    table = "".join(f'1; {label} ;"{text}"\r\n;;\r\n' for label, text in ROWS)
    Path("t.csv").write_bytes(f"\ufeffid;Team;text\r\n{table}".encode())
    Path("t.txt").write_bytes("".join(f"{t}\t__label__{n}\r\n\r\n" for n, t in ROWS).encode())
    for source in "t.csv --column text --label team", "t.txt":
        run(f"supervised {source} -o again.model")
        assert Path("again.model").read_bytes() == Path("tags.model").read_bytes()


def test_unlabelled_files_may_be_tables_or_lines(run):
    Path("archive").mkdir()
    Path("archive/a.txt").write_text("one two\n")
    Path("archive/b.csv").write_text("id,text\n7,three\n")
    Path("t.csv").write_text("team,text\na,four\nb,five\n")
    run("supervised t.csv --column text --label team --unlabelled archive -o teams.model")
    facts = json.loads(run("info teams.model --json"))
    assert (facts["kind"], facts["labels"], facts["words"]) == ("TextClassifier", 2, 5)


def test_predict_gives_a_line_for_each_line(run, monkeypatch):
    Path("new.txt").write_text(text := "toner\r\n\n__label__billing cold coffee")
    lines = run("predict tags.model new.txt").splitlines()
    assert (lines[0], lines[2], len(lines)) == ("printers", "'=café", 3)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert run("predict tags.model").splitlines() == lines
    cells = run("predict tags.model new.txt -k 2 -p").splitlines()[0].split("\t")
    best = TextClassifier.load("tags.model").top_labels(["toner"], 2)[0]
    assert len(cells) == 4 and cells[:2] == ["printers", f"{best[0][1]:.4f}"]
    assert run("predict tags.model new.txt --threshold 0.5").splitlines()[1] == ""


def test_precision_and_recall(run):
    Path("test.txt").write_text("__label__billing __label__new invoice\n__label__billing toner\n")
    found = json.loads(run("test tags.model test.txt --json"))
    assert (found["texts"], found["precision"], found["recall"]) == (2, 1 / 2, 1 / 3)
    billing = {"label": "billing", "precision": 1, "recall": 0.5, "f1": 2 / 3, "texts": 2}
    assert found["labels"][0] == billing
    assert "recall at 3     0.667" in run("test tags.model test.txt -k 3")
    Path("test.txt").write_text("__label__7 invoice\n")
    assert "knows none" in run("test tags.model test.txt", 1)


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("t.txt", LINES + "no label\n", "", "line 13"),
        ("t.txt", "__label__ billing text\n", "", "line 1"),
        ("t.txt", "__label__a,__label__b text\n", "", "Put a space"),
        ("t.txt", "", "", "no words"),
        ("t.csv", "team,text\na,b\n", "", "--column"),
        ("t.csv", "team,text\na,b\n", "--column text", "--label"),
        ("t.csv", "team,text\na,b\n,c\n", "--column text --label team", "record 2"),
    ],
)
def test_bad_input_is_named_and_the_old_model_stays(run, name, content, options, message):
    Path(name).write_text(content, "utf-8")
    before = Path("tags.model").read_bytes()
    assert message in run(
        f"supervised {name} {options} -o tags.model", 2 if message == "--label" else 1
    )
    assert Path("tags.model").read_bytes() == before


def test_other_files_are_neither_replaced_nor_misread(run):
    Path("notes.txt").write_text("mine")
    assert "--force" in run("supervised train.txt -o notes.txt", 1)
    assert "an input too" in run("supervised train.txt -o train.txt --force", 1)
    assert "sumparts predict" in run("similar tags.model toner", 1)
    assert "not a sumparts model" in run("predict notes.txt train.txt", 1)
    run("supervised train.txt -o notes.txt --force")
