"""What a document model holds."""

import weakref
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key, Ragged
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.meaning import WordList
from sumparts.documents.ownership import Ownership
from sumparts.documents.ranking import Progress
from sumparts.documents.reading import Splitter
from sumparts.documents.small_words import small_words
from sumparts.documents.static import StaticModel
from sumparts.documents.tokens import parts_of, places_without
from sumparts.documents.vectors import DocumentVectors
from sumparts.documents.words import only_rows
from sumparts.limits import MAX_EPOCHS, MAX_VECTOR_SIZE, whole_number
from sumparts.runtime.pool import Pool
from sumparts.text.hashing import salted
from sumparts.text.keys import keys_of, words_of


@dataclass(frozen=True)
class Settings:
    vector_size: int
    epochs: int
    window: int
    min_count: int | None
    max_final_vocab: int | None
    seed: int

    def __post_init__(self) -> None:
        bounds = {"vector_size": (1, MAX_VECTOR_SIZE), "epochs": (0, MAX_EPOCHS), "seed": (0,)}
        bounds |= {"window": (1,), "min_count": (0,), "max_final_vocab": (1,)}
        for name, limits in bounds.items():
            if getattr(self, name) is not None or name not in ("min_count", "max_final_vocab"):
                object.__setattr__(self, name, whole_number(name, getattr(self, name), *limits))


@dataclass(frozen=True)
class State:
    settings: Settings
    splitter: Splitter
    wv: KeyedVectors
    words_given: bool
    dv: DocumentVectors
    corpus_count: int = 0
    corpus_total_words: int = 0
    encoder: DocumentEncoder | None = None
    progress: Progress | None = None  # which a file that is not trainable lacks
    ownership: Ownership = field(default=Ownership())
    fingerprint: int = 0  # of the documents last trained on, in a file whose rows have no checksums
    loss: float = 0.0
    static: StaticModel | None = None  # which `wv` comes from. A file does without it.
    # The documents' common words, if `wv` was given. Training keeps only those that it lacks.
    jargon: Ragged = field(default=words_of([]))

    def __post_init__(self) -> None:
        self.dv.words = weakref.ref(self.wv)

    def with_settings(self, **settings: Any) -> "State":
        return replace(self, settings=replace(self.settings, **settings))

    @cached_property
    def public_tokens(self) -> tuple[list[Key], Array]:
        """The tokens that may be spelt out, commonest first, and their rows of the table.

        They are those of `wv`, the jargon and the small words, but for any that one document owns.
        """
        assert self.encoder is not None
        lowercase = self.splitter.tokenizer.lowercase
        words = WordList.of(self.wv, lowercase).words, self.jargon, small_words(lowercase)
        tokens = parts_of(Ragged.joined(words)).words
        rows = self.encoder.rows_of(tokens)
        is_private = np.isin(salted(tokens, self.encoder.salt), self.ownership.private)
        kept = np.flatnonzero((rows >= 0) & ~is_private)
        kept = kept[np.argsort(rows[kept])]
        return keys_of(tokens.take(kept)), rows[kept]

    def after(
        self, removed: list[Key], read: Collection | None, tags: list[Key], pool: Pool
    ) -> "State":
        """Once documents have gone, and those of `read` have come, less the tokens that none has.

        A token of many documents may be in others than its recorded ones, so it keeps its row.
        """
        assert self.encoder is not None
        wv, salt = self.wv, self.encoder.salt
        ownership, lost = self.ownership.after(removed, read, tags, salt, pool)
        if not len(lost.tokens):
            return replace(self, ownership=ownership)
        wv = only_rows(wv, places_without(words_of(wv.index_to_key), lost.tokens, salt))
        jargon = self.jargon.take(places_without(self.jargon, lost.tokens, salt))
        encoder = self.encoder.forgetting(lost.tokens, lost.tokens[~lost.is_sample])
        return replace(self, wv=wv, jargon=jargon, encoder=encoder, ownership=ownership)
