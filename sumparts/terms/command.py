"""`sumparts terms`, and the `--terms` options of other commands."""

from typing import Any

import click

from sumparts.cli import common
from sumparts.files.opening import existing_path
from sumparts.model import SumModel
from sumparts.phrases.collection import read_phrase_list
from sumparts.queries.vectors import PhraseVectors
from sumparts.terms.term_list import key_of
from sumparts.terms.vectors import ORDERS, TermVectors, term_records

_LISTED = 30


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


def with_exported_terms(wv: PhraseVectors, query: str) -> str:
    """The query as the key that `export --terms` gave it, if the file has that term."""
    keys = (key_of(wv.tokens(spelt), "_") for spelt in (query, query.lower()))
    return next((key for key in keys if " " in query and key in wv.key_to_index), query)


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
@click.option(
    "--abbreviations",
    is_flag=True,
    help="List the terms that the text abbreviates, each with its abbreviation.",
)
@click.option(
    "-n", "--topn", type=click.IntRange(1), help="How many.  [default: 30, or every abbreviation]"
)
@common.json_option
def terms(
    model_path: str,
    order: str,
    min_count: int,
    abbreviations: bool,
    topn: int | None,
    as_json: bool,
) -> None:
    """List a model's multi-word terms.

    Compositionality is near 1 for a term that means what its words mean, and lower for one that
    doesn't. The nearest word is often an abbreviation or a synonym.
    """
    model = _with_terms(model_path)
    trained, topn = model._trained_terms, topn or (None if abbreviations else _LISTED)
    if abbreviations and trained.abbreviations is None:
        raise ValueError(f"{model_path} is from an older release. For abbreviations, train again.")
    records = term_records(model.wv, trained, order, min_count, topn, abbreviations)
    if as_json:
        common.show_json(records)
    elif abbreviations:
        common.show_table([("term", "abbreviation", "count"), *(list(r.values()) for r in records)])
    else:
        rows = [
            (r["term"], r["count"], f"{r['compositionality']:.2f}", r["nearest_word"])
            for r in records
        ]
        common.show_table([("term", "count", "compositionality", "nearest word"), *rows])
