"""The phrase toolkit: composing, decomposing, inferring new words, and the chunker."""

import timeit
from collections import Counter
from itertools import groupby, islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.word2vec import LineSentence

from benchmarks.harness import Bench, Table, made_up, sets
from sumparts import chunk, tokenize

Chunk = tuple[int, int, str]
_QUERIES = ["american airlines", "chicago bulls", "home plate", "president of the united states"]
_DEFINITIONS, _CHUNKS = "eval/nonce-test.txt", "eval/conll2000-test.txt"


def toolkit(bench: Bench) -> Table:
    corpus, wv = bench.corpus("wiki-small"), bench.model("wiki-small").wv
    with open(corpus.tokens, encoding="utf-8") as lines:
        sentences = (sentence.split() for line in lines for sentence in line.split(" . "))
        texts = list(islice(filter(None, sentences), 20_000))
    plain = wv.to_keyedvectors()
    ours = min(timeit.repeat(lambda: wv.compose_many(texts, ignore_missing=True), number=1))
    loop = timeit.timeit(lambda: [plain.get_mean_vector(t, None, False) for t in texts], number=1)
    figures = {
        "sentences a second, by compose_many": f"{len(texts) / ours:,.0f}",
        "sentences a second, by gensim's get_mean_vector": f"{len(texts) / loop:,.0f}",
    }
    known = [p for p in sets.test_phrases(corpus) if all(word in wv.key_to_index for word in p)]
    exact = [Counter(wv.decompose(wv.compose(p))) == Counter(p) for p in known[:500]]
    figures[f"test phrases that decompose gives back, of {len(exact)}"] = f"{np.mean(exact):.1%}"
    return Table.of_figures(figures, corpus.name)


def definitions(bench: Bench) -> Table:
    """Each defined word gets a name of its own in its definition, so the model can't know it."""
    model = bench.model("wiki-small")
    wv, rows = model.wv, sets.rows(bench.data(_DEFINITIONS))
    defined = {row[0]: tokenize(row[1], "paper") for row in rows if row[1:] and row[0] in wv}
    texts = [[f"unseen:{w}" if t == "___" else t for t in text] for w, text in defined.items()]
    others = [[token for token in text if token != "___"] for text in defined.values()]
    ways = {
        "infer_vectors": model.infer_vectors([[f"unseen:{word}"] for word in defined], texts),
        "the mean of the words": wv.compose_many(others, ignore_missing=True),
        "their weighted mean": wv.compose_many(others, "sif", ignore_missing=True),
    }
    ranks = {
        way: {"median rank": f"{sets.median_rank(wv, list(defined), v):g}"}
        for way, v in ways.items()
    }
    return Table(ranks, f"wiki-small, {len(defined)} words")


def nearest(bench: Bench) -> Table:
    """The paper's Table 3."""
    model, queries = bench.model("wiki-small"), bench.size(_QUERIES, ["prime minister"])

    def five(query: str, vector: Any) -> str:
        return "; ".join([p for p, _ in model.most_similar_phrases(vector, 6) if p != query][:5])

    encoded = model.infer_vectors(queries, LineSentence(bench.corpus("wiki-small").tokens))
    rows = {
        query: {"by the encoder": five(query, vector), "by averaging": five(query, model.wv[query])}
        for query, vector in zip(queries, encoded, strict=True)
    }
    return Table(rows, "wiki-small")


def gold_chunks(labels: list[str]) -> set[Chunk]:
    starts = [i for i, label in enumerate(labels) if not label.startswith("I-")]
    spans = zip(starts, [*starts[1:], len(labels)], strict=True)
    return {(start, stop, labels[start][2:]) for start, stop in spans}


def f1_scores(sentences: list[list[list[str]]]) -> dict[str, float]:
    found, gold = set(), set()
    for number, rows in enumerate(sentences):
        found |= {(number, *own) for own in chunk([row[0].lower() for row in rows])}
        gold |= {(number, *own) for own in gold_chunks([row[2] for row in rows])}

    def count(chunks: set[tuple[int, int, int, str]], kind: str) -> int:
        return sum(own[3] == kind for own in chunks)

    return {
        k: 2 * count(found & gold, k) / (count(found, k) + count(gold, k)) for k in ("NP", "VP")
    }


def chunker(bench: Bench) -> Table:
    rows = map(str.split, sets.lines(bench.data(_CHUNKS)))
    scores = f1_scores([list(group) for is_filled, group in groupby(rows, bool) if is_filled])
    return Table({kind: {"F1": f"{f1:.3f}"} for kind, f1 in scores.items()}, "CoNLL-2000")


def make_up_data(folder: Path) -> None:
    rows = made_up.word_rows(10, 8)
    made_up.write(folder / _DEFINITIONS, [(row[0], " ".join(["___", *row[1:]])) for row in rows])
    made_up.write(folder / _CHUNKS, ["The DT B-NP", "cat NN I-NP", "has VBZ B-VP", "it PRP B-NP"])


TABLES = {"toolkit": toolkit, "definitions": definitions, "nearest": nearest, "chunker": chunker}
