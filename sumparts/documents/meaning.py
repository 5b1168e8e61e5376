"""The meaning columns: word vectors, centred and whitened for the passages at hand."""

from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Ragged, set_lengths, slices
from sumparts.documents.spelling import STRIP, whitening
from sumparts.documents.static import StaticModel
from sumparts.documents.sums import SparseRows, matmul, row_lengths
from sumparts.documents.survey import MOST_TOKENS
from sumparts.runtime.pool import Pool
from sumparts.text.keys import words_of

BLEND = 0.5  # of the words that are spelt like it, in a word's vector
WHITENING = 0.25  # 0.5 would make all directions vary alike
_WORDS_SEARCHED = 5 * MOST_TOKENS


@dataclass(frozen=True)
class WordList:
    """The commonest keys of some word vectors, in order, and their rows."""

    wv: KeyedVectors
    words: Ragged
    rows: Array
    given: bool  # whether they were trained on other text than the documents
    static: StaticModel | None = None  # which has a vector for any word

    @classmethod
    def of(cls, wv: KeyedVectors, lowercase: bool, given: bool = False) -> "WordList":
        """With `lowercase`, ``paris`` gets the vector of ``Paris`` unless it has its own."""
        counts = wv.expandos.get("count", np.zeros(len(wv)))[: len(wv)]
        row_of: dict[object, int] = {}
        for row in np.argsort(-counts.astype(float), kind="stable")[:_WORDS_SEARCHED].tolist():
            key = wv.index_to_key[row]
            if lowercase and isinstance(key, str):
                row_of.setdefault(key.lower(), wv.key_to_index.get(key.lower(), row))
            row_of.setdefault(key, row)
        return cls(wv, words_of(row_of), np.array(list(row_of.values()), np.int64), given)

    def ranks(self, tokens: Ragged) -> Array:
        """Each token's place in the list, or a negative number."""
        return self.words.table().find(*tokens.spans)

    def rows_at(self, ranks: Array) -> Array:
        """The rows of the vectors for those places, or -1."""
        return np.append(self.rows, -1)[ranks.clip(-1)]


def token_vectors(wv: KeyedVectors, rows: Array, ngrams: SparseRows, pool: Pool) -> Array:
    """Unit vectors. A token whose row is negative borrows from words that are spelt like it."""
    known = rows >= 0
    vectors = np.zeros((len(rows), wv.vector_size), np.float32)
    if known.any():
        found = set_lengths(np.ascontiguousarray(wv.vectors[rows[known]], np.float32), 1)
        if not np.isfinite(found).all():
            raise ValueError("Some of the vectors in words are NaN or infinite. Remove those.")
        vectors[known] = found - found.mean(axis=0)
    by_ngram = ngrams.transposed()
    by_ngram = by_ngram.scaled(1 / (1 + by_ngram.times(known[:, None])[by_ngram.row_numbers, 0]))
    borrowed = np.empty_like(vectors)

    def borrow(columns: slice) -> None:
        borrowed[:, columns] = ngrams.times(by_ngram.times(vectors[:, columns]))

    pool.run(borrow, slices(wv.vector_size, STRIP))
    vectors += set_lengths(borrowed, BLEND)
    return set_lengths(vectors, 1)


def whiten(vectors: Array, passages: SparseRows, pool: Pool, out: Array) -> None:
    """`vectors` are changed. What all passages share is removed, and rare directions are raised."""
    sums = passages.times(vectors, pool)
    lengths = row_lengths(sums)[:, None].clip(1e-9)
    totals = passages.times(np.ones((len(vectors), 1))) / lengths
    sums /= lengths
    # A few passages say little of what is usual, so both estimates lean towards doing nothing.
    trust = len(sums) / (len(sums) + vectors.shape[1])
    centre = trust * (sums * totals).sum(axis=0) / (totals**2).sum()
    vectors -= centre
    sums -= totals * centre
    gram = sums.T @ sums + np.eye(vectors.shape[1])
    matmul(vectors, whitening(gram, WHITENING)[:, : out.shape[1]], pool, out)
