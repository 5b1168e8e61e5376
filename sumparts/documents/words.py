"""`wv`: word vectors that the user gave, or that are trained on the documents."""

import os
import warnings
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.utils import keep_vocab_item

from sumparts.arrays import Array, Key, most_first
from sumparts.documents.collection import Collection
from sumparts.documents.static import StaticModel
from sumparts.limits import MAX_WINDOW
from sumparts.model import SumModel
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.warning import warn
from sumparts.storage import packing
from sumparts.storage.vector_files import vectors_at
from sumparts.text.corpus import Corpus
from sumparts.text.keys import keys_of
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
    wv = vectors_at(words) if isinstance(words, str | os.PathLike) else getattr(words, "wv", words)
    if not isinstance(wv, KeyedVectors):
        raise TypeError(f"words must be a model, KeyedVectors or a path, not {words!r:.40}.")
    if not len(wv) or (isinstance(words, SumModel) and not words.train_count):
        raise ValueError("words has no trained vectors. Leave it out to train on the documents.")
    # Where a file repeats a word, gensim leaves a row without a key.
    return only_rows(wv, np.flatnonzero([key is not None for key in wv.index_to_key]))


def _min_count(read: Collection, settings: Any) -> int:
    if settings.min_count is not None:
        return settings.min_count
    enough = (read.counts >= _USUAL_MIN_COUNT).sum() >= _FEW_WORDS
    return _USUAL_MIN_COUNT if enough else _LEAST_MIN_COUNT


def common_words(read: Collection, settings: Any, trim_rule: Any) -> list[Key]:
    """The documents' words that a `wv` of their own would have."""
    order, least = most_first(read.counts), _min_count(read, settings)
    counted = zip(keys_of(read.words.take(order)), read.counts[order].tolist(), strict=True)
    common = [word for word, count in counted if keep_vocab_item(word, count, least, trim_rule)]
    return common[: settings.max_final_vocab]


def static_words(
    static: StaticModel, read: Collection, tokenizer: Tokenizer, settings: Any, trim_rule: Any
) -> KeyedVectors:
    """Its own whole words, and then the documents' words that aren't rare."""
    common = common_words(read, settings, trim_rule)
    known = [word.lower() if tokenizer.lowercase else word for word in static.whole_words]
    keys = list(dict.fromkeys([*known, *common]))[: settings.max_final_vocab]
    fill(wv := PhraseVectors(static.table.shape[1]), keys, static.vectors(keys), {})
    packing.WORDS.round(wv.vectors)
    wv.tokenizer = tokenizer
    return wv


def train_words(
    read: Collection, tokenizer: Tokenizer, settings: Any, trim_rule: Any, resources: Resources
) -> KeyedVectors:
    if read.tokens < _FEW_TOKENS:
        warn(
            f"The documents have only {read.tokens:,} tokens, which is too few to learn what "
            "words mean, so texts are compared mostly by the words that they share. Train on more "
            "text, or pass vectors that were trained elsewhere as words=."
        )
    min_count = _min_count(read, settings)
    if settings.min_count is None and read.counts.max() < min_count and trim_rule is None:
        return no_words(tokenizer)
    if resources.memory_limit:  # the word model has a budget of its own, which can't move these
        resources.budget.grant(Need(resources.budget.limit or 0))
    corpus: Any = Corpus(None, read.token_lists(), tokenizer if read.has_strings else None)
    means = "workers", "progress", "memory_limit", "temp_dir"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # they advise on settings that we don't have
        wv = SumModel(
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
    packing.WORDS.round(wv.vectors)
    return wv
