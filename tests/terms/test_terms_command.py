import json

import pytest
from conftest import LEE

from sumparts import SumModel
from sumparts.cli import main


def printed(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_terms_are_listed_in_each_order(capsys, model, model_path):
    best = printed(capsys, "terms", model_path)
    assert len(best) == 30 and "prime minister" in [record["term"] for record in best]
    for record in best:
        assert record["compositionality"] == pytest.approx(model.compositionality(record["term"]))
        assert record["count"] == model.terms.get_vecattr(record["term"], "count")
        assert record["nearest_word"] in set(model.wv.index_to_key) - set(record["term"].split())
    for order, sign in ("count", -1), ("compositionality", 1):
        records = printed(capsys, "terms", model_path, "--sort", order, "--min-count", 20)
        values = [sign * record[order] for record in records]
        assert values == sorted(values) and min(record["count"] for record in records) >= 20
    assert main(["terms", str(model_path), "-n", "1"]) == 0
    assert capsys.readouterr().out.splitlines()[1].startswith(best[0]["term"])


def test_similar_and_export_take_terms(capsys, model, model_path, tmp_path):
    found = printed(capsys, "similar", model_path, "west bank", "--terms")
    assert [r["key"] for r in found] == [key for key, _ in model.terms.most_similar("west bank")]
    assert main(["export", str(model_path), "--terms", "-o", str(tmp_path / "terms.txt")]) == 0
    assert "\nwest_bank " in (tmp_path / "terms.txt").read_text("utf-8")
    assert main(["terms", str(tmp_path / "terms.txt")]) == 1
    assert "Terms need a sumparts model" in capsys.readouterr().err


def test_train_takes_a_list_or_none(capsys, tmp_path):
    (glossary := tmp_path / "glossary.txt").write_bytes(b"\xef\xbb\xbfWest Bank\r\n\r\nthe first ")
    train = "train", LEE, "-o", tmp_path / "model", "--epochs", 0, "--vector-size", 8, "--terms"
    printed(capsys, *train, glossary)
    assert set(SumModel.load(tmp_path / "model").terms.index_to_key[-2:]) == {
        "west bank",
        "the first",
    }
    assert printed(capsys, *train, "none")["terms"] == 0
    assert main(["terms", str(tmp_path / "model")]) == 1
    assert "has no terms" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["terms.txt", "terms.kv"])
def test_an_exported_term_is_searched_by_its_own_vector(capsys, model, model_path, tmp_path, name):
    assert main(["export", str(model_path), "--terms", "-o", str(tmp_path / name)]) == 0
    capsys.readouterr()
    found = printed(capsys, "similar", tmp_path / name, "West Bank")
    expected = [key.replace(" ", "_") for key, _ in model.terms.most_similar("west bank")]
    assert [record["key"] for record in found] == expected


def test_an_unknown_word_gets_advice_that_works_in_a_shell(capsys, model_path):
    assert main(["similar", str(model_path), "palestinianz"]) == 1
    said = capsys.readouterr().err
    assert "--spell" in said and "wv." not in said
    found = printed(capsys, "similar", model_path, "palestinianz", "--spell")
    assert found[0]["key"].startswith("palestinian")
