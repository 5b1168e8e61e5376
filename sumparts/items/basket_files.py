"""Files with a basket, or a sequence of items, on each line."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from sumparts.arrays import Key
from sumparts.files.opening import local_path, open_input, shown_name
from sumparts.items.columns import MISSING, check_not_rounded, ungrouped
from sumparts.text.readers.tables import basket_rows

_LINES_CHECKED, _ENOUGH_ROWS = 1_000, 20
_COLUMN_NAME = re.compile(
    r"(?i)(?:items?|products?|baskets?|skus?|column|field)(?:[ _]?(?:ids?|\d+))?"
)


def baskets_in(paths: Sequence[str], encoding: str) -> Iterator[list[str]]:
    """The rows of CSV or TSV files that have no header."""
    for path in paths:
        rows = _items_of(basket_rows(path, encoding), shown_name(path))
        _check_holds_only_items(first := list(islice(rows, _LINES_CHECKED)), path)
        yield from first
        yield from rows


def _items_of(rows: Iterator[list[str]], name: str) -> Iterator[list[str]]:
    for row in rows:
        check_not_rounded(row, name)
        items = [ungrouped(cell) for cell in row if cell not in MISSING]
        if items and not _is_remark(row):
            yield items


def _check_holds_only_items(rows: list[list[str]], path: str, has_columns: bool = True) -> None:
    if _starts_with_header(rows, has_columns):
        raise ValueError(
            f"{shown_name(path)} starts with {', '.join(rows[0][:10]):.200}, which looks like a "
            "header or a title. For a table of events, name its columns with --by and --item. For "
            "a basket on each line, remove that line."
        )
    firsts, others = {row[0] for row in rows}, [item for row in rows for item in row[1:]]
    are_own = len(firsts) == len(rows) >= _ENOUGH_ROWS and firsts.isdisjoint(others)
    if are_own and 2 * len(set(others)) < len(others):
        raise ValueError(
            f"Each line of {shown_name(path)} starts with something that is in no other, such as "
            f"{rows[0][0]!r:.40}, which looks like the basket's own id. Remove that column."
        )


def _is_remark(row: list[str]) -> bool:
    return len(row) == 1 and row[0].startswith(("# ", "sep=", "```"))


def _shape(item: str) -> tuple[bool, bool]:
    return any(map(str.isdigit, item)), any(map(str.isalpha, item))


def _starts_with_header(rows: list[list[str]], has_columns: bool) -> bool:
    """Whether the first row shares nothing with the others, and is unlike them in some other way:
    it is written differently, they share much, or it is as wide as any."""
    items = [item for row in rows[1:] for item in row]
    if not items or not set(rows[0]).isdisjoint(items):
        return False
    shapes, widths = Counter(map(_shape, items)), {len(row) for row in rows}
    are_odd = [50 * shapes[_shape(cell)] < len(items) for cell in rows[0]]
    if (len(rows) >= _ENOUGH_ROWS and 2 * sum(are_odd) >= len(are_odd)) or 10 * len(
        set(items)
    ) < len(items):
        return True
    is_named = all(map(_COLUMN_NAME.fullmatch, rows[0])) and not any(
        map(_COLUMN_NAME.fullmatch, items)
    )
    return is_named or (has_columns and (len(widths) == 1 or len(rows[0]) == max(widths)))


def check_spaces_part_items(paths: Sequence[str], known_items: list[Key], encoding: str) -> None:
    """Refuse a file that would be split at its spaces, where commas or the like part its items,
    and one that has more than items."""
    for path in paths:
        if not os.path.isfile(local_path(path) or ""):  # a pipe can be read only once
            continue
        with open_input(path, encoding) as file:
            lines = [line for line in file.read(1 << 16).splitlines() if line.strip()]
        for mark, name in ((",", "commas"), (";", "semicolons")):
            is_in_items = any(mark in str(item) for item in known_items)
            if 2 * sum(mark in line for line in lines) > len(lines) and not is_in_items:
                raise ValueError(
                    f"Most lines of {shown_name(path)} have {name}. If those part the items, end "
                    "the file's name in .csv. If spaces do, pass --tokenized."
                )
        _check_holds_only_items([line.split() for line in lines], path, has_columns=False)
