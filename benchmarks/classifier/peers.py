"""fastText and scikit-learn's classifiers, on our tokens. Each is tuned on held-out texts."""

import ctypes
import re
import sys
import time
from collections.abc import Callable
from functools import cache, partial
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
Setting = dict[str, Any]
Choices = list[tuple[str, list[Any]]]  # each parameter's values, in the order of the search

_VALIDATION_TEXTS = 1000  # with few labels
_AUTOTUNED = "epoch", "lr", "dim", "wordNgrams", "minn", "maxn", "bucket"
_M_PERTURB = -6  # glibc's option to fill new memory with the complement of a byte


@cache
def _tokenised(path: Path) -> Labelled:
    texts, labels = tasks.read(path)
    return [" ".join(tokenize(text)) for text in texts], labels


def _search(
    fit: Callable[..., Predict], choices: Choices, some: Labelled, others: Labelled
) -> list[Setting]:
    """From each parameter's first value, try one parameter after another and keep the best."""

    def validation(setting: Setting) -> float:
        try:
            return float(tasks.hits(fit(some, **setting)(others[0]), others[1]).mean())
        except RuntimeError:  # fastText diverged
            return 0.0

    best = {name: values[0] for name, values in choices}
    tried = [(validation(best), best)]
    for name, values in choices:
        tried += [(validation(own), own) for own in (best | {name: one} for one in values[1:])]
        best = max(tried, key=lambda pair: pair[0])[1]
    return [setting for _, setting in sorted(tried, key=lambda pair: -pair[0])]


def _tuned(
    job: Job,
    fit: Callable[..., Predict],
    search: Callable[[Labelled, Labelled], list[Setting]],
    train: Path,
    test: Path,
    per_class: int,
    draws: int,
) -> dict[str, Any]:
    """`search` ranks settings in the first draw. Only the last fit is timed."""
    drawn = [tasks.draw(_tokenised(train), per_class, seed) for seed in range(draws)]
    (first, rest), began = drawn[0], time.process_time()
    if rest[0]:  # a fifth of a few labels would say nothing, so the peers are lent more labels
        order = np.random.default_rng(0).permutation(len(rest[0]))
        settings = search(first, tasks.pick(rest, order[:_VALIDATION_TEXTS]))
    else:
        settings = search(*tasks.validation_split(first))
    figures: dict[str, Any] = {"search_seconds": time.process_time() - began}
    (texts, labels), scores = _tokenised(test), list[float]()
    while len(scores) < draws:
        try:
            with job.timed():
                predict = fit(drawn[len(scores)][0], **settings[0])
        except RuntimeError:  # fastText diverged on these texts, so the next best takes over
            if not (settings := settings[1:]):
                raise
            continue
        began = time.process_time()
        found = predict(texts)
        figures["rate"] = len(texts) / (time.process_time() - began)
        scores.append(tasks.hits(found, labels).mean())
    return figures | {"accuracy": float(np.mean(scores)), "setting": settings[0]}


def _write_lines(data: Labelled, path: Path) -> str:
    """Shuffled, since fastText learns in the file's order."""
    order = np.random.default_rng(0).permutation(len(data[0]))
    with open(path, "w", encoding="utf-8") as file:
        for text, own in zip(*tasks.pick(data, order), strict=True):
            labels = own if isinstance(own, list) else [own]
            print(*(f"__label__{label}" for label in labels), text, file=file)
    return str(path)


def _train_fasttext(job: Job, labelled: Labelled, **setting: Any) -> Any:
    """On one thread it initialises only a tenth of its table, so new memory must be zeros."""
    from fasttext import train_supervised

    lines = _write_lines(labelled, job.folder / "train.txt")
    if sys.platform != "linux":
        return train_supervised(lines, thread=12, verbose=0, **setting)
    ctypes.CDLL(None).mallopt(_M_PERTURB, 0xFF)
    try:
        return train_supervised(lines, thread=1, verbose=0, **setting)
    finally:
        ctypes.CDLL(None).mallopt(_M_PERTURB, 0)


def _fit_fasttext(job: Job, sizes: list[int], labelled: Labelled, **setting: Any) -> Predict:
    model = _train_fasttext(job, labelled, **setting)
    rows = len(model.words) + model.f.getArgs().bucket + len(model.labels)
    sizes.append(4 * rows * model.get_dimension() + sum(len(w) + 10 for w in model.words))
    return lambda texts: [own[0][9:] if own else None for own in model.predict(texts)[0]]


def fasttext(job: Job, choices: Choices, **data: Any) -> dict[str, Any]:
    fit = partial(_fit_fasttext, job, sizes := list[int]())
    return _tuned(job, fit, partial(_search, fit, choices), **data) | {"bytes": sizes[-1]}


def autotune(job: Job, seconds: int, dim: int, **data: Any) -> dict[str, Any]:
    """With a free `dim`, it spends its time on filling tables of many gigabytes."""

    def search(some: Labelled, others: Labelled) -> list[Setting]:
        file = _write_lines(others, job.folder / "valid.txt")
        model = _train_fasttext(
            job, some, dim=dim, autotuneValidationFile=file, autotuneDuration=seconds
        )
        best = {name: getattr(model.f.getArgs(), name) for name in _AUTOTUNED}
        return [best, best | {"lr": best["lr"] / 2}]

    return _tuned(job, partial(_fit_fasttext, job, []), search, **data)


def normalising(job: Job, test: Path) -> dict[str, Any]:
    """What fastText's tutorial does to raw text first, since fastText only splits at spaces."""
    texts, punctuation = tasks.read(test)[0], re.compile(r"([.!?,'/()])")
    with job.timed():
        lines = [" ".join(punctuation.split(text.lower())) for text in texts]
    return {"texts": len(lines)}


def svm(job: Job, choices: Choices, **data: Any) -> dict[str, Any]:
    def fit(labelled: Labelled, longest: int, **setting: Any) -> Predict:
        vectorizer = TfidfVectorizer(
            token_pattern=r"\S+", ngram_range=(1, longest), sublinear_tf=True
        )
        rows, labels = vectorizer.fit_transform(labelled[0]), labelled[1]
        model = LinearSVC(random_state=0, **setting)
        if not isinstance(labels[0], list):
            model.fit(rows, labels)
            return lambda texts: list(model.predict(vectorizer.transform(texts)))
        binarizer = MultiLabelBinarizer()
        scores = OneVsRestClassifier(model).fit(rows, binarizer.fit_transform(labels))
        return lambda texts: list(
            binarizer.classes_[scores.decision_function(vectorizer.transform(texts)).argmax(axis=1)]
        )

    return _tuned(job, fit, partial(_search, fit, choices), **data)


def naive_bayes(job: Job, choices: Choices, **data: Any) -> dict[str, Any]:
    @cache  # counting takes most of the time
    def counted(texts: tuple[str, ...], longest: int) -> tuple[Any, Any]:
        vectorizer = CountVectorizer(analyzer="char_wb", ngram_range=(1, longest), dtype=np.float32)
        return vectorizer, vectorizer.fit_transform(texts)

    def fit(labelled: Labelled, longest: int, alpha: float) -> Predict:
        vectorizer, rows = counted(tuple(labelled[0]), longest)
        model = MultinomialNB(alpha=alpha).fit(rows, labelled[1])
        return lambda texts: list(model.predict(vectorizer.transform(texts)))

    return _tuned(job, fit, partial(_search, fit, choices), **data)
