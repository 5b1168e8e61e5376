"""`DocumentModel` beside its peers, on similarity, search and classification."""

import tempfile
import timeit
from collections.abc import Callable
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import zscore
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks.documents import peers
from benchmarks.documents.tasks import Classification, Search, Similarity, load_task
from benchmarks.harness import Bench, Job, Run, Table, made_up
from sumparts import DocumentModel, SumModel

SENTENCES = {
    "STS benchmark": "eval/sts-test.csv",
    **{f"STS{year}": f"sentences/sts{year}.tsv.xz" for year in range(12, 16)},
    "SICK": "sentences/sick-test.tsv.xz",
}
COLLECTIONS = {t: f"search/{t.lower()}" for t in ("Cranfield", "MED", "CACM", "NPL", "SciFact")}
TOPICS = {"Ohsumed": "topics/ohsumed", "20 Newsgroups": "topics/20ng", "TREC": "topics/trec"}

# The best of a small grid on the STS benchmark's development set, and on a third of Ohsumed's
# training set.
_DOC2VEC_SHORT = {"min_count": 1, "sample": 1e-3, "epochs": 50, "hs": 1, "negative": 0}
_DOC2VEC_LONG = {"min_count": 2, "sample": 1e-4, "epochs": 60}
# The peers that are slow to train or to run are measured on only some of the sets.
_LSA_AND_DOC2VEC_SETS = {"STS benchmark", *COLLECTIONS, "TREC"}
_MINILM_SETS = {"STS benchmark"}

_EXPORTED = "exported, and loaded by model2vec"

Runs = dict[str, dict[str, Run | None]]  # by system, and then by set


def _ours(job: Job, path: Path, size: int, words: Path | None) -> dict[str, float]:
    task, given = load_task(path), words and SumModel.load(words)
    with job.timed():
        model = DocumentModel(task.texts, vector_size=size, words=given, workers=1)
    scores = task.score(model.encode)
    with tempfile.TemporaryDirectory() as folder:
        if not isinstance(task, Classification) and find_spec("model2vec"):
            model.export(folder)
            exported = import_module("model2vec").StaticModel.from_pretrained(folder)
            scores["exported"] = task.score(exported.encode)["score"]
        if isinstance(task, Similarity):
            return scores
        for name, trainable in (("megabytes", True), ("small megabytes", False)):
            model.save(file := Path(folder, "model"), trainable)
            scores[name] = file.stat().st_size / 1e6
        if isinstance(task, Search):
            small = DocumentModel.load(file)
            scores["small"] = task.ndcg(small.encode(task.queries) @ small.dv.vectors.T)
            # Mixed with keyword search, as in the guide.
            both = [
                peers.bm25_scores(task.texts, task.queries),
                model.encode(task.queries) @ model.dv.vectors.T,
            ]
            scores["mixed"] = task.ndcg(np.nan_to_num(zscore(both, axis=2)).sum(axis=0))
    return scores


def _adapted(job: Job, path: Path, size: int) -> dict[str, float]:
    task, table = load_task(path), peers.wordllama_table()
    with job.timed():
        model = DocumentModel(task.texts, vector_size=size, words=table, workers=1)
    return task.score(model.encode)


def _peer(job: Job, path: Path, fit: str, **settings: Any) -> dict[str, float]:
    task = load_task(path)
    with job.timed():
        encode = getattr(peers, fit)(task.texts, **settings)
    return task.score(encode)


def _bm25(job: Job, path: Path) -> dict[str, float]:
    task = load_task(path)
    assert isinstance(task, Search)
    with job.timed():
        return {"score": task.ndcg(peers.bm25_scores(task.texts, task.queries))}


