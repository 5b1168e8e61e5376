"""A corpus, read once into a stream of token ids."""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged, offsets_of, slices
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import MEGABYTE
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.blocks import stretches
from sumparts.text.corpus import Corpus
from sumparts.text.numbering import TokenIds, number_sentences, number_text
from sumparts.text.sources import TextBlock, TextFile

WORDS_PER_TASK = 1 << 15
MARGIN = 32  # tokens on each side that decide whether a phrase starts somewhere

_Stretches = Iterable[Iterable[TextBlock | TokenIds]]


@dataclass(frozen=True)
class TokenBlock:
    """A stretch of the stream, which may begin and end in mid-sentence."""

    ids: SpillableArray  # into `word_ids`: int32 or, if those are few, uint16 with BREAK as 65,535
    word_ids: SpillableArray  # into the text's words
    lead: Array  # the 2 × MARGIN tokens before it, as ids into the text's words
    tokens: int  # how many of `ids` are no BREAK

    def renumbered(self, new_ids: Array, store: Callable[[Array], SpillableArray]) -> "TokenBlock":
        """For a text whose words have these ids instead. The last one is for BREAK."""
        word_ids = store(new_ids.take(self.word_ids.read()))
        return replace(self, word_ids=word_ids, lead=new_ids[self.lead])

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
    sentence_hashes: list[SpillableArray] = field(default_factory=list)  # but for blank ones
    file_starts: list[int] = field(default_factory=list)  # as places among those hashes
    first_token: int = 0  # of a shard, how many tokens of the whole text come before it
    stride: int = 1  # of a sample, how many tokens of the text each of its own stands for
    # As in TokenIds, for the spelling of abbreviations
    capitalised: tuple[Ragged, Array] = field(
        default_factory=lambda: Ragged.of_table(_fast.Table())
    )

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

    @cached_property
    def samples(self) -> dict[int, "EncodedCorpus"]:
        """Those that have been drawn, by their stride."""
        return {}

    @cached_property
    def first_tokens(self) -> list[int]:
        """The position in the whole text of each block's first token, and of the end.

        BREAKs take up no position, so blank lines and the kind of line end change nothing.
        """
        return (self.first_token + offsets_of([block.tokens for block in self.blocks])).tolist()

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
    files: list[tuple[int, TextFile]]  # each with how many of `hashes` precede it; -1 at the start
    blank_sentences: int


class _Reader:
    """Numbers each block alone, and then adds its words to those of the whole text."""

    def __init__(self, pool: Pool, budget: MemoryBudget, keep_ids: bool) -> None:
        self.pool, self.budget, self.keep_ids = pool, budget, keep_ids
        self.table, self.table_bytes = _fast.SharedTable(), 0
        self.capitalised = _fast.Table()
        self.lock, self.has_stopped = threading.Lock(), False

    def blocks(self, tasks: _Stretches, ahead: int | None) -> Iterator[_ReadBlock]:
        with self.pool.bar("reading") as self.bar:
            for blocks in self.pool.map(self._read_stretch, enumerate(tasks), ahead):
                yield from blocks

    def _read_stretch(self, task: tuple[int, Iterable[TextBlock | TokenIds]]) -> list[_ReadBlock]:
        rank, blocks = task[0] << 36, []  # words are ranked by where they first occur
        for block in task[1]:
            numbered = number_text(block) if isinstance(block, TextBlock) else block
            files = _files_in(block, numbered.ids) if isinstance(block, TextBlock) else []
            blocks.append(self._read_block(numbered, files, rank))
            rank += len(numbered.words)
            if self.has_stopped:
                break
        return blocks

    def _read_block(
        self, numbered: TokenIds, files: list[tuple[int, TextFile]], rank: int
    ) -> _ReadBlock:
        ids, words, block = numbered.ids, numbered.words, None
        with self.lock:
            self._make_room()
            if numbered.capitalised:
                self.capitalised.add(*numbered.capitalised[0].spans, numbered.capitalised[1])
            self.bar.update(int(numbered.counts.sum()))
        word_ids = self.table.add(words.values, words.offsets, numbered.counts, rank)
        if self.keep_ids:
            end = np.append(word_ids, np.int32(BREAK))[ids[-2 * MARGIN :]]
            short = ids.astype(np.uint16) if len(words) < 1 << 16 else ids
            stored = self.budget.set_aside(short), self.budget.set_aside(word_ids)
            block = TokenBlock(*stored, end, int(numbered.counts.sum()))
        word_hashes, first = words.hashes(), _first_break(ids)
        head = _fast.hash_sentences(ids[:first], word_hashes, 0)[1], first
        hashes, unfinished = _fast.hash_sentences(ids[first:], word_hashes, 0)
        rest = files, numbered.blank_sentences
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

        blocks = self.pool.run(lambda old: old.renumbered(new_ids, self.budget.set_aside), blocks)
        return Ragged(data, offsets).take(order), counts[order], blocks


def _stretches_of(corpus: Corpus) -> _Stretches:
    if corpus.files is None:
        return ([block] for block in number_sentences(corpus.sentences))
    return stretches(corpus.files)


def _first_break(ids: Array) -> int:
    for some in (ids[:1024], ids):
        if len(found := np.flatnonzero(some == BREAK)):
            return int(found[0])
    return len(ids)


