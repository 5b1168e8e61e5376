"""Documents that have been read once, and are kept as token ids in memory or on disk."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged, offsets_of
from sumparts.documents.reading import Batch, Splitter, batches, checked_tags, with_tags
from sumparts.documents.tokens import Texts
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.hashing import salted
from sumparts.text.keys import keys_of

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
    tags: list[Key]  # the documents' positions, if they had none
    is_tagged: bool
    has_strings: bool
    keeps_order: bool  # whether the tags came beside the documents, as `tags=` do

    def __len__(self) -> int:
        return sum(len(block.offsets) - 1 for block in self.blocks)

    @property
    def tokens(self) -> int:
        return int(self.counts.sum())

    @property
    def fingerprint(self) -> int:
        """The same for the same documents in any order."""
        return int((self.words.hashes() * self.counts.astype(np.uint64)).sum()) ^ len(self)

    def tag_rows(self) -> Iterator[Ragged]:
        """For each block, its documents' places among the tags. Without tags, their positions."""
        done = 0
        for block in self.blocks:
            places = np.arange(len(block.offsets))
            yield Ragged(done + places[:-1], places) if block.tag_rows is None else block.tag_rows
            done += len(places) - 1

    def row_order(self) -> Array:
        """The tags' places. As in Doc2Vec, numbers come first, so that row i is document i."""
        if not self.is_tagged or self.keeps_order:
            return np.arange(len(self.tags))
        ranks = [(0, tag) if isinstance(tag, int) else (1, 0) for tag in self.tags]
        return np.array(sorted(range(len(ranks)), key=ranks.__getitem__), np.int64)

    def documents_of_tag(self) -> Array:
        return np.bincount(np.concatenate([rows.values for rows in self.tag_rows()]))

    def checksums(self, salt: int) -> Array:
        """For each tag, a sum over its documents, each of which is known by its bag of words."""
        sums = np.zeros(len(self.tags), np.uint64)
        for tags, documents in self._hashes(salt):
            np.add.at(sums, tags, documents)
        return sums

    def has_run(self, tags: Array, sizes: Array, checksums: Array, salt: int) -> Array:
        """For some tags, by their places: whether so many documents in a row have that checksum."""
        places, hashes = map(np.concatenate, zip(*self._hashes(salt), strict=True))
        running = np.append(np.uint64(0), np.cumsum(hashes[np.argsort(places, kind="stable")]))
        offsets, found = offsets_of(np.bincount(places)), np.zeros(len(tags), bool)
        for at, (tag, size) in enumerate(zip(tags.tolist(), sizes.tolist(), strict=True)):
            sums = running[offsets[tag] : offsets[tag + 1] + 1]
            found[at] = size and (sums[size:] - sums[:-size] == checksums[at]).any()
        return found

    def _hashes(self, salt: int) -> Iterator[tuple[Array, Array]]:
        """For each block, the places of its documents' tags, each with its document's hash."""
        hashes = self.words.hashes()
        for block, rows in zip(self.blocks, self.tag_rows(), strict=True):
            running = np.zeros(block.offsets[-1] + 1, np.uint64)
            np.cumsum(hashes[block.word_ids.read()][block.ids.read()], out=running[1:])
            yield (
                rows.values,
                np.repeat(salted(np.diff(running[block.offsets]), salt), rows.lengths),
            )

    def texts(self, block: Block) -> Texts:
        words = self.words.take(block.word_ids.read())
        return Texts(words, Ragged(block.ids.read(), block.offsets))

    def token_lists(self) -> Iterator[list[Key]]:
        for texts in map(self.texts, self.blocks):
            tokens = np.array(keys_of(texts.words), object)[texts.rows.values].tolist()
            yield from (tokens[start:stop] for start, stop in pairwise(texts.rows.offsets.tolist()))

    @classmethod
    def read(
        cls, documents: Any, splitter: Splitter, pool: Pool, budget: MemoryBudget, tags: Any = None
    ) -> "Collection":
        def number(batch: Batch) -> tuple[Batch, Texts]:
            return batch, splitter.numbered(batch)

        indexed, table, blocks = with_tags(documents, tags), _fast.Table(), []
        row_of, total, tagged, room, has_strings = dict[Key, int](), 0, 0, 0, False
        with pool.bar("reading", unit=" documents") as bar:
            for batch, texts in pool.map(number, batches(indexed or documents)):
                if (size := table.nbytes + BYTES_PER_TAG * len(row_of)) > room:
                    room = max(2 * size, 1 << 24)  # to double, and to be copied out
                    purpose = f"for {len(table):,} distinct tokens and {len(row_of):,} tags"
                    budget.grant(Need(2 * room, purpose=purpose), pool.workers)
                total, tagged = total + len(batch.texts), tagged + len(batch.tags)
                if 0 < tagged < total:
                    raise ValueError("Only some documents have tags. Tag all of them, or none.")
                tag_rows = [
                    [row_of.setdefault(tag, len(row_of)) for tag in checked_tags(some)]
                    for some in batch.tags
                ]
                if not all(tag_rows):
                    raise ValueError("A document has an empty list of tags. Give it at least one.")
                counts = _fast.count_ids(texts.rows.values, len(texts.words))
                word_ids = budget.keep(table.add(*texts.words.spans, counts))
                ids, offsets = budget.keep(texts.rows.values), texts.rows.offsets
                places = Ragged.of_ids(tag_rows) if tagged else None
                blocks.append(Block(word_ids, ids, offsets, places))
                has_strings |= str in set(map(type, batch.texts))
                bar.update(len(batch.texts))
        names = list(row_of) if tagged else list[Key](range(total))
        return cls(*Ragged.of_table(table), blocks, names, tagged > 0, has_strings, bool(indexed))
