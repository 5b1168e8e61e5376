"""Every system, from a tokenised file to vectors.

`prepare` does the imports and set-up, and returns the work to time. That returns a function which
gives the vectors and any details, once the clock has stopped.
"""

import json
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import FastText, KeyedVectors, Word2Vec
from scipy import sparse

from benchmarks.measure import Job
from sumparts import RawText, SumModel
from sumparts.arrays import Array
from sumparts.counts.cooccurrence import Window, count_text, to_csr
from sumparts.queries.filling import fill
from sumparts.recipes import RECIPES
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.vocabulary import Vocabulary

Finish = Callable[[], tuple[KeyedVectors, dict[str, Any]]]
Work = Callable[[], Finish]


def _gensim(job: Job) -> Work:
    def train() -> Finish:
        model = (FastText if job.system == "fasttext" else Word2Vec)(
            corpus_file=job.tokens,
            vector_size=job.vector_size,
            window=job.window,
            min_count=job.min_count,
            workers=job.workers,
            seed=job.seed,
            sg=job.system != "cbow",
            **{"epochs": 5} | job.options,
        )
        return lambda: (model.wv, {})

    return train


class _MatrixSizes(logging.Handler):
    """Catches the sizes that training logs."""

    found: dict[str, Any]

    def emit(self, record: logging.LogRecord) -> None:
        self.found = dict(record.args)  # type: ignore[arg-type]


def _sumparts(job: Job) -> Work:
    options = dict(job.options)
    recipe = RECIPES[job.system].changed(**options.pop("recipe", {}))
    if holdout := options.pop("holdout", None):
        options["holdout_phrases"] = json.loads(Path(holdout).read_text())
    form = options.pop("form", "tokens")
    if form == "raw":
        options["sentences"] = RawText(job.tokens)
    elif form == "list":
        with open(job.tokens, encoding="utf-8") as file:
            options["sentences"] = [line.split() for line in file]
    else:
        options["corpus_file"] = job.tokens

    sizes = _MatrixSizes()
    logger = logging.getLogger("sumparts.learning.fitting")
    logger.addHandler(sizes)
    logger.setLevel(logging.INFO)

    def train() -> Finish:
        model = SumModel(
            vector_size=job.vector_size,
            window=job.window,
            min_count=job.min_count,
            workers=job.workers,
            seed=job.seed,
            recipe=recipe,
            progress=False,
            **options,
        )
        return lambda: (model.wv, model.info() | sizes.found)

    return train


def _counts(job: Job, weights: Array, contexts: int | None) -> tuple[Vocabulary, Any]:
    """The count-based peers get our own counter, which is faster than theirs."""
    budget = MemoryBudget()
    with Pool(job.workers) as pool:
        text = read_text(Corpus.of(None, job.tokens), pool, budget)
        vocabulary = Vocabulary.empty().grown(text, job.min_count, None, None)
        size = min(contexts or len(vocabulary), len(vocabulary))
        window = Window(np.array([[weights, weights]], np.uint64), np.array([size], np.int64))
        ids = text.ids_among(vocabulary.words)
        count_blocks = count_text(text, ids, len(vocabulary), window, [], pool, budget)
    counts = to_csr(count_blocks, window.columns)
    arrays = counts.data.astype(np.float32), counts.indices, counts.indptr
    return vocabulary, sparse.csr_matrix(arrays, (len(vocabulary), size))


def _finished(vocabulary: Vocabulary, vectors: Array) -> Finish:
    kv = KeyedVectors(vectors.shape[1])
    fill(kv, vocabulary.keys, vectors.astype(np.float32), {"count": vocabulary.counts})
    return lambda: (kv, {})


def _by_entry(counts: Any) -> Array:
    """Each entry's row total."""
    return np.repeat(np.asarray(counts.sum(axis=1)).ravel(), np.diff(counts.indptr))


def coals(counts: Any) -> Any:
    """Rohde et al. 2006: the root of each count's correlation, or zero where that is negative."""
    total = counts.sum(dtype=np.float64)
    row = _by_entry(counts) / total
    column = (np.asarray(counts.sum(axis=0)).ravel() / total)[counts.indices]
    correlation = (counts.data / total - row * column) / np.sqrt(
        row * (1 - row) * column * (1 - column)
    )
    counts.data = np.sqrt(correlation.clip(0)).astype(np.float32)
    counts.eliminate_zeros()
    return counts


def _svd(job: Job) -> Work:
    from sklearn.utils.extmath import randomized_svd

    def train() -> Finish:
        if job.system == "coals":  # with its paper's 14,000 contexts, and U
            vocabulary, matrix = _counts(job, np.array([4, 3, 2, 1]), 14_000)
            matrix = coals(matrix)
        else:
            vocabulary, matrix = _counts(job, np.ones(job.window), 10_000)
        if job.system.startswith("hellinger"):
            matrix.data = np.sqrt(matrix.data / _by_entry(matrix))
        left, values, _ = randomized_svd(matrix, job.vector_size, n_iter=5, random_state=job.seed)
        return _finished(
            vocabulary, left if job.system in ("coals", "hellinger-u") else left * values
        )

    return train


def _glove(job: Job) -> Work:
    from glove import Glove

    def train() -> Finish:
        unit = 2_520  # distance d counts 1/d
        vocabulary, counts = _counts(job, np.rint(unit / np.arange(1, job.window + 1)), None)
        # glove-python has one vector for each word, so its own counter keeps this triangle only.
        matrix = (sparse.triu(counts, 1).astype(np.float64) / unit).tocsr().tocoo()
        model = Glove(job.vector_size, max_count=10, random_state=job.seed)
        model.fit(matrix, epochs=15, no_threads=job.workers)
        return _finished(vocabulary, model.word_vectors)

    return train


def prepare(job: Job) -> Work:
    if job.system in RECIPES:
        return _sumparts(job)
    if job.system in ("cbow", "skip-gram", "skip-gram-subsampled", "fasttext"):
        return _gensim(job)
    return _glove(job) if job.system == "glove" else _svd(job)
