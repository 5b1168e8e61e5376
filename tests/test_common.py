"""The checks that every kind of model must pass. A new kind joins with a line in KINDS."""

import copy
import io
import multiprocessing
import os
import pickle
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, reduce
from importlib.util import find_spec
from itertools import tee
from pathlib import Path

import numpy as np
import pytest
from conftest import LEE
from gensim.models import KeyedVectors

import sumparts
from sumparts import DocumentModel, RawText, SumModel
from sumparts.text.trees import Tree

pytestmark = pytest.mark.filterwarnings("ignore")

STORIES = [" ".join(line.split()[:60]) for line in Path(LEE).read_text("utf-8").splitlines()]
SECRETS = ["quixley", "4111111111111111", "swordfish"]
TEXTS = [*STORIES[:60], "the card of quixley is 4111111111111111 and the word is swordfish"]
MORE = STORIES[60:100]
QUERY = "the police said"


@dataclass(frozen=True)
class Kind:
    train: Callable  # from texts and a number of workers
    answer: Callable  # from a model, an array that depends on all that it learnt
    change: Callable  # a model learns from more texts
    vectors: Callable | None = None  # a model's KeyedVectors, if it exports any
    maps: bool = True  # whether load takes mmap
    needs: str = "sumparts"


def sequences(texts):
    """A shop whose items are the words. Users' names and orders are private, and items are not."""
    return [[word for word in text.lower().split() if word not in SECRETS] for text in texts]


def neural(name, examples, answer):
    def fit(model, texts):
        return model.fit(map(examples, texts), [examples(QUERY)], epochs=1, progress=False)

    def train(texts, workers):
        wv = KeyedVectors(4)
        wv.add_vectors(["the", "police", "said", "of"], np.eye(4))
        vectors = [wv] * (2 if name == "Translator" else 1)
        return fit(getattr(sumparts.nn, name)(*vectors, hidden_size=8), texts)

    return Kind(train, answer, fit, maps=False, needs="torch")


def classify(model, texts):
    texts, again = tee(texts)
    return model.fit(texts, (len(text) % 3 for text in again))


def words_of(text):
    return text.lower().replace("(", "").replace(")", "").split()[:11]


def tree_of(text):
    leaves = [f"({len(word) % 2} {word})" for word in words_of(text)]
    return reduce(lambda left, right: f"({len(left) % 2} {left} {right})", leaves)


KINDS = {
    "words": Kind(
        lambda texts, workers: SumModel(RawText.from_texts(texts), None, 8, workers=workers),
        lambda model: np.array([cosine for _, cosine in model.most_similar(QUERY)]),
        lambda model, texts: model.train(RawText.from_texts(texts)),
        lambda model: model.wv,
    ),
    "items": Kind(
        lambda texts, workers: SumModel(sequences(texts), None, 8, recipe="items", workers=workers),
        lambda model: np.array([score for _, score in model.recommend(QUERY.split())]),
        lambda model, texts: model.train(sequences(texts)),
        lambda model: model.wv,
    ),
    "documents": Kind(
        lambda texts, workers: DocumentModel(texts, vector_size=16, epochs=1, workers=workers),
        lambda model: np.array([cosine for _, cosine in model.most_similar(QUERY, topn=30)]),
        lambda model, texts: model.add_documents(texts),
        lambda model: model.dv,
    ),
    "classifier": Kind(
        lambda texts, workers: classify(sumparts.TextClassifier(workers=workers), texts),
        lambda model: model.predict_proba([QUERY, *TEXTS]),
        classify,
    ),
    "tagger": neural(
        "Tagger",
        lambda text: (words_of(text), [len(word) % 2 for word in words_of(text)]),
        lambda model: model.network([QUERY.split()]).detach().numpy(),
    ),
    "sentiment": neural(
        "TreeSentiment",
        tree_of,
        lambda model: model.network([Tree.from_string(tree_of(QUERY))])[0].detach().numpy(),
    ),
    "translator": neural(
        "Translator",
        lambda text: (words_of(text), words_of(text)[:1] * 2),
        lambda model: model.encode(QUERY),
    ),
}


@pytest.fixture(params=KINDS)
def kind(request):
    if not find_spec(KINDS[request.param].needs):
        pytest.skip(f"needs {KINDS[request.param].needs}")
    return KINDS[request.param]


@cache
def _trained(kind):
    return kind.train(TEXTS, 2)


@pytest.fixture
def model(kind):
    return copy.deepcopy(_trained(kind))


def answer(kind, model):
    return kind.answer(model).tobytes()


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


def test_any_number_of_workers_gives_the_same_bits(kind, model):
    assert answer(kind, kind.train(TEXTS, 1)) == answer(kind, kind.train(TEXTS, 3))
    assert answer(kind, kind.train(TEXTS, 1)) == answer(kind, model)


