"""The records of a JSON or JSON Lines file, without holding the whole of it."""

import json
import re
from collections.abc import Iterator
from typing import IO, Any

from sumparts.files.opening import check_record

_JSON_SPACE = re.compile(r"[\s\ufeff]*")
_JSON_CHARACTERS = 1 << 20  # read at a time
# Numbers stay as they were written, and NaN is a missing value.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


# Not ijson, which refuses the NaN that Python writes, and can't name the line of an error.
class JsonRecords:
    """The items of a JSON array, or the values of JSON Lines, one at a time with their lines."""

    def __init__(self, file: IO[str], name: str) -> None:
        self.file, self.name = file, name
        self.text, self.at, self.line = "", 0, 1

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        while character := self._next_character():
            if character != "[":
                yield self.line, self._value()
                continue
            self.at += 1
            while self._next_character() != "]":
                yield self.line, self._value()
                if (character := self._next_character()) not in (",", "]"):
                    raise self._invalid("Expecting ',' or ']'")
                self.at += character == ","
            self.at += 1

    def _invalid(self, problem: object) -> ValueError:
        return ValueError(f"{self.name}, line {self.line}: not JSON or JSON Lines ({problem}).")

    def _read_more(self) -> bool:
        rest = self.text[self.at :]
        check_record(self.name, len(rest), len(rest) - 1 - rest.rfind(" "))
        self.text, self.at = rest + self.file.read(max(len(rest), _JSON_CHARACTERS)), 0
        return len(self.text) > len(rest)

    def _move_to(self, end: int) -> None:
        self.line += self.text.count("\n", self.at, end)
        self.at = end

    def _next_character(self) -> str:
        while True:
            self._move_to(_JSON_SPACE.match(self.text, self.at).end())  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_more():
                return self.text[self.at : self.at + 1]

    def _value(self) -> Any:
        while True:
            try:
                value, end = _JSON.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                # No string or other scalar holds a line break, so more text can't mend that.
                if self.text.find("\n", error.pos) >= 0 or not self._read_more():
                    raise self._invalid(error.msg) from error
            except RecursionError as error:
                raise self._invalid("it is nested too deeply") from error
            else:
                self._move_to(end)
                return value
