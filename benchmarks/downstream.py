"""Vectors as features, for one scikit-learn classifier that is the same for every system."""

import warnings
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sumparts import PhraseVectors, tokenize
from sumparts.arrays import Array
from sumparts.evaluation.score import Score, share
from sumparts.runtime.files import text_lines

TAGGED_WORDS = 60_000  # of UD's training set; the rest is more time than gain

Examples = tuple[Array, Array]


@cache
def _sentiment(path: Path) -> tuple[list[list[str]], Array]:
    rows = [line.split(maxsplit=1) for line in text_lines(path, "utf-8") if line.strip()]
    return [tokenize(text) for _, text in rows], np.array([label for label, _ in rows])


@cache
def _tagged(path: Path) -> tuple[list[list[str]], Array]:
    """Each word's tokens and its tag, with an untagged gap between sentences."""
    words: list[list[str]] = []
    tags = []
    for line in text_lines(path, "utf-8"):
        cells = line.split("\t")
        if cells[0].isdigit() or not line.strip():
            words.append(tokenize(cells[1]) if cells[1:] else [])
            tags.append(cells[3] if cells[1:] else "")
    return words[:TAGGED_WORDS], np.array(tags[:TAGGED_WORDS])


def sentence_features(kv: PhraseVectors, path: Path) -> Examples:
    sentences, labels = _sentiment(path)
    return kv.compose_many(sentences, ignore_missing=True), labels


def window_features(kv: PhraseVectors, path: Path) -> Examples:
    """A word's vector between those of its two neighbours."""
    words, tags = _tagged(path)
    vectors = np.pad(kv.compose_many(words, ignore_missing=True), ((1, 1), (0, 0)))
    return np.hstack([vectors[:-2], vectors[1:-1], vectors[2:]])[tags != ""], tags[tags != ""]


def accuracy(train: Examples, test: Examples) -> Score:
    """Standardised features, so that no system gains by the length of its vectors."""
    classifier = make_pipeline(StandardScaler(), LogisticRegression(C=0.1, max_iter=200, tol=1e-3))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        right = classifier.fit(*train).predict(test[0]) == test[1]
    return share(right, np.ones(len(right)), len(right))


def scores(kv: PhraseVectors, folder: Path, split: str = "test") -> dict[str, Score]:
    tasks: dict[str, tuple[Callable[[PhraseVectors, Path], Examples], str]] = {
        "SST-2": (sentence_features, "sst2-{}.txt"),
        "POS": (window_features, "ud-ewt-{}.conllu.xz"),
    }
    return {
        name: accuracy(*(features(kv, folder / file.format(part)) for part in ("train", split)))
        for name, (features, file) in tasks.items()
        if (folder / file.format(split)).exists()
    }
