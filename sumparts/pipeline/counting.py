"""From a corpus to a model's statistics, within the run's memory and checkpoint."""

import logging
import math
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, PathLike
from sumparts.counts.choice import counter_for
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.forgetting import forgetting
from sumparts.counts.statistics import Statistics, add_text, admit_words
from sumparts.files.opening import shown_name
from sumparts.learning.fitting import training_need
from sumparts.pipeline.memory import run_need
from sumparts.resources import Resources
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.state import ModelState, Reading
from sumparts.storage.checkpoint import open_checkpoint
from sumparts.text.corpus import Corpus
from sumparts.text.counted_lines import SHARE_THAT_TELLS, CountedLines
from sumparts.text.encoded import EncodedCorpus, only_sentences, read_text
from sumparts.text.hashing import HashedCounts
from sumparts.text.tokenizer import PAPER, Tokenizer
from sumparts.text.vocabulary import TrimRule, Vocabulary

logger = logging.getLogger(__name__)

_BYTES_PER_DISTINCT_TOKEN = 200  # while the vocabulary is chosen
_QUICKLY_READ_BYTES = 1 << 29
_TIGHT_BYTES = 1 << 28  # with less room, reading itself might be refused, for a smaller need
_MOST_LINES_NOTED = 1 << 20  # at nine bytes each in the file
_MOST_SEQUENCES_NOTED = 1 << 16


class EmptyCorpusError(ValueError):
    pass


@dataclass(frozen=True)
class Call:
    """How the user handed a corpus over."""

    builds_vocabulary: bool  # by build_vocab, which says that it is to be counted; else by train
    trim_rule: TrimRule | None
    new_text: bool | None  # the user's own answer to whether it is new
    wv: KeyedVectors  # this and the next bear on the memory that training will need
    has_callbacks: bool
    forget: float = 0.0  # the share of the earlier counts that goes, if the text is new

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
    elif state.recipe.name == "paper" and (raw := corpus.raw_text):
        corpus = corpus.read_with(Tokenizer.of(raw.tokenizer, raw.lowercase, PAPER))
    least = training_need(state.recipe, 1, 1, 0, "for even the smallest vocabulary")
    if budget.limit and budget.spare(least) < _TIGHT_BYTES and _is_quick_to_read(corpus):
        survey = read_text(corpus, Pool(), MemoryBudget(), keep_ids=False)
        if survey.tokens:
            planned = _decided(state, corpus, survey, None)
            _grown_vocabulary(planned, survey, call, budget)  # to refuse with the true need
    with resources.pool(least) as pool:
        counter = counter_for(resources.executor, corpus, pool, budget)
        if not counter.text.tokens:
            raise EmptyCorpusError(_empty_message(corpus))
        whole = counter.text
        is_new = not old.tokens or _keep_new_text(state, corpus, counter, call)
        unarranged = counter.text
        reading = Reading(
            _decided(state, corpus, whole, resources.checkpoint), corpus, counter, call.new_text
        )
        for part in reading.state.parts:
            part.arrange(reading)
        state, counter, text = reading.state, reading.counter, reading.counter.text
        if reading.is_new is not None:
            is_new = reading.is_new
        elif call.new_text is None and text is not unarranged and whole is unarranged:
            is_new &= not old.counted.has_corpus(text, old.vocabulary.salt)  # the same baskets
        state = replace(state, corpus_count=whole.sentences, corpus_total_words=whole.tokens)
        if not old.tokens:
            state = replace(state, reading=corpus.reading | state.reading)
            if corpus.raw_text and corpus.raw_text.tokenizer is None and corpus.tokenizer:
                state = state.deciding(tokenizer=corpus.tokenizer.name)
        if not old.tokens or (old.tokenizer and old.tokenizer.is_missing and corpus.tokenizer):
            state = replace(state, statistics=replace(old, tokenizer=corpus.tokenizer))
        if is_new:
            state = _forgetting(state, 1 - call.forget, pool, budget)
            note = partial(_with_lines, state, corpus, unarranged)
            state = _add_new_text(state, counter, call, resources, note)
        elif call.forget and old.counted.awaited:
            raise ValueError(
                "build_vocab has counted this text already, so forget would weaken it too. Leave "
                "that call out: train(text, forget=...) counts the text itself."
            )
        else:
            state = replace(state, statistics=_after_old_text(state, counter, call))
        state = _remembering(state, whole, call, is_new or call.new_text is None)
        for part in state.parts:
            state = part.observe(state, text, is_new)
        if not (is_new and call.builds_vocabulary):
            return state
        new = state.statistics
        counted = new.counted.awaiting(unarranged, new.vocabulary.salt)
        return replace(state, statistics=replace(new, counted=counted))


