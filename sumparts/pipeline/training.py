"""From a model's statistics to its vectors, within the run's memory and checkpoint."""

import logging
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.learning.fitting import Fit, FittedDecoder, placeholder_vectors
from sumparts.learning.start import PreviousRun
from sumparts.pipeline.memory import run_need
from sumparts.queries.filling import replace_vectors
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.state import Draft, ModelState
from sumparts.storage.checkpoint import open_checkpoint
from sumparts.storage.model_file import check_vectors

logger = logging.getLogger(__name__)

# It is given the name of a callback's event, and the model if that has changed since the last one.
Listener = Callable[[str, Draft | None], None]


def train(
    state: ModelState, wv: PhraseVectors, resources: Resources, listener: Listener | None
) -> Draft:
    """One run of training. It reads the previous vectors from `wv`, and changes neither."""
    before, previous, began = state, _previous_run(state, wv), time.perf_counter()
    budget, run = resources.budget, state.train_count + 1
    with (
        open_checkpoint(resources.checkpoint) as checkpoint,
        resources.pool(run_need(state, wv, bool(listener))) as pool,
        serial_blas(),
    ):
        resumed, epochs = checkpoint.load_training(state) if checkpoint else (None, [])
        for part in state.parts:
            state = part.begin(state, wv, pool)
        budget.check(run_need(state, wv, bool(listener)))  # they may have found more to do
        fit = Fit(state.statistics, state.recipe, previous, run, resumed, pool, budget)
        draft: Draft | None = None

        def tell(event: str, changed: bool = False) -> None:
            nonlocal draft
            if listener:
                draft = _finished(state, fit, epochs) if changed else draft
                listener(event, draft if changed else None)

        tell("on_train_begin", changed=True)
        for record in fit.epochs(len(epochs), lambda: tell("on_epoch_begin")):
            epochs.append({"epoch": len(state.history) + len(epochs) + 1, **record})
            logger.info("%s", epochs[-1])
            if checkpoint:
                checkpoint.save_training(state, fit.trainer.state, epochs)
            tell("on_epoch_end", changed=True)
        if draft:
            fit.close()
        else:
            draft = _finished(state, fit, epochs, is_last=True)
        for part in draft.state.parts:
            part.conclude(draft, before)
    seconds = state.total_train_time + time.perf_counter() - began
    draft.state = replace(draft.state, total_train_time=seconds)
    return draft


def _previous_run(state: ModelState, wv: PhraseVectors) -> PreviousRun | None:
    if state.encoder is None:
        return None
    return PreviousRun(trained_vectors(state, wv).copy(), state.encoder)


def trained_vectors(state: ModelState, wv: PhraseVectors) -> Array:
    """What `wv` now holds for the words that have been trained. It may be `wv`'s own array."""
    keys, size = state.statistics.vocabulary.keys[: state.trained_words], state.recipe.vector_size
    is_in_order = wv.index_to_key[: len(keys)] == keys
    check_vectors(wv, [] if is_in_order else keys, size, "trained further")
    rows = slice(len(keys)) if is_in_order else [wv.key_to_index[key] for key in keys]
    return np.asarray(wv.vectors[rows], np.float32)


def _finished(
    state: ModelState, fit: Fit, epochs: list[dict[str, Any]], is_last: bool = False
) -> Draft:
    """The model that the run has reached. The last one takes over the memory of training."""
    if is_last:
        fit.trainer.finish()
    draft = Draft(state, *fit.result(), fit.pool, fit.budget)
    for part in state.parts:
        part.align(draft, fit.matrix)
    decoder = FittedDecoder(fit)
    if is_last:
        fit.close()
    for part in draft.state.parts:
        part.finish(draft)
    layer = fit.pool.submit(lambda: decoder.layer_for(draft.vectors))
    fingerprints = fit.pool.submit(lambda: fingerprints_of(draft.vectors))
    if epochs:  # the last record is of what the user gets
        recall = fit.validation.recall(draft.vectors)
        epochs = [*epochs[:-1], epochs[-1] | {"validation_recall": recall}]
    draft.state = replace(
        draft.state,
        encoder=replace(draft.encoder, output_layer=layer()),
        vector_fingerprints=fingerprints(),
        trained_words=len(draft.vectors),
        history=[*state.history, *epochs],
        latest_epochs=len(epochs),
        train_count=state.train_count + 1,
    )
    return draft


def publish(
    wv: PhraseVectors,
    state: ModelState,
    vectors: Array,
    keep_vectors: bool = False,
    **attributes: Any,
) -> None:
    """Put the result in the `wv` that the user holds. Keys that they added stay."""
    for part in state.parts:
        part.publish(state, wv)
    statistics, vocabulary = state.statistics, state.statistics.vocabulary
    replace_vectors(wv, vocabulary.keys, vectors, vocabulary.counts, keep_vectors)
    wv.__dict__.update(attributes)
    wv.collection, wv.tokenizer = statistics.phrases, statistics.tokenizer
    wv.forget_caches()


def publish_vocabulary(wv: PhraseVectors, state: ModelState) -> ModelState:
    """As in gensim, new words are in `wv` before they are trained.

    A model that answers queries gives them zeros, so that they are nobody's neighbours.
    """
    recipe, keys, old = state.recipe, state.statistics.vocabulary.keys, state.vector_fingerprints
    check_vectors(wv, [], size := recipe.vector_size, "trained")
    if state.encoder:
        vectors = np.zeros((len(keys), size), np.float32)
    else:
        vectors = placeholder_vectors(len(keys), size, recipe.ranking.length, recipe.seed)
    fingerprints = fingerprints_of(vectors)
    known = np.flatnonzero([key in wv.key_to_index for key in keys[: len(old)]])
    fingerprints[known] = old[known]
    state = replace(state, vector_fingerprints=fingerprints)
    publish(wv, state, vectors, keep_vectors=True)
    return state


def vectors_to_start_afresh(wv: PhraseVectors, state: ModelState) -> PhraseVectors:
    if not len(state.statistics.vocabulary):
        return wv
    fresh = PhraseVectors(wv.vector_size)
    fresh.unknown_words = wv.unknown_words
    for part in state.parts:
        part.carry_over(state, wv, fresh)
    return fresh
