"""A document model's encoder as plain rows, for runtimes that take the mean of a text's tokens."""

from sumparts.arrays import PathLike
from sumparts.documents.state import State
from sumparts.queries.model2vec import save_model2vec
from sumparts.text.keys import words_of

_OWN_OF_PIECES = 1.2  # in search, an unknown word must above all match itself


def export_encoder(state: State, folder: PathLike) -> None:
    assert state.encoder is not None
    tokens, splitter = state.public_tokens[0], state.splitter
    rows, skips = state.encoder.word_rows(words_of(tokens)), splitter.skips_attachments
    save_model2vec(folder, tokens, rows, splitter.tokenizer, _OWN_OF_PIECES, skips)