def _decided(
    state: ModelState, corpus: Corpus, text: EncodedCorpus, checkpoint: PathLike | None
) -> ModelState:
    if not state.statistics.tokens:
        for part in state.parts:
            state = part.decide(state, corpus, text, checkpoint)
    return state


def _forgetting(state: ModelState, kept: float, pool: Pool, budget: MemoryBudget) -> ModelState:
    if kept == 1 or not state.statistics.tokens:
        return state
    state = replace(state, statistics=forgetting(state.statistics, kept, pool, budget))
    return replace(
        state, parts=tuple(part.forget(state, kept, pool, budget) for part in state.parts)
    )


def _empty_message(corpus: Corpus) -> str:
    if corpus.files is None:
        return "The corpus is empty. If it is a generator, it may have been read already."
    return f"The corpus is empty: {corpus.name} has no words."


def _is_quick_to_read(corpus: Corpus) -> bool:
    if corpus.files is None:
        return isinstance(corpus.sentences, list | tuple)
    is_local = corpus.can_reopen and not any(file.is_url for file in corpus.files)
    return is_local and sum(file.text_bytes for file in corpus.files) < _QUICKLY_READ_BYTES


def _keep_new_text(state: ModelState, corpus: Corpus, counter: CorpusCounter, call: Call) -> bool:
    """Whether any of the counter's text is new. If only some is, the counter drops the rest."""
    text, counted, salt = counter.text, state.statistics.counted, state.statistics.vocabulary.salt
    if call.new_text is not None:
        return call.new_text
    if counted.has_corpus(text, salt) or (
        not call.builds_vocabulary and counted.awaits(text, salt)
    ):
        logger.info("This text is not counted again. To count it, pass new_text=True.")
        return False
    if getattr(corpus.sentences, "tracks_what_is_new", False):
        return True
    is_new = counted.new_sentences(text, salt)
    if is_new.any():
        is_new[_old_lines(state, corpus, text, is_new)] = False
    logger.info("%d of these %d sentences are new, and are counted.", is_new.sum(), len(is_new))
    if is_new.any() and not is_new.all():
        counter.read_here(lambda text: only_sentences(text, is_new, counter.pool, counter.budget))
    return bool(is_new.any())


def _old_lines(state: ModelState, corpus: Corpus, text: EncodedCorpus, is_new: Array) -> Array:
    """The places of counted lines in changed files. It refuses if many others may be old too."""
    counted = state.statistics.counted
    places = counted.old_lines(text, state.statistics.vocabulary.salt, is_new)
    # Beside a user's history that is as it was, others will have grown, and hold old events too.
    unknown = len(places) * (1 / counted.lines.share - (not _is_of_items(state)))
    if unknown <= SHARE_THAT_TELLS * is_new.sum():
        return places
    name = "This corpus"
    if corpus.files and len(corpus.files) == len(text.file_starts):
        name = shown_name(corpus.files[bisect_right(text.file_starts, places[0]) - 1].path)
    raise ValueError(
        f"{name} repeats lines that the model has counted, but has changed other than at its end, "
        "so its new part can't be told. Pass only what is new, or train a new model. To count all "
        "that you pass, add new_text=True (--new-text)."
    )


def _is_of_items(state: ModelState) -> bool:
    return state.recipe.counting.data == "items"


def _with_lines(state: ModelState, corpus: Corpus, text: EncodedCorpus, salt: int) -> CountedLines:
    lines = state.statistics.counted.lines
    if getattr(corpus.sentences, "tracks_what_is_new", False):
        return lines
    if _is_of_items(state):
        return lines.plus(text, salt, _MOST_SEQUENCES_NOTED)
    is_table = corpus.raw_text and corpus.raw_text.column  # which each export sorts anew
    return lines.plus(text, salt, math.inf if is_table else _MOST_LINES_NOTED)


def _remembering(
    state: ModelState, text: EncodedCorpus, call: Call, is_counted: bool
) -> ModelState:
    """The state that knows `text` and its files again."""
    counted, salt = state.statistics.counted, state.statistics.vocabulary.salt
    if is_counted:
        counted = counted.with_files_of(text, salt)
    if not call.builds_vocabulary:
        counted = counted.given(text, salt)
    return replace(state, statistics=replace(state.statistics, counted=counted))


