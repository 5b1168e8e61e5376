"""Training through `SumModel`, and where gensim's `Word2Vec` surprises."""

import copy
import multiprocessing
import pickle
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from conftest import SMALL, assert_same, cosine, write_tokens
from gensim import utils
from gensim.models import Phrases
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.word2vec import LineSentence, PathLineSentences, Text8Corpus
from threadpoolctl import threadpool_info

from sumparts import SumModel, evaluation

tiny_is_fine = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase)")


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_training_lowers_the_ranking_loss_and_raises_recall(lee, recipe):
    start, model = (
        SumModel(lee, recipe=recipe, vector_size=32, epochs=epochs) for epochs in (0, 3)
    )
    assert [list(epoch) for epoch in model.history] == [
        ["epoch", "reconstruction_loss", "ranking_loss", "validation_recall", "seconds"]
    ] * 3
    first, last = model.history[0], model.history[-1]
    assert last["ranking_loss"] < first["ranking_loss"]
    assert last["reconstruction_loss"] < 1.1 * first["reconstruction_loss"]
    before, after = (
        evaluation.phrase_recall(m.wv, model.validation_phrases)[1] for m in (start, model)
    )
    assert after == pytest.approx(last["validation_recall"])
    assert after > before + 0.03


@pytest.mark.parametrize("epochs", [1, 30])
def test_any_number_of_epochs_gives_a_good_model(lee, epochs):
    model = SumModel(lee, vector_size=64, epochs=epochs)
    assert model.history[-1]["validation_recall"] > 0.75
    assert model.similarity("israeli", "palestinian") > model.similarity("israeli", "cricket") + 0.2


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_the_same_bits_for_any_workers(isa, lee, recipe):
    settings = {"vector_size": 40, "epochs": 1, "min_count": 2, "recipe": recipe}
    assert_same(SumModel(lee, workers=1, **settings), SumModel(lee, workers=5, **settings))


def test_another_seed_gives_other_bits(lee, small):
    assert not np.array_equal(SumModel(lee, seed=2, **SMALL).wv.vectors, small.wv.vectors)


def refilled(sentences):
    buffer = []
    for sentence in sentences:
        buffer[:] = sentence
        yield buffer


@pytest.mark.parametrize(
    "form",
    [
        iter,
        refilled,
        lambda s: map(tuple, s),
        lambda s: s[::-1],
        lambda s: [np.array(sentence) for sentence in s],
        lambda s: [["\ufeff" + s[0][0], *s[0][1:]], [], *s[1:]],
    ],
)
def test_every_form_of_corpus_gives_the_same_model(lee, small, form):
    assert_same(SumModel(form(lee), **SMALL), small)


def test_every_form_of_file_gives_the_same_model(tmp_path, lee, lee_file, small, tiny_blocks):
    (windows := tmp_path / "windows").write_bytes(
        lee_file.read_text("utf-8").replace("\n", "\r\n").encode("utf-16")
    )
    assert_same(SumModel(corpus_file=windows, encoding="utf-16", **SMALL), small)
    for corpus in (
        LineSentence(lee_file),
        LineSentence(lee_file, limit=999),
        PathLineSentences(str(lee_file.parent)),
    ):
        assert_same(SumModel(corpus, **SMALL), small)
    assert SumModel(Text8Corpus(str(lee_file)), **SMALL).wv.index_to_key == small.wv.index_to_key


def test_long_sentences_are_not_cut(tmp_path, lee, tiny_blocks):
    line = [[word for sentence in lee for word in sentence]]
    from_file = SumModel(corpus_file=write_tokens(tmp_path / "line", line), **SMALL)
    assert_same(from_file, SumModel(line, **SMALL))
    assert (from_file.corpus_count, from_file.corpus_total_words) == (1, len(line[0]))


def test_gensim_phrases_as_a_one_shot_corpus(lee):
    phrases = Phrases(lee).freeze()
    model, corpus = SumModel(**SMALL), phrases[iter(lee)]
    model.build_vocab(corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs)
    assert "prime_minister" in model.wv.key_to_index
    assert_same(model, SumModel(phrases[lee], **SMALL))


def test_a_word2vec_script_runs(lee, lee_file, small):
    with pytest.warns(UserWarning, match="sg, alpha, negative.*learning_rate") as caught:
        model = SumModel(sg=1, alpha=0.5, negative=20, compute_loss=True, **SMALL)
    assert len(caught) == 1
    model.build_vocab(lee, progress_per=5)
    assert len(model.wv) == len(small.wv)
    assert model.wv.get_vecattr("the", "count") == sum(s.count("the") for s in lee)
    model.alpha -= 0.002
    _, tokens = model.train(corpus_file=lee_file, total_words=model.corpus_total_words, epochs=2)
    assert (model.corpus_count, tokens) == (len(lee), sum(map(len, lee)))
    assert model.get_latest_training_loss() > 0
    assert_same(model, small)


