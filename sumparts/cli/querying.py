"""`sumparts similar`, `infer`, `evaluate` and `info`."""

import os
from dataclasses import asdict
from typing import Any

import click

from sumparts import evaluation
from sumparts.cli import common
from sumparts.model import SumModel
from sumparts.phrases.collection import read_phrase_list
from sumparts.storage.container import Container


@click.command()
@common.model_argument
@click.argument("positive", metavar="QUERY...", nargs=-1, required=True)
@click.option("--negative", multiple=True, metavar="QUERY", help="Subtract this one.")
@click.option("--phrases", is_flag=True, help="Search the model's phrases, not its words.")
@common.topn_option
@common.json_option
def similar(
    model_path: str,
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    phrases: bool,
    topn: int,
    as_json: bool,
) -> None:
    """The nearest words to a word or a phrase, or to the sum of several."""
    wv, _ = common.load_vectors(model_path)
    if not phrases:
        found = wv.most_similar(list(positive), list(negative), topn)
    elif negative:
        raise click.UsageError("--negative can't go with --phrases")
    else:
        found = wv.most_similar_phrases(" ".join(positive), topn)
    if as_json:
        common.show_json(common.neighbour_records(found))
    else:
        common.show_neighbours(found)


@click.command()
@common.model_argument
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option("-c", "--corpus", multiple=True, required=True, help="Text in which they occur.")
@common.corpus_options
@click.option("-o", "--output", metavar="MODEL", help="Save the model with the targets added.")
@common.topn_option
@common.json_option
def infer(
    model_path: str,
    targets: tuple[str, ...],
    corpus: tuple[str, ...],
    output: str | None,
    topn: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """Give unseen words or whole phrases a vector, from their contexts."""
    model = SumModel.load(model_path)
    reading["tokenized"] = reading["tokenized"] or not model.wv.tokenizes
    text = common.corpus_of(corpus, **reading)
    if output:
        common.check_output(output, corpus)
    vectors = model.infer_vectors(targets, text)
    found = [model.wv.similar_by_vector(vector, topn) for vector in vectors]
    if output:
        model.add_words(targets, text)
        model.save(output)
    records = []
    for target, vector, nearest in zip(targets, vectors, found, strict=True):
        similar = common.neighbour_records(nearest)
        records.append({"target": target, "similar": similar, "vector": vector.tolist()})
        if not as_json:
            common.show(target)
            common.show_neighbours(nearest, "  ")
    if as_json:
        common.show_json(records)


@click.command()
@common.model_argument
@click.argument("sets", metavar="[SET]...", nargs=-1)
@click.option("--phrases", metavar="FILE", help="Score the recall of these, one on each line.")
@click.option("--restrict-vocab", default=30_000, type=click.IntRange(1), help="For analogies.")
@common.encoding_option
@common.json_option
def evaluate(
    model_path: str,
    sets: tuple[str, ...],
    phrases: str | None,
    restrict_vocab: int,
    encoding: str,
    as_json: bool,
) -> None:
    """Score a model or a word2vec file on analogies, and on pairs of words, phrases or sentences.

    By default: the sets that gensim ships, and a model's own validation phrases.
    """
    wv, model = common.load_vectors(model_path)
    tested: list[Any] = model.validation_phrases if model and not sets else []
    if phrases:
        tested = read_phrase_list(phrases, encoding)
    scores = evaluation.evaluate(wv, sets or None, tested, encoding, restrict_vocab)
    if as_json:
        common.show_json({name: asdict(s) | {"coverage": s.coverage} for name, s in scores.items()})
        return
    rows = [
        (name, f"{s.value:.3f}", "{:.3f} to {:.3f}".format(*s.interval), f"{s.used} of {s.total}")
        for name, s in scores.items()
    ]
    common.show_table([("set", "score", "95% interval", "coverage"), *rows])


@click.command()
@common.model_argument
@common.json_option
def info(model_path: str, as_json: bool) -> None:
    """What a model file holds."""
    facts = {
        "format_version": Container.open(model_path).version,
        "bytes": os.path.getsize(model_path),
        **SumModel.load(model_path, mmap="r").info(),
    }
    if as_json:
        common.show_json(facts)
        return
    history = facts.pop("history")
    common.show_table(list(facts.items()))
    if history:
        rows = [["-" if x is None else f"{x:.4g}" for x in epoch.values()] for epoch in history]
        common.show()
        common.show_table([list(history[0]), *rows])


COMMANDS = (similar, infer, evaluate, info)
