"""Files with a basket, or a sequence of items, on each line."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice

from sumparts.arrays import Key
from sumparts.files.opening import local_path, open_input, shown_name
from sumparts.text.readers.tables import basket_rows

_LINES_CHECKED = 1_000


def baskets_in(paths: Sequence[str], encoding: str) -> Iterator[list[str]]:
    """The rows of CSV or TSV files that have no header."""
    for path in paths:
        rows = (row for row in basket_rows(path, encoding) if row and not _is_remark(row))
        first = list(islice(rows, _LINES_CHECKED))
        if _starts_with_header(first):
            raise ValueError(
                f"{shown_name(path)} starts with {', '.join(first[0][:10]):.200}, which looks like "
                "a header. For a table of events, name its columns with --by and --item. For a "
                "basket on each line, remove the header."
            )
        yield from first
        yield from rows


def _is_remark(row: list[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("# ", "sep=", "```"))


def _starts_with_header(rows: list[list[str]]) -> bool:
    """Whether the first row is as wide as any, and shares nothing with rows that share much."""
    items = [item for row in rows[1:] for item in row]
    if not items or not set(rows[0]).isdisjoint(items):
        return False
    widths = {len(row) for row in rows}
    return len(widths) == 1 or len(rows[0]) == max(widths) or 10 * len(set(items)) < len(items)


def check_spaces_part_items(paths: Sequence[str], known_items: list[Key]) -> None:
    """Refuse a file that would be split at its spaces, where commas or the like part its items."""
    for path in paths:
        if not os.path.isfile(local_path(path) or ""):  # a pipe can be read only once
            continue
        with open_input(path) as file:
            lines = [line for line in file.read(1 << 16).splitlines() if line.strip()]
        for mark, name in ((b",", "commas"), (b";", "semicolons")):
            is_in_items = any(mark.decode() in str(item) for item in known_items)
            if 2 * sum(mark in line for line in lines) > len(lines) and not is_in_items:
                raise ValueError(
                    f"Most lines of {shown_name(path)} have {name}. If those part the items, end "
                    "the file's name in .csv. If spaces do, pass --tokenized."
                )
