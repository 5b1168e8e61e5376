"""A document model's encoder as plain rows, for runtimes that take the mean of a text's tokens."""

import numpy as np

from sumparts.arrays import PathLike
from sumparts.documents.start import LENGTHS
from sumparts.documents.state import State
from sumparts.queries.model2vec import save_model2vec
from sumparts.text.keys import words_of

# In a sentence an unknown word must not drown the rest, and in a long text it must match itself.
_OWN_OF_PIECES = 0.35, 1.2


def export_encoder(state: State, folder: PathLike) -> None:
    assert state.encoder is not None
    tokens, splitter = state.public_tokens[0], state.splitter
    rows, skips = state.encoder.word_rows(words_of(tokens)), splitter.skips_attachments
    own = np.interp(state.corpus_total_words / max(1, state.corpus_count), LENGTHS, _OWN_OF_PIECES)
    save_model2vec(folder, tokens, rows, splitter.tokenizer, float(own), skips)
