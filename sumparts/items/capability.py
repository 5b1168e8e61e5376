"""What a run does differently for items: it notices them, and it fits a recommender."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from sumparts.arrays import Array, PathLike, offsets_of
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.statistics import Statistics
from sumparts.files.container import Container
from sumparts.items.baskets import as_baskets
from sumparts.items.calibration import FEWEST_EVENTS, calibrated
from sumparts.items.counted_events import Comparison
from sumparts.items.events import Events
from sumparts.items.growth import GrowthCounter
from sumparts.items.held_out import HeldOutCounts, HeldOutEvents
from sumparts.items.ids import looks_like_ids, with_one_spelling
from sumparts.items.recommender import Recommender, Scorer, default_weights
from sumparts.items.sessions import Sessions
from sumparts.items.top_cooccurrences import TopCooccurrences, cooccurrences_per_item
from sumparts.learning.fitting import Fit
from sumparts.limits import MAX_BASKET
from sumparts.recipes import CountingSettings, Recipe, for_items, settings_for_items
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.state import ModelState
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, read_text
from sumparts.text.keys import find_id

logger = logging.getLogger(__name__)

_MOST_HELD_OUT = 0.05  # of all events
_FEW_EVENTS_PER_ITEM = 30
_RECALLED_ITEMS, _MOST_LOOKUPS = 40, 1e7
_BYTES_PER_COMPANION = 2 * 3 * 8  # two tables, each joined from parts and then copied


def warn_if_window_is_ignored(recipe: Recipe) -> None:
    window = recipe.counting.window
    if not recipe.counting.ordered and window < MAX_BASKET and window != CountingSettings.window:
        warn(
            f"window={window} is ignored, because with ordered=False every item of a basket is "
            "every other's context. Leave one of the two out."
        )


def prepared(
    state: ModelState,
    corpus: Corpus,
    counter: CorpusCounter,
    new_text: bool | None,
    checkpoint: PathLike | None,
) -> tuple[ModelState, CorpusCounter, bool | None]:
    """The state with the recipe that suits the corpus, a counter of what is to be counted, and
    whether there is any. That is None unless the corpus is a table, whose events tell."""
    if not state.statistics.tokens:
        state = decided(state, corpus, counter.text, checkpoint)
    if state.recipe.counting.data != "items":
        return state, counter, None
    finds_phrases = state.phrase_source in ("chunks", "collocations")
    if not state.recipe.counting.ordered and (finds_phrases or callable(state.phrase_source)):
        raise ValueError(
            "Phrases can't be found in baskets, which have no order. Leave phrases out, or give "
            "them as a list."
        )
    if isinstance(corpus.sentences, Sessions) and new_text is not False:
        return _with_new_events(state, corpus.sentences.events, counter, new_text)
    counter.read_here(lambda text: _arranged(text, state, counter))
    return state, counter, None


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


def _with_new_events(
    state: ModelState, events: Events, counter: CorpusCounter, new_text: bool | None
) -> tuple[ModelState, CorpusCounter, bool | None]:
    table = Comparison(events, state.items.counted)
    if not new_text:
        table.check()
    is_old, knows_all = table.is_old, table.counted.sizes.sum() >= state.statistics.tokens
    if not len(table.counted.users) and state.statistics.tokens:
        is_old = _counted_before_users_were_known(events, state.statistics)
    state = replace(state, items=replace(state.items, counted=table.counted_after()))
    if new_text or not is_old.any() or is_old.all():
        counter.read_here(lambda text: _arranged(text, state, counter))
        return state, counter, new_text or (False if is_old.all() else bool(knows_all) or None)

    def read(wanted: Array) -> EncodedCorpus:
        text = read_text(Corpus.of(events.only(wanted).sequences()), counter.pool, counter.budget)
        return _arranged(text, state, counter)

    logger.info("%d of the table's %d events are new.", (~is_old).sum(), len(events))
    has_grown = np.isin(events.users, events.users[~is_old])
    now, before = read(has_grown), read(has_grown & is_old)
    return state, GrowthCounter(now, before, counter.pool, counter.budget), True


def _counted_before_users_were_known(events: Events, statistics: Statistics) -> Array:
    """For a model that has only seen lists, or is from an older file: the table's first events,
    if they hold each of the model's items exactly as often as it has counted it."""
    vocabulary, is_old = statistics.vocabulary, np.zeros(len(events), bool)
    rows = {key: row for row, key in enumerate(vocabulary.keys)}
    item_rows = np.array([rows.get(find_id(key, rows), len(rows)) for key in events.item_keys])
    by_time = () if events.times is None else (np.lexsort((events.rows, events.times)),)
    for order in (*by_time, np.argsort(events.rows)):
        first = order[: statistics.tokens]
        counts = np.bincount(item_rows[events.items[first]], minlength=len(rows) + 1)
        if np.array_equal(counts[:-1], vocabulary.counts):
            is_old[first] = True
            break
    return is_old


