"""The ways to find phrases in a text: chunks, collocations, or the user's function."""

import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, UNKNOWN, Array, Ragged, byte_spans, slices
from sumparts.phrases import chunker, english
from sumparts.phrases.counting import PhraseCounts
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import MARGIN, WORDS_PER_TASK, EncodedCorpus, TokenBlock
from sumparts.text.keys import keys_of

LONGEST = 8
_LONGEST_FROM_FUNCTION = 255
_BYTES_PER_BLOCK = 2 * BYTES_PER_WORKER  # a pair starts at almost every token
_LEAST_ASSOCIATION = 0.2  # normalised PMI: 0 is chance, and 1 is never apart

SpanFunction = Callable[[list[Any]], Iterable[Any]]


class Finder(Protocol):
    def __call__(
        self, text: EncodedCorpus, word_ids: Array, pool: Pool, budget: MemoryBudget
    ) -> list[PhraseCounts]: ...


def _count_in_blocks(
    find: Callable[[TokenBlock], tuple[Array, Array, Array]],
    text: EncodedCorpus,
    pool: Pool,
    budget: MemoryBudget,
) -> list[PhraseCounts]:
    def count_block(block: TokenBlock) -> PhraseCounts:
        ids, starts, stops = find(block)
        counts = np.full(len(starts), text.stride) if text.stride > 1 else None
        found = PhraseCounts.of_spans(ids, starts, stops, budget, counts)
        bar.update()
        return found

    with pool.bar("phrases", len(text.blocks), " blocks") as bar:
        return budget.run(Need(per_task=_BYTES_PER_BLOCK), pool, count_block, text.blocks)


def _runs(ids: Array, joined: Array, shortest: int) -> tuple[Array, Array, Array]:
    return ids, *_fast.find_runs(ids, joined, MARGIN, len(ids) - MARGIN, shortest, LONGEST)


def find_chunks(
    text: EncodedCorpus, word_ids: Array, pool: Pool, budget: MemoryBudget
) -> list[PhraseCounts]:
    # Rare words are tagged too: they shape the chunks around them.
    english.load_lexicon()
    tagged = pool.run(
        english.tag_words, map(text.words.part, slices(len(text.words), WORDS_PER_TASK))
    )
    tags = np.concatenate([*tagged, np.array([english.Tag["EDGE"]], np.uint8)])

    def find(block: TokenBlock) -> tuple[Array, Array, Array]:
        _, joined = chunker.resolve(block.remap_ids_with_lead(tags))
        return _runs(block.remap_ids_with_lead(word_ids), joined, 2)

    return _count_in_blocks(find, text, pool, budget)


@dataclass(frozen=True)
class FindPairs:
    """Every two neighbouring words; punctuation is no word."""

    is_word: Array

    def __call__(
        self, text: EncodedCorpus, word_ids: Array, pool: Pool, budget: MemoryBudget
    ) -> list[PhraseCounts]:
        new_ids = np.where((word_ids >= 0) & self.is_word[word_ids.clip(0)], word_ids, UNKNOWN)

        def find(block: TokenBlock) -> tuple[Array, Array, Array]:
            ids = block.remap_ids_with_lead(new_ids.astype(np.int32))
            starts = MARGIN + np.flatnonzero(((ids[:-1] | ids[1:]) >= 0)[MARGIN : 1 - MARGIN])
            return ids, starts, starts + 2

        return _count_in_blocks(find, text, pool, budget)


@dataclass(frozen=True)
class FindChains:
    """The longest runs, of three words or more, in which all neighbours are among `pairs`."""

    pairs: Ragged

    def __call__(
        self, text: EncodedCorpus, word_ids: Array, pool: Pool, budget: MemoryBudget
    ) -> list[PhraseCounts]:
        table = self.pairs.table()

        def find(block: TokenBlock) -> tuple[Array, Array, Array]:
            ids = block.remap_ids_with_lead(word_ids)
            starts = np.arange(len(ids) - 1)
            paired = table.find(*byte_spans(ids, starts, starts + 2)) >= 0
            return _runs(ids, np.append(False, paired).view(np.uint8), 3)

        return _count_in_blocks(find, text, pool, budget)


def pair_finder(words: Ragged) -> FindPairs:
    lowered = words.values | 32
    is_word = words.any(
        (lowered - np.uint8(ord("a")) < 26) | (words.values - np.uint8(ord("0")) < 10)
    )
    others = np.flatnonzero(~is_word)  # integer keys have digits, so these are strings
    is_word[others] = [any(map(str.isalnum, str(key))) for key in keys_of(words.take(others))]
    return FindPairs(is_word)


def are_associated(pairs: Ragged, counts: Array, word_counts: Array) -> Array:
    """Which pairs occur together much more often than chance would have it."""
    shares = word_counts / word_counts.sum()
    together = counts / word_counts.sum()
    information = np.log(together / shares[pairs.values].reshape(-1, 2).prod(axis=1))
    return information > -_LEAST_ASSOCIATION * np.log(together)


@dataclass(frozen=True)
class FindByFunction:
    """The spans that a user's function returns for each sentence."""

    spans_of: SpanFunction

    def __call__(
        self, text: EncodedCorpus, word_ids: Array, pool: Pool, budget: MemoryBudget
    ) -> list[PhraseCounts]:
        keys = np.array(keys_of(text.words), object)
        phrase_counts = []
        for tokens in _whole_sentences(text):
            spans, start = [], 0
            for stop in np.flatnonzero(tokens == BREAK).tolist():
                if stop > start:
                    sentence = keys[tokens[start:stop]].tolist()
                    spans += [(start + a, start + b) for a, b in self._checked_spans(sentence)]
                start = stop + 1
            ids = word_ids[tokens]
            starts, stops = np.array(spans, np.int64).reshape(-1, 2).T
            unknown_before = np.append(0, np.cumsum(ids < 0))
            kept = (unknown_before[starts] == unknown_before[stops]) & (stops - starts > 1)
            phrase_counts.append(PhraseCounts.of_spans(ids, starts[kept], stops[kept], budget))
        return phrase_counts

    def _checked_spans(self, sentence: list[Any]) -> Iterator[tuple[int, int]]:
        length, spans = len(sentence), self.spans_of(sentence)
        if not isinstance(spans, Iterable):
            raise TypeError(f"the phrases function must return (start, end) spans, not {spans!r}")
        for span in spans:
            try:
                start, stop = map(operator.index, span[:2])  # `chunk` adds a label
            except (TypeError, ValueError) as error:
                message = f"the phrases function must return (start, end) spans, not {span!r:.60}"
                raise TypeError(message) from error
            if not 0 <= start <= stop <= min(length, start + _LONGEST_FROM_FUNCTION):
                raise ValueError(
                    f"the phrases function returned {span!r} for {length} tokens; a span must lie "
                    f"within its sentence, and have at most {_LONGEST_FROM_FUNCTION} tokens"
                )
            yield start, stop


def _whole_sentences(text: EncodedCorpus) -> Iterator[Array]:
    own_ids = np.append(np.arange(len(text.words)), BREAK)
    unfinished: list[Array] = []
    for block in text.blocks:
        tokens = block.remap_ids(own_ids)
        ends = np.flatnonzero(tokens == BREAK)
        if len(ends):
            yield np.concatenate([*unfinished, tokens[: ends[-1] + 1]])
            unfinished, tokens = [], tokens[ends[-1] + 1 :]
        unfinished.append(tokens)
