"""A static sentence model, such as model2vec's or WordLlama's, as the start of a document model."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, Ragged
from sumparts.documents.sums import SparseRows
from sumparts.runtime.extras import missing_extra

_WORD_MARKS = "▁▂Ġ"  # that tokenisers put around a whole word


@dataclass(frozen=True, eq=False)
class StaticModel:
    table: Array
    tokenizer: Any  # of the library `tokenizers`

    @classmethod
    def of(cls, words: Any) -> "StaticModel | None":
        """From a folder, a loaded model or a pair of a table and a tokeniser. Otherwise None."""
        if isinstance(words, str | os.PathLike) and os.path.isdir(words):
            return cls._checked(*_read_folder(Path(words)))
        if isinstance(words, tuple) and len(words) == 2 and hasattr(words[1], "token_to_id"):
            return cls._checked(words[0], words[1], None, None)
        if hasattr(words, "embedding") and hasattr(getattr(words, "tokenizer", 0), "token_to_id"):
            weights, mapping = (getattr(words, n, None) for n in ("weights", "token_mapping"))
            return cls._checked(words.embedding, words.tokenizer, weights, mapping)
        return None

    @classmethod
    def _checked(cls, table: Any, tokenizer: Any, weights: Any, mapping: Any) -> "StaticModel":
        table = np.array(table, np.float32)[slice(None) if mapping is None else mapping]
        tokenizer = type(tokenizer).from_str(tokenizer.to_str())  # the user's stays as it is
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokens = 1 + max(tokenizer.get_vocab().values(), default=0)
        if table.ndim != 2 or len(table) < tokens or not np.isfinite(table).all():
            raise ValueError(
                f"The table in words must have a finite row for each of its {tokens:,} tokens."
            )
        if weights is not None:
            table *= np.asarray(weights, np.float32)[:, None]
        table[
            [row for row in map(tokenizer.token_to_id, ("[UNK]", "<unk>")) if row is not None]
        ] = 0
        return cls(table, tokenizer)

    def _ids(self, words: list[Key]) -> list[list[int]]:
        # One at a time, since the library's threads would ignore `workers`.
        texts = (str(word).encode(errors="replace").decode() for word in words)
        return [self.tokenizer.encode(text, add_special_tokens=False).ids for text in texts]

    def vectors(self, words: list[Key]) -> Array:
        """The sum of each word's pieces."""
        ids = Ragged.of_ids(self._ids(words))
        ones = np.ones(len(ids.values), np.float32)
        return SparseRows(ones, ids.values, ids.offsets, len(self.table)).times(self.table)

    @cached_property
    def whole_words(self) -> list[str]:
        """The words that are one token, in the order of the table, which is about by frequency."""
        vocabulary = self.tokenizer.get_vocab()
        stripped = (token.strip(_WORD_MARKS) for token in sorted(vocabulary, key=vocabulary.get))
        words = [word for word in dict.fromkeys(stripped) if word.isalpha()]
        return [word for word, ids in zip(words, self._ids([*words]), strict=True) if len(ids) == 1]


def _read_folder(folder: Path) -> tuple[Array, Any, Any, Any]:
    try:
        from safetensors.numpy import load_file
        from tokenizers import Tokenizer
    except ImportError as error:
        raise missing_extra("A model2vec folder", "tokenizers and safetensors", "static") from error
    try:
        arrays = load_file(folder / "model.safetensors")
        table = arrays["embedding.weight" if "embedding.weight" in arrays else "embeddings"]
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # which is all that `tokenizers` raises
        raise ValueError(
            f"{folder} is no model2vec folder, which has tokenizer.json and the array embeddings "
            f"in model.safetensors: {error}"
        ) from error
    return table, tokenizer, arrays.get("weights"), arrays.get("mapping")
