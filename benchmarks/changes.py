"""`compare` on two random halves of a corpus, and `explain` on its words.

python -m benchmarks.changes --corpus wiki/part-00.txt.xz --name wiki-small
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.word2vec import LineSentence

from benchmarks import corpora
from benchmarks.report import Section
from sumparts import RawText, SumModel
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.documents import as_documents
from sumparts.text.encoded import read_text
from sumparts.text.keys import keys_of

PLANTED = 40
PLANTED_COUNTS = 20, 5_000  # in each half
EXPLAINED_PAIRS = 200

Text = list[list[str]]


def read_articles(paths: list[str]) -> Text:
    """The blocks between blank lines."""
    text = read_text(as_documents(Corpus.of(RawText(paths)), "blocks"), Pool(), MemoryBudget())
    unchanged = text.ids_among(text.words)
    ids = np.concatenate([block.remap_ids(unchanged) for block in text.blocks])
    keys = np.array(keys_of(text.words), object)
    articles = np.split(ids, np.flatnonzero(ids < 0))
    return [words for article in articles if (words := keys[article[article >= 0]].tolist())]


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


def written(path: Path, text: Text) -> LineSentence:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(" ".join(article) + "\n" for article in text)
    return LineSentence(path, max_sentence_length=1 << 30)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    began = time.process_time()
    return work(), time.process_time() - began


def explained(model: SumModel, random: np.random.Generator) -> list[list[str]]:
    errors, rests, seconds = [], [], []
    for word in random.choice(model.wv.index_to_key[:10_000], EXPLAINED_PAIRS).tolist():
        other, cosine = model.wv.most_similar(word, topn=1)[0]
        records, taken = timed(lambda: model.explain(word, other))  # noqa: B023
        errors.append(abs(sum(record["share"] for record in records) - cosine))
        rests.append(abs(records[-1]["share"]))
        seconds.append(taken)
    return [
        ["largest gap between the shares' sum and the cosine", f"{max(errors):.0e}"],
        ["largest share left to (rest)", f"{max(rests):.0e}"],
        ["CPU milliseconds for a pair, median", f"{1000 * np.median(seconds):.0f}"],
    ]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--seed", type=int, default=1, help="of the halves and the planted words")
    options = parser.parse_args(arguments)
    if not options.corpus:
        parser.error("--corpus must name text that has a blank line between its articles")
    random, articles = np.random.default_rng(options.seed), read_articles(options.corpus)
    order = random.permutation(len(articles))
    halves = [[articles[row] for row in rows] for rows in (order[::2], order[1::2])]
    swaps = planted_swaps(halves, random)
    changed = [[swaps.get(word, word) for word in article] for article in halves[1]]
    options.cache.mkdir(parents=True, exist_ok=True)
    texts = {
        "first": halves[0],
        "second": halves[1],
        "changed": changed,
        "both": halves[0] + changed,
    }
    first, second, planted, both = (
        written(options.cache / f"changes-{name}.txt", text) for name, text in texts.items()
    )

    settings = {"min_count": options.min_count, "workers": options.workers}
    model, training = timed(lambda: SumModel(both, **settings))
    records, comparing = timed(lambda: model.compare(first, planted))
    top = records[:PLANTED]
    by_chance = model.compare(first, second)
    p_values = np.array([record["p_value"] for record in by_chance])
    counts = np.array([min(record["count_a"], record["count_b"]) for record in by_chance])

    def shares(level: float) -> str:
        bands = counts > 0, counts < 30, counts >= 300
        return "; ".join(f"{(p_values[band] < level).mean():.2%}" for band in bands)

    rows: list[list[Any]] = [
        ["articles; words compared", f"{len(articles):,}; {len(records):,}"],
        [f"planted changes in the top {PLANTED}", sum(record["word"] in swaps for record in top)],
        *(
            [f"no change: p < {level} (all words; seen under 30 times; 300 or more)", shares(level)]
            for level in (0.05, 0.01, 0.001)
        ),
        [
            "no change: median count of the top 100 words; of all",
            f"{np.median(counts[:100]):g}; {np.median(counts):g}",
        ],
        ["CPU seconds to compare; to train on both", f"{comparing:.1f}; {training:.1f}"],
    ]
    header = [f"on {options.name or Path(options.corpus[0]).name}", ""]
    Section(options.out, "compare").table(header, rows).write()
    Section(options.out, "explain").table(header, explained(model, random)).write()


if __name__ == "__main__":
    main()
