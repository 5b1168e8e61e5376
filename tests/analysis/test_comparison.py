import numpy as np
import pandas as pd
import pytest

from sumparts import RawText, SumModel

SWAPS = {
    "police": "cricket",
    "cricket": "police",
    "palestinian": "company",
    "company": "palestinian",
}


@pytest.fixture(scope="module")
def halves(lee):
    order = np.random.default_rng(0).permutation(len(lee))
    return [[lee[row] for row in rows] for rows in (order[::2], order[1::2])]


@pytest.fixture(scope="module")
def unchanged(model, halves):
    return model.compare(*halves, min_count=5)


def test_planted_changes_lead_and_show_their_senses(model, halves):
    changed = [[SWAPS.get(word, word) for word in article] for article in halves[1]]
    table = pd.DataFrame(model.compare(halves[0], changed, min_count=5)).set_index("word")
    assert list(table) == ["change", "p_value", "count_a", "count_b", "nearest_a", "nearest_b"]
    assert table.change.is_monotonic_decreasing
    assert {"palestinian", "company"} == set(table.index[:2])
    company = table.loc["company"]
    assert company.p_value < 0.005
    assert company.count_a == sum(article.count("company") for article in halves[0])
    assert company.count_b == sum(article.count("palestinian") for article in halves[1])
    assert "palestinian" in company.nearest_b and "palestinian" not in company.nearest_a
    assert "company" not in company.nearest_a


def test_p_values_are_calibrated_though_words_come_in_bursts(model, halves, unchanged):
    def significant(records):
        return np.mean([record["p_value"] < 0.05 for record in records])

    assert 0.02 < significant(unchanged) < 0.08
    cut_up = [[a[at : at + 15] for a in half for at in range(0, len(a), 15)] for half in halves]
    assert significant(model.compare(*cut_up, min_count=5)) > 1.5 * significant(unchanged)


def test_the_same_from_files_a_small_model_file_and_any_workers(model, halves, unchanged, tmp_path):
    for name, half in zip("ab", halves, strict=True):
        lines = ("\n".join(article).replace("NUMBER", "0") for article in half)
        (tmp_path / name).write_text("\n\n".join(lines), "utf-8")
    model.save(tmp_path / "model", trainable=False)
    small = SumModel.load(tmp_path / "model", workers=3)
    assert small.compare(RawText(tmp_path / "a"), RawText(tmp_path / "b"), 5, "blocks") == unchanged


def test_what_cannot_be_compared_is_said(model, halves):
    first, second = halves
    with pytest.raises(ValueError, match="corpus_b has no words"):
        model.compare(first, iter([]))
    with pytest.raises(ValueError, match="have 1 and 2 documents"):
        model.compare(first[:1], second[:2])
    with pytest.raises(ValueError, match="Lower min_count"):
        model.compare(first, second, min_count=10**6)
    with pytest.warns(UserWarning, match="tokens in corpus_a are not words"):
        model.compare([[word.upper() for word in article] for article in first], second)
    with pytest.raises(RuntimeError, match="not trained"):
        SumModel().compare(first, second)


def test_in_a_folder_each_file_is_a_document(model, lee, tmp_path):
    for number, story in enumerate(lee[:80]):
        (folder := tmp_path / "ab"[number % 2]).mkdir(exist_ok=True)
        (folder / f"{number}.txt").write_text(" ".join(story).replace(" . ", " .\n"), "utf-8")
    sides = RawText(tmp_path / "a"), RawText(tmp_path / "b")
    by_file = model.compare(*sides, documents="files")
    assert model.compare(*sides) == by_file != model.compare(*sides, documents="lines")


def test_strings_can_be_cut_into_blocks(model, lee):
    stories = [" ".join(story) for story in lee[:80]]
    sides = stories[::2], stories[1::2]
    blocks = (RawText.from_texts("\n\n".join(side).split("\n")) for side in sides)
    assert model.compare(*blocks, documents="blocks") == model.compare(
        *map(RawText.from_texts, sides)
    )
