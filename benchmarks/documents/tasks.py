"""Similarity, search and classification: the sets, and how a way to encode texts scores on each."""

import warnings
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import LinearSVC

from benchmarks.harness.sets import labelled_texts
from benchmarks.harness.sets import rows as read_rows
from sumparts.arrays import Array

# From texts to rows of unit length, dense or sparse.
Encode = Callable[[list[str]], Any]

FEW_LABELS, DRAWS = 10, 5


def dense(rows: Any) -> Array:
    return rows.toarray() if sparse.issparse(rows) else rows


@dataclass(frozen=True)
class Similarity:
    """Spearman's correlation of cosines with people's scores, over all of a set's pairs."""

    texts: list[str]  # the first of each pair, and then the second
    gold: list[float]

    def score(self, encode: Encode) -> dict[str, float]:
        rows, pairs = encode(self.texts), len(self.gold)
        first, second = rows[:pairs], rows[pairs:]
        products = first.multiply(second) if sparse.issparse(rows) else first * second
        return {"score": spearmanr(np.asarray(products.sum(1)).ravel(), self.gold)[0]}


@dataclass(frozen=True)
class Search:
    """nDCG@10, over the queries that have a relevant document. Any grade above 0 counts as 1."""

    texts: list[str]
    queries: list[str]
    relevant: list[list[int]]

    def ndcg(self, scores: Array) -> float:
        discounts = 1 / np.log2(np.arange(2, 12))
        best = np.argpartition(-scores, range(10), axis=1)[:, :10]
        gains = [
            discounts[np.isin(found, wanted)].sum() / discounts[: len(wanted)].sum()
            for found, wanted in zip(best, self.relevant, strict=True)
        ]
        return 100 * float(np.mean(gains))

    def score(self, encode: Encode) -> dict[str, float]:
        return {"score": self.ndcg(dense(encode(self.queries) @ encode(self.texts).T))}


@dataclass(frozen=True)
class Classification:
    """A linear SVM's accuracy, with all the labels and with ten a class."""

    texts: list[str]
    labels: Array
    test_texts: list[str]
    test_labels: Array

    def score(self, encode: Encode) -> dict[str, float]:
        train, test = encode(self.texts), encode(self.test_texts)

        def accuracy(rows: Array, cost: float, vectors: Any, labels: Array) -> float:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", ConvergenceWarning)
                svm = LinearSVC(C=cost, dual=True, tol=0.1, random_state=0)
                return 100 * svm.fit(train[rows], self.labels[rows]).score(vectors, labels)

        rows = np.arange(len(self.labels))
        kept, held = rows[rows % 5 > 0], rows[::5]
        cost = max((0.25, 1, 4), key=lambda c: accuracy(kept, c, train[held], self.labels[held]))
        few = [accuracy(self.draw(seed), 1, test, self.test_labels) for seed in range(DRAWS)]
        return {"score": accuracy(rows, cost, test, self.test_labels), "few": float(np.mean(few))}

    def draw(self, seed: int) -> Array:
        order = np.random.default_rng(seed).permutation(len(self.labels))
        shuffled = self.labels[order]
        return np.concatenate(
            [order[shuffled == label][:FEW_LABELS] for label in np.unique(shuffled)]
        )


Task = Similarity | Search | Classification


def _similarity(path: Path, score_column: int) -> Similarity:
    rows = [row[score_column : score_column + 3] for row in read_rows(path)]
    texts = [row[1] for row in rows] + [row[2] for row in rows]
    return Similarity(texts, [float(row[0]) for row in rows])


def _search(folder: Path) -> Search:
    documents = read_rows(folder / "corpus.tsv.xz")
    row_of = {name: row for row, (name, _) in enumerate(documents)}
    relevant = defaultdict(list)
    for query, document, grade in read_rows(folder / "qrels.tsv"):
        if float(grade) > 0:
            relevant[query].append(row_of[document])
    queries = [row for row in read_rows(folder / "queries.tsv") if row[0] in relevant]
    texts = [text for _, text in documents]
    return Search(texts, [text for _, text in queries], [relevant[name] for name, _ in queries])


def load_task(path: Path) -> Task:
    """`path` is a file of pairs, a collection's folder, or a folder of labelled texts."""
    if path.is_file():
        return _similarity(path, 4 if path.suffix == ".csv" else 1)
    if (path / "qrels.tsv").exists():
        return _search(path)
    train, test = (labelled_texts(path / f"{part}.tsv.xz") for part in ("train", "test"))
    return Classification(*train, *test)
