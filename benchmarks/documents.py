"""`DocumentModel` beside its peers, on similarity, search and classification.

python -m benchmarks.documents DATA --words wiki-small.model --wikipedia part-00.txt.xz

Figures are kept in the cache, so a run resumes. Empty its documents folder to measure again.
"""

import argparse
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import documents_peers as peers
from benchmarks.documents_runs import Runs
from benchmarks.documents_tasks import COLLECTIONS, TOPICS, YEARS, Encode
from benchmarks.report import Section, add_out_argument
from sumparts import DocumentModel, SumModel
from sumparts.runtime.files import text_lines

SENTENCES = ("sts-test", *YEARS)
SHORT = (*SENTENCES, "trec")
EVERYTHING = (*SHORT, *COLLECTIONS, "ohsumed", "20ng")
TITLES = {"sts-test": "STS benchmark", "sick-test": "SICK", "20ng": "20 Newsgroups"}
TITLES |= {"cranfield": "Cranfield", "scifact": "SciFact", "ohsumed": "Ohsumed"}
WIKIPEDIA_SENTENCES = 30_000
NOT_MEASURED = "not measured"


@dataclass(frozen=True)
class System:
    title: str
    key: str
    fit: Callable[..., Encode]
    sets: Sequence[str] = EVERYTHING
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # for each set

    def figures(self, runs: Runs, name: str, measure: bool = False) -> dict[str, float]:
        settings = self.settings.get(name, {})
        if name not in self.sets or not (measure or runs.path(self.key, name, settings).exists()):
            return {}
        return runs.run(self.key, name, self.fit, self.key == "sumparts-512", **settings)


def doc2vec_grid(runs: Runs) -> Iterator[tuple[str, dict[str, Any], float]]:
    """The validation set, the settings and the score of each trial that has been run."""
    for name, grid in peers.DOC2VEC_GRIDS.items():
        for settings in grid:
            if (path := runs.path("doc2vec", name, settings)).exists():
                yield name, settings, json.loads(path.read_text())["score"]


def systems(runs: Runs, words_path: Path, wikipedia: Path) -> list[System]:
    words = SumModel.load(words_path)  # here, so that no fit's time includes it

    def ours(
        texts: list[str], size: int, use_words: bool = False, tokenizer: str | None = "technical"
    ) -> Encode:
        given = words if use_words else None
        return DocumentModel(
            texts, vector_size=size, words=given, tokenizer=tokenizer, workers=1
        ).encode

    @cache
    def fitted_elsewhere() -> Encode:
        lines = text_lines(wikipedia, "utf-8")
        sentences = (part for line in lines for part in re.split(r"(?<=\.) ", line) if part.strip())
        return ours(list(islice(sentences, WIKIPEDIA_SENTENCES)), 512, True)

    best = {name: settings for name, settings, _ in sorted(doc2vec_grid(runs), key=lambda t: t[2])}
    tuned = {n: best.get("sts-dev" if n in SHORT else "ohsumed-held-out", {}) for n in EVERYTHING}
    with_words = {name: {"use_words": True} for name in SENTENCES}
    return [
        *(
            System(
                f"DocumentModel, {n}", f"sumparts-{n}", partial(ours, size=n), settings=with_words
            )
            for n in (512, 256, 100)
        ),
        System(
            "the same at 512, with all numbers alike",
            "paper",
            partial(ours, size=512, tokenizer=None),
            SENTENCES,
            with_words,
        ),
        System("the same at 512, without words=", "alone", partial(ours, size=512), SENTENCES),
        System(
            "the same at 512, not fitted on the set",
            "unfitted",
            lambda _: fitted_elsewhere(),
            SENTENCES,
        ),
        System("TF-IDF of words", "tfidf_words", peers.tfidf_words),
        System("TF-IDF of characters", "tfidf_characters", peers.tfidf_characters, SHORT),
        System("LSA, 512", "lsa", peers.lsa),
        System("Doc2Vec, 512", "doc2vec", peers.doc2vec, settings=tuned),
        System("all-MiniLM-L6-v2", "minilm", peers.minilm),
    ]


