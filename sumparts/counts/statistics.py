"""All that training needs to know of the text: its words, their contexts and its phrases."""

import logging
from dataclasses import dataclass, field, replace

import numpy as np

from sumparts.arrays import Array, offsets_of
from sumparts.counts.contexts import choose_contexts
from sumparts.counts.cooccurrence import CountBlock, Window, with_earlier
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.counts.phrases import PhraseStatistics, add_phrases, chosen_source, first_request
from sumparts.counts.repeats import CountedText
from sumparts.counts.sampling import text_stride, word_strides
from sumparts.counts.weighting import window_of
from sumparts.phrases.collection import PhraseCollection, PhraseList, PhraseSource
from sumparts.recipes import Recipe
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Never changed: more text makes a new one, so a failed update loses nothing."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary.empty)
    tokenizer: Tokenizer | None = None  # None where the text came as tokens
    window: Window | None = None  # None until text is counted
    count_blocks: list[CountBlock] | None = field(default_factory=list)  # None if saved without
    context_ids: Array = field(default_factory=lambda: np.zeros(0, np.int64))
    phrase_statistics: PhraseStatistics = field(default_factory=PhraseStatistics)
    phrase_method: str = "auto"  # what "auto" turned out to mean
    counted: CountedText = field(default_factory=CountedText)
    tokens: int = 0
    sentences: int | None = 0  # None where an old file doesn't say
    words_without_contexts: int | None = 0
    tokens_still_expected: int = (
        0  # in the vocabulary's counts, which were given, and still to be read
    )

    @property
    def phrases(self) -> PhraseCollection:
        return self.phrase_statistics.collection

    def holding_out(self, holdout: PhraseList | None) -> "Statistics":
        """The phrases are hashed once, as soon as the vocabulary says how to split them."""
        if not holdout or self.phrase_statistics.held_out is not None:
            return self
        hashes = holdout.hashes(self.vocabulary, self.tokenizer)
        return replace(self, phrase_statistics=replace(self.phrase_statistics, held_out=hashes))

    @property
    def counted_words(self) -> int:
        """How many have a row of counts: all, but while a given vocabulary waits for its text."""
        return sum(block.rows for block in self.count_blocks or [])


def empty_rows(count_blocks: list[CountBlock]) -> Array:
    """The ids of the words that have no context."""
    lengths = [np.diff(block.offsets) for block in count_blocks]
    return np.flatnonzero(np.concatenate([np.zeros(0, np.int64), *lengths]) == 0)


def add_text(
    old: Statistics,
    counter: CorpusCounter,
    vocabulary: Vocabulary,
    recipe: Recipe,
    source: PhraseSource | None,
) -> Statistics:
    """`old` with the counter's text counted too. A `source` of None finds no new phrases."""
    text, tokens = counter.text, old.tokens + counter.text.tokens
    if recipe.counting.data == "items":
        source = None if source == "auto" else source
    source = chosen_source(old.phrase_method if source == "auto" else source, text)
    window = _grown_window(old, recipe, len(vocabulary))
    stride = _phrase_stride(recipe, source, text.tokens)
    least = max(recipe.counting.least_phrase_count(tokens), 2 * stride if stride > 1 else 1)
    useful = old.phrase_statistics.least_useful(least, text)
    request = replace(first_request(source, vocabulary, window, text), least_phrase_count=useful)
    request = replace(request, strides=_strides(counter, vocabulary, recipe), text_stride=stride)
    count_blocks, found = counter.count(request)
    if not counter.replaces_counts:
        count_blocks = _with_old_counts(count_blocks, window, old, counter)

    phrases = add_phrases(old.phrase_statistics, found, source, vocabulary, least, stride, counter)
    collection = phrases.collection
    if isinstance(source, PhraseList):
        collection = source.collection(vocabulary.keys, old.tokenizer)
    if phrases.held_out is not None:
        collection = collection.without(phrases.held_out, vocabulary)
    logger.info("%d words and %d phrases in %d tokens.", len(vocabulary), len(collection), tokens)
    return replace(
        _with_counts(old, vocabulary, window, count_blocks, recipe, counter),
        phrase_statistics=replace(phrases, collection=collection),
        phrase_method=source if isinstance(source, str) else old.phrase_method,
        tokens=tokens,
        sentences=None if old.sentences is None else old.sentences + text.sentences,
    )


def admit_words(
    old: Statistics, counter: CorpusCounter, vocabulary: Vocabulary, recipe: Recipe
) -> Statistics:
    """`old` with rows for the new words of `vocabulary`, from text that is counted already."""
    window, first_new = _grown_window(old, recipe, len(vocabulary)), old.counted_words
    request = Request(vocabulary.words, window, None, strides=_strides(counter, vocabulary, recipe))
    count_blocks, _ = counter.count(request)
    starts, new_rows = offsets_of([block.rows for block in count_blocks]), []
    for start, block in zip(starts, count_blocks, strict=False):
        cut = int(block.offsets[min(max(0, first_new - start), block.rows)])
        groups = SpillableArray.of(block.groups.read(cut).copy()) if cut else block.groups
        new_rows.append(CountBlock(groups, (block.offsets - cut).clip(0)))
    count_blocks = _with_old_counts(new_rows, window, old, counter)
    phrases = replace(old.phrase_statistics, collection=replace(old.phrases, keys=vocabulary.keys))
    new = _with_counts(old, vocabulary, window, count_blocks, recipe, counter)
    return replace(new, phrase_statistics=phrases)


def _strides(counter: CorpusCounter, vocabulary: Vocabulary, recipe: Recipe) -> Array:
    """Items are counted in full, since recommending ranks them by their counts."""
    enough = None if recipe.counting.data == "items" else recipe.counting.enough_occurrences
    return word_strides(counter.text, vocabulary.words, enough, counter.pool)


def _phrase_stride(recipe: Recipe, source: PhraseSource | None, tokens: int) -> int:
    """A user's own least count, or function, asks for every phrase that meets it."""
    settings = recipe.counting
    is_sampled = settings.enough_occurrences and not settings.phrase_min_count
    return text_stride(tokens) if is_sampled and isinstance(source, str) else 1


def _grown_window(old: Statistics, recipe: Recipe, words: int) -> Window:
    """The weights stay those that the old counts were made with."""
    window = window_of(recipe, words)
    if old.window is None:
        return window
    return replace(old.window, contexts=np.maximum(old.window.contexts, window.contexts))


def _with_old_counts(
    added: list[CountBlock], window: Window, old: Statistics, counter: CorpusCounter
) -> list[CountBlock]:
    assert old.count_blocks is not None
    return with_earlier(added, window, old.count_blocks, old.window, counter.pool, counter.budget)


def _with_counts(
    old: Statistics,
    vocabulary: Vocabulary,
    window: Window,
    count_blocks: list[CountBlock],
    recipe: Recipe,
    counter: CorpusCounter,
) -> Statistics:
    size, means = recipe.counting.context_size, (counter.pool, counter.budget)
    ids = choose_contexts(count_blocks, window, vocabulary.counts, size, old.context_ids, *means)
    return replace(
        old,
        vocabulary=vocabulary,
        window=window,
        count_blocks=count_blocks,
        context_ids=ids,
        words_without_contexts=len(empty_rows(count_blocks)),
    )
