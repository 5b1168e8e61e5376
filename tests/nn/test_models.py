"""What the three models share: the training loop and the file."""

import io
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

pytest.importorskip("torch")

import safetensors.numpy
import torch
from conftest import DATA
from support import made_up
from support.builders import vectors_of
from support.made_up import QUICK, WV, reversals, tagged, trees

from sumparts.nn import Tagger, Translator, TreeSentiment, model_file, training

pytestmark = pytest.mark.filterwarnings("ignore:The model scores")

TASKS = {
    "sentiment": (TreeSentiment, [WV], trees),
    "tagger": (Tagger, [WV], tagged),
    "translator": (Translator, [WV, WV], reversals),
}


def saved(model):
    model.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("task", TASKS)
def test_a_seed_repeats_a_run_and_leaves_torch_as_it_was(task):
    kind, vectors, examples = TASKS[task]
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    first, again, other = (
        kind(*vectors, hidden_size=8, seed=seed).fit(examples(30, 1), epochs=1, **QUICK)
        for seed in (1, 1, 2)
    )
    assert saved(first) == saved(again) and first.history != other.history
    assert torch.equal(state, torch.get_rng_state()) and threads == torch.get_num_threads()


@pytest.mark.parametrize("task", TASKS)
def test_a_loaded_model_is_the_same(tmp_path, task):
    model, sentences = getattr(made_up, task)(), ["not good film", "mr a york", "a b c"]
    model.save(tmp_path / "model.gz")
    loaded = TASKS[task][0].load(tmp_path / "model.gz")
    assert loaded.predict(sentences) == model.predict(sentences)
    assert saved(loaded) == saved(model)


@pytest.mark.parametrize(
    ("task", "sentence", "expected"),
    [
        ("sentiment", "film not good", 0),
        ("tagger", "mr a york", ["O", "O", "B-PER"]),
        ("translator", "a b c d", "d c b a"),
    ],
)
def test_files_of_version_1_still_load(task, sentence, expected):
    assert TASKS[task][0].load(DATA / f"nn-1-{task}.safetensors").predict(sentence) == expected


def test_a_model_keeps_the_tokeniser_that_it_was_made_with():
    old = Tagger.load(io.BytesIO(saved(Tagger.load(DATA / "nn-1-tagger.safetensors"))))
    new = Tagger.load(io.BytesIO(saved(made_up.tagger())))
    assert old.tokens("我们喜欢音乐") == ["我们喜欢音乐"]
    assert new.tokens("我们喜欢音乐") == ["我们", "喜欢", "音乐"]


def test_the_spelling_model_is_saved_too(small):
    model = Tagger(small, hidden_size=4).fit([("the police", "A B")] * 9, epochs=1, **QUICK)
    loaded = Tagger.load(io.BytesIO(saved(model)))
    before, after = (each.network.words.given(["governmentt"]) for each in (model, loaded))
    assert before.any() and torch.equal(before, after)


@pytest.mark.parametrize("task", TASKS)
def test_accents_and_apostrophes_may_be_typed_either_way(task):
    def trained(word):
        data = {
            "sentiment": [f"(1 (0 {word}) (1 a))"],
            "tagger": [([word, "a"], ["X", "Y"])],
            "translator": [(word, word.replace("’", "'"))],
        }[task]
        wv = vectors_of({"l'été": [1, 0], "a": [0, 1]})
        kind, vectors, _ = TASKS[task]
        return saved(kind(*[wv] * len(vectors), hidden_size=4).fit(data * 9, epochs=1, **QUICK))

    assert trained("L’e\u0301te\u0301") == trained("L'été")