def _runs(bench: Bench, names: dict[str, str]) -> Runs:
    runs: Runs = {}
    size = bench.size(512, 16)
    for title, name in names.items():
        path, is_short = bench.data(name), title in (*SENTENCES, "TREC")
        words = bench.model_file("wiki-small", raw=True) if title in SENTENCES else None
        doc2vec = (_DOC2VEC_SHORT if is_short else _DOC2VEC_LONG) | bench.size({}, {"epochs": 1})
        peer = partial(_peer, path=path)
        found = {
            "DocumentModel": bench.ours(partial(_ours, path=path, size=size, words=words)),
            "TF-IDF": bench.peer("tf-idf", "scikit-learn", partial(peer, fit="tfidf_words")),
        }
        if title in _LSA_AND_DOC2VEC_SETS:
            found["LSA"] = bench.peer("lsa", "scikit-learn", partial(peer, fit="lsa", size=size))
            work = partial(peer, fit="doc2vec", size=size, **doc2vec)
            found["Doc2Vec"] = bench.peer("doc2vec", "gensim", work)
        if not bench.smoke:  # it would take longer than all the rest
            found["WordLlama"] = bench.peer(
                "wordllama", "wordllama", partial(peer, fit="wordllama")
            )
            if title not in TOPICS and find_spec("wordllama"):
                adapted = partial(_adapted, path=path, size=size)
                found["DocumentModel from WordLlama"] = bench.ours(adapted)
        if title in COLLECTIONS:
            found["BM25"] = bench.peer("bm25", "bm25s", partial(_bm25, path=path))
        if title in _MINILM_SETS and not bench.smoke:  # it would download the transformer
            found["all-MiniLM-L6-v2"] = bench.peer(
                "minilm", "onnxruntime", partial(peer, fit="minilm")
            )
        for label, run in found.items():
            runs.setdefault(label, {})[title] = run
    return runs


def _with_means(runs: Runs, figure: str, digits: int) -> dict[str, dict[str, str]]:
    table = Table.of_runs(runs, lambda run: f"{run.figures[figure]:.{digits}f}", "")
    rows = {label: dict(cells or {}) for label, cells in table.rows.items()}
    sets = max(map(len, runs.values()))
    for label, own in runs.items():
        if len(scores := [run.figures[figure] for run in own.values() if run]) == sets:
            rows[label]["mean"] = f"{np.mean(scores):.{digits}f}"
    return rows


def _variants(runs: Runs, digits: int, **labels: str) -> dict[str, dict[str, str]]:
    """Rows for the other figures of our own runs."""
    ours, rows = runs["DocumentModel"], dict[str, dict[str, str]]()
    for figure, label in labels.items():
        if all(run and figure in run.figures for run in ours.values()):
            rows |= _with_means({f"DocumentModel {label}": ours}, figure, digits)
    return rows


def similarity(bench: Bench) -> Table:
    runs = _runs(bench, SENTENCES)
    rows = _with_means(runs, "score", 3) | _variants(runs, 3, exported=_EXPORTED)
    return Table(rows, "Spearman's correlation")


def search(bench: Bench) -> Table:
    runs = _runs(bench, COLLECTIONS)
    labels = {"small": "with trainable=False", "exported": _EXPORTED, "mixed": "mixed with BM25"}
    return Table(_with_means(runs, "score", 1) | _variants(runs, 1, **labels), "nDCG@10")


def file_sizes(bench: Bench) -> Table:
    runs = _runs(bench, COLLECTIONS | TOPICS)["DocumentModel"]
    rows = {
        label: {title: f"{run.figures[figure]:.1f}" for title, run in runs.items() if run}
        for label, figure in (("by default", "megabytes"), ("trainable=False", "small megabytes"))
    }
    return Table(rows, "MB")


