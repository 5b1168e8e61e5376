"""What the subcommands share: options, reading their inputs, and printing."""

import json
import os
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click
from gensim.models import KeyedVectors

from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.files import open_input
from sumparts.storage.container import is_container
from sumparts.text.corpus import Corpus
from sumparts.text.rawtext import RawText, files_under
from sumparts.text.rules import RULES
from sumparts.text.sources import TextFile, checked_encoding, existing_path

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
    if model is not None and not model.wv.tokenizes and not tokenizer:
        tokenized = True
    if not tokenized:
        return RawText(paths, encoding, column, tokenizer, False if keep_case else None)
    files = [file for path in paths for file in files_under(existing_path(path))]
    return Corpus([TextFile(file, checked_encoding(encoding), None, column) for file in files])


def check_output(path: str, inputs: Iterable[str] = ()) -> None:
    """Before the work, so that none is lost to a typing mistake."""
    folder = os.path.dirname(os.path.abspath(path))
    if os.path.isdir(path):
        raise ValueError(f"{path} is a folder; name a file to write")
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise ValueError(f"{path} can't be written: {folder} is missing or read-only")
    if os.path.exists(path) and any(os.path.samefile(path, other) for other in inputs):
        raise ValueError(f"{path} is an input too; name another file to write")


def load_vectors(path: str) -> tuple[PhraseVectors, SumModel | None]:
    """One of our models, or a word2vec file in text or binary."""
    if is_container(path):
        model = SumModel.load(path, mmap="r")
        return model.wv, model
    try:
        with open_input(path) as file:
            _, size = map(int, file.readline(100).split())
            numbers = file.readline(64 * size + 4096).split()[1:]
        is_text = len(numbers) == size and not b"".join(numbers).translate(None, b"0123456789.-+eE")
        vectors = KeyedVectors.load_word2vec_format(os.path.abspath(path), binary=not is_text)
    except (ValueError, EOFError, MemoryError) as error:
        raise ValueError(
            f"{path} is not a sumparts model file, nor a whole word2vec file"
        ) from error
    return PhraseVectors.from_keyedvectors(vectors), None


def show(line: str = "") -> None:
    """Users' words can't steer the terminal, or fail on one that lacks their script."""
    encoding = sys.stdout.encoding or "utf-8"
    safe = "".join(ascii(c)[1:-1] if c < " " or "\x7f" <= c <= "\x9f" else c for c in line)
    click.echo(safe.encode(encoding, "backslashreplace").decode(encoding))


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
