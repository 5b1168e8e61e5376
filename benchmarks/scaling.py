"""Scale and faults: a memory limit, Dask, kills at random moments, and synthetic text.

python -m benchmarks.scaling {memory,dask,shards,kills,synthetic} [--corpus TEXT...]
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import psutil

from benchmarks import corpora
from benchmarks.cluster import Traffic, local_cluster, served_in_parts
from benchmarks.corpora import Prepared
from benchmarks.measure import Job, Run, measure
from benchmarks.report import Section
from sumparts import RawText, SumModel
from sumparts.counts.dask_counter import DaskCounter

Rows = Iterator[list[Any]]

PAPER_WORDS = 191_268


def _plain_run(corpus: Prepared) -> Run:
    return measure(corpus.job("tuned"), corpus.cache)


def _same(corpus: Prepared, vectors: Any) -> str:
    return "yes" if np.array_equal(_plain_run(corpus).vectors().vectors, vectors.vectors) else "NO"


def memory(corpus: Prepared, arguments: argparse.Namespace) -> Rows:
    yield [f"{corpus.name}, memory_limit", "seconds", "peak MB", "identical vectors"]
    limited = measure(corpus.job("tuned", options={"memory_limit": arguments.limit}), corpus.cache)
    for label, run in (("none", _plain_run(corpus)), (arguments.limit, limited)):
        same = _same(corpus, run.vectors()) if run is limited else ""
        yield [label, f"{run.seconds:.1f}", f"{run.peak_bytes / 1e6:.0f}", same]


def dask(corpus: Prepared, arguments: argparse.Namespace) -> Rows:
    from distributed import Client, LocalCluster

    yield [
        f"{corpus.name}, Dask workers",
        "seconds to read and count",
        "times as fast",
        "identical vectors",
    ]
    seconds: list[float] = []
    for workers, killed in ((1, False), (2, False), (2, True)):
        options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
            client.run(exec, "import sumparts")
            model = SumModel(min_count=corpus.min_count, workers=corpus.workers, executor=client)
            if killed:
                victim = psutil.Process(next(iter(client.run(os.getpid).values())))
                threading.Timer(seconds[-1] / 2, victim.kill).start()
            began = time.perf_counter()
            model.build_vocab(corpus_file=corpus.tokens)
            seconds.append(time.perf_counter() - began)
        model.train()
        label = f"{workers}, one of them killed half way" if killed else workers
        yield [
            label,
            f"{seconds[-1]:.1f}",
            f"{seconds[0] / seconds[-1]:.2f}",
            _same(corpus, model.wv),
        ]


def shards(corpus: Prepared, arguments: argparse.Namespace) -> Rows:
    """Each shard is a URL. The scheduler has a process of its own, as it would in a cluster."""
    from distributed import Client

    yield [
        f"{corpus.name}, shards",
        "CPU seconds of your process",
        "MB that it receives",
        "MB that it sends",
        "seconds in all",
        "identical counts",
    ]
    local = SumModel(min_count=corpus.min_count, workers=corpus.workers)
    local.build_vocab(corpus_file=corpus.tokens)
    with local_cluster(corpus.workers) as address, Client(address) as client:
        client.run(exec, "import sumparts")
        cases = [(number, False) for number in arguments.shards] + [(max(arguments.shards), True)]
        for number, is_apart in cases:
            apart = mock.patch.object(DaskCounter, "_join_small_shards")
            with (
                served_in_parts(corpus.tokens, number) as urls,
                apart if is_apart else nullcontext(),
                Traffic() as traffic,
            ):
                model = SumModel(min_count=corpus.min_count, workers=1, executor=client)
                began, began_cpu = time.perf_counter(), time.process_time()
                model.build_vocab(RawText(urls, tokenizer="whitespace", lowercase=False))
                seconds, cpu = time.perf_counter() - began, time.process_time() - began_cpu
            figures = cpu, traffic.received / 1e6, traffic.sent / 1e6, seconds
            same = all(map(np.array_equal, _counted(model), _counted(local)))
            label = f"{number}, kept apart" if is_apart else number
            yield [label, *(f"{figure:.1f}" for figure in figures), "yes" if same else "NO"]


def _counted(model: SumModel) -> Iterator[np.ndarray]:
    counted = model._state.statistics
    yield from (counted.phrases.ids.values, counted.phrases.counts, counted.terms.counts)
    for block in (counted.count_blocks or []) + counted.terms.count_blocks:
        yield from block.read()


def kills(corpus: Prepared, arguments: argparse.Namespace) -> Rows:
    """Each run is killed and resumed until it gets through, and then a new one begins."""
    moments, killed, verdicts = random.Random(0), 0, []
    duration = _plain_run(corpus).seconds + 2  # with Python's start
    while killed < arguments.kills:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "sumparts", "train", str(corpus.tokens), "--tokenized"]
            command += ["--min-count", str(corpus.min_count), "--workers", str(corpus.workers)]
            command += ["--checkpoint", f"{folder}/run", "-o", f"{folder}/model", "--no-trainable"]
            while True:
                try:
                    moment = (
                        moments.uniform(0.1, 0.8) * duration if killed < arguments.kills else None
                    )
                    subprocess.run(command, timeout=moment, check=True, capture_output=True)
                    break
                except subprocess.TimeoutExpired:  # which sends SIGKILL
                    killed += 1
            verdicts.append(_same(corpus, SumModel.load(f"{folder}/model").wv))
    yield ["corpus", "times killed", "runs", "runs that ended with identical vectors"]
    yield [corpus.name, killed, len(verdicts), verdicts.count("yes")]


def synthetic(corpus: Prepared, arguments: argparse.Namespace) -> Rows:
    """The text comes through a pipe, so the time includes making it on the same cores."""
    yield ["synthetic tokens", "words", "phrases", "counts", "matrix entries", "seconds", "peak MB"]
    for tokens, phrase_min_count in zip(arguments.tokens, arguments.phrase_min_counts, strict=True):
        pipe = corpus.cache / f"{corpus.name}-synthetic-{tokens:.0f}"
        pipe.unlink(missing_ok=True)
        os.mkfifo(pipe)
        script = 'exec "$0" -m benchmarks.synthetic "$1" "$2" > "$3"'
        command = ["sh", "-c", script, sys.executable, str(corpus.tokens), str(tokens), str(pipe)]
        options = {
            "max_final_vocab": PAPER_WORDS,
            "phrase_min_count": phrase_min_count,
            "memory_limit": "12GB",
        }
        with subprocess.Popen(command, cwd=Path(__file__).parent.parent) as writer:
            try:
                run = measure(
                    Job("tuned", str(pipe), 2, workers=corpus.workers, options=options),
                    corpus.cache,
                )
            finally:
                writer.kill()
                pipe.unlink()
        sizes = (
            f"{run.details[name]:,}" for name in ("tokens", "words", "phrases", "counts", "entries")
        )
        yield [*sizes, f"{run.seconds:.0f}", f"{run.peak_bytes / 1e6:.0f}"]


def main(argv: list[str] | None = None) -> None:
    experiments = {each.__name__: each for each in (memory, dask, shards, kills, synthetic)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", choices=experiments)
    corpora.add_arguments(parser)
    parser.add_argument("--limit", default="700MB")
    parser.add_argument("--shards", type=int, nargs="+", default=[1, 2, 200])
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--tokens", type=float, nargs="+", default=[160e6, 1600e6])
    parser.add_argument("--phrase-min-counts", type=int, nargs="+", default=[2, 12])
    arguments = parser.parse_args(argv)
    header, *rows = experiments[arguments.experiment](corpora.prepare(arguments), arguments)
    Section(arguments.out, f"scaling-{arguments.experiment}").table(header, rows).write()


if __name__ == "__main__":
    main()
