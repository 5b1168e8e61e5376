"""The vectors of phrases, as means of their words (eq. 7)."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged, slices
from sumparts.limits import real_number
from sumparts.queries import lookup, unknown_words
from sumparts.queries.filling import word_counts
from sumparts.queries.lookup import Phrase, TokenVectors
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn

Weigher = Callable[[Array], Array]  # from rows to their weights

_PHRASES_PER_TASK = 4_096


def compose(
    wv: TokenVectors,
    phrase: Phrase,
    weighting: str | None = None,
    ignore_missing: bool = False,
    sif_a: float = 1e-3,
) -> Array:
    tokens = wv.tokens(phrase)
    ignore_missing = ignore_missing and any(lookup.has_vector(wv, token) for token in tokens)
    mean = np.empty((1, wv.vector_size), np.float32)
    weigh = _weigher(wv, weighting, sif_a)
    _average(weighting, *_operands(wv, [tokens], weigh, ignore_missing), mean)
    return mean[0]


def compose_many(
    wv: TokenVectors,
    phrases: Iterable[Phrase],
    weighting: str | None,
    ignore_missing: bool,
    sif_a: float,
    workers: int | None,
) -> Array:
    if isinstance(phrases, str):
        raise TypeError("compose_many takes a list of phrases. For one phrase, call compose.")
    phrases = phrases if isinstance(phrases, list) else list(phrases)
    weigh = _weigher(wv, weighting, sif_a)
    means = np.empty((len(phrases), wv.vector_size), np.float32)

    as_it_is = None if wv.whole_keys else list  # ids may be spelt in other ways

    def tasks() -> Iterator[tuple[Any, ...]]:
        for rows in slices(len(phrases), _PHRASES_PER_TASK):
            tokens = [one if type(one) is as_it_is else wv.tokens(one) for one in phrases[rows]]
            yield *_operands(wv, tokens, weigh, ignore_missing), means[rows]

    with Pool(workers if len(phrases) > _PHRASES_PER_TASK else 1) as pool:
        for _ in pool.map(lambda task: _average(weighting, *task), tasks()):
            pass
    return means


def _average(
    weighting: str | None, vectors: Array, ids: Array, offsets: Array, weights: Any, out: Array
) -> None:
    _fast.mean_rows(vectors, ids, offsets, weights, out)
    if weighting == "weighted":
        _fast.mean_rows(weights[:, None], ids, offsets, None, scales := np.empty_like(out[:, :1]))
        out /= np.where(scales > 0, scales, 1)


def _operands(
    wv: TokenVectors, phrases: list[Any], weigh: Weigher | None, ignore_missing: bool
) -> tuple[Array, Array, Array, Array | None]:
    """What `mean_rows` takes: vectors, the phrases' rows among them, offsets, and weights."""
    vectors, ids = lookup.float32_vectors(wv), lookup.rows_of_phrases(wv, phrases)
    spells, spelled = wv.unknown_words == "spell", dict[str, int]()
    if len(missing := np.flatnonzero(ids.values < 0)) and (spells or not ignore_missing):
        tokens = list(chain.from_iterable(phrases))
        for place in missing.tolist():
            if spells and isinstance(token := tokens[place], str):
                ids.values[place] = len(vectors) + spelled.setdefault(token, len(spelled))
            elif not ignore_missing:
                raise unknown_words.not_a_key(wv, tokens[place])
        missing = missing[ids.values[missing] < 0]
    if len(missing):
        ids = Ragged(ids.values[ids.values >= 0], ids.offsets - missing.searchsorted(ids.offsets))
    if not ignore_missing and not ids.lengths.all():
        raise ValueError("The phrase is empty, so it has no vector.")
    if spelled:  # a small table of just the rows in use, and then the spelled words
        used, places = np.unique(ids.values, return_inverse=True)
        known = used[: -len(spelled)]
        table = np.concatenate([vectors[known], unknown_words.spelled_vectors(wv, list(spelled))])
        weights = np.append(weigh(known), np.ones(len(spelled), np.float32)) if weigh else None
        return table, places.astype(np.int32), ids.offsets, weights
    if weigh is None:
        return vectors, ids.values, ids.offsets, None
    weights = np.empty(len(vectors), np.float32)  # only the rows in use are filled, or read
    used = ids.values if len(ids.values) < len(vectors) else np.arange(len(vectors))
    weights[used] = weigh(used)
    return vectors, ids.values, ids.offsets, weights


def check_weighting(weighting: Any) -> None:
    if weighting not in (None, "sif", "weighted"):
        raise ValueError(f"weighting must be None, 'sif' or 'weighted', not {weighting!r}.")


def _weigher(wv: TokenVectors, weighting: str | None, sif_a: float) -> Weigher | None:
    """Nothing is cached, since counts can change in place."""
    if weighting is None:
        return None
    check_weighting(weighting)
    counts = word_counts(wv)
    if counts is None:
        warn("These vectors have no word counts, so frequencies are estimated from rank.")
        counts = 1 / np.arange(1, len(wv.vectors) + 1)  # Zipf's law
    a, total = real_number("sif_a", sif_a, positive=True), counts.sum()
    return lambda rows: (a / (a + counts[rows] / total)).astype(np.float32)
