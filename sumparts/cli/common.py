"""What the subcommands share: options, reading their inputs, and printing."""

import io
import json
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from sumparts.cli.outputs import check_output as check_output
from sumparts.cli.outputs import force_option as force_option
from sumparts.files.opening import existing_path, inner_suffix, is_compressed
from sumparts.files.saving import open_output
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.printing import printable
from sumparts.storage.vector_files import as_local_file, kind_of, read_vectors
from sumparts.text.corpus import Corpus
from sumparts.text.rawtext import RawText
from sumparts.text.rules import RULES
from sumparts.text.sources import text_files

model_argument = click.argument("model_path", metavar="MODEL")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
topn_option = click.option("-n", "--topn", default=10, type=click.IntRange(1), help="How many.")
encoding_option = click.option("--encoding", default="utf-8", help="Of the input files.")
keep_case_option = click.option("--keep-case", is_flag=True, help="Don't lower-case the text.")
tokenizer_beside_words_option = click.option(
    "--tokenizer",
    type=click.Choice(list(RULES)),
    help="How to split the text.  [default: that of --words, or else standard]",
)


def corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    """The options that `corpus_of` takes."""
    options = [
        encoding_option,
        click.option("--column", help="Read this column of CSV, TSV, JSON or Parquet files."),
        click.option(
            "--tokenizer",
            type=click.Choice(list(RULES)),
            help="How to split the text into words.  [default: the model's, or else standard]",
        ),
        keep_case_option,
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
        note = "The model was trained on pre-tokenised text, so this text is read as --tokenized."
        click.echo(f"note: {note}", err=True)
        tokenized = True
    if not tokenized:
        return RawText(paths, encoding, column, tokenizer, False if keep_case else None)
    return Corpus(text_files(paths, encoding, None, column))


_USES = {
    "SumModel": "a SumModel. Use `sumparts similar`",
    "DocumentModel": "a DocumentModel. Use `sumparts search`",
    "TextClassifier": "a TextClassifier. Use `sumparts predict`",
    "neural model": "a neural model. Use `sumparts nn predict`",
}


def load_model(path: str, *kinds: type, mmap: str | None = None, **resources: Any) -> Any:
    """A model of one of the `kinds`, from a file, a URL or a pipe.

    With `PhraseVectors` among them, another program's file of vectors will do too.
    """
    with as_local_file(path) as file:
        found = kind_of(file)
        kind: Any = next((kind for kind in kinds if kind.__name__ == found), None)
        if kind is None and found in _USES:
            raise ValueError(f"{path} is {_USES[found]}.")
        if kind is None and found != "damaged model" and PhraseVectors in kinds:
            kv = read_vectors(file)
            return kv if isinstance(kv, PhraseVectors) else PhraseVectors.from_keyedvectors(kv)
        can_map = file == existing_path(path) and not is_compressed(file)
        # If it is of no known kind, the first class says what is wrong with it.
        kind = kind or kinds[0]
        return kind.load(file, mmap if can_map else None, **resources)


def load_vectors(path: str, *other_kinds: type) -> tuple[PhraseVectors, SumModel | None]:
    """The word vectors of a `SumModel`, of one of `other_kinds`, or of another program."""
    loaded = load_model(path, SumModel, PhraseVectors, *other_kinds, mmap="r")
    return getattr(loaded, "wv", loaded), loaded if isinstance(loaded, SumModel) else None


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


def shown(text: str) -> str:
    """Users' words can't steer the terminal, or fail on one that lacks their script."""
    encoding = sys.stdout.encoding or "utf-8"
    return printable(text).encode(encoding, "backslashreplace").decode(encoding)


def show(line: str = "") -> None:
    click.echo(shown(line))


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
