"""Spelling, beside FastText and skip-gram: known words, unknown words, and look-alikes.

    python -m benchmarks.spelling --corpus wiki.txt --name wiki-small --data DATA --seeds 3

DATA has the folders eval, spelling, german and chinese. With --timing, it only times training.
"""

import argparse
import os
from collections.abc import Callable
from difflib import SequenceMatcher
from json import loads
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import spearmanr

from benchmarks import corpora
from benchmarks.measure import Run, best_time, measure
from benchmarks.report import Section
from benchmarks.scoring import centred
from sumparts import PhraseVectors, SumModel, evaluation, tokenize
from sumparts.arrays import Array, set_lengths
from sumparts.learning.retrieval import best_words
from sumparts.runtime.files import text_lines
from sumparts.runtime.pool import Pool

PAIRS = {
    "english": ["eval/ws353.tsv", "eval/men.txt", "eval/rare-words.txt", "eval/simlex999.tsv"],
    "german": ["german/wordsim353.tsv", "german/simlex999.tsv"],
    "chinese": ["chinese/wordsim240.tsv", "chinese/wordsim297.tsv"],
}
FASTTEXT_OPTIONS: dict[str, dict[str, Any]] = {
    "english": {},
    "german": {"sample": 1e-4},
    "chinese": {"sample": 1e-4, "min_n": 1, "max_n": 3},
}
SAMPLE = 2_000
NEIGHBOURS = 5

Scores = dict[str, float]


def unit(vectors: Array) -> Array:
    return set_lengths(np.array(vectors, np.float32, order="C"), 1)


def known_word_scores(kv: KeyedVectors, language: str, data: Path) -> Scores:
    values = [evaluation.word_similarity(kv, data / name).value for name in PAIRS[language]]
    scores = {"mean similarity": float(np.mean(values))}
    if language == "english":
        found = evaluation.analogies(kv, data / "eval/questions-words.txt")
        scores |= {f"{kind} %": 100 * found[kind].value for kind in ("syntactic", "semantic")}
    elif language == "german":
        for kind in ("syntactic", "semantic"):
            found = evaluation.analogies(kv, data / f"german/analogies-{kind}.txt")
            scores[f"{kind} %"] = 100 * found["all"].value
    return scores | {"only look-alikes %": 100 * look_alike_share(kv)}


def look_alike_share(kv: KeyedVectors) -> float:
    """The share of words whose nearest neighbours all hold half of the word's letters in a row."""
    rows, vectors = np.linspace(0, len(kv) - 1, SAMPLE).astype(int), unit(kv.vectors)

    def looks_alike(first: str, second: str) -> bool:
        run = SequenceMatcher(None, first, second).find_longest_match().size
        return 2 * run >= len(first)

    keys, nearest = kv.index_to_key, best_words(vectors, vectors[rows], NEIGHBOURS + 1, Pool())
    alike = [
        all(looks_alike(keys[row], keys[other]) for other in others)
        for row, others in zip(rows, nearest, strict=True)
    ]
    return float(np.mean(alike))


