"""Words and terms in one `KeyedVectors`, which is put together when it is first asked for."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from sumparts.arrays import Array, Key, set_lengths
from sumparts.phrases.terms import TermList
from sumparts.queries.filling import fill
from sumparts.queries.lookup import Phrase
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.spillable import SpillableArray

ORDERS = ("best", "count", "compositionality")

# The mean of a term's words counts as much as so many occurrences of the term.
_WEIGHT_OF_MEAN = 5.0


@dataclass(frozen=True, eq=False)
class EncodedTerms:
    """The encoder's vector for each term that has contexts. A loaded model leaves them on disk."""

    terms: TermList = field(default_factory=lambda: TermList.of([]))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    vectors: SpillableArray = field(default_factory=lambda: SpillableArray.of(np.zeros(0, "f4")))

    @cached_property
    def tokens(self) -> list[list[Key]]:
        return self.terms.tokens()

    @cached_property
    def rows(self) -> dict[str, int]:
        """By key."""
        return {_key(tokens): row for row, tokens in enumerate(self.tokens)}

    def beside_means(self, wv: PhraseVectors, rows: Any) -> tuple[Array, Array]:
        """Some terms' own vectors, of unit length, and the means of their known words."""
        vectors = self.vectors.read().reshape(-1, wv.vector_size)[rows]
        means = wv.compose_many([self.tokens[row] for row in rows], ignore_missing=True, workers=1)
        return set_lengths(vectors, 1), means


def _key(tokens: list[Key]) -> str:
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

    def get_mean_vector(self, keys: Any, *args: Any, **kwargs: Any) -> Array:
        """As in gensim. Any of the keys may be a phrase."""
        # gensim takes only what is `in` the vectors, so ask as plain PhraseVectors.
        plain = object.__new__(PhraseVectors)
        plain.__dict__ = self.__dict__
        return plain.get_mean_vector(keys, *args, **kwargs)


_built: "WeakKeyDictionary[PhraseVectors, tuple[Any, ...]]" = WeakKeyDictionary()


def words_and_terms(wv: PhraseVectors, encoded: EncodedTerms) -> TermVectors:
    """The same object is returned until the model is trained again, or `wv` gets new vectors."""
    kept = _built.get(wv)
    if kept is None or kept[0] is not encoded or kept[1] is not wv.vectors:
        kept = _built[wv] = encoded, wv.vectors, _build(wv, encoded)
    return kept[2]


def _build(wv: PhraseVectors, encoded: EncodedTerms) -> TermVectors:
    rows = {key: row for key, row in encoded.rows.items() if key not in wv.key_to_index}
    chosen = np.fromiter(rows.values(), np.int64)
    chosen = chosen[np.argsort(-encoded.counts[chosen], kind="stable")]
    counts = encoded.counts[chosen]
    vectors, means = encoded.beside_means(wv, chosen)
    blended = set_lengths(vectors, counts) + set_lengths(means, _WEIGHT_OF_MEAN)
    word_counts = wv.expandos.get("count", np.zeros(len(wv), np.int64))
    set_lengths(blended, float(np.median(np.linalg.norm(wv.vectors, axis=1))))

    result = TermVectors(wv.vector_size)
    result.__dict__.update(wv.__dict__)
    fill(
        result,
        wv.index_to_key + [_key(encoded.tokens[row]) for row in chosen],
        np.concatenate([wv.vectors, blended], dtype=np.float32),
        {"count": np.concatenate([word_counts, counts])},
    )
    return result


def compositionalities(wv: PhraseVectors, encoded: EncodedTerms, rows: Any) -> Array:
    vectors, means = encoded.beside_means(wv, rows)
    return np.einsum("ij,ij->i", vectors, set_lengths(means, 1))


def compositionality(wv: PhraseVectors, encoded: EncodedTerms, term: Phrase) -> float:
    row = encoded.rows.get(_key(wv.tokens(term)))
    if row is None:
        raise KeyError(
            f"{term!r} is not one of the model's terms. To make it one, train with it in a list, "
            "as terms=[...]."
        )
    if not any(token in wv.key_to_index for token in encoded.tokens[row]):
        raise KeyError(f"No word of {term!r} has a vector to compare it with. Lower min_count.")
    return float(compositionalities(wv, encoded, [row])[0])


def term_records(
    wv: PhraseVectors, encoded: EncodedTerms, order: str, min_count: int, topn: int
) -> list[dict[str, Any]]:
    """The first terms in one of the ORDERS, each with what a table shows of it."""
    rows = np.flatnonzero(encoded.counts >= min_count)
    counts, cosines = encoded.counts[rows], compositionalities(wv, encoded, rows)
    if order == "best":
        word_counts = dict(zip(wv.index_to_key, wv.expandos["count"].tolist(), strict=False))
        rarest = [min(word_counts.get(word, 0) for word in encoded.tokens[row]) for row in rows]
        ranking = -counts * (counts / np.maximum(rarest, counts))
    else:
        ranking = -counts if order == "count" else cosines
    terms, records = words_and_terms(wv, encoded), []
    for place in np.argsort(ranking, kind="stable")[:topn]:
        tokens = encoded.tokens[rows[place]]
        near = wv.similar_by_vector(terms[_key(tokens)], len(tokens) + 1)
        records.append(
            {
                "term": _key(tokens),
                "count": int(counts[place]),
                "compositionality": float(cosines[place]),
                "nearest_word": next((word for word, _ in near if word not in tokens), None),
            }
        )
    return records
