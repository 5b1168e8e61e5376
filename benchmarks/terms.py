"""Multi-word terms: which are found, what their vectors know, and what they cost.

python -m benchmarks.terms meaning --sets FOLDER [--no-peer] [corpus options]
python -m benchmarks.terms abbreviations --abbreviations FILE [corpus options]
python -m benchmarks.terms precision [corpus options]
python -m benchmarks.terms time [--rounds 3] [corpus options]
"""

import argparse
import hashlib
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from benchmarks import corpora
from benchmarks.corpora import Prepared
from benchmarks.measure import measure
from benchmarks.phrased import phrased
from benchmarks.report import Section
from benchmarks.term_tasks import System, meaning_tasks, read_rows
from sumparts import SumModel, tokenize
from sumparts.queries.filling import fill

LABELS = Path(__file__).with_name("term-labels")
_SAMPLE = 200


def _model(corpus: Prepared, **settings: Any) -> SumModel:
    return SumModel(min_count=corpus.min_count, workers=corpus.workers, progress=False, **settings)


def _phrases_and_skip_gram(corpus: Prepared) -> System:
    job = phrased(corpus).job("skip-gram-subsampled", window=5, options={"sample": 1e-4})
    trained = measure(job, corpus.cache).vectors()
    vectors = KeyedVectors(trained.vector_size)
    fill(vectors, [key.replace("_", " ") for key in trained.index_to_key], trained.vectors, {})

    def compositionality(term: str) -> float:
        """With the mean of unit vectors, as Cordeiro et al. have it."""
        mean = vectors.get_mean_vector(term.split(), post_normalize=True)
        return float(mean @ vectors.get_vector(term, norm=True))

    return System(vectors, compositionality)


def meaning_table(section: Section, systems: dict[str, System], folder: Path) -> None:
    rows = []
    for task in meaning_tasks(folder):
        scores = task.scores(list(systems.values()))
        figures = [f"{s.value:.3f} ± {(s.interval[1] - s.interval[0]) / 2:.3f}" for s in scores]
        covered = " / ".join(str(len(task.covered_by(system))) for system in systems.values())
        rows.append([task.name, *figures, scores[0].used, f"{covered} of {len(task.items):,}"])
    sizes = [sum(" " in key for key in s.vectors.index_to_key) for s in systems.values()]
    rows.append(["terms", *(f"{size:,}" for size in sizes), "", ""])
    section.table(["", *systems, "items scored", "items that each covers"], rows)


def meaning(section: Section, corpus: Prepared, arguments: argparse.Namespace) -> None:
    model = _model(corpus, corpus_file=corpus.tokens)
    systems = {"sumparts": System(model.terms, model.compositionality)}
    if not arguments.no_peer:
        systems["Phrases, skip-gram"] = _phrases_and_skip_gram(corpus)
    meaning_table(section, systems, arguments.sets)


def abbreviations(section: Section, corpus: Prepared, arguments: argparse.Namespace) -> None:
    listed = read_rows(arguments.abbreviations)
    if not arguments.tokenized:
        listed = [[" ".join(tokenize(text)) for text in row] for row in listed]
    found = _model(corpus, corpus_file=corpus.tokens)
    given = _model(corpus, corpus_file=corpus.tokens, terms=[term for term, _ in listed])

    def row(label: str, model: SumModel, vectors: KeyedVectors) -> list[str]:
        pairs = [(term, short) for term, short in listed if term in model.terms]
        nearest, nearest_other = [], []
        for term, short in pairs:
            words = [word for word, _ in model.wv.similar_by_vector(vectors[term], 40)]
            nearest.append(words[0] == short)
            nearest_other.append(next(w for w in words if w not in term.split()) == short)
        shares = len(pairs) / len(listed), np.mean(nearest_other), np.mean(nearest)
        return [label, *(f"{share:.1%}" for share in shares)]

    section.table(
        ["", "long forms with a vector", "abbreviation is nearest", "its own words competing"],
        [
            row('terms="auto"', found, found.terms),
            row("the long forms given as a list", given, given.terms),
            row("the mean of their words", given, given.wv),
        ],
    ).text(f'{len(listed)} long forms; "auto" finds {found.info()["terms"]:,} terms in all.')


def sample_of(model: SumModel) -> list[str]:
    """Drawn by hash, so that a small change to the terms changes little of the sample."""
    terms = [" ".join(map(str, term)) for term in model._state.statistics.terms.terms.tokens()]
    return sorted(terms, key=lambda term: hashlib.blake2b(term.encode()).digest())[:_SAMPLE]


def precision(section: Section, corpus: Prepared, arguments: argparse.Namespace) -> None:
    model = _model(corpus)
    model.build_vocab(corpus_file=corpus.tokens)
    path, sample = LABELS / f"{corpus.name}.tsv", sample_of(model)
    labels = {row[0]: row[1] for row in read_rows(path)} if path.exists() else {}
    if missing := [term for term in sample if term not in labels]:
        raise SystemExit(f"Add these to {path}, each with a tab and 1 or 0:\n" + "\n".join(missing))
    real = np.mean([labels[term] == "1" for term in sample])
    sizes = len(model.wv), len(model._state.statistics.terms.terms)
    section.table(
        ["corpus", "words", "terms", "sampled", "real names or terms (model-labelled)"],
        [[corpus.name, *(f"{size:,}" for size in sizes), len(sample), f"{real:.1%}"]],
    )


def timing(section: Section, corpus: Prepared, arguments: argparse.Namespace) -> None:
    times: dict[str | None, list[tuple[float, float]]] = {None: [], "auto": []}
    for _ in range(arguments.rounds):
        for terms, runs in times.items():
            wall, cpu = time.perf_counter(), time.process_time()
            _model(corpus, corpus_file=corpus.tokens, terms=terms)
            runs.append((time.perf_counter() - wall, time.process_time() - cpu))
    rows = []
    for clock, label in enumerate(("seconds", "CPU seconds")):
        without, with_terms = (median(run[clock] for run in runs) for runs in times.values())
        rows.append([label, f"{without:.1f}", f"{with_terms:.1f}", f"{with_terms / without:.2f}"])
    section.table([corpus.name, "terms=None", 'terms="auto"', "ratio"], rows)
    section.text(f"Medians of {arguments.rounds}, with workers={corpus.workers}.")


_PARTS = {
    "meaning": meaning,
    "abbreviations": abbreviations,
    "precision": precision,
    "time": timing,
}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=list(_PARTS))
    corpora.add_arguments(parser)
    parser.add_argument("--tokenized", action="store_true", help="use the one corpus file as it is")
    parser.add_argument("--sets", type=Path, help="the folder of the three sets, for meaning")
    parser.add_argument("--no-peer", action="store_true", help="skip-gram takes over half an hour")
    parser.add_argument("--abbreviations", type=Path, help="a long form, a tab and its initials")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args(argv)
    needed = {"meaning": "sets", "abbreviations": "abbreviations"}.get(arguments.part)
    if needed and not getattr(arguments, needed):
        parser.error(f"{arguments.part} needs --{needed}")
    if arguments.tokenized:
        tokens = Path(arguments.corpus[0])
        corpus = Prepared(arguments.name, tokens, arguments.min_count, arguments.workers)
    else:
        corpus = corpora.prepare(arguments)
    section = Section(arguments.out, f"terms-{arguments.part}-{corpus.name}")
    _PARTS[arguments.part](section, corpus, arguments)
    section.write()


if __name__ == "__main__":
    main()
