"""What an update costs, how far it moves the vectors, and how soon a model follows a change."""

import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.harness import Bench, Job, Table, sets
from sumparts import SumModel, evaluation

_DAYS = 10
_SWAPPED = "music war church game water film river king school ship species government"


def _ten_days(job: Job, tokens: Path, pairs: Path, **settings: Any) -> dict[str, float]:
    """The first training has the first 90% of the lines, and each day the next 1%."""
    lines, files = sets.lines(tokens), [job.folder / f"{day}.txt" for day in range(_DAYS + 1)]
    ends = [len(lines) * share // 100 for share in (0, *range(100 - _DAYS, 101))]
    for file, start, stop in zip(files, ends, ends[1:], strict=False):
        file.write_text("\n".join(lines[start:stop]), "utf-8")
    del lines
    with job.timed():
        model = SumModel(corpus_file=files[0], **settings)
    before, seconds = model.wv.get_normed_vectors(), []
    for file in files[1:]:
        began = time.perf_counter()
        model.train(corpus_file=file)
        seconds.append(time.perf_counter() - began)
    for file in files:
        file.unlink()
    cosines = (before * model.wv.get_normed_vectors()[: len(before)]).sum(axis=1)
    return {
        "median": float(np.median(seconds)),
        "slowest": max(seconds),
        "cosine": float(np.mean(cosines)),
        "MEN": evaluation.word_similarity(model, pairs).value,
    }


def ten_days(bench: Bench) -> Table:
    rows, pairs = {}, bench.data("eval/men.txt")
    for name in bench.size(["wiki-small", "wiki-large"], ["wiki-small"]):
        corpus = bench.corpus(name)
        settings: dict[str, Any] = {"min_count": corpus.min_count, "workers": bench.workers}
        run = bench.ours(partial(_ten_days, tokens=corpus.tokens, pairs=pairs, **settings))
        at_once = evaluation.word_similarity(bench.model(name), pairs).value
        rows[name] = {
            "first training, seconds": f"{run.seconds:.1f}",
            "an update, seconds: median": f"{run.figures['median']:.2f}",
            "slowest": f"{run.figures['slowest']:.2f}",
            "cosine to the first vectors": f"{run.figures['cosine']:.3f}",
            "MEN": f"{run.figures['MEN']:.3f}",
            "MEN, trained at once": f"{at_once:.3f}",
        }
    return Table(rows, "corpus")


def _follow(job: Job, tokens: Path, forget: float, words: str, **settings: Any) -> dict[str, float]:
    """Each day has a 400th of the lines. After ten days, each two of `words` change places."""
    lines, keys = sets.lines(tokens), words.split()
    swap = {word: keys[place ^ 1] for place, word in enumerate(keys)}
    first = [line.split() for day in range(_DAYS) for line in lines[day::400]]
    with job.timed():
        model = SumModel(first, min_count=2, **settings)
    near = {w: [key for key, _ in model.wv.most_similar(w) if key not in swap] for w in swap}
    for day in range(1, 2 * _DAYS + 1):
        text = [[swap.get(w, w) for w in line.split()] for line in lines[_DAYS + day :: 400]]
        model.train(text, forget=forget)
        alike = model.wv.n_similarity
        followed = sum(alike([w], near[swap[w]]) > alike([w], near[w]) for w in swap)
        if 2 * followed >= len(swap):
            return {"day": day}
    return {"day": np.inf}


def swap(bench: Bench) -> Table:
    rows, tokens = {}, bench.corpus("wiki-small").tokens
    for forget in bench.size((0.0, 0.1, 0.2), (0.5,)):
        # On day n the old text weighs 10 kⁿ, and the new 1 + k + ... + kⁿ⁻¹.
        level = np.log(1 + _DAYS * forget) / -np.log(1 - forget) if forget else _DAYS
        cells = {"days until the new text weighs as much as the old": f"{level:.1f}"}
        work = partial(_follow, tokens=tokens, forget=forget, words=bench.size(_SWAPPED, "the to"))
        kinds = {"until half of the words have followed": "auto", "with subwords=False": False}
        for title, subwords in kinds.items():
            day = bench.ours(partial(work, subwords=subwords, workers=bench.workers)).figures["day"]
            cells[title] = f"{day:.0f}" if day < np.inf else "over 20"
        rows[f"forget={forget}"] = cells
    return Table(rows, "")


TABLES = {"ten-days": ten_days, "swap": swap}