def titles(names: Sequence[str]) -> list[str]:
    return [TITLES.get(name, name.upper()) for name in names]


def write_tables(runs: Runs, everyone: list[System], out: Path) -> None:
    def cells(system: System, names: Sequence[str], figure: str, digits: int) -> list[str]:
        values = [system.figures(runs, name).get(figure, np.nan) for name in names]
        return [
            NOT_MEASURED if np.isnan(value) else f"{value:.{digits}f}"
            for value in [*values, float(np.mean(values))]
        ]

    def on(name: str) -> list[System]:
        return [system for system in everyone if name in system.sets]

    rows = [
        [s.title, cells(s, ["sts-test"], "score", 3)[0], *cells(s, YEARS, "score", 3)]
        for s in on("sts-test")
    ]
    header = ["", *titles(SENTENCES), "mean of the last five"]
    Section(out, "document-similarity").table(header, rows).write()

    rows = [[s.title, *cells(s, COLLECTIONS, "score", 1)] for s in on("med")]
    for title, figure in (
        ("BM25", "bm25"),
        ("BM25 with stems and stop words", "bm25 stems"),
        ("that, mixed with DocumentModel, 512", "mixed"),
        ("that, with feedback from the top three", "feedback"),
    ):
        rows.append([title, *cells(everyone[0], COLLECTIONS, figure, 1)])
    Section(out, "document-search").table(["", *titles(COLLECTIONS), "mean"], rows).write()

    rows = [
        [s.title, *cells(s, TOPICS, "score", 1)[:-1], *cells(s, TOPICS, "few", 1)[:-1]]
        for s in on("trec")
    ]
    header = ["", *titles(TOPICS), *(f"{title}, ten a class" for title in titles(TOPICS))]
    Section(out, "document-classes").table(header, rows).write()

    names = ("sts-test", "trec", *COLLECTIONS, "ohsumed", "20ng")
    timed = [system for system in everyone if system.key in ("sumparts-512", "lsa", "doc2vec")]
    rows = [[s.title, *cells(s, names, "seconds", 1)[:-1]] for s in timed]
    Section(out, "document-training").table(["CPU seconds", *titles(names)], rows).write()

    rows = [
        [name, ", ".join(f"{key}={value}" for key, value in settings.items()), f"{score:.3g}"]
        for name, settings, score in doc2vec_grid(runs)
    ]
    Section(out, "doc2vec-grid").table(["validation set", "settings", "score"], rows).write()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds eval, sentences, search and topics")
    parser.add_argument("--words", type=Path, required=True, help="a SumModel of Wikipedia")
    parser.add_argument("--wikipedia", type=Path, required=True, help="a paragraph on each line")
    parser.add_argument("--cache", type=Path, default=Path("benchmark-cache"))
    parser.add_argument("--systems", nargs="*", help="measure only these, such as lsa")
    parser.add_argument("--sets", nargs="*", default=EVERYTHING, help="and only on these")
    add_out_argument(parser)
    given = parser.parse_args(arguments)
    runs = Runs(given.data, given.cache)
    if given.systems is None or "doc2vec" in given.systems:
        for name, grid in peers.DOC2VEC_GRIDS.items():
            for settings in grid:
                runs.run("doc2vec", name, peers.doc2vec, **settings)
    everyone = systems(runs, given.words, given.wikipedia)
    for system in everyone:
        for name in given.sets if given.systems is None or system.key in given.systems else ():
            if figures := system.figures(runs, name, measure=True):
                print(
                    system.key, name, {key: round(v, 3) for key, v in figures.items()}, flush=True
                )
    write_tables(runs, everyone, given.out)


if __name__ == "__main__":
    main()
