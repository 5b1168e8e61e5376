"""A vocabulary that comes before its text: from word frequencies, or from another model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.limits import whole_number
from sumparts.pipeline.counting import check_has_rule
from sumparts.state import ModelState
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import words_of
from sumparts.text.vocabulary import TrimRule, Vocabulary


def with_frequencies(state: ModelState, frequencies: Any, trim_rule: TrimRule | None) -> ModelState:
    """The next text that `train` is given is taken for the one that has these frequencies."""
    if not isinstance(frequencies, Mapping):
        raise TypeError(f"word_freq must map each word to its count, not {frequencies!r:.60}.")
    counts = [
        whole_number(f"The count of {word!r:.40}", n, 0, 2**62) for word, n in frequencies.items()
    ]
    if not any(counts):
        raise ValueError("word_freq has no word with a count above zero.")
    given = EncodedCorpus.of_counts(words_of(frequencies), np.array(counts, np.int64))
    check_has_rule(state, trim_rule)
    settings = state.recipe.vocabulary
    vocabulary = state.statistics.vocabulary.grown(
        given, settings.min_count, settings.max_final_vocab, trim_rule
    )
    state = replace(state, had_trim_rule=state.had_trim_rule or trim_rule is not None)
    return _promising(state, vocabulary, given.tokens)


def with_vocabulary_of(state: ModelState, other: Any) -> ModelState:
    """`other` is a model of ours or of gensim's. Its words keep their order."""
    wv = getattr(other, "wv", None)
    if not isinstance(wv, KeyedVectors):
        raise TypeError(f"reset_from takes a SumModel or a gensim model, not {other!r:.60}.")
    if not len(wv) or "count" not in wv.expandos:
        raise ValueError("The other model has no vocabulary yet. Call its build_vocab first.")
    counts = np.asarray(wv.expandos["count"][: len(wv)], np.int64).clip(1)
    tokens = max(int(getattr(other, "corpus_total_words", 0)), int(counts.sum()))
    state = replace(state, corpus_count=int(getattr(other, "corpus_count", 0)))
    return _promising(state, Vocabulary.of(words_of(wv.index_to_key), counts), tokens)


def _promising(state: ModelState, vocabulary: Vocabulary, tokens: int) -> ModelState:
    old = state.statistics
    new = replace(
        old, vocabulary=vocabulary, tokens_still_expected=old.tokens_still_expected + tokens
    )
    return replace(state, statistics=new, corpus_total_words=tokens)
