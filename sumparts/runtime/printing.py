"""Showing users' text without letting it steer a terminal or break a picture's file."""

import re

_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_FORMULA = re.compile(r"=.|[-+@].*[^\W\d]")


def as_cell(text: str) -> str:
    """`text` with an apostrophe before it, if a spreadsheet would take it for a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def printable(text: str) -> str:
    """`text` with control characters, and others that XML forbids, spelt as Python spells them."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)
