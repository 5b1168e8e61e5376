"""Words and terms in one `KeyedVectors`, which is put together when it is first asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, Ragged
from sumparts.queries.caches import fingerprint
from sumparts.queries.cosines import unit
from sumparts.queries.filling import fill
from sumparts.queries.locks import GIVEN_COUNT
from sumparts.queries.lookup import Phrase, Same
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.guard import reads
from sumparts.runtime.spillable import SpillableArray
from sumparts.terms.term_list import TermList, key_of
from sumparts.text.keys import find_id

ORDERS = ("best", "count", "compositionality")


@dataclass(frozen=True, eq=False)
class TrainedTerms:
    """The terms that occur in a model's text. A loaded model leaves their vectors on disk."""

    terms: TermList = field(default_factory=lambda: TermList.of([]))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    cosines: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # NaN for unknown
    vectors: SpillableArray = field(default_factory=lambda: SpillableArray.of(np.zeros(0, "f4")))
    abbreviations: Ragged | None = None  # as the text spells them, or empty; older files have none

    @cached_property
    def rows(self) -> dict[str, int]:
        """By key, the most frequent first."""
        tokens, rows = self.terms.tokens(), dict[str, int]()
        for row in np.argsort(-self.counts, kind="stable").tolist():
            rows.setdefault(key_of(tokens[row]), row)  # unspaced text can be split in two ways
        return rows


class TermVectors(PhraseVectors):
    """The class of `model.terms`: the words of `wv`, in their order, and then the terms.

    A term's key is its tokens joined by spaces, or by nothing in a script that has none. `in` says
    whether something is a word or a term. Queries also take any other phrase, as the mean of its
    words.

    Example:
        >>> terms = TermVectors(2)
        >>> terms.add_vectors(["hot", "dog", "hot dog"], [[1, 0], [0, 1], [-1, 0]])
        >>> "hot dog" in terms, "dog hot" in terms, terms["dog hot"].tolist()
        (True, False, [0.5, 0.5])
    """

    # Whoever edits `wv.vectors` in place tells nobody, and to look costs a pass over them. So
    # `model.terms` only asks for a look, which is put off until all of the vectors are wanted.
    _unchecked: "_Copy | None" = None
    _unspaced_words: dict[str, list[Key]] | None = None  # of the terms whose keys don't show them

    @property
    def vectors(self) -> Array:
        self._catch_up()
        return self.__dict__["vectors"]

    @vectors.setter
    def vectors(self, vectors: Array) -> None:
        self.__dict__["vectors"] = vectors

    def _catch_up(self) -> None:
        if (copy := self._unchecked) is not None:
            if (now := fingerprint(copy.wv.vectors)) != copy.fingerprint:
                self.__dict__.update(vars(_build(copy.wv, copy.trained)))
                copy.fingerprint = now
            self.__dict__.pop("_unchecked", None)

    def _row(self, row: int, norm: bool) -> Array:
        vector, copy = self.__dict__["vectors"][row], self._unchecked
        if copy and row < len(copy.wv.vectors) and not np.array_equal(vector, copy.wv.vectors[row]):
            vector = self.vectors[row]
        vector = unit(vector) if norm else vector
        vector.setflags(write=False)
        return vector

    def __copy__(self) -> "TermVectors":
        self._catch_up()
        return super().__copy__()

    def __deepcopy__(self, memo: dict[int, Any]) -> "TermVectors":
        self._catch_up()
        return super().__deepcopy__(memo)

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        return super().__getstate__()

    def tokens(self, phrase: Phrase) -> list[Key]:
        """As for `wv`, but a string that is a term is one token."""
        tokens = super().tokens(phrase)
        if self._unspaced_words and isinstance(phrase, str):
            return [key] if (key := key_of(tokens)) in self._unspaced_words else tokens
        return tokens

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    @reads
    def get_mean_vector(self, keys: Any, *args: Any, **kwargs: Any) -> Array:
        """As in gensim. Any of the keys may be a phrase."""
        # gensim takes only what is `in` the vectors, so ask as plain PhraseVectors.
        self._catch_up()
        return view_as(PhraseVectors, self).get_mean_vector(keys, *args, **kwargs)

    def _rows_in_query(self, key: Any) -> list[int]:
        """A term's own words are left out too."""
        rows = super()._rows_in_query(key)
        keys, unspaced = [str(self.index_to_key[row]) for row in rows], self._unspaced_words or {}
        words = [word for key in keys for word in unspaced.get(key) or key.split(" ")]
        stored = (find_id(word, self.key_to_index) for word in words if not self.whole_keys)
        return rows + [self.key_to_index[word] for word in stored if word is not None]


