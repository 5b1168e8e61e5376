"""The model file: whole, atomic, and refused by name when it is bad."""

import gc
import json
import signal
import struct
import subprocess
import sys
import zlib
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest
from conftest import DATA, SMALL, TINY_TEXT, assert_same
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from sumparts import SumModel
from sumparts.cli import main
from sumparts.files import container
from sumparts.runtime.budget import MemoryBudget

PREAMBLE = struct.Struct("<8sIIQQ")
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits and signals")
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase)")


def use(path):
    """Everything that reads a part of the file."""
    model = SumModel.load(path, workers=1)
    model.most_similar_phrases("the cat")
    model.infer_vector("cat", TINY_TEXT)
    model.train([["the", "old", "cat"]], epochs=1)


def header_of(data):
    *_, position, _ = PREAMBLE.unpack_from(data)
    return json.loads(data[position:]), position


def with_header(data, header):
    """As a careless or hostile writer would: changed, with checksums that match."""
    position = header_of(data)[1]
    text = json.dumps(header).encode()
    return (
        PREAMBLE.pack(b"SUMPARTS", data[8], zlib.crc32(text), position, len(text))
        + data[32:position]
        + text
    )


@pytest.fixture(scope="module")
def tiny():
    return (DATA / "format-1-tuned.model").read_bytes()


@pytest.fixture(params=["format-1-tuned", "format-2-text"])
def any_format(request):
    return (DATA / f"{request.param}.model").read_bytes()


@pytest.mark.parametrize("mmap", [None, "r"])
def test_round_trip(own_model, tmp_path, lee, mmap):
    own_model.wv.set_vecattr("police", "note", "blue")
    own_model.save(path := tmp_path / "m")
    loaded = SumModel.load(path, mmap)
    if mmap and sys.platform == "win32":
        with pytest.raises(PermissionError, match=r"was not written.*mmap"):
            loaded.save(path)
    else:
        loaded.save(path)  # over the file that it still reads from
    for model in (loaded, SumModel.load(path, mmap)):
        assert_same(model, own_model)
        assert isinstance(model.wv.vectors, np.memmap) == bool(mmap)
        assert (model.info(), model.corpus_count) == (own_model.info(), own_model.corpus_count)
        assert model.wv.get_vecattr("police", "note") == "blue"
        assert_array_equal(model.compose("In 1999", "sif"), own_model.compose("In 1999", "sif"))
    loaded.train(lee[:50])
    own_model.train(lee[:50])
    assert_same(loaded, own_model)
    if sys.platform == "win32":  # where a temporary file has a name until it is closed
        del loaded
        gc.collect()
    assert list(tmp_path.iterdir()) == [path]


def test_a_file_without_counts_is_smaller_and_still_infers(small, tmp_path, lee):
    small.save(tmp_path / "whole")
    small.save(tmp_path / "small", trainable=False)
    assert (tmp_path / "small").stat().st_size < (tmp_path / "whole").stat().st_size / 2
    loaded = SumModel.load(tmp_path / "small")
    assert_array_equal(
        loaded.infer_vector("prime minister", lee), small.infer_vector("prime minister", lee)
    )
    with pytest.raises(RuntimeError, match="trainable=False"):
        loaded.train(lee)


def test_integer_keys_given_phrases_and_an_untrained_model_survive(tmp_path):
    corpus = [[1, "1", -5, "a b", 2**70], [1, -5, "1"]] * 5
    model = SumModel(phrases=[[1, -5], [1, "later"]], vector_size=4)
    model.build_vocab(corpus)
    model.save(tmp_path / "m")
    loaded = SumModel.load(tmp_path / "m")
    assert set(loaded.wv.index_to_key) == set(corpus[0])
    loaded.train([["later", 1]] * 5)
    assert loaded.wv.phrases == [(1, -5), (1, "later")]


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_format_version_1_still_opens(recipe):
    """These files were saved by release 0.1, and must never be written again."""
    expected = json.loads((DATA / "format-1.json").read_text())[recipe]
    model = SumModel.load(DATA / f"format-1-{recipe}.model")
    assert model.wv.index_to_key == expected["keys"]
    assert list(map(list, model.wv.phrases)) == expected["phrases"]
    assert model["cat"].tolist() == expected["cat"]
    assert_allclose(model.infer_vector("red cat", TINY_TEXT), expected["red cat"], atol=1e-4)
    model.train([["the", "new", "cat"]] * 3)
    assert "new" in model


def test_format_version_2_still_opens():
    """These files were saved by release 0.2, and must never be written again."""
    expected = json.loads((DATA / "format-2.json").read_text())
    model, items = (SumModel.load(DATA / f"format-2-{kind}.model") for kind in ("text", "items"))
    assert (model.wv.index_to_key, model.comment) == (expected["keys"], "tiny")
    assert_allclose(model["The Red cats"], expected["The Red cats"], atol=1e-4)
    assert_allclose(model.terms["red cat"], expected["term"], atol=1e-4)
    assert_allclose(model.infer_vector("old dog", TINY_TEXT), expected["inferred"], atol=1e-4)
    assert model.predict_output_word(["the", "cat"], 1)[0][0] == expected["predicted"]
    assert [key for key, _ in items.recommend([1, 2], 2)] == expected["recommended"]
    model.train([["the", "new", "cat"]] * 3)
    items.train([[5, 6]] * 3)
    assert ("new" in model.wv.key_to_index, 6 in items) == (True, True)


