"""Labelled texts in files: fastText's lines, or two columns of a table."""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sumparts.files.opening import shown_name
from sumparts.text.rawtext import RawText
from sumparts.text.readers.tables import table_rows
from sumparts.text.sources import TextFile

PREFIX = "__label__"
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0")  # as pandas writes a column that has a gap
_MISSING = ("NULL", "\\N", "#N/A", "NaN", "<NA>")  # "none" and "n/a" may well be labels
_LABEL = re.compile(rf"(?<!\S){PREFIX}(\S*)")

Labels = str | list[str]


def without_labels(line: str) -> str:
    return _LABEL.sub("", line) if PREFIX in line else line


def _name(label: str) -> str:
    return sys.intern(unicodedata.normalize("NFC", label.strip()))


def _lines(file: TextFile) -> Iterator[tuple[str, Labels]]:
    if file.is_table:
        raise ValueError(f"{shown_name(file.path)} is a table. Name its --column and its --label.")
    for number, line in enumerate(file.rows(), 1):
        found = _LABEL.findall(line)
        if len(found) != line.count(PREFIX):
            raise ValueError(
                f"{shown_name(file.path)}, line {number}: a label in {line.strip()!r:.40} is "
                "joined to what comes before it. Put a space there."
            )
        labels = list(dict.fromkeys(map(_name, found)))
        if line.strip() and not (labels and all(labels)):
            raise ValueError(
                f"{shown_name(file.path)}, line {number}: {line.strip()!r:.40} has no label. Begin "
                f"it with {PREFIX}NAME, or move it to a file for --unlabelled."
            )
        if labels:
            yield without_labels(line), labels if labels[1:] else labels[0]


def _rows(file: TextFile, column: str, label: str) -> Iterator[tuple[str, Labels]]:
    for number, (text, cell) in enumerate(table_rows(file.path, [column, label], file.encoding), 1):
        if (name := _name(cell)) and name not in _MISSING:
            yield text, whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name
        elif text.strip():
            raise ValueError(
                f"{shown_name(file.path)}, record {number}: {text.strip()!r:.40} has no {label!r}. "
                "Fill it in, or move the row to a file for --unlabelled."
            )


def labelled_texts(
    paths: Sequence[str], encoding: str, column: str | None, label: str | None
) -> Iterator[tuple[str, Labels]]:
    """Each text with its label, or its list of several. Blank lines and rows are skipped."""
    for file in RawText(paths, encoding).files():
        yield from _rows(file, column, label) if column and label else _lines(file)


def unlabelled_texts(paths: Sequence[str], encoding: str, column: str | None) -> Iterator[str]:
    """`column` is for those of the files that are tables."""
    for file in RawText(paths, encoding).files():
        rows = replace(file, column=column if file.is_table else None).rows()
        yield from map(without_labels, rows)
