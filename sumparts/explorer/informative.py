"""The keys that say what a model's text is about, in any language.

"guitar" has rarer words close by, such as "banjo". "however" is as frequent, and has none.
"""

import numpy as np
from gensim.models import KeyedVectors
from gensim.parsing.preprocessing import STOPWORDS

from sumparts.arrays import Array, Key, slices
from sumparts.explorer.contents import MOST_KEYS, Entries, most_frequent_first, rows_with_vectors
from sumparts.queries.filling import word_counts

_RARER_SAMPLED = 4_000
_CLOSEST_SHARE = 1 / 500
_GROUP_SIZE = 5
_CANDIDATES = 1_500
_ALIKE = 0.3  # the cosine above which two groups would be about the same thing


def informativeness(entries: Entries, are_words: bool = True) -> Array:
    """A score for each key, which is high if it is both frequent and typical of some topic."""
    directions, size = entries.directions, len(entries.keys)
    rarer = directions[size // 20 :: max(1, size // _RARER_SAMPLED)]
    closest = min(len(rarer), max(4, round(len(rarer) * _CLOSEST_SHARE)))
    closeness = np.empty(size)
    for rows in slices(size, 1_024):
        cosines = directions[rows] @ rarer.T
        cosines[cosines > 0.9999] = 0  # a key is no evidence for itself
        closeness[rows] = np.partition(cosines, -closest, axis=1)[:, -closest:].mean(axis=1)
    # By Zipf's law, rank stands for frequency. The very top gains nothing, since it is grammar.
    frequency = 1 / np.maximum(np.arange(1, size + 1), size / 200 if are_words else 1)
    scores = closeness.clip(0.01) ** 3 * frequency**0.5
    if are_words:
        scores *= [_worth_as_a_label(str(key)) for key in entries.keys]
    return scores


def _worth_as_a_label(key: str) -> float:
    """A plain word is best, and a number, a mark or a small word is worth next to nothing."""
    if not any(map(str.isalpha, key)) or (len(key) <= 2 and key.isascii()) or key in STOPWORDS:
        return 0.01
    return 1 if key.isalpha() else 0.3


def informative_keys(kv: KeyedVectors, count: int = 40) -> list[Key]:
    """Keys for a small picture: a few related ones from each of several topics."""
    everything = Entries(kv.index_to_key, kv.vectors, word_counts(kv))
    rows = most_frequent_first(rows_with_vectors(kv.vectors), everything.counts)
    entries = everything.take(rows[:MOST_KEYS])
    if len(entries.keys) <= count:
        return entries.keys
    scores = informativeness(entries, are_words=not getattr(kv, "whole_keys", False))
    kept = min(_CANDIDATES, max(count, len(scores) // 4))
    candidates = entries.take(np.argsort(-scores, kind="stable")[:kept])
    cosines = candidates.directions @ candidates.directions.T
    chosen: list[int] = []
    while len(chosen) < count:
        likeness = cosines[chosen].max(axis=0, initial=_ALIKE)
        group = np.argsort(-cosines[likeness.argmin()], kind="stable").tolist()
        chosen += [row for row in group if row not in chosen][:_GROUP_SIZE]
    return [candidates.keys[row] for row in chosen[:count]]
