"""What the explorer's page holds of a document model."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import Key, PathLike
from sumparts.documents import reading
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.state import State
from sumparts.documents.vectors import DocumentVectors
from sumparts.explorer import contents
from sumparts.explorer.contents import Contents, Entries
from sumparts.explorer.writing import Page, write_page
from sumparts.runtime.guard import reads

_SNIPPET_LENGTH = 200
_MOST_WORDS = 5_000
_WORDS_SHARE = 0.25  # of the page's bytes, at most
_SAME_TEXT = 0.5  # the least cosine with its stored vector, which later training leaves behind


def explore(state: State, path: PathLike | None, text: Any, workers: int) -> Page | None:
    return write_page(_contents(state.dv, state, text), path, workers)


@reads
def _contents(dv: DocumentVectors, state: State, text: Any) -> Contents:
    """Of too many documents, those of the most frequent tags, or else a random sample."""
    encoder = state.encoder
    assert encoder is not None
    words = _shared_words(state, encoder)
    per_tag = dv.attribute("doc_count").clip(1)
    counts = per_tag if per_tag.max(initial=0) > 1 else None
    everything = Entries(dv.index_to_key, dv.vectors, counts)
    usable = np.random.default_rng(0).permutation(contents.rows_with_vectors(dv.vectors))
    room = contents.MOST_BYTES - int(words.sizes().sum())
    most = min(contents.MOST_KEYS, room // dv.vector_size)
    mapped = everything.take(contents.most_frequent_first(usable, counts)[:most])
    texts = None if text is None else _snippets(state, encoder, mapped, text)
    text_sizes = np.array([contents.text_bytes(one) + 3 for one in texts]) if texts else 0
    kept = contents.how_many_fit(mapped.sizes(text_sizes), room)
    return Contents(
        "documents",
        mapped.take(np.arange(kept)),
        total=len(usable),
        texts=texts and texts[:kept],
        words=words if words.keys else None,
    )


def _shared_words(state: State, encoder: DocumentEncoder) -> Entries:
    """The most frequent words as the encoder has them, but none that only one document has."""
    tokens, rows = state.public_tokens
    words = [place for place, token in enumerate(tokens) if str(token).isalpha()][:_MOST_WORDS]
    entries = Entries([tokens[place] for place in words], encoder.table[rows[words]], None)
    entries = entries.take(contents.rows_with_vectors(entries.vectors))
    room = int(_WORDS_SHARE * contents.MOST_BYTES)
    return entries.take(np.arange(contents.how_many_fit(entries.sizes(), room)))


def _snippets(state: State, encoder: DocumentEncoder, mapped: Entries, text: Any) -> list[str]:
    """The start of each tag's first document, which must be the one that the model has."""
    row_of = {tag: row for row, tag in enumerate(mapped.keys)}
    snippets: dict[int, str] = {}
    for batch, tags in _tagged_batches(text):
        wanted = [
            (row_of[tag], one)
            for one, own in zip(batch.texts, tags, strict=True)
            for tag in own
            if tag in row_of and row_of[tag] not in snippets
        ]
        if not wanted:
            continue
        texts = [one for _, one in wanted]
        vectors = encoder.encode(state.splitter.numbered(replace(batch, texts=texts)))
        for (row, one), vector in zip(wanted, vectors, strict=True):
            is_label = mapped.counts is not None and mapped.counts[row] > 1
            if is_label or vector @ mapped.directions[row] >= _SAME_TEXT:
                snippets.setdefault(row, _start_of(one))
    if missing := [row for row in row_of.values() if row not in snippets]:
        raise ValueError(
            f"The text lacks {len(missing):,} of the model's documents, such as the one tagged "
            f"{mapped.keys[missing[0]]!r}. Give the documents as the model was given them: the "
            "same files and column, or the same list, in the same order."
        )
    return [snippets[row] for row in row_of.values()]


def _tagged_batches(text: Any) -> Iterator[tuple[reading.Batch, list[list[Key]]]]:
    if isinstance(text, Mapping):
        text = (TaggedDocument(one, [tag]) for tag, one in text.items())
    positions = count()
    for batch in reading.batches(reading.with_tags(text) or text):
        tags = batch.tags or [next(positions) for _ in batch.texts]
        yield batch, list(map(reading.checked_tags, tags))


def _start_of(text: str | list[Any]) -> str:
    words = text.split(None, _SNIPPET_LENGTH) if isinstance(text, str) else map(str, text)
    line = " ".join(words)
    if len(line) <= _SNIPPET_LENGTH:
        return line
    last_space = line.rfind(" ", _SNIPPET_LENGTH - 20, _SNIPPET_LENGTH)
    return line[: last_space if last_space > 0 else _SNIPPET_LENGTH - 1] + "…"
