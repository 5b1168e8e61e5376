"""`compare` on two random halves of a corpus, and `explain` on its words."""

import time
from collections import Counter
from itertools import groupby

import numpy as np

from benchmarks.harness import Bench, Table, sets
from sumparts import SumModel, tokenize

PLANTED = 40
PLANTED_COUNTS = 20, 5_000  # in each half

Text = list[list[str]]


def planted_swaps(halves: list[Text], random: np.random.Generator) -> dict[str, str]:
    """Pairs of random words of like frequency, at frequencies evenly spread on a log scale."""
    first, second = (Counter(word for article in half for word in article) for half in halves)
    counts = {word: count for word, count in (first & second).items() if word.isalpha()}
    words = random.permutation(sorted(counts)).tolist()
    swaps: dict[str, str] = {}
    for wanted in np.geomspace(PLANTED_COUNTS[0], PLANTED_COUNTS[1], PLANTED // 2):
        free = [word for word in words if word not in swaps]
        one, other = sorted(free, key=lambda word: abs(np.log(counts[word] / wanted)) // 0.1)[:2]
        swaps |= {one: other, other: one}
    return swaps


def compare(bench: Bench) -> Table:
    corpus, random = bench.corpus("wiki-small"), np.random.default_rng(1)
    blocks = groupby(sets.lines(corpus.files[0]), bool)
    articles = [tokenize(" ".join(lines)) for is_text, lines in blocks if is_text]
    order = random.permutation(len(articles))
    first, second = ([articles[row] for row in rows] for rows in (order[::2], order[1::2]))
    swaps = planted_swaps([first, second], random)
    changed = [[swaps.get(word, word) for word in article] for article in second]
    model = SumModel(first + changed, min_count=corpus.min_count, workers=bench.workers)
    began = time.process_time()
    records = model.compare(first, changed)
    seconds = time.process_time() - began
    p_values = np.array([record["p_value"] for record in model.compare(first, second)])
    figures = {
        "articles": f"{len(articles):,}",
        "words compared": f"{len(records):,}",
        f"planted changes in the top {PLANTED}": str(
            sum(record["word"] in swaps for record in records[:PLANTED])
        ),
        **{f"no change: p < {p}": f"{np.mean(p_values < p):.2%}" for p in (0.05, 0.01, 0.001)},
        "CPU seconds to compare": f"{seconds:.1f}",
    }
    return Table.of_figures(figures, corpus.name)


def explain(bench: Bench) -> Table:
    model, gaps, seconds, covered = bench.model("wiki-small"), [], [], []
    words = np.random.default_rng(1).choice(model.wv.index_to_key[:10_000], bench.size(200, 5))
    for word in words.tolist():
        other, cosine = model.wv.most_similar(word, topn=1)[0]
        began = time.process_time()
        records = model.explain(word, other)
        seconds.append(time.process_time() - began)
        gaps.append(abs(sum(record["share"] for record in records) - cosine))
        groups = [record["share"] for record in records if record["contexts"]]
        contexts = sum(groups) + sum(
            r["share"] for r in records if r["context"] == "(other contexts)"
        )
        covered.append((sum(groups[:3]) / cosine, contexts / cosine))
    figures = {
        "largest gap between the shares' sum and the cosine": f"{max(gaps):.0e}",
        "share of the cosine in the first three groups, median": f"{np.median(covered, 0)[0]:.0%}",
        "share of it in all contexts, median": f"{np.median(covered, 0)[1]:.0%}",
        "CPU milliseconds for a pair, median": f"{1000 * np.median(seconds):.0f}",
    }
    return Table.of_figures(figures, "wiki-small")


TABLES = {"compare": compare, "explain": explain}
