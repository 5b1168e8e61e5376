"""`sumparts nn`: training and using the neural models. PyTorch is imported only when one runs."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.files.opening import existing_path, open_input
from sumparts.files.saving import open_output

_CLASSES = {"sentiment": "TreeSentiment", "tagger": "Tagger", "translator": "Translator"}
_ONLY_FOR = {
    "cell": ("sentiment", "tagger"),
    "field": ("tagger",),
    "target_vectors": ("translator",),
    "no_attention": ("translator",),
    "beam_size": ("translator",),
    "trees": ("sentiment",),
    "binary": ("sentiment",),
    "own_trees": ("sentiment",),
    "spans": ("tagger",),
}

_beam_option = click.option(
    "--beam-size", type=int, help="How many translations the search keeps.  [default: 5]"
)


def _given(task: str, options: dict[str, Any]) -> dict[str, Any]:
    """The options that were set, each of which must mean something for the task."""
    given = {name: v for name, v in options.items() if v is not None and v is not False}
    for name in given:
        if task not in _ONLY_FOR.get(name, _CLASSES):
            raise click.UsageError(f"--{name.replace('_', '-')} is not for a {task} model.")
    return given


def _data(task: str, paths: Sequence[str], name: str) -> Any:
    for path in paths:  # before the vectors are loaded, which may take long
        existing_path(path)
    if task == "translator" and len(paths) != 2:
        raise click.UsageError(
            f"A translator takes two files as {name}: the source, then the target."
        )
    if task != "translator" and len(paths) != 1:
        raise click.UsageError(f"A {task} model takes one file as {name}, not {len(paths)}.")
    return tuple(paths) if task == "translator" else paths[0]


def _load(path: str) -> tuple[str, Any]:
    model = import_module("sumparts.nn.model").Model.load(path)
    return next(task for task, name in _CLASSES.items() if name == type(model).__name__), model


@click.group()
def nn() -> None:
    """Train and use a sentiment model, a tagger or a translator. They need the extra nn."""


@nn.command()
@click.argument("task", metavar="TASK", type=click.Choice(list(_CLASSES)))
@click.argument("paths", metavar="DATA...", nargs=-1, required=True)
@click.option("--vectors", metavar="VECTORS", required=True, help="A model, or a file of vectors.")
@click.option("--target-vectors", metavar="VECTORS", help="Of the language to translate into.")
@click.option("-o", "--output", metavar="MODEL", required=True, help="The file to write.")
@click.option(
    "--validation",
    metavar="FILE",
    multiple=True,
    help="Data to stop by. Give it twice for a translator.  [default: a part of DATA]",
)
@click.option(
    "--cell", help="recursive or mean for sentiment, and elman for a tagger.  [default: lstm]"
)
@click.option("--field", help="The field of CoNLL-U that a tagger learns.  [default: upos]")
@click.option("--no-attention", is_flag=True, help="Translate through one vector.")
@click.option("--hidden-size", type=int, help="The size of the network's state.")
@click.option("--dropout", type=float, help="The share of values that training drops.")
@click.option("--epochs", type=int, help="The most passes over the data.")
@click.option("--patience", type=int, help="Stop after so many with no gain.  [default: 3]")
@click.option("--learning-rate", type=float, help="Adam's highest rate.")
@click.option("--seed", type=int, help="The same seed repeats a run.  [default: 1]")
@click.option("--threads", type=int, help="How many PyTorch uses.  [default: 1]")
@click.option("-q", "--quiet", is_flag=True, help="Show no progress bar.")
@common.encoding_option
@common.force_option
def train(
    task: str,
    paths: tuple[str, ...],
    output: str,
    validation: tuple[str, ...],
    quiet: bool,
    **options: Any,
) -> None:
    """Train a neural model, starting from word vectors.

    TASK is sentiment, whose DATA has a bracketed tree on each line; tagger, whose DATA is CoNLL-U
    or has a token and its label on each line; or translator, whose DATA is two line-aligned files.
    """
    settings = _given(task, options)
    data = _data(task, paths, "DATA")
    held_out = _data(task, validation, "--validation") if validation else None
    sources = [settings.pop(name) for name in ("vectors", "target_vectors") if name in settings]
    if task == "translator" and len(sources) < 2:
        raise click.UsageError("A translator needs --target-vectors too.")
    if settings.pop("no_attention", False):
        settings["attention"] = False
    names = ("epochs", "patience", "learning_rate", "threads", "encoding")
    fitting = {name: settings.pop(name) for name in names if name in settings}
    common.check_output(output, [*paths, *validation, *sources], "neural model")
    kind = getattr(import_module("sumparts.nn"), _CLASSES[task])
    model = kind(*(common.load_vectors(source, DocumentModel)[0] for source in sources), **settings)
    model.fit(data, held_out, progress=not quiet, **fitting).save(output)
    best = max(reversed(model.history), key=lambda record: record["validation"])
    click.echo(f"kept epoch {best['epoch']}, which validates at {best['validation']:.4g}", err=True)


@nn.command()
@common.model_argument
@click.argument("path", metavar="[TEXT]", default="-")
@click.option("-o", "--output", metavar="FILE", help="Write here, and not to standard output.")
@click.option("--trees", is_flag=True, help="Write the sentiment of every phrase, in brackets.")
@_beam_option
@common.encoding_option
@common.force_option
def predict(model_path: str, path: str, output: str | None, **options: Any) -> None:
    """Label or translate a file with a sentence on each line, or standard input.

    A sentiment model also reads bracketed trees, and a tagger CoNLL-U or labelled columns. A tagger
    writes CoNLL-U, and the other two write a line for each line.
    """
    if output:
        common.check_output(output, [model_path, path], "predictions")  # like any text
    task, model = _load(model_path)
    settings, result = _given(task, options), io.BytesIO()
    with open_input(sys.stdin.buffer if path == "-" else path) as file:
        if task == "tagger":
            model.write_conllu(file, result, **settings)
        else:
            answer = model.parse if settings.pop("trees", False) else model.predict
            lines = ("" if found is None else found for found in answer(file, **settings))
            result.writelines(f"{line}\n".encode(errors="replace") for line in lines)
    if not output and sys.stdout.isatty():
        for line in result.getvalue().decode().splitlines():
            common.show(line.expandtabs())
    else:
        with open_output(output or sys.stdout.buffer) as file:
            file.write(result.getvalue())


@nn.command()
@common.model_argument
@click.argument("paths", metavar="DATA...", nargs=-1, required=True)
@click.option("--binary", is_flag=True, help="Ask only if a sentence is negative or positive.")
@click.option("--own-trees", is_flag=True, help="Let the sentiment model build the trees.")
@click.option("--spans", is_flag=True, help="Give a tagger's F1 over the spans of BIO labels.")
@_beam_option
@common.encoding_option
def score(model_path: str, paths: tuple[str, ...], **options: Any) -> None:
    """Print a model's accuracy or BLEU on data of the kind that it was trained on."""
    task, model = _load(model_path)
    settings = _given(task, options)
    if settings.pop("own_trees", False):
        settings["given_trees"] = False
    measure = model.span_f1 if settings.pop("spans", False) else model.score
    common.show(f"{measure(_data(task, paths, 'DATA'), **settings):.4g}")