def test_vocabulary_rules(lee, small):
    def rule(word, count, min_count):
        return {"the": utils.RULE_DISCARD, "mittagong": utils.RULE_KEEP}.get(
            word, utils.RULE_DEFAULT
        )

    trimmed = SumModel(lee, trim_rule=rule, **SMALL)
    assert set(trimmed.wv.index_to_key) == set(small.wv.index_to_key) - {"the"} | {"mittagong"}
    capped = SumModel(lee, max_final_vocab=500, **SMALL).wv.index_to_key
    assert 450 < len(capped) <= 500
    assert capped == small.wv.index_to_key[: len(capped)]


def test_callbacks_see_fresh_vectors_and_change_nothing(lee, small):
    events, snapshots = [], []

    class Watcher(CallbackAny2Vec):
        def on_train_begin(self, model):
            events.append("begin")

        def on_epoch_begin(self, model):
            events.append(len(model.history))

        def on_epoch_end(self, model):
            word, similarity = model.wv.most_similar("police", topn=1)[0]
            assert similarity == pytest.approx(cosine(model["police"], model[word]), abs=1e-5)
            snapshots.append(model.wv.vectors.copy())

        def on_train_end(self, model):
            events.append("end")

    assert_same(SumModel(lee, callbacks=[Watcher()], **SMALL), small)
    assert events == ["begin", 0, 1, "end"]
    assert not np.array_equal(*snapshots)


@pytest.mark.parametrize(
    ("corpus", "error", "message"),
    [
        ([], ValueError, "corpus is empty"),
        ([[], []], ValueError, "corpus is empty"),
        (["a cat", "a dog"], TypeError, "list of tokens, not str 'a cat'.*tokenize"),
        ("corpus.txt", TypeError, "corpus_file"),
        ([[(0, 1), (2, 3)]], TypeError, "bag-of-words"),
        ([["a", None]], TypeError, "not None"),
        ([["a", float("nan")]], TypeError, "not nan"),
        ([["a"], None], TypeError, "not NoneType"),
        ([["a", "a", "b"]], ValueError, "min_count=5 leaves no word.*2 times"),
    ],
)
def test_bad_corpora(corpus, error, message):
    with pytest.raises(error, match=message):
        SumModel(corpus)


@pytest.mark.parametrize(
    ("name", "value", "error"),
    [
        *[
            (name, 0, ValueError)
            for name in ("workers", "window", "vector_size", "context_size", "learning_rate")
        ],
        *[
            (name, -2, ValueError)
            for name in ("workers", "epochs", "min_count", "seed", "reconstruction_weight")
        ],
        *[(name, 10**9, ValueError) for name in ("vector_size", "phrase_negatives")],
        *[(name, "x", ValueError) for name in ("recipe", "phrases", "encoding", "memory_limit")],
        *[
            (name, 2.5, TypeError)
            for name in ("window", "phrases", "executor", "trim_rule", "callbacks", "checkpoint")
        ],
        ("learning_rate", float("nan"), ValueError),
        ("learning_rate", 1e30, ValueError),
        ("vector_sise", 10, TypeError),
        ("temp_dir", "absent", OSError),
    ],
)
def test_nonsense_arguments_are_named(name, value, error):
    with pytest.raises(error, match=name):
        SumModel(**{name: value})


def test_calls_out_of_order(lee, own_model):
    model = SumModel()
    for call in (model.train, lambda: model.build_vocab(lee, update=True), lambda: model["a"]):
        with pytest.raises(RuntimeError, match=r"build_vocab|not trained"):
            call()
    with pytest.raises(RuntimeError, match="window"):
        own_model.window = 3
    with pytest.raises(FileNotFoundError, match="absent"):
        SumModel(corpus_file="absent.txt")


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
@pytest.mark.parametrize(
    "corpus",
    [
        [["the", "cat", "sat"], ["the", "dog", "sat"], ["the", "cat", "ran"], ["alone"]],
        [["a"], ["b"]],
        [["a"] * 9],
    ],
)
def test_tiny_corpora_train_with_a_warning(corpus, recipe):
    with pytest.warns(UserWarning) as caught:
        model = SumModel(corpus, min_count=1, recipe=recipe, epochs=1)
    assert "mean little" in str(caught[0].message)
    assert np.isfinite(model.wv.vectors).all()
    zeros = np.linalg.norm(model.wv.vectors, axis=1) < 0.01
    assert zeros.sum() == model.info()["words_without_contexts"]


def test_no_phrase_warns(lee):
    with pytest.warns(UserWarning, match="no phrase"):
        model = SumModel(lee, phrases=[], **SMALL)
    assert model.history[-1]["validation_recall"] is None