def unknown_word_scores(kv: KeyedVectors, data: Path) -> Scores:
    """Every pair counts. An entry of several tokens gets their mean, from each system."""

    def vectors(texts: list[str]) -> Array:
        tokens = (tokenize(text.replace("_", " ")) for text in texts)
        return unit(np.array([kv[words].mean(axis=0) for words in tokens]))

    scores = {}
    for name, path in ("Rare Words", "eval/rare-words.txt"), ("CARD-660", "spelling/card-660.tsv"):
        first, second, ratings = map(list, zip(*evaluation.read_pairs(data / path), strict=True))
        scores[name] = spearmanr((vectors(first) * vectors(second)).sum(axis=1), ratings)[0]
    lines = (line.split() for line in text_lines(data / "spelling/codespell.tsv.xz", "utf-8"))
    known = kv.key_to_index
    errors = [
        pair
        for pair in lines
        if len(pair) == 2 and pair[0].isalpha() and pair[0].islower()
        if pair[0] not in known and pair[1] in known
    ]
    errors = errors[1 :: 2 * max(1, len(errors) // (2 * SAMPLE))]  # the even rows were for tuning
    nearest = best_words(unit(kv.vectors), vectors([pair[0] for pair in errors]), 1, Pool())[:, 0]
    return scores | {"corrected %": 100 * float(np.mean(nearest == [known[p[1]] for p in errors]))}


def vectors_of(run: Run) -> KeyedVectors:
    """With n-grams, if the run has any. Then unknown words have vectors."""
    if not (path := run.folder / "subwords.kv").exists():
        return run.vectors()
    kv = KeyedVectors.load(os.fspath(path), mmap="r")
    if isinstance(kv, PhraseVectors):
        kv.unknown_words = "spell"
    return kv


def scores_of(run: Run, corpus: corpora.Prepared, language: str, data: Path) -> Scores:
    kv = vectors_of(run)
    scores = known_word_scores(kv, language, data)
    if language == "english":
        phrases = loads(corpus.test_phrases.read_text())
        forms = [kv] if isinstance(kv, PhraseVectors) else [kv, centred(kv)]
        scores["Recall@1 %"] = 100 * max(
            evaluation.phrase_recall(v, phrases, [1])[1] for v in forms
        )
        if "zzqzz" in kv:
            scores |= unknown_word_scores(kv, data)
    return scores


def systems(corpus: corpora.Prepared, arguments: argparse.Namespace) -> dict[str, list[Run]]:
    def run(system: str, seed: int = 1, **options: Any) -> Run:
        return measure(corpus.job(system, seed=seed, options=options), corpus.cache)

    held_out: dict[str, Any] = (
        {"holdout": str(corpus.test_phrases)} if arguments.language == "english" else {}
    )
    seeds = range(1, arguments.seeds + 1)
    runs = {"sumparts": [run("tuned", seed, **held_out) for seed in seeds]}
    if "plain" in arguments.beside:
        runs["sumparts, subwords=False"] = [run("tuned", subwords=False, **held_out)]
    if "fasttext" in arguments.beside:
        runs["FastText"] = [run("fasttext", **FASTTEXT_OPTIONS[arguments.language])]
    if "skip-gram" in arguments.beside:
        runs["skip-gram"] = [run("skip-gram-subsampled", sample=1e-4)]
    return runs


def timing(corpus: corpora.Prepared, out: Path) -> None:
    def training(subwords: bool | str) -> Callable[[], object]:
        settings: dict[str, Any] = {
            "min_count": corpus.min_count,
            "workers": corpus.workers,
            "subwords": subwords,
        }
        return lambda: SumModel(corpus_file=corpus.tokens, progress=False, **settings)

    rows = [[repr(choice), f"{best_time(training(choice), 2):.1f}"] for choice in (False, "auto")]
    Section(out, f"spelling-time-{corpus.name}").table(["subwords", "seconds"], rows).write()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--tokens", type=Path, help="in place of --corpus, a tokenised file")
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--language", choices=PAIRS, default="english")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--beside", nargs="*", default=["plain", "fasttext", "skip-gram"])
    parser.add_argument("--timing", action="store_true")
    arguments = parser.parse_args()
    if tokens := arguments.tokens:
        corpus = corpora.Prepared(tokens.stem, tokens, arguments.min_count, arguments.workers)
    else:
        corpus = corpora.prepare(arguments)
    if arguments.timing:
        return timing(corpus, arguments.out)
    rows, names = [], list[str]()
    for system, runs in systems(corpus, arguments).items():
        scores = [scores_of(run, corpus, arguments.language, arguments.data) for run in runs]
        means = {name: np.mean([one[name] for one in scores]) for name in scores[0]}
        names = names or list(means)
        cells = [
            f"{means[name]:.{1 if '%' in name else 3}f}" if name in means else "" for name in names
        ]
        rows.append([system, len(runs), *cells, f"{np.mean([r.cpu_seconds for r in runs]):.0f}"])
    header = ["system", "seeds", *names, "CPU seconds"]
    Section(arguments.out, f"spelling-{corpus.name}").table(header, rows).write()


if __name__ == "__main__":
    main()
