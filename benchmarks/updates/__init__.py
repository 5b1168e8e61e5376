"""What an update costs, and how far it moves the vectors that a model has."""

from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench, Job, Table, sets
from sumparts import RawText, SumModel, evaluation


def _update(job: Job, model_file: Path, more: Path, pairs: Path, workers: int) -> dict[str, float]:
    """The new text is the first hundredth of `more`."""
    model, lines = SumModel.load(model_file), sets.lines(more)
    model.workers, before = workers, model.wv.get_normed_vectors()
    (new := job.folder / "new.txt").write_text("\n".join(lines[: len(lines) // 100 + 1]), "utf-8")
    with job.timed():
        model.train(RawText(new))
    cosines = (before * model.wv.get_normed_vectors()[: len(before)]).sum(axis=1)
    return {
        "cosine": float(np.mean(cosines)),
        "MEN": evaluation.word_similarity(model, pairs).value,
    }


def one_day(bench: Bench) -> Table:
    first, pairs = bench.ours(bench.training("wiki-small", raw=True)), bench.data("eval/men.txt")
    model_file, more = first.folder / "model", bench.data("wiki/part-01.txt.xz")
    update = bench.ours(
        partial(_update, model_file=model_file, more=more, pairs=pairs, workers=bench.workers)
    )
    at_first = evaluation.word_similarity(SumModel.load(model_file), pairs).value
    rows = {
        "the first training": {"seconds": f"{first.seconds:.1f}", "MEN": f"{at_first:.3f}"},
        "an update with 1% more text": {
            "seconds": f"{update.seconds:.1f}",
            "MEN": f"{update.figures['MEN']:.3f}",
            "old words' mean cosine to their first vectors": f"{update.figures['cosine']:.3f}",
        },
    }
    return Table(rows, "wiki-small")


TABLES = {"one-day": one_day}