def _duplicates(job: Job, folders: list[Path], count: int, size: int) -> dict[str, float]:
    """Pieces of real texts, a tenth of which come again with some of their words left out."""
    words = [text.split() for folder in folders for text in load_task(folder).texts]
    random = np.random.default_rng(0)
    texts = [text[start : start + 30] for start in range(0, 300, 30) for text in words]
    texts = [text for text in texts if len(text) > 9][: count * 9 // 10]
    for row in random.integers(len(texts), size=len(texts) // 9):
        texts.append([word for word in texts[row] if random.random() > 0.15])
    strings = list(map(" ".join, texts))
    model = DocumentModel(strings[::20], tags=range(0, len(texts), 20), vector_size=size, workers=1)
    model.add_documents(strings, tags=range(len(texts)))
    with job.timed():
        found = model.duplicates(0.9)
    # The exact pairs of a sample of the documents.
    sample, tags = np.arange(0, len(texts), 50), np.array(model.dv.index_to_key)
    exact = {
        frozenset((tags[row], tags[other]))
        for rows in np.array_split(sample, 10)
        for row, cosines in zip(rows, model.dv.vectors[rows] @ model.dv.vectors.T, strict=True)
        for other in np.flatnonzero(cosines >= 0.9)
        if other != row
    }
    hits = len(exact & {frozenset(pair[:2]) for pair in found})
    return {"documents": len(texts), "pairs": len(found), "hits": hits, "exact": len(exact)}


def duplicates(bench: Bench) -> Table:
    folders = [bench.data(name) for name in COLLECTIONS.values()] + [bench.data(TOPICS["Ohsumed"])]
    sizes: dict[str, Any] = {"count": bench.size(100_000, 500), "size": bench.size(512, 16)}
    run = bench.ours(partial(_duplicates, folders=folders, **sizes))
    cells = {name: f"{run.figures[name]:,.0f}" for name in ("documents", "pairs")}
    cells["found, of a sample's exact pairs"] = "{hits:,.0f} of {exact:,.0f}".format(**run.figures)
    return Table({"duplicates(0.9)": cells | {"CPU seconds": f"{run.cpu_seconds:.1f}"}})


def classes(bench: Bench) -> Table:
    def cell(run: Run) -> str:
        return f"{run.figures['score']:.1f} ({run.figures['few']:.1f})"

    return Table.of_runs(_runs(bench, TOPICS), cell, "accuracy (with ten labels a class)")


def training_time(bench: Bench) -> Table:
    runs = _runs(bench, COLLECTIONS | TOPICS)
    trained = {label: runs[label] for label in ("DocumentModel", "LSA", "Doc2Vec")}
    return Table.of_runs(trained, lambda run: f"{run.cpu_seconds:.1f}", "CPU seconds")


def encoding_speed(bench: Bench) -> Table:
    texts = sorted(
        {text for name in SENTENCES.values() for text in load_task(bench.data(name)).texts}
    )
    seen, new = texts[::4], [text for number, text in enumerate(texts) if number % 4]
    encoders: dict[str, Callable[[list[str]], object]] = {
        f"DocumentModel.encode, {bench.workers} threads": DocumentModel(
            seen, workers=bench.workers
        ).encode,
        "TfidfVectorizer.transform, which has one": TfidfVectorizer().fit(seen).transform,
    }
    seconds = {
        k: min(timeit.repeat(partial(f, new), number=1, repeat=3)) for k, f in encoders.items()
    }
    rows = {label: {"sentences a second": f"{len(new) / s:,.0f}"} for label, s in seconds.items()}
    return Table(rows, note=f"{len(new):,} raw sentences, after fitting on {len(seen):,} others.")


def make_up_data(folder: Path) -> None:
    texts = made_up.sentences()[:200]
    pairs = [(n % 5, texts[n], texts[n + 100]) for n in range(100)]
    for name in SENTENCES.values():
        if name.startswith("sentences"):
            made_up.write(folder / name, [("subset", *pair) for pair in pairs])
    for name in COLLECTIONS.values():
        made_up.write(folder / name / "corpus.tsv.xz", enumerate(texts))
        made_up.write(folder / name / "queries.tsv", enumerate(text[:40] for text in texts[:10]))
        made_up.write(folder / name / "qrels.tsv", ((n, n, 1) for n in range(10)))


NEEDS = ["bm25s", "Stemmer"]
TABLES = {
    "similarity": similarity,
    "search": search,
    "classes": classes,
    "training": training_time,
    "files": file_sizes,
    "duplicates": duplicates,
    "encoding": encoding_speed,
}
