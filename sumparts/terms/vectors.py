"""Words and terms in one `KeyedVectors`, which is put together when it is first asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.queries.caches import fingerprint
from sumparts.queries.filling import fill
from sumparts.queries.locks import GIVEN_COUNT
from sumparts.queries.lookup import Phrase, Same
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.guard import reads
from sumparts.runtime.spillable import SpillableArray
from sumparts.terms.term_list import TermList
from sumparts.text.keys import find_id

ORDERS = ("best", "count", "compositionality")


@dataclass(frozen=True, eq=False)
class TrainedTerms:
    """The terms that occur in a model's text. A loaded model leaves their vectors on disk."""

    terms: TermList = field(default_factory=lambda: TermList.of([]))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    cosines: Array = field(default_factory=lambda: np.zeros(0, np.float32))  # NaN for unknown
    vectors: SpillableArray = field(default_factory=lambda: SpillableArray.of(np.zeros(0, "f4")))

    @cached_property
    def rows(self) -> dict[str, int]:
        """By key, the most frequent first."""
        tokens = self.terms.tokens()
        order = np.argsort(-self.counts, kind="stable").tolist()
        return {key_of(tokens[row]): row for row in order}


def key_of(tokens: list[Key]) -> str:
    return " ".join(map(str, tokens))


class TermVectors(PhraseVectors):
    """The class of `model.terms`: the words of `wv`, in their order, and then the terms.

    A term's key is its tokens joined by spaces. `in` says whether something is a word or a term.
    Queries also take any other phrase, as the mean of its words.

    Example:
        >>> terms = TermVectors(2)
        >>> terms.add_vectors(["hot", "dog", "hot dog"], [[1, 0], [0, 1], [-1, 0]])
        >>> "hot dog" in terms, "dog hot" in terms, terms["dog hot"].tolist()
        (True, False, [0.5, 0.5])
    """

    def __contains__(self, key: Any) -> bool:
        return self.has_index_for(key)

    @reads
    def get_mean_vector(self, keys: Any, *args: Any, **kwargs: Any) -> Array:
        """As in gensim. Any of the keys may be a phrase."""
        # gensim takes only what is `in` the vectors, so ask as plain PhraseVectors.
        return view_as(PhraseVectors, self).get_mean_vector(keys, *args, **kwargs)

    def _rows_in_query(self, key: Any) -> list[int]:
        """A term's own words are left out too."""
        rows = super()._rows_in_query(key)
        words = [word for row in rows for word in str(self.index_to_key[row]).split(" ")]
        stored = (find_id(word, self.key_to_index) for word in words if not self.whole_keys)
        return rows + [self.key_to_index[word] for word in stored if word is not None]


def view_as(kind: type[Same], wv: PhraseVectors) -> Same:
    """`wv`'s contents, for a moment, with another class's methods."""
    view = object.__new__(kind)
    view.__dict__.update(wv.__dict__)
    return view


@reads
def words_and_terms(wv: PhraseVectors, trained: TrainedTerms) -> TermVectors:
    """The same object is returned until the model is trained again, or `wv` is changed."""
    version = trained, wv.unknown_words, wv.tokenizer, fingerprint(wv.vectors)
    return wv._caches.get("terms", lambda: _build(wv, trained), version)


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
    wv: PhraseVectors, trained: TrainedTerms, order: str, min_count: int, topn: int
) -> list[dict[str, Any]]:
    """The first terms in one of the ORDERS, each with what a table shows of it."""
    counts, tokens, terms = trained.counts, trained.terms.tokens(), words_and_terms(wv, trained)
    if order == "best":
        word_counts = dict(zip(terms.index_to_key, terms.expandos["count"].tolist(), strict=True))
        rarest = [min(word_counts.get(word, 0) for word in term) for term in tokens]
        ranking = -counts * (counts / np.maximum(rarest, counts))
    else:
        ranking = -counts if order == "count" else trained.cosines
    rows, records = np.argsort(ranking, kind="stable"), []
    for row in rows[counts[rows] >= min_count][:topn]:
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
