"""Train every system on a corpus, score it, and write the tables and figures.

python -m benchmarks.run [--corpus TEXT...] [--sets FOLDER] [--skip SYSTEM...]
"""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from joblib import Parallel, delayed

from benchmarks import corpora, figures, tables
from benchmarks.corpora import Prepared
from benchmarks.measure import measure
from benchmarks.scoring import Result, score
from sumparts.recipes import RECIPES

# By label: the system, and its options.
SYSTEMS: dict[str, tuple[str, dict[str, Any]]] = {
    "sumparts tuned": ("tuned", {}),
    "tuned, warm start": ("tuned", {"epochs": 0}),
    "sumparts paper": ("paper", {}),
    "paper, warm start": ("paper", {"epochs": 0}),
    "skip-gram": ("skip-gram", {}),
    "skip-gram, sample 1e-4": ("skip-gram-subsampled", {"sample": 1e-4}),
    "CBOW": ("cbow", {}),
    "FastText": ("fasttext", {}),
    "glove-python": ("glove", {}),
    "Hellinger SVD, U·S": ("hellinger-us", {}),
    "Hellinger SVD, U": ("hellinger-u", {}),
    "SVD of raw counts": ("counts", {}),
    "COALS": ("coals", {}),
}


def results_of(
    corpus: Prepared,
    systems: dict[str, tuple[str, dict[str, Any]]],
    sets: Path | None,
    seeds: int = 1,
    vector_size: int = 100,
    classify: bool = True,
) -> dict[str, Result]:
    """Train one at a time, with the machine to itself, and then score several at once."""
    runs = {}
    for label, (system, options) in systems.items():
        if system in RECIPES:
            options = {**options, "holdout": str(corpus.test_phrases)}
        own_seeds = range(1, (seeds if label == "sumparts tuned" else 1) + 1)
        jobs = (
            corpus.job(system, seed=s, vector_size=vector_size, options=options) for s in own_seeds
        )
        runs[label] = [measure(job, corpus.cache) for job in jobs]
    scores = iter(
        Parallel(corpus.workers)(
            delayed(score)(run, sets, corpus.test_phrases, classify)
            for own in runs.values()
            for run in own
        )
    )
    return {label: Result(own, [next(scores) for _ in own]) for label, own in runs.items()}


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    names = sorted({system for system, _ in SYSTEMS.values()})
    parser.add_argument("--sets", type=os.path.abspath, help="a folder (default: gensim's sets)")
    parser.add_argument(
        "--skip", nargs="+", default=[], choices=names, metavar="SYSTEM", help=" ".join(names)
    )
    parser.add_argument("--seeds", type=int, default=3, help="runs of the tuned recipe to average")
    parser.add_argument("--vector-size", type=int, default=100)
    arguments = parser.parse_args(argv)
    if "glove" not in arguments.skip and not find_spec("glove"):
        parser.error(
            'glove-python is missing: pass --skip glove, or pip install -e ".[benchmarks]", '
            "which brings it on x86-64 Linux with Python 3.12 or earlier"
        )
    corpus, sets = corpora.prepare(arguments), arguments.sets and Path(arguments.sets)
    systems = {label: entry for label, entry in SYSTEMS.items() if entry[0] not in arguments.skip}
    results = results_of(corpus, systems, sets, arguments.seeds, arguments.vector_size)
    pictures = figures.draw(corpus.name, results, arguments.out)
    tables.write(corpus, results, pictures, arguments.out)


if __name__ == "__main__":
    main()
