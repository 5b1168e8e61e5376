"""Node classification from vectors of random walks, beside skip-gram.

python -m benchmarks.graphs FOLDER [--cache FOLDER] [--graphs NAME...]

FOLDER has a folder for each graph, with edges.tsv.xz and labels.tsv.xz.
"""

import argparse
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from benchmarks.item_sets import cached, cpu_timed
from benchmarks.report import Section, add_out_argument
from sumparts import SumModel
from sumparts.arrays import Array
from sumparts.runtime.files import text_lines

WALKS_PER_NODE, WALK_LENGTH, WINDOW = 10, 80, 10  # node2vec's
_VALIDATION_SPLITS, _TEST_SPLITS = range(2), range(2, 7)


@dataclass(frozen=True)
class Graph:
    walks: Path
    nodes: list[str]
    labels: Array

    @classmethod
    def read(cls, folder: Path, cache: Path) -> "Graph":
        edges = np.loadtxt(folder / "edges.tsv.xz", np.int64)
        walks = cache / f"walks-{folder.name}.txt"
        if not walks.exists():
            cache.mkdir(parents=True, exist_ok=True)
            np.savetxt(walks, uniform_walks(edges), "%d")
        linked = set(map(str, np.unique(edges)))
        lines = [line.split() for line in text_lines(folder / "labels.tsv.xz", "utf-8")]
        lines = [line for line in lines if line[0] in linked and line[1:]]
        labels = MultiLabelBinarizer().fit_transform([line[1:] for line in lines])
        return cls(walks, [line[0] for line in lines], labels)

    def f1(self, wv: KeyedVectors, splits: range) -> list[float]:
        """Micro and macro F1 as in DeepWalk: half the nodes train, and each of the others gets as
        many labels as it has."""
        vectors, scores = normalize(wv[self.nodes]), []
        for seed in splits:
            train, test = np.array_split(np.random.default_rng(seed).permutation(len(vectors)), 2)
            classifier = OneVsRestClassifier(LogisticRegression(C=10))
            classifier.fit(vectors[train], self.labels[train])
            places = (-classifier.predict_proba(vectors[test])).argsort(axis=1).argsort(axis=1)
            truth = self.labels[test]
            chosen = places < truth.sum(axis=1, keepdims=True)
            scores.append(
                [f1_score(truth, chosen, average=a, zero_division=0) for a in ("micro", "macro")]
            )
        return np.mean(scores, axis=0).tolist()

    def result(self, model_class: Callable[..., Any], **settings: Any) -> dict[str, Any]:
        settings |= {"corpus_file": str(self.walks), "window": WINDOW, "min_count": 1, "workers": 1}
        model, seconds = cpu_timed(lambda: model_class(**settings))
        return {
            "seconds": seconds,
            "validation": self.f1(model.wv, _VALIDATION_SPLITS)[0],
            "test": self.f1(model.wv, _TEST_SPLITS),
            "epochs": model.epochs,
        }


def uniform_walks(edges: Array) -> Array:
    both = np.vstack([edges, edges[:, ::-1]])
    links, random = sparse.csr_matrix((np.ones(len(both)), both.T)), np.random.default_rng(0)
    degrees = np.diff(links.indptr)
    steps = [random.permutation(np.repeat(np.flatnonzero(degrees), WALKS_PER_NODE))]
    while len(steps) < WALK_LENGTH:
        steps.append(links.indices[links.indptr[steps[-1]] + random.integers(degrees[steps[-1]])])
    return np.column_stack(steps)


def skip_gram_runs(graph: Graph) -> list[dict[str, Any]]:
    """Twice the epochs each time, until that no longer helps."""
    runs: list[dict[str, Any]] = []
    while len(runs) < 2 or runs[-1]["validation"] > runs[-2]["validation"]:
        runs.append(graph.result(Word2Vec, sg=1, epochs=2 ** len(runs)))
    return runs


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--graphs", nargs="+", default=["cora", "ppi", "blogcatalog"])
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    cache, rows = arguments.cache / "items", []
    for name in arguments.graphs:
        graph = Graph.read(arguments.folder / name, cache)
        runs = cached(cache / f"{name}-skip-gram.json", partial(skip_gram_runs, graph))
        best = max(runs, key=lambda run: run["validation"])
        ours = [("sumparts", graph.result(SumModel, recipe="items", epochs=n)) for n in (5, 0)]
        for system, run in [("skip-gram", best), *ours]:
            scores = (f"{100 * score:.1f}" for score in run["test"])
            times = f"{run['seconds']:.1f}", f"{best['seconds'] / run['seconds']:.0f}×"
            rows.append([name, system, run["epochs"], *scores, *times])
    header = ["graph", "", "epochs", "micro F1", "macro F1", "CPU seconds", "speed"]
    Section(arguments.out, "graphs").table(header, rows).write()


if __name__ == "__main__":
    main()
