"""`sumparts recommend`, and the options of `sumparts train` that are for items."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import click

from sumparts.arrays import Key
from sumparts.cli import common
from sumparts.model import SumModel
from sumparts.runtime.warning import warn
from sumparts.text.sessions import Sessions

EVENT_OPTIONS = ("by", "item", "order", "gap", "dayfirst")

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,39}")


def item_options(command: Callable[..., None]) -> Callable[..., None]:
    """EVENT_OPTIONS, and `ordered`."""
    options = [
        click.option("--by", metavar="COLUMN", help="Read a table of events, grouped by this."),
        click.option("--item", metavar="COLUMN", help="The table's column of items."),
        click.option("--order", metavar="COLUMN", help="Its column of times.  [default: by row]"),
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


def with_recipe(settings: dict[str, Any], events: dict[str, Any]) -> dict[str, Any]:
    """A table of events, or a set of baskets, is of items unless the user says otherwise."""
    of_items = events["by"] is not None or settings.get("ordered") is False
    return {"recipe": "items"} | settings if of_items else settings


def corpus_of(
    paths: Sequence[str],
    reading: dict[str, Any],
    events: dict[str, Any],
    settings: dict[str, Any],
    model: SumModel | None = None,
) -> Any:
    """The table of events that the options describe, or else the text. `model` is to be updated."""
    if all(value is None for value in events.values()):
        if settings.get("recipe") == "items" and not reading["tokenizer"]:
            reading = reading | {"tokenized": True}
        return common.corpus_of(paths, **reading, model=model)
    if events["by"] is None or events["item"] is None:
        raise click.UsageError("A table of events needs both --by and --item.")
    if len(paths) > 1:
        raise click.UsageError("--by reads one table. Join the files, or add each with --update.")
    if unused := [name for name in ("column", "tokenizer") if reading[name]]:
        raise click.UsageError(f"--{unused[0]} is for text, and can't go with --by.")
    sessions = Sessions(paths[0], **events, encoding=reading["encoding"])
    if events["order"] is None and (model.ordered if model else settings.get("ordered", True)):
        warn("The events keep the order of their rows. Pass --order, or --unordered for baskets.")
    return (_as_keys(items, model) for items in sessions) if model else sessions


def _as_keys(items: Sequence[Key], model: SumModel) -> list[Any]:
    """A model that was trained in Python may hold 7 where a file or a command line says "7"."""
    if not isinstance(next(iter(model.wv.index_to_key), None), int):
        return list(items)
    return [
        int(item) if item not in model.wv.key_to_index and _INTEGER.fullmatch(str(item)) else item
        for item in items
    ]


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
    model = SumModel.load(model_path, mmap="r")
    seen, among, left_out = (_as_keys(items, model) for items in (history, candidates, exclude))
    if unknown := [key for key in (*seen, *among, *left_out) if key not in model.wv.key_to_index]:
        warn(f"The model doesn't know {', '.join(map(repr, unknown[:10]))}, and goes by the rest.")
    found = model.recommend(seen, topn, not include_seen, among or None, left_out or None)
    if as_json:
        common.show_json([{"key": key, "score": score} for key, score in found])
    else:
        common.show_neighbours(found)


COMMANDS = (recommend,)
