"""A corpus, read once into a stream of token ids."""

import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged, slices
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import MEGABYTE
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.blocks import stretches
from sumparts.text.corpus import Corpus
from sumparts.text.diagnosis import NumberedTerms
from sumparts.text.numbering import TokenIds, number_sentences, number_text
from sumparts.text.sample import MOST_SENTENCES, SentenceSample
from sumparts.text.sources import TextBlock

WORDS_PER_TASK = 1 << 15
MARGIN = 32  # tokens on each side that decide whether a phrase starts somewhere


@dataclass(frozen=True)
class TokenBlock:
    """A stretch of the stream, which may begin and end in mid-sentence."""

    ids: SpillableArray  # into `word_ids`: int32 or, if those are few, uint16 with BREAK as 65,535
    word_ids: SpillableArray  # into the text's words
    lead: Array  # the 2 × MARGIN tokens before it, as ids into the text's words

    def remap_into(self, out: Array, new_ids: Array, drop_unknown: bool = False) -> int:
        """Write new_ids[word] for each token, and return how many. The last one is for BREAK."""
        return _fast.renumber(self.ids.read(), self.word_ids.read(), new_ids, drop_unknown, out)

    def remap_ids(self, new_ids: Array, drop_unknown: bool = False) -> Array:
        out = np.empty(len(self.ids), np.int32)
        return out[: self.remap_into(out, new_ids.astype(np.int32, copy=False), drop_unknown)]

    def remap_ids_with_lead(self, new_ids: Array) -> Array:
        """The same after the lead. Leaving out a MARGIN at each end, blocks tile the text."""
        out = np.empty(len(self.lead) + len(self.ids), new_ids.dtype)
        out[: len(self.lead)] = new_ids[self.lead]
        self.remap_into(out[len(self.lead) :], new_ids)
        return out


@dataclass(frozen=True)
class EncodedCorpus:
    """A corpus that has been read. Its fingerprint ignores the order of the sentences."""

    words: Ragged
    counts: Array
    blocks: list[TokenBlock]
    sentences: int
    fingerprint: int
    sample: SentenceSample = field(default_factory=SentenceSample.empty)
    merged_terms: NumberedTerms = field(default_factory=NumberedTerms)

    @classmethod
    def of_counts(cls, words: Ragged, counts: Array) -> "EncodedCorpus":
        """Of a text that is known only by its words' counts."""
        return cls(words, counts, [], 0, 0)

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    @cached_property
    def _known_ids(self) -> dict[Ragged, Array]:
        return {}

    def ids_among(self, words: Ragged, pool: Pool | None = None) -> Array:
        """New ids for `TokenBlock.remap_ids`: each word's row in `words`, or UNKNOWN."""
        if (ids := self._known_ids.get(words)) is None:
            table, (data, starts, stops) = words.table(), self.words.spans
            found = (pool or Pool()).run(
                lambda part: table.find(data, starts[part], stops[part]),
                slices(len(starts), WORDS_PER_TASK),
            )
            ids = self._known_ids[words] = np.concatenate([*found, np.array([BREAK], np.int32)])
            ids.flags.writeable = False
        return ids


@dataclass(frozen=True)
class _ReadBlock:
    """What is known of a block before those that precede it are."""

    block: TokenBlock | None  # its lead is its own end for now, and its word ids are the table's
    head: tuple[int, int]  # the hash and the number of the tokens before the first BREAK
    hashes: Array  # of the sentences that lie wholly after it
    unfinished: int | None  # the hash so far after the last BREAK, or None without one
    blank_sentences: int
    merged_terms: NumberedTerms


class _Reader:
    """Numbers each block alone, and then adds its words to those of the whole text."""

    def __init__(self, pool: Pool, budget: MemoryBudget, keep_ids: bool) -> None:
        self.pool, self.budget, self.keep_ids = pool, budget, keep_ids
        self.table, self.table_bytes = _fast.SharedTable(), 0
        self.lock, self.has_stopped = threading.Lock(), False

    def blocks(self, corpus: Corpus) -> Iterator[_ReadBlock]:
        tasks, ahead = _stretches_of(corpus), 2 if corpus.files is None else None
        with self.pool.bar("reading") as self.bar:
            for blocks in self.pool.map(self._read_stretch, enumerate(tasks), ahead):
                yield from blocks

    def _read_stretch(self, task: tuple[int, Iterable[TextBlock | TokenIds]]) -> list[_ReadBlock]:
        rank, blocks = task[0] << 36, []  # words are ranked by where they first occur
        for block in task[1]:
            numbered = number_text(block) if isinstance(block, TextBlock) else block
            blocks.append(self._read_block(numbered, rank))
            rank += len(numbered.words)
            if self.has_stopped:
                break
        return blocks

    def _read_block(self, numbered: TokenIds, rank: int) -> _ReadBlock:
        ids, words, block = numbered.ids, numbered.words, None
        with self.lock:
            self._make_room()
            self.bar.update(int(numbered.counts.sum()))
        word_ids = self.table.add(words.values, words.offsets, numbered.counts, rank)
        if self.keep_ids:
            end = np.append(word_ids, np.int32(BREAK))[ids[-2 * MARGIN :]]
            short = ids.astype(np.uint16) if len(words) < 1 << 16 else ids
            block = TokenBlock(self.budget.set_aside(short), self.budget.keep(word_ids), end)
        word_hashes, first = words.hashes(), _first_break(ids)
        head = _fast.hash_sentences(ids[:first], word_hashes, 0)[1], first
        hashes, unfinished = _fast.hash_sentences(ids[first:], word_hashes, 0)
        rest = numbered.blank_sentences, numbered.merged_terms
        return _ReadBlock(block, head, hashes, unfinished if first < len(ids) else None, *rest)

    def _make_room(self) -> None:
        """For the table to double, and to be copied out."""
        words, size = self.table.size()
        if size > self.table_bytes:
            self.table_bytes = max(2 * size - 1, 16 * MEGABYTE)
            purpose = f"for {words:,} distinct tokens and more"
            self.budget.grant(Need(2 * self.table_bytes, purpose=purpose), self.pool.workers)

    def in_order(self, blocks: list[TokenBlock]) -> tuple[Ragged, Array, list[TokenBlock]]:
        """The words and their counts in order of first occurrence, and `blocks` with those ids."""
        data, offsets, counts, ranks, table_ids = self.table.contents()
        del self.table
        order = np.argsort(ranks)
        new_ids = np.full(table_ids.max(initial=0) + 2, BREAK, np.int32)
        new_ids[table_ids[order]] = np.arange(len(order), dtype=np.int32)

        def renumbered(block: TokenBlock) -> TokenBlock:
            word_ids = self.budget.set_aside(new_ids.take(block.word_ids.read()))
            return TokenBlock(block.ids, word_ids, new_ids[block.lead])

        return Ragged(data, offsets).take(order), counts[order], self.pool.run(renumbered, blocks)


