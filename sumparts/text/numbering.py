"""One block of text, or of sentences, as ids into its own list of distinct words."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.limits import MAX_TOKEN_BYTES
from sumparts.text.keys import key_to_bytes
from sumparts.text.sources import TextBlock, too_long
from sumparts.text.tokenizer import tokenize

BLOCK_TOKENS = 1 << 20
_STRINGS_HELD = 1 << 14

_WIDE_SPACE_OR_MARK = re.compile(r"[^\S\n]|\ufeff")


@dataclass(frozen=True)
class TokenIds:
    ids: Array
    words: Ragged
    counts: Array
    blank_sentences: int = 0


def number_text(block: TextBlock) -> TokenIds:
    """Splits at ASCII white space, and then does the costlier work once for each distinct piece."""
    table = _fast.Table()
    ids = table.split(block.data)
    pieces, counts = Ragged.of_table(table)
    if pieces.lengths.max(initial=0) > MAX_TOKEN_BYTES:
        longest = pieces[int(pieces.lengths.argmax())].tobytes()
        raise too_long(block.file_at(block.data.find(longest)).path)
    wide = np.flatnonzero(pieces.any(pieces.values >= 128))
    try:
        wide_text = b"\n".join(pieces.take(wide).strings()).decode()
    except UnicodeDecodeError:
        block.decode()  # fails too, and names the file
        raise
    raw = block.origins[0][1].raw
    if not raw and not _WIDE_SPACE_OR_MARK.search(wide_text):
        return TokenIds(ids, pieces, counts)

    # Write each piece's tokens as a line, and split that text in turn.
    if raw:
        first_lines = _fast.tokenize_ascii(pieces.values, pieces.offsets).tobytes()
        split = [tokenize(piece) for piece in wide_text.split("\n")]
    else:
        first_lines = b"\n".join([*pieces.strings(), b""])
        split = [piece.replace("\ufeff", "").split() for piece in wide_text.split("\n")]
    line_of = np.arange(len(pieces))
    line_of[wide] = len(pieces) + np.arange(len(wide))
    table = _fast.Table()
    parts = table.split(first_lines + "".join(" ".join(line) + "\n" for line in split).encode())
    ends = np.flatnonzero(parts == BREAK)
    starts, stops = np.concatenate([[0], ends + 1])[line_of], ends[line_of]
    total = len(ids) + int((counts * (stops - starts - 1)).sum())
    ids = _fast.expand(ids, parts, starts, stops, total)
    words, _ = Ragged.of_table(table)
    return TokenIds(ids, words, _fast.count_ids(ids, len(words)))


def _token_to_bytes(token: Any) -> bytes:
    return key_to_bytes(token.removeprefix("\ufeff") if isinstance(token, str) else token)


def _token_list(sentence: Any) -> list[Any]:
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return sentence.tolist()
    if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
        raise TypeError(
            f"each sentence must be a list of tokens, not {type(sentence).__name__} "
            f"{sentence!r:.40}; split strings first, as in "
            "[sumparts.tokenize(text) for text in texts], or pass RawText(path)"
        )
    return list(sentence)


def number_sentences(sentences: Iterable[Any]) -> Iterator[TokenIds]:
    """Blocks of whole sentences. Only a few thousand of their strings are held at a time."""
    remaining = iter(sentences)
    while True:
        table, parts, size = _fast.Table(), [], 0
        while size < BLOCK_TOKENS and (batch := _next_batch(remaining)):
            parts.append(table.add_sentences(batch, _token_to_bytes))
            size += len(parts[-1])
        if not parts:
            return
        ids = np.concatenate(parts)
        words, counts = Ragged.of_table(table)
        if words.lengths.max(initial=0) > MAX_TOKEN_BYTES:
            raise too_long("the corpus")
        ends = np.flatnonzero(ids == BREAK)
        yield TokenIds(ids, words, counts, int((np.diff(ends, prepend=-1) == 1).sum()))


def _next_batch(sentences: Iterator[Any]) -> list[list[Any]]:
    batch, size = [], 0
    for sentence in sentences:
        # A copy, since a generator may fill the same list again.
        batch.append(sentence.copy() if type(sentence) is list else _token_list(sentence))
        size += len(batch[-1]) + 1
        if size >= _STRINGS_HELD:
            break
    return batch