@tiny_is_fine
@pytest.mark.parametrize("size", [8, 100])
def test_a_small_vocabulary_keeps_its_topics(size):
    random = np.random.default_rng(0)
    model = SumModel(
        [random.integers(15, size=9) + 100 * (i % 3) for i in range(1500)], vector_size=size
    )
    words = model.wv.index_to_key
    assert all(key // 100 == w // 100 for w in words for key, _ in model.most_similar(w, topn=5))
    for unknown in (
        lambda: model[20],
        lambda: model.most_similar(20),
        lambda: model.wv.get_index(20),
    ):
        with pytest.raises(KeyError, match="20"):
            unknown()
    assert 20 not in model


@pytest.mark.parametrize("failure", [ZeroDivisionError, KeyboardInterrupt])
def test_an_exception_reaches_the_caller_and_leaves_nothing_running(lee, failure):
    def corpus():
        yield from lee
        raise failure

    class Failing(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise failure

    blas = threadpool_info()
    for arguments in ({"sentences": corpus()}, {"sentences": lee, "callbacks": [Failing()]}):
        with pytest.raises(failure):
            SumModel(**arguments, **SMALL)
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("sumparts")]
    assert threadpool_info() == blas


def test_an_update_adds_words_and_keeps_old_ones_close(tmp_path, lee):
    SumModel(lee[::2], vector_size=48).save(tmp_path / "half")
    old, model = SumModel.load(tmp_path / "half"), SumModel.load(tmp_path / "half", mmap="r")
    model.build_vocab(lee[1::2], update=True)
    assert np.array_equal(model.wv.vectors[: len(old.wv)], old.wv.vectors)
    model.train(lee[1::2], total_examples=model.corpus_count, epochs=model.epochs)

    assert set(model.wv.index_to_key) == set(SumModel(lee, **SMALL).wv.index_to_key)
    assert model.wv.index_to_key[: len(old.wv)] == old.wv.index_to_key
    assert model.info()["contexts"] == len(model.wv) > old.info()["contexts"]
    assert model.info()["tokens"] == sum(map(len, lee))
    assert set(old.wv.phrases) < set(model.wv.phrases)
    frequent = np.flatnonzero(model.wv.expandos["count"] >= 100)
    assert np.median(cosine(old.wv.vectors[frequent], model.wv.vectors[frequent])) > 0.9
    assert cosine(model.infer_vector("police", lee), model["police"]) > 0.97

    old.train(lee[1::2])  # text that it hasn't counted is added, never ignored
    assert_same(old, model)
    old.train(lee[::2][::-1])
    assert old.info()["tokens"] == model.info()["tokens"]
    assert all(b["epoch"] == a["epoch"] + 1 for a, b in pairwise(old.history))


def test_a_failed_update_changes_nothing(lee, small):
    class Failing(CallbackAny2Vec):
        def on_epoch_end(self, model):
            raise ZeroDivisionError

    model, more = copy.deepcopy(small), [["zorblax", "said", "the", "police"]] * 9
    with pytest.raises(TypeError):
        model.build_vocab([*more, "a string"], update=True)
    with pytest.raises(ZeroDivisionError):
        model.train(more, callbacks=[Failing()])
    assert_same(model, small)
    assert model.info() == small.info()


def test_an_untrained_model_builds_its_vocabulary_afresh(lee, small):
    model = SumModel(**SMALL)
    model.build_vocab(lee[:100])
    model.build_vocab(lee)
    model.train()
    assert_same(model, small)


def test_threads_can_query_and_train_at_once(lee, small, own_model):
    def ask(_):
        own_model.infer_vector("police", lee[:60])
        vector = own_model.compose("the prime minister")
        return (
            own_model.most_similar_phrases(vector),
            own_model.decompose(vector),
            own_model.most_similar("police"),
        )

    with ThreadPoolExecutor(6) as threads:
        trained = [threads.submit(SumModel, lee, **SMALL) for _ in range(2)]
        answers = list(threads.map(ask, range(24)))
    assert all(
        answer[1] == answers[0][1] and [p for p, _ in answer[0]] == [p for p, _ in answers[0][0]]
        for answer in answers
    )
    for future in trained:
        assert_same(future.result(), small)


@pytest.mark.parametrize(
    "method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods()))
)
def test_training_in_a_child_process(lee, small, method):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # about forking with threads
        with multiprocessing.get_context(method).Pool(1) as children:
            assert_same(children.apply_async(SumModel, (lee,), SMALL).get(120), small)
    assert_same(pickle.loads(pickle.dumps(small)), small)


@tiny_is_fine
def test_gensims_attributes(lee):
    model = SumModel(lee[:30], min_count=2.5, max_final_vocab=100, vector_size=8, epochs=2)
    assert (model.min_count, model.layer1_size) == (3, 8)
    assert model.effective_min_count == model.wv.expandos["count"].min() > 3
    first_time = model.total_train_time
    model.train(epochs=1)
    last = model.history[-1]
    loss = last["ranking_loss"] + model.reconstruction_weight * last["reconstruction_loss"]
    assert model.get_latest_training_loss() == pytest.approx(loss)
    model.running_training_loss = 0
    assert model.get_latest_training_loss() == 0
    assert model.total_train_time > first_time > 0
    assert model.estimate_memory(10**6)["total"] > model.estimate_memory()["total"]
    assert (hasattr(model, "most_similar"), hasattr(SumModel(), "most_similar")) == (True, False)
