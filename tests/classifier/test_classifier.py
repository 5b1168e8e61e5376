"""`TextClassifier`, on made-up tickets whose right answers are known."""

import enum
import io
import pickle
from itertools import pairwise

import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

from sumparts import DocumentModel, SumModel, TextClassifier
from sumparts.classifier import examples, training
from sumparts.runtime.budget import MemoryBudget

TOPICS = {
    "billing": ["invoice", "refund", "charge", "payment"],
    "logins": ["password", "account", "locked", "reset"],
    "printers": ["toner", "paper", "jammed", "printer"],
}
FILLERS = ["the", "my", "please", "help", "today", "again", "is", "with"]


def tickets(count, seed=0, noise=0.0):
    """Half are about billing. With `noise`, that share of the labels is drawn afresh."""
    random, names = np.random.default_rng(seed), [*TOPICS, "billing"]
    topics = [names[n % 4] for n in range(count)]
    texts = [" ".join([*random.choice(FILLERS, 4), *random.choice(TOPICS[t], 2)]) for t in topics]
    return texts, [names[random.integers(4)] if random.random() < noise else t for t in topics]


TEXTS, LABELS = tickets(80)
TAGGED = [f"{a} {b}" for a, b in pairwise(TEXTS)]
TAGS = [sorted({a, b}) for a, b in pairwise(LABELS)]


@pytest.fixture(scope="module")
def classifier():
    return TextClassifier().fit(TEXTS, LABELS)


def reloaded(classifier, **arguments):
    classifier.save(file := io.BytesIO())
    return TextClassifier.load(io.BytesIO(file.getvalue()), **arguments)


def test_it_labels_new_texts_and_new_forms_of_words(classifier):
    assert classifier.score(*tickets(40, 1)) == 1
    assert classifier.predict(["Refunds", "passwords", ["toner"]]).tolist() == list(TOPICS)
    assert classifier.predict([]).shape == (0,) and classifier.predict_proba([]).shape == (0, 3)


def test_a_text_has_the_same_answer_in_any_company(classifier):
    texts = tickets(5000, 2)[0]
    together = classifier.predict_proba(iter(texts))
    assert np.array_equal(together[-3:], [classifier.predict_proba([t])[0] for t in texts[-3:]])
    np.testing.assert_allclose(together.sum(axis=1), 1)


def test_word_order_counts():
    texts = ["good", "not good", "bad", "not bad"]
    texts = [f"the {thing} is {text}" for thing in ("film", "food", "book") for text in texts]
    classifier = TextClassifier().fit(texts * 3, [1, 0, 0, 1] * 9)
    found = classifier.predict(["it is good", "it is not good", "it is bad", "it is not bad"])
    assert found.tolist() == [1, 0, 0, 1]


def test_nothing_known_gets_the_base_rates(classifier):
    chances = classifier.predict_proba(["", None, "zzqx vvvk", "日本語"])
    np.testing.assert_allclose(chances, [[0.5, 0.25, 0.25]] * 4)
    assert classifier.predict([""])[0] == "billing"


def test_probabilities_are_those_of_noisy_labels():
    classifier = TextClassifier().fit(*tickets(4000, noise=0.4))
    texts, labels = tickets(10_000, 1, noise=0.4)
    confidence = classifier.predict_proba(texts).max(axis=1).mean()
    assert confidence == pytest.approx(classifier.score(texts, labels), abs=0.03)
    assert 0.7 < confidence < 0.8


@pytest.mark.parametrize(
    "names",
    [
        [3, 1, 2],
        np.array([3, 1, 2], np.uint8),
        [1.0, 2.0, 3.0],
        [1, "1", "x"],
        [True, False, False],
    ],
)
def test_labels_keep_their_type(names):
    places = [list(TOPICS).index(label) for label in LABELS]
    labels = names[places] if isinstance(names, np.ndarray) else [names[n] for n in places]
    fitted = TextClassifier().fit(TEXTS, labels)
    for classifier in fitted, reloaded(fitted):
        found = classifier.predict(["invoice", "password", "toner"])
        assert repr(found if isinstance(names, np.ndarray) else found.tolist()) == repr(names)


class Team(enum.Enum):
    billing, logins, printers = range(3)


def test_other_labels_can_be_pickled_but_not_saved():
    classifier = TextClassifier().fit(TEXTS, [Team[label] for label in LABELS])
    assert pickle.loads(pickle.dumps(classifier)).predict(["toner"])[0] is Team.printers
    with pytest.raises(TypeError, match="strings or numbers"):
        classifier.save(io.BytesIO())


def test_several_labels_a_text():
    classifier = reloaded(TextClassifier().fit([*TAGGED, "help today"], [*TAGS, []]))
    texts, tags = ["my invoice refund toner paper", TAGGED[1]], [["billing", "printers"], TAGS[1]]
    assert classifier.predict(texts) == tags and classifier.score(texts, tags) == 1
    assert classifier.score(texts, [["billing"], TAGS[1]]) == 0.5
    likely = [classifier.classes_[own > 0.5].tolist() for own in classifier.predict_proba(TAGGED)]
    assert likely == classifier.predict(TAGGED) == TAGS


