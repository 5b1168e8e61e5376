"""What should feel instant: starting up, searching, and training on very little text.

python -m benchmarks.short_calls [--corpus TEXT...]
"""

import argparse
import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import Word2Vec
from gensim.test.utils import datapath
from threadpoolctl import threadpool_limits

from benchmarks import corpora
from benchmarks.report import Section, as_text
from sumparts import RawText, SumModel

_ROUNDS = 5
_SINGLE_QUERIES = 200
_BATCH = 4_000
_AFTER_GENSIM = (
    "import gensim, time; began = time.perf_counter(); {}; print(time.perf_counter() - began)"
)


def in_turns(*works: Callable[[], object]) -> list[float]:
    """Each one's median seconds."""
    rounds = [[timeit.timeit(work, number=1) for work in works] for _ in range(_ROUNDS)]
    return np.median(rounds, axis=0).tolist()


def seconds_after_gensim(statement: str) -> float:
    """In a new process, from when gensim has been imported."""
    command = [sys.executable, "-c", _AFTER_GENSIM.format(statement)]
    outputs = [subprocess.check_output(command) for _ in range(_ROUNDS)]
    return float(np.median([float(output.split()[-1]) for output in outputs]))


def start_up_rows(model: Path, word: str) -> list[list[str]]:
    similar = f"from sumparts.cli import main; main(['similar', {str(model)!r}, {word!r}])"
    statements = {text: text for text in ("import sumparts", "from sumparts import SumModel")}
    return [
        [f"{label}, after importing gensim", f"{1e3 * seconds_after_gensim(statement):.0f}", "", ""]
        for label, statement in (statements | {"sumparts similar": similar}).items()
    ]


def compared_rows(model: SumModel, workers: int) -> list[list[str]]:
    wv, plain = model.wv, model.wv.to_keyedvectors()
    words, batch = wv.index_to_key[:_SINGLE_QUERIES], wv.index_to_key[:_BATCH]
    queries, scores = wv.vectors[:_BATCH], np.empty((len(batch), len(wv)), np.float32)
    lee = list(RawText(datapath("lee_background.cor")))
    pairs: dict[tuple[str, str], tuple[Callable[[], object], ...]] = {
        (f"{len(words)} calls of most_similar", "gensim's, on the same vectors"): (
            lambda: [wv.most_similar(word) for word in words],
            lambda: [plain.most_similar(word) for word in words],
        ),
        (f"most_similar_many, for {len(batch):,} words", "their scores alone, by sgemm"): (
            partial(wv.most_similar_many, batch, workers=workers),
            partial(np.matmul, queries, wv.vectors.T, scores),
        ),
        ("training on the Lee corpus", "gensim's CBOW"): (
            partial(SumModel, lee, workers=workers, progress=False),
            partial(Word2Vec, lee, workers=workers, window=10),
        ),
    }
    rows = []
    with threadpool_limits(workers):
        for (label, peer), works in pairs.items():
            ours, theirs = in_turns(*works)
            rows.append([label, f"{1e3 * ours:.0f}", peer, f"{1e3 * theirs:.0f}"])
    return rows


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    corpus = corpora.prepare(arguments := parser.parse_args(argv))
    path = corpus.cache / f"{corpus.name}-{corpus.min_count}.model"
    if not path.exists():
        SumModel(corpus_file=corpus.tokens, min_count=corpus.min_count).save(path)
    model = SumModel.load(path)
    rows = start_up_rows(path, str(model.wv.index_to_key[0])) + compared_rows(model, corpus.workers)
    section = Section(arguments.out, "short-calls")
    section.text(f"The model is of {as_text(corpus.name)}. Each figure is the median of {_ROUNDS}.")
    section.table(["", "milliseconds", "beside", "its milliseconds"], rows).write()


if __name__ == "__main__":
    main()
