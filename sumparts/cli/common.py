"""What the subcommands share: options, reading their inputs, and printing."""

import io
import json
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.files import (
    existing_path,
    inner_suffix,
    is_compressed,
    local_path,
    open_input,
)
from sumparts.runtime.printing import printable
from sumparts.runtime.saving import open_output
from sumparts.storage.vector_files import as_local_file, read_vectors
from sumparts.text.corpus import Corpus
from sumparts.text.folders import is_model, walk
from sumparts.text.rawtext import RawText
from sumparts.text.rules import RULES
from sumparts.text.sources import text_files

model_argument = click.argument("model_path", metavar="MODEL")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
topn_option = click.option("-n", "--topn", default=10, type=click.IntRange(1), help="How many.")
encoding_option = click.option("--encoding", default="utf-8", help="Of the input files.")


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `corpus_of` takes."""
    options = [
        encoding_option,
        click.option("--column", help="Read this column of CSV, TSV, JSON or Parquet files."),
        click.option(
            "--tokenizer",
            type=click.Choice(list(RULES)),
            help="How to split the text into words.  [default: the model's, or else paper]",
        ),
        click.option("--keep-case", is_flag=True, help="Don't lower-case the text."),
        click.option(
            "--tokenized",
            is_flag=True,
            help="Split at white space, and keep the tokens as they are.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def corpus_of(
    paths: Sequence[str],
    encoding: str,
    column: str | None,
    tokenized: bool,
    tokenizer: str | None = None,
    keep_case: bool = False,
    model: SumModel | None = None,
) -> Any:
    """The corpus that the options describe. Where they are silent, it is read as `model`'s was."""
    if tokenized and tokenizer:
        raise click.UsageError("--tokenized text is split already, so leave out --tokenizer.")
    paths = [existing_path(path) for path in paths]
    if model is not None and not (model.wv.tokenizes or tokenizer or tokenized):
        note = "The model was trained on ready tokens, so this text is read as --tokenized."
        click.echo(f"note: {note}", err=True)
        tokenized = True
    if not tokenized:
        return RawText(paths, encoding, column, tokenizer, False if keep_case else None)
    return Corpus(text_files(paths, encoding, None, column))


def check_output(path: str, inputs: Iterable[str] = ()) -> None:
    """Before the work, so that none is lost to a typing mistake. `inputs` may be folders."""
    if (target := local_path(path)) is None:
        return
    folder = os.path.dirname(os.path.abspath(target))
    if os.path.isdir(target):
        raise ValueError(f"{path} is a folder. Name a file to write.")
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device
        return
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise ValueError(f"{path} can't be written, since {folder} is missing or read-only.")
    if os.path.exists(target):
        for source in filter(None, map(local_path, inputs)):
            same = any(os.path.exists(f) and os.path.samefile(f, target) for f in walk(source))
            # The model of an earlier run is not read with its folder, so it may be replaced.
            if same and not (os.path.isdir(source) and is_model(target)):
                raise ValueError(f"{path} is an input too. Name another file to write.")


def load_vectors(path: str) -> tuple[PhraseVectors, SumModel | None]:
    """One of our models or another program's vectors, from a file, a URL or a pipe."""
    with as_local_file(path) as file:
        with open_input(file) as opened:
            is_pickle = opened.read(1) == pickle.PROTO
        # A pickle can run code, so it must not pass for one of our models. `load` refuses it.
        if not is_model(file) and (not is_pickle or inner_suffix(file) == ".kv"):
            return PhraseVectors.from_keyedvectors(read_vectors(file)), None
        can_map = file == existing_path(path) and not is_compressed(file)
        model = SumModel.load(file, "r" if can_map else None)
        return model.wv, model


def pictures() -> ModuleType:
    """`sumparts.plot`, which is slow to import, set to draw without a screen."""
    module = import_module("sumparts.plot")
    module.pyplot.switch_backend("agg")
    return module


def save_picture(ax: Any, path: str) -> None:
    # Drawn in memory, since matplotlib's writers don't recover from a failed write.
    picture = io.BytesIO()
    ax.figure.savefig(picture, dpi=150, format=inner_suffix(path)[1:] or "png")
    pictures().pyplot.close(ax.figure)
    with open_output(path) as file:
        file.write(picture.getvalue())


def show(line: str = "") -> None:
    """Users' words can't steer the terminal, or fail on one that lacks their script."""
    encoding = sys.stdout.encoding or "utf-8"
    click.echo(printable(line).encode(encoding, "backslashreplace").decode(encoding))


def show_json(value: Any) -> None:
    strict = json.loads(json.dumps(value), parse_constant=lambda _: None)  # JSON has no NaN
    click.echo(json.dumps(strict, indent=2))


def show_table(rows: Sequence[Sequence[Any]], indent: str = "") -> None:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        show(indent + "  ".join(map(str.ljust, map(str, row), widths)).rstrip())


def show_neighbours(neighbours: Sequence[tuple[Any, float]], indent: str = "") -> None:
    show_table([(key, f"{cosine:.3f}") for key, cosine in neighbours], indent)


def neighbour_records(neighbours: Sequence[tuple[Any, float]]) -> list[dict[str, Any]]:
    return [{"key": key, "similarity": cosine} for key, cosine in neighbours]
