"""Wikipedia's vectors, adapted to medical abstracts: what they keep, and what they gain."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from benchmarks.harness import Bench, Cells, Job, Run, Table, sets
from sumparts import SumModel, evaluation, tokenize


def _read(folder: Path) -> tuple[list[list[str]], np.ndarray, np.ndarray]:
    """All the texts' tokens, then the labels of the first for training and of the rest."""
    train, test = (sets.labelled_texts(folder / f"{part}.tsv.xz") for part in ("train", "test"))
    return [tokenize(text, "paper") for text in train[0] + test[0]], train[1], test[1]


def _ours(job: Job, folder: Path, start: Path | None, workers: int) -> None:
    text, given = _read(folder)[0], start and KeyedVectors.load(str(start))
    with job.timed():
        model = SumModel(text, pretrained=given, workers=workers, progress=False)
    model.wv.to_keyedvectors().save(str(job.folder / "vectors.kv"))


def _continued(job: Job, folder: Path, start: Path, workers: int) -> None:
    """gensim's skip-gram, from the word vectors alone. The words that it lacks are added back."""
    text, given = _read(folder)[0], KeyedVectors.load(str(start))
    with job.timed():
        model = Word2Vec(
            vector_size=given.vector_size, window=10, sg=1, sample=1e-4, workers=workers
        )
        model.build_vocab(text)
        shared = [word for word in model.wv.index_to_key if word in given]
        model.wv.vectors[[model.wv.key_to_index[word] for word in shared]] = given[shared]
        model.train(text, total_examples=len(text), epochs=model.epochs)
    model.wv.add_vectors(given.index_to_key, given.vectors)
    model.wv.save(str(job.folder / "vectors.kv"))


def adapting(bench: Bench) -> Table:
    folder = bench.data("topics/ohsumed")
    texts, train_labels, test_labels = _read(folder)
    tfidf = TfidfVectorizer(analyzer=list, sublinear_tf=True)
    weights, words = tfidf.fit_transform(texts), tfidf.get_feature_names_out()

    def scores(vectors: KeyedVectors, given: KeyedVectors | None) -> Cells:
        known = [column for column, word in enumerate(words) if word in vectors.key_to_index]
        means = normalize(weights[:, known] @ vectors[words[known]])
        train, test = np.split(means, [len(train_labels)])
        classifier = make_pipeline(
            StandardScaler(), LogisticRegression(C=0.1, tol=1e-3, max_iter=500)
        )
        cells = {
            "accuracy": sets.percent(classifier.fit(train, train_labels).score(test, test_labels))
        }
        if given is not None:
            for title in "MEN", "WS-353":
                pairs = evaluation.read_pairs(bench.data(sets.SIMILARITY_SETS[title]))
                covered = [pair for pair in pairs if all(w.lower() in given for w in pair[:2])]
                cells[title] = f"{evaluation.word_similarity(vectors, covered).value:.3f}"
        return cells

    def row(run: Run | None, given: KeyedVectors | None) -> Cells | None:
        if not run:
            return None
        vectors = KeyedVectors.load(str(run.folder / "vectors.kv"))
        return scores(vectors, given) | {"CPU seconds": f"{run.cpu_seconds:.1f}"}

    same: dict[str, Any] = {"folder": folder, "workers": bench.workers}
    labels = "skip-gram's vectors, as given", "adapted by sumparts", "continued by gensim"
    rows: dict[str, Cells | None] = dict.fromkeys(labels)
    if trained := bench.word_peer("skip-gram", "wiki-small"):
        given = KeyedVectors.load(str(start := trained.folder / "vectors.kv"))
        adapted = bench.ours(partial(_ours, start=start, **same))
        continued = bench.peer("continued", "gensim", partial(_continued, start=start, **same))
        found = scores(given, given), row(adapted, given), row(continued, given)
        rows = dict(zip(labels, found, strict=True))
    rows["sumparts, on the abstracts alone"] = row(
        bench.ours(partial(_ours, start=None, **same)), None
    )
    return Table(rows, "Ohsumed")


TABLES = {"adapting": adapting}