def _files_in(block: TextBlock, ids: Array) -> list[tuple[int, TextFile]]:
    """The block's files, each with the number of sentences between the first BREAK and it."""
    if len(block.origins) < 2:
        return [(-1, file) for _, file in block.origins]
    starts, files = zip(*block.origins, strict=True)
    data = np.frombuffer(block.data, np.uint8)
    lines = np.searchsorted(np.flatnonzero((data == ord("\n")) | (data == ord("\r"))), starts)
    sentences = np.cumsum(np.diff(np.flatnonzero(ids == BREAK)) > 1)
    return list(zip(np.append([-1, 0], sentences)[lines].tolist(), files, strict=True))


class _Sentences:
    """The sentences' hashes, and where the files begin, from one block after another."""

    def __init__(self, budget: MemoryBudget) -> None:
        self.budget = budget
        self.file: TextFile | None = None
        self.blank = self.count = self.fingerprint = self.unfinished = 0
        self.hashes: list[SpillableArray] = []
        self.file_starts: list[int] = []

    def add(self, read: _ReadBlock) -> None:
        self.blank += read.blank_sentences
        self.unfinished = _fast.join_hashes(self.unfinished, *read.head)
        end = np.array([BREAK], np.int32)
        first = _fast.hash_sentences(end, read.hashes, self.unfinished)[0]
        for before, file in read.files:
            if file is not self.file and not file.start:
                self.file_starts.append(self.count + (0 if before < 0 else len(first) + before))
            self.file = file
        if read.unfinished is not None:
            hashes = np.append(first, read.hashes)
            self.count, self.unfinished = self.count + len(hashes), read.unfinished
            self.fingerprint = (self.fingerprint + int(hashes.sum())) % 2**64
            self.hashes.append(self.budget.set_aside(hashes))


def read_text(
    corpus: Corpus, pool: Pool, budget: MemoryBudget, keep_ids: bool = True
) -> EncodedCorpus:
    """Read the corpus once."""
    ahead = 2 if corpus.files is None else None
    return _read(_stretches_of(corpus), ahead, pool, budget, keep_ids)


def _read(
    tasks: _Stretches, ahead: int | None, pool: Pool, budget: MemoryBudget, keep_ids: bool
) -> EncodedCorpus:
    reader, sentences = _Reader(pool, budget, keep_ids), _Sentences(budget)
    blocks, lead = [], np.full(2 * MARGIN, BREAK, np.int32)
    try:
        for read in reader.blocks(tasks, ahead):
            sentences.add(read)
            if read.block:
                blocks.append(replace(read.block, lead=lead))
                lead = np.concatenate([lead, read.block.lead])[-len(lead) :]
    finally:
        reader.has_stopped = True  # after an error or Ctrl-C, no thread reads on to its file's end
    if keep_ids:  # so that the last margin is covered too
        breaks = np.full(MARGIN, BREAK, np.int32)
        blocks.append(TokenBlock(SpillableArray.of(breaks), SpillableArray.of(breaks[:0]), lead, 0))
    return EncodedCorpus(
        *reader.in_order(blocks),
        sentences.count + sentences.blank,
        sentences.fingerprint,
        sentences.hashes,
        sentences.file_starts,
        capitalised=Ragged.of_table(reader.capitalised),
    )


def only_sentences(
    text: EncodedCorpus, kept: Array, pool: Pool, budget: MemoryBudget
) -> EncodedCorpus:
    """What reading those sentences alone would give. `kept` has a flag for each of the hashes."""

    def numbered() -> Iterator[TokenIds]:
        same_ids, flags = np.append(np.arange(len(text.words)), BREAK), np.append(kept, False)
        first, after_word = 0, False
        for block in text.blocks:
            ids = block.remap_ids(same_ids)
            is_word = np.append(after_word, ids != BREAK)
            ends = is_word[:-1] & ~is_word[1:]
            ids = ids[flags[first + np.cumsum(ends) - ends] & (is_word[1:] | ends)]
            first, after_word = first + int(ends.sum()), is_word[-1]
            if len(ids):
                table, words = _fast.Table(), ids[ids != BREAK]
                ids[ids != BREAK] = table.add(
                    *text.words.take(words).spans, np.ones_like(words, np.int64)
                )
                yield TokenIds(ids, *Ragged.of_table(table))

    some = _read(([block] for block in numbered()), 2, pool, budget, True)
    return replace(some, capitalised=text.capitalised)


def join_texts(*parts: EncodedCorpus) -> EncodedCorpus:
    """One text after another, with their ids."""
    whole, blocks = merge_surveys(parts), []
    table = whole.words.table()
    for part in parts:
        new_ids = np.append(table.find(*part.words.spans), np.int32(BREAK))
        blocks += [block.renumbered(new_ids, SpillableArray.of) for block in part.blocks]
    return replace(whole, blocks=blocks)


def merge_surveys(parts: Iterable[EncodedCorpus]) -> EncodedCorpus:
    """What reading the parts as one corpus would give, but for the ids."""
    table, sentences, fingerprint, hashed = _fast.Table(), 0, 0, 0
    hashes, file_starts, capitalised = [], [], _fast.Table()
    for part in parts:
        table.add(*part.words.spans, part.counts)
        capitalised.add(*part.capitalised[0].spans, part.capitalised[1])
        sentences += part.sentences
        fingerprint += part.fingerprint
        file_starts += [hashed + start for start in part.file_starts]
        hashed += sum(map(len, part.sentence_hashes))
        hashes += part.sentence_hashes
    whole = EncodedCorpus(
        *Ragged.of_table(table), [], sentences, fingerprint % 2**64, hashes, file_starts
    )
    return replace(whole, capitalised=Ragged.of_table(capitalised))
