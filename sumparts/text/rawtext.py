"""`RawText`: files of ordinary text as a gensim corpus."""

import os
import re
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sumparts.runtime.files import PathLike, inner_suffix
from sumparts.text.columns import TextColumn, checked_column
from sumparts.text.sources import TextFile, checked_encoding, existing_path, text_blocks
from sumparts.text.tables import TABLE_SUFFIXES
from sumparts.text.tokenizer import Rule, Tokenizer


def files_under(path: str, above: tuple[str, ...] = ()) -> Iterator[str]:
    """A file itself, or a folder's files in sorted order, without hidden ones."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in above:  # links can make a cycle
        for name in sorted(os.listdir(path)):
            if not name.startswith(".") and name.lower() not in ("thumbs.db", "desktop.ini"):
                yield from files_under(os.path.join(path, name), (*above, real))


class RawText:
    """Untokenised text as a restartable corpus: a list of tokens for each line that isn't blank.

    `source` is a file, a folder tree, or a list of them. Files may be compressed (``.gz``,
    ``.bz2``, ``.xz``), and a Wikipedia XML dump loses its markup. With `column`, the files are
    CSV, TSV or JSON Lines, and only that column is read.
    """

    tokenizer: Rule | None = None
    lowercase: bool | None = None
    _texts: Iterable[Any] | None = None

    def __init__(
        self,
        source: PathLike | Iterable[PathLike],
        encoding: str = "utf-8",
        column: str | None = None,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
    ) -> None:
        sources = [source] if isinstance(source, str | os.PathLike) else source
        self.paths = [existing_path(path) for path in sources]
        self.encoding = checked_encoding(encoding)
        if not isinstance(column, str | None):
            raise TypeError(f"column must be a column's name, not {column!r}")
        self.column = column
        Tokenizer.of(tokenizer, lowercase)  # checks them
        self.tokenizer, self.lowercase = tokenizer, lowercase

    @classmethod
    def from_texts(
        cls, strings: Iterable[Any], tokenizer: Rule | None = None, lowercase: bool | None = None
    ) -> "RawText":
        """A corpus of strings that are in memory already. Missing values are skipped."""
        corpus = cls([], tokenizer=tokenizer, lowercase=lowercase)
        corpus._texts = checked_column(strings)
        return corpus

    def __repr__(self) -> str:
        if self._texts is not None:
            return f"RawText.from_texts(<{type(self._texts).__name__}>)"
        return f"RawText({', '.join(Path(path).name for path in self.paths)})"

    def files(self) -> list[TextFile]:
        """The files that will be read, in order."""
        tokenizer = Tokenizer.of(self.tokenizer, self.lowercase)
        if self._texts is not None:
            return [TextColumn("RawText.from_texts", tokenizer=tokenizer, texts=self._texts)]
        paths = [file for path in self.paths for file in files_under(path)]
        tables = [path for path in paths if inner_suffix(path) in TABLE_SUFFIXES]
        if tables and self.column is None:
            message = (
                f"{tables[0]} is read as plain text; to read one column, name it "
                "(column='text' in Python, --column text on the command line)"
            )
            warnings.warn(message, stacklevel=2)
        return [TextFile(path, self.encoding, tokenizer, self.column) for path in paths]

    def __iter__(self) -> Iterator[list[str]]:
        tokenizer = Tokenizer.of(self.tokenizer, self.lowercase)
        tokens: list[str] = []
        for block in text_blocks(self.files()):
            *lines, unfinished = re.split("[\r\n]", block.decode())
            for line in lines:
                tokens += tokenizer(line) if line else []
                if tokens:
                    yield tokens
                    tokens = []
            tokens += tokenizer(unfinished) if unfinished else []
