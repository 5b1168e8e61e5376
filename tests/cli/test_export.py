"""Each export is read back by the program that it is for."""

import gzip
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import SMALL
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors
from support.builders import vectors_of

from sumparts import SumModel
from sumparts.cli import main
from sumparts.queries.spacy_pipeline import save_spacy
from sumparts.queries.storable import save_gensim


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


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(ImportError, match=r"\.\[spacy\]"):
        save_spacy(vectors_of({"a": [1]}), "p", None)
