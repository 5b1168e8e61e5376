"""What a run does differently for items: it notices them, and it fits a recommender."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from sumparts.arrays import Array, offsets_of
from sumparts.counts.baskets import as_baskets
from sumparts.counts.companions import Companions, companions_per_item
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.endings import Withdrawal
from sumparts.counts.statistics import Counter, Statistics
from sumparts.learning.fitting import Fit
from sumparts.limits import MAX_BASKET
from sumparts.queries.calibration import FEWEST_EVENTS, calibrated
from sumparts.queries.histories import other_type
from sumparts.queries.recommending import Recommender, Scorer, default_weights
from sumparts.recipes import CountingSettings, Recipe, for_items
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.files import PathLike
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.storage.container import Container
from sumparts.storage.state import ModelState
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import KeySet, keys_of

logger = logging.getLogger(__name__)

_FEWEST_TOKENS, _FEWEST_DISTINCT = 10_000, 500  # below these, nothing can be told
_MOST_IN_TOP_TEN = 0.08  # in language, the ten commonest words are about a fifth of the text
_LEAST_WITH_DIGITS = 0.9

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


def looks_like_ids(text: EncodedCorpus) -> bool:
    """Whether nearly every token has a digit, and no few of them dominate.

    Either sign alone would mislead: a language may be given as numbers, or lack its stop words.
    """
    if text.tokens < _FEWEST_TOKENS or len(text.words) < _FEWEST_DISTINCT:
        return False
    if np.partition(text.counts, -10)[-10:].sum() > _MOST_IN_TOP_TEN * text.tokens:
        return False
    has_digit = text.words.any((text.words.values >= ord("0")) & (text.words.values <= ord("9")))
    return bool(text.counts[has_digit].sum() >= _LEAST_WITH_DIGITS * text.tokens)


def _began_before_noticing(checkpoint: PathLike | None) -> bool:
    if not checkpoint or not (path := Path(checkpoint, "counts-1")).is_file():
        return False
    return "data" not in Container.open(path).header.get("identity", {})


def _warn_of_retyped_ids(old: Statistics, text: EncodedCorpus) -> None:
    """Yesterday's DataFrame held 7, and today's CSV file holds "7"."""
    known = KeySet(old.vocabulary.words)
    for key in keys_of(text.words.take(np.arange(min(100, len(text.words))))):
        if (other := other_type(key)) is not None and other in known and key not in known:
            warn(
                f"The model knows {other!r}, but this corpus has {key!r}, which becomes another "
                "item. If they are the same, convert the ids to the type that the model has."
            )
            return


def prepared(state: ModelState, counter: Counter, checkpoint: PathLike | None) -> ModelState:
    """The state with the recipe that suits the counter's text, which is made ready to count."""
    recipe, text = state.recipe, counter.text
    wants_phrases = state.phrase_source != "auto" or state.holdout is not None
    if recipe.counting.data == "auto" and not state.statistics.tokens:
        wants_phrases |= recipe.counting.phrase_min_count is not None
        if not wants_phrases and looks_like_ids(text) and not _began_before_noticing(checkpoint):
            logger.info(
                "The tokens look like ids and not like language, so they are trained as with "
                "recipe='items'. To train them as text, pass phrases='collocations'."
            )
            recipe = for_items(recipe)
    if recipe.counting.data != "items":
        return state
    _warn_of_retyped_ids(state.statistics, text)
    if recipe.counting.ordered:
        counter.read_here(lambda text: text)
    elif state.phrase_source in ("chunks", "collocations") or callable(state.phrase_source):
        raise ValueError(
            "Phrases can't be found in baskets, which have no order. Leave phrases out, or give "
            "them as a list."
        )
    else:
        counter.read_here(lambda text: as_baskets(text, counter.pool, counter.budget))
    return replace(state, recipe=recipe)


def untuned_recommender(statistics: Statistics, pool: Pool) -> Recommender:
    blocks, window, counts = (
        statistics.count_blocks,
        statistics.window,
        statistics.vocabulary.counts,
    )
    assert blocks is not None and window is not None
    companions = Companions.of(blocks, window, counts, companions_per_item(len(counts)), pool)
    return Recommender(companions, counts, default_weights(companions), 0)


def fitted_recommender(
    state: ModelState, vectors: Array, pool: Pool, budget: MemoryBudget
) -> Recommender:
    """Its weights are chosen on some sequences' last events, as if those were still to come."""
    statistics, counts = state.statistics, state.statistics.vocabulary.counts
    assert statistics.window is not None and statistics.count_blocks is not None
    entries = sum(block.entries for block in statistics.count_blocks)
    entries = min(entries, len(counts) * companions_per_item(len(counts)))
    budget.grant(Need(entries * _BYTES_PER_COMPANION, BYTES_PER_WORKER), pool.workers)
    recommender = untuned_recommender(statistics, pool)
    # Long histories of items with many companions are slow to score, so fewer of them are used.
    lengths = statistics.endings.ids.lengths.clip(max=_RECALLED_ITEMS)
    lookups = np.cumsum(lengths * (recommender.companions.near.nnz / len(counts)))
    most = min(_MOST_HELD_OUT * counts.sum(), lookups.searchsorted(_MOST_LOOKUPS))
    endings = statistics.endings.first(int(most))
    if len(endings.ids) < FEWEST_EVENTS:
        return recommender

    withdrawal = Withdrawal(endings, statistics.window, len(counts))
    # One event leaves a clear trace in a rare item's vector, which would pass for foresight.
    if counts.sum() < _FEW_EVENTS_PER_ITEM * len(counts):
        vectors = _vectors_without(withdrawal, statistics, state.recipe, pool, budget)
    earlier = replace(
        recommender,
        companions=recommender.companions.changed_by(withdrawal.as_matrix(), statistics.window),
        counts=(counts - np.bincount(endings.targets, minlength=len(counts))).clip(0),
    )
    weights, events = calibrated(Scorer(earlier, vectors), endings, state.recipe.seed, pool)
    logger.info("recommend's weights are %s, from %d held-out events.", weights.round(2), events)
    return replace(recommender, weights=weights, held_out_events=events)


def _vectors_without(
    withdrawal: Withdrawal, statistics: Statistics, recipe: Recipe, pool: Pool, budget: MemoryBudget
) -> Array:
    def reduced(placed: tuple[CountBlock, int]) -> CountBlock:
        groups, offsets = withdrawal.applied(*placed)
        return CountBlock(budget.keep(groups), offsets)

    blocks = statistics.count_blocks or []
    firsts = offsets_of([block.rows for block in blocks])
    blocks = list(pool.map(reduced, zip(blocks, firsts, strict=False)))
    fit = Fit(replace(statistics, count_blocks=blocks), recipe, None, 0, None, pool, budget)
    for _ in fit.epochs(0, lambda: None):
        pass
    return fit.result()[0]
