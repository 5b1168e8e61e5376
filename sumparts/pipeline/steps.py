"""The steps in order, within the run's memory and checkpoint: text to statistics to vectors."""

import json
import logging
import os
import warnings
import zlib
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.counters import ClusterCounter, LocalCounter
from sumparts.counts.statistics import add_text, contexts_for
from sumparts.learning import fitting
from sumparts.learning.start import PreviousRun
from sumparts.phrases.collection import PhraseList
from sumparts.queries.filling import replace_vectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget
from sumparts.runtime.cluster import Cluster
from sumparts.runtime.pool import Pool
from sumparts.runtime.resources import Resources
from sumparts.storage.checkpoint import Checkpoint, Identity
from sumparts.storage.model_file import ModelState
from sumparts.text.corpus import Corpus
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


def count(
    model: ModelState, corpus: Corpus, trim_rule: TrimRule | None, resources: Resources
) -> ModelState:
    """The model with `corpus` counted too, unless it has been already."""
    old, recipe, budget = model.statistics, model.recipe, resources.budget

    def grown(text: EncodedCorpus) -> Vocabulary:
        """The new vocabulary. If it can't be trained within the memory, say so before counting."""
        if not text.tokens:
            raise EmptyCorpusError(f"the corpus is empty: {corpus.name} has no words")
        distinct = len(text.words) + len(old.vocabulary) + len(old.vocabulary.rare_words)
        budget.reserve(distinct * _BYTES_PER_DISTINCT_TOKEN + BYTES_PER_WORKER)
        vocabulary = old.vocabulary.grown(text, recipe.min_count, recipe.max_final_vocab, trim_rule)
        words = len(vocabulary)
        working = fitting.working_bytes(recipe, words, contexts_for(old, vocabulary, recipe))
        working += words * _STATISTICS_BYTES_PER_WORD + BYTES_PER_WORKER + _BYTES_LEFT_BEHIND
        budget.require(working, f"for {words:,} words of {recipe.vector_size} dimensions")
        return vocabulary

    least = fitting.working_bytes(recipe, 1, 1)
    if budget.limit and budget.room() < least + _TIGHT_BYTES and _is_quick_to_read(corpus):
        grown(
            read_text(corpus, Pool(), MemoryBudget(), keep_ids=False)
        )  # to refuse with the true need
    with resources.pool(least, "for even the smallest vocabulary") as pool:
        counter: LocalCounter | ClusterCounter
        if resources.executor is None:
            counter = LocalCounter(corpus, pool, budget)
        else:
            counter = ClusterCounter(corpus, Cluster(resources.executor), pool, budget)
        text = counter.text
        model = replace(model, corpus_count=text.sentences, corpus_total_words=text.tokens)
        if text.fingerprint in old.fingerprints:
            logger.info("this corpus is counted already")
            return model
        vocabulary = grown(text)
        if model.phrase_source is None:
            message = "a phrases function isn't saved with a model, so this text adds no phrases"
            warnings.warn(message, stacklevel=4)

        checkpoint = resources.checkpoint and Checkpoint(resources.checkpoint)
        fingerprints = (*old.fingerprints, text.fingerprint)
        identity = _identity(model, fingerprints, vocabulary) if checkpoint else {}
        new = checkpoint.load_counts(len(fingerprints), identity) if checkpoint else None
        if new is None:
            sources = model.phrase_source, model.holdout
            new = add_text(old, counter, vocabulary, recipe, *sources, bool(corpus.tokenizer))
            if checkpoint:
                checkpoint.save_counts(new, identity)
    return replace(model, statistics=new)


def _is_quick_to_read(corpus: Corpus) -> bool:
    if corpus.files is None:
        return isinstance(corpus.sentences, list | tuple)
    regular = all(os.path.isfile(file.path) for file in corpus.files)
    return regular and sum(file.text_bytes for file in corpus.files) < _QUICKLY_READ_BYTES


def _identity(model: ModelState, fingerprints: tuple[int, ...], vocabulary: Vocabulary) -> Identity:
    def describe(source: Any) -> str | None:
        if isinstance(source, PhraseList):
            return f"the list {zlib.crc32(json.dumps(vars(source)).encode()):08x}"
        if callable(source):
            return f"the function {getattr(source, '__name__', type(source).__name__)}"
        return source

    settings = asdict(model.recipe)
    return {
        "the corpus": " + ".join(f"{fingerprint:016x}" for fingerprint in fingerprints),
        "recipe": settings.pop("name"),
        **settings,
        "phrases": describe(model.phrase_source),
        "holdout_phrases": describe(model.holdout),
        "the vocabulary": f"{len(vocabulary)} words {zlib.crc32(vocabulary.words.values.data):08x}",
    }


def publish_vocabulary(model: ModelState) -> None:
    """As in gensim, new words are in `wv` before they are trained, with random vectors."""
    recipe, words = model.recipe, len(model.statistics.vocabulary)
    vectors = fitting.placeholder_vectors(words, recipe.vector_size, recipe.length, recipe.seed)
    _publish(model, vectors, keep_vectors=True)


def _publish(model: ModelState, vectors: Array, keep_vectors: bool = False) -> None:
    statistics, wv = model.statistics, model.wv
    replace_vectors(
        wv, statistics.vocabulary.keys, vectors, statistics.vocabulary.counts, keep_vectors
    )
    wv.collection, wv.tokenizer = statistics.phrases, statistics.tokenizer
    wv.forget_caches()


def train(model: ModelState, resources: Resources, notify: Callable[[str], None] | None) -> None:
    """Train `model` in place. Whenever `notify` names a callback's event, `wv` is up to date."""
    statistics, recipe, run = model.statistics, model.recipe, model.train_count + 1
    vocabulary, previous = statistics.vocabulary, None
    if model.encoder:
        rows = [model.wv.key_to_index[key] for key in vocabulary.keys[: model.trained_words]]
        previous = PreviousRun(np.asarray(model.wv.vectors[rows], np.float32), model.encoder.matrix)
    checkpoint = resources.checkpoint and Checkpoint(resources.checkpoint)
    state, epochs, identity = None, list[dict[str, Any]](), {}
    if checkpoint:
        identity = _identity(model, statistics.fingerprints, vocabulary)
        state, epochs = checkpoint.load_training(
            run, identity, recipe, len(vocabulary), statistics.contexts
        )

    def publish() -> None:
        vectors, model.encoder = fit.result()
        model.trained_words = len(vocabulary)
        _publish(model, vectors)

    def tell(event: str, changed: bool = False) -> None:
        if notify:
            if changed:
                publish()
            notify(event)

    working = fitting.working_bytes(recipe, len(vocabulary), statistics.contexts)
    working += statistics.phrases.ids.nbytes  # training takes a copy
    purpose = f"for {len(vocabulary):,} words and {len(statistics.phrases):,} phrases"
    with resources.pool(working, purpose) as pool, serial_blas():
        fit = fitting.Fit(statistics, recipe, previous, run, state, pool, resources.budget)
        model.history = [*model.history, *epochs]
        tell("on_train_begin", changed=True)
        for record in fit.epochs(len(epochs), lambda: tell("on_epoch_begin")):
            epochs.append({"epoch": len(model.history) + 1, **record})
            model.history.append(epochs[-1])
            logger.info("%s", epochs[-1])
            if checkpoint:
                checkpoint.save_training(run, identity, fit.trainer.state, epochs)
            tell("on_epoch_end", changed=True)
        if not notify:
            publish()
    model.train_count = run
    tell("on_train_end")
