"""Tests of terms' vectors. Only the items whose keys have vectors are scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness.sets import rows as read_rows
from sumparts import tokenize
from sumparts.arrays import Array, slices
from sumparts.evaluation import read_analogies
from sumparts.evaluation.score import Score, share, spearman


@dataclass(frozen=True)
class System:
    vectors: KeyedVectors  # a term's key has spaces
    compositionality: Callable[[str], float]

    def has(self, keys: Sequence[str]) -> bool:
        return all(key in self.vectors.key_to_index for key in keys)


def _key(text: str) -> str:
    return " ".join(tokenize(text.replace("_", " "), "paper"))


def _accuracy(right: Sequence[bool], total: int) -> Score:
    return share(np.array(right, float), np.ones(len(right)), total)


@dataclass(frozen=True)
class Task:
    name: str
    items: list[list[str]]
    needs: Callable[[list[str]], list[str]]  # the keys without which an item can't be tried
    scorer: Callable[[System, list[list[str]], int], Score]

    def score(self, system: System) -> Score:
        items = [item for item in self.items if system.has(self.needs(item))]
        return self.scorer(system, items, len(self.items))


def _analogies(system: System, items: list[list[str]], total: int) -> Score:
    """The answer is the nearest key to b − a + c, other than those three."""
    row_of = system.vectors.key_to_index
    vectors: Array = system.vectors.get_normed_vectors()
    questions, right = np.array([[row_of[key] for key in item] for item in items]), []
    for part in slices(len(questions), 256):
        a, b, c, answers = questions[part].T
        cosines = (vectors[b] - vectors[a] + vectors[c]) @ vectors.T
        np.put_along_axis(cosines, questions[part, :3], -np.inf, axis=1)
        right += list(cosines.argmax(axis=1) == answers)
    return _accuracy(right, total)


def _synonyms(system: System, items: list[list[str]], total: int) -> Score:
    """An item is a term, its synonym, and wrong choices. A choice with no vector is skipped."""
    keys = system.vectors.key_to_index
    right = [
        system.vectors.most_similar_to_given(term, [c for c in wrong if c in keys] + [answer])
        == answer
        for term, answer, *wrong in items
    ]
    return _accuracy(right, total)


def _compositionality(system: System, items: list[list[str]], total: int) -> Score:
    predicted = [system.compositionality(term) for term, _ in items]
    return spearman(np.array(predicted), np.array([float(rating) for _, rating in items]), total)


def meaning_tasks(folder: Path) -> list[Task]:
    questions = [
        [_key(text) for text in question.words]
        for question in read_analogies(folder / "questions-phrases.txt")
    ]
    seven = [list(map(_key, row)) for row in read_rows(folder / "turney2012.tsv")]
    five = [row[:2] + row[4:] for row in seven]
    rated = [[_key(term), rating] for term, rating in read_rows(folder / "cordeiro-en.tsv")]
    return [
        Task("analogies", questions, list, _analogies),
        Task("Turney, seven choices", seven, lambda item: item[:2], _synonyms),
        Task("Turney, without the term's own words", five, lambda item: item[:2], _synonyms),
        Task(
            "compositionality", rated, lambda item: [item[0], *item[0].split()], _compositionality
        ),
    ]
