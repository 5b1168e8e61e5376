import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sumparts import RawText, SumModel
from sumparts.cli import main
from sumparts.terms.abbreviations import abbreviates

SETTINGS = {"vector_size": 16, "epochs": 1, "workers": 1}
DEFINITIONS = "Tumor necrosis factor (TNF) rose.", "The messenger RNA (mRNA), they said, fell."


@pytest.fixture(scope="module")
def texts(lee):
    lines = [" ".join(words).lower() for words in lee[:120]]
    lines[:30] = [f"{DEFINITIONS[n % 2]} {line}" for n, line in enumerate(lines[:30])]
    return [*lines, "A card (QZX4111) was refused."]


def listed(capsys, path):
    assert main(["terms", str(path), "--abbreviations", "--json"]) == 0
    return {r["term"]: r["abbreviation"] for r in json.loads(capsys.readouterr().out)}


@pytest.mark.parametrize(
    ("short", "term", "expected"),
    [
        ("TNF", "tumor necrosis factor", True),
        ("loh", "loss of heterozygosity", True),
        ("fda", "food and drug administration", True),
        ("igf", "insulin-like growth factor", True),
        ("g6pd", "glucose-6-phosphate dehydrogenase", True),
        ("snps", "single nucleotide polymorphisms", True),
        ("ссср", "союз советских социалистических республик", True),
        ("tnf", "tumor necrosis factor receptor", False),
        ("tf", "tumor necrosis factor", False),
        ("genes", "gene expression", False),
        ("t-cell", "t-cell lines", False),
    ],
)
def test_what_abbreviates_a_term(short, term, expected):
    assert abbreviates(short, term) == expected


def test_a_longer_terms_abbreviation_is_not_taken(capsys, texts, tmp_path):
    lines = [f"The protein kinase , {line}" for line in texts] * 2 + ["protein kinase A (PKA)"] * 6
    terms = ["protein kinase", "protein kinase a"]
    SumModel(RawText.from_texts(lines), terms=terms, **SETTINGS).save(path := tmp_path / "model")
    assert listed(capsys, path) == {"protein kinase a": "PKA"}


@pytest.mark.parametrize(
    ("term", "nearby"), [("american football", "AFL"), ("surface temperature", "star")]
)
def test_a_word_that_fits_by_chance_is_not_taken(capsys, texts, tmp_path, term, nearby):
    lines = [f"The {term} , {line}" for line in texts[:60]] + [f"{term} {nearby}"] * 6
    terms = [term, "messenger rna"]
    SumModel(RawText.from_texts(lines), terms=terms, **SETTINGS).save(path := tmp_path / "model")
    assert listed(capsys, path) == {"messenger rna": "mRNA"}


def test_capitals_are_preferred_to_a_commoner_word_of_the_same_letters(capsys, texts, tmp_path):
    lines = (
        [f"The pH fell , {line}" for line in texts[:9]]
        + ["pulmonary hypertension (PH)"] * 5
        + texts
    )
    model = SumModel(RawText.from_texts(lines), terms=["pulmonary hypertension"], **SETTINGS)
    model.save(path := tmp_path / "model")
    assert listed(capsys, path) == {"pulmonary hypertension": "PH"}


@pytest.mark.parametrize("trainable", [True, False])
def test_they_are_listed_as_the_text_spells_them(capsys, texts, tmp_path, trainable):
    model = SumModel(RawText.from_texts(texts), **SETTINGS)
    model.save(path := tmp_path / "model", trainable=trainable)
    expected = {"tumor necrosis factor": "TNF", "messenger rna": "mRNA"}
    assert listed(capsys, path).items() >= expected.items()
    assert b"qzx4111" not in path.read_bytes().lower()
    assert model.most_similar("tumor necrosis factor")[0][0] == "tnf"
    rest = model.explain("tumor necrosis factor", "tnf")[-1]
    assert rest["context"] == "(rest)" and abs(rest["share"]) < 1e-3


def test_an_update_keeps_the_spellings_and_tokens_give_the_same_vectors(capsys, texts, tmp_path):
    model = SumModel(RawText.from_texts(texts), **SETTINGS)
    of_tokens = SumModel(list(RawText.from_texts(texts)), **SETTINGS)
    assert np.array_equal(model.terms.vectors, of_tokens.terms.vectors)
    model.save(path := tmp_path / "model")
    (model := SumModel.load(path)).train(RawText.from_texts(["The police said nothing new."]))
    model.save(path)
    assert listed(capsys, path)["messenger rna"] == "mRNA"


def test_an_executors_shards_bring_their_spellings(capsys, texts, tmp_path):
    for number, part in enumerate((texts[30:], texts[:30])):
        (tmp_path / f"{number}.txt").write_text("\n".join(part), "utf-8")
    with ThreadPoolExecutor(2) as executor:
        model = SumModel(RawText(sorted(tmp_path.iterdir())), executor=executor, **SETTINGS)
    model.save(path := tmp_path / "model")
    assert listed(capsys, path)["tumor necrosis factor"] == "TNF"
