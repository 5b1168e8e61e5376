"""`dv`: the documents' vectors by tag."""

import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, slices
from sumparts.documents.rows import BLOCK_BYTES, release
from sumparts.queries.cosines import CosineVectors, as_list, best_rows, cosines_to
from sumparts.queries.filling import fill
from sumparts.queries.storable import StorableVectors
from sumparts.runtime.guard import reads
from sumparts.runtime.pool import Pool

# What `dv` knows of a tag: how many documents it has, the length of the sum of their vectors, and
# a checksum of their tokens, by which `train` knows them again.
ATTRIBUTES = {"doc_count": np.int32, "sum_length": np.float32, "checksum": np.uint64}
_WORDS_OWN_COSINE = 0.65  # that a word, or a sum of two, has with some word; a text's stays lower
_FEW_DIMENSIONS = 100  # in fewer, chance comes that near


class DocumentVectors(CosineVectors, StorableVectors):
    """gensim's `KeyedVectors`, which allows for removed tags and for empty documents."""

    next_tag = 0  # past every integer that has been a tag
    words: "weakref.ref[Any] | None" = None  # the model's `wv`
    # So that adding a few documents doesn't copy them all: a longer array, the `vectors` that are
    # its start, and how often the process had forked by then.
    room: tuple[Array, Array, int] | None = None

    @classmethod
    def of(cls, tags: list[Key], rows: Array, attributes: Any, next_tag: int) -> "DocumentVectors":
        fill(dv := cls(rows.shape[1]), tags, rows, attributes)
        dv.next_tag, dv.room = next_tag, None
        return dv

    def draft(self) -> "DocumentVectors":
        """The same documents, whose changes leave these alone."""
        return self.of(self.index_to_key, self.vectors, dict(self.expandos), self.next_tag)

    def attribute(self, name: str, more: int = 0) -> Array:
        """A copy, with zeros for the rows that have no value, and for `more` rows."""
        old = self.expandos.get(name, np.zeros(0, ATTRIBUTES.get(name)))[: len(self)]
        return np.concatenate([old, np.zeros(len(self) + more - len(old), old.dtype)])

    def as_stored(self, tags: list[Key]) -> list[Key]:
        """A file's ids are stored as text, so 116 stands for "116" unless it is a tag itself."""
        known, given = self.key_to_index, set(tags)
        return [
            str(tag) if tag not in known and str(tag) in known and str(tag) not in given else tag
            for tag in tags
        ]

    def new_numbers(self, count: int) -> list[Key]:
        return list(range(self.next_tag, self.next_tag + count))

    def get_index(self, key: Any, default: int | None = None) -> int:
        """gensim takes an unknown integer as a position, which would be another document."""
        if key in self.key_to_index or not (self.next_tag or str(key) in self.key_to_index):
            return super().get_index(key, default)
        return self.row_of(key) if default is None else default

    def row_of(self, tag: Key) -> int:
        if (row := self._row_of_candidate(tag)) is None:
            raise KeyError(f"No document has the tag {tag!r}.")
        return row

    @reads
    def get_vector(self, key: Any, norm: bool = False) -> Array:
        """A copy, since the document may be replaced."""
        return np.array(super().get_vector(key, norm))

    def _parts_of(self, positive: Any, negative: Any) -> tuple[list[tuple[Array, Any]], set[int]]:
        for item in as_list(positive) + as_list(negative):
            if isinstance(key := item[0] if isinstance(item, tuple | list) else item, np.ndarray):
                self.check_query(key)
        return super()._parts_of(positive, negative)

    def check_query(self, vector: Array) -> None:
        """Refuse a vector from `wv`, which has a space of its own even where the sizes agree."""
        wv = self.words() if self.words else None
        if wv is None or vector.shape != (wv.vector_size,):
            return
        if wv.vector_size == self.vector_size:
            least = _WORDS_OWN_COSINE if self.vector_size >= _FEW_DIMENSIONS else 1 - 1e-6
            to_a_word = cosines_to(vector, wv.vectors).max(initial=-1)
            if self.vector_size < 4 or to_a_word < least:
                return
            if cosines_to(vector, self.vectors).max(initial=-1) >= to_a_word:
                return
        raise ValueError(
            "That is a vector from wv, which can't be compared with documents. To find a word's "
            "documents, call the model's most_similar('word'), or pass infer_vector(['word'])."
        )

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("words", "room")}

    def _slices(self, count: int) -> Iterable[slice]:
        for part in slices(count, BLOCK_BYTES // (4 * self.vector_size)):
            yield part
            release(self.vectors)

    @reads
    def nearest(self, vector: Array, topn: int, candidates: Any) -> list[tuple[Key, float]]:
        cosines = self._cosines_among(vector, self._rows_to_search(candidates))
        return self._ranked(cosines, topn, ())

    @reads
    def nearest_many(self, vectors: Array, topn: int, candidates: Any, pool: Pool) -> list[Any]:
        """A matrix product rounds differently, so its finalists are measured as `nearest` does."""
        found = self._nearest_rows(vectors, topn, self._rows_to_search(candidates), pool)
        rankings = []
        for vector, pairs in zip(vectors, found, strict=True):
            rows = sorted(row for row, _ in pairs)
            cosines = cosines_to(vector, self.vectors[rows])
            best = best_rows(cosines, topn)
            rankings.append([(self.index_to_key[rows[i]], float(cosines[i])) for i in best])
            release(self.vectors)
        return rankings
