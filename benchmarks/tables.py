"""The comparison's tables."""

import json
from collections import Counter
from pathlib import Path

from benchmarks.corpora import Prepared
from benchmarks.report import Section, as_text
from benchmarks.scoring import SIMILARITY, Result

_WORDS = ["WS-353", "RG-65", "Rare Words", "MEN", "SimLex-999", SIMILARITY, "syntactic", "semantic"]
_RECALL = ["R@1", "R@5", "R@10", "R@1 centred", "R@5 centred", "R@10 centred"]
_MEANING = ["BiRD", "BiRD SIF", "M&L", "M&L SIF", "STS", "STS SIF", "SST-2", "POS"]
_ODD = [f"{name} (odd rows)" for name in (*_WORDS[:1], *_WORDS[2:], "BiRD", "M&L", "STS SIF")]
_PERCENTAGES = ("R@", "syntactic", "semantic", "SST-2", "POS", "all")

# Tables 1 and 2 of Lebret & Collobert 2015.
_PAPER_COLUMNS = ("WS-353", "RG-65", "Rare Words", "syntactic", "semantic", "R@1", "R@5", "R@10")
_PAPER = {
    "its model": "0.62 0.49 0.39 69.4 43.0 64.22 91.72 95.85",
    "skip-gram": "0.62 0.49 0.39 66.7 53.8 7.96 22.26 30.04",
    "CBOW": "0.57 0.47 0.32 53.5 22.7 11.33 29.56 38.46",
    "GloVe": "0.56 0.50 0.36 79.7 75.0 54.97 79.97 86.54",
    "SVD": "0.43 0.39 0.27 52.3 34.1 17.42 32.87 40.72",
}


def formatted(name: str, value: float | None) -> str:
    if value is None:
        return ""
    return f"{100 * value:.1f}" if name.startswith(_PERCENTAGES) else f"{value:.3f}"


def _scores(section: Section, title: str, names: list[str], results: dict[str, Result]) -> None:
    first = next(iter(results.values()))
    if not (names := [name for name in names if first.value(name) is not None]):
        return
    rows = [
        [label, *(formatted(name, result.value(name)) for name in names)]
        for label, result in results.items()
    ]
    for label, figures in _PAPER.items() if set(names) & set(_PAPER_COLUMNS) else ():
        own = dict(zip(_PAPER_COLUMNS, figures.split(), strict=True))
        rows.append([f"the paper, 1.6B words: {label}", *(own.get(name, "") for name in names)])
    margins, coverage = ["95% interval of the first row, ±"], ["coverage"]
    for name in names:
        score = first.scores[0].get(name)
        margins.append(formatted(name, score and (score["interval"][1] - score["interval"][0]) / 2))
        coverage.append(f"{score['used'] / max(1, score['total']):.0%}" if score else "")
    header = ["", *(name.removesuffix(" (odd rows)") for name in names)]
    section.text(f"### {title}").table(header, [*rows, margins, coverage])


def write(
    corpus: Prepared, results: dict[str, Result], pictures: dict[str, str], out: Path
) -> None:
    counts = corpus.word_counts
    lengths = Counter(map(len, json.loads(corpus.test_phrases.read_text())))
    shares = ", ".join(f"{n} words {lengths[n] / lengths.total():.1%}" for n in sorted(lengths))
    section = Section(out, corpus.name).text(f"## {as_text(corpus.name)}")
    section.text(
        f"{counts.total():,} tokens; {sum(n >= corpus.min_count for n in counts.values()):,} words "
        f"seen {corpus.min_count} times; {corpus.workers} threads."
    )
    _scores(section, "Words (the paper's Table 1)", _WORDS, results)
    _scores(section, "A phrase's words from its mean (Table 2 and Figure 2)", _RECALL, results)
    section.text(f"The {lengths.total():,} test phrases: {shares}.")
    section.text(f"![Recall@1 by phrase length]({pictures['recall']})")
    _scores(section, "Phrase and sentence meaning, and use downstream", _MEANING, results)
    ours_and_word2vec = {
        k: r for k, r in results.items() if k in ("sumparts tuned", "skip-gram", "CBOW")
    }
    _scores(
        section,
        "The half of each set that was not used to choose settings",
        _ODD,
        ours_and_word2vec or results,
    )
    section.text("### Time and memory").table(
        ["", "wall seconds", "CPU seconds", "peak MB"],
        [
            [
                label,
                f"{r.mean('seconds'):.1f}",
                f"{r.mean('cpu_seconds'):.1f}",
                f"{r.mean('peak_bytes') / 1e6:.0f}",
            ]
            for label, r in results.items()
        ],
    )
    section.text(f"![Quality against time]({pictures['time']})").write()
