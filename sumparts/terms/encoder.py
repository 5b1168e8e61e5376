"""A term's vector, from its row of counts and the trained words.

It mixes three directions. The encoder's says what kind of thing the term is. That of its
neighbours, the rare words that keep occurring beside it, says which one, and finds abbreviations
and other names. The mean of its words steadies a term that was seldom seen. A term that has an
abbreviation takes that word's direction too.
"""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, set_lengths
from sumparts.learning.dense import weighted_sums
from sumparts.learning.encoder import Encoder, typical_length
from sumparts.learning.ranking import phrase_means
from sumparts.terms.abbreviations import NONE

_NEIGHBOURS_SHARE = 1.0  # beside the encoder's 1
_ABBREVIATION_SHARE = 1.5
_COMMON_WORD = 7e-4  # an abbreviation that is so frequent, as "no" is, has half of that share
_RARE_WORD = 1e-4  # a word with this share of the text counts half as much as the rarest
_FAINT_NEIGHBOUR = 0.04  # of the strongest; once squared, one below it would add nothing but time
_OCCURRENCES_FOR_MEAN = 2.0  # the mean's share is this over the term's count


class TermEncoder:
    def __init__(self, encoder: Encoder, word_vectors: Array, word_counts: Array) -> None:
        self.encoder, self.word_vectors = encoder, word_vectors
        self.word_lengths = np.sqrt(np.einsum("ij,ij->i", word_vectors, word_vectors))
        self.length = typical_length(self.word_lengths)
        contexts = encoder.window.contexts[0]
        shares = word_counts[:contexts] / word_counts.sum()
        self.abbreviation_shares = _ABBREVIATION_SHARE / (1 + (shares / _COMMON_WORD) ** 2)
        self.rarities = np.zeros(encoder.window.columns, np.float32)  # 0 for the side views
        self.rarities[:contexts] = _RARE_WORD / (_RARE_WORD + shares)

    def neighbours(self, rows: tuple[Array, Array]) -> tuple[Array, Array, Array]:
        """For packed rows of counts, how much of each word's vector their neighbours hold, as the
        arrays of a CSR matrix."""
        weights, words, offsets = _fast.large_counts(*rows, self.rarities, 0, _FAINT_NEIGHBOUR)
        return np.square(weights) / self.word_lengths[words].clip(1e-9), words, offsets

    def encode(
        self, rows: tuple[Array, Array], words: Ragged, counts: Array, abbreviations: Array
    ) -> tuple[Array, Array]:
        """Some terms' vectors, and the cosines between the encoder's and their words' means.

        Of `words`, those past the vocabulary are skipped. If none is left, the cosine is NaN.
        """
        unknown = np.flatnonzero(words.values >= len(self.word_vectors))
        known = Ragged(
            np.delete(words.values, unknown), words.offsets - unknown.searchsorted(words.offsets)
        )
        means = set_lengths(phrase_means(self.word_vectors, known), 1)
        vectors = set_lengths(self.encoder.encode(rows), 1)
        cosines = np.einsum("ij,ij->i", vectors, means)
        cosines[~(vectors.any(axis=1) & means.any(axis=1))] = np.nan
        vectors += set_lengths(
            weighted_sums(*self.neighbours(rows), self.word_vectors), _NEIGHBOURS_SHARE
        )
        vectors += set_lengths(means, _OCCURRENCES_FOR_MEAN / counts.clip(1))
        abbreviated = np.flatnonzero(abbreviations != NONE)
        short = abbreviations[abbreviated]
        vectors[abbreviated] += set_lengths(
            self.word_vectors[short], self.abbreviation_shares[short]
        )
        return set_lengths(vectors, self.length), cosines
