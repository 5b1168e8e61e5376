"""From a corpus to a model's statistics, within the run's memory and checkpoint."""

import logging
from dataclasses import dataclass, replace

import numpy as np

from sumparts.counts.counters import ClusterCounter, LocalCounter
from sumparts.counts.dask_counter import DaskCounter
from sumparts.counts.repeats import Verdict
from sumparts.counts.statistics import Counter, Statistics, add_text, admit_words
from sumparts.learning.fitting import training_need
from sumparts.pipeline import items
from sumparts.pipeline.terms import count_terms
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.cluster import Cluster
from sumparts.runtime.pool import Pool
from sumparts.runtime.resources import Resources
from sumparts.runtime.warning import warn
from sumparts.storage.checkpoint import open_checkpoint
from sumparts.storage.state import ModelState
from sumparts.text.corpus import Corpus
from sumparts.text.diagnosis import warn_if_misread
from sumparts.text.encoded import EncodedCorpus, read_text
from sumparts.text.vocabulary import TrimRule, Vocabulary

logger = logging.getLogger(__name__)

_STATISTICS_BYTES_PER_WORD = 600  # its key and row of counts, and about five phrases, twice
_BYTES_PER_DISTINCT_TOKEN = 200  # while the vocabulary is chosen
_BYTES_LEFT_BEHIND = 1 << 24  # by counting: the lexicon, and the threads' heaps
_QUICKLY_READ_BYTES = 1 << 29
_TIGHT_BYTES = 1 << 28  # with less room, reading itself might be refused, for a smaller need


class EmptyCorpusError(ValueError):
    pass


@dataclass(frozen=True)
class Call:
    """How the user handed a corpus over."""

    builds_vocabulary: bool  # by build_vocab, which says that it is to be counted; else by train
    trim_rule: TrimRule | None = None
    new_text: bool | None = None  # the user's own answer to whether it is new

    def __post_init__(self) -> None:
        if self.new_text not in (None, True, False):
            raise TypeError(f"new_text must be True, False or None, not {self.new_text!r}.")


def count(state: ModelState, corpus: Corpus, call: Call, resources: Resources) -> ModelState:
    """The state with `corpus` counted too, unless it has been already."""
    try:
        return _count(state, corpus, call, resources)
    finally:
        resources.budget.release()


def _count(state: ModelState, corpus: Corpus, call: Call, resources: Resources) -> ModelState:
    old, budget = state.statistics, resources.budget
    if old.tokens:
        corpus = corpus.for_model(old.tokenizer, old.vocabulary.words)
    least = training_need(state.recipe, 1, 1, 0, "for even the smallest vocabulary")
    if budget.limit and budget.spare(least) < _TIGHT_BYTES and _is_quick_to_read(corpus):
        survey = read_text(corpus, Pool(), MemoryBudget(), keep_ids=False)
        if survey.tokens:
            _grown_vocabulary(state, survey, call, budget)  # to refuse with the true need
    with resources.pool(least) as pool:
        counter: Counter
        if resources.executor is None:
            counter = LocalCounter(corpus, pool, budget)
        else:
            cluster = Cluster(resources.executor)
            kind = DaskCounter if cluster.is_dask else ClusterCounter
            counter = kind(corpus, cluster, pool, budget)
        if not counter.text.tokens:
            raise EmptyCorpusError(_empty_message(corpus))
        state, text = items.prepared(state, counter, resources.checkpoint), counter.text
        state = replace(state, corpus_count=text.sentences, corpus_total_words=text.tokens)
        if not old.tokens:
            state = replace(state, reading=corpus.reading | state.reading)
        if not old.tokens or (old.tokenizer and old.tokenizer.is_missing and corpus.tokenizer):
            state = replace(state, statistics=replace(old, tokenizer=corpus.tokenizer))
        if old.tokens and not _is_new(old, text, call):
            return replace(state, statistics=_after_old_text(state, counter, call))
        warn_if_misread(text.words, text.counts, text.merged_terms, corpus.tokenizer)
        return _add_new_text(state, counter, call, resources)


def _empty_message(corpus: Corpus) -> str:
    if corpus.files is None:
        return "The corpus is empty. If it is a generator, it may have been read already."
    return f"The corpus is empty: {corpus.name} has no words."


def _is_quick_to_read(corpus: Corpus) -> bool:
    if corpus.files is None:
        return isinstance(corpus.sentences, list | tuple)
    is_local = corpus.can_reopen and not any(file.is_url for file in corpus.files)
    return is_local and sum(file.text_bytes for file in corpus.files) < _QUICKLY_READ_BYTES


