"""`sumparts recommend`, and the options of `sumparts train` that are for items."""

import csv
import io
from collections.abc import Callable, Sequence
from functools import reduce
from itertools import islice
from typing import Any

import click

from sumparts.cli import common
from sumparts.files.opening import existing_path, inner_suffix
from sumparts.files.saving import open_output
from sumparts.items.basket_files import baskets_in, check_spaces_part_items
from sumparts.items.edge_lists import edge_list
from sumparts.items.edges import Edges
from sumparts.items.sessions import Sessions
from sumparts.model import SumModel
from sumparts.runtime.printing import as_cell
from sumparts.runtime.warning import warn
from sumparts.text.keys import find_id
from sumparts.text.readers.headers import places_of
from sumparts.text.readers.tables import column_names, table_rows

_SESSION_OPTIONS = ("by", "item", "order", "gap", "dayfirst", "weight")
_EDGE_OPTIONS = ("edges", "source", "target", "directed")
EVENT_OPTIONS = (*_SESSION_OPTIONS, *_EDGE_OPTIONS)


_TABLE_OPTIONS = (
    click.option("--by", metavar="COLUMN", help="Read a table of events, grouped by this."),
    click.option("--item", metavar="COLUMN", help="The table's column of items."),
    click.option(
        "--order", metavar="COLUMN", help="Its column of times, or none.  [default: time]"
    ),
    click.option("--gap", metavar="TIME", help="A longer pause starts a visit, as in 30min."),
    click.option(
        "--dayfirst/--monthfirst", default=None, help="How to read a date such as 03/04/2024."
    ),
    click.option("--weight", metavar="COLUMN", help="Its column of weights, such as quantities."),
)
_TRAINING_OPTIONS = (
    click.option(
        "--ordered/--unordered", default=None, help="Baskets are unordered.  [default: ordered]"
    ),
    click.option(
        "--attributes",
        metavar="TABLE",
        help="Items in the first column, and then their attributes.",
    ),
    click.option("--edges", is_flag=True, default=None, help="Read a table of a graph's edges."),
    click.option("--source", metavar="COLUMN", help="Where edges start.  [default: the first]"),
    click.option("--target", metavar="COLUMN", help="Where they end.  [default: the second]"),
    click.option(
        "--directed/--undirected", default=None, help="The edges' kind.  [default: undirected]"
    ),
)


def _table_options(command: Callable[..., None]) -> Callable[..., None]:
    return reduce(lambda inner, option: option(inner), _TABLE_OPTIONS[::-1], command)


def item_options(command: Callable[..., None]) -> Callable[..., None]:
    """EVENT_OPTIONS, `ordered` and `attributes`."""
    return _table_options(
        reduce(lambda inner, option: option(inner), _TRAINING_OPTIONS[::-1], command)
    )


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
    if not (reading["column"] or reading["tokenized"] or reading["tokenizer"]):
        events = _as_before(events, known.get("reading", {}))
    if given := [name for name, value in events.items() if value is not None]:
        own = ("weight", *_EDGE_OPTIONS) if events["edges"] else _SESSION_OPTIONS
        unused = [*(name for name in ("column", "tokenizer") if reading[name])]
        if unused := unused + [name for name in given if name not in own]:
            if unused[0] in _EDGE_OPTIONS:
                raise click.UsageError(f"--{unused[0]} needs --edges.")
            kind = "--edges" if events["edges"] else "--by"
            raise click.UsageError(f"--{unused[0]} can't go with {kind}.")
        if len(paths) > 1:
            raise click.UsageError("It reads one table. Join the files, or name their folder.")
        if events["edges"]:
            return _edges(paths[0], events, reading["encoding"])
        return _sessions(paths[0], events, reading["encoding"], ordered)
    if (known.get("recipe") == "items" or not ordered or "attributes" in settings) and not reading[
        "tokenizer"
    ]:
        if not (reading["column"] or reading["tokenized"]):
            paths = [existing_path(path) for path in paths]
            if all(inner_suffix(path) in (".csv", ".tsv") for path in paths):
                return baskets_in(paths, reading["encoding"])
            check_spaces_part_items(
                paths, model.wv.index_to_key[:100] if model else [], reading["encoding"]
            )
        reading = reading | {"tokenized": not known.get("raw_text")}
    return common.corpus_of(paths, **reading, model=model)


def _as_before(events: dict[str, Any], first: dict[str, Any]) -> dict[str, Any]:
    """Where the options are silent, those with which the model's first table was read."""
    if "by" in first and first["order"] is None:
        first = first | {"order": "none"}
    return {name: first.get(name) if value is None else value for name, value in events.items()}


