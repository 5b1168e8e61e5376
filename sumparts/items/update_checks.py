"""What an update must not count: prose, and old events that nothing else has recognised."""

from typing import Any

import numpy as np
from scipy import sparse, special

from sumparts.counts.cooccurrence import CountBlock, to_csr
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.counts.statistics import Statistics
from sumparts.items.counted_events import COUNT_AS_THEY_ARE
from sumparts.items.events import Events
from sumparts.items.ids import has_digit
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import find_id, keys_of

_FEWEST_WORDS = 30  # fewer new tokens may well be products with plain names
_CLEAR_SHORTFALL = 10  # where chance would leave out so many, a tenth of that is no chance
_ENTRIES_COMPARED = 1 << 21


def check_is_of_items(text: EncodedCorpus, is_raw: bool, old: Statistics) -> None:
    """Refuse unknown words that were split from text, or that are unlike the model's items."""
    words, is_unknown = old.vocabulary.words, text.ids_among(old.vocabulary.words)[:-1] < 0
    if old.tokenizer or 2 * text.counts[is_unknown].sum() <= text.tokens:
        return
    is_word = is_unknown & ~has_digit(text.words) & ~text.words.any(text.words.values == ord(" "))
    is_prose = 2 * text.counts[is_word].sum() > text.tokens
    items_differ = (has_digit(words) | words.any(words.values == ord(" "))).mean() > 0.5
    if is_prose and (is_raw or (items_differ and is_word.sum() >= _FEWEST_WORDS)):
        examples = ", ".join(map(repr, keys_of(text.words.take(np.flatnonzero(is_word)[:3]))))
        raise ValueError(
            f"This model is of items, and the update looks like prose: it would add {examples} and "
            "more to the catalogue. Pass events, or give descriptions to add_items. If these are "
            "items, pass new_text=True (--new-text)."
        )


def counted_first(events: Events, old: Statistics, period: tuple[float, float] | None) -> Any:
    """A mask of the table's first events, if they hold each of the model's items exactly as often
    as it has counted it. Otherwise None."""
    if len(events) < old.tokens:
        return None
    rows: dict[Any, int] = {key: row for row, key in enumerate(old.vocabulary.keys)}
    item_rows = np.array([rows.get(find_id(key, rows), len(rows)) for key in events.item_keys])
    by_time = () if events.times is None else (np.lexsort((events.rows, events.times)),)
    for order in (*by_time, np.argsort(events.rows)):
        first = order[: old.tokens]
        counts = np.bincount(item_rows[events.items[first]], minlength=len(rows) + 1)
        is_later = events.times is not None and period and events.times[first].max() > period[1]
        if np.array_equal(counts[:-1], old.vocabulary.counts) and not is_later:
            return np.bincount(first, minlength=len(events)) > 0
    return None


def check_is_not_counted(counter: CorpusCounter, old: Statistics) -> None:
    """Refuse what has nearly every item and pair that the model has counted, where new events of
    that number would lack many."""
    if old.window is None or not old.count_blocks or old.tokens_still_expected:
        return
    known, text = old.vocabulary, counter.text
    ids = text.ids_among(known.words)[:-1]
    counts = np.bincount(ids[ids >= 0], text.counts[ids >= 0], len(known))
    growth = counts.sum() / known.counts.sum()
    items_by_chance = special.pdtr(known.counts - 1, growth * known.counts).sum()
    if growth < 0.9 or (counts < known.counts).sum() > items_by_chance / _CLEAR_SHORTFALL:
        return
    # Rare items say most, and they are in the last blocks.
    entries = np.cumsum([block.entries for block in old.count_blocks[::-1]])
    last = slice(-1 - int(entries[:-1].searchsorted(_ENTRIES_COMPARED)), len(old.count_blocks))
    words = known.words.part(slice(0, old.counted_words))
    blocks = counter.count(Request(words, old.window, None))[0]
    rows = sum(block.rows for block in old.count_blocks[last])
    before, now = (_last_rows(b, rows, old) for b in (old.count_blocks, blocks))
    missing = before.nnz - before.multiply(now > 0).nnz
    pairs_by_chance = np.exp(-growth * np.ceil(before.data / old.window.weights.max())).sum()
    by_chance = max(items_by_chance, pairs_by_chance)
    if by_chance >= _CLEAR_SHORTFALL and missing <= by_chance / _CLEAR_SHORTFALL:
        raise ValueError(
            "This update seems to hold the events that the model has counted, and they can't be "
            "told from the new ones. Pass only what is new, or pass Sessions itself, with the same "
            f"users' ids, order and weight as before. {COUNT_AS_THEY_ARE}"
        )


def _last_rows(blocks: list[CountBlock], rows: int, old: Statistics) -> sparse.csr_matrix:
    assert old.window is not None
    needed = int(np.cumsum([block.rows for block in blocks[::-1]]).searchsorted(rows)) + 1
    return to_csr(blocks[-needed:], old.window.columns)[-rows:]
