"""Multi-word terms: whether those found are real, and what their vectors know."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness import NOT_MEASURED, Bench, Cells, Table, made_up, sets
from benchmarks.terms.tasks import System, meaning_tasks
from sumparts import tokenize

LABELS = Path(__file__).with_name("labels")
_SAMPLE = 200
_ABBREVIATIONS = "biomedical/abbreviations.tsv"


def _terms_of(model: Any) -> list[str]:
    return [key for key in model.terms.index_to_key if key not in model.wv.key_to_index]


def _place_in_sample(term: str) -> bytes:
    """The rules were tuned on samples that other hashes drew."""
    return hashlib.blake2b(term.encode(), salt=b"third sample").digest()


def precision(bench: Bench) -> Table:
    """The sample is drawn by hash, so that a small change to the terms changes little of it."""
    rows = {}
    for name in "wiki-small", "wiki-large", "biomedical", "german", "german-captions":
        terms = _terms_of(bench.model(name, raw=True))
        sample = sorted(terms, key=_place_in_sample)[:_SAMPLE]
        labels = {row[0]: row[1] for row in sets.rows(LABELS / f"{name}.tsv")}
        if (missing := [term for term in sample if term not in labels]) and not bench.smoke:
            print(
                f"Add these to {LABELS / name}.tsv, each with a tab and 1 or 0:", *missing, sep="\n"
            )
        real = NOT_MEASURED if missing else f"{np.mean([labels[t] == '1' for t in sample]):.1%}"
        rows[name] = {"terms": f"{len(terms):,}", "real (model-labelled)": real}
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


def meaning(bench: Bench) -> Table:
    model, rows = bench.model("wiki-large"), {}
    for task in meaning_tasks(bench.data("terms")):
        score = task.score(System(model.terms, model.compositionality))
        margin = (score.interval[1] - score.interval[0]) / 2
        rows[task.name] = {
            "items scored": f"{score.used} of {len(task.items):,}",
            "score": f"{score.value:.3f} ± {margin:.3f}",
        }
    return Table(rows, "wiki-large")


def make_up_data(folder: Path) -> None:
    terms = "prime minister", "west bank", "united states", "bin laden"
    made_up.write(folder / _ABBREVIATIONS, [(term, "us") for term in terms])
    made_up.write(folder / "terms/questions-phrases.txt", made_up.analogies())
    made_up.write(folder / "terms/turney2012.tsv", made_up.word_rows(10, 8))
    made_up.write(folder / "terms/cordeiro-en.tsv", zip(terms, range(4), strict=True))


TABLES = {"precision": precision, "abbreviations": abbreviations, "meaning": meaning}
