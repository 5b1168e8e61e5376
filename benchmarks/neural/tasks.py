"""The neural models' three tasks: where their data is, and what is measured on each test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness.sets import lines
from sumparts.nn import Tagger, Translator, Tree, TreeSentiment
from sumparts.nn.tagged_files import read_tagged

Scores = dict[str, float]  # each from 0 to 100

_NEGATIONS = {"not", "n't", "no", "never"}
_NEUTRAL = 2


def _percentage(are_right: Sequence[bool]) -> float:
    return 100 * float(np.mean(are_right))


def read_trees(data: Path, part: str) -> list[Tree]:
    return [*map(Tree.from_string, lines(data / f"{part}.txt.xz"))]


def sentiment_scores(model: TreeSentiment, train: list[Tree], test: list[Tree]) -> Scores:
    def accuracy(trees: list[Tree], **options: Any) -> float:
        return 100 * model.score(trees, **options)

    def having(words: set[str]) -> list[Tree]:
        return [tree for tree in polar if words & set(map(str.lower, tree.words))]

    polar = [tree for tree in test if tree.label != _NEUTRAL]
    return {
        "five classes": accuracy(test),
        "two classes": accuracy(polar, binary=True),
        "five, own trees": accuracy(test, given_trees=False),
        "two, own trees": accuracy(polar, binary=True, given_trees=False),
        "with a negation": accuracy(having(_NEGATIONS), binary=True),
    }


def read_tags(data: Path, part: str) -> list[Any]:
    return read_tagged(data / f"ud-ewt-{part}.conllu.xz", "upos", "utf-8")


def tagger_scores(model: Tagger, train: list[Any], test: list[Any]) -> Scores:
    seen = {token.lower() for tokens, _ in train for token in tokens}
    results = [
        (token.lower() in seen, ours == theirs)
        for (tokens, wanted), found in zip(test, model.predict([t for t, _ in test]), strict=True)
        for token, ours, theirs in zip(tokens, found, wanted, strict=True)
    ]
    return {
        "all words": _percentage([is_right for _, is_right in results]),
        "unseen words": _percentage([is_right for is_seen, is_right in results if not is_seen]),
    }


def read_pairs(data: Path, part: str) -> list[Any]:
    name = {"dev": "val", "test": "test2016"}.get(part, part)
    sides = [lines(data / f"{name}.{side}.xz") for side in ("de", "en")]
    return [(source.split(), target.split()) for source, target in zip(*sides, strict=True)]


def translator_scores(model: Translator, train: list[Any], test: list[Any]) -> Scores:
    return {"BLEU": model.score(test)}


@dataclass(frozen=True)
class Task:
    model: Any
    folder: str
    read: Callable[[Path, str], list[Any]]
    scores: Callable[[Any, list[Any], list[Any]], Scores]


TASKS = {
    "sentiment": Task(TreeSentiment, "sst-trees", read_trees, sentiment_scores),
    "tagger": Task(Tagger, "eval", read_tags, tagger_scores),
    "translator": Task(Translator, "multi30k", read_pairs, translator_scores),
}