def view_as(kind: type[Same], wv: PhraseVectors) -> Same:
    """`wv`'s contents, for a moment, with another class's methods."""
    view = object.__new__(kind)
    view.__dict__.update(wv.__dict__)
    return view


@dataclass(eq=False)
class _Copy:
    """What `terms` was made from."""

    wv: PhraseVectors
    trained: TrainedTerms
    fingerprint: bytes


@reads
def words_and_terms(wv: PhraseVectors, trained: TrainedTerms) -> TermVectors:
    """The same object is returned until the model is trained again, or `wv` gets new contents."""

    def make() -> tuple[TermVectors, _Copy]:
        # `wv` holds these, so they hold only a view of it, or it would outlive its last use.
        source = view_as(PhraseVectors, wv)
        del source._caches
        return _build(wv, trained), _Copy(source, trained, fingerprint(wv.vectors))

    terms, copy = wv._caches.get("terms", make, (trained, wv.unknown_words, wv.tokenizer))
    terms._unchecked = copy
    return terms


def _build(wv: PhraseVectors, trained: TrainedTerms) -> TermVectors:
    rows = {key: row for key, row in trained.rows.items() if key not in wv.key_to_index}
    chosen = np.fromiter(rows.values(), np.int64)
    vectors = trained.vectors.read().reshape(-1, wv.vector_size)[chosen]
    word_counts = wv.expandos.get("count", np.zeros(len(wv), np.int64))
    # How `wv` reads a query holds here too, but its locks are for training.
    result = view_as(TermVectors, wv)
    result.__dict__.pop("vectors_lockf", None)
    attributes = {"count": np.concatenate([word_counts, trained.counts[chosen]])}
    if (given := wv.expandos.get(GIVEN_COUNT)) is not None:
        attributes[GIVEN_COUNT] = np.pad(given, (0, len(rows)))
    vectors = np.concatenate([wv.vectors, vectors], dtype=np.float32)
    fill(result, [*wv.index_to_key, *rows], vectors, attributes)
    unspaced = [row for key, row in rows.items() if not key.isascii()]
    tokens = trained.terms.take(np.array(unspaced, np.int64)).tokens()
    result._unspaced_words = {key: t for t in tokens if (key := key_of(t)).split(" ") != t}
    return result


def compositionality(wv: PhraseVectors, trained: TrainedTerms, term: Phrase) -> float:
    row = trained.rows.get(key_of(wv.tokens(term)))
    if row is None:
        raise KeyError(
            f"{term!r} is not one of the model's terms. To make it one, train with it in a list, "
            "as terms=[...]."
        )
    if np.isnan(trained.cosines[row]):
        raise KeyError(
            f"{term!r} can't be compared with its words, since they or all the words around it "
            "are too rare. Lower min_count."
        )
    return float(trained.cosines[row])


def term_records(
    wv: PhraseVectors,
    trained: TrainedTerms,
    order: str,
    min_count: int,
    topn: int | None,
    abbreviated: bool = False,
) -> list[dict[str, Any]]:
    """The first terms in one of the ORDERS, each with what a table shows of it.

    With `abbreviated`, only those that have an abbreviation are listed.
    """
    counts, tokens, terms = trained.counts, trained.terms.tokens(), words_and_terms(wv, trained)
    if order == "best":
        word_counts = dict(zip(terms.index_to_key, terms.expandos["count"].tolist(), strict=True))
        rarest = [min(word_counts.get(word, 0) for word in term) for term in tokens]
        ranking = -counts * (counts / np.maximum(rarest, counts))
    else:
        ranking = -counts if order == "count" else trained.cosines
    rows, records = np.argsort(ranking, kind="stable"), []
    rows = rows[counts[rows] >= min_count]
    if abbreviated:
        spelt = trained.abbreviations.strings() if trained.abbreviations else [b""] * len(counts)
        return [
            {"term": key_of(tokens[r]), "abbreviation": spelt[r].decode(), "count": int(counts[r])}
            for r in rows
            if spelt[r]
        ][:topn]
    for row in rows[:topn]:
        near = wv.similar_by_vector(terms[key_of(tokens[row])], len(tokens[row]) + 1)
        records.append(
            {
                "term": key_of(tokens[row]),
                "count": int(counts[row]),
                "compositionality": float(trained.cosines[row]),
                "nearest_word": next((word for word, _ in near if word not in tokens[row]), None),
            }
        )
    return records
