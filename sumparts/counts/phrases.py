"""A model's phrases with more text counted, so that their counts add up across updates."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np

from sumparts.arrays import Array, Ragged, most_first
from sumparts.counts.cooccurrence import Window
from sumparts.counts.counters import ClusterCounter, LocalCounter, Request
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
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

# Added to a kept phrase's count, so that it stays though a larger text asks for a higher count.
_KEPT = np.int64(1) << 48
_LARGE_TEXT = 30_000_000  # tokens; in so many, a phrase seen once isn't worth remembering


@dataclass(frozen=True, eq=False)
class PhraseStatistics:
    collection: PhraseCollection = field(default_factory=PhraseCollection.empty)
    pending: list[PendingPhrases] = field(default_factory=list)
    pending_pairs: list[PendingPhrases] = field(default_factory=list)  # would-be collocations
    pending_words: Ragged = field(default_factory=lambda: Ragged.of_bytes([]))  # which they index

    def least_useful(self, least_kept: int, text: EncodedCorpus) -> int:
        """The lowest count in `text` with which a phrase can be kept or remembered."""
        has_counts = len(self.collection) or self.pending or self.pending_pairs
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
    counter: LocalCounter | ClusterCounter,
) -> PhraseStatistics:
    """`old` plus what the `first_request` has `found`. Phrases seen `least` times are kept."""
    if not (isinstance(source, str) or callable(source)):
        return replace(old, collection=replace(old.collection, keys=vocabulary.keys))
    budget, phrases, counts = counter.budget, old.collection.ids, old.collection.counts + _KEPT
    least_pending = _least_pending(counter.text)
    budget.grant(Need(SORTING_COPIES * (phrases.nbytes + counts.nbytes), 0))

    all_words = vocabulary.all_words
    new_ids = np.zeros(0, np.int32)
    if len(old.pending_words):
        new_ids = all_words.table().find(*old.pending_words.spans)
        if (new_ids < 0).any():
            raise ValueError("The model's counts of phrases are damaged.")

    def remember(pending: list[PendingPhrases], phrases: Ragged, counts: Array) -> None:
        if least_pending > 1:
            phrases, counts = _where(counts >= least_pending, phrases, counts)
        pending.append(PendingPhrases.of(phrases, counts, budget))

    def add_up(
        parts: list[PhraseCounts], waiting: list[PendingPhrases]
    ) -> tuple[Ragged, Array, list[PendingPhrases]]:
        pending: list[PendingPhrases] = []
        parts = parts + [part.by_bucket(new_ids, budget) for part in waiting]
        kept = frequent_phrases(
            parts,
            least,
            counter.pool,
            budget,
            lambda *rare: remember(pending, *rare),
            len(vocabulary),
            least_pending,
        )
        return *kept, sorted(pending, key=_content_order)

    pending_pairs: list[PendingPhrases] = []
    if source == "collocations":
        old_pairs = PhraseCounts.of(*_where(phrases.lengths == 2, phrases, counts), budget)
        pairs, pair_counts, pending_pairs = add_up([*found, old_pairs], old.pending_pairs)
        kept = finders.are_associated(pairs, pair_counts % _KEPT, vocabulary.counts)
        kept |= pair_counts >= _KEPT
        remember(pending_pairs, *_where(~kept, pairs, pair_counts))
        pairs, pair_counts = _where(kept, pairs, pair_counts)
        chains, useful = finders.FindChains(pairs), old.least_useful(least, counter.text)
        _, found = counter.count(Request(vocabulary.words, None, chains, None, useful), [])
        found.append(PhraseCounts.of(pairs, pair_counts, budget))
        phrases, counts = _where(phrases.lengths != 2, phrases, counts)
    phrases, counts, pending = add_up(
        [*found, PhraseCounts.of(phrases, counts, budget)], old.pending
    )
    if len(old.collection):  # or they are in order already
        order = most_first(counts % _KEPT)
        phrases, counts = phrases.take(order), counts[order] % _KEPT
    collection = PhraseCollection(vocabulary.keys, phrases, counts)
    return PhraseStatistics(collection, pending, pending_pairs, all_words)


def _where(kept: Array, phrases: Ragged, counts: Array) -> tuple[Ragged, Array]:
    rows = np.flatnonzero(kept)
    return phrases.take(rows), counts[rows]


def _content_order(part: PendingPhrases) -> tuple[int, list[int]]:
    """Threads hand the parts over in any order."""
    return len(part.ids), part.ids.read(0, min(16, len(part.ids))).tolist()
