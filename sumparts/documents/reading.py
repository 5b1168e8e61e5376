"""Documents in any of the forms that users pass, as batches of token ids."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from itertools import accumulate, zip_longest
from numbers import Integral
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import BREAK, Key, Ragged, offsets_of
from sumparts.documents.attachments import SHORTEST_LINE, may_have_attachments, without_attachments
from sumparts.documents.tokens import Texts
from sumparts.text.columns import column_values, is_missing
from sumparts.text.keys import keys_of
from sumparts.text.numbering import number_sentences, number_strings
from sumparts.text.rawtext import RawText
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


def _documents(documents: Any) -> Iterable[Any]:
    if isinstance(documents, RawText):
        return (row for file in documents.files() for row in file.rows())
    if isinstance(documents, str | bytes | os.PathLike) or _is_tagged(documents):
        cure = "Put one document in a list, or pass RawText(path) for the lines of a file."
    elif isinstance(documents, Mapping):
        cure = "Pass its values, with its keys as tags=, or a TaggedDocument for each."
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


def with_tags(documents: Any, tags: Any = None) -> Iterator[TaggedDocument] | None:
    """Tagged by `tags`, or by a Series' index unless that only counts its rows. Otherwise None."""
    index: Any = getattr(documents, "index", None)
    if tags is None and hasattr(index, "is_unique") and documents.ndim == 1 and len(documents):
        tags = index.tolist()
        if _is_tagged(documents.iloc[0]) or (index.name is None and tags == [*range(len(tags))]):
            return None
        if not index.is_unique or not all(isinstance(tag, str | Integral) for tag in tags):
            raise ValueError(
                "A Series' index gives the documents' tags, so it must hold distinct strings or "
                "integers. To number the documents from 0, pass series.tolist()."
            )
    if tags is None:
        return None
    if isinstance(tags, str | bytes | Set | Mapping) or not isinstance(tags, Iterable):
        raise TypeError(f"tags must be a list with a tag for each document, not {tags!r:.40}.")
    return paired(_documents(documents), column_values(tags))


def paired(texts: Iterable[Any], tags: Iterable[Any]) -> Iterator[TaggedDocument]:
    seen, lacking = set[Key](), object()
    for row, (text, tag) in enumerate(zip_longest(texts, tags, fillvalue=lacking)):
        if text is lacking or tag is lacking:
            fewer = "documents, and more tags" if text is lacking else "tags, and more documents"
            raise ValueError(f"There are {row:,} {fewer}. Give each document one tag.")
        if _is_tagged(text):
            raise TypeError("These documents have tags of their own, so leave out tags=.")
        (tag,) = checked_tags([tag])
        if tag in seen or tag == "":
            raise ValueError(
                f"Document {row} has the tag {tag!r:.40}, which is empty or was used before. For a "
                "label that documents share, pass TaggedDocument(text, [label])."
            )
        seen.add(tag)
        yield TaggedDocument(text, [tag])


def without_tags(documents: Any) -> Any:
    """The same documents, to be numbered by their position."""
    if isinstance(documents, RawText):
        return documents
    return (text.words if _is_tagged(text) else text for text in _documents(documents))
