"""The speed of a whole run: beside an earlier release and gensim, by threads, and by stage.

python -m benchmarks.speed [--corpus TEXT...] [--release FOLDER] [--sets FOLDER]
"""

import argparse
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from benchmarks import corpora, scoring, stages
from benchmarks.corpora import Prepared
from benchmarks.measure import Run, measure
from benchmarks.report import Section, as_text
from benchmarks.tables import formatted
from sumparts import _fast

_DEFAULTS = "the defaults"
_CASES: dict[str, dict[str, Any]] = {_DEFAULTS: {}, "300 dimensions": {"vector_size": 300}}
_AVX2 = {"SUMPARTS_ISA": "avx2", "OPENBLAS_CORETYPE": "Haswell"}
_SCORES = [scoring.SIMILARITY, "MEN", "syntactic", "semantic", "BiRD", "STS SIF", "R@1"]

Runs = dict[tuple[str, Path | None], list[Run]]  # by case and release


def timed_rounds(corpus: Prepared, release: Path | None, rounds: list[int]) -> Runs:
    """The cases take turns, so that a slow spell of the machine falls on all."""
    runs: Runs = defaultdict(list)
    options = {"holdout": str(corpus.test_phrases)}
    for seed in range(1, max(rounds) + 1):
        for (label, settings), own_rounds in zip(_CASES.items(), rounds, strict=True):
            for checkout in dict.fromkeys([release, None]) if seed <= own_rounds else ():
                job = corpus.job("tuned", seed=seed, options=options, **settings)
                runs[label, checkout].append(measure(job, corpus.cache, release=checkout))
    return runs


def _median(runs: list[Run]) -> float:
    return float(np.median([run.seconds for run in runs]))


def _figures(runs: list[Run]) -> list[str]:
    seconds = [run.seconds for run in runs]
    peak = np.median([run.peak_bytes for run in runs]) / 1e6
    return [f"{_median(runs):.1f} ({min(seconds):.1f} to {max(seconds):.1f})", f"{peak:.0f}"]


def case_table(section: Section, runs: Runs, release: Path | None) -> None:
    header, rows = ["", "runs", "median seconds (range)", "peak MB"], []
    if release:
        header += ["the release's seconds", "its peak MB", "share of its time"]
    for label in _CASES:
        own = runs[label, None]
        rows.append([label, len(own), *_figures(own)])
        if release:
            old = runs[label, release]
            rows[-1] += [*_figures(old), f"{_median(own) / _median(old):.2f}"]
    section.table(header, rows)


def variation_table(section: Section, corpus: Prepared, usual: float) -> None:
    """One run of each other way to train."""

    def run(environment: dict[str, str] | None = None, **settings: Any) -> Run:
        return measure(corpus.job("tuned", **settings), corpus.cache, environment)

    with ThreadPoolExecutor(corpus.workers) as starter:
        apart = list(starter.map(lambda n: run(workers=1, seed=n), range(corpus.workers)))
    runs = {
        f"one thread, process {n} of {len(apart)} at once": one for n, one in enumerate(apart, 1)
    }
    if "avx512" in _fast.instruction_sets():
        runs["AVX2 kernels and BLAS"] = run(_AVX2)
    rows = [
        [label, f"{one.seconds:.1f}", f"{one.seconds / usual:.2f}", f"{one.peak_bytes / 1e6:.0f}"]
        for label, one in runs.items()
    ]
    section.table(["one run with", "seconds", "beside the defaults", "peak MB"], rows)
    section.text(
        f"{corpus.workers} threads get {_median(apart) / corpus.workers / usual:.0%} of the "
        f"speed that {corpus.workers} separate runs on one thread get together."
    )


def skip_gram_line(section: Section, corpus: Prepared, usual: float, epochs: int) -> None:
    job = corpus.job("skip-gram", options={"epochs": epochs})
    seconds = measure(job, corpus.cache).seconds
    section.text(
        f"gensim's skip-gram takes {seconds:.0f} s with epochs={epochs}, so its default of five "
        f"takes about {seconds * 5 / epochs / usual:.0f} times as long as sumparts."
    )


def score_table(
    section: Section, corpus: Prepared, runs: Runs, release: Path | None, sets: Path | None
) -> None:
    rows, score = [], delayed(scoring.score)
    for checkout in dict.fromkeys([None, release]):
        own = runs[_DEFAULTS, checkout]
        scores = Parallel(corpus.workers)(
            score(run, sets, corpus.test_phrases, False) for run in own
        )
        means = (formatted(name, scoring.Result(own, scores).value(name)) for name in _SCORES)
        rows.append(["the release" if checkout else _DEFAULTS, *means])
    section.table(["mean score of those runs", *_SCORES], rows)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--release", type=os.path.abspath, help="a checkout, compiled in place")
    parser.add_argument("--sets", type=os.path.abspath, help="a folder (default: gensim's sets)")
    parser.add_argument(
        "--rounds", type=int, nargs=2, default=[5, 5], help="runs at 100 and at 300 dimensions"
    )
    parser.add_argument("--skip-gram-epochs", type=int, default=5, help="0 leaves gensim out")
    arguments = parser.parse_args(argv)
    if min(arguments.rounds) < 1:
        parser.error("--rounds must be at least 1")
    corpus, release = corpora.prepare(arguments), arguments.release and Path(arguments.release)
    section = Section(arguments.out, f"speed-{corpus.name}").text(f"## {as_text(corpus.name)}")
    runs = timed_rounds(corpus, release, arguments.rounds)
    usual = _median(runs[_DEFAULTS, None])
    case_table(section, runs, release)
    if arguments.skip_gram_epochs:
        skip_gram_line(section, corpus, usual, arguments.skip_gram_epochs)
    score_table(section, corpus, runs, release, arguments.sets and Path(arguments.sets))
    variation_table(section, corpus, usual)
    stages.stage_table(section, corpus)
    section.write()


if __name__ == "__main__":
    main()