def test_wrong_files_are_named(tmp_path, monkeypatch):
    path, content = tmp_path / "model", saved(made_up.tagger())
    monkeypatch.setattr(model_file, "VERSION", model_file.VERSION + 1)
    newer = saved(made_up.tagger())
    monkeypatch.undo()
    middle = len(content) // 2
    for wrong, message in [
        (content[:-9], "is damaged or cut short"),
        (content[:middle] + b"oops" + content[middle + 4 :], "is damaged .* checksum"),
        (b"", "is not a model"),
        (safetensors.numpy.save({"a": np.ones(1)}), "is not a model"),
        (saved(made_up.sentiment()), "holds a TreeSentiment, not a Tagger"),
        (newer, "was saved by a newer release"),
    ]:
        path.write_bytes(wrong)
        with pytest.raises(ValueError, match=f"model {message}"):
            Tagger.load(path)
    with pytest.raises(ValueError, match="holds word or document vectors"):
        Tagger.load(shutil.copy(DATA / "format-2-text.model", path))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model._settings.update(hidden_size=4096),
        lambda model: vars(model._lexicons[0].wv.spelling.ngrams).update(bucket=0),
        lambda model: model.network.double(),
    ],
)
def test_a_file_whose_parts_do_not_fit_is_refused(small, spoil):
    model = Tagger(small, hidden_size=4).fit([("the police", "A B")] * 9, epochs=1, **QUICK)
    model = Tagger.load(io.BytesIO(saved(model)))  # so that it shares nothing with `small`
    spoil(model)
    with pytest.raises(ValueError, match="is damaged"):
        Tagger.load(io.BytesIO(saved(model)))


def test_fits_side_by_side_do_not_disturb_each_other():
    def fitted(_):
        return saved(Tagger(WV, hidden_size=4).fit(tagged(40, 1), epochs=2, **QUICK))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(fitted, range(2))) == [fitted(0)] * 2


def test_training_stops_early_and_keeps_the_best_epoch(monkeypatch):
    monkeypatch.setattr(training, "_PATIENT_STEPS", 0)
    network, scores, seen = torch.nn.Linear(1, 1), iter([1, 3, 2, 2, 9]), []
    network.loss = lambda examples: network(torch.ones(1)).sum()

    def validate(network):
        seen.append(network.bias.item())
        return next(scores)

    schedule = training.Schedule(epochs=9, learning_rate=0.1, batch_tokens=8)
    history = training.train(network, [0] * 16, [1] * 16, validate, schedule, 9, 2, 1, False)
    assert [record["validation"] for record in history] == [1, 3, 2, 2]
    assert network.bias.item() == seen[1] != seen[3]


def test_batches_hold_every_example_once():
    lengths = np.random.default_rng(0).integers(1, 60, 500)
    groups = training.batches(lengths, 50, np.random.default_rng(1))
    assert sorted(number for group in groups for number in group) == list(range(500))
    assert all(len(group) == 1 or lengths[group].sum() <= 50 for group in groups)


def test_the_progress_bar(capsys):
    Tagger(WV, hidden_size=4).fit(tagged(20, 1), epochs=2)
    assert "epoch 2/2: 100%" in capsys.readouterr().err


def test_a_model_that_learned_nothing_says_so():
    data = [(["a"], [label]) for label in "XY" * 10]
    with pytest.warns(UserWarning, match="within reach of guessing"):
        Tagger(WV, hidden_size=4).fit(data, data, epochs=1, **QUICK)


def test_vectors_of_another_language_warn():
    with pytest.warns(UserWarning, match="lack 100% of the training tokens, such as 'der'"):
        Tagger(WV, hidden_size=4).fit([("der hund", "D N")] * 9, epochs=1, **QUICK)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: Tagger(WV, "gru"), ValueError, "cell must be 'lstm' or 'elman'"),
        (lambda: Tagger(WV, dropout=1), ValueError, "dropout"),
        (lambda: Tagger(WV).predict("a"), RuntimeError, "Call fit first"),
        (lambda: Translator(WV, WV).encode("a"), RuntimeError, "Call fit first"),
        (lambda: TreeSentiment(WV).save(io.BytesIO()), RuntimeError, "Call fit first"),
        (lambda: Tagger(WV).fit([]), ValueError, "no training examples"),
        (lambda: Tagger(WV).fit(tagged(1, 1)), ValueError, "too few to hold some out"),
        (lambda: Tagger(WV).fit([("a", "_")] * 3), ValueError, "Every training label is '_'"),
        (lambda: Tagger(WV).fit(tagged(9, 1), epochs=0), ValueError, "epochs"),
        (lambda: Tagger(WV).fit("missing.conllu"), FileNotFoundError, "missing.conllu"),
    ],
)
def test_what_is_refused(call, error, message):
    with pytest.raises(error, match=message):
        call()
