"""The chunker's F1 on lower-cased CoNLL-2000, and its speed from token ids.

python -m benchmarks.chunking CONLL_FILE
"""

import argparse
import time
from itertools import groupby
from pathlib import Path

import numpy as np

from benchmarks.report import Section, add_out_argument
from sumparts import chunk
from sumparts.counts.counters import LocalCounter
from sumparts.phrases.finders import find_chunks
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus

Chunk = tuple[int, int, str]


def gold_chunks(labels: list[str]) -> set[Chunk]:
    starts = [i for i, label in enumerate(labels) if not label.startswith("I-")]
    spans = zip(starts, [*starts[1:], len(labels)], strict=True)
    return {(start, stop, labels[start][2:]) for start, stop in spans}


def f1_scores(sentences: list[list[list[str]]]) -> dict[str, float]:
    found, gold = set(), set()
    for number, rows in enumerate(sentences):
        found |= {(number, *own) for own in chunk([row[0].lower() for row in rows])}
        gold |= {(number, *own) for own in gold_chunks([row[2] for row in rows])}

    def count(chunks: set[tuple[int, int, int, str]], kind: str) -> int:
        return sum(own[3] == kind for own in chunks)

    return {
        k: 2 * count(found & gold, k) / (count(found, k) + count(gold, k)) for k in ("NP", "VP")
    }


def tokens_per_second(sentences: list[list[str]]) -> float:
    """On one thread, with tagging the words and counting the chunks."""
    pool, budget = Pool(), MemoryBudget()
    text = LocalCounter(Corpus.of(sentences * 200), pool, budget).text
    ids = np.append(np.arange(len(text.words)), -1).astype(np.int32)
    began = time.perf_counter()
    find_chunks(text, ids, pool, budget)
    return text.tokens / (time.perf_counter() - began)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conll", type=Path)
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    rows = map(str.split, arguments.conll.read_text("utf-8").splitlines())
    sentences = [list(group) for filled, group in groupby(rows, bool) if filled]
    scores = f1_scores(sentences)
    speed = tokens_per_second([[row[0].lower() for row in own] for own in sentences])
    Section(arguments.out, "chunking").table(
        ["NP F1", "VP F1", "tokens a second, one thread"],
        [[f"{scores['NP']:.3f}", f"{scores['VP']:.3f}", f"{speed / 1e6:.0f}M"]],
    ).write()


if __name__ == "__main__":
    main()