def with_endings(state: ModelState, text: EncodedCorpus, was_counted: bool) -> ModelState:
    """With a sample of the text's sequences, on which training will tune the recommender."""
    endings = state.items.endings
    is_wanted = was_counted or not (len(endings.ids) or state.recommender)
    if state.recipe.counting.data != "items" or not is_wanted:
        return state
    endings = endings.plus(text, state.statistics.vocabulary.words)
    return replace(state, items=replace(state.items, endings=endings))


def untuned_recommender(statistics: Statistics, pool: Pool) -> Recommender:
    blocks, window, counts = (
        statistics.count_blocks,
        statistics.window,
        statistics.vocabulary.counts,
    )
    assert blocks is not None and window is not None
    cooccurrences = TopCooccurrences.of(
        blocks, window, counts, cooccurrences_per_item(len(counts)), pool
    )
    return Recommender(cooccurrences, counts, default_weights(cooccurrences), 0)


def with_recommender(
    state: ModelState, old: Recommender | None, vectors: Array, pool: Pool, budget: MemoryBudget
) -> ModelState:
    """The trained state, with a recommender in place of the `old`, and without the endings."""
    fitted = _fitted_recommender(state, old, vectors, pool, budget)
    return replace(state, recommender=fitted, items=replace(state.items, endings=HeldOutEvents()))


def _fitted_recommender(
    state: ModelState, old: Recommender | None, vectors: Array, pool: Pool, budget: MemoryBudget
) -> Recommender:
    """Its weights are chosen on some sequences' last events, as if those were still to come."""
    statistics, counts = state.statistics, state.statistics.vocabulary.counts
    assert statistics.window is not None and statistics.count_blocks is not None
    entries = sum(block.entries for block in statistics.count_blocks)
    entries = min(entries, len(counts) * cooccurrences_per_item(len(counts)))
    budget.grant(Need(entries * _BYTES_PER_COMPANION, BYTES_PER_WORKER), pool.workers)
    recommender = untuned_recommender(statistics, pool)
    # Long histories of items with many cooccurrences are slow to score, so fewer of them are used.
    lengths = state.items.endings.ids.lengths.clip(max=_RECALLED_ITEMS)
    lookups = np.cumsum(lengths * (recommender.cooccurrences.near.nnz / len(counts)))
    most = min(_MOST_HELD_OUT * counts.sum(), lookups.searchsorted(_MOST_LOOKUPS))
    endings = state.items.endings.first(int(most))
    kept = recommender
    if old:  # its weights stay, unless an update brings nearly as much evidence as they had
        kept = replace(recommender, weights=old.weights, held_out_events=old.held_out_events)
    if len(endings.ids) < (fewest := max(FEWEST_EVENTS, kept.held_out_events // 2)):
        return kept

    held_out = HeldOutCounts(endings, statistics.window, len(counts))
    # One event leaves a clear trace in a rare item's vector, which would pass for foresight.
    if counts.sum() < _FEW_EVENTS_PER_ITEM * len(counts):
        vectors = _vectors_without(held_out, statistics, state.recipe, pool, budget)
    earlier = replace(
        recommender,
        cooccurrences=recommender.cooccurrences.changed_by(held_out.as_matrix(), statistics.window),
        counts=(counts - np.bincount(endings.targets, minlength=len(counts))).clip(0),
    )
    weights, events = calibrated(Scorer(earlier, vectors), endings, state.recipe.seed, pool)
    logger.info("recommend's weights are %s, from %d held-out events.", weights.round(2), events)
    tuned = replace(recommender, weights=weights, held_out_events=events)
    return tuned if events >= fewest else kept


def _vectors_without(
    held_out: HeldOutCounts,
    statistics: Statistics,
    recipe: Recipe,
    pool: Pool,
    budget: MemoryBudget,
) -> Array:
    def reduced(placed: tuple[CountBlock, int]) -> CountBlock:
        groups, offsets = held_out.applied(*placed)
        return CountBlock(budget.keep(groups), offsets)

    blocks = statistics.count_blocks or []
    firsts = offsets_of([block.rows for block in blocks])
    blocks = list(pool.map(reduced, zip(blocks, firsts, strict=False)))
    fit = Fit(replace(statistics, count_blocks=blocks), recipe, None, 0, None, pool, budget)
    for _ in fit.epochs(0, lambda: None):
        pass
    return fit.result()[0]
