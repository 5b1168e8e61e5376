import copy
from pathlib import Path

import numpy as np
import pytest
from gensim.test.utils import datapath
from hypothesis import HealthCheck, settings

from sumparts import RawText, SumModel, _fast
from sumparts.text import numbering, sources

settings.register_profile(
    "quick",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("thorough", settings.get_profile("quick"), max_examples=400)
settings.register_profile("emulated", settings.get_profile("quick"), max_examples=10)
settings.load_profile("quick")

LEE = datapath("lee_background.cor")
DATA = Path(__file__).parent / "data"
TINY_TEXT = [line.split() for line in (DATA / "format-1.txt").read_text("utf-8").splitlines()]
SMALL = {"vector_size": 24, "epochs": 2, "workers": 2}


@pytest.fixture(params=_fast.instruction_sets())
def isa(request):
    before = _fast.instruction_set()
    _fast.use_instruction_set(request.param)
    yield request.param
    _fast.use_instruction_set(before)


@pytest.fixture
def tiny_blocks(monkeypatch):
    """So that small texts are cut as large ones are."""
    monkeypatch.setattr(sources, "BLOCK_BYTES", 3_000)
    monkeypatch.setattr(numbering, "BLOCK_TOKENS", 1)


@pytest.fixture(scope="session")
def lee():
    return list(RawText(LEE))


@pytest.fixture(scope="session")
def lee_file(lee, tmp_path_factory):
    return write_tokens(tmp_path_factory.mktemp("lee") / "lee.txt", lee)


@pytest.fixture(scope="session")
def small(lee):
    """What every other way to train on the same text must equal. Tests must not change it."""
    return SumModel(lee, **SMALL)


@pytest.fixture(scope="session")
def model():
    """With the defaults, on raw text. Tests must not change it."""
    return SumModel(RawText(LEE))


@pytest.fixture
def own_model(model):
    return copy.deepcopy(model)


@pytest.fixture(scope="session")
def model_path(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "lee.model"
    model.save(path)
    return path


def write_tokens(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences), "utf-8")
    return path


def assert_same(first, second):
    assert first.wv.index_to_key == second.wv.index_to_key
    assert first.wv.phrases == second.wv.phrases
    assert np.array_equal(first.wv.vectors, second.wv.vectors)


def cosine(a, b):
    return (a * b).sum(-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)
