"""How sure the classifier is on little evidence: short texts, few labels, and tags that compete."""

import io

import numpy as np
import pytest

from sumparts import DocumentModel, TextClassifier
from sumparts.classifier.calibration import Curve, chances_of


def articles(count, length, seed, topics=(0, 0, 1, 2)):
    """A quarter of the words are of the topic, a tenth of any topic, and the rest say nothing."""
    random, labels = np.random.default_rng(seed), np.resize(topics, count)
    kinds = random.random((count, length))
    owners = np.where(kinds < 0.25, labels[:, None], random.choice(topics, kinds.shape))
    ids = np.where(kinds < 0.35, 100 * (owners + 1), 0) + random.integers(100, size=kinds.shape)
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (1000, 6))
    return [" ".join(row) for row in np.array(list(map("".join, letters)))[ids]], labels


def overconfidence(classifier, texts, labels):
    return classifier.predict_proba(texts).max(axis=1).mean() - classifier.score(texts, labels)


@pytest.fixture(scope="module")
def classifier():
    return TextClassifier().fit(*articles(240, 40, 0))


@pytest.mark.parametrize("length", [1, 3, 10])
def test_short_texts_are_as_often_right_as_it_says(classifier, length):
    assert abs(overconfidence(classifier, *articles(2000, length, 1))) < 0.07


def test_a_file_treats_short_texts_alike(classifier):
    classifier.save(file := io.BytesIO())
    texts, loaded = articles(20, 2, 1)[0], TextClassifier.load(io.BytesIO(file.getvalue()))
    assert np.array_equal(loaded.predict_proba(texts), classifier.predict_proba(texts))


def test_a_short_texts_answers_agree_with_each_other(classifier):
    texts = [text for length in (1, 2, 7, 60) for text in articles(5, length, 1)[0]]
    assert np.array_equal(classifier.predict_proba(texts).argmax(axis=1), classifier.predict(texts))
    sums = [sum(share for _, share in classifier.explain(text, 1)) for text in texts]
    assert np.ptp(classifier.decision_function(texts)[:, 1] - sums) < 1e-4


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_scores_of_the_base_rates(exclusive):
    curve = Curve(np.array([-1, 0.5, 2]), np.array([0.3, 2, 1, 0.1]), -2)
    rates = np.array([0.9, 0.07, 0.03])
    scores = curve.scores_for(rates, exclusive)[None]
    scores -= exclusive * scores.mean()
    np.testing.assert_allclose(chances_of(curve.log_odds(scores), exclusive)[0], rates, 1e-4)


def test_the_best_of_several_tags_is_as_often_right_as_it_says():
    def tagged(count, seed):
        """Nearly every text has one tag, so a weak best one is likelier than it seems alone."""
        texts, labels = articles(count, 6, seed, range(8))
        return texts, [[own] if n % 50 else [own, 8] for n, own in enumerate(labels.tolist())]

    texts, tags = tagged(6000, 1)
    best = [own[0] for own in TextClassifier().fit(*tagged(1600, 0)).top_labels(texts, 1)]
    errors = np.array(
        [chance - (tag in own) for (tag, chance), own in zip(best, tags, strict=True)]
    )
    assert abs(errors.mean()) < 0.03


def test_unlabelled_texts_help_with_one_label_a_class():
    archive, test = articles(400, 40, 2)[0], articles(400, 40, 1)
    words = DocumentModel(archive, vector_size=64, epochs=2)
    for seed in range(3):
        few = articles(3, 40, 10 + seed, range(3))
        without = TextClassifier().fit(*few).score(*test)
        assert TextClassifier(words).fit(*few, unlabelled=archive).score(*test) > max(0.9, without)


@pytest.mark.parametrize("unlabelled", [[], [""] * 50, ["nothing like them"] * 50])
def test_unlabelled_texts_that_say_nothing_do_no_harm(unlabelled):
    few = articles(30, 40, 0)
    words = DocumentModel(articles(300, 40, 2)[0], vector_size=16, epochs=1)
    assert TextClassifier(words).fit(*few, unlabelled=unlabelled).score(*few) == 1


def test_a_word_may_count_more_near_the_start():
    def questions(count, seed):
        """Both words are in every text, between others that are never seen twice."""
        names = np.random.default_rng(seed).integers(10**9, size=(count, 9)).astype(str).tolist()
        pairs = [("who", "where")[:: 1 - 2 * (n % 2)] for n in range(count)]
        texts = [
            [*own[:2], first, *own[2:8], last, own[8]]
            for own, (first, last) in zip(names, pairs, strict=True)
        ]
        return texts, [first for first, _ in pairs]

    assert TextClassifier().fit(*questions(60, 0)).score(*questions(60, 1)) > 0.95
