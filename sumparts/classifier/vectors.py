"""What unlabelled text teaches: a `DocumentModel`'s row for each word."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, Ragged
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.meaning import WordList
from sumparts.documents.model import DocumentModel
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.text.keys import keys_of
from sumparts.text.tokenizer import Tokenizer

_FEWEST_TOKENS = 10_000  # fewer say nothing of what words mean
_MOST_TOKENS, _MOST_TEXTS = 5_000_000, 50_000
_EPOCHS_IF_ALL_LABELLED = 4  # then the labels say what more would teach


@dataclass(frozen=True)
class WordRows:
    encoder: DocumentEncoder
    more_words: Ragged | None  # which have rows, though the texts may lack them

    @property
    def table(self) -> Array:
        return self.encoder.table

    def rows_of(self, words: Ragged) -> Array:
        return self.encoder.rows_of(words)


def _sample(collections: Sequence[Collection], seed: int) -> Iterator[list[Key]]:
    texts, tokens = sum(map(len, collections)), sum(own.tokens for own in collections)
    share = min(_MOST_TEXTS / texts, _MOST_TOKENS / tokens)
    random = np.random.default_rng([seed, 2])
    for collection in collections:
        for block in map(collection.texts, collection.blocks):
            rows = block.rows.take(np.flatnonzero(random.random(len(block.rows)) < share))
            keys = np.array(keys_of(block.words), object)[rows.values].tolist()
            yield from (keys[start:stop] for start, stop in pairwise(rows.offsets.tolist()))


def word_rows(
    words: Any,
    collections: Sequence[Collection],
    tokenizer: Tokenizer,
    seed: int,
    resources: Resources,
) -> WordRows | None:
    """From `words` if that is a `DocumentModel`, or else from one that is trained on the texts."""
    model = words
    if not isinstance(words, DocumentModel):
        if words is None and sum(own.tokens for own in collections) < _FEWEST_TOKENS:
            return None
        if resources.budget.limit:  # that model has a budget of its own, which can't move these
            resources.budget.grant(Need(resources.budget.limit))
        settings: dict[str, Any] = {} if collections[1:] else {"epochs": _EPOCHS_IF_ALL_LABELLED}
        model = DocumentModel(
            _sample(collections, seed),
            words=words,
            lowercase=tokenizer.lowercase,
            seed=seed,
            workers=resources.workers,
            progress=resources.progress,
            memory_limit=resources.memory_limit,
            temp_dir=resources.temp_dir,
            **settings,
        )
    more = None if words is None else WordList.of(model.wv, tokenizer.lowercase, True).words
    encoder = model._trained()[1]
    return WordRows(encoder, more and more.take(np.flatnonzero(encoder.rows_of(more) >= 0)))