@pytest.mark.parametrize("form", [np.array, sparse.csr_matrix])
def test_a_matrix_of_labels(form):
    flags = [[int(name in own) for name in TOPICS] for own in TAGS]
    classifier = TextClassifier().fit(TAGGED, form(flags))
    assert (
        classifier.predict(TAGGED).tolist() == flags and classifier.score(TAGGED, form(flags)) == 1
    )


def test_many_tags_in_several_groups():
    tags = [[f"k{n % 140}", f"g{n % 7}"] for n in range(560)]
    texts = [f"about w{n % 140} and x{n % 7}" for n in range(560)]
    one, three = (TextClassifier(workers=n).fit(texts, tags) for n in (1, 3))
    assert np.array_equal(one.predict_proba(texts), three.predict_proba(texts))
    assert [{tag for tag, _ in own} for own in one.top_labels(texts, 2)] == list(map(set, tags))


def test_top_labels(classifier):
    chances = classifier.predict_proba(["toner refund"])[0]
    wanted = sorted(zip(TOPICS, chances.tolist(), strict=True), key=lambda pair: -pair[1])
    assert classifier.top_labels(["toner refund"], -1) == [wanted]
    assert classifier.top_labels(["toner refund"], 3, wanted[1][1]) == [wanted[:2]]
    assert classifier.top_labels(["toner refund", ""], 1, 1) == [[], []]


@pytest.mark.parametrize("labels", [LABELS, [label == "logins" for label in LABELS], [*TAGS, []]])
def test_shares_add_up_to_the_decision(labels):
    classifier = TextClassifier().fit(TEXTS, labels)
    label, texts = classifier.classes_[1], [*TEXTS[:5], "my passwords my password the my zzz"]
    decisions = classifier.decision_function(texts).reshape(len(texts), -1)
    decisions = decisions[:, min(1, decisions.shape[1] - 1)]
    sums = [sum(share for _, share in classifier.explain(text, label)) for text in texts]
    assert np.ptp(decisions - sums) < 1e-4 < np.ptp(decisions)
    assert classifier.explain("") == []


def test_the_telling_word_comes_first(classifier):
    assert classifier.explain("please help with my toner")[0][0] == "toner"
    with pytest.raises(ValueError, match="no label 'sales'"):
        classifier.explain("toner", "sales")


@pytest.mark.parametrize("more", [0, 1, 80])
def test_classes_with_one_example(more):
    texts, labels = [*TEXTS[:more], "broken chair", "noisy office"], [*LABELS[:more], "a", "b"]
    assert TextClassifier().fit(texts, labels).predict(texts).tolist() == labels


def test_empty_texts_may_be_among_the_others():
    classifier = TextClassifier().fit([*TEXTS, "", None], [*LABELS, "logins", "blank"])
    assert classifier.score(TEXTS, LABELS) == 1


@pytest.mark.parametrize(
    ("texts", "labels", "message"),
    [
        (["a", "b"], ["x", None], "Text 1 has no label"),
        (["a", "b"], [float("nan"), 1], "Text 0 has no label"),
        (["a", "b"], ["x", " "], "Text 1 has no label"),
        (["a", "b"], [0.5, 1], "continuous"),
        (["a", "b"], ["x", "x"], "only one class"),
        (["a", "b"], [[], []], "only one class"),
        (["a", "b"], ["x", "y", "z"], "2 texts but 3 labels"),
        (["a", "b"], np.array([[2, 0], [0, 1]]), "0 or 1"),
        (["", " "], ["x", "y"], "no words"),
        ([], [], "no words"),
        ("ab", ["x", "y"], "not one string"),
        (["a"] * 65_536, range(65_536), "limit of 65,535"),
    ],
)
def test_bad_input_is_named(texts, labels, message):
    with pytest.raises(ValueError, match=message):
        TextClassifier().fit(texts, labels)


def test_weights_decide_a_tie():
    texts, labels = [*TEXTS, *["a question"] * 20], [*LABELS, *["logins", "printers"] * 10]
    for favoured in "logins", "printers":
        weights = [10 if label == favoured else 1 for label in labels]
        by_text = TextClassifier().fit(texts, labels, weights)
        by_class = reloaded(TextClassifier(class_weight={favoured: 10}).fit(texts, labels))
        assert by_text.predict(["a question"]) == by_class.predict(["a question"]) == favoured
        assert by_class.class_weight[favoured] == 10
    balanced = TextClassifier(class_weight="balanced").fit(texts, labels)
    np.testing.assert_allclose(balanced.predict_proba([""]), 1 / 3, 1e-6)
    with pytest.raises(ValueError, match="sample_weight"):
        TextClassifier().fit(texts, labels, [-1] * len(texts))


def test_a_text_of_no_weight_teaches_nothing():
    weights = [1] * 80 + [0] * 200
    classifier = TextClassifier().fit(TEXTS + ["toner"] * 200, LABELS + ["x"] * 200, weights)
    assert classifier.predict(["toner"])[0] == "printers"