def awaiting_nothing(state: ModelState) -> ModelState:
    """For a training on all that build_vocab has counted."""
    if not state.statistics.counted.awaited:
        return state
    counted = replace(state.statistics.counted, awaited=HashedCounts())
    return replace(state, statistics=replace(state.statistics, counted=counted))


def _after_old_text(state: ModelState, counter: CorpusCounter, call: Call) -> Statistics:
    """Nothing is counted twice, but a lower min_count or another trim_rule may admit words."""
    new, known = state.statistics, state.statistics.vocabulary
    qualify = (known.left_out.counts >= state.recipe.vocabulary.min_count).any()
    can_judge = call.trim_rule or not state.had_trim_rule
    if (qualify and can_judge) or (call.trim_rule and call.builds_vocabulary):
        words = EncodedCorpus.of_counts(counter.text.words, np.zeros_like(counter.text.counts))
        known = _grown_vocabulary(state, words, call, counter.budget)
    if len(known) > new.counted_words:
        new = admit_words(new, counter, known, state.recipe)
    return new


def _add_new_text(
    state: ModelState,
    counter: CorpusCounter,
    call: Call,
    resources: Resources,
    note_lines: Callable[[int], CountedLines],  # given the salt
) -> ModelState:
    old, text = state.statistics, counter.text
    if state.phrase_source is None:
        raise ValueError(
            "This model found its phrases with a function, which a file can't hold. To add text, "
            "load it with SumModel.load(path, phrases=the_function)."
        )
    if old.tokens_still_expected and not call.builds_vocabulary:
        vocabulary, promised = (
            old.vocabulary.beside(text),
            max(0, old.tokens_still_expected - text.tokens),
        )
        _check_fits(state, vocabulary, call, counter.budget)
    else:
        vocabulary, promised = _grown_vocabulary(state, text, call, counter.budget), 0
    lines = counter.pool.submit(partial(note_lines, vocabulary.salt))
    counted = old.counted.with_corpus(text, vocabulary.salt)
    old = replace(old, counted=counted, tokens_still_expected=promised)
    # An older file's list is split by the words that it was saved with, as saving it again would.
    known = old if old.tokens else replace(old, vocabulary=vocabulary)
    old = replace(old, phrase_statistics=known.holding_out(state.holdout).phrase_statistics)
    planned = replace(state, statistics=replace(old, vocabulary=vocabulary))
    with open_checkpoint(resources.checkpoint) as checkpoint:
        if resumed := checkpoint and checkpoint.load_counts(planned):
            state = resumed
        else:
            new = add_text(old, counter, vocabulary, state.recipe, state.phrase_source)
            state = replace(state, statistics=new)
            for part in state.parts:
                state = part.count(state, counter)
            if checkpoint:
                checkpoint.save_counts(state)
    if state.phrase_source == "auto" and state.statistics.phrase_method != "auto":
        state = state.deciding(phrases=state.statistics.phrase_method)
    if vocabulary.least_count > state.recipe.vocabulary.min_count:
        state = state.deciding(min_count=vocabulary.least_count)
    had_trim_rule = state.had_trim_rule or call.trim_rule is not None
    new = replace(state.statistics, counted=replace(counted, lines=lines()))
    return replace(state, statistics=new, had_trim_rule=had_trim_rule)


def _grown_vocabulary(
    state: ModelState, text: EncodedCorpus, call: Call, budget: MemoryBudget
) -> Vocabulary:
    old, settings = state.statistics.vocabulary, state.recipe.vocabulary
    check_has_rule(state, call.trim_rule)
    distinct = len(text.words) + len(old) + len(old.left_out)
    budget.grant(Need(distinct * _BYTES_PER_DISTINCT_TOKEN))
    vocabulary = old.grown(text, settings.min_count, settings.max_final_vocab, call.trim_rule)
    _check_fits(state, vocabulary, call, budget)
    return vocabulary


def check_has_rule(state: ModelState, trim_rule: TrimRule | None) -> None:
    if state.had_trim_rule and not trim_rule:
        raise ValueError(
            "This model's words were chosen with a trim_rule, which a file can't hold, and new "
            "words would join unchecked. Set model.trim_rule to it first. To go by min_count "
            "alone, set it to `lambda *_: None`."
        )


def _check_fits(
    state: ModelState, vocabulary: Vocabulary, call: Call, budget: MemoryBudget
) -> None:
    """If these words can't be trained within the memory, say so before counting."""
    planned = replace(state, statistics=replace(state.statistics, vocabulary=vocabulary))
    budget.check(run_need(planned, call.wv, call.has_callbacks, len(vocabulary)))
