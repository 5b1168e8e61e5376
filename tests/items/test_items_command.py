"""Training on items, and recommending them, from the command line."""

import json
from pathlib import Path

import pytest

from sumparts import SumModel
from sumparts.cli import main

VISITS = [list(range(start, start + 4)) for start in range(40)] * 5
SMALL = ["--vector-size", "8", "--epochs", "1", "--workers", "1", "-o", "model"]
TABLE = ["events.csv", "--by", "who", "--item", "sku"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        f"u{user},{item},0{step + 1}/03/2024"
        for user, visit in enumerate(VISITS)
        for step, item in enumerate(visit)
    ]
    Path("events.csv").write_text("\n".join(["who,sku,when", *rows[::-1]]))


def recommended(capsys, *arguments):
    capsys.readouterr()
    assert main(["recommend", "model", "--json", *arguments]) == 0
    return [record["key"] for record in json.loads(capsys.readouterr().out)]


def test_a_table_of_events(capsys):
    assert main(["train", *TABLE, "--order", "when", *SMALL]) == 1
    assert "--dayfirst" in capsys.readouterr().err
    assert main(["train", *TABLE, "--order", "when", "--gap", "2 days", "--dayfirst", *SMALL]) == 0
    assert recommended(capsys, "10", "11", "-n", "1") == ["12"]
    narrowed = ["--candidates", "30", "--candidates", "12", "--candidates", "11", "--exclude", "12"]
    assert recommended(capsys, "11", *narrowed) == ["30"]
    assert recommended(capsys, "11", *narrowed, "--include-seen") == ["11", "30"]


def test_rows_with_no_order_must_be_called_so(capsys):
    assert main(["train", *TABLE, *SMALL]) == 2
    assert "who, sku, when" in capsys.readouterr().err
    assert main(["train", *TABLE, "--order", "none", *SMALL]) == 0
    assert recommended(capsys, "11", "10", "-n", "1") == ["9"]
    assert main(["train", *TABLE, "--unordered", *SMALL]) == 0
    assert recommended(capsys, "10", "12", "-n", "1") == ["11"]
    assert main(["train", "events.csv", "--gap", "1h", *SMALL]) == 2


def test_an_update_reads_its_table_as_the_first_training_did():
    table = "who,sku,time\na,thé,2\na,jam,1\n"
    Path("events.csv").write_text(table, "latin-1")
    assert main(["train", *TABLE, "--encoding", "latin-1", *SMALL]) == 0
    Path("events.csv").write_text(table + "a,pâté,3\n", "latin-1")
    assert (
        main(["train", "events.csv", "--encoding", "latin-1", "--update", "model", "-o", "model"])
        == 0
    )
    model = SumModel.load("model")
    assert set(model.wv.index_to_key) == {"jam", "thé", "pâté"} and model.info()["tokens"] == 3
    assert model.info()["reading"]["order"] == "time"


def test_an_update_of_text_remembers_its_column():
    Path("a.csv").write_text("id,text\nfirst,red cat\n")
    Path("b.csv").write_text("id,text\nsecond,red dog\n")
    assert main(["train", "a.csv", "--column", "text", "--min-count", "1", *SMALL]) == 0
    assert main(["train", "b.csv", "--update", "model", "-o", "model"]) == 0
    assert set(SumModel.load("model").wv.index_to_key) == {"red", "cat", "dog"}


def test_baskets_between_commas(capsys):
    for name in ("sold.csv", "sold.txt"):
        Path(name).write_text('oat milk,"tea, green"\njam, oat milk,,\n')
    assert main(["train", "sold.csv", "--unordered", *SMALL]) == 0
    assert set(SumModel.load("model").wv.index_to_key) == {"oat milk", "tea, green", "jam"}
    for name, cure in (("sold.txt", ".csv"), ("events.csv", "--by")):
        assert main(["train", name, "--unordered", *SMALL]) == 1
        assert cure in capsys.readouterr().err


def test_a_corpus_is_replaced_only_by_force():
    Path("model").write_text("a b\n")
    assert main(["train", *TABLE, "--unordered", *SMALL]) == 1
    assert Path("model").read_text() == "a b\n"
    assert main(["train", *TABLE, "--unordered", "--force", *SMALL]) == 0


