"""Documents that have been read once, and are kept as token ids in memory or on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged
from sumparts.documents.reading import Batch, batches, checked_tags
from sumparts.documents.tokens import Texts
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.keys import keys_of
from sumparts.text.tokenizer import Tokenizer

BYTES_PER_TAG = 200  # as Python objects


@dataclass(frozen=True)
class Block:
    word_ids: SpillableArray  # into the collection's words
    ids: SpillableArray  # into `word_ids`
    offsets: Array
    tag_rows: Ragged | None  # for each document, its tags' places in the collection's


@dataclass(frozen=True)
class Collection:
    words: Ragged
    counts: Array
    blocks: list[Block]
    tags: list[Key] | None  # None where documents go by their position
    has_strings: bool

    def __len__(self) -> int:
        return sum(len(block.offsets) - 1 for block in self.blocks)

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    @property
    def fingerprint(self) -> int:
        """The same for the same documents in any order."""
        return int((self.words.hashes() * self.counts.astype(np.uint64)).sum()) ^ len(self)

    def texts(self, block: Block) -> Texts:
        words = self.words.take(block.word_ids.read())
        return Texts(words, Ragged(block.ids.read(), block.offsets))

    def token_lists(self) -> Iterator[list[Key]]:
        for texts in map(self.texts, self.blocks):
            tokens = np.array(keys_of(texts.words), object)[texts.rows.values].tolist()
            yield from (tokens[start:stop] for start, stop in pairwise(texts.rows.offsets.tolist()))

    @classmethod
    def read(
        cls, documents: Any, tokenizer: Tokenizer, pool: Pool, budget: MemoryBudget
    ) -> "Collection":
        def number(batch: Batch) -> tuple[Batch, Texts]:
            return batch, batch.numbered(tokenizer)

        table, blocks = _fast.Table(), []
        row_of: dict[Key, int] = {}
        total = tagged = room = 0
        has_strings = False
        with pool.bar("reading", unit=" documents") as bar:
            for batch, texts in pool.map(number, batches(documents)):
                if (size := table.nbytes + BYTES_PER_TAG * len(row_of)) > room:
                    room = max(2 * size, 1 << 24)  # to double, and to be copied out
                    purpose = f"for {len(table):,} distinct tokens and {len(row_of):,} tags"
                    budget.grant(Need(2 * room, purpose=purpose), pool.workers)
                total, tagged = total + len(batch.texts), tagged + len(batch.tags)
                if 0 < tagged < total:
                    raise ValueError("Only some documents have tags. Tag all of them, or none.")
                tag_rows = [
                    [row_of.setdefault(tag, len(row_of)) for tag in checked_tags(tags)]
                    for tags in batch.tags
                ]
                counts = _fast.count_ids(texts.rows.values, len(texts.words))
                word_ids = budget.keep(table.add(*texts.words.spans, counts))
                ids, offsets = budget.keep(texts.rows.values), texts.rows.offsets
                blocks.append(
                    Block(word_ids, ids, offsets, Ragged.of_ids(tag_rows) if tagged else None)
                )
                has_strings |= batch.has_strings
                bar.update(len(batch.texts))
        return cls(*Ragged.of_table(table), blocks, list(row_of) if tagged else None, has_strings)
