"""Vectors from a general corpus, adapted to a subject's text: what they keep, and what they gain.

python -m benchmarks.pretrained --corpus wiki/part-00.txt.xz --name wiki-small --sets eval \
    --subject ohsumed --other wiki/part-01.txt.xz
"""

import argparse
import tempfile
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks import corpora, downstream
from benchmarks.measure import Job, measure
from benchmarks.report import Section
from benchmarks.scoring import WORD_SETS
from sumparts import RawText, SumModel, evaluation, tokenize
from sumparts.runtime.files import text_lines

OTHER_TOKENS = 1_200_000
HIDDEN_WORDS = 500
KEPT_SETS = ("MEN", "WS-353")

Text = list[list[str]]


class Subject:
    """Labelled documents, as train.tsv and test.tsv, with a label and a text on each line."""

    def __init__(self, folder: Path) -> None:
        self.labels, self.texts = [], []
        for part in ("train", "test"):
            lines = text_lines(min(folder.glob(f"{part}.tsv*")), "utf-8")
            rows = [line.split("\t", 1) for line in lines]
            self.labels.append(np.array([label for label, _ in rows]))
            self.texts.append([tokenize(text) for _, text in rows])
        tfidf = TfidfVectorizer(analyzer=list, sublinear_tf=True).fit(self.texts[0] + self.texts[1])
        self.words = tfidf.get_feature_names_out()
        self.weights = [tfidf.transform(text) for text in self.texts]

    def accuracy(self, kv: KeyedVectors) -> float:
        """Of one classifier, on each document's TF-IDF-weighted mean of its stored words."""
        known = [column for column, word in enumerate(self.words) if word in kv.key_to_index]
        vectors = kv.vectors[[kv.key_to_index[word] for word in self.words[known]]]
        means = [normalize(weights[:, known] @ vectors) for weights in self.weights]
        return 100 * downstream.accuracy(*zip(means, self.labels, strict=True)).value


def continued(text: Text, given: KeyedVectors, workers: int) -> KeyedVectors:
    """gensim's skip-gram, started from `given`. The words that `text` lacks are added back."""
    model = Word2Vec(vector_size=given.vector_size, window=10, sg=1, sample=1e-4, workers=workers)
    model.build_vocab(text)
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        given.vectors_for_all(model.wv.index_to_key, copy_vecattrs=True).save_word2vec_format(
            path := f"{folder}/given.txt"
        )
        model.wv.intersect_word2vec_format(path, lockf=1)
    model.train(text, total_examples=len(text), epochs=model.epochs)
    model.wv.add_vectors(given.index_to_key, given.vectors)
    return model.wv


def cached_continued(path: Path, text: Text, given: KeyedVectors, workers: int) -> KeyedVectors:
    if not path.exists():
        continued(text, given, workers).save(str(path), separately=[])
    return KeyedVectors.load(str(path))


def hidden_ranks(text: Text, given: KeyedVectors, workers: int) -> list[float]:
    """The true vector's median rank for hidden words seen 20 times or more, and 20 to 30 times."""
    words, counts = np.unique([word for line in text for word in line], return_counts=True)
    usable = np.flatnonzero((counts >= 20) & np.isin(words, given.index_to_key))
    chosen = np.random.default_rng(0).permutation(usable)[:HIDDEN_WORDS]
    hidden = words[chosen].tolist()
    left_out = set(hidden)
    rest = [key for key in given.index_to_key if key not in left_out]
    model = SumModel(
        text, pretrained=given.vectors_for_all(rest, copy_vecattrs=True), workers=workers
    )
    cosines = model.wv[hidden] @ given.get_normed_vectors().T
    true = cosines[np.arange(len(hidden)), [given.key_to_index[word] for word in hidden]]
    ranks = (cosines >= true[:, None]).sum(axis=1)
    return [float(np.median(ranks)), float(np.median(ranks[counts[chosen] <= 30]))]


def similarity(kv: KeyedVectors, given: KeyedVectors, pairs: list[Any]) -> float:
    """On the pairs that `given` covers, so that its score and theirs can be compared."""
    covered = [pair for pair in pairs if all(w.lower() in given.key_to_index for w in pair[:2])]
    return evaluation.word_similarity(kv, covered).value


def first_tokens(lines: Iterable[list[str]], tokens: int) -> Iterator[list[str]]:
    for line in lines:
        yield line
        if (tokens := tokens - len(line)) <= 0:
            return


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--sets", type=Path, required=True, help="a folder with MEN and WS-353")
    parser.add_argument("--subject", type=Path, required=True, help="train.tsv and test.tsv")
    parser.add_argument("--other", required=True, help="other raw text of the corpus's kind")
    parser.add_argument("--timing", action="store_true", help="only time the adaptation")
    options = parser.parse_args(arguments)
    corpus, subject, workers = corpora.prepare(options), Subject(options.subject), options.workers
    whole = subject.texts[0] + subject.texts[1]
    skip_gram = corpus.job("skip-gram-subsampled", options={"sample": 1e-4})
    if options.timing:
        _time(whole, measure(corpus.job("tuned"), corpus.cache).vectors(), options)
        return
    jobs: dict[str, Job] = {"skip-gram": skip_gram, "sumparts": corpus.job("tuned")}
    texts = {"all": whole, "a tenth": whole[::10]}
    other = list(first_tokens(RawText(options.other), OTHER_TOKENS))
    pairs = [evaluation.read_pairs(options.sets / WORD_SETS[name]) for name in KEPT_SETS]

    rows: list[list[Any]] = []
    ranks = []

    def report(start: str, text: str, method: str, kv: KeyedVectors, given: Any = None) -> None:
        kept = [f"{similarity(kv, given, some):.3f}" if given else "-" for some in pairs]
        rows.append([start, text, method, f"{subject.accuracy(kv):.1f}", *kept])

    for amount, text in texts.items():
        report("none", amount, "sumparts", SumModel(text, workers=workers).wv)
    for start, job in jobs.items():
        run = measure(job, corpus.cache)
        given = run.vectors()
        report(start, "none", "as given", given, given)
        for amount, text in texts.items():
            path = run.folder / f"continued-{options.subject.name}-{len(text)}.kv"
            peer = cached_continued(path, text, given, workers)
            report(start, amount, "gensim, continued", peer, given)
            adapted = SumModel(text, pretrained=given, workers=workers).wv
            report(start, amount, "sumparts, adapted", adapted, given)
        ranks.append([start, *(f"{rank:g}" for rank in hidden_ranks(other, given, workers))])
    Section(options.out, "pretrained").table(
        ["pretrained by", "subject's text", "method", "accuracy (%)", *KEPT_SETS], rows
    ).table(
        ["pretrained by", "median rank: seen 20 times or more", "seen 20 to 30 times"], ranks
    ).write()


def _time(text: Text, given: KeyedVectors, options: argparse.Namespace) -> None:
    works = {
        "sumparts, on the text alone": lambda: SumModel(text, workers=options.workers),
        "sumparts, adapted": lambda: SumModel(text, pretrained=given, workers=options.workers),
        "gensim, continued": lambda: continued(text, given, options.workers),
    }
    rows = []
    for name, work in works.items():
        began = time.process_time()
        work()
        rows.append([name, f"{time.process_time() - began:.1f}"])
    Section(options.out, "pretrained-time").table(["method", "CPU seconds"], rows).write()


if __name__ == "__main__":
    main()
