"""Vectors that the user brings, by `pretrained=` or by putting them in `wv`, and their locks."""

import copy
import os
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.learning.fingerprints import are_unchanged
from sumparts.pretrained.alignment import (
    Pretrained,
    blend,
    expected_counts,
    growth_for,
    moves_for,
)
from sumparts.queries.filling import fill, word_counts
from sumparts.queries.locks import (
    GIVEN_COUNT,
    GIVEN_FREQUENCY,
    frequencies_of,
    is_lower_case,
    move_locks,
    row_locks,
)
from sumparts.queries.unknown_words import COUNT_IF_UNKNOWN
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.warning import warn
from sumparts.state import ModelState
from sumparts.storage import model_file
from sumparts.storage.vector_files import vectors_at
from sumparts.text.keys import find_id, words_of

_SHARED_WORDS_PER_DIMENSION = 2  # with fewer, the rotation fits them and says little of the rest


def starting_vectors(pretrained: Any, vector_size: int | None) -> PhraseVectors:
    """A new model's `wv`, which holds a copy of the pretrained vectors."""
    source = getattr(pretrained, "wv", pretrained)
    if isinstance(source, str | os.PathLike):
        source = vectors_at(source)
    if not isinstance(source, KeyedVectors):
        raise TypeError(
            "pretrained must be a KeyedVectors, a model, or the path of a file of vectors, "
            f"not {type(pretrained).__name__}."
        )
    if not source.key_to_index:
        raise ValueError("The pretrained vectors are empty.")
    # gensim leaves rows with no key where it was told to expect more words than it got.
    rows = np.sort(np.fromiter(source.key_to_index.values(), np.int64))
    keys = [source.index_to_key[row] for row in rows.tolist()]
    words_of(keys)  # refuses a key that could not be saved
    is_whole = len(rows) == len(source.vectors)
    vectors = source.vectors[rows]
    size = vectors.shape[1]
    if vector_size not in (None, size):
        raise ValueError(
            f"vector_size is {vector_size}, but the pretrained vectors have {size} dimensions. "
            "Leave vector_size out, since the model takes theirs."
        )
    _check_finite(keys, vectors)
    counts = word_counts(source) if is_whole else None
    attributes = {
        "count": np.zeros(len(keys), np.int64),  # in the model's own text
        GIVEN_COUNT: np.full(len(keys), COUNT_IF_UNKNOWN if counts is None else counts, np.int64),
        GIVEN_FREQUENCY: frequencies_of(counts, len(keys)),
    }
    wv = PhraseVectors(size)
    fill(wv, keys, np.ascontiguousarray(vectors, np.float32), attributes)
    return wv


def _check_finite(keys: list[Key], vectors: Array) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(vectors.sum(axis=1, dtype=np.float64)))):
        raise ValueError(
            f"The given vector of {keys[bad[0]]!r} holds NaN or infinity. Remove or replace it."
        )


def respell_given_keys(wv: PhraseVectors, state: ModelState) -> None:
    """Let given vectors answer to the corpus's spelling: "Paris" as "paris", and "7" as 7.

    A key is renamed if queries will still find it, and otherwise its row is copied. It assigns new
    objects, and leaves the old ones alone.
    """
    words, tokenizer = state.statistics.vocabulary.keys, state.statistics.tokenizer
    in_corpus, are_ids = set(words), state.recipe.counting.data == "items"
    if not (others := [key for key in wv.index_to_key if key not in in_corpus]):
        return
    if not are_ids and not is_lower_case(words):
        return
    lower_cases = tokenizer is not None and tokenizer.lowercase
    frequencies = wv.expandos.get(GIVEN_FREQUENCY, np.zeros(len(wv)))
    keys, rows, taken = list(wv.index_to_key), list(range(len(wv))), set(wv.key_to_index)
    for key in others:  # of several spellings, the first is the most frequent
        row, ours = wv.key_to_index[key], find_id(key, in_corpus) if are_ids else str(key).lower()
        if ours is None or ours in taken:
            continue
        is_given_word = lower_cases and frequencies[row] > 0 and str(key).isalpha()
        if ours not in in_corpus and not is_given_word:
            continue
        taken.add(ours)
        if are_ids or (tokenizer is not None and tokenizer(str(key)) == [ours]):
            keys[row] = ours
        elif ours in in_corpus:
            keys.append(ours)
            rows.append(row)
    if keys != wv.index_to_key:
        move_locks(wv, np.array(rows))
        vectors = wv.vectors[rows] if len(rows) > len(wv) else wv.vectors
        fill(wv, keys, vectors, {name: values[rows] for name, values in wv.expandos.items()})


def _rows_and_changes(state: ModelState, wv: KeyedVectors) -> tuple[Array, Array, Array]:
    """Each word's row in `wv`, or -1; whether someone other than the model put a vector there; and
    whether it is still what the model put there."""
    keys = state.statistics.vocabulary.keys
    rows = np.fromiter(map(wv.key_to_index.get, keys, repeat(-1)), np.int64, len(keys))
    present, changed = np.flatnonzero(rows >= 0), np.zeros(len(keys), bool)
    vectors = wv.vectors[rows[present]]
    _check_finite([keys[word] for word in present.tolist()], vectors)
    written = np.full((len(keys), 2), np.nan, np.float32)
    written[: len(state.vector_fingerprints)] = state.vector_fingerprints
    is_ours = np.zeros(len(keys), bool)
    is_ours[present] = are_unchanged(vectors, written[present])
    changed[present] = ~is_ours[present] & vectors.any(axis=1)  # zeros mean "no vector"
    return rows, changed, is_ours