@given(data=st.data())
def test_any_cut_or_changed_byte_is_refused_by_name(tiny, tmp_path, data):
    place = data.draw(st.integers(0, len(tiny) - 1) | st.integers(0, 40))
    changed = (
        tiny[:place] + bytes([tiny[place] ^ data.draw(st.integers(1, 255))]) + tiny[place + 1 :]
    )
    for content in (tiny[:place], changed, tiny + b"\0"):
        (path := tmp_path / "bad.model").write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.model"):
            use(path)


@given(data=st.data())
def test_a_forged_array_is_refused_or_harmless(any_format, tmp_path, data):
    header, _ = header_of(any_format)
    indexes = [
        name
        for name, entry in header["arrays"].items()
        if entry["dtype"][1] != "f" and entry["shape"][0]
    ]
    entry = header["arrays"][data.draw(st.sampled_from(indexes))]
    content = bytearray(any_format)
    array = np.frombuffer(content, entry["dtype"], entry["shape"][0], entry["at"])
    value = data.draw(st.sampled_from([-1, 0, 1, 77, 2**15, 2**31 - 1, 2**62]))
    array[data.draw(st.integers(0, len(array) - 1))] = np.array(value).astype(array.dtype)
    entry["crc32"] = zlib.crc32(array.tobytes())
    (path := tmp_path / "forged").write_bytes(with_header(bytes(content), header))
    try:
        SumModel.load(path)
    except ValueError as error:
        assert "forged" in str(error)
        return
    try:
        use(path)
    except (ValueError, KeyError) as error:
        assert any(cause in str(error) for cause in ("damaged", "vocabulary", "never occurs"))


@pytest.mark.parametrize(
    ("place", "value"),
    [
        (("arrays", "vectors", "shape"), [10**12, 4]),
        (("arrays", "vectors", "shape"), [-1, -4]),
        (("arrays", "vectors", "dtype"), "O"),
        (("arrays", "encoder", "at"), 10**15),
        (("recipe", "vector_size"), 5),
        (("recipe", "window"), 10**9),
        (("recipe", "steps_per_epoch"), 10**30),
        (("recipe", "svd_iterations"), 2**31),
        (("recipe", "momentum"), 1),
        (("statistics", "contexts"), 10**6),
        (("statistics",), None),
        (("trained_words",), 10**6),
    ],
)
def test_a_forged_header_is_refused(tiny, tmp_path, place, value):
    header = inner = header_of(tiny)[0]
    for key in place[:-1]:
        inner = inner[key]
    inner[place[-1]] = value
    (path := tmp_path / "forged").write_bytes(with_header(tiny, header))
    with pytest.raises(ValueError, match="forged is damaged"):
        SumModel.load(path)


def test_other_files(tiny, tmp_path, model):
    (path := tmp_path / "m").write_bytes(
        tiny[:8] + struct.pack("<I", container.VERSION + 1) + tiny[12:]
    )
    with pytest.raises(ValueError, match=r"m has format version 4.*upgrade"):
        SumModel.load(path)
    model.wv.save(path)
    with pytest.raises(ValueError, match="m is not a sumparts model"):
        SumModel.load(path)


def test_damaged_counts_are_found_on_loading_or_when_mapped_on_training(tiny, tmp_path):
    content = bytearray(tiny)
    content[header_of(tiny)[0]["arrays"]["counts.0.groups"]["at"]] ^= 1
    (path := tmp_path / "m").write_bytes(content)
    with pytest.raises(ValueError, match="m is damaged"):
        SumModel.load(path)
    model = SumModel.load(path, mmap="r")
    assert model.most_similar("cat")
    with pytest.raises(ValueError, match="m is damaged"):
        model.train()


@contextmanager
def full_disk(room):
    import resource

    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        # A module that is first imported meanwhile would leave its bytecode cut short.
        with mock.patch("sys.dont_write_bytecode", True):
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@posix_only
def test_a_full_disk_leaves_the_old_file_whole(model, model_path, tmp_path, capsys):
    (path := tmp_path / "old").write_text("whole")
    for write in (model.save, model.wv.save, model.wv.save_word2vec_format):
        with pytest.raises(OSError, match="old was not written"), full_disk(20_000):
            write(path)
    with full_disk(20_000):
        statuses = [
            main(["export", str(model_path), "-o", str(path), "--format", form, "--force"])
            for form in ("gensim", "projector")
        ]
    assert statuses == [1, 1]
    assert capsys.readouterr().err.count("was not written") == 2
    assert (path.read_text(), list(tmp_path.iterdir())) == ("whole", [path])


@posix_only
def test_a_full_disk_during_a_spill_or_a_checkpoint(tmp_path, lee, small):
    with pytest.raises(OSError, match=r"temporary files.*temp_dir"), full_disk(20_000):
        MemoryBudget(1, tmp_path).keep(np.zeros(10_000))
    with pytest.raises(OSError, match="counts-1 was not written"), full_disk(20_000):
        SumModel(lee, checkpoint=tmp_path, **SMALL)
    assert not list(tmp_path.iterdir())
    assert_same(SumModel(lee, checkpoint=tmp_path, **SMALL), small)


@posix_only
def test_a_kill_during_a_save_leaves_the_old_file_whole(model_path, tmp_path):
    (path := tmp_path / "old").write_text("whole")
    code = (
        "import os, sys, sumparts; model = sumparts.SumModel.load(sys.argv[1]);"
        "os.fsync = lambda file: os.kill(os.getpid(), 9); model.save(sys.argv[2])"
    )
    assert (
        subprocess.run([sys.executable, "-c", code, model_path, path]).returncode == -signal.SIGKILL
    )
    assert path.read_text() == "whole"
