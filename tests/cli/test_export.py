"""Each export is read back by the program that it is for."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pytest
import spacy
from builders import vectors_of
from conftest import SMALL
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

from sumparts import SumModel
from sumparts.cli import main
from sumparts.queries.spacy_pipeline import save_spacy
from sumparts.queries.storable import save_gensim
from sumparts.text.tokenizer import Tokenizer


@pytest.fixture(autouse=True)
def at_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(("suffix", "opener"), [("", open), (".gz", gzip.open)])
def test_numpy_and_projector(model, model_path, suffix, opener):
    for name in ("v.npy", "v.tsv"):
        assert main(["export", str(model_path), "-o", name + suffix]) == 0
    with opener(f"v.npy{suffix}", "rb") as file:
        assert np.array_equal(np.load(file), model.wv.vectors)
    assert np.array_equal(np.loadtxt(f"v_tensor.tsv{suffix}", np.float32), model.wv.vectors)
    for name in ("v.keys.txt", "v_metadata.tsv"):
        with opener(name + suffix, "rt", encoding="utf-8") as file:
            assert file.read().splitlines() == model.wv.index_to_key


def test_fasttext(lee):
    model = SumModel(lee, subwords=True, bucket=5_000, **SMALL)
    model.save("m")
    assert main(["export", "m", "-o", "v.bin", "--format", "fasttext"]) == 0
    loaded = load_facebook_vectors("v.bin")
    assert np.allclose(loaded["police"], model["police"], atol=1e-4)
    assert loaded["policing"].any()


def test_a_second_file_never_replaces_the_model(model_path, capsys):
    Path("v.keys.txt").write_bytes(model_path.read_bytes())
    assert main(["export", "v.keys.txt", "-o", "v.npy"]) == 1
    assert Path("v.keys.txt").read_bytes() == model_path.read_bytes()


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("key", ["", "a\tb", "end\r", "\0", "a\nb", "\na", "a\xa0b"])
def test_a_key_is_refused_only_if_gensim_would_lose_it(key, binary):
    wv = vectors_of({"a": [1], key: [2], "z": [3]})
    KeyedVectors.save_word2vec_format(wv, "theirs", binary=binary)
    try:
        is_read_back = key in KeyedVectors.load_word2vec_format("theirs", binary=binary)
    except ValueError:
        is_read_back = False
    if is_read_back:
        wv.save_word2vec_format("ours", binary=binary)
        assert Path("ours").read_bytes() == Path("theirs").read_bytes()
    else:
        with pytest.raises(ValueError, match="can't be read back"):
            wv.save_word2vec_format("ours", binary=binary)


def test_integer_keys_that_equal_their_rows_are_written_once():
    vectors_of({0: [1], 1: [2], 7: [3]}).save_word2vec_format("v")
    assert KeyedVectors.load_word2vec_format("v").index_to_key == ["0", "1", "7"]


def test_home_urls_open_files_and_compression(tmp_path):
    wv = vectors_of({"a": [1], "b": [2]})
    with open("open.txt", "wb") as file:
        wv.save_word2vec_format(file)
    for target in ("~/home.txt", f"file://{tmp_path}/url.txt.bz2", Path("path.txt.xz")):
        wv.save_word2vec_format(target)
    for name in ("open.txt", "home.txt", "url.txt.bz2", "path.txt.xz"):
        assert KeyedVectors.load_word2vec_format(name)["b"] == 2
    save_gensim(wv.to_keyedvectors(), "~/v.kv.gz")
    assert KeyedVectors.load("v.kv.gz")["b"] == 2


def test_spacy_finds_our_vectors_under_its_own_tokens(model, model_path):
    assert main(["export", str(model_path), "-o", "pipeline", "--format", "spacy"]) == 0
    nlp = spacy.load("pipeline")
    tokens = nlp("Mr. Arafat’s POLICE can't stop 1,500 or 3.5 in 1990")
    ours = "mr arafat 's police can not stop NUMBER or NUMBER in NUMBER"
    assert np.array_equal([token.vector for token in tokens], model.wv[ours.split()])
    assert [token.has_vector for token in nlp("zorblax poLIce")] == [False, True]
    nlp.to_disk("again")
    assert spacy.load("again")("Police")[0].has_vector
    (nearest,), *_ = nlp.vocab.vectors.most_similar(model.wv[["NUMBER"]])
    assert nlp.vocab.strings[nearest[0]] == "NUMBER"


def test_spacy_keeps_terms_and_case_and_spares_other_folders():
    wv = vectors_of({"tnf-alpha": [1], "3.5mg": [2]})
    save_spacy(wv, "p", Tokenizer("technical"))
    assert [token.vector[0] for token in spacy.load("p")("(TNF-ALPHA) 3.5mg")] == [0, 1, 0, 2]
    save_spacy(vectors_of({"Essen": [1], "essen": [2]}), "p", None, "de")
    assert [token.vector[0] for token in spacy.load("p")("Essen essen")] == [1, 2]
    save_spacy(vectors_of({"中": [3]}), "p", None, "zh")  # whose tokenizer is a folder, not a file
    assert spacy.load("p")("中文")[0].vector == 3
    with pytest.warns(UserWarning, match="--language"):
        save_spacy(vectors_of({"中": [3]}), "p", None)
    Path("p/ner").mkdir()
    with pytest.raises(ValueError, match="Name a new folder"):
        save_spacy(wv, "p", None)
    with pytest.raises(ValueError, match="'klingon'"):
        save_spacy(wv, "q", None, "klingon")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ImportError, match=r"sumparts\[spacy\]"):
        save_spacy(vectors_of({"a": [1]}), "p", None)