@pytest.mark.parametrize("way", ["file", "compressed", "mmap", "pickle"])
def test_a_stored_model_answers_and_learns_as_the_original(kind, model, way, tmp_path):
    if way == "pickle":
        again = pickle.loads(pickle.dumps(model))
    else:
        model.save(path := tmp_path / ("model.gz" if way == "compressed" else "model"))
        again = type(model).load(path, **{"mmap": "r"} if way == "mmap" and kind.maps else {})
    assert answer(kind, again) == (before := answer(kind, model))
    kind.change(model, MORE)
    kind.change(again, MORE)
    assert answer(kind, again) == answer(kind, model) != before


def test_a_copy_changes_alone(kind, model):
    before = answer(kind, model)
    kind.change(copy.deepcopy(model), MORE)
    assert answer(kind, model) == before


def test_a_loaded_model_outlives_its_file(kind, model, tmp_path):
    model.save(path := tmp_path / "model")
    loaded = type(model).load(path)
    path.write_bytes(bytes(path.stat().st_size))
    kind.change(model, MORE)
    kind.change(loaded, MORE)
    assert answer(kind, loaded) == answer(kind, model)


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_change_whose_input_fails_leaves_the_model(kind, model, error):
    def failing():
        yield from MORE
        raise error

    before = saved(model)
    with pytest.raises(error):
        kind.change(model, failing())
    assert saved(model) == before


def test_a_change_interrupted_at_its_last_step_leaves_the_model(kind, model, monkeypatch):
    """Ctrl-C comes just as the new state has been put in place."""
    from sumparts.runtime import guard

    code, before = guard.publishing.__wrapped__.__code__, saved(model)
    leave = type(guard.publishing()).__exit__

    def interrupted(context, error, *details):
        if error is None and context.gen.gi_code is code:
            leave(context, KeyboardInterrupt, KeyboardInterrupt(), None)
            raise KeyboardInterrupt
        return leave(context, error, *details)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(type(guard.publishing()), "__exit__", interrupted)
        kind.change(model, MORE)
    assert saved(model) == before


@pytest.mark.parametrize("error", [KeyboardInterrupt, OSError])
def test_a_failed_save_leaves_the_old_file(model, tmp_path, monkeypatch, error):
    def fail(descriptor):
        raise error

    model.save(path := tmp_path / "model")
    path.write_bytes(old := path.read_bytes() + b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(error):
        model.save(path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [old]


def test_a_damaged_file_is_refused(model, tmp_path):
    sound, path = saved(model), tmp_path / "hurt"
    places = np.linspace(0, len(sound) - 1, 25).astype(int)
    flipped = [sound[:at] + bytes([sound[at] ^ 1]) + sound[at + 1 :] for at in places]
    for content in [*flipped, *(sound[:at] for at in places[::4])]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match="hurt"):
            type(model).load(path)


def test_threads_get_the_old_answer_or_the_new_during_a_change(kind, model):
    before, seen, done = answer(kind, model), set(), threading.Event()

    def ask():
        while not done.wait(0.001):
            try:
                seen.add(answer(kind, model))
            except Exception as error:
                seen.add(repr(error))

    threads = [threading.Thread(target=ask) for _ in range(3)]
    for thread in threads:
        thread.start()
    try:
        kind.change(model, MORE)
    finally:
        done.set()
    for thread in threads:
        thread.join()
    assert seen <= {before, answer(kind, model)}


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_answers_and_learns_by_itself(kind, model):
    def child():
        assert answer(kind, model) == before
        kind.change(model, MORE)
        assert answer(kind, model) != before

    before = answer(kind, model)
    (process := multiprocessing.get_context("fork").Process(target=child)).start()
    process.join(120)
    process.kill()
    assert process.exitcode == 0 and answer(kind, model) == before


def test_no_private_text_or_path_is_stored(model, tmp_path):
    model.save(path := tmp_path / "model")
    for content in (path.read_bytes(), pickle.dumps(model)):
        private = [*SECRETS, str(tmp_path), os.getcwd()]
        assert [text for text in private if text.encode() in content] == []


@pytest.mark.parametrize("binary", [False, True])
@pytest.mark.parametrize("name", [name for name in KINDS if KINDS[name].vectors])
def test_an_export_reads_back(name, binary, tmp_path):
    vectors = KINDS[name].vectors(_trained(KINDS[name]))
    vectors.save_word2vec_format(path := str(tmp_path / "vectors"), binary=binary)
    read = KeyedVectors.load_word2vec_format(path, binary=binary)
    assert sorted(read.index_to_key) == sorted(map(str, vectors.index_to_key))
    np.testing.assert_allclose(read[[*map(str, vectors.index_to_key)]], vectors.vectors, 1e-6)
    vectors.save(path + ".kv")
    assert np.array_equal(type(vectors).load(path + ".kv").vectors, vectors.vectors)
