"""A model's phrases with more text counted, so that their counts add up across updates."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np

from sumparts.arrays import Array, Ragged, most_first
from sumparts.counts.cooccurrence import Window
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.phrases import finders
from sumparts.phrases.collection import PhraseCollection, PhraseSource
from sumparts.phrases.counting import (
    SORTING_COPIES,
    PendingPhrases,
    PhraseCounts,
    frequent_phrases,
)
from sumparts.phrases.english import is_english
from sumparts.runtime.budget import Need
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.hashing import HashedCounts, salted_phrases
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# Added to a kept phrase's count, so that it stays though a larger text asks for a higher count.
_KEPT = np.int64(1) << 48
_LARGE_TEXT = 30_000_000  # tokens; in so many, a phrase seen once isn't worth remembering
_BYTES_PER_PENDING = 64  # while their hashes are sorted


@dataclass(frozen=True, eq=False)
class PhraseStatistics:
    collection: PhraseCollection = field(default_factory=PhraseCollection.empty)
    # The phrases that are not kept. Hashing takes time, so the latest text's wait until a save or
    # an update, as ids into `pending_words`.
    hashed: HashedCounts = field(default_factory=HashedCounts)
    pending: list[PendingPhrases] = field(default_factory=list)
    pending_words: Ragged = field(default_factory=lambda: Ragged.of_bytes([]))
    held_out: Array | None = None  # the salted hashes of holdout_phrases

    def all_hashed(self, salt: int, pool: Pool | None = None) -> HashedCounts:
        if not self.pending:
            return self.hashed
        word_hashes = self.pending_words.hashes()

        def hashed(part: PendingPhrases) -> tuple[Array, Array]:
            phrases, seen = part.listed(len(word_hashes))
            return salted_phrases(phrases, word_hashes, salt), seen

        hashes, counts = zip(*(pool or Pool()).run(hashed, self.pending), strict=True)
        return self.hashed.plus(np.concatenate(hashes), np.concatenate(counts))

    def least_useful(self, least_kept: int, text: EncodedCorpus) -> int:
        """The lowest count in `text` with which a phrase can be kept or remembered."""
        has_counts = len(self.collection) or self.pending or self.hashed
        return 1 if has_counts else min(least_kept, _least_pending(text))


def _least_pending(text: EncodedCorpus) -> int:
    return 1 if text.tokens < _LARGE_TEXT else 2


def chosen_source(source: PhraseSource | None, text: EncodedCorpus) -> PhraseSource | None:
    if source == "auto":
        source = "chunks" if is_english(text.words, text.counts) else "collocations"
        language = "English" if source == "chunks" else "not English"
        logger.info("The text is %s, so the phrases are %s.", language, source)
    return source


def first_request(
    source: PhraseSource | None, vocabulary: Vocabulary, window: Window | None, text: EncodedCorpus
) -> Request:
    """To look for phrases in the pass that counts the contexts."""
    # A rare word may be admitted later, and then its phrases should have their whole counts.
    all_words = vocabulary.all_words if text.tokens < _LARGE_TEXT else None
    finder: finders.Finder
    if source == "chunks":
        finder = finders.find_chunks
    elif source == "collocations":
        finder = finders.pair_finder(all_words or vocabulary.words)
    elif callable(source):
        finder = finders.FindByFunction(source)
    else:
        return Request(vocabulary.words, window, None)
    return Request(vocabulary.words, window, finder, all_words)


def add_phrases(
    old: PhraseStatistics,
    found: list[PhraseCounts],
    source: PhraseSource | None,
    vocabulary: Vocabulary,
    least: int,
    stride: int,
    counter: CorpusCounter,
) -> PhraseStatistics:
    """`old` plus what the `first_request` has `found`. Phrases seen `least` times are kept."""
    if not (isinstance(source, str) or callable(source)):
        return replace(old, collection=replace(old.collection, keys=vocabulary.keys))
    budget, phrases, counts = counter.budget, old.collection.ids, old.collection.counts + _KEPT
    least_pending = _least_pending(counter.text) * stride
    waiting = len(old.hashed) + sum(len(part.sizes) for part in old.pending)
    sorting = SORTING_COPIES * (phrases.nbytes + counts.nbytes)
    budget.grant(Need(sorting + waiting * _BYTES_PER_PENDING, 0))

    all_words, hashed = vocabulary.all_words, old.all_hashed(vocabulary.salt, counter.pool)
    word_hashes, unclaimed = all_words.hashes(), np.append(hashed.counts, 0)
    pending: list[PendingPhrases] = []

    def claim_earlier(phrases: Ragged) -> Array:
        """Each earlier count goes to its phrase once. No two threads have the same phrase."""
        rows = hashed.rows_of(salted_phrases(phrases, word_hashes, vocabulary.salt))
        earlier, unclaimed[rows] = unclaimed[rows], 0
        return earlier

    def remember(phrases: Ragged, counts: Array) -> None:
        if least_pending > 1:
            phrases, counts = _where(counts >= least_pending, phrases, counts)
        pending.append(PendingPhrases.of(phrases, counts, budget))

    def add_up(parts: list[PhraseCounts]) -> tuple[Ragged, Array]:
        rare = remember, len(vocabulary), least_pending, claim_earlier if hashed else None
        return frequent_phrases(parts, least, counter.pool, budget, *rare)

    if source == "collocations":
        old_pairs = PhraseCounts.of(*_where(phrases.lengths == 2, phrases, counts), budget)
        pairs, pair_counts = add_up([*found, old_pairs])
        kept = finders.are_associated(pairs, pair_counts % _KEPT, vocabulary.counts)
        kept |= pair_counts >= _KEPT
        remember(*_where(~kept, pairs, pair_counts))
        pairs, pair_counts = _where(kept, pairs, pair_counts)
        chains, useful = finders.FindChains(pairs), old.least_useful(least, counter.text)
        _, found = counter.count(
            Request(vocabulary.words, None, chains, None, useful, text_stride=stride)
        )
        found.append(PhraseCounts.of(pairs, pair_counts, budget))
        phrases, counts = _where(phrases.lengths != 2, phrases, counts)
    phrases, counts = add_up([*found, PhraseCounts.of(phrases, counts, budget)])
    if len(old.collection):  # or they are in order already
        order = most_first(counts % _KEPT)
        phrases, counts = phrases.take(order), counts[order] % _KEPT
    collection = PhraseCollection(vocabulary.keys, phrases, counts)
    left = np.flatnonzero(unclaimed)
    hashed = HashedCounts(hashed.hashes[left], unclaimed[left])
    return PhraseStatistics(collection, hashed, pending, all_words, old.held_out)


def _where(kept: Array, phrases: Ragged, counts: Array) -> tuple[Ragged, Array]:
    rows = np.flatnonzero(kept)
    return phrases.take(rows), counts[rows]
