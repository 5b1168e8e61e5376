"""Noticing that a corpus is of items, and finding what in it is to be counted."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sumparts.arrays import Array, PathLike
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.statistics import Statistics
from sumparts.files.container import Container
from sumparts.items.baskets import as_baskets
from sumparts.items.counted_events import Comparison, CountedEvents
from sumparts.items.events import Events
from sumparts.items.growth import GrowthCounter
from sumparts.items.ids import looks_like_ids, with_one_spelling
from sumparts.items.sessions import Sessions
from sumparts.limits import MAX_BASKET
from sumparts.recipes import CountingSettings, Recipe, for_items, settings_for_items
from sumparts.runtime.warning import warn
from sumparts.state import ModelState, Reading
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, read_text
from sumparts.text.keys import find_id

logger = logging.getLogger(__name__)


def warn_if_window_is_ignored(recipe: Recipe) -> None:
    window = recipe.counting.window
    if not recipe.counting.ordered and window < MAX_BASKET and window != CountingSettings.window:
        warn(
            f"window={window} is ignored, because with ordered=False every item of a basket is "
            "every other's context. Leave one of the two out."
        )


def arrange(reading: Reading, counted: CountedEvents) -> CountedEvents:
    """Leave the counter with what is to be counted. Returns the events that are known after it."""
    state, counter, sentences = reading.state, reading.counter, reading.corpus.sentences
    finds_phrases = state.phrase_source in ("chunks", "collocations")
    if not state.recipe.counting.ordered and (finds_phrases or callable(state.phrase_source)):
        raise ValueError(
            "Phrases can't be found in baskets, which have no order. Leave phrases out, or give "
            "them as a list."
        )
    if isinstance(sentences, Sessions) and reading.new_text is not False:
        return _keep_new_events(reading, sentences.events, counted)
    counter.read_here(lambda text: _arranged(text, state, counter))
    return counted


def decided(
    state: ModelState, corpus: Corpus, text: EncodedCorpus, checkpoint: PathLike | None
) -> ModelState:
    """The one rule for whether a model's first corpus is of items."""
    recipe = state.recipe.undecided()
    wants_phrases = state.phrase_source != "auto" or state.holdout is not None
    wants_phrases |= recipe.counting.phrase_min_count is not None
    may_be_ids = recipe.counting.data == "auto" and corpus.tokenizer is None and not wants_phrases
    if isinstance(corpus.sentences, Sessions):
        recipe = for_items(recipe, "the corpus is Sessions")
    elif may_be_ids and looks_like_ids(text):
        recipe = for_items(recipe, "the tokens look like ids")
    if checkpoint and (path := Path(checkpoint, "counts-1")).is_file():
        began = Container.open(path).header.get("identity", {})
        if began.get("recipe") == "tuned" and "items_because" not in began:
            recipe = _as_an_older_release_decided(recipe, began)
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


def _arranged(text: EncodedCorpus, state: ModelState, counter: CorpusCounter) -> EncodedCorpus:
    text = with_one_spelling(text, state.statistics.vocabulary.words)
    return text if state.recipe.counting.ordered else as_baskets(text, counter.pool, counter.budget)


def _keep_new_events(reading: Reading, events: Events, counted: CountedEvents) -> CountedEvents:
    state, counter, new_text = reading.state, reading.counter, reading.new_text
    table = Comparison(events, counted)
    if not new_text:
        table.check()
    is_old, knows_all = table.is_old, table.counted.sizes.sum() >= state.statistics.tokens
    if not len(table.counted.users) and state.statistics.tokens:
        is_old = _counted_before_users_were_known(events, state.statistics)
    if new_text or not is_old.any() or is_old.all():
        counter.read_here(lambda text: _arranged(text, state, counter))
        reading.is_new = new_text or (False if is_old.all() else bool(knows_all) or None)
        return table.counted_after()

    def read(wanted: Array) -> EncodedCorpus:
        text = read_text(Corpus.of(events.only(wanted).sequences()), counter.pool, counter.budget)
        return _arranged(text, state, counter)

    logger.info("%d of the table's %d events are new.", (~is_old).sum(), len(events))
    has_grown = np.isin(events.users, events.users[~is_old])
    now, before = read(has_grown), read(has_grown & is_old)
    reading.counter, reading.is_new = GrowthCounter(now, before, counter.pool, counter.budget), True
    return table.counted_after()


def _counted_before_users_were_known(events: Events, statistics: Statistics) -> Array:
    """For a model that has only seen lists, or is from an older file: the table's first events,
    if they hold each of the model's items exactly as often as it has counted it."""
    vocabulary, is_old = statistics.vocabulary, np.zeros(len(events), bool)
    rows: dict[Any, int] = {key: row for row, key in enumerate(vocabulary.keys)}
    item_rows = np.array([rows.get(find_id(key, rows), len(rows)) for key in events.item_keys])
    by_time = () if events.times is None else (np.lexsort((events.rows, events.times)),)
    for order in (*by_time, np.argsort(events.rows)):
        first = order[: statistics.tokens]
        counts = np.bincount(item_rows[events.items[first]], minlength=len(rows) + 1)
        if np.array_equal(counts[:-1], vocabulary.counts):
            is_old[first] = True
            break
    return is_old
