"""Finding a table's header among the titles above it and the rows below it."""

import re
import unicodedata
from numbers import Integral
from typing import Any

Row = list[str]
Column = str | int  # a name, or a place from 0

HEADER_WITHIN = 10  # rows: spreadsheets put titles above the header
_NAME = re.compile(r"(\S+( \S+){0,3})?(?<![.!])")
_NUMBER_OR_DATE = re.compile(r"[\W_]*\d[\W\d]*")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def places_of(names: list[Any], column: Column) -> list[int]:
    """Where `column` is: by its exact name, or else by number or ignoring case and spacing."""
    if exact := [place for place, name in enumerate(names) if name == column]:
        return exact
    if isinstance(column, Integral):
        return [place for place in range(len(names)) if place == column]
    wanted = _folded(str(column))
    return [place for place, name in enumerate(names) if _folded(str(name)) == wanted]


def missing_column(path: str, names: list[Any], column: Column | None) -> ValueError:
    present = ", ".join(f"{name!r:.60}" for name in names[:50] if str(name).strip()) or "none"
    if column is None:
        option = "column= in Python, --column on the command line"
        return ValueError(
            f"{path} is a table, so name the column to read ({option}). Its columns are {present}."
        )
    return ValueError(f"{path} has no column {column!r}; its columns are {present}.")


def find_column(path: str, names: list[Any], column: Column) -> int:
    if not (places := places_of(names, column)):
        raise missing_column(path, names, column)
    if len(places) > 1:
        raise ValueError(f"{path} has more than one column named {column!r}. Rename one of them.")
    return places[0]


def width(row: Row) -> int:
    """How many cells are filled. The blank over a data frame's index counts too."""
    filled = sum(bool(cell.strip()) for cell in row)
    return len(row) if len(row) > 1 and all(map(str.strip, row[1:])) else filled


def is_name(cell: str) -> bool:
    """Whether it is a few words, and no sentence."""
    return bool(_NAME.fullmatch(cell))


def has_numbers(row: Row) -> bool:
    return any(len(cell) < 40 and _NUMBER_OR_DATE.fullmatch(cell) for cell in row)


def _is_title(rows: list[Row], at: int, column: str) -> bool:
    """Whether a better header follows it."""
    row, below = rows[at], [row for row in rows[at + 1 : HEADER_WITHIN] if width(row)]
    names = [other for other in below if not has_numbers(other)]
    if any(width(other) > width(row) and places_of(other, column) for other in names):
        return True
    if width(row) > 1 or not below:
        return False
    if len(row) > 1:
        return below[0] in names and width(below[0]) == len(row)
    if len(below[0]) == 1:
        return column not in row and below[0] == [column]
    is_table = len(below) > 1 and all(len(other) == len(below[0]) for other in below)
    return is_table and names == below[:1]


def _is_data(rows: list[Row], at: int, column: str) -> bool:
    """Whether a row above it is the header, so that this one only has the name in a cell."""
    row = rows[at]
    above = [other for other in rows[:at] if width(other) >= width(row) and not has_numbers(other)]
    above = [other for other in above if not places_of(other, column)]  # those were titles
    if not above or has_numbers(row):
        return bool(above)
    follows_a_gap = not width(rows[at - 1])
    if follows_a_gap or any(map(has_numbers, rows[at + 1 : at + 2])):
        return False
    # One word alone is a column's name, where several are a title.
    return any(width(other) > 1 or "".join(other).strip().isidentifier() for other in above)


def find_header(rows: list[Row], column: str) -> int | None:
    """Which of a table's first rows is a header that has `column`."""
    for at, row in enumerate(rows[:HEADER_WITHIN]):
        if (
            places_of(row, column)
            and not _is_title(rows, at, column)
            and not _is_data(rows, at, column)
        ):
            return at
    return None


def likely_header(rows: list[Row]) -> Row:
    """For a message that lists the columns, which must not show a cell's text in their place."""
    filled = [row for row in rows if width(row)]
    at = next((at for at, row in enumerate(filled[:HEADER_WITHIN]) if width(row) > 1), 0)
    if at + 1 < len(filled) and width(filled[at]) < len(filled[at]) == width(filled[at + 1]):
        at += 2 * width(filled[at]) <= len(filled[at]) + 1  # merged cells, over groups of columns
    if at:  # below a title, or else a cell of the only column that happens to hold a delimiter
        is_table = 2 * sum(len(row) == len(filled[at]) for row in filled[at:]) > len(filled[at:])
        has_names = not has_numbers(filled[at]) and all(map(is_name, filled[at]))
        at = at if is_table and has_names else 0
    return filled[at] if filled else []