def _edges(path: str, options: dict[str, Any], encoding: str) -> Edges:
    """Unless they are named, the ends are the columns `source` and `target`, or the first two."""
    rows = edge_list(path, encoding)
    names = rows[0] if rows else [name for name in column_names(path, encoding) if name != ""]
    ends: list[Any] = [options["source"], options["target"]]
    if all(isinstance(end, str) and end.isdecimal() for end in ends):  # places, as in Python
        ends = list(map(int, ends))
    if ends == [None, None] and all(places_of(names, end) for end in ("source", "target")):
        ends = ["source", "target"]
    elif None in ends:
        if len(names) < 2:
            raise ValueError(
                f"A table of edges needs two columns, but its first row has {names}. Remove any "
                "title above the edges, and any row that lacks a node."
            )
        has_header = not any(name.strip().isdigit() for name in names)
        if has_header and ends == [None, None] and not _is_header(path, names[:2], rows, encoding):
            has_header = False
        free = (
            [name for name in names if name not in (*ends, options["weight"])]
            if has_header
            else [0, 1]
        )
        if len(free) < ends.count(None):
            raise ValueError(f"A table of edges needs two columns of nodes, but it has {names}.")
        ends = [free.pop(0) if end is None else end for end in ends]
    weight = options["weight"]
    if isinstance(ends[0], int) and str(weight).isdigit():
        weight = int(weight)
    return Edges(path, ends[0], ends[1], weight, options["directed"], encoding=encoding)


def _is_header(path: str, names: list[str], listed: list[list[str]] | None, encoding: str) -> bool:
    """The names in a header are no nodes."""
    if not listed and inner_suffix(path) not in (".csv", ".tsv", ".txt"):
        return True
    rows = islice(listed or table_rows(path, [0, 1], encoding), 1, None)
    return set(names).isdisjoint(cell.strip() for row in rows for cell in row)


def _sessions(path: str, options: dict[str, Any], encoding: str, ordered: bool) -> Sessions:
    events = {name: options[name] for name in _SESSION_OPTIONS}
    if events["by"] is None or events["item"] is None:
        raise click.UsageError("A table of events needs both --by and --item.")
    order = events["order"]
    if order is None and (ordered or events["gap"]):
        names = column_names(path, encoding)
        if "time" in (name.strip().lower() for name in names):
            order = "time"
        elif len(names) > 2 + (events["weight"] is not None):
            raise click.UsageError(
                f"Say with --order which column orders the events: {', '.join(names[:50])}. Pass "
                "--order none if the rows are in order, or --unordered for baskets."
            )
    events = events | {"order": None if order == "none" else order}
    return Sessions(path, **events, encoding=encoding)


@click.command()
@common.model_argument
@click.argument("history", metavar="[ITEM]...", nargs=-1)
@click.option("--candidates", multiple=True, metavar="ITEM", help="Choose only among these.")
@click.option("--exclude", multiple=True, metavar="ITEM", help="Leave this one out.")
@click.option("--include-seen", is_flag=True, help="Let the given items be recommended too.")
@click.option("--for", "table", metavar="EVENTS", help="Recommend for each user of this table.")
@click.option("-o", "--output", metavar="CSV", help="With --for: the file to write.")
@_table_options
@common.encoding_option
@common.force_option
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
    table: str | None,
    output: str | None,
    encoding: str,
    **events: Any,
) -> None:
    """What comes after some items, given with the latest last, or what else goes with them.

    With no items, it gives the most popular ones. With --for, it writes a CSV with the columns
    user, rank, item and score. The table is read as the model's own was, unless you say otherwise.
    An id that a spreadsheet would run, such as =A1, gets an apostrophe before it.
    """
    if table is None and (output or any(value is not None for value in events.values())):
        raise click.UsageError("-o and the options of a table need --for.")
    if table and (history or as_json):
        raise click.UsageError("--for takes the histories from its table, and writes a CSV.")
    if output and table:
        common.check_output(output, [model_path, table], "recommendations")
    model = common.load_model(model_path, SumModel, mmap="r")
    given, known = (*history, *candidates, *exclude), model.wv.key_to_index
    if unknown := [key for key in given if find_id(key, known) is None]:
        warn(f"The model doesn't know {', '.join(map(repr, unknown[:10]))}, and goes by the rest.")
    choice = topn, not include_seen, candidates or None, exclude or None
    if table:
        first = model.info()["reading"]
        first = {name: first[name] for name in first if "by" in first and name != "gap"}
        if first.get("weight") and not places_of(column_names(table, encoding), first["weight"]):
            del first["weight"]  # so each event is a typical one
        events = _as_before(events, first)
        sessions = _sessions(table, events, encoding, model.ordered)
        _write_for_each_user(model, sessions, choice, output)
        return
    found = model.recommend(history, *choice)
    if as_json:
        common.show_json([{"key": key, "score": score} for key, score in found])
    else:
        common.show_neighbours(found)


def _write_for_each_user(
    model: SumModel, sessions: Sessions, choice: Any, path: str | None
) -> None:
    """A user's history is all of their events or, with a gap, their latest visit."""
    if all(find_id(key, model.wv.key_to_index) is None for key in sessions.events.item_keys):
        raise ValueError("The model knows none of the table's items. Check --item.")
    answers = dict(zip(sessions.users, model.recommend_many(sessions, *choice), strict=True))
    popular = model.recommend([], *choice)  # for users whose events all have the weight zero
    answers = {user: answers.get(user, popular) for user in sessions.events.user_keys.tolist()}
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["user", "rank", "item", "score"])
    for user, answer in answers.items():
        for rank, (item, score) in enumerate(answer, 1):
            writer.writerow([as_cell(str(user)), rank, as_cell(str(item)), round(score, 4)])
    if path is None:
        click.echo(text.getvalue(), nl=False)
        return
    with open_output(path) as file:
        file.write(text.getvalue().encode())
