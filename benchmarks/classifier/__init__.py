"""`TextClassifier` beside fastText, TF-IDF with an SVM, and naive Bayes on characters."""

import time
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

import sumparts
from benchmarks.classifier import peers, searches, tasks
from benchmarks.harness import Bench, Job, Run, Table, made_up, sets

SETS = {
    "Ohsumed": "topics/ohsumed/{}.tsv.xz",
    "20 Newsgroups": "topics/20ng/{}.tsv.xz",
    "TREC": "topics/trec/{}.tsv.xz",
    "SST-2": "eval/sst2-{}.txt",
    "cooking": "topics/cooking/{}.txt.xz",
    "languages": "topics/languages/{}.tsv.xz",
}
FEW_LABELS, DRAWS = (10, 100), 5


def _files(bench: Bench, name: str) -> dict[str, Any]:
    return {part: bench.data(SETS[name].format(part)) for part in ("train", "test")}


def _fit_and_score(job: Job, train: Path, test: Path) -> dict[str, Any]:
    data, (texts, labels) = tasks.read(train), tasks.read(test)
    classifier = sumparts.TextClassifier(workers=1)
    with job.timed():
        classifier.fit(*data)
    classifier.save(path := job.folder / "model")
    classifier.top_labels(texts[:1])  # which builds its hash tables, as loading does for fastText
    began = time.process_time()
    found = classifier.top_labels(texts, 1)
    rate = len(texts) / (time.process_time() - began)
    right = tasks.hits([own[0][0] for own in found], labels)
    error = tasks.calibration_error([own[0][1] for own in found], right)
    return {"accuracy": right.mean(), "error": error, "rate": rate, "bytes": path.stat().st_size}


def _with_few_labels(job: Job, train: Path, test: Path, draws: int) -> dict[str, Any]:
    """Every draw would train a `DocumentModel` on the same texts, so they share one."""
    data, (texts, labels), figures = tasks.read(train), tasks.read(test), {}
    with job.timed():
        classifier = sumparts.TextClassifier(sumparts.DocumentModel(data[0], workers=1), workers=1)
        for per_class in FEW_LABELS:
            drawn = (tasks.draw(data, per_class, seed) for seed in range(draws))
            scores = [
                classifier.fit(*few, unlabelled=rest[0]).score(texts, labels) for few, rest in drawn
            ]
            figures[str(per_class)] = np.mean(scores)
    return figures


def _peers(bench: Bench, name: str, per_class: int = 0) -> dict[str, Run | None]:
    draws = bench.size(DRAWS, 1) if per_class else 1
    data = {**_files(bench, name), "per_class": per_class, "draws": draws}

    def run(peer: str, package: str, work: Any, values: searches.Values) -> Run | None:
        choices = [(key, bench.size(own, own[:1])) for key, own in values.items()]
        return bench.peer(peer, package, partial(work, choices=choices, **data))

    values = bench.size(searches.fasttext(name, per_class), {"epoch": [1], "dim": [4]})
    runs = {
        "TF-IDF, SVM": run("svm", "scikit-learn", peers.svm, searches.svm(name, per_class)),
        "fastText, tuned": run("fasttext-classifier", "fasttext", peers.fasttext, values),
    }
    if not bench.smoke:  # it runs by the clock, however little text there is
        seconds = searches.AUTOTUNE_SECONDS_WITH_FEW if per_class else searches.AUTOTUNE_SECONDS
        work = partial(peers.autotune, seconds=seconds, dim=searches.AUTOTUNE_DIM, **data)
        runs["fastText, autotune"] = bench.peer("autotune", "fasttext", work)
    if name == "languages":
        runs["naive Bayes on characters"] = run(
            "naive-bayes", "scikit-learn", peers.naive_bayes, searches.NAIVE_BAYES
        )
    return runs


def _ours(bench: Bench, name: str) -> Run:
    return bench.ours(partial(_fit_and_score, **_files(bench, name)))


def _names(bench: Bench) -> list[str]:
    return bench.size(list(SETS), ["TREC", "cooking", "languages"])


def _names_with_few(bench: Bench) -> list[str]:
    return bench.size(list(SETS)[:3], ["TREC"])


def accuracy(bench: Bench) -> Table:
    runs: dict[str, dict[str, Run | None]] = {}
    for name in _names(bench):
        for system, run in {"sumparts": _ours(bench, name), **_peers(bench, name)}.items():
            runs.setdefault(system, {})[name] = run
    return Table.of_runs(runs, lambda run: sets.percent(run.figures["accuracy"]), "accuracy")


