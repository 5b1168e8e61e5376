"""`sumparts embed` and `sumparts search`."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import click
import numpy as np
from gensim.models.doc2vec import TaggedDocument
from numpy.lib import format as npy

from sumparts.arrays import Array
from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.documents.rows import blocks
from sumparts.files.opening import inner_suffix, shown_name
from sumparts.files.saving import open_output, together
from sumparts.runtime.extras import missing_extra
from sumparts.text.keys import find_id
from sumparts.text.rawtext import RawText
from sumparts.text.readers.tables import table_rows

_SHOWN_CHARACTERS = 100
_LEAST_OWN_COSINE = 0.95  # of a text to its stored vector, in a file whose rows were rounded

column_option = click.option(
    "--column", help="Read this column of CSV, TSV, JSON or Parquet files."
)
id_option = click.option("--id-column", help="This column of the table gives each row's tag.")


def _rows_by_id(text: RawText, id_column: str) -> Iterator[tuple[str, str]]:
    if text.column is None:
        raise click.UsageError("--id-column is a column of a table. Name the text's --column too.")
    seen: set[str] = set()
    for file in text.files():
        table = file.path if file.stream is None else file.stream
        rows = table_rows(table, [id_column, text.column], file.encoding)
        for number, (tag, cell) in enumerate(rows, 1):
            if (tag := tag.strip()) in seen or not tag:
                raise ValueError(
                    f"{shown_name(file.path)}, row {number}: the id {tag!r:.40} is empty or was "
                    "used before. --id-column needs a column with a different id in each row."
                )
            seen.add(tag)
            yield tag, cell


def _with_ids(text: RawText, id_column: str) -> tuple[list[str], Iterator[TaggedDocument]]:
    """The tags are filled in as the documents are read, since the table is read only once."""
    tags: list[str] = []

    def documents() -> Iterator[TaggedDocument]:
        for tag, cell in _rows_by_id(text, id_column):
            tags.append(tag)
            yield TaggedDocument(cell, [tag])

    return tags, documents()


def _write_npy(vectors: Array, file: IO[bytes]) -> None:
    """A block at a time, since the vectors may be mapped from a file larger than memory."""
    npy.write_array_header_1_0(file, npy.header_data_from_array_1_0(vectors))
    for rows in blocks(vectors):
        file.write(vectors[rows].tobytes())


def _pyarrow() -> Any:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise missing_extra("Writing Parquet", "pyarrow", "parquet") from error
    return pyarrow


def _write_parquet(vectors: Array, file: IO[bytes], name: str, tags: list[str] | None) -> None:
    pyarrow, size = _pyarrow(), vectors.shape[1]
    fields = [("vector", pyarrow.list_(pyarrow.float32(), size))]
    schema = pyarrow.schema(fields if tags is None else [(name, pyarrow.string()), *fields])
    with pyarrow.parquet.ParquetWriter(file, schema, use_dictionary=False) as writer:
        for rows in blocks(vectors):
            lists = pyarrow.FixedSizeListArray.from_arrays(np.ravel(vectors[rows]), size)
            columns = [lists] if tags is None else [pyarrow.array(tags[rows]), lists]
            writer.write_table(pyarrow.Table.from_arrays(columns, schema=schema))


def _whole_files(text: RawText, paths: Sequence[str]) -> tuple[list[str], Iterator[TaggedDocument]]:
    """A file's tag is its path as typed, unless that is absolute or leads out of this folder.

    Then it is the path below the folder that the files share.
    """
    files = list({file.path: file for file in text.files()}.values())
    local = [os.path.abspath(file.path) for file in files if "://" not in file.path]
    shared = os.path.commonpath([os.path.dirname(path) for path in local]) if local else ""
    here = Path.cwd()
    as_typed = not any(map(os.path.isabs, paths)) and Path(shared).is_relative_to(here)
    start = here if as_typed else shared
    names = [
        shown_name(file.path) if "://" in file.path else os.path.relpath(file.path, start)
        for file in files
    ]
    tags = [os.fsencode(name).decode(errors="backslashreplace") for name in names]
    if repeated := [tag for tag, count in Counter(tags).items() if count > 1]:
        raise ValueError(f"Two inputs would have the tag {repeated[0]}. Give each its own name.")
    texts = ("\n".join(file.rows()) for file in files)
    return tags, (TaggedDocument(text, [tag]) for text, tag in zip(texts, tags, strict=True))


@click.command()
@click.argument("paths", metavar="TEXT...", nargs=-1, required=True)
@click.option(
    "-o", "--output", metavar="FILE", help="Write the vectors to a .npy or .parquet file."
)
@click.option("--save", metavar="MODEL", help="Train, and write the model for search and --model.")
@click.option("-m", "--model", metavar="MODEL", help="Use this document model, and don't train.")
@click.option("--words", metavar="VECTORS", help="Start from word vectors or a model2vec folder.")
@column_option
@id_option
@click.option("--whole-files", is_flag=True, help="Each file is one document, not each line.")
@common.encoding_option
@common.tokenizer_beside_words_option
@common.keep_case_option
@click.option("--vector-size", type=int, help="The number of dimensions.  [default: 512]")
@click.option("--epochs", type=int, help="How long to train.  [default: 20]")
@click.option("--seed", type=int, help="The same seed gives the same vectors.  [default: 1]")
@click.option(
    "--trainable/--no-trainable", default=True, help="Without, the model is half as large."
)
@click.option("--workers", default=-1, help="The number of threads. -1 is every core.")
@click.option("--memory-limit", metavar="SIZE", help="Such as 4GB.")
@click.option("--temp-dir", metavar="FOLDER", help="For what doesn't fit in memory.")
@common.force_option
def embed(
    paths: tuple[str, ...],
    output: str | None,
    save: str | None,
    model: str | None,
    column: str | None,
    id_column: str | None,
    whole_files: bool,
    trainable: bool,
    encoding: str,
    keep_case: bool,
    **options: Any,
) -> None:
    """Give each line or row of the text a vector.

    The output has one row for each row of the input, in order, and a blank one gets zeros. A
    model is trained on the text itself, unless --model names one.
    """
    resources = {name: options.pop(name) for name in ("workers", "memory_limit", "temp_dir")}
    settings = {name: value for name, value in options.items() if value is not None}
    settings |= {"lowercase": False} if keep_case else {}
    if model and (settings or save):
        name = next(iter(settings), "save").replace("lowercase", "keep-case").replace("_", "-")
        raise click.UsageError(f"--model is trained already, so leave out --{name}.")
    if id_column and whole_files:
        raise click.UsageError(
            "--whole-files tags each file by its path, so leave out --id-column."
        )
    _check_outputs(output, save, [*paths, *filter(None, [model, options["words"]])])
    text = RawText(paths, encoding, column)
    tags, documents = _whole_files(text, paths) if whole_files else (None, text)
    if id_column:
        tags, documents = _with_ids(text, id_column)
    if model:
        vectors = common.load_model(model, DocumentModel, mmap="r", **resources).encode(documents)
    else:
        trained = DocumentModel(documents, **settings, **resources)
        vectors = trained.dv.vectors
    with together():
        if save:
            trained.save(save, trainable)
        if output:
            with open_output(output) as file:
                if inner_suffix(output) == ".npy":
                    _write_npy(vectors, file)
                else:
                    _write_parquet(vectors, file, "id" if id_column else "file", tags)
    blank = sum(int((~vectors[rows].any(axis=1)).sum()) for rows in blocks(vectors))
    zeros = f", of which {blank:,} had no words and got zeros" if blank else ""
    click.echo(f"{len(vectors):,} vectors of {vectors.shape[1]} dimensions{zeros}", err=True)


def _check_outputs(output: str | None, save: str | None, inputs: list[str]) -> None:
    if not output and not save:
        raise click.UsageError("Name a file for the vectors (-o), for the model (--save), or both.")
    if output and inner_suffix(output) not in (".npy", ".parquet"):
        raise click.UsageError(f"{output} must end in .npy or .parquet.")
    if output and save and os.path.realpath(output) == os.path.realpath(save):
        raise click.UsageError("-o and --save name the same file. Give each its own.")
    if output and inner_suffix(output) == ".parquet":
        _pyarrow()
    if output:
        kind = "numpy" if inner_suffix(output) == ".npy" else "parquet"
        common.check_output(output, inputs, kind=kind)
    if save:
        common.check_output(save, inputs, kind="DocumentModel")


def _texts_of(
    text: RawText, id_column: Any, docs: DocumentModel, tags: list[Any]
) -> dict[Any, str]:
    rows: Any = enumerate(row for file in text.files() for row in file.rows())
    rows = _rows_by_id(text, id_column) if id_column else rows
    wanted = set(tags)
    texts = {tag: row for key, row in rows if (tag := find_id(key, wanted)) is not None}
    if len(texts) < len(wanted) or any(
        docs.infer_vector(row) @ docs.dv[tag] < _LEAST_OWN_COSINE for tag, row in texts.items()
    ):
        raise ValueError(
            "The rows of --text are not the model's documents. Give the files and the columns "
            "that embed had, in the same order."
        )
    return texts


@click.command()
@common.model_argument
@click.argument("query", metavar="QUERY...", nargs=-1, required=True)
@click.option("--text", "paths", multiple=True, help="The files that were embedded, to show rows.")
@column_option
@id_option
@common.encoding_option
@common.topn_option
@common.json_option
def search(
    model_path: str,
    query: tuple[str, ...],
    paths: tuple[str, ...],
    column: str | None,
    id_column: str | None,
    encoding: str,
    topn: int,
    as_json: bool,
) -> None:
    """The nearest documents to a query, in a model that `embed --save` wrote.

    Each comes with its tag and its cosine. A row's tag is its id, or else its number from 0.
    """
    if (column or id_column) and not paths:
        raise click.UsageError("--column and --id-column are of --text. Name the files too.")
    docs = common.load_model(model_path, DocumentModel, mmap="r")
    found = docs.most_similar(" ".join(query), topn)
    if not found and len(docs.dv):
        raise ValueError("The query has no words.")
    records = [{"tag": tag, "similarity": cosine} for tag, cosine in found]
    rows: list[list[Any]] = [[tag, f"{cosine:.3f}"] for tag, cosine in found]
    if paths:
        texts = _texts_of(
            RawText(paths, encoding, column), id_column, docs, [tag for tag, _ in found]
        )
        for record, row in zip(records, rows, strict=True):
            record["text"] = texts[row[0]]
            row.append(" ".join(texts[row[0]].split())[:_SHOWN_CHARACTERS])
    if as_json:
        common.show_json(records)
    else:
        common.show_table(rows)
