"""Fitting the recommender, once the items have their vectors."""

import logging
from dataclasses import replace

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Ragged, offsets_of
from sumparts.counts.cooccurrence import CountBlock
from sumparts.counts.statistics import Statistics
from sumparts.items.attributes import AttributeModel
from sumparts.items.calibration import FEWEST_EVENTS, calibrated
from sumparts.items.counting import at_least_zero, packed
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.recommender import Recommender, Scorer
from sumparts.items.signals import default_weights, usual_weights
from sumparts.items.top_cooccurrences import TopCooccurrences, cooccurrences_per_item
from sumparts.learning.fitting import Fit
from sumparts.recipes import Recipe
from sumparts.runtime.budget import BYTES_PER_WORKER, MemoryBudget, Need
from sumparts.runtime.pool import Pool
from sumparts.state import Draft

logger = logging.getLogger(__name__)

_MOST_HELD_OUT = 0.05  # of all events
_FEW_EVENTS_PER_ITEM = 30
_RECALLED_ITEMS, _MOST_LOOKUPS = 40, 1e7
_BYTES_PER_COMPANION = 2 * 3 * 8  # two tables, each joined from parts and then copied


def untuned_recommender(statistics: Statistics, surplus: Array, pool: Pool) -> Recommender:
    blocks, window, counts = (
        statistics.count_blocks,
        statistics.window,
        statistics.vocabulary.counts,
    )
    if surplus.any():
        counts = (
            np.rint(counts + np.pad(surplus, (0, len(counts) - len(surplus))))
            .clip(1)
            .astype(np.int64)
        )
    assert blocks is not None and window is not None
    cooccurrences = TopCooccurrences.of(
        blocks, window, counts, cooccurrences_per_item(len(counts)), pool
    )
    return Recommender(cooccurrences, counts, default_weights(cooccurrences), 0)


def fitted_recommender(
    draft: Draft,
    sample: HeldOutEvents,
    old: Recommender | None,
    surplus: Array,
    model: AttributeModel | None,
    described: Ragged | None,
) -> Recommender:
    """Its weights are chosen on some sequences' last events, as if those were still to come."""
    state, vectors, pool, budget = draft.state, draft.vectors, draft.pool, draft.budget
    statistics, counts = state.statistics, state.statistics.vocabulary.counts
    assert statistics.window is not None and statistics.count_blocks is not None
    entries = sum(block.entries for block in statistics.count_blocks)
    entries = min(entries, len(counts) * cooccurrences_per_item(len(counts)))
    budget.grant(Need(entries * _BYTES_PER_COMPANION, BYTES_PER_WORKER), pool.workers)
    recommender = untuned_recommender(statistics, surplus, pool)
    # Long histories of items with many cooccurrences are slow to score, so fewer of them are used.
    lengths = sample.ids.lengths.clip(max=_RECALLED_ITEMS)
    lookups = np.cumsum(lengths * (recommender.cooccurrences.near.nnz / len(counts)))
    most = min(_MOST_HELD_OUT * counts.sum(), lookups.searchsorted(_MOST_LOOKUPS))
    endings = sample.first(int(most))
    defaults = default_weights(recommender.cooccurrences, model is not None)
    kept = replace(recommender, weights=defaults)
    if old:  # its weights stay, unless an update brings nearly as much evidence as they had
        kept = replace(recommender, weights=old.weights, held_out_events=old.held_out_events)
    if len(endings.ids) < (fewest := max(FEWEST_EVENTS, kept.held_out_events // 2)):
        return kept

    held_out = endings.changes(statistics.window, len(counts))
    lost = np.bincount(endings.targets, endings.target_strengths, len(counts))
    # One event leaves a clear trace in a rare item's vector, which would pass for foresight.
    if counts.sum() < _FEW_EVENTS_PER_ITEM * len(counts):
        vectors = _vectors_without(held_out, statistics, state.recipe, pool, budget)
        if model and described is not None:
            model.blend(
                described, vectors, counts - np.bincount(endings.targets, None, len(counts))
            )
    earlier = replace(
        recommender,
        cooccurrences=recommender.cooccurrences.changed_by(
            held_out.astype(np.float32), statistics.window
        ),
        counts=np.rint(recommender.counts - lost).clip(0).astype(np.int64),
        weights=usual_weights(recommender.cooccurrences, model is not None),
    )
    scorer = Scorer(earlier, vectors, model, described)
    weights, events = calibrated(scorer, endings, pool)
    logger.info("recommend's weights are %s, from %d held-out events.", weights.round(2), events)
    tuned = replace(recommender, weights=weights, held_out_events=events)
    return tuned if events >= fewest else kept


def _vectors_without(
    held_out: sparse.csr_matrix,
    statistics: Statistics,
    recipe: Recipe,
    pool: Pool,
    budget: MemoryBudget,
) -> Array:
    def reduced(placed: tuple[CountBlock, int]) -> CountBlock:
        (block, first), window = placed, statistics.window
        assert window is not None
        change = packed(held_out[first : first + block.rows])
        groups, offsets = at_least_zero(window.add([block.read(), change]), window)
        return CountBlock(budget.keep(groups), offsets)

    blocks = statistics.count_blocks or []
    firsts = offsets_of([block.rows for block in blocks])
    blocks = list(pool.map(reduced, zip(blocks, firsts, strict=False)))
    fit = Fit(replace(statistics, count_blocks=blocks), recipe, None, 0, None, pool, budget)
    for _ in fit.epochs(0, lambda: None):
        pass
    return fit.result()[0]
