"""From texts to vectors."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, set_lengths
from sumparts.documents.ngrams import NgramIndex
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds


@dataclass(frozen=True, eq=False)
class DocumentEncoder:
    """A text's vector is the sum of its tokens' rows, each times 1 + log(count), at unit length."""

    tokens: Ragged
    table: Array
    ngrams: NgramIndex
    unseen_weight: float  # the inverse frequency of an n-gram that no passage had
    unknown_length: float  # of the hashed part of an unknown token's row
    spelling_columns: int

    @cached_property
    def _lookup(self) -> _fast.Table:
        return self.tokens.table()

    def unknown_rows(self, tokens: Ragged) -> Array:
        """The rows of the known tokens that are spelt like them, and a hash of what those lack."""
        by_hash, by_token = self.ngrams.match(tokens, self.unseen_weight)
        rows = by_token.times(self.table)
        values = by_hash.values * np.float32(self.unknown_length)
        _fast.add_signed_hashes(values, by_hash.ids, by_hash.offsets, self.spelling_columns, rows)
        return rows

    def encode(self, batch: Texts, out: Array | None = None) -> Array:
        texts = split_compounds(batch)
        row_of = self._lookup.find(*texts.words.spans)
        unknown, extra = np.flatnonzero(row_of < 0), self.table[:0]
        if len(unknown):
            row_of[unknown] = len(self.table) + np.arange(len(unknown))
            extra = self.unknown_rows(texts.words.take(unknown))
        rows = SparseRows.of_tokens(texts.rows, len(texts.words))
        if out is None:
            out = np.empty((len(rows), self.table.shape[1]), np.float32)
        _fast.weighted_sums(
            rows.values, row_of.take(rows.ids), rows.offsets, self.table, extra, out
        )
        return set_lengths(out, 1)
