"""What a document model holds."""

import weakref
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.ownership import Ownership
from sumparts.documents.ranking import Progress
from sumparts.documents.reading import Splitter
from sumparts.documents.tokens import parts_of
from sumparts.documents.vectors import DocumentVectors
from sumparts.documents.words import only_rows
from sumparts.limits import MAX_EPOCHS, MAX_VECTOR_SIZE, whole_number
from sumparts.text.hashing import salted
from sumparts.text.keys import words_of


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
    progress: Progress | None = None
    ownership: Ownership = field(default=Ownership())
    fingerprint: int = 0  # of the documents last trained on, in a file whose rows have no checksums
    loss: float = 0.0

    def __post_init__(self) -> None:
        self.dv.words = weakref.ref(self.wv)

    def with_settings(self, **settings: Any) -> "State":
        return replace(self, settings=replace(self.settings, **settings))

    def forgetting(self, ownership: Ownership, tokens: Array) -> "State":
        """Without the tokens that have these hashes, in the encoder or in `wv`."""
        if not len(tokens) or self.encoder is None:
            return replace(self, ownership=ownership)
        wv = self.wv
        if not self.words_given:
            parts = parts_of(words_of(wv.index_to_key))
            is_gone = np.isin(salted(parts.words, self.encoder.salt), tokens)
            wv = only_rows(wv, np.flatnonzero(~parts.rows.any(is_gone[parts.rows.values])))
        return replace(self, wv=wv, encoder=self.encoder.forgetting(tokens), ownership=ownership)
