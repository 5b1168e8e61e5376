"""A model's searches among its words, in which a term that it has learnt has its own vector."""

from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.queries.cosines import unit
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.guard import reads
from sumparts.state import ModelState
from sumparts.terms.vectors import key_of, view_as

TERM_QUERIES = frozenset(
    """closer_than distance distances doesnt_match most_similar most_similar_cosmul
    most_similar_many most_similar_to_given n_similarity rank rank_by_centrality similar_by_key
    similar_by_word similarity wmdistance""".split()  # noqa: SIM905
)
_WORDS_CHECKED = 16
_UNMOVED = 1e-3


@reads
def ask(wv: PhraseVectors, state: ModelState, name: str, /, *args: Any, **kwargs: Any) -> Any:
    """Call one of the `TERM_QUERIES`."""
    if len(state.terms.terms):
        wv = view_as(_KnowingTerms, wv)
        wv.state = state
    return getattr(wv, name)(*args, **kwargs)


class _KnowingTerms(PhraseVectors):
    state: ModelState

    def _term_row(self, key: Any) -> int | None:
        if not isinstance(key, str) or len(tokens := self.tokens(key)) < 2:
            return None
        row = self.state.terms.rows.get(key_of(tokens))
        return row if row is not None and self._is_in_trained_space() else None

    def _is_in_trained_space(self) -> bool:
        """Once the user has rotated or reduced the words' vectors, the terms' no longer fit."""
        marks = self.state.vector_fingerprints[:_WORDS_CHECKED]
        keys = self.state.statistics.vocabulary.keys[: len(marks)]
        now = fingerprints_of(self.vectors[[self.key_to_index.get(key, 0) for key in keys]])
        return 2 * (np.abs(now - marks) < _UNMOVED).all(axis=1).sum() >= len(marks)

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(key) or self._term_row(key) is not None

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        if (row := self._term_row(key)) is None:
            return super().get_vector(key, norm)
        vector = self.state.terms.vectors.read(row * self.vector_size, (row + 1) * self.vector_size)
        return unit(vector) if norm else vector
