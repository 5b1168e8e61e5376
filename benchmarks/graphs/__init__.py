"""Classifying a graph's nodes from their vectors, beside skip-gram on walks and ProNE."""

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

from benchmarks.harness import Bench, Job, Run, Table, made_up, sets
from sumparts import Edges, SumModel

GRAPHS = {"Cora": "graphs/cora", "PPI": "graphs/ppi", "BlogCatalog": "graphs/blogcatalog"}
WALKS_PER_NODE, WALK_LENGTH, WINDOW = 10, 80, 10  # node2vec's
_EPOCHS = {"Cora": 2, "PPI": 1, "BlogCatalog": 1}  # of skip-gram; see the docs
_TEST_SPLITS = range(2, 7)  # the first two are for choosing settings


def uniform_walks(edges: np.ndarray) -> np.ndarray:
    links, random = _matrix(edges), np.random.default_rng(0)
    degrees = np.diff(links.indptr)
    steps = [random.permutation(np.repeat(np.flatnonzero(degrees), WALKS_PER_NODE))]
    while len(steps) < WALK_LENGTH:
        steps.append(links.indices[links.indptr[steps[-1]] + random.integers(degrees[steps[-1]])])
    return np.column_stack(steps)


def f1_scores(folder: Path, wv: KeyedVectors, splits: range) -> list[float]:
    """Micro and macro F1 as in DeepWalk: each test node gets as many labels as it has."""
    lines = [line.split() for line in sets.lines(folder / "labels.tsv.xz")]
    lines = [line for line in lines if line[1:] and line[0] in wv]
    labels = MultiLabelBinarizer().fit_transform([line[1:] for line in lines])
    vectors, scores = normalize([wv[line[0]] for line in lines]), []
    for seed in splits:
        train, test = np.array_split(np.random.default_rng(seed).permutation(len(vectors)), 2)
        classifier = OneVsRestClassifier(LogisticRegression(C=10)).fit(
            vectors[train], labels[train]
        )
        places = (-classifier.predict_proba(vectors[test])).argsort(axis=1).argsort(axis=1)
        chosen = places < labels[test].sum(axis=1, keepdims=True)
        f1 = partial(f1_score, labels[test], chosen, zero_division=0)
        scores.append([f1(average="micro"), f1(average="macro")])
    return np.mean(scores, axis=0).tolist()


def _edges(folder: Path) -> np.ndarray:
    return np.loadtxt(folder / "edges.tsv.xz", np.int64)


def _matrix(edges: np.ndarray) -> sparse.csr_matrix:
    both = np.vstack([edges, edges[:, ::-1]])
    return sparse.csr_matrix((np.ones(len(both), np.float32), both.T)).sign()


def _scores(folder: Path, nodes: np.ndarray, vectors: Any) -> dict[str, Any]:
    wv = KeyedVectors(len(vectors[0]))
    wv.add_vectors(list(map(str, nodes)), vectors)
    return {"f1": f1_scores(folder, wv, _TEST_SPLITS)}


def _ours(job: Job, folder: Path) -> dict[str, Any]:
    edges = _edges(folder)
    with job.timed():
        model = SumModel(Edges(_matrix(edges)), workers=1)
    return _scores(folder, nodes := np.unique(edges), [model.wv[node] for node in nodes.tolist()])


def _prone(job: Job, folder: Path) -> dict[str, Any]:
    from csrgraph import csrgraph
    from nodevectors import ProNE

    edges = _edges(folder)
    nodes, places = np.unique(edges, return_inverse=True)
    with job.timed():
        model = ProNE(min(100, len(nodes) // 2), verbose=False)
        vectors = model.fit_transform(csrgraph(_matrix(places.reshape(edges.shape))))
    return _scores(folder, nodes, vectors)


def _skip_gram(job: Job, folder: Path, epochs: int) -> dict[str, Any]:
    walks = job.folder / "walks.txt"
    np.savetxt(walks, uniform_walks(_edges(folder)), "%d")
    with job.timed():
        settings = {"window": WINDOW, "min_count": 1, "workers": 1, "sg": 1, "epochs": epochs}
        wv = Word2Vec(corpus_file=str(walks), **settings).wv
    walks.unlink()
    return {"f1": f1_scores(folder, wv, _TEST_SPLITS)}


def _skip_gram_run(bench: Bench, title: str) -> Run | None:
    folder, epochs = bench.data(GRAPHS[title]), bench.size(_EPOCHS[title], 1)
    return bench.peer("skip-gram", "gensim", partial(_skip_gram, folder=folder, epochs=epochs))


def nodes(bench: Bench) -> Table:
    folders = {title: bench.data(name) for title, name in GRAPHS.items()}
    runs: dict[str, dict[str, Run | None]] = {
        "sumparts": {title: bench.ours(partial(_ours, folder=f)) for title, f in folders.items()},
        "ProNE": {
            title: bench.peer("prone", "nodevectors", partial(_prone, folder=f))
            for title, f in folders.items()
        },
        "skip-gram": {title: _skip_gram_run(bench, title) for title in GRAPHS},
    }

    def cell(run: Run) -> str:
        micro, macro = map(sets.percent, run.figures["f1"])
        return f"{micro} ({macro}) in {run.cpu_seconds:.1f} s"

    return Table.of_runs(runs, cell, "micro F1 (macro F1), and CPU time")


def make_up_data(folder: Path) -> None:
    for name in GRAPHS.values():
        made_up.write(folder / name / "edges.tsv.xz", ((n, (n + 3) % 30) for n in range(30)))
        made_up.write(folder / name / "labels.tsv.xz", ((n, n % 3) for n in range(30)))


TABLES = {"nodes": nodes}