def copy_given_vectors(
    state: ModelState, given: Pretrained | None, wv: PhraseVectors, fresh: PhraseVectors
) -> None:
    """For a model that starts afresh: only what the user brought."""
    if state.encoder is not None and given is None:
        return
    rows, changed, _ = _rows_and_changes(state, wv)
    vectors, kept = np.array(wv.vectors, np.float32), np.ones(len(wv), bool)
    kept[rows[(rows >= 0) & ~changed]] = False
    if given:
        moved = (rows[given.ids] >= 0) & ~changed[given.ids]
        vectors[rows[given.ids[moved]]], kept[rows[given.ids[moved]]] = given.vectors[moved], True
    attributes = {name: values[kept] for name, values in wv.expandos.items()}
    attributes["count"] = np.zeros(kept.sum(), np.int64)
    fill(fresh, [wv.index_to_key[row] for row in np.flatnonzero(kept)], vectors[kept], attributes)
    if kept.any() and np.size(wv.vectors_lockf) > 1:
        fresh.vectors_lockf = row_locks(wv)[kept]


@dataclass(frozen=True, eq=False)
class PretrainedPlan:
    """What the vectors in `wv` ask of a run of training."""

    pretrained: Pretrained | None
    length: float  # that a typical vector of the corpus is given in the pretrained space
    held_ids: Array  # words that are locked, or that were edited within the model's own space
    held_vectors: Array
    held_moves: Array

    @classmethod
    def of(cls, state: ModelState, old: Pretrained | None, wv: PhraseVectors) -> "PretrainedPlan":
        vocabulary, size = state.statistics.vocabulary, state.recipe.vector_size
        model_file.check_vectors(wv, [], size, "trained")
        respell_given_keys(wv := copy.copy(wv), state)
        rows, changed, is_ours = _rows_and_changes(state, wv)
        moves = np.append(row_locks(wv), np.float32(1))[rows]
        # A word that has only its starting vector has nothing to keep, so no lock holds it.
        moves[state.trained_words :][is_ours[state.trained_words :]] = 1
        if state.encoder is None:
            has_space = changed.any() or len(wv) > (rows >= 0).sum()
        else:
            has_space = bool(old) or changed[: state.trained_words].sum() > size
        pretrained, length = None, 0.0
        if has_space:
            pretrained, length = _pretrained(state, old, wv, rows, changed)
            if old is None:
                others = 0 if state.encoder else len(wv) - int((rows >= 0).sum())
                _check_enough_are_shared(len(vocabulary), len(pretrained.ids), others, size)
        else:
            moves[changed] *= moves_for(vocabulary.counts[changed])
        held = np.flatnonzero(moves < 1)
        return cls(pretrained, length, held, wv.vectors[rows[held]], moves[held, None])

    def mix_into(self, vectors: Array) -> None:
        """Turn the corpus's own vectors into the result, in place."""
        if self.pretrained:
            blend(vectors, self.pretrained)
        before, moves = self.held_vectors, self.held_moves
        moved = before + moves * (vectors[self.held_ids] - before)
        vectors[self.held_ids] = np.where(moves > 0, moved, before)


def _pretrained(
    state: ModelState, old: Pretrained | None, wv: PhraseVectors, rows: Array, changed: Array
) -> tuple[Pretrained, float]:
    """Every run starts from the vectors as they were given, so that updates don't drift."""
    counts = state.statistics.vocabulary.counts
    ids = np.union1d(np.flatnonzero(changed), old.ids if old else []).astype(np.int64)
    vectors = np.asarray(wv.vectors[rows[ids]], np.float32)
    if old:
        unchanged = ~changed[old.ids]
        vectors[ids.searchsorted(old.ids[unchanged])] = old.vectors[unchanged]
    frequencies = wv.expandos.get(GIVEN_FREQUENCY, np.zeros(len(wv)))[rows[ids]]
    expected = expected_counts(frequencies, counts[ids], counts.sum())
    # With no shared word, the others still show the scale.
    examples = vectors if len(ids) else wv.vectors[np.delete(np.arange(len(wv)), rows[rows >= 0])]
    lengths = np.linalg.norm(examples, axis=1)
    length = float(np.median(lengths[lengths > 0])) if lengths.any() else 1.0
    pretrained = Pretrained(ids, vectors, moves_for(counts[ids], expected))
    return pretrained, length * growth_for(counts[ids], expected)


def _check_enough_are_shared(words: int, shared: int, others: int, size: int) -> None:
    """`others` have a vector, and are not in the corpus. Only shared words tie the two together."""
    found = f"Only {shared:,} of the corpus's {words:,} words have a pretrained vector"
    if shared < min(size, words / 2, others):
        raise ValueError(
            f"{found}, which is too few to place the rest among the others in {size} dimensions. "
            "Give vectors of the same language that are split and spelt alike, or leave them out."
        )
    if shared < min(words, _SHARED_WORDS_PER_DIMENSION * size):
        warn(f"{found}, which is too few to help the rest much. Give vectors that share more.")
