"""The quality of word vectors, beside peers that get the same tokens and vocabulary."""

from functools import partial

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness import Bench, Cells, Table, sets
from benchmarks.harness.bench import WORD_PEERS
from sumparts import PhraseVectors, evaluation
from sumparts.text.tokenizer import Tokenizer


def scores(bench: Bench, name: str, given: KeyedVectors, is_peer: bool) -> Cells:
    corpus, vectors = bench.corpus(name), PhraseVectors.from_keyedvectors(given)
    vectors.tokenizer = Tokenizer.of(corpus.source.tokenizer, None)
    correlations = {
        title: evaluation.word_similarity(vectors, bench.data(path)).value
        for title, path in sets.SIMILARITY_SETS.items()
    }
    correlations["mean similarity"] = float(np.mean(list(correlations.values())))
    correlations["BiRD"] = evaluation.phrase_similarity(vectors, bench.data("eval/bird.tsv")).value
    sentences = bench.data("eval/sts-test.csv")
    correlations["STS"] = evaluation.sentence_similarity(vectors, sentences).value
    analogies = evaluation.analogies(vectors, bench.data("eval/questions-words.txt"))
    forms = [vectors, sets.centred(vectors)] if is_peer else [vectors]
    recall = max(evaluation.phrase_recall(v, sets.test_phrases(corpus), [1])[1] for v in forms)
    return {
        **{title: f"{value:.3f}" for title, value in correlations.items()},
        **{kind: sets.percent(analogies[kind]) for kind in ("syntactic", "semantic")},
        "Recall@1": sets.percent(recall),
    }


def quality(bench: Bench, name: str) -> Table:
    model = bench.model(name)
    rows: dict[str, Cells | None] = {"sumparts": scores(bench, name, model.wv, False)}
    for peer, label in WORD_PEERS.items():
        vectors = bench.peer_vectors(peer, name)
        rows[label] = None if vectors is None else scores(bench, name, vectors, True)
    return Table(rows, name, f"{model.info()['tokens']:,} tokens, and {len(model.wv):,} words.")


def paper_recipe(bench: Bench) -> Table:
    """The paper's Tables 1 and 2, and its Figure 2."""
    from matplotlib.figure import Figure

    from sumparts import plot

    name = "wiki-large"
    systems = {
        "sumparts": bench.model(name).wv,
        'recipe="paper"': bench.model(name, recipe="paper").wv,
        **{WORD_PEERS[peer]: bench.peer_vectors(peer, name) for peer in ("skip-gram", "cbow")},
    }
    rows: dict[str, Cells | None] = dict.fromkeys(systems)
    recalls, phrases = {}, sets.test_phrases(bench.corpus(name))
    for label, vectors in systems.items():
        if vectors is not None:
            recalls[label] = recall = evaluation.phrase_recall(vectors, phrases)
            rows[label] = {f"Recall@{k}": sets.percent(recall[k]) for k in recall}
    paper = scores(bench, name, systems['recipe="paper"'], False)
    shown = "WS-353", "Rare Words", "syntactic", "semantic"
    note = f"The paper's recipe scores: {', '.join(f'{key} {paper[key]}' for key in shown)}."
    figure = Figure((7, 4), layout="constrained")
    figure.suptitle("Recall@1 by the length of the phrase")
    plot.recall_by_length(recalls, ax=figure.subplots())
    return Table(rows, f"{name}, vectors as trained", note, figure)


NEEDS = ["matplotlib"]
TABLES = {
    **{name: partial(quality, name=name) for name in ("lee", "wiki-small", "wiki-large")},
    "paper": paper_recipe,
}
