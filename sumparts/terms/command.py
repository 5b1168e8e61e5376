"""`sumparts terms`, and the `--terms` options of other commands."""

from typing import Any

import click

from sumparts.cli import common
from sumparts.files.opening import existing_path
from sumparts.model import SumModel
from sumparts.phrases.collection import read_phrase_list
from sumparts.terms.vectors import ORDERS, TermVectors, term_records


def terms_argument(option: str, encoding: str, output: str) -> Any:
    """`train --terms` as `SumModel` takes it."""
    if option in ("auto", "none"):
        return None if option == "none" else option
    common.check_output(output, [option])
    return read_phrase_list(existing_path(option), encoding)


def _with_terms(path: str) -> SumModel:
    _, model = common.load_vectors(path)
    if model is None:
        raise ValueError(f"{path} holds only vectors. Terms need a sumparts model.")
    if not model.info()["terms"]:
        raise ValueError(
            f"{path} has no terms. Train a model on text with --terms auto, or give your own "
            "list as --terms FILE."
        )
    return model


def load_terms(path: str) -> TermVectors:
    return _with_terms(path).terms


@click.command()
@common.model_argument
@click.option(
    "--sort",
    "order",
    type=click.Choice(ORDERS),
    default=ORDERS[0],
    help="best is frequent terms whose words are seldom seen apart. count is the most frequent "
    "first, and compositionality is the least like its words first.",
)
@click.option("--min-count", default=1, type=click.IntRange(1), help="Leave out rarer terms.")
@click.option("-n", "--topn", default=30, type=click.IntRange(1), help="How many.")
@common.json_option
def terms(model_path: str, order: str, min_count: int, topn: int, as_json: bool) -> None:
    """List a model's multi-word terms.

    Compositionality is near 1 for a term that means what its words mean, and lower for one that
    doesn't. The nearest word is often an abbreviation or a synonym.
    """
    model = _with_terms(model_path)
    records = term_records(model.wv, model._trained_terms, order, min_count, topn)
    if as_json:
        common.show_json(records)
        return
    rows = [
        (r["term"], r["count"], f"{r['compositionality']:.2f}", r["nearest_word"]) for r in records
    ]
    common.show_table([("term", "count", "compositionality", "nearest word"), *rows])
