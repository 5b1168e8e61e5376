"""The methods of `SumModel` that concern terms."""

from collections.abc import Iterable
from functools import partial, update_wrapper
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.pipeline.base import BaseModel
from sumparts.queries.cosines import unit
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.runtime.guard import reads
from sumparts.state import ModelState
from sumparts.terms.capability import TermsPart
from sumparts.terms.joining import Joiner, join_terms
from sumparts.terms.term_list import key_of
from sumparts.terms.vectors import (
    TermVectors,
    TrainedTerms,
    compositionality,
    view_as,
    words_and_terms,
)

_TERM_QUERIES = frozenset(
    """closer_than distance distances doesnt_match most_similar most_similar_cosmul
    most_similar_many most_similar_to_given n_similarity rank rank_by_centrality similar_by_key
    similar_by_word similarity wmdistance""".split()  # noqa: SIM905
)
_WORDS_CHECKED = 16
_UNMOVED = 1e-3


class TermMethods(BaseModel):
    @property
    @reads
    def terms(self) -> TermVectors:
        """The words and the multi-word terms in one `KeyedVectors`, made when it is first used.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=8, epochs=0)
            >>> "new south wales" in model.terms, "of the" in model.terms
            (True, False)
        """
        return words_and_terms(self._phrase_vectors(), self._trained_terms)

    @reads
    def compositionality(self, term: Phrase) -> float:
        """Measure how far a term means what its words mean.

        Args:
            term: one of the model's terms, as a string or a list of tokens.

        Returns:
            The cosine between the vector of the term's own contexts and the mean of its words. It
            is low for "hot dog", and high for "orange juice".

        Raises:
            KeyError: if it is not one of the model's terms.
            RuntimeError: if the model is not trained.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=8, epochs=0)
            >>> -1 <= model.compositionality("prime minister") <= 1
            True
        """
        self._trained()
        return compositionality(self._phrase_vectors(), self._trained_terms, term)

    @reads
    def join_terms(self, text: str | Iterable[Any], delimiter: str = "_") -> Any:
        """Make each of the model's terms one token, as gensim's ``Phrases[sentence]`` does.

        Where terms overlap, the one that begins first is taken, and of those the longest.

        Args:
            text: a list of tokens, a string to split into tokens, or a corpus of lists of tokens.
            delimiter: what joins a term's words. With ``" "`` the terms are keys of `terms`.

        Returns:
            A list of tokens. For a corpus it is a corpus, which is joined as it is read.

        Raises:
            TypeError: if a sentence of the corpus is not a list of tokens.
            RuntimeError: if the model is not trained.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=8, epochs=0)
            >>> model.join_terms(["fires", "in", "new", "south", "wales"])
            ['fires', 'in', 'new_south_wales']
        """
        wv, trained = self._phrase_vectors(), self._trained().part(TermsPart).trained
        lowers = bool(wv.tokenizer and wv.tokenizer.lowercase)
        joiner = wv._caches.get("joiner", lambda: Joiner(trained.terms, lowers), (trained, lowers))
        given = wv.tokens(text) if isinstance(text, str) else text
        return join_terms(given, joiner, delimiter, wv.tokenizer)

    @property
    def _trained_terms(self) -> TrainedTerms:
        return self._state.part(TermsPart).trained

    def _query(self, name: str) -> Any:
        """In the model's own searches, a term that it has learnt has its own vector."""
        found = super()._query(name)
        if name not in _TERM_QUERIES:
            return found
        return update_wrapper(partial(self._ask, name), found, ("__name__", "__doc__"), ())

    @reads
    def _ask(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return _ask(self._phrase_vectors(), self._trained(), name, *args, **kwargs)


@reads
def _ask(wv: PhraseVectors, state: ModelState, name: str, /, *args: Any, **kwargs: Any) -> Any:
    if len((terms := state.part(TermsPart).trained).terms):
        wv = view_as(_KnowingTerms, wv)
        wv.state, wv.terms = state, terms
    return getattr(wv, name)(*args, **kwargs)


class _KnowingTerms(PhraseVectors):
    state: ModelState
    terms: TrainedTerms

    def _term_row(self, key: Any) -> int | None:
        if not isinstance(key, str) or key in self.key_to_index:
            return None
        row = self.terms.rows.get(key_of(self.tokens(key)))
        return row if row is not None and self._is_in_trained_space() else None

    def _is_in_trained_space(self) -> bool:
        """Once the user has rotated or reduced the words' vectors, the terms' no longer fit."""
        written = self.state.vector_fingerprints[:_WORDS_CHECKED]
        keys = self.state.statistics.vocabulary.keys[: len(written)]
        now = fingerprints_of(self.vectors[[self.key_to_index.get(key, 0) for key in keys]])
        return 2 * (np.abs(now - written) < _UNMOVED).all(axis=1).sum() >= len(written)

    def __contains__(self, key: Any) -> bool:
        return super().__contains__(key) or self._term_row(key) is not None

    def get_vector(self, key: Any, norm: bool = False) -> Array:
        if (row := self._term_row(key)) is None:
            return super().get_vector(key, norm)
        vector = self.terms.vectors.read(row * self.vector_size, (row + 1) * self.vector_size)
        return unit(vector) if norm else vector
