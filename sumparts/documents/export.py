"""A document model's encoder as plain rows, for runtimes that take the mean of a text's tokens."""

import numpy as np

from sumparts.arrays import PathLike
from sumparts.documents.state import State
from sumparts.queries.filling import word_counts
from sumparts.queries.model2vec import save_model2vec
from sumparts.text.keys import words_of

OWN_OF_PIECES = 0.6  # see `model2vec._pieces`


def export_encoder(state: State, folder: PathLike) -> None:
    assert state.encoder is not None
    tokens, splitter = state.public_tokens[0], state.splitter
    rows = state.encoder.word_rows(words_of(tokens))
    if (counts := word_counts(state.wv)) is None:
        counts = 1 / np.arange(1, len(state.wv) + 1)  # Zipf's law
    # A mean counts each repeat in full, so a word's row shrinks by how often a text repeats it.
    shares = np.append(counts / counts.sum(), 0)
    places = [state.wv.key_to_index.get(token, -1) for token in tokens]
    repeats = REPEATS * shares[places] * state.corpus_total_words / max(1, state.corpus_count)
    rows *= ((1 + np.log1p(repeats)) / (1 + repeats))[:, None]
    tokenizer, skips = splitter.tokenizer, splitter.skips_attachments
    save_model2vec(folder, tokens, rows, tokenizer, OWN_OF_PIECES, skips)


REPEATS = 1
