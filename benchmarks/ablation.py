"""What each of the tuned recipe's changes is worth: the recipe with that one taken back.

python -m benchmarks.ablation [--corpus TEXT...] [--sets FOLDER]
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks import corpora
from benchmarks.report import Section
from benchmarks.run import results_of
from benchmarks.scoring import SIMILARITY
from benchmarks.tables import formatted

WITHOUT: dict[str, dict[str, Any]] = {
    "nothing: the tuned recipe": {},
    "the softmax decoder": {
        "decoder": "squared_error",
        "reconstruction_weight": 30,
        "learning_rate": 0.15,
    },
    "left and right neighbours": {"side_contexts": 0},
    "dividing by a context's frequency": {"context_power": 0, "least_ratio": 0},
    "the shift, and dropping small entries": {"root_shift": 0, "least_ratio": 0},
    "contexts past 10,000": {"context_size": 10_000, "contexts": "capped"},
    "weights by distance": {"window_decay": 0},
    "weights by a word's frequency": {"row_power": 0},
    "learnt lengths": {"length_rate": 1e-9},
}
_COLUMNS = [SIMILARITY, "syntactic", "semantic", "M&L", "STS SIF", "R@1"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--sets", type=Path, help="a folder (default: gensim's sets)")
    arguments = parser.parse_args(argv)
    corpus = corpora.prepare(arguments)
    systems = {label: ("tuned", {"recipe": recipe}) for label, recipe in WITHOUT.items()}
    rows = [
        [label, *(formatted(name, result.value(name)) for name in _COLUMNS)]
        for label, result in results_of(corpus, systems, arguments.sets, classify=False).items()
    ]
    Section(arguments.out, "ablation").table([f"{corpus.name} without", *_COLUMNS], rows).write()


if __name__ == "__main__":
    main()
