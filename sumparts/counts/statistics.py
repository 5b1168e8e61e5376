"""All that training needs to know of the text: its words, their contexts and its phrases."""

import logging
import warnings
from dataclasses import dataclass, field, replace

import numpy as np

from sumparts.counts.cooccurrence import CountBlock, Window
from sumparts.counts.counters import ClusterCounter, LocalCounter, Request
from sumparts.counts.weighting import window_of
from sumparts.phrases import finders
from sumparts.phrases.collection import PhraseCollection, PhraseList, PhraseSource
from sumparts.phrases.counting import SORTING_COPIES, PhraseCounts, frequent_phrases
from sumparts.phrases.english import is_english
from sumparts.recipes import Recipe
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.tokenizer import PAPER, Tokenizer
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Never changed: more text makes a new one, so a failed update loses nothing."""

    vocabulary: Vocabulary = field(default_factory=Vocabulary.empty)
    contexts: int = 0  # the first so many words
    count_blocks: list[CountBlock] | None = field(
        default_factory=list
    )  # None in a model saved without them
    phrases: PhraseCollection = field(default_factory=PhraseCollection.empty)
    phrase_method: str = "auto"  # what "auto" turned out to mean
    fingerprints: tuple[int, ...] = ()
    tokens: int = 0
    raw: bool = False

    @property
    def tokenizer(self) -> Tokenizer | None:
        return PAPER if self.raw else None


def contexts_for(old: Statistics, vocabulary: Vocabulary, recipe: Recipe) -> int:
    return old.contexts or min(recipe.context_size, len(vocabulary))


def add_text(
    old: Statistics,
    counter: LocalCounter | ClusterCounter,
    vocabulary: Vocabulary,
    recipe: Recipe,
    source: PhraseSource | None,
    holdout: PhraseList | None,
    raw: bool,
) -> Statistics:
    """`old` with the counter's text counted too. A `source` of None finds no new phrases."""
    assert old.count_blocks is not None
    text = counter.text
    new = replace(
        old,
        vocabulary=vocabulary,
        contexts=contexts_for(old, vocabulary, recipe),
        fingerprints=(*old.fingerprints, text.fingerprint),
        tokens=old.tokens + text.tokens,
        raw=old.raw or raw,
    )
    source = chosen_source(old.phrase_method if source == "auto" else source, text)
    window, least = window_of(recipe, new.contexts), recipe.least_phrase_count(new.tokens)
    count_blocks, phrases = count_with_phrases(counter, new, window, source, least)
    if isinstance(source, PhraseList):
        phrases = source.collection(vocabulary.keys, new.tokenizer)
    if holdout:
        phrases = phrases.without(holdout.collection(vocabulary.keys, new.tokenizer).ids)
    logger.info("%d words and %d phrases in %d tokens", len(vocabulary), len(phrases), new.tokens)
    method = source if isinstance(source, str) else old.phrase_method
    return replace(new, count_blocks=count_blocks, phrases=phrases, phrase_method=method)


def chosen_source(source: PhraseSource | None, text: EncodedCorpus) -> PhraseSource | None:
    if source == "auto":
        source = "chunks" if is_english(text.words, text.counts) else "collocations"
        language = "English" if source == "chunks" else "not English"
        logger.info("the text is %s, so the phrases are %s", language, source)
    return source


def count_with_phrases(
    counter: LocalCounter | ClusterCounter,
    old: Statistics,
    window: Window | None,
    source: PhraseSource | None,
    least: int,
) -> tuple[list[CountBlock], PhraseCollection]:
    """The old counts and phrases, plus the counter's. One pass over the shards serves both."""
    vocabulary, pool, budget = old.vocabulary, counter.pool, counter.budget
    finder: finders.Finder | None = None
    if source == "chunks":
        finder = finders.find_chunks
    elif source == "collocations":
        finder = finders.pair_finder(vocabulary)
    elif callable(source):
        finder = finders.FindByFunction(source)
    count_blocks, phrase_counts = counter.count(
        Request(vocabulary.words, window, finder), old.count_blocks or []
    )
    if not finder:
        return count_blocks, replace(old.phrases, keys=vocabulary.keys)
    if source == "collocations":
        pairs, counts = finders.associated_pairs(
            phrase_counts, vocabulary.counts, least, pool, budget
        )
        phrase_counts = counter.count(
            Request(vocabulary.words, None, finders.FindChains(pairs)), []
        )[1]
        phrase_counts.append(PhraseCounts.of(pairs, counts, budget))
    # An update keeps every old phrase, though the larger text may ask for a higher count.
    lift = np.int64(1) << 48
    budget.reserve(SORTING_COPIES * (old.phrases.ids.nbytes + old.phrases.counts.nbytes))
    phrase_counts.append(PhraseCounts.of(old.phrases.ids, old.phrases.counts + lift, budget))
    found, counts = frequent_phrases(phrase_counts, least, pool, budget)
    order = np.argsort(-(counts % lift), kind="stable")
    return count_blocks, PhraseCollection(vocabulary.keys, found.take(order), counts[order] % lift)


def warn_if_meagre(statistics: Statistics, recipe: Recipe) -> None:
    """Such models train, but the user should know what they have."""
    words, problems = len(statistics.vocabulary), []
    if statistics.tokens < 10_000:
        problems.append(f"the corpus has only {statistics.tokens} tokens")
    if words < recipe.vector_size:
        problems.append(f"there are fewer words ({words}) than vector_size ({recipe.vector_size})")
    if problems:
        warnings.warn(f"{' and '.join(problems)}, so the vectors mean little", stacklevel=4)
    if not len(statistics.phrases):
        warnings.warn(
            "no phrase was found, so the vectors are not trained to add up; "
            "see phrases and phrase_min_count",
            stacklevel=4,
        )
