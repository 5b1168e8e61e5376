"""Strings that are in memory already: a list, a generator, or a data frame's column."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from sumparts.text.readers.formats import as_lines, on_one_line
from sumparts.text.sources import BLOCK_BYTES, TextFile

_BATCH_ROWS = 1 << 13


def checked_column(texts: Any) -> Iterable[Any]:
    is_table = len(getattr(texts, "shape", ())) > 1 or hasattr(texts, "column_names")
    if is_table or isinstance(texts, Mapping):
        raise TypeError(
            f"from_texts takes one column, not a whole {type(texts).__name__}. "
            "Choose the column first, as in RawText.from_texts(table['text'])."
        )
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise TypeError(
            f"from_texts takes many strings, not the single value {texts!r:.40}. "
            "Put one string in a list, or pass a file's path to RawText itself."
        )
    return texts


def column_values(texts: Any) -> Iterator[Any]:
    if hasattr(texts, "to_pylist"):  # Arrow's arrays give wrappers, not strings, one at a time
        for start in range(0, len(texts), _BATCH_ROWS):
            yield from texts[start : start + _BATCH_ROWS].to_pylist()
    else:
        yield from texts


def is_missing(value: Any) -> bool:
    """Whether it is None, NaN, or one of pandas' and NumPy's own marks for a missing value."""
    if isinstance(value, Real):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant")


def _strings(texts: Iterable[Any]) -> Iterator[str]:
    """The strings of a column, without its missing values."""
    for row, value in enumerate(column_values(texts)):
        if isinstance(value, str):
            yield value
        elif not is_missing(value):
            cure = "Convert the column to strings first."
            if isinstance(value, bytes):
                cure = "Decode it first."
            elif isinstance(value, Iterable) and not isinstance(value, Mapping):
                cure = "Lists of tokens need no RawText: pass them as they are."
            raise TypeError(f"Text {row} is {value!r:.40}, not a string. {cure}")


@dataclass(frozen=True)
class TextColumn(TextFile):
    """Strings that are read as if they were the lines of a file."""

    texts: Iterable[Any] = field(default=(), repr=False, compare=False)

    @property
    def can_reopen(self) -> bool:
        return False

    def chunks(self) -> Iterator[bytes]:
        texts = _strings(self.texts)
        return as_lines(map(on_one_line, texts) if self.unwraps else texts, BLOCK_BYTES)

    def rows(self) -> Iterator[Any]:
        return column_values(self.texts)
