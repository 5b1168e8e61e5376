"""`sumparts explain` and `sumparts compare`."""

from typing import Any

import click

from sumparts.cli import common
from sumparts.model import SumModel
from sumparts.text.documents import DOCUMENTS

_NAMED = 4  # of the contexts in a group


@click.command()
@common.model_argument
@click.argument("first", metavar="WORD")
@click.argument("second", metavar="[OTHER]", required=False)
@common.topn_option
@common.json_option
def explain(model_path: str, first: str, second: str | None, topn: int, as_json: bool) -> None:
    """The contexts that make two words similar, or that say most about one."""
    records = common.load_model(model_path, SumModel, mmap="r").explain(first, second, topn)
    if as_json:
        common.show_json(records)
        return
    targets = [first] if second is None else [first, second]
    rows = [("contexts", "share", *(f"near {target}" for target in targets))]
    for record in records:
        counts = [f"{count:.1f}" for count in record["counts"] or ()] or [""] * len(targets)
        names = list(map(str, record["contexts"][:_NAMED] or [record["context"]]))
        names += [f"+{more:,}"] if (more := len(record["contexts"]) - _NAMED) > 0 else []
        rows.append((" ".join(names), f"{record['share']:+.3f}", *counts))
    total = sum(record["share"] for record in records)
    common.show_table([*rows, ("(total)", f"{total:+.3f}", *[""] * len(targets))])


@click.command()
@common.model_argument
@click.argument("first", metavar="CORPUS_A")
@click.argument("second", metavar="CORPUS_B")
@common.corpus_options
@click.option(
    "--documents",
    type=click.Choice(DOCUMENTS),
    help="What one document is: a line, a block between blank lines, or a file. By default it "
    "is a file in a folder of four or more, and otherwise a line.",
)
@click.option("--min-count", default=10, help="Compare words seen this often in each corpus.")
@click.option("-n", "--topn", default=20, type=click.IntRange(0), help="How many; 0 for all.")
@click.option("--plot", metavar="FILE", help="Draw them too, as a .png, .svg or .pdf file.")
@common.force_option
@click.option("--workers", default=-1, help="Threads; -1 is every core.")
@common.json_option
def compare(
    model_path: str,
    first: str,
    second: str,
    documents: str | None,
    min_count: int,
    topn: int,
    plot: str | None,
    workers: int,
    as_json: bool,
    **reading: Any,
) -> None:
    """The words whose use differs most between two files or folders."""
    if plot:
        pictures = common.pictures()
        common.check_output(plot, [model_path, first, second], kind="picture")
    model = common.load_model(model_path, SumModel, mmap="r", workers=workers)
    corpus_a, corpus_b = (common.corpus_of([p], model=model, **reading) for p in (first, second))
    records = model.compare(corpus_a, corpus_b, min_count, documents)[: topn or None]
    if as_json:
        common.show_json(records)
    else:
        header = "word", "change", "p", "in A", "in B", "nearest in A", "nearest in B"
        rows = [
            (
                *(record["word"], f"{record['change']:.1f}", f"{record['p_value']:.1g}"),
                *(record["count_a"], record["count_b"]),
                *(
                    " ".join(map(str, words[:3]))
                    for words in (record["nearest_a"], record["nearest_b"])
                ),
            )
            for record in records
        ]
        common.show_table([header, *rows])
    if plot:
        common.save_picture(pictures.changes(records), plot)
