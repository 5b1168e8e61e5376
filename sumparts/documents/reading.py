"""Documents in any of the forms that users pass, as batches of token ids."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from numbers import Integral
from typing import IO, Any

from sumparts.arrays import BREAK, Key, Ragged, offsets_of
from sumparts.documents.tokens import Texts
from sumparts.runtime.files import open_input, text_lines
from sumparts.text.columns import TextColumn, column_values, is_missing
from sumparts.text.formats import format_of, zip_members
from sumparts.text.markup import html_paragraphs, wikipedia_articles
from sumparts.text.numbering import number_sentences, number_strings
from sumparts.text.rawtext import RawText
from sumparts.text.sources import TextFile
from sumparts.text.tables import column_cells
from sumparts.text.tokenizer import Tokenizer

BATCH_DOCUMENTS = 4096
_BATCH_LENGTH = 1 << 19  # characters, or about as many in tokens


@dataclass(frozen=True)
class Batch:
    texts: list[Any]  # strings, or lists of tokens
    tags: list[Any]  # as the user gave them, for the documents that had any

    @property
    def has_strings(self) -> bool:
        return str in set(map(type, self.texts))

    def numbered(self, tokenizer: Tokenizer) -> Texts:
        if list not in set(map(type, self.texts)):
            return Texts(*number_strings(self.texts, tokenizer))
        tokens = [tokenizer(text) if isinstance(text, str) else text for text in self.texts]
        (block,) = number_sentences(tokens)
        rows = Ragged(block.ids[block.ids != BREAK], offsets_of(list(map(len, tokens))))
        return Texts(block.words, rows)


def file_rows(file: TextFile) -> Iterator[Any]:
    """A file's lines, a column's cells or a dump's articles, with the blank ones. A page is one."""
    if isinstance(file, TextColumn):
        yield from column_values(file.texts)
        return
    if file.stream is not None and getattr(file.stream, "seekable", bool)():
        file.stream.seek(0)
    with open_input(file.path if file.stream is None else file.stream) as opened:
        yield from _rows(opened, file.encoding, file.column)


def _rows(file: IO[bytes], encoding: str, column: str | None) -> Iterator[str]:
    form = format_of(file, column, raw=True)
    if form == "zip":
        for member in zip_members(file):
            yield from _rows(member, encoding, column)
    elif form == "table":
        yield from column_cells(file, column, encoding)
    elif form == "wikipedia":
        yield from wikipedia_articles(file)
    elif form == "html":
        yield "\n".join(html_paragraphs(file, encoding))
    else:
        yield from (line.rstrip("\n") for line in text_lines(file, encoding))


def _documents(documents: Any) -> Iterable[Any]:
    if isinstance(documents, RawText):
        return (row for file in documents.files() for row in file_rows(file))
    if isinstance(documents, str | bytes | os.PathLike) or _is_tagged(documents):
        cure = "Put one document in a list, or pass RawText(path) for the lines of a file."
    elif isinstance(documents, Mapping):
        cure = "To give them tags, pass TaggedDocument(text, [tag]) for each."
    elif len(getattr(documents, "shape", ())) > 1 or hasattr(documents, "column_names"):
        cure = "Choose one column of the table, as in table['text']."
    elif isinstance(documents, Iterable):
        return column_values(documents)
    else:
        cure = "Pass strings, lists of tokens, TaggedDocuments or RawText."
    raise TypeError(f"Expected many documents, not one {type(documents).__name__}. {cure}")


def _is_tagged(document: Any) -> bool:
    return hasattr(document, "words") and hasattr(document, "tags")


def _text(text: Any, row: int) -> str | list[Any]:
    if isinstance(text, str):
        return str(text)
    if isinstance(text, Iterable) and not isinstance(text, bytes | Mapping):
        return text.tolist() if hasattr(text, "tolist") else list(text)
    if is_missing(text):
        return []
    cure = "Decode it first." if isinstance(text, bytes) else "Convert it first."
    raise TypeError(f"Document {row} is {text!r:.40}, not a string or a list of tokens. {cure}")


def _batches_of_strings(texts: list[str]) -> Iterator[Batch]:
    """The same batches as for any documents, without a step of Python for each text."""
    start = 0
    while part := texts[start : start + BATCH_DOCUMENTS]:
        count = bisect_left(list(accumulate(map(len, part))), _BATCH_LENGTH) + 1
        yield Batch(part[:count], [])
        start += min(count, len(part))


def batches(documents: Any) -> Iterator[Batch]:
    """A missing value is an empty document, so that the rows still line up."""
    if type(documents) is list and set(map(type, documents)) == {str}:
        yield from _batches_of_strings(documents)
        return
    texts, tags, length = [], [], 0
    for row, text in enumerate(_documents(documents)):
        if type(text) is not str:
            if _is_tagged(text):
                tags.append(text.tags)
                text = text.words
            text = _text(text, row)
            length += 5 * len(text) * isinstance(text, list)
        texts.append(text)
        length += len(text)
        if length >= _BATCH_LENGTH or len(texts) == BATCH_DOCUMENTS:
            yield Batch(texts, tags)
            texts, tags, length = [], [], 0
    if texts:
        yield Batch(texts, tags)


def checked_tags(tags: Any) -> list[Key]:
    """Distinct tags, from one tag or from several."""
    checked: list[Key] = []
    for tag in tags if isinstance(tags, Iterable) and not isinstance(tags, str | bytes) else [tags]:
        if isinstance(tag, bool) or not isinstance(tag, str | Integral):
            raise TypeError(f"A tag must be a string or an integer, not {tag!r:.40}.")
        checked.append(str(tag) if isinstance(tag, str) else int(tag))
    return list(dict.fromkeys(checked))


def without_tags(documents: Any) -> Any:
    """The same documents, to be numbered by their position."""
    if isinstance(documents, RawText):
        return documents
    return (text.words if _is_tagged(text) else text for text in _documents(documents))
