"""Noticing that a corpus is of items, and finding what in it is to be counted."""

import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from sumparts.arrays import Array, PathLike
from sumparts.files.container import Container
from sumparts.items.baskets import as_baskets
from sumparts.items.counted_events import Comparison, CountedEvents
from sumparts.items.counting import EventCounter, WeightedText
from sumparts.items.edges import Edges
from sumparts.items.events import Events
from sumparts.items.graphs import EdgeCounter
from sumparts.items.ids import looks_like_ids, with_one_spelling
from sumparts.items.sessions import Sessions
from sumparts.items.update_checks import check_is_not_counted, check_is_of_items, counted_first
from sumparts.items.weights import strengths_of, typical_weight
from sumparts.limits import MAX_BASKET
from sumparts.recipes import CountingSettings, Recipe, for_items, settings_for_items
from sumparts.runtime.warning import warn
from sumparts.state import ModelState, Reading
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, read_text

logger = logging.getLogger(__name__)

_MANY_ITEMS = 250_000  # with more, half the steps save minutes and cost little


def warn_if_window_is_ignored(recipe: Recipe) -> None:
    window = recipe.counting.window
    if not recipe.counting.ordered and window < MAX_BASKET and window != CountingSettings.window:
        warn(
            f"window={window} is ignored, because with ordered=False every item of a basket is "
            "every other's context. Leave one of the two out."
        )


@dataclass(frozen=True, eq=False)
class Known:
    """What a model knows of its earlier events, by which it reads the next ones."""

    counted: CountedEvents = field(default_factory=CountedEvents)
    typical_weight: float | None = None  # of the first table that had weights
    is_graph: bool = False


def arrange(reading: Reading, known: Known) -> Known:
    """Leave the counter with what is to be counted. Returns what is known after it."""
    state, counter, corpus = reading.state, reading.counter, reading.corpus.sentences
    finds_phrases = state.phrase_source in ("chunks", "collocations")
    if not state.recipe.counting.ordered and (finds_phrases or callable(state.phrase_source)):
        raise ValueError(
            "Phrases can't be found in baskets, which have no order. Leave phrases out, or give "
            "them as a list."
        )
    if isinstance(corpus, Edges) or known.is_graph:
        return _keep_edges(reading, known)
    if isinstance(corpus, Sessions) and reading.new_text is not False:
        return _keep_new_events(reading, corpus.events, known)
    counter.read_here(lambda text: _arranged(text, None, reading))
    if reading.new_text is None and state.statistics.tokens:
        check_is_of_items(counter.text, reading.corpus.tokenizer is not None, state.statistics)
        if not state.statistics.counted.has_corpus(counter.text, state.statistics.vocabulary.salt):
            check_is_not_counted(counter, state.statistics)
    return known


def decided(
    state: ModelState,
    corpus: Corpus,
    text: EncodedCorpus,
    checkpoint: PathLike | None,
    has_attributes: bool,
) -> ModelState:
    """The one rule for whether a model's first corpus is of items."""
    recipe = state.recipe.undecided()
    wants_phrases = state.phrase_source != "auto" or state.holdout is not None
    wants_phrases |= recipe.counting.phrase_min_count is not None
    may_be_ids = recipe.counting.data == "auto" and corpus.tokenizer is None and not wants_phrases
    if isinstance(corpus.sentences, Sessions | Edges):
        recipe = for_items(recipe, f"the corpus is {type(corpus.sentences).__name__}")
    elif has_attributes:
        recipe = for_items(recipe, "attributes were given")
    elif may_be_ids and looks_like_ids(text):
        recipe = for_items(recipe, "the tokens look like ids")
    if checkpoint and (path := Path(checkpoint, "counts-1")).is_file():
        began = Container.open(path).header.get("identity", {})
        if began.get("recipe") == "tuned" and "items_because" not in began:
            recipe = _as_an_older_release_decided(recipe, began)
    if recipe.name == "items" and len(text.words) > _MANY_ITEMS:
        recipe = recipe.changed(steps_per_epoch=1)
        state = state.deciding(steps_per_epoch=1)
    state = replace(state, recipe=recipe)
    if not recipe.items_because:
        return state
    logger.info("This is trained as with recipe='items', because %s.", recipe.items_because)
    return state.deciding(items=recipe.items_because, **settings_for_items(recipe))


