"""One block of text, or of sentences, as ids into its own list of distinct words."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.limits import MAX_TOKEN_BYTES
from sumparts.text.keys import key_to_bytes, to_utf8
from sumparts.text.pieces import token_lines
from sumparts.text.sources import TextBlock, TextFile, too_long
from sumparts.text.tokenizer import AS_WRITTEN, Tokenizer

BLOCK_TOKENS = 1 << 20
_STRINGS_HELD = 1 << 14
_LONGEST_CAPITALISED = 16  # bytes

_USERS_RULE_LOCK = threading.RLock()  # many tokenisers are not safe to call from two threads


@dataclass(frozen=True)
class TokenIds:
    ids: Array
    words: Ragged
    counts: Array
    blank_sentences: int = 0
    capitalised: tuple[Ragged, Array] | None = None  # pieces such as "(TNF)", and their counts


def number_text(block: TextBlock) -> TokenIds:
    """A block's tokens, with a BREAK for each CR or LF."""
    tokenizer = block.tokenizer
    if tokenizer is None or tokenizer.is_builtin:
        numbered = _number_pieces(block)
    else:
        numbered = _number_lines(re.split("[\r\n]", block.decode()), tokenizer)
        numbered = replace(numbered, ids=numbered.ids[:-1])  # the last line may go on
    if numbered.words.lengths.max(initial=0) > MAX_TOKEN_BYTES:
        longest = numbered.words[int(numbered.words.lengths.argmax())].tobytes()
        raise too_long(block.file_at(max(0, block.data.lower().find(longest.lower()))).path)
    return numbered


def number_strings(strings: Sequence[str], tokenizer: Tokenizer | None) -> tuple[Ragged, Ragged]:
    """The distinct tokens of `strings`, and a row of ids into them for each string.

    With no `tokenizer`, strings are split at white space. Threads may call this on batches.
    """
    if tokenizer is None or tokenizer.is_builtin:
        lines = [text.replace("\n", " ") for text in strings]
        data = to_utf8("\n".join([*lines, ""])).replace(b"\r", b" ")
        numbered = number_text(TextBlock(data, [(0, TextFile("A text", tokenizer=tokenizer))]))
    else:
        numbered = _number_lines(strings, tokenizer)
    ends = np.flatnonzero(numbered.ids == BREAK)
    offsets = np.concatenate([[0], ends - np.arange(len(ends))])
    return numbered.words, Ragged(numbered.ids[numbered.ids != BREAK], offsets)


def _number_lines(lines: Iterable[str], tokenizer: Tokenizer) -> TokenIds:
    table, parts = _fast.Table(), [np.zeros(0, np.int32)]
    sentences = (tokenizer(line) if line else [] for line in lines)
    with _USERS_RULE_LOCK:
        while batch := _next_batch(sentences):
            parts.append(table.add_sentences(batch, key_to_bytes))
    return TokenIds(np.concatenate(parts), *Ragged.of_table(table))


def _number_pieces(block: TextBlock) -> TokenIds:
    """Splits at ASCII white space, and then does the costlier work once for each distinct piece."""
    table = _fast.Table()
    ids = table.split(block.data)
    pieces, counts = Ragged.of_table(table)
    tokenizer = block.tokenizer or AS_WRITTEN
    try:
        split = token_lines(pieces, tokenizer)
    except UnicodeDecodeError:
        block.decode()  # fails too, and names the file
        raise
    if split is None:
        return TokenIds(ids, pieces, counts)

    (lines, line_of), table = split, _fast.Table()
    parts = table.split(lines)
    ends = np.flatnonzero(parts == BREAK)
    starts, stops = np.concatenate([[0], ends + 1])[line_of], ends[line_of]
    total = len(ids) + int((counts * (stops - starts - 1)).sum())
    ids = _fast.expand(ids, parts, starts, stops, total)
    words, _ = Ragged.of_table(table)
    capitalised = _capitalised(pieces, counts) if tokenizer.lowercase else None
    return TokenIds(ids, words, _fast.count_ids(ids, len(words)), capitalised=capitalised)


def _capitalised(pieces: Ragged, counts: Array) -> tuple[Ragged, Array]:
    """The short pieces that may hold an abbreviation, whose capitals lower-casing would lose."""
    is_inner_capital = pieces.values - np.uint8(ord("A")) < 26
    is_inner_capital[firsts := pieces.offsets[:-1]] = False
    may_hold = pieces.any(is_inner_capital) | (pieces.values[firsts] == ord("("))
    rows = np.flatnonzero(may_hold & (pieces.lengths <= _LONGEST_CAPITALISED))
    return pieces.take(rows), counts[rows]


def _token_to_bytes(token: Any) -> bytes:
    return key_to_bytes(token.removeprefix("\ufeff") if isinstance(token, str) else token)


def _token_list(sentence: Any) -> list[Any]:
    if isinstance(sentence, np.ndarray) and sentence.ndim:
        return sentence.tolist()
    if isinstance(sentence, str | bytes | Mapping) or not isinstance(sentence, Iterable):
        raise TypeError(
            f"Each sentence must be a list of tokens, not {type(sentence).__name__} "
            f"{sentence!r:.40}. For strings, pass RawText.from_texts(strings), or split each with "
            "sumparts.tokenize. For a file, pass RawText(path)."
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
            raise too_long("The corpus")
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
