"""The records of a JSON or JSON Lines file, without holding the whole of it.

Not ijson, which refuses the NaN that Python writes, and can't name the line of an error.
"""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from sumparts.files.opening import check_record, open_input

_TOKEN_START = re.compile(r"[^\s\ufeff]|\Z")
_JSON_CHARACTERS = 1 << 20  # read at a time
# Numbers stay as they were written, and NaN is a missing value.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)
# Where we are, and where a bracket or a comma leads from there.
_STEPS = {"top": {"[": "item"}, "item": {"]": "top"}, "after item": {",": "item", "]": "top"}}


def json_records(file: IO[bytes], encoding: str) -> Iterator[tuple[int, Any]]:
    """The items of an array, or the values of JSON Lines, each with the number of its line."""
    text, at, line, place, problem = "", 0, 1, "top", ""
    with open_input(file, encoding) as source:
        while True:
            start = _TOKEN_START.search(text, at).start()  # type: ignore[union-attr]
            line, at = line + text.count("\n", at, start), start
            if (character := text[at : at + 1]) in _STEPS[place]:
                place, at = _STEPS[place][character], at + 1
                continue
            problem = "" if place == "top" else "Expecting ',' or ']'"
            if character and place == "after item":
                break
            try:
                value, end = _JSON.raw_decode(text, at)
            except RecursionError:
                problem = "it is nested too deeply"
                break
            except json.JSONDecodeError as error:
                problem, rest = error.msg if character else problem, text[at:]
                # No string or other scalar holds a line break, so more text can't mend that.
                if text.find("\n", error.pos) >= 0:
                    break
                check_record(file.name, len(rest), len(rest) - 1 - rest.rfind(" "))
                text, at = rest + source.read(max(len(rest), _JSON_CHARACTERS)), 0
                if len(text) == len(rest):
                    break
            else:
                yield line, value
                line, at = line + text.count("\n", at, end), end
                place = "top" if place == "top" else "after item"
    if problem:
        raise ValueError(f"{file.name}, line {line}: not JSON or JSON Lines ({problem}).")
