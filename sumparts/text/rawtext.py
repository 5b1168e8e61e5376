"""`RawText`: ordinary text as a gensim corpus."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sumparts.files.opening import Source, existing_path, is_open_file, shown_name
from sumparts.text.columns import TextColumn, checked_column
from sumparts.text.sources import TextFile, checked_encoding, text_blocks, text_files
from sumparts.text.tokenizer import STANDARD, Rule, Tokenizer

_IF_TEXTS = "If you have texts and not paths, use RawText.from_texts(texts)"


class RawText:
    """Untokenised text as a corpus: a list of tokens for each line that isn't blank.

    The lines of a hard-wrapped paragraph count as one line, and so does a table's cell.

    It can be read any number of times, unless it comes from a pipe or a generator. `SumModel`
    reads it once, on all its threads, and then splits string queries in the same way.

    Args:
        source: A file, a folder tree, a URL or an open file, or a list of them. A file may be
            compressed, or be a zip archive. HTML pages and Wikipedia dumps lose their markup.
            A folder's hidden files are left out, and so are those that aren't text by their
            names, which the log counts. An open file is read from its start, and left open.
        encoding: The encoding of the files.
        column: The column to read, if the files are CSV, TSV, JSON, JSON Lines or Parquet.
        tokenizer: As for `tokenize`. By default it is that of the model which reads the text, and
            ``"standard"`` for a new model.
        lowercase: Whether to lower-case the tokens. By default it is as for the model which
            reads the text, and True for a new model.

    Raises:
        FileNotFoundError: If a path doesn't exist.
        ValueError: If `encoding` or `tokenizer` is unknown. While reading, if a file is not text
            in that encoding, or is a table and `column` is none of its columns.

    Example:
        >>> from gensim.test.utils import datapath
        >>> corpus = RawText(datapath("lee_background.cor"))
        >>> next(iter(corpus))[:5]
        ['hundreds', 'of', 'people', 'have', 'been']
    """

    # Older pickles and subclasses may not set these.
    tokenizer: Rule | None = None
    lowercase: bool | None = None
    _texts: Iterable[Any] | None = None
    _is_used_up = False
    _default_rule = "paper"  # of older pickles, which name none

    def __init__(
        self,
        source: Source | Iterable[Source],
        encoding: str = "utf-8",
        column: str | None = None,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
    ) -> None:
        self.paths = _checked_sources(source)
        self.encoding = checked_encoding(encoding)
        if not isinstance(column, str | None):
            raise TypeError(f"column must be a column's name, not {column!r:.40}. {_IF_TEXTS}.")
        self.column = column
        Tokenizer.of(tokenizer, lowercase)  # checks them
        self.tokenizer, self.lowercase, self._default_rule = tokenizer, lowercase, STANDARD.name

    @classmethod
    def from_texts(
        cls, strings: Iterable[Any], tokenizer: Rule | None = None, lowercase: bool | None = None
    ) -> "RawText":
        """A corpus of strings that are in memory, or that a generator makes.

        Args:
            strings: A list, a generator, or a pandas, Polars, Arrow or Hugging Face column.
                Missing values are skipped. A line break in a string is a space.
            tokenizer: As for `RawText`.
            lowercase: As for `RawText`.

        Returns:
            The corpus. Nothing is read until it is used.

        Raises:
            TypeError: If `strings` is one string or a whole table. While reading, if a value is
                neither a string nor missing.

        Example:
            >>> list(RawText.from_texts(["IL-6 rose.", None, "p53 fell"]))
            [['il-6', 'rose', '.'], ['p53', 'fell']]
        """
        corpus = cls([], tokenizer=tokenizer, lowercase=lowercase)
        corpus._texts = checked_column(strings)
        return corpus

    def __repr__(self) -> str:
        if self._texts is not None:
            return f"RawText.from_texts(<{type(self._texts).__name__}>)"
        return f"RawText({', '.join(os.path.basename(shown_name(path)) for path in self.paths)})"

    def files(self) -> list[TextFile]:
        """The files in the order of reading. Each has a `path`."""
        tokenizer = Tokenizer.of(self.tokenizer or self._default_rule, self.lowercase)
        if self._is_used_up:
            raise RuntimeError(
                "This RawText's generator has been read already. To read the texts more than "
                "once, as gensim's models do, give from_texts a list."
            )
        if self._texts is not None:
            name = "RawText.from_texts"
            return [TextColumn(name, tokenizer=tokenizer, unwraps=True, texts=self._texts)]
        return text_files(self.paths, self.encoding, tokenizer, self.column, unwraps=True)

    def __iter__(self) -> Iterator[list[str]]:
        tokenizer = Tokenizer.of(self.tokenizer or self._default_rule, self.lowercase)
        tokens: list[str] = []
        for block in text_blocks(self.files()):
            self._is_used_up = isinstance(self._texts, Iterator)
            *lines, unfinished = re.split("[\r\n]", block.decode())
            for line in lines:
                tokens += tokenizer(line) if line else []
                if tokens:
                    yield tokens
                    tokens = []
            tokens += tokenizer(unfinished) if unfinished else []


def _checked_sources(source: Any) -> list[Source]:
    is_one = isinstance(source, str | bytes | os.PathLike) or is_open_file(source)
    sources = [source] if is_one or not isinstance(source, Iterable) else source
    try:
        return [one if is_open_file(one) else existing_path(one) for one in sources]
    except TypeError as error:
        raise TypeError(f"{error} {_IF_TEXTS}.") from None
    except FileNotFoundError as error:
        if is_one and " " not in error.filename:
            raise
        message = f"{error.strerror}. {_IF_TEXTS}"
        raise FileNotFoundError(error.errno, message, error.filename[:300]) from None
