"""What the classifier sees of a text: its words, pairs of neighbours, and the words' n-grams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, most_first, offsets_of, slices
from sumparts.documents.collection import Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, one_each, split_compounds
from sumparts.runtime.pool import Pool
from sumparts.text.hashing import salt_of, salted

# A saved model's answers depend on these, so a change needs a new format.
SHORT_NGRAMS, LONG_NGRAMS = (1, 2), (3, 5)
_BYTES_READ = 40
_NGRAM_HASHES = 2**31 - 1
RARITY_STEPS = 32
_RARITY_POWER = 0.7
_OPENING = np.float32(0.75) ** np.arange(1, 6, dtype=np.float32)  # the words after the first

MOST_WORDS, MOST_PAIRS, MOST_NGRAMS = 300_000, 200_000, 400_000
WORDS_AT_ONCE = 1 << 14
_FEW_PAIRS = 20_000  # up to here, those that were seen once are kept too
_COMMON = 5  # texts, for a word whose own n-grams are kept
_TOKENS_FOR_PAIRS = 4_000_000


def rarity(frequencies: Array, texts: int) -> Array:
    """Rounded, so that a file needs one byte for it."""
    exact = (1 + np.log((texts + 1) / (frequencies + 1))) ** _RARITY_POWER
    return np.rint(exact * RARITY_STEPS).clip(1, 255).astype(np.float32) / RARITY_STEPS


@dataclass(frozen=True, eq=False)
class Index:
    """Distinct keys, each with a weight for its rarity."""

    keys: Array
    rarities: Array

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _table(self) -> _fast.Table:
        return one_each(self.keys).table()

    def find(self, keys: Array) -> Array:
        """Each one's place, or a negative number."""
        return self._table.find(*one_each(keys).spans)

    def rarities_at(self, places: Array, unseen: float) -> Array:
        found = self.rarities.take(places, mode="clip") if len(self) else np.float32(0)
        return np.where(places < 0, np.float32(unseen), found)

    def take(self, places: Array) -> "Index":
        return Index(self.keys[places], self.rarities[places])


def ngram_hashes(words: Ragged, sizes: tuple[int, int]) -> Ragged:
    marked = _fast.bracket_terms(words.values, words.offsets, _BYTES_READ)
    return Ragged(*_fast.hash_ngrams(*marked, *sizes, _NGRAM_HASHES))


def pair_keys(rows: Ragged, word_rows: Array) -> Array:
    """For each token, a number made of its row and that of the token before it, if there is one."""
    keys = (word_rows.astype(np.int64).clip(-1) + 2).take(rows.values)
    before = np.roll(keys, 1) << 32
    before[rows.offsets[:-1][rows.lengths > 0]] = 0
    return keys | before


def openings(rows: Ragged, word_rows: Array) -> tuple[Array, SparseRows]:
    """As a text's first word pairs with its start, so do the next few, less and less.

    The result is those pairs' keys, and their amounts by the batch's own words.
    """
    is_there = np.arange(1, len(_OPENING) + 1) < rows.lengths[:, None]
    texts, places = np.nonzero(is_there)
    ids, offsets = rows.values[rows.offsets[texts] + places + 1], offsets_of(is_there.sum(axis=1))
    keys = word_rows.take(ids).astype(np.int64).clip(-1) + 2
    return keys, SparseRows(_OPENING[places], ids, offsets, len(word_rows))


def only(rows: SparseRows, kept: Array) -> SparseRows:
    """With only the entries that are flagged."""
    places = np.flatnonzero(kept)
    offsets = np.searchsorted(places, rows.offsets)
    return SparseRows(rows.values[places], rows.ids[places], offsets, rows.columns)


def row_sums(values: Array, offsets: Array) -> Array:
    sums = np.add.reduceat(np.append(values, values.dtype.type(0)), offsets[:-1])
    return sums * (offsets[1:] > offsets[:-1])


