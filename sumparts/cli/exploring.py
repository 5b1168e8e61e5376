"""`sumparts explore`."""

import click

from sumparts.cli import common
from sumparts.documents.command import _whole_files, column_option
from sumparts.documents.model import DocumentModel
from sumparts.explorer.words import word_contents
from sumparts.explorer.writing import write_page
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.text.rawtext import RawText


@click.command()
@common.model_argument
@click.option("-o", "--output", required=True, metavar="FILE", help="The .html file to write.")
@click.option(
    "--text",
    "paths",
    multiple=True,
    metavar="PATH",
    help="The files that were embedded, to put the start of each document in the page.",
)
@column_option
@common.encoding_option
@click.option("--workers", default=-1, help="The number of threads. -1 is every core.")
@common.force_option
def explore(
    model_path: str,
    output: str,
    paths: tuple[str, ...],
    column: str | None,
    encoding: str,
    workers: int,
) -> None:
    """Write a page for exploring a model's words, items or documents.

    It is one file, which opens in a browser with no server and no network.
    """
    if column and not paths:
        raise click.UsageError("--column is a column of --text. Name the files too.")
    common.check_output(output, [model_path, *paths], "page")
    kinds = SumModel, DocumentModel, PhraseVectors
    model = common.load_model(model_path, *kinds, mmap="r", workers=workers)
    if paths and not isinstance(model, DocumentModel):
        raise click.UsageError(f"--text is for a document model, and {model_path} is none.")
    if paths:
        text = RawText(paths, encoding, column)
        has_files = any(isinstance(tag, str) for tag in model.dv.index_to_key)
        model.explore(output, _whole_files(text, paths)[1] if has_files else text)
    elif isinstance(model, PhraseVectors):
        write_page(word_contents(model), output, workers)
    else:
        model.explore(output)