def _is_new(old: Statistics, text: EncodedCorpus, call: Call) -> bool:
    if call.new_text is not None:
        verdict = Verdict(call.new_text, f"new_text={call.new_text} was passed")
    elif call.builds_vocabulary and text.fingerprint not in old.counted.fingerprints:
        verdict = Verdict(True, "it was passed to build_vocab(update=True)")
    else:
        verdict = old.counted.judge(text, old.vocabulary.lacks_any(text.words))
    logger.info(
        "This text is %s, because %s. To decide otherwise, pass new_text=%s.",
        *("new and is counted" if verdict.is_new else "not counted again", verdict.reason),
        not verdict.is_new,
    )
    if verdict.repeated_share > 0.5:
        warn(
            f"The model has counted about {verdict.repeated_share:.0%} of these sentences before, "
            "and now counts them again with the new ones. Pass only the new text, or pass "
            "new_text=False to count none of it."
        )
    return verdict.is_new


def _after_old_text(state: ModelState, counter: Counter, call: Call) -> Statistics:
    """Nothing is counted twice, but a lower min_count or another trim_rule may admit words."""
    new, known = state.statistics, state.statistics.vocabulary
    if not call.builds_vocabulary and new.counted.fingerprints[-1:] == (counter.text.fingerprint,):
        new = replace(new, counted=replace(new.counted, awaited=False))
    qualify = (known.rare_counts >= state.recipe.vocabulary.min_count) & ~known.discarded
    if qualify.any() or (call.trim_rule and call.builds_vocabulary):
        nothing = EncodedCorpus.of_counts(known.words.take(np.arange(0)), known.counts[:0])
        known = _grown_vocabulary(state, nothing, call, counter.budget)
    if len(known) > new.counted_words:
        new = admit_words(new, counter, known, state.recipe)
    return new


def _add_new_text(
    state: ModelState, counter: Counter, call: Call, resources: Resources
) -> ModelState:
    old, text = state.statistics, counter.text
    if old.promised_tokens and not call.builds_vocabulary:
        vocabulary, promised = old.vocabulary, max(0, old.promised_tokens - text.tokens)
        _check_fits(state, len(vocabulary), counter.budget)
    else:
        vocabulary, promised = _grown_vocabulary(state, text, call, counter.budget), 0
        if state.had_trim_rule and not call.trim_rule:
            warn(
                "This model's vocabulary was chosen with a trim_rule, which it no longer has. The "
                "words that the rule discarded stay out, but new words go by min_count alone. To "
                "apply the rule to them, set model.trim_rule first."
            )
    if state.phrase_source is None:
        warn(
            "This model found its phrases with a function, which a file can't hold, so this text "
            "adds no phrases. To find them, train a new model with the function."
        )
    counted = old.counted.plus(text, awaited=call.builds_vocabulary)
    old = replace(old, counted=counted, promised_tokens=promised)
    planned = replace(state, statistics=replace(old, vocabulary=vocabulary))
    with open_checkpoint(resources.checkpoint) as checkpoint:
        recipe, new = checkpoint.load_counts(planned) if checkpoint else (state.recipe, None)
        if new is None:
            new = add_text(old, counter, vocabulary, recipe, state.phrase_source, state.holdout)
            new = count_terms(new, counter, recipe, state.glossary)
            if checkpoint:
                checkpoint.save_counts(replace(state, statistics=new))
        else:
            new = replace(new, counted=counted, tokenizer=old.tokenizer)
    had_trim_rule = state.had_trim_rule or call.trim_rule is not None
    return replace(state, recipe=recipe, statistics=new, had_trim_rule=had_trim_rule)


def _grown_vocabulary(
    state: ModelState, text: EncodedCorpus, call: Call, budget: MemoryBudget
) -> Vocabulary:
    old, settings = state.statistics.vocabulary, state.recipe.vocabulary
    distinct = len(text.words) + len(old) + len(old.rare_words)
    budget.grant(Need(distinct * _BYTES_PER_DISTINCT_TOKEN))
    vocabulary = old.grown(text, settings.min_count, settings.max_final_vocab, call.trim_rule)
    _check_fits(state, len(vocabulary), budget)
    return vocabulary


def _check_fits(state: ModelState, words: int, budget: MemoryBudget) -> None:
    """If so many words can't be trained within the memory, say so before counting."""
    budget.check(expected_need(state, words))


def expected_need(state: ModelState, words: int) -> Need:
    """Of a run on so many words, as far as is known before they are counted."""
    recipe, known_contexts = state.recipe, len(state.statistics.context_ids)
    contexts = max(min(words, recipe.counting.context_size), known_contexts)
    beside = words * _STATISTICS_BYTES_PER_WORD + _BYTES_LEFT_BEHIND
    purpose = f"for {words:,} words of {recipe.vector_size} dimensions"
    return training_need(recipe, words, contexts, beside, purpose)