@pytest.mark.parametrize("kind", ["unlabelled", "documents"])
def test_unlabelled_texts_carry_labels_to_other_words(kind):
    archive, few = tickets(2000, 3)[0], [words[0] for words in TOPICS.values()]
    words = DocumentModel(archive) if kind == "documents" else None
    classifier = TextClassifier(words).fit(few, list(TOPICS), unlabelled=None if words else archive)
    assert classifier.predict([own[1] for own in TOPICS.values()]).tolist() == list(TOPICS)


def test_given_vectors_cover_words_that_no_text_had(tmp_path):
    wv = KeyedVectors(3)
    wv.add_vectors([word for own in TOPICS.values() for word in own], np.repeat(np.eye(3), 4, 0))
    wv.save_word2vec_format(str(tmp_path / "words"))
    texts = [word for own in TOPICS.values() for word in own[:3]]
    for words in wv, tmp_path / "words":
        classifier = TextClassifier(words).fit(texts, np.repeat(list(TOPICS), 3))
        assert classifier.predict([own[3] for own in TOPICS.values()]).tolist() == list(TOPICS)


def test_shards_on_disk_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(examples, "_TOKENS_A_SHARD", 100)
    wanted = TextClassifier(workers=1).fit(TEXTS, LABELS).predict_proba(TEXTS)
    keep = MemoryBudget.keep

    def spill(budget, array):
        budget._spill(stored := keep(budget, array))
        return stored

    monkeypatch.setattr(MemoryBudget, "keep", spill)
    found = TextClassifier(workers=3).fit(iter(TEXTS), iter(LABELS)).predict_proba(TEXTS)
    assert np.array_equal(found, wanted)


def test_too_little_memory_is_refused():
    with pytest.raises(ValueError, match="memory_limit is too small"):
        TextClassifier(memory_limit="20MB").fit(TEXTS, LABELS)


def test_folds_leave_every_label_in_training():
    labels = sparse.csr_matrix(np.eye(4)[[0] * 20 + [1] * 2 + [2] + [3] * 2])
    folds = training.choose_folds(labels, np.append(np.ones(24), 0), 100)
    assert np.bincount(folds[:20]).tolist() == [4] * 5 and folds[20] != folds[21]
    assert folds[22:].tolist() == [-1] * 3


def test_tags_and_indexes_are_ignored(classifier):
    pandas = pytest.importorskip("pandas")
    table = pandas.DataFrame({"text": TEXTS, "label": LABELS}, [7] * len(TEXTS))
    tagged = [TaggedDocument(text, ["same"]) for text in TEXTS]
    for texts in table["text"], table[["text"]], tagged, np.array(TEXTS):
        again = TextClassifier().fit(texts, table["label"].astype("category"))
        assert np.array_equal(again.predict_proba(texts), classifier.predict_proba(TEXTS))


def test_a_users_tokenizer_is_given_again():
    def commas(text):
        return text.split(",")

    classifier = TextClassifier(tokenizer=commas).fit([t.replace(" ", ",") for t in TEXTS], LABELS)
    assert reloaded(classifier, tokenizer=commas).predict(["my,toner"])[0] == "printers"
    for again in reloaded(classifier), pickle.loads(pickle.dumps(classifier)):
        with pytest.raises(ValueError, match="function"):
            again.predict(["my,toner"])


def test_other_kinds_of_file_are_refused(classifier, tmp_path):
    classifier.save(path := tmp_path / "teams")
    for load in SumModel.load, DocumentModel.load, lambda p: TextClassifier(p).fit(TEXTS, LABELS):
        with pytest.raises(ValueError, match="teams"):
            load(path)


def test_it_works_in_scikit_learns_tools(classifier):
    pipeline = make_pipeline(FunctionTransformer(list), clone(classifier))
    assert cross_val_score(pipeline, TEXTS, LABELS, cv=2, scoring="roc_auc_ovr").min() == 1
    with pytest.raises(NotFittedError):
        clone(classifier).predict(TEXTS)


@pytest.mark.parametrize(
    "check",
    [
        "check_estimator_cloneable",
        "check_estimator_repr",
        "check_valid_tag_types",
        "check_mixin_order",
        "check_no_attributes_set_in_init",
        "check_do_not_raise_errors_in_init_or_set_params",
        "check_parameters_default_constructible",
        "check_get_params_invariance",
        "check_set_params",
        "check_estimators_unfitted",
    ],
)
def test_scikit_learns_checks_that_need_no_numbers(check):
    if not hasattr(estimator_checks, check):
        pytest.skip("needs a newer scikit-learn")
    getattr(estimator_checks, check)("TextClassifier", TextClassifier())


def test_a_model2vec_folder_may_say_what_words_mean(tmp_path):
    pytest.importorskip("tokenizers")
    DocumentModel(tickets(2000)[0], vector_size=32).export(tmp_path / "static", format="model2vec")
    assert TextClassifier(tmp_path / "static").fit(TEXTS, LABELS).score(*tickets(40, 1)) == 1
