"""From texts to vectors."""

from collections.abc import Iterator, Sized
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, set_lengths
from sumparts.documents.ngrams import NgramIndex
from sumparts.documents.reading import Batch, Splitter, batches
from sumparts.documents.rows import allocate, release, with_room
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, one_each, parts_of, split_compounds
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.text.hashing import salted

ENCODING = Need(purpose="to encode the documents")


def token_hashes(tokens: Ragged, salt: int) -> Array:
    """Two tokens with long runs of one letter can share a hash. Then the first has the row."""
    hashes = salted(tokens, salt)
    firsts = np.unique(hashes, return_index=True)[1]
    return np.where(np.isin(np.arange(len(hashes)), firsts), hashes, 0)


@dataclass(frozen=True, eq=False)
class DocumentEncoder:
    """A text's vector is the sum of its tokens' rows, each times 1 + log(count), at unit length."""

    hashes: Array  # salted, of each row's token, or 0 once that is forgotten
    salt: int
    table: Array
    ngrams: NgramIndex
    unseen_weight: float  # the inverse frequency of an n-gram that no passage had
    unknown_length: float  # of the hashed part of an unknown token's row
    spelling_columns: int
    document_tokens: int  # the later rows are of given or small words that no document had

    @cached_property
    def _lookup(self) -> tuple[_fast.Table, Array]:
        rows = np.flatnonzero(self.hashes)
        return one_each(self.hashes[rows]).table(), np.append(rows, -1).astype(np.int32)

    def rows_of(self, tokens: Ragged) -> Array:
        """Each token's row, or -1."""
        table, rows = self._lookup
        return rows[table.find(*one_each(salted(tokens, self.salt)).spans).clip(-1)]

    def forgetting(self, spellings: Array, rows: Array) -> "DocumentEncoder":
        """Without the n-grams of some hashed tokens, and the rows of some of those."""
        ngrams = self.ngrams.without(np.flatnonzero(np.isin(self.hashes, spellings)))
        hashes = np.where(np.isin(self.hashes, rows), 0, self.hashes)
        return replace(self, hashes=hashes, ngrams=ngrams)

    def unknown_rows(self, tokens: Ragged) -> Array:
        """The rows of the known tokens that are spelt like them, and a hash of what those lack."""
        by_hash, by_token = self.ngrams.match(tokens, self.unseen_weight)
        rows = by_token.times(self.table)
        values = by_hash.values * np.float32(self.unknown_length)
        _fast.add_signed_hashes(values, by_hash.ids, by_hash.offsets, self.spelling_columns, rows)
        return rows

    def word_rows(self, words: Ragged) -> Array:
        """What each word adds to a text's sum."""
        return self._sums(parts_of(words))

    def encode(self, batch: Texts, out: Array | None = None) -> Array:
        return set_lengths(self._sums(split_compounds(batch), out), 1)

    def _sums(self, texts: Texts, out: Array | None = None) -> Array:
        row_of = self.rows_of(texts.words)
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
        return out

    def encode_all(self, texts: Any, splitter: Splitter, resources: Resources) -> Array:
        """A batch to a thread, within the memory budget."""
        remaining = batches(texts)
        first = list(islice(remaining, 2))
        if len(first) == 1:
            return self.encode(splitter.numbered(first[0]))
        expected = len(texts) if isinstance(texts, Sized) else 0
        out = allocate(expected, self.table.shape[1], resources.budget)

        def with_places() -> Iterator[tuple[Batch, Array | None]]:
            """Where the number of texts is known, a thread writes straight to its rows of `out`."""
            stop = 0
            for batch in chain(first, remaining):
                start, stop = stop, stop + len(batch.texts)
                yield batch, out[start:stop] if stop <= expected else None

        def encode(task: tuple[Batch, Array | None]) -> Array:
            return self.encode(splitter.numbered(task[0]), task[1])

        done = 0
        with resources.pool(ENCODING) as pool:
            for rows in pool.map(encode, with_places()):
                start, done = done, done + len(rows)
                if done > expected:
                    out = with_room(out, start, done, resources.budget)
                    out[start:done] = rows
                release(out)
        return out[:done]