def few_labels(bench: Bench) -> Table:
    rows: dict[str, dict[str, str]] = {}
    for name in _names_with_few(bench):
        work = partial(_with_few_labels, draws=bench.size(DRAWS, 1), **_files(bench, name))
        for per_class in FEW_LABELS:
            figures = {"sumparts": bench.ours(work).figures[str(per_class)]}
            for system, run in _peers(bench, name, per_class).items():
                figures[system] = run and run.figures["accuracy"]
            for system, figure in figures.items():
                cell = "not measured" if figure is None else sets.percent(figure)
                rows.setdefault(system, {})[f"{name}, {per_class}"] = cell
    return Table(rows, "accuracy, by labels a class")


def costs(bench: Bench) -> Table:
    def cells(run: Run, rate: float) -> dict[str, str]:
        return {
            "CPU s to train": f"{run.cpu_seconds:.1f}",
            "raw texts a CPU s": f"{rate:,.0f}",
            "file, MB": f"{run.figures['bytes'] / 1e6:.1f}",
        }

    rows: dict[str, dict[str, str] | None] = {}
    for name in _names(bench):
        ours, theirs = _ours(bench, name), _peers(bench, name)["fastText, tuned"]
        error = {"calibration error": f"{ours.figures['error']:.3f}"}
        rows[f"{name}, sumparts"] = cells(ours, ours.figures["rate"]) | error
        rows[f"{name}, fastText"] = None
        if theirs:
            tidying = bench.ours(partial(peers.normalising, test=_files(bench, name)["test"]))
            seconds = 1 / theirs.figures["rate"] + tidying.cpu_seconds / tidying.figures["texts"]
            rows[f"{name}, fastText"] = cells(theirs, 1 / seconds) | {
                "tokenised texts a CPU s": f"{theirs.figures['rate']:,.0f}",
            }
    return Table(rows)


def settings(bench: Bench) -> Table:
    def cell(run: Run) -> str:
        pairs = run.figures["setting"].items()
        chosen = " ".join(f"{k}={round(v, 2) if isinstance(v, float) else v}" for k, v in pairs)
        return f"{chosen} ({run.figures['search_seconds']:.0f} s)"

    runs = {name: _peers(bench, name) for name in _names(bench)}
    for name, per_class in product(_names_with_few(bench), FEW_LABELS):
        runs[f"{name}, {per_class}"] = _peers(bench, name, per_class)
    return Table.of_runs(runs, cell, "chosen, and the search's CPU time")


def _made_up_texts(job: Job, texts: int, labels: int, memory_limit: str | None) -> dict[str, Any]:
    """Twelve words from 20,000 by Zipf's law, three of which depend on the label."""

    def made_up_texts(own: np.ndarray, seed: int) -> Any:
        random, words = np.random.default_rng(seed), np.array([f"w{n}" for n in range(20_000)], "O")
        for some in np.array_split(own, len(own) // 1000 + 1):
            ranks = (len(words) ** random.random((len(some), 12))).astype(int)
            ranks[:, :3] += 7 * some[:, None]
            yield from map(" ".join, words[ranks % len(words)].tolist())

    given, test = np.arange(texts) % labels, np.arange(2000) % labels
    classifier = sumparts.TextClassifier(workers=1, memory_limit=memory_limit)
    with job.timed():
        classifier.fit(made_up_texts(given, 0), given)
    return {"accuracy": classifier.score(made_up_texts(test, 1), test)}


def scale(bench: Bench) -> Table:
    texts, rows = bench.size(100_000, 60), {}
    for count, labels in (texts, 10), (10 * texts, 10), (texts, 100):
        limit = bench.size("800MB", None)
        run = bench.ours(partial(_made_up_texts, texts=count, labels=labels, memory_limit=limit))
        rows[f"{count:,} texts, {labels} labels"] = {
            "CPU s": f"{run.cpu_seconds:.1f}",
            "peak MB": f"{run.peak_mb:.0f}",
            "accuracy": sets.percent(run.figures["accuracy"]),
        }
    return Table(rows)


def make_up_data(folder: Path) -> None:
    for part, texts in ("train", made_up.sentences()[:60]), ("test", made_up.sentences()[60:80]):
        tagged = (f"__label__{n % 3} __label__t{n % 2} {text}" for n, text in enumerate(texts))
        made_up.write(folder / SETS["cooking"].format(part), tagged)
        made_up.write(folder / SETS["languages"].format(part), ((len(t) % 3, t) for t in texts))


TABLES = {
    "accuracy": accuracy,
    "few-labels": few_labels,
    "costs": costs,
    "settings": settings,
    "scale": scale,
}
