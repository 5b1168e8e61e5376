"""fastText and scikit-learn's classifiers, on our tokens. Each is tuned on a fifth of its texts."""

import re
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks.classifier import tasks
from benchmarks.classifier.tasks import Labelled
from benchmarks.harness import Job
from sumparts import tokenize

Predict = Callable[[list[str]], list[Any]]


@cache
def _tokenised(path: Path) -> Labelled:
    texts, labels = tasks.read(path)
    return [" ".join(tokenize(text)) for text in texts], labels


def _tuned(
    job: Job,
    fit: Callable[..., Predict],
    grid: list[dict[str, Any]],
    train: Path,
    test: Path,
    per_class: int,
    draws: int,
) -> dict[str, Any]:
    """The setting is chosen in the first draw. Only the last fit is timed."""
    drawn = [tasks.draw(_tokenised(train), per_class, seed)[0] for seed in range(draws)]
    some, others = tasks.validation_split(drawn[0])

    def validation(setting: dict[str, Any]) -> float:
        try:
            return float(tasks.hits(fit(some, **setting)(others[0]), others[1]).mean())
        except RuntimeError:  # fastText diverged
            return 0.0

    best = max(grid, key=validation) if len(grid) > 1 else grid[0]
    (texts, labels), scores = _tokenised(test), []
    for data in drawn:
        with job.timed():
            predict = fit(data, **best)
        began = time.process_time()
        found = predict(texts)
        rate = len(texts) / (time.process_time() - began)
        scores.append(tasks.hits(found, labels).mean())
    return {"accuracy": float(np.mean(scores)), "setting": best, "rate": rate}


def _write_lines(data: Labelled, path: Path) -> str:
    """Shuffled, since fastText learns in the file's order."""
    order = np.random.default_rng(0).permutation(len(data[0]))
    with open(path, "w", encoding="utf-8") as file:
        for text, own in zip(*tasks.pick(data, order), strict=True):
            labels = own if isinstance(own, list) else [own]
            print(*(f"__label__{label}" for label in labels), text, file=file)
    return str(path)


def fasttext(job: Job, grid: list[dict[str, Any]], **data: Any) -> dict[str, Any]:
    """A setting with `autotuneDuration` has fastText search for itself."""
    from fasttext import train_supervised

    sizes = []

    def fit(labelled: Labelled, **setting: Any) -> Predict:
        if "autotuneDuration" in setting:
            labelled, others = tasks.validation_split(labelled)
            setting["autotuneValidationFile"] = _write_lines(others, job.folder / "valid.txt")
        # With fewer than ten threads, it leaves part of its table uninitialised.
        lines = _write_lines(labelled, job.folder / "train.txt")
        model = train_supervised(lines, thread=12, verbose=0, **setting)
        rows = len(model.words) + model.f.getArgs().bucket + len(model.labels)
        sizes.append(4 * rows * model.get_dimension() + sum(len(w) + 10 for w in model.words))
        return lambda texts: [own[0][9:] if own else None for own in model.predict(texts)[0]]

    return _tuned(job, fit, grid, **data) | {"bytes": sizes[-1]}


def normalising(job: Job, test: Path) -> dict[str, Any]:
    """What fastText's tutorial does to raw text first, since fastText only splits at spaces."""
    texts, punctuation = tasks.read(test)[0], re.compile(r"([.!?,'/()])")
    with job.timed():
        lines = [" ".join(punctuation.split(text.lower())) for text in texts]
    return {"texts": len(lines)}


def svm(job: Job, grid: list[dict[str, Any]], **data: Any) -> dict[str, Any]:
    def fit(labelled: Labelled, longest: int, C: float) -> Predict:
        vectorizer = TfidfVectorizer(
            token_pattern=r"\S+", ngram_range=(1, longest), sublinear_tf=True
        )
        rows, labels = vectorizer.fit_transform(labelled[0]), labelled[1]
        model = LinearSVC(C=C, random_state=0)
        if not isinstance(labels[0], list):
            model.fit(rows, labels)
            return lambda texts: list(model.predict(vectorizer.transform(texts)))
        binarizer = MultiLabelBinarizer()
        scores = OneVsRestClassifier(model).fit(rows, binarizer.fit_transform(labels))
        return lambda texts: list(
            binarizer.classes_[scores.decision_function(vectorizer.transform(texts)).argmax(axis=1)]
        )

    return _tuned(job, fit, grid, **data)


def naive_bayes(job: Job, grid: list[dict[str, Any]], **data: Any) -> dict[str, Any]:
    def fit(labelled: Labelled, alpha: float) -> Predict:
        vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(1, 4), dtype=np.float32)
        model = MultinomialNB(alpha=alpha).fit(vectorizer.fit_transform(labelled[0]), labelled[1])
        return lambda texts: list(model.predict(vectorizer.transform(texts)))

    return _tuned(job, fit, grid, **data)