def test_the_recipe_reads_ids_as_they_are():
    Path("ids.txt").write_text("B00X-1 007 7 b00x-1\n")
    assert main(["train", "ids.txt", "--recipe", "items", *SMALL]) == 0
    assert set(SumModel.load("model").wv.index_to_key) == {"B00X-1", "007", "7", "b00x-1"}


@pytest.mark.filterwarnings("ignore:The vectors mean little")
def test_integer_ids_from_python_are_known_again(capsys):
    SumModel(VISITS[:30], recipe="items", vector_size=8, workers=1).save("model")
    assert recommended(capsys, "10", "11", "-n", "1") == [12]
    update = ["--order", "when", "--dayfirst", "--update", "model", "-o", "model"]
    assert main(["train", *TABLE, *update]) == 0
    assert set(SumModel.load("model").wv.index_to_key) == set(range(43))


def test_weights_attributes_and_a_recommendation_for_each_user(capsys):
    rows = [
        f"=u{n},={item},{t},2" for n, visit in enumerate(VISITS) for t, item in enumerate(visit)
    ]
    Path("events.csv").write_text("\n".join(["who,sku,time,units", *rows, "z,gone,9,0"]))
    Path("items.csv").write_text("shelf,sku\n" + "\n".join(f"s{n // 9},={n}" for n in range(44)))
    assert main(["train", *TABLE, "--weight", "units", "--attributes", "items.csv", *SMALL]) == 0
    assert "=43" in (model := SumModel.load("model")) and "gone" not in model
    for _ in range(2):
        assert main(["recommend", "model", "--for", "events.csv", "-n", "2", "-o", "out.csv"]) == 0
    lines = Path("out.csv").read_text().splitlines()
    assert lines[0] == "user,rank,item,score" and len(lines) == 1 + 2 * (len(VISITS) + 1)
    assert lines[-1].startswith("z,2,") and lines[1].startswith("'=u0,1,'=4,")
    for precious in ("events.csv", "items.csv", "model"):
        assert main(["recommend", "model", "--for", "events.csv", "-o", precious]) == 1
    Path("more.csv").write_text("sku,shelf\nnew,s1")
    assert (
        main(["train", "events.csv", "--update", "model", "--attributes", "more.csv", "-o", "m"])
        == 0
    )
    assert "new" in SumModel.load("m") and SumModel.load("m").info()["tokens"] == len(rows)


@pytest.mark.parametrize("header", [[], ["from,to"]])
@pytest.mark.parametrize("prefix", ["", "n"])
def test_edges_with_or_without_a_header(header, prefix):
    rows = [f"{prefix}{n},{prefix}{(n + 1) % 30}" for n in range(30)]
    Path("edges.csv").write_text("\n".join([*header, *rows]))
    assert main(["train", "edges.csv", "--edges", *SMALL]) == 0
    assert main(["train", "edges.csv", "--update", "model", "-o", "model"]) == 0
    model = SumModel.load("model")
    assert len(model.wv) == 30 and model.info()["tokens"] == 90
    assert main(["train", "edges.csv", "--edges", "--gap", "3", *SMALL]) == 2


def test_the_columns_of_edges_without_a_header_go_by_their_places():
    Path("edges.csv").write_text("".join(f"{n},{(n + 1) % 30},2\n" for n in range(30)))
    places = ["--source", "0", "--target", "1", "--weight", "2"]
    assert main(["train", "edges.csv", "--edges", *places, *SMALL]) == 0
    model = SumModel.load("model")
    assert len(model.wv) == 30 and model.info()["tokens"] == 90


def test_recommending_for_a_table_without_the_weights_of_training():
    Path("events.csv").write_text("who,sku,time,n\na,tea,1,2\na,jam,2,1\n")
    Path("today.csv").write_text("who,sku,time\nb,tea,1\n")
    assert main(["train", *TABLE, "--weight", "n", *SMALL]) == 0
    assert main(["recommend", "model", "--for", "today.csv", "-o", "out.csv"]) == 0
    assert Path("out.csv").read_text().splitlines()[1].startswith("b,1,jam,")