@dataclass(frozen=True)
class Bag:
    """Some texts' TF-IDF. Each text's words have unit length, with the unknown ones."""

    words: SparseRows  # by the batch's own words
    word_rows: Array  # their places among the known words, or negative
    pairs: SparseRows  # by place among the known pairs
    openings: SparseRows  # the same
    lengths: Array  # of each text's words, before they were scaled


@dataclass(frozen=True, eq=False)
class Features:
    """Words and n-grams are known by their hashes, and pairs by their words' places."""

    salt: int
    texts: int  # how many the rarities were counted in
    words: Index  # the commonest first
    pairs: Index
    ngrams: Index

    @property
    def unseen(self) -> float:
        return float(rarity(np.ones(1), self.texts)[0])

    @property
    def is_opening(self) -> Array:
        """For each pair, whether it is of a word and the text's start."""
        return self.pairs.keys >> 32 == 0

    def rows_of(self, words: Ragged) -> Array:
        return self.words.find(salted(words, self.salt))

    def bag(self, texts: Texts) -> Bag:
        word_rows = self.rows_of(texts.words)
        words = SparseRows.of_tokens(texts.rows, len(texts.words))
        words = words.scaled(self.words.rarities_at(word_rows, self.unseen).take(words.ids))
        lengths = np.sqrt(row_sums(words.values**2, words.offsets))
        scales = 1 / lengths.clip(1e-9)
        found = Ragged(self.pairs.find(pair_keys(texts.rows, word_rows)), texts.rows.offsets)
        pairs = SparseRows.of_tokens(found, len(self.pairs))
        keys, early = openings(texts.rows, word_rows)
        places = self.pairs.find(keys)
        early = only(SparseRows(early.values, places, early.offsets, len(self.pairs)), places >= 0)
        pairs, early = (rows.scaled(self.pairs.rarities.take(rows.ids)) for rows in (pairs, early))
        words, pairs, early = (
            rows.scaled(np.repeat(scales, np.diff(rows.offsets))) for rows in (words, pairs, early)
        )
        return Bag(words, word_rows, pairs, early, lengths)

    def spellings(self, words: Ragged) -> tuple[SparseRows, Array]:
        """Each word's known n-grams, as part of a unit row, and what share of them is known."""
        hashes = ngram_hashes(words, (SHORT_NGRAMS[0], LONG_NGRAMS[1]))
        places = self.ngrams.find(hashes.values)
        values = self.ngrams.rarities_at(places, self.unseen)
        lengths = row_sums(values**2, hashes.offsets).clip(1e-9) ** 0.5
        values /= np.repeat(lengths, hashes.lengths)
        known = only(SparseRows(values, places, hashes.offsets, len(self.ngrams)), places >= 0)
        return known, np.diff(known.offsets) / hashes.lengths.clip(1)


@dataclass(frozen=True)
class Vocabulary:
    """The features, and what only training knows of them."""

    features: Features
    words: Ragged
    frequencies: Array  # how many texts have each word
    long_ngrams: int  # these come first


def texts_of(collection: Collection, pool: Pool) -> Iterator[Texts]:
    return pool.map(lambda block: split_compounds(collection.texts(block)), collection.blocks)


def choose_features(
    collections: Sequence[Collection], more: Ragged | None, pool: Pool
) -> Vocabulary:
    """The first collection is the labelled one. `more` words are kept if there is room."""
    table, labelled = _fast.Table(), 0
    for collection in collections:
        for texts in texts_of(collection, pool):
            distinct = SparseRows.of_tokens(texts.rows, len(texts.words)).ids
            table.add(*texts.words.spans, np.bincount(distinct, minlength=len(texts.words)))
        labelled = labelled or len(table)
    if more:
        table.add(*more.spans, np.zeros(len(more), np.int64))
    words, frequencies = Ragged.of_table(table)
    total, order = sum(map(len, collections)), most_first(frequencies)
    # However much unlabelled text there is, it can't crowd out the words that have labels.
    kept = np.sort(np.argsort(order >= labelled, kind="stable")[:MOST_WORDS])
    words, frequencies = words.take(order[kept]), frequencies[order[kept]]
    salt = salt_of(frequencies)
    index = Index(salted(words, salt), rarity(frequencies, total))
    ngrams, long = _choose_ngrams(words, frequencies, order[kept] < labelled, total)
    pairs = _choose_pairs(collections[0], index, salt, pool)
    return Vocabulary(Features(salt, total, index, pairs, ngrams), words, frequencies, long)


