"""The speed figures: beside gensim, by threads and kind of input, and stage by stage.

python -m benchmarks.speed [--corpus TEXT...]
"""

import argparse
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import Prepared
from benchmarks.measure import Run, best_time, measure
from benchmarks.report import Section, as_text
from sumparts import RawText, SumModel, _fast
from sumparts.counts import counters, statistics
from sumparts.learning.matrix import Matrix
from sumparts.learning.training import Trainer
from sumparts.phrases import finders
from sumparts.recipes import RECIPES
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool
from sumparts.runtime.saving import replacing

_STAGES: dict[str, list[tuple[Any, str]]] = {
    "reading": [(counters, "read_text")],
    "counting": [(counters, "count_text")],
    "phrases": [(finders, "find_chunks"), (statistics, "add_phrases")],
    "building the matrix": [(Matrix, "__init__")],
    "sparse products": [(Matrix, "matmul"), (Matrix, "transposed_matmul")],
    "dense work in training": [(Trainer, "step"), (Trainer, "validation_recall")],
}
_AVX2_ENVIRONMENT = {"SUMPARTS_ISA": "avx2", "OPENBLAS_CORETYPE": "Haswell"}


def machine_limits(workers: int) -> tuple[float, float]:
    """Bytes moved, and sgemm's operations, in a second on `workers` threads."""
    buffers = [(np.ones(1 << 27, np.uint8), np.ones(1 << 27, np.uint8)) for _ in range(workers)]
    square = np.ones((1500, 1500), np.float32)
    with Pool(workers) as pool, serial_blas():
        copying = best_time(lambda: pool.run(lambda pair: np.copyto(*pair), buffers))
        multiplying = best_time(lambda: pool.run(lambda _: square @ square, range(workers)))
    return workers * 2**28 / copying, workers * 2 * 1500**3 / multiplying


def stage_times(corpus: Prepared) -> tuple[dict[str, float], dict[str, float]]:
    """Each stage's own seconds, without those of the stages that it calls, and the work done."""
    seconds: defaultdict[str, float] = defaultdict(float)
    work = {"entries": 0.0, "product flops": 0.0}

    def timed(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any) -> Any:
            began, inner = time.perf_counter(), sum(seconds.values())
            result = function(*arguments)
            seconds[stage] += time.perf_counter() - began - (sum(seconds.values()) - inner)
            if stage == "sparse products":
                work["entries"] = arguments[0].entries
                # Narrow products only add up rows, so they are charged time and no operations.
                work["product flops"] += 2 * work["entries"] * 100 * (result.shape[1] >= 100)
            return result

        return run

    with ExitStack() as stack:
        for stage, places in _STAGES.items():
            for owner, name in places:
                stack.enter_context(
                    mock.patch.object(owner, name, timed(stage, getattr(owner, name)))
                )
        timed(
            "the rest",
            lambda: SumModel(
                corpus_file=corpus.tokens,
                min_count=corpus.min_count,
                workers=corpus.workers,
                progress=False,
            ),
        )()
    return seconds, work


