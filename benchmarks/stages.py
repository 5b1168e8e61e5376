"""One run's time, stage by stage, beside the least that the machine would allow."""

import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import mock

import numpy as np

from benchmarks.corpora import Prepared
from benchmarks.measure import best_time
from benchmarks.report import Section
from sumparts import SumModel
from sumparts.counts import counters, statistics
from sumparts.learning.matrix import Matrix
from sumparts.learning.training import Trainer
from sumparts.phrases import finders
from sumparts.pipeline import counting, training
from sumparts.pipeline.spelling import SpellingStep
from sumparts.recipes import RECIPES
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool

_STAGES: dict[str, list[tuple[Any, str]]] = {
    "reading": [(counters, "read_text")],
    "counting": [(counters, "count_text")],
    "phrases": [(finders, "find_chunks"), (statistics, "add_phrases")],
    "building the matrix": [(Matrix, "__init__")],
    "sparse products": [(Matrix, "matmul"), (Matrix, "transposed_matmul")],
    "dense work in training": [(Trainer, "step")],
    "spelling": [(SpellingStep, "blend")],
    "terms": [(counting, "count_terms"), (training, "encode_terms")],
}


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
        def run(*arguments: Any, **named: Any) -> Any:
            began, inner = time.perf_counter(), sum(seconds.values())
            result = function(*arguments, **named)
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
    dense = 2 * 100 * recipe.optimiser.epochs * recipe.optimiser.steps_per_epoch * scores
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
    rows += [
        [stage, f"{seconds[stage]:.2f}", "", ""] for stage in ("spelling", "terms", "the rest")
    ]
    section.table(["stage", "seconds", "least possible", "limited by"], rows)
    rate = work["product flops"] / seconds["sparse products"]
    section.text(
        f"The matrix has {work['entries'] / 1e6:.0f}M entries. "
        f"The sparse products run at {rate / 1e9:.0f} GFLOP/s, "
        f"{rate / flops:.0%} of a dense product's {flops / 1e9:.0f}; "
        f"memory moves {bandwidth / 1e9:.0f} GB/s."
    )
