"""`Embedding`: word vectors as the first layer of a user's own network."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.data import get_worker_info

from sumparts.arrays import Key
from sumparts.nn.lexicon import Lexicon
from sumparts.text.tokenizer import Tokenizer, split_query

_PADDING, _UNKNOWN, _FIRST_WORD = 0, 1, 2


class Embedding(nn.Module):
    """A layer from word ids to word vectors. Make one with `from_vectors`.

    Attributes:
        weight: A row of zeros for padding, a row for words that have no vector, which starts as
            zeros, and then the vectors in their order.
        embedding_dim: The size of a vector.
        padding_idx: The id of padding, which is 0.

    Example:
        >>> from gensim.models import KeyedVectors
        >>> wv = KeyedVectors(2)
        >>> wv.add_vectors(["red", "wine"], [[1, 0], [0, 1]])
        >>> embedding = Embedding.from_vectors(wv)
        >>> embedding(embedding.ids(["Red wine", ["wine"]])).tolist()
        [[[1.0, 0.0], [0.0, 1.0]], [[0.0, 1.0], [0.0, 0.0]]]
    """

    padding_idx = _PADDING

    def __init__(self, lexicon: Lexicon, tokenizer: Tokenizer | None, freeze: bool) -> None:
        super().__init__()
        self._lexicon, self._tokenizer, self.embedding_dim = lexicon, tokenizer, lexicon.size
        rows = np.pad(lexicon.wv.vectors, ((_FIRST_WORD, 0), (0, 0)))
        self.weight = nn.Parameter(torch.from_numpy(rows), requires_grad=not freeze)
        self._guessed_ids: dict[Key, int] = {}
        self._guessed_words: list[Key] = []

    @classmethod
    def from_vectors(cls, wv: Any, freeze: bool = False) -> "Embedding":
        """Copy word vectors into a layer.

        Args:
            wv: Any `KeyedVectors`, or a model that has them as `wv`.
            freeze: Whether to keep training from changing the vectors.

        Raises:
            TypeError: If `wv` is not word vectors.
            ValueError: If it is empty, or holds NaN or infinity.
        """
        return cls(Lexicon.of(wv), getattr(getattr(wv, "wv", wv), "tokenizer", None), freeze)

    def ids(self, sentences: Iterable[str | Iterable[Key]]) -> Tensor:
        """Turn a batch of sentences into ids, padded with 0 to the length of the longest.

        A token that is no key is looked up in lower case. Failing that, it gets the mean of its
        parts (`well-known`), or its spelling's vector if the vectors have a spelling model. Such a
        vector is never trained, and its id means something only to this object. Any other token
        gets the id 1.

        Args:
            sentences: Lists of tokens, or strings, which are split as the vectors' corpus was.

        Returns:
            Integers, with a row for each sentence, on the device of `weight`.

        Raises:
            TypeError: If `sentences` is one string.
            RuntimeError: If a `DataLoader`'s worker process would have to make a new id.
        """
        if isinstance(sentences, str):
            raise TypeError("Expected a list of sentences, not one string. Put it in a list.")
        known = self._lexicon.wv.key_to_index
        rows = [
            [*map(self._id, split_query(s, known, self._tokenizer) if isinstance(s, str) else s)]
            for s in sentences
        ]
        ids = np.full((len(rows), max(map(len, rows), default=0)), _PADDING, np.int64)
        for padded, row in zip(ids, rows, strict=True):
            padded[: len(row)] = row
        return torch.from_numpy(ids).to(self.weight.device)

    def _id(self, token: Key) -> int:
        if (row := self._lexicon.row(token)) is not None:
            return _FIRST_WORD + row
        if token not in self._guessed_ids:
            if not self._lexicon.guess(token).any():
                return _UNKNOWN
            if get_worker_info():
                raise RuntimeError(
                    f"{token!r:.40} needs a new id, which a DataLoader's worker can't hand back. "
                    "Call ids in the main process, or use num_workers=0."
                )
            self._guessed_ids[token] = len(self.weight) + len(self._guessed_words)
            self._guessed_words.append(token)
        return self._guessed_ids[token]

    def forward(self, ids: Tensor) -> Tensor:
        """Give the vector of each id, along a new last axis."""
        is_guessed = ids >= len(self.weight)
        vectors = functional.embedding(ids.masked_fill(is_guessed, _PADDING), self.weight, _PADDING)
        if numbers := (ids[is_guessed] - len(self.weight)).tolist():
            if max(numbers) >= len(self._guessed_words):
                raise IndexError("An id did not come from this Embedding. Call its ids again.")
            guesses = [self._lexicon.guess(self._guessed_words[number]) for number in numbers]
            vectors[is_guessed] = torch.from_numpy(np.stack(guesses)).to(vectors)
        return vectors

    def extra_repr(self) -> str:
        return f"{len(self.weight)}, {self.embedding_dim}"
