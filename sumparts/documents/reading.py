"""Documents in any of the forms that users pass, as batches of token ids."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from numbers import Integral
from typing import IO, Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import BREAK, Key, Ragged, offsets_of
from sumparts.documents.attachments import SHORTEST_LINE, may_have_attachments, without_attachments
from sumparts.documents.tokens import Texts
from sumparts.files.opening import open_input, text_lines
from sumparts.text.columns import TextColumn, column_values, is_missing
from sumparts.text.keys import keys_of
from sumparts.text.numbering import number_sentences, number_strings
from sumparts.text.rawtext import RawText
from sumparts.text.readers.formats import format_of, zip_members
from sumparts.text.readers.markup import html_paragraphs, wikipedia_articles
from sumparts.text.readers.tables import column_cells
from sumparts.text.sources import TextFile
from sumparts.text.tokenizer import Tokenizer

BATCH_DOCUMENTS = 4096
_BATCH_LENGTH = 1 << 19  # characters, or about as many in tokens
_WORDS_IN_A_TEXT = 3  # beside an id; a token such as "new york" has fewer
_WORDS_IN_NO_TOKEN = 20  # more than the name of any item has
_ONE_TEXT = "Pass each document as one string, or as TaggedDocument(text, [tag]) to give it a tag."


@dataclass(frozen=True)
class Batch:
    texts: list[Any]  # strings, or lists of tokens
    tags: list[Any]  # as the user gave them, for the documents that had any


@dataclass(frozen=True)
class Splitter:
    """How a model turns its documents into tokens."""

    tokenizer: Tokenizer
    skips_attachments: bool

    def numbered(self, batch: Batch) -> Texts:
        texts = batch.texts
        if list not in set(map(type, texts)):
            if self.skips_attachments and may_have_attachments(texts):
                texts = list(map(without_attachments, texts))
            return Texts(*number_strings(texts, self.tokenizer))
        if not batch.tags:
            _refuse_pairs(texts, list, _WORDS_IN_A_TEXT)
        numbered = self._of_tokens(texts)
        if self.skips_attachments and (numbered.words.lengths >= SHORTEST_LINE).any():
            return self._of_tokens(list(map(without_attachments, texts)))
        return numbered

    def _of_tokens(self, texts: list[Any]) -> Texts:
        clean: Any = without_attachments if self.skips_attachments else str
        tokens = [self.tokenizer(clean(text)) if isinstance(text, str) else text for text in texts]
        (block,) = number_sentences(tokens)
        spaces = np.flatnonzero(block.words.values == ord(" "))
        spaces_of = np.bincount(np.searchsorted(block.words.offsets, spaces, "right") - 1)
        for word in keys_of(block.words.take(np.flatnonzero(spaces_of >= _WORDS_IN_NO_TOKEN))):
            if has_words(word, _WORDS_IN_NO_TOKEN + 1):
                raise TypeError(f"{word!r:.60} is a text among a document's tokens. {_ONE_TEXT}")
        rows = Ragged(block.ids[block.ids != BREAK], offsets_of(list(map(len, tokens))))
        return Texts(block.words, rows)


def has_words(token: Any, least: int) -> bool:
    return isinstance(token, str) and len(token.split(None, least)) >= least


def _refuse_pairs(documents: list[Any], kind: type, words: int) -> None:
    """Refuse what are all pairs, if one of them holds a text."""
    if all(isinstance(document, kind) and len(document) == 2 for document in documents):  # type: ignore[arg-type]
        for pair in documents:
            if any(has_words(item, words) for item in pair):
                raise TypeError(f"{pair!r:.60} is a pair, not a document's tokens. {_ONE_TEXT}")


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
            elif isinstance(text, tuple):
                _refuse_pairs([text], tuple, 2)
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


def with_index(documents: Any) -> Iterator[Any] | None:
    """A pandas Series, tagged by its index. None for one that only counts its rows."""
    index: Any = getattr(documents, "index", None)
    if not hasattr(index, "is_unique") or documents.ndim != 1 or not len(documents):
        return None
    labels = index.tolist()
    if _is_tagged(documents.iloc[0]) or (index.name is None and labels == [*range(len(labels))]):
        return None
    if not index.is_unique or not all(isinstance(label, str | Integral) for label in labels):
        raise ValueError(
            "A Series' index gives the documents' tags, so it must hold distinct strings or "
            "integers. To number the documents from 0, pass series.tolist()."
        )
    return (TaggedDocument(text, [label]) for label, text in zip(labels, documents, strict=True))


def without_tags(documents: Any) -> Any:
    """The same documents, to be numbered by their position."""
    if isinstance(documents, RawText):
        return documents
    return (text.words if _is_tagged(text) else text for text in _documents(documents))