def _stretches_of(corpus: Corpus) -> Iterable[Iterable[TextBlock | TokenIds]]:
    if corpus.files is None:
        return ([block] for block in number_sentences(corpus.sentences))
    return stretches(corpus.files)


def _first_break(ids: Array) -> int:
    for some in (ids[:1024], ids):
        if len(found := np.flatnonzero(some == BREAK)):
            return int(found[0])
    return len(ids)


class _Sentences:
    """The number, the fingerprint and a sample of the sentences, from one block after another."""

    def __init__(self) -> None:
        self.count = self.fingerprint = self.unfinished = self.waiting_count = 0
        self._sample, self.waiting = SentenceSample.empty(), [np.zeros(0, np.uint64)]

    def add(self, read: _ReadBlock) -> None:
        self.count += read.blank_sentences
        self.unfinished = _fast.join_hashes(self.unfinished, *read.head)
        if read.unfinished is None:
            return
        end = np.array([BREAK], np.int32)
        hashes = np.append(_fast.hash_sentences(end, read.hashes, self.unfinished)[0], read.hashes)
        self.count, self.unfinished = self.count + len(hashes), read.unfinished
        self.fingerprint = (self.fingerprint + int(hashes.sum())) % 2**64
        self.waiting.append(hashes[hashes <= self._sample.limit])
        self.waiting_count += len(self.waiting[-1])
        if self.waiting_count > 2 * MOST_SENTENCES:
            self.sample()

    def sample(self) -> SentenceSample:
        self._sample = self._sample.plus(SentenceSample.of(np.concatenate(self.waiting)))
        self.waiting, self.waiting_count = self.waiting[:1], 0
        return self._sample


def read_text(
    corpus: Corpus, pool: Pool, budget: MemoryBudget, keep_ids: bool = True
) -> EncodedCorpus:
    """Read the corpus once."""
    reader, sentences, terms = _Reader(pool, budget, keep_ids), _Sentences(), NumberedTerms()
    blocks, lead = [], np.full(2 * MARGIN, BREAK, np.int32)
    try:
        for read in reader.blocks(corpus):
            sentences.add(read)
            terms = terms.plus(read.merged_terms)
            if read.block:
                blocks.append(replace(read.block, lead=lead))
                lead = np.concatenate([lead, read.block.lead])[-len(lead) :]
    finally:
        reader.has_stopped = True  # after an error or Ctrl-C, no thread reads on to its file's end
    if keep_ids:  # so that the last margin is covered too
        breaks = np.full(MARGIN, BREAK, np.int32)
        blocks.append(TokenBlock(SpillableArray.of(breaks), SpillableArray.of(breaks[:0]), lead))
    return EncodedCorpus(
        *reader.in_order(blocks), sentences.count, sentences.fingerprint, sentences.sample(), terms
    )


def join_texts(*parts: EncodedCorpus) -> EncodedCorpus:
    """One text after another, with their ids."""
    whole, blocks = merge_surveys(parts), []
    table = whole.words.table()
    for part in parts:
        new_ids = np.append(table.find(*part.words.spans), np.int32(BREAK))
        for block in part.blocks:
            word_ids = SpillableArray.of(new_ids[block.word_ids.read()])
            blocks.append(TokenBlock(block.ids, word_ids, new_ids[block.lead]))
    return replace(whole, blocks=blocks)


def merge_surveys(parts: Iterable[EncodedCorpus]) -> EncodedCorpus:
    """What reading the parts as one corpus would give, but for the ids."""
    table, sentences, fingerprint, sample = _fast.Table(), 0, 0, SentenceSample.empty()
    terms = NumberedTerms()
    for part in parts:
        table.add(*part.words.spans, part.counts)
        sentences += part.sentences
        fingerprint += part.fingerprint
        sample = sample.plus(part.sample)
        terms = terms.plus(part.merged_terms)
    return EncodedCorpus(*Ragged.of_table(table), [], sentences, fingerprint % 2**64, sample, terms)