def _as_an_older_release_decided(recipe: Recipe, began: dict[str, Any]) -> Recipe:
    if began.get("data") != "items":
        return recipe.undecided()
    decided = {name: began[name] for name in settings_for_items(recipe)}
    return recipe.changed(name="tuned", **decided)


def _arranged(text: EncodedCorpus, strengths: Array | None, reading: Reading) -> EncodedCorpus:
    text, counter = (
        with_one_spelling(text, reading.state.statistics.vocabulary.words),
        reading.counter,
    )
    ordered = reading.state.recipe.counting.ordered
    if strengths is not None and (strengths != 1).any():
        return WeightedText.of(text, strengths, ordered, counter)
    return text if ordered else as_baskets(text, counter.pool, counter.budget)


def _keep_edges(reading: Reading, known: Known) -> Known:
    edges, old = reading.corpus.sentences, reading.state.statistics
    if not isinstance(edges, Edges):
        raise TypeError("This model is of a graph, so it can be updated only with Edges (--edges).")
    if old.tokens and not known.is_graph:
        raise TypeError("This model was not trained on Edges. Train a new model for the graph.")
    if not reading.state.recipe.counting.ordered:
        raise ValueError("ordered=False is for baskets. With Edges, say directed=False.")
    typical = known.typical_weight or typical_weight(edges.links.data)
    reading.counter = EdgeCounter(edges, typical, old, reading.counter)
    reading.is_new = reading.new_text is not False
    return replace(known, typical_weight=typical, is_graph=True)


def _keep_new_events(reading: Reading, events: Events, known: Known) -> Known:
    old, counter, new_text = reading.state.statistics, reading.counter, reading.new_text
    table = Comparison(events, known.counted)
    is_old, knows_all = table.is_old, table.counted.sizes.sum() >= old.tokens
    first = None
    if not new_text and is_old.sum() < old.tokens and events.weights is None:
        first = None if known.typical_weight else counted_first(events, old, known.counted.period)
    if first is not None:  # they were counted as lists, or under other names
        is_old, table = first, Comparison(events, CountedEvents())
    elif not new_text:
        table.check()
    typical = known.typical_weight
    if events.weights is not None:
        typical = typical or typical_weight(events.weights)

    def arranged(text: EncodedCorpus, some: Events) -> EncodedCorpus:
        strengths = None if some.weights is None else strengths_of(some.weights, typical or 1)
        return _arranged(text, strengths, reading)

    def read(wanted: Array) -> EncodedCorpus:
        some = events.only(wanted)
        return arranged(read_text(Corpus.of(some.sequences()), counter.pool, counter.budget), some)

    if new_text or not is_old.any() or is_old.all():
        counter.read_here(lambda text: arranged(text, events))
        reading.counter = EventCounter(counter.text, None, counter.pool, counter.budget)
        reading.is_new = new_text or (False if is_old.all() else bool(knows_all) or None)
    else:
        logger.info("%d of the table's %d events are new.", (~is_old).sum(), len(events))
        has_grown = np.isin(events.users, events.users[~is_old])
        now, before = read(has_grown), read(has_grown & is_old)
        reading.counter = EventCounter(now, before, counter.pool, counter.budget)
        reading.is_new = True
    period = known.counted.period
    is_later = events.times is not None and period and events.times.min() >= period[1]
    if old.tokens and not (new_text or is_later) and 2 * is_old.sum() < old.tokens:
        check_is_not_counted(reading.counter, old)
    return replace(known, counted=table.counted_after(), typical_weight=typical)
