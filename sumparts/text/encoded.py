"""A corpus, read once into a stream of token ids."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Ragged
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import MEGABYTE
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.corpus import Corpus
from sumparts.text.diagnosis import NumberedTerms
from sumparts.text.numbering import TokenIds, number_sentences, number_text
from sumparts.text.sample import SentenceSample
from sumparts.text.sources import TextBlock, text_blocks

MARGIN = 32  # tokens on each side that decide whether a phrase starts somewhere


@dataclass(frozen=True)
class TokenBlock:
    """A stretch of the stream, which may begin and end in mid-sentence."""

    ids: SpillableArray  # into `word_ids`
    word_ids: SpillableArray  # into the text's words
    lead: Array  # the 2 × MARGIN tokens before it, as ids into the text's words

    def remap_ids(self, new_ids: Array, drop_unknown: bool = False) -> Array:
        """new_ids[word] for each token; the last of `new_ids` is for BREAK."""
        block_ids = np.append(new_ids[self.word_ids.read()], new_ids[-1]).astype(np.int32)
        return _fast.renumber(self.ids.read(), block_ids, drop_unknown)

    def remap_ids_with_lead(self, new_ids: Array) -> Array:
        """The same after the lead. Leaving out a MARGIN at each end, blocks tile the text."""
        return np.concatenate(
            [new_ids[self.lead], self.remap_ids(new_ids)], dtype=new_ids.dtype, casting="unsafe"
        )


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

    def ids_among(self, words: Ragged) -> Array:
        """New ids for `TokenBlock.remap_ids`: each word's row in `words`, or UNKNOWN."""
        return np.append(words.table().find(*self.words.spans), np.int32(BREAK))


def read_text(
    corpus: Corpus, pool: Pool, budget: MemoryBudget, keep_ids: bool = True
) -> EncodedCorpus:
    """Read the corpus once. Each block is numbered alone, and then joins the whole text's words."""
    table, blocks, sample = _fast.Table(), [], SentenceSample.empty()
    lead = np.full(2 * MARGIN, BREAK, np.int32)
    terms = NumberedTerms()
    fingerprint = sentences = unfinished = table_bytes = 0
    with pool.bar("reading") as bar:
        for numbered, (hashes, open_hash) in _numbered_blocks(corpus, pool):
            if table.nbytes > table_bytes:  # room for it to double, and to be copied out
                table_bytes = max(2 * table.nbytes - 1, 16 * MEGABYTE)
                purpose = f"for {len(table):,} distinct tokens and more"
                budget.grant(Need(2 * table_bytes, purpose=purpose), pool.workers)
            word_ids = table.add(*numbered.words.spans, numbered.counts)
            if unfinished:
                hashes, open_hash = _sentence_hashes(numbered, unfinished)
            fingerprint, unfinished = fingerprint + int(hashes.sum()), open_hash
            sentences += len(hashes) + numbered.blank_sentences
            sample = sample.plus(SentenceSample.of(hashes))
            terms = terms.plus(numbered.merged_terms)
            if keep_ids:
                blocks.append(TokenBlock(budget.keep(numbered.ids), budget.keep(word_ids), lead))
                tail = np.append(word_ids, np.int32(BREAK))[numbered.ids[-len(lead) :]]
                lead = np.concatenate([lead, tail])[-len(lead) :]
            bar.update(int(numbered.counts.sum()))
    if keep_ids:  # so that the last margin is covered too
        breaks = np.full(MARGIN, BREAK, np.int32)
        blocks.append(TokenBlock(SpillableArray.of(breaks), SpillableArray.of(breaks[:0]), lead))
    return EncodedCorpus(
        *Ragged.of_table(table), blocks, sentences, fingerprint % 2**64, sample, terms
    )


def _sentence_hashes(block: TokenIds, unfinished: int) -> tuple[Array, int]:
    return _fast.hash_sentences(block.ids, block.words.hashes(), unfinished)


def _numbered_blocks(corpus: Corpus, pool: Pool) -> Iterator[tuple[TokenIds, tuple[Array, int]]]:
    def prepare(block: TextBlock | TokenIds) -> tuple[TokenIds, tuple[Array, int]]:
        numbered = number_text(block) if isinstance(block, TextBlock) else block
        return numbered, _sentence_hashes(numbered, 0)

    if corpus.files is None:
        return pool.map(prepare, number_sentences(corpus.sentences), ahead=2)
    return pool.map(prepare, text_blocks(corpus.files) if corpus.files else [])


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
