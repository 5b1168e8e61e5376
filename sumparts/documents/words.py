"""`wv`: word vectors that the user gave, or that are trained on the documents."""

import warnings
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array
from sumparts.documents.collection import Collection
from sumparts.limits import MAX_WINDOW
from sumparts.model import SumModel
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.warning import warn
from sumparts.text.corpus import Corpus
from sumparts.text.tokenizer import Tokenizer

_FEW_TOKENS = 10_000
_USUAL_MIN_COUNT = 3
_LEAST_MIN_COUNT = 2  # a word that was seen once may be private
_FEW_WORDS = 500  # with fewer that reach the usual min_count, the least is used


def no_words(tokenizer: Tokenizer | None = None) -> PhraseVectors:
    wv = PhraseVectors(100)
    wv.tokenizer = tokenizer
    return wv


def only_rows(wv: KeyedVectors, rows: Array) -> KeyedVectors:
    if len(rows) == len(wv):
        return wv
    keys = [wv.index_to_key[row] for row in rows.tolist()]
    attributes = {name: values[rows] for name, values in wv.expandos.items()}
    fill(fewer := PhraseVectors(wv.vector_size), keys, wv.vectors[rows], attributes)
    fewer.tokenizer = getattr(wv, "tokenizer", None)
    return fewer


def checked_words(words: Any) -> KeyedVectors:
    wv = getattr(words, "wv", words)
    if not isinstance(wv, KeyedVectors):
        raise TypeError(
            f"words must be a SumModel or KeyedVectors, not {words!r:.40}. "
            "Load a file first, as with SumModel.load(path)."
        )
    if not len(wv) or (isinstance(words, SumModel) and not words.train_count):
        raise ValueError("words has no trained vectors. Leave it out to train on the documents.")
    # Where a file repeats a word, gensim leaves a row without a key.
    return only_rows(wv, np.flatnonzero([key is not None for key in wv.index_to_key]))


def train_words(
    read: Collection, tokenizer: Tokenizer, settings: Any, trim_rule: Any, resources: Resources
) -> KeyedVectors:
    if read.tokens < _FEW_TOKENS:
        warn(
            f"The documents have only {read.tokens:,} tokens, which is too few to learn what "
            "words mean, so texts are compared mostly by the words that they share. Train on more "
            "text, or pass vectors that were trained elsewhere as words=."
        )
    if (min_count := settings.min_count) is None:
        enough = (read.counts >= _USUAL_MIN_COUNT).sum() >= _FEW_WORDS
        min_count = _USUAL_MIN_COUNT if enough else _LEAST_MIN_COUNT
        if read.counts.max() < min_count and trim_rule is None:
            return no_words(tokenizer)
    if resources.memory_limit:  # the word model has a budget of its own, which can't move these
        resources.budget.grant(Need(resources.budget.limit or 0))
    corpus: Any = Corpus(None, read.token_lists(), tokenizer if read.has_strings else None)
    means = "workers", "progress", "memory_limit", "temp_dir"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they advise on settings that we don't have
        return SumModel(
            corpus,
            window=min(settings.window, MAX_WINDOW),
            min_count=min_count,
            max_final_vocab=settings.max_final_vocab,
            trim_rule=trim_rule,
            seed=settings.seed,
            epochs=0,  # more take eight times as long, and leave the documents no better
            terms=None,
            subwords=False,  # the table blends in spelling itself
            phrases="collocations",
            **{name: getattr(resources, name) for name in means},
        ).wv
