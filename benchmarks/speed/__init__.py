"""The time and memory of training, beside peers, and of the calls that should feel instant."""

import subprocess
import sys
import timeit
from collections.abc import Callable
from functools import partial
from statistics import median

from benchmarks.harness import Bench, Cells, Run, Table
from benchmarks.harness.bench import WORD_PEERS
from benchmarks.harness.corpora import SOURCES
from benchmarks.harness.jobs import ROOT


def _seconds(seconds: float) -> str:
    return f"{seconds:,.{2 if seconds < 1 else 1 if seconds < 100 else 0}f}"


def _costs(run: Run, usual: Run) -> Cells:
    return {
        "seconds": _seconds(run.seconds),
        "CPU seconds": _seconds(run.cpu_seconds),
        "peak MB": f"{run.peak_mb:,.0f}",
        "times as long": f"{run.seconds / usual.seconds:,.1f}",
    }


def training(bench: Bench, name: str) -> Table:
    ours = bench.in_turns({name: bench.training(name)})[name]
    rows: dict[str, Cells | None] = {"sumparts": _costs(ours, ours)}
    for peer, label in WORD_PEERS.items() if SOURCES[name].repeats == 1 else ():
        run = bench.word_peer(peer, name)
        rows[label] = _costs(run, ours) if run else None
    note = (
        f"{bench.workers} threads. Ours is the median of {bench.rounds}, and a peer's is one run."
    )
    return Table(rows, name, note)


def raw_text(bench: Bench) -> Table:
    """One run from the files as they are, with the default tokeniser, and one from tokens."""
    rows = {}
    for name in "wiki-large", "german", "chinese":
        tokens, raw = (bench.ours(bench.training(name, raw)).seconds for raw in (False, True))
        rows[name] = {"from tokens": _seconds(tokens), "from raw .xz files": _seconds(raw)}
    return Table(rows, "seconds")


def short_calls(bench: Bench) -> Table:
    path, wv = bench.model_file("wiki-large"), bench.model("wiki-large").wv
    plain, words = wv.to_keyedvectors(), wv.index_to_key[:200]
    python = partial(subprocess.check_output, cwd=ROOT)
    calls: dict[str, Callable[[], object]] = {
        "200 calls of most_similar": lambda: [wv.most_similar(word) for word in words],
        "the same, by gensim": lambda: [plain.most_similar(word) for word in words],
        "the same, by most_similar_many": lambda: wv.most_similar_many(words),
    }
    if not bench.smoke:
        similar = [sys.executable, "-m", "sumparts", "similar", path, words[-1]]
        calls["the command sumparts similar"] = partial(python, similar)
        calls["Python, only importing gensim"] = partial(
            python, [sys.executable, "-c", "import gensim"]
        )
    rounds = [{k: timeit.timeit(calls[k], number=1) for k in calls} for _ in range(bench.rounds)]
    rows = {k: {"milliseconds": f"{1e3 * median(r[k] for r in rounds):,.0f}"} for k in calls}
    return Table(rows, "wiki-large")


_CORPORA = "lee", "wiki-small", "wiki-large", "wiki-large-x10"
TABLES = {
    **{name: partial(training, name=name) for name in _CORPORA},
    "raw-text": raw_text,
    "short-calls": short_calls,
}
