"""The labelled sets, draws of a few labels from them, and their scoring."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import sets

Labelled = tuple[list[str], list[Any]]


def read(path: Path) -> Labelled:
    """A label is a string, or a list of them in a file of fastText's lines."""
    lines = [line for line in sets.lines(path) if line]
    if lines[0].startswith("__label__"):
        words = [line.split() for line in lines]
        texts = [" ".join(w for w in own if not w.startswith("__label__")) for own in words]
        return texts, [[w[9:] for w in own if w.startswith("__label__")] for own in words]
    pairs = [line.split("\t" if ".tsv" in path.name else " ", 1) for line in lines]
    return [text for _, text in pairs], [label for label, _ in pairs]


def pick(data: Labelled, rows: Any) -> Labelled:
    return [data[0][row] for row in rows], [data[1][row] for row in rows]


def draw(data: Labelled, per_class: int, seed: int) -> tuple[Labelled, Labelled]:
    """So many texts of each class, and the rest. 0 draws them all."""
    if not per_class:
        return data, ([], [])
    order, labels = np.random.default_rng(seed).permutation(len(data[0])), np.array(data[1])
    rows = np.concatenate([order[labels[order] == own][:per_class] for own in np.unique(labels)])
    return pick(data, np.sort(rows)), pick(data, np.setdiff1d(order, rows))


def validation_split(data: Labelled) -> tuple[Labelled, Labelled]:
    order = np.random.default_rng(0).permutation(len(data[0]))
    return pick(data, order[len(order) // 5 :]), pick(data, order[: len(order) // 5])


def hits(best: Sequence[Any], labels: Sequence[Any]) -> np.ndarray:
    """Whether each text's best label is right. Their mean is the accuracy, or precision at 1."""
    pairs = zip(best, labels, strict=True)
    return np.array([one in own if isinstance(own, list) else one == own for one, own in pairs])


def calibration_error(confidences: Sequence[float], right: np.ndarray) -> float:
    """The expected calibration error of the best label, in ten bins of equal width."""
    bins = (10 * np.array(confidences)).astype(int).clip(0, 9)
    return float(np.abs(np.bincount(bins, right - confidences)).sum() / len(right))
