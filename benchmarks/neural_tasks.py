"""The neural models' three tasks: where their data is, and what is measured on each test set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sumparts.nn import Tagger, Translator, Tree, TreeSentiment
from sumparts.nn.tagged_files import read_tagged
from sumparts.nn.translator import bleu
from sumparts.runtime.files import text_lines

Scores = dict[str, tuple[float, int]]  # each from 0 to 100, with how many cases it is measured on

_NEGATIONS = {"not", "n't", "no", "never"}
_NEUTRAL = 2
_LENGTHS = {
    "up to 10 tokens": (1, 10),
    "11 to 15": (11, 15),
    "16 to 20": (16, 20),
    "21 or more": (21, 999),
}


def _percentage(are_right: Sequence[bool]) -> tuple[float, int]:
    return 100 * float(np.mean(are_right)), len(are_right)


def read_trees(data: Path, part: str) -> list[Tree]:
    return [*map(Tree.from_string, text_lines(data / "sst-trees" / f"{part}.txt.xz", "utf-8"))]


def negated_phrases(tree: Tree) -> list[int]:
    """The nodes in which a negation, such as "not" or "is n't", precedes a positive phrase."""
    spans, nodes = tree.spans, []
    for node, (left, right) in enumerate(tree.joins, len(tree.words)):
        words = tree.words[slice(*spans[left])]
        if len(words) <= 2 and words[-1].lower() in _NEGATIONS and tree.labels[right] > _NEUTRAL:
            nodes.append(node)
    return nodes


def sentiment_scores(model: TreeSentiment, train: list[Tree], test: list[Tree]) -> Scores:
    def accuracy(trees: list[Tree], **options: Any) -> tuple[float, int]:
        return 100 * model.score(trees, **options), len(trees)

    def having(words: set[str]) -> list[Tree]:
        return [tree for tree in polar if words & set(map(str.lower, tree.words))]

    polar = [tree for tree in test if tree.label != _NEUTRAL]
    flipped = [
        found.labels[node] < _NEUTRAL
        for tree, found in zip(test, model.parse(test), strict=True)
        for node in negated_phrases(tree)
        if tree.labels[node] < _NEUTRAL
    ]
    return {
        "five classes": accuracy(test),
        "two classes": accuracy(polar, binary=True),
        "five, own trees": accuracy(test, given_trees=False),
        "two, own trees": accuracy(polar, binary=True, given_trees=False),
        "with a negation": accuracy(having(_NEGATIONS), binary=True),
        'with "but"': accuracy(having({"but"}), binary=True),
        "negated praise": _percentage(flipped),
    }


def read_tags(data: Path, part: str) -> list[Any]:
    return read_tagged(data / "eval" / f"ud-ewt-{part}.conllu.xz", "upos", "utf-8")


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
    sides = [text_lines(data / "multi30k" / f"{name}.{side}.xz", "utf-8") for side in ("de", "en")]
    return [(source.split(), target.split()) for source, target in zip(*sides, strict=True)]


def translator_scores(model: Translator, train: list[Any], test: list[Any]) -> Scores:
    found, scores = [text.split() for text in model.predict([source for source, _ in test])], {}
    for name, (least, most) in {"BLEU": (1, 999), **_LENGTHS}.items():
        rows = [row for row, (source, _) in enumerate(test) if least <= len(source) <= most]
        scores[name] = bleu([found[row] for row in rows], [test[row][1] for row in rows]), len(rows)
    return scores


@dataclass(frozen=True)
class Task:
    """The first variant is the default. `compared` names the scores that starts are compared on."""

    model: Any
    corpora: tuple[str, ...]
    variants: dict[str, dict[str, Any]]
    read: Callable[[Path, str], list[Any]]
    scores: Callable[[Any, list[Any], list[Any]], Scores]
    compared: tuple[str, ...]


TASKS = {
    "sentiment": Task(
        TreeSentiment,
        ("wiki-large",),
        {cell: {"cell": cell} for cell in ("lstm", "recursive", "mean")},
        read_trees,
        sentiment_scores,
        ("five classes", "two classes"),
    ),
    "tagger": Task(
        Tagger,
        ("wiki-large",),
        {cell: {"cell": cell} for cell in ("lstm", "elman")},
        read_tags,
        tagger_scores,
        ("all words", "unseen words"),
    ),
    "translator": Task(
        Translator,
        ("german-captions", "wiki-large"),
        {"attention": {"attention": True}, "no attention": {"attention": False}},
        read_pairs,
        translator_scores,
        ("BLEU",),
    ),
}
