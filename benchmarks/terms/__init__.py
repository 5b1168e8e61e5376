"""Multi-word terms: whether those found are real, and what their vectors know."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence

from benchmarks.harness import NOT_MEASURED, Bench, Cells, Job, Table, made_up, sets, training
from benchmarks.harness.corpora import write_tokens
from benchmarks.terms.tasks import System, meaning_tasks
from sumparts import tokenize

LABELS = Path(__file__).with_name("labels")
_SAMPLE = 200
_ABBREVIATIONS = "biomedical/abbreviations.tsv"


def _terms_of(model: Any) -> list[str]:
    return [key for key in model.terms.index_to_key if key not in model.wv.key_to_index]


def _place_in_sample(term: str) -> bytes:
    """The rules were tuned on samples that other hashes drew."""
    return hashlib.blake2b(term.encode(), salt=b"held out").digest()


def precision(bench: Bench) -> Table:
    """The sample is drawn by hash, so that a small change to the terms changes little of it."""
    rows = {}
    for name in "wiki-small", "wiki-large", "biomedical", "german":
        terms = _terms_of(bench.model(name, raw=True))
        sample = sorted(terms, key=_place_in_sample)[:_SAMPLE]
        labels = {row[0]: row[1] for row in sets.rows(LABELS / f"{name}.tsv")}
        if (missing := [term for term in sample if term not in labels]) and not bench.smoke:
            print(
                f"Add these to {LABELS / name}.tsv, each with a tab and 1 or 0:", *missing, sep="\n"
            )
        real = NOT_MEASURED if missing else f"{np.mean([labels[t] == '1' for t in sample]):.1%}"
        rows[name] = {"terms": f"{len(terms):,}", f"real, of {len(sample)} (model-labelled)": real}
    return Table(rows)


def abbreviations(bench: Bench) -> Table:
    listed = [[" ".join(tokenize(t)) for t in row] for row in sets.rows(bench.data(_ABBREVIATIONS))]
    model = bench.model("biomedical", raw=True)
    known = [pair for pair in listed if all(word in model.wv for word in pair[0].split())]

    def scores(vectors: KeyedVectors, pairs: list[list[str]]) -> Cells:
        right = 0
        for term, short in pairs:
            words = (word for word, _ in model.wv.similar_by_vector(vectors[term], 20))
            right += next(word for word in words if word not in term.split()) == short
        return {
            "long forms with a vector": f"{len(pairs) / len(listed):.1%}",
            "of all, the abbreviation is nearest": f"{right / len(listed):.1%}",
        }

    found = [pair for pair in listed if pair[0] in model.terms.key_to_index]
    rows = {
        "the term": scores(model.terms, found),
        "the mean of its words": scores(model.wv, known),
    }
    return Table(rows, f"{len(listed)} long forms")


def _phrases_and_skip_gram(job: Job, tokens: Path, min_count: int, workers: int) -> None:
    """As gensim's users do it: `Phrases` twice, and then skip-gram on the joined text."""
    joined = [job.folder / f"joined-{number}.txt" for number in (1, 2)]
    for source, target in zip([tokens, joined[0]], joined, strict=True):
        sentences = LineSentence(source)
        # `Phrases` subtracts its min_count from a pair's count, so half of ours lets rare terms in.
        phrases = Phrases(sentences, min_count // 2, connector_words=ENGLISH_CONNECTOR_WORDS)
        write_tokens(target, phrases.freeze()[sentences])
    training.word2vec(job, joined[1], min_count=min_count, workers=workers, sg=1, sample=1e-4)
    for path in joined:
        path.unlink()


def _with_spaces(path: Path) -> System:
    joined = KeyedVectors.load(str(path))
    vectors = KeyedVectors(joined.vector_size)
    vectors.add_vectors([key.replace("_", " ") for key in joined.index_to_key], joined.vectors)

    def compositionality(term: str) -> float:
        """With the mean of unit vectors, as Cordeiro et al. have it."""
        mean = vectors.get_mean_vector(term.split(), post_normalize=True)
        return float(mean @ vectors.get_vector(term, norm=True))

    return System(vectors, compositionality)


def meaning(bench: Bench) -> Table:
    corpus, model = bench.corpus("wiki-large"), bench.model("wiki-large")
    systems, peer = {"sumparts": System(model.terms, model.compositionality)}, "Phrases, skip-gram"
    same: dict[str, Any] = {
        "tokens": corpus.tokens,
        "min_count": corpus.min_count,
        "workers": bench.workers,
    }
    if run := bench.peer("phrases", "gensim", partial(_phrases_and_skip_gram, **same)):
        systems[peer] = _with_spaces(run.folder / "vectors.kv")
    rows = {}
    for task in meaning_tasks(bench.data("terms")):
        scores = task.scores(list(systems.values()))
        rows[task.name] = {"items scored": f"{scores[0].used} of {len(task.items):,}"}
        for label, score in zip(systems, scores, strict=True):
            margin = (score.interval[1] - score.interval[0]) / 2
            rows[task.name][label] = f"{score.value:.3f} ± {margin:.3f}"
        rows[task.name].setdefault(peer, NOT_MEASURED)
    return Table(rows, corpus.name)


def make_up_data(folder: Path) -> None:
    terms = "prime minister", "west bank", "united states", "bin laden"
    made_up.write(folder / _ABBREVIATIONS, [(term, "us") for term in terms])
    made_up.write(folder / "terms/questions-phrases.txt", made_up.analogies())
    made_up.write(folder / "terms/turney2012.tsv", made_up.word_rows(10, 8))
    made_up.write(folder / "terms/cordeiro-en.tsv", zip(terms, range(4), strict=True))


TABLES = {"precision": precision, "abbreviations": abbreviations, "meaning": meaning}
