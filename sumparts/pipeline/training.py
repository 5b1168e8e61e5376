"""From a model's statistics to its vectors, within the run's memory and checkpoint."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.items import capability as items
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.learning.fitting import Fit, FittedDecoder, placeholder_vectors
from sumparts.learning.start import PreviousRun
from sumparts.pipeline.memory import Extras, run_need
from sumparts.pretrained.alignment import align
from sumparts.pretrained.given import PretrainedPlan, marking_placeholders, respell_given_keys
from sumparts.queries.filling import replace_vectors
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.spelling.capability import SpellingStep, ngram_settings
from sumparts.spelling.model import Spelling
from sumparts.state import ModelState
from sumparts.storage.checkpoint import open_checkpoint
from sumparts.storage.model_file import check_vectors
from sumparts.terms.capability import encode_terms

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """A model as it stands after some training, with a vector for each word of its vocabulary."""

    state: ModelState
    vectors: Array
    spelling: Spelling | None = None


# It is given the name of a callback's event, and the model if that has changed since the last one.
Listener = Callable[[str, Trained | None], None]


def train(
    state: ModelState, wv: PhraseVectors, resources: Resources, listener: Listener | None
) -> Trained:
    """One run of training. It reads the previous vectors from `wv`, and changes neither."""
    statistics, recipe, run = state.statistics, state.recipe, state.train_count + 1
    previous, start, began = (
        _previous_run(state, wv),
        PretrainedPlan.of(state, wv),
        time.perf_counter(),
    )
    need = run_need(state, Extras(listener is not None, start.pretrained is not None))
    with (
        open_checkpoint(resources.checkpoint) as checkpoint,
        resources.pool(need) as pool,
        serial_blas(),
    ):
        resumed, epochs = checkpoint.load_training(state) if checkpoint else (None, [])
        spelling = SpellingStep(state, pool, resources.budget)
        fit = Fit(statistics, recipe, previous, run, resumed, pool, resources.budget)
        result: Trained | None = None

        def tell(event: str, changed: bool = False) -> None:
            nonlocal result
            if listener:
                result = _result(state, start, fit, spelling, epochs) if changed else result
                listener(event, result if changed else None)

        tell("on_train_begin", changed=True)
        for record in fit.epochs(len(epochs), lambda: tell("on_epoch_begin")):
            epochs.append({"epoch": len(state.history) + len(epochs) + 1, **record})
            logger.info("%s", epochs[-1])
            if checkpoint:
                checkpoint.save_training(state, fit.trainer.state, epochs)
            tell("on_epoch_end", changed=True)
        result = result or _result(state, start, fit, spelling, epochs, is_last=True)
        if recipe.counting.data == "items":
            del fit  # its memory is needed
            old, budget = state.recommender, resources.budget
            fitted = items.with_recommender(result.state, old, result.vectors, pool, budget)
            result = replace(result, state=fitted)
    seconds = state.total_train_time + time.perf_counter() - began
    return replace(result, state=replace(result.state, total_train_time=seconds))


def _previous_run(state: ModelState, wv: PhraseVectors) -> PreviousRun | None:
    if state.encoder is None:
        return None
    keys = state.statistics.vocabulary.keys[: state.trained_words]
    check_vectors(wv, keys, state.recipe.vector_size, "trained further")
    vectors = np.asarray(wv.vectors[[wv.key_to_index[key] for key in keys]], np.float32)
    return PreviousRun(vectors, state.encoder)


def _result(
    state: ModelState,
    start: PretrainedPlan,
    fit: Fit,
    spelling_step: SpellingStep,
    epochs: list[dict[str, Any]],
    is_last: bool = False,
) -> Trained:
    """The model that the run has reached. The last one takes over the memory of training."""
    if is_last:
        fit.trainer.finish()
    vectors, encoder = fit.result()
    if start.pretrained:
        counts = state.statistics.vocabulary.counts
        vectors, encoder = align(
            vectors, encoder, fit.matrix, counts, start.pretrained, start.length
        )
    decoder = FittedDecoder(fit)
    if is_last:
        fit.close()
    spelling = spelling_step.blend(vectors)
    start.mix_into(vectors)
    layer = fit.pool.submit(lambda: decoder.layer_for(vectors))
    marks = fit.pool.submit(lambda: fingerprints_of(vectors))
    terms = encode_terms(state.statistics, encoder, vectors, fit.pool, fit.budget)
    if epochs:  # the last record is of what the user gets
        recall = fit.validation.recall(vectors)
        epochs = [*epochs[:-1], epochs[-1] | {"validation_recall": recall}]
    state = replace(
        state,
        encoder=replace(encoder, output_layer=layer()),
        pretrained=start.pretrained,
        vector_fingerprints=marks(),
        terms=terms,
        recommender=None,
        trained_words=len(vectors),
        history=[*state.history, *epochs],
        latest_epochs=len(epochs),
        train_count=state.train_count + 1,
    )
    if state.recipe.spelling.subwords == "auto":
        state = state.deciding(subwords=spelling is not None)
    return Trained(state, vectors, spelling)


def publish(wv: PhraseVectors, trained: Trained, keep_vectors: bool = False) -> None:
    """Put the result in the `wv` that the user holds. Keys that they added stay."""
    respell_given_keys(wv, trained.state)
    statistics = trained.state.statistics
    vocabulary = statistics.vocabulary
    replace_vectors(wv, vocabulary.keys, trained.vectors, vocabulary.counts, keep_vectors)
    wv.collection, wv.tokenizer = statistics.phrases, statistics.tokenizer
    wv.whole_keys = trained.state.recipe.counting.data == "items"
    wv.spelling, wv.ngram_settings = trained.spelling, ngram_settings(trained.state)
    wv.forget_caches()


def publish_vocabulary(wv: PhraseVectors, state: ModelState) -> ModelState:
    """As in gensim, new words are in `wv` before they are trained.

    A model that answers queries gives them zeros, so that they are nobody's neighbours.
    """
    recipe, words = state.recipe, len(state.statistics.vocabulary)
    if state.encoder:
        vectors = np.zeros((words, recipe.vector_size), np.float32)
    else:
        vectors = placeholder_vectors(words, recipe.vector_size, recipe.ranking.length, recipe.seed)
    state = marking_placeholders(state, wv, vectors)
    publish(wv, Trained(state, vectors, wv.spelling), keep_vectors=True)
    return state