def _choose_pairs(collection: Collection, words: Index, salt: int, pool: Pool) -> Index:
    step, found, texts_seen = -(-collection.tokens // _TOKENS_FOR_PAIRS), [], 0
    for texts in texts_of(collection, pool):
        rows = texts.rows.take(np.arange(0, len(texts.rows), step))
        word_rows = words.find(salted(texts.words, salt))
        keys, places = np.unique(pair_keys(rows, word_rows), return_inverse=True)
        distinct = SparseRows.of_tokens(Ragged(places.astype(np.int32), rows.offsets), len(keys))
        found += [keys[distinct.ids], openings(rows, word_rows)[0]]
        texts_seen += len(rows)
    keys, counts = np.unique(np.concatenate(found), return_counts=True)
    has_unknown = (keys >> 32 == 1) | (keys & 0xFFFFFFFF == 1)
    counts[has_unknown | (counts < 1 + (len(keys) > _FEW_PAIRS))] = 0
    kept = most_first(counts)[: min(MOST_PAIRS, np.count_nonzero(counts))]
    return Index(keys[kept], rarity(counts[kept].clip(max=texts_seen), texts_seen))


def _choose_ngrams(
    words: Ragged, frequencies: Array, is_labelled: Array, texts: int
) -> tuple[Index, int]:
    """Those of labelled words. Those that only one rare word has would spell it out."""
    table, found = _fast.Table(), []
    for sizes in (LONG_NGRAMS, SHORT_NGRAMS):
        long = len(table)
        for part in slices(int(np.count_nonzero(frequencies)), WORDS_AT_ONCE):
            hashes = ngram_hashes(words.part(part), sizes)
            counts = np.repeat(frequencies[part], hashes.lengths)
            places = table.add(*one_each(hashes.values).spans, counts)
            rows = SparseRows.of_tokens(Ragged(places, hashes.offsets), len(table))
            found.append((rows.ids, np.repeat(is_labelled[part], np.diff(rows.offsets))))
    ngrams, counts = Ragged.of_table(table, np.int32)
    owners, is_wanted = np.zeros(len(counts), np.int64), np.zeros(len(counts), bool)
    for places, flags in found:
        owners += _fast.count_ids(places, len(counts))
        is_wanted[places[flags]] = True
    kept = most_first(counts)
    kept = kept[(is_wanted & ((owners > 1) | (counts >= _COMMON)))[kept]][:MOST_NGRAMS]
    kept = kept[np.argsort(kept >= long, kind="stable")]
    index = Index(ngrams.values[kept], rarity(counts[kept].clip(max=texts), texts))
    return index, int((kept < long).sum())


def stacked(parts: Sequence[SparseRows]) -> SparseRows:
    """The rows of one after those of another."""
    values, ids = (np.concatenate([getattr(p, name) for p in parts]) for name in ("values", "ids"))
    lengths = np.concatenate([np.diff(part.offsets) for part in parts])
    return SparseRows(values, ids, offsets_of(lengths), parts[0].columns)


def taken(rows: SparseRows, places: Array) -> SparseRows:
    values, ids = (Ragged(array, rows.offsets).take(places) for array in (rows.values, rows.ids))
    return SparseRows(values.values, ids.values, ids.offsets, rows.columns)
