"""Items' attributes as users give them, turned into a set of hashes for each item."""

import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from importlib.util import find_spec
from numbers import Real
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, Ragged, offsets_of
from sumparts.items.columns import MISSING, check_not_rounded, ungrouped
from sumparts.runtime.extras import missing_extra
from sumparts.text.hashing import salted
from sumparts.text.keys import as_integer, keys_of, plain_id, words_of
from sumparts.text.readers.headers import places_of
from sumparts.text.readers.tables import column_names, read_columns
from sumparts.text.tokenizer import Tokenizer

# Such as 3.5, $1,202.50, 1.202,5 € and 1.2E+03. Of two kinds of mark, the last is the decimal one.
_DECIMAL = re.compile(
    r"[$€£¥]? ?(-?\d+|-?\d{1,3}([,. '])\d{3}(?:\2\d{3})*(?!\2))[.,](\d+(?:[Ee][-+]\d\d?)?) ?[$€£¥]?"
)
_NO_ITEMS = ("total", "grand total", "```")  # below a table
_MOST_WORDS_IN_A_NAME = 4  # a longer text is seldom shared whole
_IF_A_SIZE = "\0"
_TOKENIZER = Tokenizer()


@dataclass(frozen=True, eq=False)
class Descriptions:
    """Items, and for each the sorted hashes of its attributes."""

    keys: list[Key] = field(default_factory=list)
    hashes: Ragged = field(default_factory=lambda: Ragged(np.zeros(0, np.uint64), offsets_of([])))

    @classmethod
    def of(
        cls, given: Any, reading: Mapping[str, Any], known: "Descriptions | None" = None
    ) -> "Descriptions":
        """`reading` says how the model's events were read, which names a table's column of ids."""
        is_table = hasattr(given, "columns") or isinstance(given, str | os.PathLike)
        if not is_table and not hasattr(given, "items"):
            raise TypeError(
                "Attributes must be a dict such as {'sku1': ['acme', 'soap']}, a DataFrame or the "
                f"path of a table, not {type(given).__name__}."
            )
        found: dict[Key, tuple[Key, set[str]]] = {}
        for key, value in _records(given, reading) if is_table else given.items():
            if (plain := plain_id(key)) is None:
                raise TypeError(f"An item must be a string or an integer, not {key!r:.60}.")
            found.setdefault(plain, (key, set()))[1].update(_attributes("", value))
        keys = keys_of(words_of(key for key, _ in found.values()))
        sets = [names for _, names in found.values()]
        # A whole number is also a size, if a number with a decimal point has been of that size.
        every = set().union(*sets)
        sizes = [name[1:] for name in every if name[0] == _IF_A_SIZE]
        was_seen = np.isin(
            salted(words_of(sizes), 0), known.hashes.values if known else np.zeros(0, np.uint64)
        )
        real = {
            _IF_A_SIZE + n: n for n, seen in zip(sizes, was_seen, strict=True) if seen or n in every
        }
        sets = [
            {real.get(n, n) for n in names if n[0] != _IF_A_SIZE or n in real} for names in sets
        ]
        hashes = salted(words_of(name for names in sets for name in names), 0)
        lengths = list(map(len, sets))
        order = np.lexsort((hashes, np.repeat(np.arange(len(sets)), lengths)))
        return cls(keys, Ragged(hashes[order], offsets_of(lengths)))

    @cached_property
    def _rows(self) -> dict[Key | None, int]:
        return {plain_id(key): row for row, key in enumerate(self.keys)}

    def rows_of(self, keys: Iterable[Key]) -> Array:
        """Each item's row, in any spelling, or -1."""
        return np.array([self._rows.get(plain_id(key), -1) for key in keys], np.int64)

    def of_items(self, keys: Iterable[Key]) -> Ragged:
        """Their hashes. An item that is not described has none."""
        offsets = np.append(self.hashes.offsets, self.hashes.offsets[-1])
        return Ragged(self.hashes.values, offsets).take(self.rows_of(keys) % (len(self.keys) + 1))

    def updated(self, new: "Descriptions") -> "Descriptions":
        kept = np.setdiff1d(np.arange(len(self.keys)), self.rows_of(new.keys))
        keys = [self.keys[row] for row in kept.tolist()] + new.keys
        return Descriptions(keys, Ragged.joined([self.hashes.take(kept), new.hashes]))


def _records(table: Any, reading: Mapping[str, Any]) -> Iterator[tuple[Any, dict[Any, Any]]]:
    """The ids are in the column that the events name, or else the index, or else the first."""
    if not find_spec("pandas"):
        raise missing_extra("Reading a table of attributes", "pandas", "tables")
    encoding, item = reading.get("encoding", "utf-8"), reading.get("item")
    is_frame = hasattr(table, "columns")
    if hasattr(table, "iloc"):
        names = list(table.columns)
    else:
        names = (
            getattr(table, "column_names", table.columns)
            if is_frame
            else column_names(table, encoding)
        )
        names = [name for place, name in enumerate(names) if name != "" or not place]
    place = next(iter(places_of(names, item)), None) if isinstance(item, str) else None
    has_index = place is None and hasattr(table, "iloc")
    if len(names) < 2 - has_index or (not is_frame and names[0].strip().isdigit()):
        raise ValueError(
            "A table of attributes needs a header, the items' ids, and at least one more column."
        )
    columns = [column.tolist() for column in read_columns(table, names, encoding)]
    cells = dict(zip(names, columns, strict=True))
    ids = table.index.tolist() if has_index else cells.pop(names[place or 0])
    check_not_rounded((key for key in ids if isinstance(key, str)), "The table of attributes")
    if not is_frame and ids and str(ids[-1]).lower() in _NO_ITEMS:
        ids[-1] = None
    for key, *row in zip(ids, *cells.values(), strict=True):
        if str(key) not in MISSING:
            yield (
                ungrouped(key) if isinstance(key, str) else key,
                dict(zip(cells, row, strict=True)),
            )


def _attributes(column: str, value: Any) -> Iterable[str]:
    if isinstance(value, str):
        return _of_text(column, value)
    if isinstance(value, Mapping):
        named = ((str(name).strip().lower(), cell) for name, cell in value.items())
        return [found for name, cell in named for found in _attributes(name, cell)]
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [found for each in value for found in _attributes(column, each)]
    if isinstance(value, Real) and as_integer(value) is not None:
        value = f"{as_integer(value)}{'.0' if isinstance(value, float) else ''}"
    return _of_text(column, value.decode() if isinstance(value, bytes) else str(value))


@lru_cache(1 << 12)
def _of_text(column: str, text: str) -> list[str]:
    """A short value counts whole, within its column. Words count in whichever column they are."""
    if (text := " ".join(unicodedata.normalize("NFKC", text).split())) in MISSING:
        return []
    if is_size := _DECIMAL.fullmatch(text := ungrouped(text)):
        text = re.sub("[,. ']", "", is_size[1]) + "." + is_size[3]
    names = [f"{column}={plain}"] if isinstance(plain := plain_id(text), int) else []
    if is_size or names:  # prices and sizes are alike if they are near
        size = f"{column}~{round(2 * math.asinh(float(text[:100])))}"
        names.append(size if is_size else _IF_A_SIZE + size)
    if names:
        return names
    words = [word for word in _TOKENIZER(text) if any(map(str.isalnum, word))]
    is_name = len(words) <= _MOST_WORDS_IN_A_NAME and (column or len(words) != 1)
    return [*words, f"{column}={text.lower()}"] if is_name else words
