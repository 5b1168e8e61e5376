"""The phrase toolkit's figures: composing, searching, inferring, decomposing and updating.

python -m benchmarks.toolkit --corpus TEXT --other MORE_TEXT --sets FOLDER
"""

import argparse
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.word2vec import LineSentence

from benchmarks import corpora
from benchmarks.measure import best_time
from benchmarks.report import Section
from sumparts import PhraseVectors, RawText, SumModel, evaluation, tokenize
from sumparts.arrays import Array
from sumparts.runtime.files import text_lines

Rows = Iterator[tuple[str, str]]


def composing(wv: PhraseVectors, tokens: Path) -> Rows:
    with open(tokens, encoding="utf-8") as lines:
        sentences = (sentence.split() for line in lines for sentence in line.split(" . "))
        texts = list(islice(filter(None, sentences), 200_000))
    ours = best_time(lambda: wv.compose_many(texts, ignore_missing=True))
    plain = wv.to_keyedvectors()
    loop = best_time(
        lambda: [plain.get_mean_vector(text, pre_normalize=False) for text in texts], 1
    )
    yield (
        f"compose_many on {len(texts):,} sentences, compared with a get_mean_vector loop",
        f"{loop / ours:.0f} times as fast ({ours:.2f} s)",
    )

    means, query = wv.compose_many(wv.phrases), " ".join(map(str, wv.phrases[0]))
    vector = wv[query]
    search = best_time(lambda: wv.most_similar_phrases(query), 50)
    yield (
        "most_similar_phrases, compared with its matrix product alone",
        f"{search / best_time(lambda: means @ vector, 50):.2f} times the time",
    )


def median_rank(wv: PhraseVectors, words: list[Any], vectors: Array) -> float:
    cosines = vectors @ wv.get_normed_vectors().T
    own = cosines[np.arange(len(words)), [wv.key_to_index[word] for word in words]]
    return float(np.median((cosines > own[:, None]).sum(axis=1) + 1))


def inferred(model: SumModel, contexts: dict[Any, list[list[Any]]]) -> Array:
    """None marks the word's place. Each gets a name of its own, so the model can't know it."""
    names = {word: f"unseen:{word}" for word in contexts}
    corpus = (
        [names[word] if t is None else t for t in own]
        for word in contexts
        for own in contexts[word]
    )
    return model.infer_vectors([[name] for name in names.values()], corpus)


def from_contexts(model: SumModel, other: list[str]) -> Rows:
    wv, random = model.wv, np.random.default_rng(0)
    frequent = {
        word
        for word, count in zip(wv.index_to_key, wv.expandos["count"], strict=True)
        if count >= 200
    }
    places = defaultdict(list)
    for sentence in RawText(other):
        for place, word in enumerate(sentence):
            if word in frequent:
                places[word].append((sentence, place))
    enough = sorted(word for word in places if len(places[word]) >= 20)
    contexts = {}
    for word in random.permutation(enough)[:500].tolist():
        drawn = (places[word][i] for i in random.choice(len(places[word]), 20, replace=False))
        contexts[word] = [
            [*own[max(0, at - 30) : at], None, *own[at + 1 : at + 31]] for own, at in drawn
        ]
    rank = median_rank(wv, list(contexts), inferred(model, contexts))
    yield (
        f"median rank of a word inferred from 20 contexts in other text, {len(contexts)} words",
        f"{rank:g}",
    )


def from_definitions(model: SumModel, path: Path) -> Rows:
    rows = [line.split("\t") for line in text_lines(path, "utf-8") if "\t" in line]
    contexts = {
        word: [[None if token == "___" else token for token in tokenize(text)]]
        for word, text in rows
        if word in model.wv.key_to_index
    }
    words, others = list(contexts), [[t for t in own[0] if t] for own in contexts.values()]
    ways = {
        "the encoder": inferred(model, contexts),
        "the mean of its words": model.compose_many(others, ignore_missing=True),
        "their SIF mean": model.compose_many(others, "sif", ignore_missing=True),
    }
    for way, vectors in ways.items():
        yield (
            f"{path.name}, {len(words)} words: median rank from one definition, by {way}",
            f"{median_rank(model.wv, words, vectors):g}",
        )


def decomposing(wv: PhraseVectors, test_phrases: list[list[str]]) -> Rows:
    # The test phrases hold few long ones, so those come from the collection.
    long = [phrase for phrase in wv.phrases if len(phrase) >= 6]
    groups: dict[str, list[Any]] = {
        "2 to 5": [phrase for phrase in test_phrases if len(phrase) <= 5][:1_000],
        "6 to 8": long[:: len(long) // 300 + 1],
    }
    for lengths, phrases in groups.items():
        if phrases:
            exact = np.mean([Counter(wv.decompose(wv.compose(p))) == Counter(p) for p in phrases])
            yield (
                f"decompose without n_words: {len(phrases)} phrases of {lengths} words",
                f"{exact:.1%} exact",
            )


def updating(whole: SumModel, tokens: Path, pairs: Path, settings: dict[str, Any]) -> Rows:
    half = whole.corpus_count // 2
    model = SumModel(LineSentence(tokens, limit=half), **settings)
    frequent = np.flatnonzero(model.wv.expandos["count"] >= 100)
    before = model.wv.get_normed_vectors()[frequent]
    model.train(islice(LineSentence(tokens), half, None))
    cosines = (before * model.wv.get_normed_vectors()[frequent]).sum(axis=1)
    yield (
        "an update that doubles the text: median cosine to the old vector, words seen 100 times",
        f"{np.median(cosines):.3f}",
    )
    updated, at_once = (evaluation.word_similarity(m.wv, pairs).value for m in (model, whole))
    yield (
        "MEN after that update, and after one run on all the text",
        f"{updated:.3f} and {at_once:.3f}",
    )


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--other", nargs="+", required=True, help="raw text that isn't trained on")
    parser.add_argument("--sets", type=Path, required=True, help="with men.txt and nonce-test.txt")
    arguments = parser.parse_args(argv)
    corpus = corpora.prepare(arguments)
    settings: dict[str, Any] = {"min_count": corpus.min_count, "workers": corpus.workers}
    test_phrases = json.loads(corpus.test_phrases.read_text())
    model = SumModel(corpus_file=corpus.tokens, holdout_phrases=test_phrases, **settings)
    rows = [
        *composing(model.wv, corpus.tokens),
        *from_contexts(model, arguments.other),
        *from_definitions(model, arguments.sets / "nonce-test.txt"),
        *decomposing(model.wv, test_phrases),
        *updating(model, corpus.tokens, arguments.sets / "men.txt", settings),
    ]
    Section(arguments.out, "toolkit").table([f"on {corpus.name}", ""], rows).write()


if __name__ == "__main__":
    main()
