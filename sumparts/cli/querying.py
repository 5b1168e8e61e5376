"""`sumparts similar`, `infer`, `evaluate` and `info`."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from sumparts import evaluation
from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.model import SumModel
from sumparts.phrases.collection import read_phrase_list
from sumparts.terms.command import load_terms, with_exported_terms


@click.command()
@common.model_argument
@click.argument("positive", metavar="QUERY...", nargs=-1, required=True)
@click.option("--negative", multiple=True, metavar="QUERY", help="A word or phrase to subtract.")
@click.option("--phrases", is_flag=True, help="Search the model's phrases, not its words.")
@click.option("--terms", is_flag=True, help="Search its multi-word terms and its words together.")
@click.option("--spell", is_flag=True, help="Give an unknown word a vector from its spelling.")
@common.topn_option
@common.json_option
def similar(
    model_path: str,
    positive: tuple[str, ...],
    negative: tuple[str, ...],
    phrases: bool,
    terms: bool,
    spell: bool,
    topn: int,
    as_json: bool,
) -> None:
    """List the words nearest to a word or a phrase, or to the sum of several.

    MODEL is a sumparts model or a word2vec file. Put a phrase in quotes.
    """
    if terms and phrases:
        raise click.UsageError("--terms can't be used with --phrases.")
    wv, model = (load_terms(model_path), None) if terms else common.load_vectors(model_path)
    if spell:
        wv.unknown_words = "spell"
    if not phrases and (model or terms):
        found = (model or wv).most_similar(list(positive), list(negative), topn)
    elif not phrases:
        plus, minus = (
            [with_exported_terms(wv, query) for query in side] for side in (positive, negative)
        )
        own = {word for q in (*positive, *negative) if " " in q for word in wv.tokens(q.lower())}
        found = wv.most_similar(plus, minus, topn + len(own))
        found = [pair for pair in found if pair[0] not in own][:topn]
    elif negative:
        raise click.UsageError("--negative can't be used with --phrases.")
    else:
        found = wv.most_similar_phrases(" ".join(positive), topn)
    if as_json:
        common.show_json(common.neighbour_records(found))
    else:
        common.show_neighbours(found)


@contextmanager
def _with_pipes_saved(paths: Sequence[str]) -> Iterator[list[str]]:
    """The paths, with a temporary copy in place of each pipe, so that they can be read twice."""
    with TemporaryDirectory() as folder:
        readable = list(paths)
        for number, path in enumerate(map(Path, paths)):
            if path.exists() and not path.is_file() and not path.is_dir():
                readable[number] = os.path.join(folder, f"{number}-{path.name}")
                with open(path, "rb") as pipe, open(readable[number], "wb") as copy:
                    shutil.copyfileobj(pipe, copy)
        yield readable


@click.command()
@common.model_argument
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@click.option(
    "-c",
    "--corpus",
    multiple=True,
    required=True,
    metavar="INPUT",
    help="A file or folder with text in which the targets occur.",
)
@common.corpus_options
@click.option("-o", "--output", metavar="MODEL", help="Save the model with the targets added.")
@common.force_option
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
    """Give new words or whole phrases a vector, from the words around them in some text.

    It lists each target's nearest words. Nothing is trained, and MODEL is left as it is.
    """
    model = common.load_model(model_path, SumModel)
    if output:
        common.check_output(output, corpus)
    with _with_pipes_saved(corpus if output else ()) as saved:
        text = common.corpus_of(saved or corpus, **reading, model=model)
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
@click.option(
    "--phrases", metavar="FILE", help="Measure the recall of these phrases, one on each line."
)
@click.option(
    "--restrict-vocab",
    default=30_000,
    type=click.IntRange(1),
    help="Analogies use only this many of the most frequent words.",
)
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
    """Score a model or a word2vec file on evaluation sets.

    Each SET is a file of analogies, or of pairs of words, phrases or sentences with a score.
    With none, it uses the English sets that come with gensim, and the phrases that the model kept
    out of its training.
    """
    wv, model = common.load_vectors(model_path, DocumentModel)
    tested: list[Any] = model.validation_phrases if model and not sets else []
    if phrases:
        tested = read_phrase_list(phrases, encoding)
        if not tested:
            raise ValueError(f"{phrases} has no phrases. Write one on each line.")
    scores = evaluation.evaluate(wv, sets or None, tested, encoding, restrict_vocab)
    if as_json:
        common.show_json({name: asdict(s) | {"coverage": s.coverage} for name, s in scores.items()})
        return
    rows = [
        (name, f"{s.value:.3f}", "{:.3f} to {:.3f}".format(*s.interval), f"{s.used} of {s.total}")
        for name, s in scores.items()
    ]
    common.show_table([("set", "score", "95% interval", "coverage"), *rows])
