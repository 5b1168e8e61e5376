"""A corpus of ids: how one is told from language, and one spelling for each of them."""

from dataclasses import replace

import numpy as np

from sumparts.arrays import BREAK, Array, Key, Ragged
from sumparts.runtime.spillable import SpillableArray
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import keys_of, one_spelling_each, plain_id, words_of

_FEWEST_TOKENS, _FEWEST_DISTINCT = 10_000, 500  # below these, nothing can be told
_MOST_FOR_ONE = 0.01  # no token counts as more of the corpus, so that no bestseller decides
_MOST_IN_TOP_TEN = 0.08  # in language, each of the ten commonest words is near that limit
_LEAST_WITH_DIGITS = 0.9


def has_digit(words: Ragged) -> Array:
    return words.any((words.values >= ord("0")) & (words.values <= ord("9")))


def looks_like_ids(text: EncodedCorpus) -> bool:
    """Whether nearly every token has a digit, and none are as common as a language's small words.

    Either sign alone would mislead: a language may be given as numbers, or lack its stop words.
    """
    if text.tokens < _FEWEST_TOKENS or len(text.words) < _FEWEST_DISTINCT:
        return False
    shares = (text.counts / text.tokens).clip(max=_MOST_FOR_ONE)
    if np.partition(shares, -10)[-10:].sum() > _MOST_IN_TOP_TEN:
        return False
    is_id = has_digit(text.words)
    total = text.tokens - text.counts[~is_id].max(initial=0)  # less a bestseller like "bag"
    return bool(text.counts[is_id].sum() >= _LEAST_WITH_DIGITS * total)


def spelt_as(known: list[Key], keys: list[Key]) -> list[Key]:
    """`keys`, with each id as `known` has it. A new number takes the type of the known ones."""
    by_plain_id, exact = {plain_id(key): key for key in reversed(known)}, set(known)
    number_type = next((type(key) for key in known if isinstance(plain_id(key), int)), None)

    def as_the_model_has(key: Key) -> Key:
        plain = plain_id(key)
        if number_type and isinstance(plain, int):
            key = number_type(plain)
        return by_plain_id.get(plain, key)

    spelt = keys if all(type(key) is int for key in keys) else one_spelling_each(keys)
    if not known:
        return spelt
    pairs = zip(keys, spelt, strict=True)  # an older model may hold two spellings, which stay
    return [key if key in exact else as_the_model_has(one) for key, one in pairs]


def with_one_spelling(text: EncodedCorpus, known_words: Ragged) -> EncodedCorpus:
    """The text with each id as the model has it."""
    keys = keys_of(text.words)
    spelt = spelt_as(keys_of(known_words), keys)
    if spelt == keys:
        return text
    places = {key: place for place, key in enumerate(dict.fromkeys(spelt))}
    new_ids = np.array([*map(places.get, spelt), BREAK], np.int32)
    blocks = [old.renumbered(new_ids, SpillableArray.of) for old in text.blocks]
    counts = np.bincount(new_ids[:-1], text.counts).astype(np.int64)
    return replace(text, words=words_of(places), counts=counts, blocks=blocks)
