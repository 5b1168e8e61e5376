"""The same defaults on very little text, beside Word2Vec: the Lee corpus, and a corpus's start.

python -m benchmarks.small_corpora [--corpus TEXT...] [--sets FOLDER]
"""

import argparse
from dataclasses import replace
from pathlib import Path

from gensim.test.utils import datapath

from benchmarks import corpora
from benchmarks.report import Section
from benchmarks.run import SYSTEMS, results_of
from benchmarks.tables import formatted

# Word2Vec's five epochs are too few for so little text.
_SYSTEMS = {label: SYSTEMS[label] for label in ("sumparts tuned", "skip-gram", "CBOW")} | {
    "skip-gram, 15 epochs": ("skip-gram", {"epochs": 15})
}
_COLUMNS = ["WS-353", "MEN", "SimLex-999", "all", "BiRD", "STS SIF", "R@1", "R@1 centred"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--sets", type=Path, help="a folder (default: gensim's sets)")
    arguments = parser.parse_args(argv)
    whole = corpora.prepare(arguments)
    start = replace(
        whole, name=f"{whole.name}-1M", tokens=whole.cache / f"{whole.name}-1M.txt", min_count=5
    )
    with (
        open(whole.tokens, encoding="utf-8") as lines,
        open(start.tokens, "w", encoding="utf-8") as out,
    ):
        tokens = 0
        for line in lines:
            out.write(line)
            if (tokens := tokens + line.count(" ") + 1) >= 1_000_000:
                break
    lee = {"corpus": [datapath("lee_background.cor")], "name": "Lee", "min_count": 5}
    rows = []
    for corpus in (corpora.prepare(argparse.Namespace(**vars(arguments) | lee)), start):
        for label, result in results_of(corpus, _SYSTEMS, arguments.sets, classify=False).items():
            scores = (formatted(name, result.value(name)) for name in _COLUMNS)
            rows.append([corpus.name, label, *scores, f"{result.mean('seconds'):.1f}"])
    names = ["analogies" if name == "all" else name for name in _COLUMNS]
    Section(arguments.out, "small-corpora").table(["", "", *names, "seconds"], rows).write()


if __name__ == "__main__":
    main()
