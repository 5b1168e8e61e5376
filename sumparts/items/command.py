"""`sumparts recommend`, and the options of `sumparts train` that are for items."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from sumparts.cli import common
from sumparts.files.opening import existing_path, inner_suffix
from sumparts.items.basket_files import baskets_in, check_spaces_part_items
from sumparts.items.sessions import Sessions
from sumparts.model import SumModel
from sumparts.runtime.warning import warn
from sumparts.text.keys import find_id
from sumparts.text.readers.tables import column_names

EVENT_OPTIONS = ("by", "item", "order", "gap", "dayfirst")


def item_options(command: Callable[..., None]) -> Callable[..., None]:
    """EVENT_OPTIONS, and `ordered`."""
    options = [
        click.option("--by", metavar="COLUMN", help="Read a table of events, grouped by this."),
        click.option("--item", metavar="COLUMN", help="The table's column of items."),
        click.option(
            "--order", metavar="COLUMN", help="Its column of times, or none.  [default: time]"
        ),
        click.option("--gap", metavar="TIME", help="A longer pause starts a visit, as in 30min."),
        click.option(
            "--dayfirst/--monthfirst", default=None, help="How to read a date such as 03/04/2024."
        ),
        click.option(
            "--ordered/--unordered", default=None, help="Baskets are unordered.  [default: ordered]"
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def corpus_of(
    paths: Sequence[str],
    reading: dict[str, Any],
    events: dict[str, Any],
    settings: dict[str, Any],
    model: SumModel | None = None,
) -> Any:
    """The events, baskets or text that the options describe. `model` is to be updated."""
    known = model.info() if model else settings
    ordered = known.get("ordered", True)
    first = known.get("reading", {})
    if "by" in first and not (reading["column"] or reading["tokenized"] or reading["tokenizer"]):
        first = first | {"order": "none" if first["order"] is None else first["order"]}
        events = {name: first[name] if value is None else value for name, value in events.items()}
    if any(value is not None for value in events.values()):
        return _sessions(paths, reading, events, ordered)
    if (known.get("recipe") == "items" or not ordered) and not reading["tokenizer"]:
        if not (reading["column"] or reading["tokenized"]):
            paths = [existing_path(path) for path in paths]
            if all(inner_suffix(path) in (".csv", ".tsv") for path in paths):
                return baskets_in(paths, reading["encoding"])
            check_spaces_part_items(paths, model.wv.index_to_key[:100] if model else [])
        reading = reading | {"tokenized": not known.get("raw_text")}
    return common.corpus_of(paths, **reading, model=model)


def _sessions(
    paths: Sequence[str], reading: dict[str, Any], events: dict[str, Any], ordered: bool
) -> Sessions:
    if events["by"] is None or events["item"] is None:
        raise click.UsageError("A table of events needs both --by and --item.")
    if len(paths) > 1:
        raise click.UsageError("--by reads one table. Join the files, or name their folder.")
    if unused := [name for name in ("column", "tokenizer") if reading[name]]:
        raise click.UsageError(f"--{unused[0]} is for text, and can't go with --by.")
    order, encoding = events["order"], reading["encoding"]
    if order is None and (ordered or events["gap"]):
        names = column_names(paths[0], encoding)
        if "time" in (name.strip().lower() for name in names):
            order = "time"
        elif len(names) > 2:
            raise click.UsageError(
                f"Say with --order which column orders the events: {', '.join(names[:50])}. Pass "
                "--order none if the rows are in order, or --unordered for baskets."
            )
    events = events | {"order": None if order == "none" else order}
    return Sessions(paths[0], **events, encoding=encoding)


@click.command()
@common.model_argument
@click.argument("history", metavar="[ITEM]...", nargs=-1)
@click.option("--candidates", multiple=True, metavar="ITEM", help="Choose only among these.")
@click.option("--exclude", multiple=True, metavar="ITEM", help="Leave this one out.")
@click.option("--include-seen", is_flag=True, help="Let the given items be recommended too.")
@common.topn_option
@common.json_option
def recommend(
    model_path: str,
    history: tuple[str, ...],
    candidates: tuple[str, ...],
    exclude: tuple[str, ...],
    include_seen: bool,
    topn: int,
    as_json: bool,
) -> None:
    """What comes after some items, given with the latest last, or what else goes with them.

    With no items, it gives the most popular ones.
    """
    model = common.load_model(model_path, SumModel, mmap="r")
    given, known = (*history, *candidates, *exclude), model.wv.key_to_index
    if unknown := [key for key in given if find_id(key, known) is None]:
        warn(f"The model doesn't know {', '.join(map(repr, unknown[:10]))}, and goes by the rest.")
    found = model.recommend(history, topn, not include_seen, candidates or None, exclude or None)
    if as_json:
        common.show_json([{"key": key, "score": score} for key, score in found])
    else:
        common.show_neighbours(found)
