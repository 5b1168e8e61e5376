"""`dv`: the documents' vectors by tag."""

import weakref
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key
from sumparts.documents.rows import blocks
from sumparts.queries.cosines import CosineVectors, as_list, best_rows, cosines_to
from sumparts.queries.storable import StorableVectors
from sumparts.runtime.guard import reads

_WORDS_OWN_COSINE = 0.65  # that a word, or a sum of two, has with some word; a text's stays lower
_FEW_DIMENSIONS = 100  # in fewer, chance comes that near


class DocumentVectors(CosineVectors, StorableVectors):
    """gensim's `KeyedVectors`, which allows for removed tags and for empty documents."""

    next_tag = 0  # past every integer that has been a tag
    words: "weakref.ref[Any] | None" = None  # the model's `wv`

    def get_index(self, key: Any, default: int | None = None) -> int:
        """gensim takes an unknown integer as a position, which would be another document."""
        if key in self.key_to_index or not self.next_tag:
            return super().get_index(key, default)
        if default is None:
            raise KeyError(f"No document has the tag {key!r}.")
        return default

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
            if (
                self.vector_size < 4
                or to_a_word < least
                or self._nearest_cosine(vector) >= to_a_word
            ):
                return
        raise ValueError(
            "That is a vector from wv, which can't be compared with documents. To find a word's "
            "documents, call the model's most_similar('word'), or pass infer_vector(['word'])."
        )

    def _nearest_cosine(self, vector: Array) -> float:
        return float(cosines_to(vector, self.vectors).max(initial=-1))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "words"}

    @reads
    def nearest(self, vector: Array, topn: int) -> list[tuple[Key, float]]:
        """The tags nearest to a vector. Only a block is in memory at a time."""
        cosines = np.empty(len(self), np.float32)
        for rows in blocks(self.vectors):
            cosines[rows] = cosines_to(vector, self.vectors[rows])
        best = sorted(best_rows(cosines, topn), key=lambda row: (-cosines[row], row))
        return [(self.index_to_key[row], float(cosines[row])) for row in best]
