"""Words that are not keys: an error that suggests some, or a vector from their spelling."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sumparts.arrays import Array, set_lengths
from sumparts.learning.encoder import typical_length
from sumparts.queries.filling import word_counts
from sumparts.queries.locks import GIVEN_COUNT
from sumparts.queries.lookup import TokenVectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.spelling.model import Spelling, SpellingFit
from sumparts.spelling.near_spellings import NearSpellings
from sumparts.spelling.ngrams import Ngrams
from sumparts.spelling.regression import Design

logger = logging.getLogger(__name__)

_SUGGESTIONS = 3
_SAMPLED_KEYS = 200
_LEAST_AGREEMENT = 0.4  # a fit's own words have about 0.8
_MOST_FITTED_KEYS = 200_000
COUNT_IF_UNKNOWN = 40

# A near spelling's pull on an unknown word, beside its n-grams' pull of 1
_PULLS = np.array([0, 1.0, 0.3])  # by the number of edits
_AGREEMENT_WEIGHT = 4.0
_RANK_POWER = 0.5


def _near_spellings(wv: TokenVectors) -> NearSpellings:
    return wv._caches.get("near spellings", lambda: NearSpellings(wv.index_to_key), len(wv))


def not_a_key(wv: TokenVectors, key: Any) -> KeyError:
    message = f"{key!r:.200} is not in the vocabulary."
    if not isinstance(key, str) or wv.unknown_words == "spell":
        return KeyError(message)
    rows, edits = _near_spellings(wv).find(key)
    cased = [word for word in (key.lower(), key.title(), key.upper()) if word in wv.key_to_index]
    near = [wv.index_to_key[row] for row in rows[np.argsort(edits, kind="stable")[:_SUGGESTIONS]]]
    if suggestions := list(dict.fromkeys(cased + near))[:_SUGGESTIONS]:
        message += f" Did you mean {' or '.join(map(repr, suggestions))}?"
    error = KeyError(f"{message} For a vector from its spelling, set wv.unknown_words = 'spell'.")
    advice = "`sumparts similar --spell` finds neighbours from its spelling."
    error.for_shell = f"{message} {advice}"  # type: ignore[attr-defined]
    return error


@dataclass(frozen=True)
class Speller:
    """A spelling model that fits the vectors as they are now, and their typical length."""

    spelling: Spelling
    length: float


def _trained_spelling(wv: TokenVectors) -> Spelling | None:
    """Training's spelling model, unless there are pretrained words that it never saw."""
    given, counts = wv.expandos.get(GIVEN_COUNT), word_counts(wv)
    if given is not None and counts is not None and given[counts[: len(given)] == 0].any():
        return None
    return wv.spelling


def ngrams_of(wv: TokenVectors) -> Ngrams:
    if spelling := _trained_spelling(wv):
        return spelling.ngrams
    return Ngrams.for_keys(wv.index_to_key, *wv.ngram_settings)


def speller_of(wv: TokenVectors) -> Speller:
    sample = wv.vectors[:_SAMPLED_KEYS].tobytes()  # which shows a rotation or a scaling in place
    return wv._caches.get("speller", lambda: _new_speller(wv), sample)


def bucket_vectors(wv: TokenVectors) -> Array:
    if wv.spelling is None and wv.unknown_words == "error":  # `hasattr` must not start a fit
        raise AttributeError("These vectors have no n-grams. Train with subwords=True.")
    speller = speller_of(wv)
    return speller.length * speller.spelling.bucket_vectors(slice(None))


def _new_speller(wv: TokenVectors) -> Speller:
    if not len(wv.vectors):
        raise ValueError("There are no vectors yet to learn spelling from. Train the model first.")
    keys, vectors = wv.index_to_key[:_SAMPLED_KEYS], wv.vectors[:_SAMPLED_KEYS]
    length, spelling = typical_length(np.linalg.norm(vectors, axis=1)), _trained_spelling(wv)
    # The user may have rotated or reduced the vectors since training.
    if spelling and len(spelling.mean) == vectors.shape[1]:
        products = _unit(spelling.ngram_vectors(keys)) * _unit(vectors)
        if products.sum(axis=1).mean() > _LEAST_AGREEMENT:
            return Speller(spelling, length)
    return Speller(_fitted_now(wv), length)


def _fitted_now(wv: TokenVectors) -> Spelling:
    """For vectors that came without a spelling model. They stay as they are."""
    logger.info("Learning what spelling says about these vectors, for unknown words.")
    rows, counts = slice(_MOST_FITTED_KEYS), word_counts(wv)
    counts = np.full(len(wv.vectors), COUNT_IF_UNKNOWN) if counts is None else counts.clip(1)
    if (given := wv.expandos.get(GIVEN_COUNT)) is not None:
        counts = counts + given
    with Pool(-1) as pool, serial_blas():
        vectors = np.asarray(wv.vectors[rows], np.float32)
        fit = SpellingFit(Design.of(wv.index_to_key[rows], ngrams_of(wv)), counts[rows], vectors)
        if not fit.predicts_meaning():
            warn(
                "Spelling says little about these vectors, because the keys are arbitrary ids or "
                "there is too little text. The vectors of unknown words will mean little. To get "
                "a KeyError for them, set wv.unknown_words = 'error'."
            )
        return fit.solve(pool)


def spelled_vectors(wv: TokenVectors, words: Sequence[str]) -> Array:
    """Each word's n-gram vector, drawn toward the keys that it may be a misspelling of."""
    speller, near = speller_of(wv), _near_spellings(wv)
    vectors = _unit(speller.spelling.ngram_vectors(words))
    for word, vector in zip(words, vectors, strict=True):
        rows, edits = near.find(word)
        if len(rows):
            candidates, pulls = _unit(wv.vectors[rows]), _PULLS[edits]
            # The likeliest is few edits away, frequent, and agrees with the n-grams.
            odds = pulls**3 * np.exp(_AGREEMENT_WEIGHT * (candidates @ vector))
            odds /= (rows + 100) ** _RANK_POWER
            vector += (pulls * odds / (odds.sum() or 1)) @ candidates
    return set_lengths(vectors, speller.length)


def _unit(vectors: Array) -> Array:
    return set_lengths(np.array(vectors, np.float32, order="C"), 1)
