"""Train every system on a corpus, score it, and write the tables and figures.

python -m benchmarks.run [--corpus TEXT...] [--sets FOLDER] [--skip SYSTEM...]
"""

import argparse
import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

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


def result_of(
    corpus: Prepared,
    entry: tuple[str, dict[str, Any]],
    sets: Path | None,
    seeds: int = 1,
    vector_size: int = 100,
    classify: bool = True,
) -> Result:
    system, options = entry
    if system in RECIPES:
        options = {**options, "holdout": str(corpus.test_phrases)}
    jobs = (
        corpus.job(system, seed=seed, vector_size=vector_size, options=options)
        for seed in range(1, seeds + 1)
    )
    runs = [measure(job, corpus.cache) for job in jobs]
    return Result(runs, [score(run, sets, corpus.test_phrases, classify) for run in runs])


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
        parser.error('glove-python is missing: pip install -e ".[benchmarks]", or --skip glove')
    corpus, sets = corpora.prepare(arguments), arguments.sets and Path(arguments.sets)
    results = {
        label: result_of(
            corpus,
            SYSTEMS[label],
            sets,
            arguments.seeds if label == "sumparts tuned" else 1,
            arguments.vector_size,
        )
        for label, (system, _) in SYSTEMS.items()
        if system not in arguments.skip
    }
    pictures = figures.draw(corpus.name, results, arguments.out)
    tables.write(corpus, results, pictures, arguments.out)


if __name__ == "__main__":
    main()
