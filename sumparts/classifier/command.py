"""`sumparts supervised`, `sumparts test` and `sumparts predict`."""

import codecs
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import tee
from typing import Any

import click

from sumparts.classifier.labelled_files import (
    Labels,
    labelled_texts,
    unlabelled_texts,
    without_labels,
)
from sumparts.classifier.model import TextClassifier
from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.printing import as_cell
from sumparts.text.rawtext import RawText
from sumparts.text.sources import checked_encoding

files_argument = click.argument("paths", metavar="FILE...", nargs=-1, required=True)
column_option = click.option("--column", help="The texts, in CSV, TSV, JSON or Parquet files.")
label_option = click.option("--label", help="The labels' column, in those files.")
k_option = click.option("-k", default=1, help="The most labels for a text. -1 is all of them.")
threshold_option = click.option("--threshold", default=0.0, help="The least probability.")


def _labelled(paths: tuple[str, ...], encoding: str, column: Any, label: Any) -> Iterator[Any]:
    if (column is None) != (label is None) or (column is not None and column == label):
        raise click.UsageError("A table needs --column for its texts, and another for --label.")
    return labelled_texts(paths, encoding, column, label)


@click.command()
@files_argument
@click.option("-o", "--output", metavar="MODEL", required=True, help="The file to write.")
@column_option
@label_option
@click.option("--unlabelled", metavar="PATH", multiple=True, help="More texts, without labels.")
@click.option(
    "--words", metavar="VECTORS", help="Word vectors, or a document model, to start from."
)
@common.encoding_option
@common.tokenizer_beside_words_option
@common.keep_case_option
@click.option("--seed", default=1, help="The same seed gives the same model.")
@click.option("--workers", default=-1, help="The number of threads. -1 is every core.")
@click.option("--memory-limit", metavar="SIZE", help="Such as 4GB.")
@click.option("--temp-dir", metavar="FOLDER", help="For what doesn't fit in memory.")
@common.force_option
def supervised(
    paths: tuple[str, ...],
    output: str,
    column: str | None,
    label: str | None,
    unlabelled: tuple[str, ...],
    words: Any,
    encoding: str,
    keep_case: bool,
    **settings: Any,
) -> None:
    """Train a classifier of texts.

    Each line has its labels as fastText takes them: "__label__a __label__b the text". A table
    needs --column and --label.
    """
    examples = _labelled(paths, encoding, column, label)
    common.check_output(output, [*paths, *unlabelled, *filter(None, [words])], "TextClassifier")
    if words and not os.path.isdir(words):
        words = common.load_model(words, SumModel, DocumentModel, PhraseVectors, mmap="r")
    labels: list[Labels] = []

    def texts() -> Iterator[str]:
        for text, own in examples:
            labels.append(own)
            yield text

    more = unlabelled_texts(unlabelled, encoding, column) if unlabelled else None
    classifier = TextClassifier(words, lowercase=False if keep_case else None, **settings)
    classifier.fit(texts(), iter(labels), unlabelled=more).save(output)
    click.echo(f"{len(labels):,} texts with {len(classifier.classes_):,} labels", err=True)


def _scores(right: int, given: int, true: int) -> dict[str, float | None]:
    return {
        "precision": right / given if given else None,
        "recall": right / true if true else None,
        "f1": 2 * right / (given + true) if given + true else None,
    }


@click.command()
@common.model_argument
@files_argument
@column_option
@label_option
@common.encoding_option
@k_option
@threshold_option
@common.json_option
def test(
    model_path: str,
    paths: tuple[str, ...],
    column: str | None,
    label: str | None,
    encoding: str,
    k: int,
    threshold: float,
    as_json: bool,
) -> None:
    """A classifier's precision and recall at k on labelled texts, in all and by label."""
    examples, again = tee(_labelled(paths, encoding, column, label))
    classifier = common.load_model(model_path, TextClassifier)
    counts: list[Counter[str]] = [Counter(), Counter(), Counter()]  # right, given and true
    found, texts = classifier._top_labels((text for text, _ in examples), k, threshold), 0
    for best, (_, own) in zip(found, again, strict=True):
        given, true = {str(name) for name, _ in best}, {own} if isinstance(own, str) else set(own)
        for count, names in zip(counts, (given & true, given, true), strict=True):
            count.update(names)
        texts += 1
    if not texts:
        raise ValueError("There are no labelled texts to test on.")
    if not counts[2].keys() & set(map(str, classifier.classes_.tolist())):
        raise ValueError(
            f"The model knows none of these texts' labels, such as {next(iter(counts[2]))!r:.40}. "
            f"Its own are like {str(classifier.classes_[0])!r:.40}."
        )
    overall = _scores(*(count.total() for count in counts))
    by_label = [
        {"label": name, **_scores(*(count[name] for count in counts)), "texts": counts[2][name]}
        for name in sorted(counts[1] | counts[2], key=lambda name: (-counts[2][name], name))
    ]
    if as_json:
        common.show_json({"texts": texts, "k": k, **overall, "labels": by_label})
        return

    def cell(value: Any) -> Any:
        return "-" if value is None else f"{value:.3f}" if isinstance(value, float) else value

    at_k = [(f"{name} at {k}", cell(overall[name])) for name in ("precision", "recall")]
    common.show_table([("texts", texts), *at_k])
    common.show()
    common.show_table([list(by_label[0]), *(list(map(cell, row.values())) for row in by_label)])


def _arriving_lines(encoding: str) -> Iterator[list[str]]:
    """Whatever whole lines stdin has by now, so that a program can wait for each answer."""
    decoder, rest = codecs.getincrementaldecoder(checked_encoding(encoding))(), ""
    while data := sys.stdin.buffer.read1(1 << 19):  # type: ignore[union-attr]
        *lines, rest = (rest + decoder.decode(data)).split("\n")
        yield lines
    if rest := rest + decoder.decode(b"", final=True):
        yield [rest]


@click.command()
@common.model_argument
@click.argument("paths", metavar="[FILE]...", nargs=-1)
@column_option
@common.encoding_option
@k_option
@threshold_option
@click.option("-p", "--probabilities", is_flag=True, help="Follow each label with its probability.")
def predict(
    model_path: str,
    paths: tuple[str, ...],
    column: str | None,
    encoding: str,
    k: int,
    threshold: float,
    probabilities: bool,
) -> None:
    """Print a line of labels for each line or row of the files, or of stdin.

    The likeliest comes first, and tabs lie between them.
    """
    classifier = common.load_model(model_path, TextClassifier)
    parts: Iterable[Iterable[str]] = _arriving_lines(encoding)
    if paths not in ((), ("-",)) or column:
        sources = [sys.stdin.buffer if path == "-" else path for path in paths or ["-"]]
        parts = (file.rows() for file in RawText(sources, encoding, column).files())
    shown = {label: common.shown(as_cell(str(label))) for label in classifier.classes_.tolist()}
    form = "{}\t{:.4f}" if probabilities else "{}"
    for texts in parts:
        for best in classifier._top_labels(map(without_labels, texts), k, threshold):
            sys.stdout.write("\t".join([form.format(shown[name], p) for name, p in best]) + "\n")
        sys.stdout.flush()