def stage_table(section: Section, corpus: Prepared) -> None:
    bandwidth, flops = machine_limits(corpus.workers)
    seconds, work = stage_times(corpus)
    recipe, tokens = RECIPES["tuned"], corpus.word_counts.total()
    words = sum(count >= corpus.min_count for count in corpus.word_counts.values())
    scores = (
        3 * words * recipe.reconstruction.decoder_samples
        + recipe.ranking.phrases_per_step * recipe.ranking.phrase_negatives
    )
    dense = (
        2
        * 100
        * recipe.optimiser.epochs
        * (recipe.optimiser.steps_per_epoch * scores + 1_000 * words)
    )
    limits = {
        "reading": ((corpus.tokens.stat().st_size + 4 * tokens) / bandwidth, "memory"),
        "counting": ((2 * recipe.counting.window + 5) * 4 * tokens / bandwidth, "memory"),
        "phrases": (8 * tokens / bandwidth, "memory"),
        "building the matrix": (12 * work["entries"] / bandwidth, "memory"),
        "sparse products": (work["product flops"] / flops, "arithmetic"),
        "dense work in training": (dense / flops, "arithmetic"),
    }
    rows = [
        [stage, f"{seconds[stage]:.2f}", f"{least:.3f}", kind]
        for stage, (least, kind) in limits.items()
    ]
    section.table(
        ["stage", "seconds", "least possible", "limited by"],
        [*rows, ["the rest", f"{seconds['the rest']:.2f}", "", ""]],
    )
    rate = work["product flops"] / seconds["sparse products"]
    section.text(
        f"The matrix has {work['entries'] / 1e6:.0f}M entries. "
        f"The sparse products run at {rate / 1e9:.0f} GFLOP/s, "
        f"{rate / flops:.0%} of a dense product's {flops / 1e9:.0f}; "
        f"memory moves {bandwidth / 1e9:.0f} GB/s."
    )


def uncompressed(corpus: Prepared, sources: list[str]) -> str:
    path = corpus.cache / f"{corpus.name}.raw.txt"
    if not path.exists():
        with replacing(path) as draft, Path(draft).open("wb") as file:
            for source in RawText(sources).files():
                file.writelines([*source.chunks(), b"\n"])
    return str(path)


def timed_rounds(corpus: Prepared, sources: list[str] | None, rounds: int) -> dict[str, list[Run]]:
    """Each case's runs. The cases take turns, so that a slow spell of the machine falls on all."""
    cases: dict[str, dict[str, Any]] = {"tokenised file": {}, "one thread": {"workers": 1}}
    if sources:
        cases["raw text"] = {"options": {"form": "raw"}, "tokens": uncompressed(corpus, sources)}
    cases["a Python list (memory includes it)"] = {"options": {"form": "list"}}
    if "avx512" in _fast.instruction_sets():
        cases["AVX2 kernels and BLAS"] = {"environment": _AVX2_ENVIRONMENT}
    cases["300 dimensions"] = {"vector_size": 300}

    def run(environment: dict[str, str] | None = None, **settings: Any) -> Run:
        return measure(corpus.job("tuned", **settings), corpus.cache, environment)

    runs = defaultdict(list)
    for seed in range(1, rounds + 1):
        for label, settings in cases.items():
            runs[label].append(run(seed=seed, **settings))
    return runs


def case_table(section: Section, corpus: Prepared, runs: dict[str, list[Run]]) -> None:
    peers = [measure(corpus.job(system), corpus.cache).seconds for system in ("skip-gram", "cbow")]
    first = np.median([run.seconds for run in runs["tokenised file"]])
    rows = []
    for label, own in runs.items():
        least, middle, most = np.percentile([run.seconds for run in own], [0, 50, 100])
        # gensim ran only at 100 dimensions, on all the threads.
        comparable = label not in ("one thread", "300 dimensions")
        rows.append(
            [
                label,
                f"{middle:.1f}",
                f"{least:.1f} to {most:.1f}",
                f"{middle / first:.2f}",
                *(f"{peer / middle:.1f}" if comparable else "" for peer in peers),
                f"{max(run.peak_bytes for run in own) / 1e6:.0f}",
            ]
        )
    section.table(
        [
            "sumparts",
            f"seconds, median of {len(runs['tokenised file'])}",
            "range",
            "relative to the first row",
            "times as fast as skip-gram",
            "as CBOW",
            "peak MB",
        ],
        rows,
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--rounds", type=int, default=5, help="runs of each case")
    arguments = parser.parse_args(argv)
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    corpus = corpora.prepare(arguments)
    section = Section(arguments.out, f"speed-{corpus.name}").text(f"### {as_text(corpus.name)}")
    case_table(section, corpus, timed_rounds(corpus, arguments.corpus, arguments.rounds))
    stage_table(section, corpus)
    section.write()


if __name__ == "__main__":
    main()
