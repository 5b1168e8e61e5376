"""The encoder at work: vectors for unseen words and phrases, from their contexts (section 4.5)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import (
    BREAK,
    UNKNOWN,
    Array,
    Key,
    Ragged,
    byte_spans,
    offsets_of,
    set_lengths,
    slices,
)
from sumparts.counts.cooccurrence import Window
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.warning import warn
from sumparts.spelling.model import blend_inferred
from sumparts.state import ModelState
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, read_text
from sumparts.text.keys import KeySet, words_of
from sumparts.text.tokenizer import split_query

_WINDOW_TOKENS_AT_ONCE = 1 << 22
_ENOUGH_OCCURRENCES = 5
_SENTENCE_WINDOW = 50
_SIF_A = 1e-4


@dataclass(frozen=True)
class _Sightings:
    """What a text shows of each distinct target."""

    counts: tuple[Array, Array]
    occurrences: Array
    neighbours: list[list[int]]  # the rest of its sentences; complete only if they are few


def infer(
    model: ModelState,
    wv: PhraseVectors,
    targets: Iterable[Phrase],
    corpus: Corpus,
    resources: Resources,
) -> tuple[list[list[Key]], Array, Array]:
    """Each target's tokens, its vector, and how often it occurs."""
    assert model.encoder is not None
    if isinstance(targets, str):
        raise TypeError("infer_vectors takes a list of targets. For one, call infer_vector.")
    targets, encoder, vocabulary = list(targets), model.encoder, model.statistics.vocabulary
    corpus = corpus.for_model(model.statistics.tokenizer, vocabulary.words)
    with resources.pool(Need(purpose="to read a corpus")) as pool:
        text = read_text(corpus, pool, resources.budget)
    known, tokenizer = KeySet(text.words), model.statistics.tokenizer or corpus.tokenizer
    tokens = [
        split_query(target, known, tokenizer) if isinstance(target, str) else wv.tokens(target)
        for target in targets
    ]
    if not all(tokens):
        raise ValueError("A target is empty.")
    if not tokens:
        return [], np.zeros((0, model.recipe.vector_size), np.float32), np.zeros(0, np.int64)

    # Targets' words that lack a vector get ids past the vocabulary: they match, but like any
    # unknown word they are no part of a window.
    table, words = vocabulary.words.table(), words_of(word for target in tokens for word in target)
    ids = table.add(*words.spans, np.zeros(len(words), np.int64))
    distinct, wanted = _fast.Table(), Ragged(ids, offsets_of(list(map(len, tokens))))
    rows = distinct.add(*wanted.spans, np.zeros(len(wanted), np.int64))
    new_ids = np.append(table.find(*text.words.spans), np.int32(BREAK))
    window_size = max(encoder.window.size, _SENTENCE_WINDOW)
    windows = _windows(text, new_ids, len(vocabulary), wanted, distinct, window_size)
    seen = _sightings(windows, len(distinct), encoder.window)

    vectors = _backed_off(encoder.encode(seen.counts), seen, model, wv)[rows]
    if encoder.lengths is not None:
        word_rows = np.where(wanted.lengths == 1, ids[wanted.offsets[:-1]], len(encoder.lengths))
        set_lengths(vectors, encoder.lengths.take(word_rows, mode="clip"))
    for target, vector, occurrences in zip(targets, vectors, seen.occurrences[rows], strict=True):
        if not vector.any():
            where = (
                "near a word that the model knows as a context" if occurrences else "in the corpus"
            )
            raise KeyError(f"{target!r} never occurs {where}. Pass text in which it is used.")
    if wv.spelling:  # a phrase has no spelling, and nor has the integer that stands in for it
        spellings = [target[0] if len(target) == 1 else 0 for target in tokens]
        trained = (wanted.lengths == 1) & (ids[wanted.offsets[:-1]] < model.trained_words)
        vectors = blend_inferred(
            wv.spelling, spellings, vectors, seen.occurrences[rows], trained, model.recipe.spelling
        )
    return tokens, vectors, seen.occurrences[rows]


def add_words(
    model: ModelState,
    wv: PhraseVectors,
    words: Iterable[Phrase],
    corpus: Corpus,
    resources: Resources,
) -> None:
    tokens, vectors, counts = infer(model, wv, words, corpus, resources)
    keys = [target[0] if len(target) == 1 else " ".join(map(str, target)) for target in tokens]
    trained = set(model.statistics.vocabulary.keys[: model.trained_words])
    if kept := [key for key in keys if key in trained]:
        warn(f"These words are already trained, and keep their vectors: {kept[:10]}.")
    rows = {key: row for row, key in enumerate(keys) if key not in trained}
    if rows:
        wv.add_vectors(list(rows), vectors[list(rows.values())], replace=True)
        for key, row in rows.items():
            wv.set_vecattr(key, "count", int(counts[row]))


def _sightings(found: Iterable[tuple[Array, Array]], targets: int, window: Window) -> _Sightings:
    counts = np.zeros(0, np.uint16), np.zeros(targets + 1, np.int64)
    occurrences = np.zeros(targets, np.int64)
    neighbours: list[list[int]] = [[] for _ in range(targets)]
    for owners, windows in found:
        middle, found_here = windows.shape[1] // 2, np.bincount(owners, minlength=targets)
        centres = np.argsort(owners, kind="stable") * windows.shape[1] + middle
        counts = window.count(
            windows.ravel(), centres.astype(np.uint32), offsets_of(found_here), [counts]
        )
        occurrences += found_here
        for row in np.flatnonzero(occurrences[owners] < _ENOUGH_OCCURRENCES):
            for side in (windows[row, middle - 1 :: -1], windows[row, middle + 1 :]):
                neighbours[owners[row]] += side[: (side == BREAK).argmax()].tolist()
    return _Sightings(counts, occurrences, neighbours)


def _backed_off(vectors: Array, seen: _Sightings, model: ModelState, wv: PhraseVectors) -> Array:
    """A row from a sentence or two is mostly noise, so it is smoothed with the rows of the words
    around it. The encoder is linear, so that is mixing in their vectors."""
    few = np.flatnonzero(seen.occurrences < _ENOUGH_OCCURRENCES)
    if model.recipe.inference.back_off:
        keys, trained = model.statistics.vocabulary.keys, model.trained_words
        around = [[keys[word] for word in seen.neighbours[row] if word < trained] for row in few]
        means = wv.compose_many(around, "sif", ignore_missing=True, sif_a=_SIF_A)
        missing = (_ENOUGH_OCCURRENCES - seen.occurrences[few]) / (_ENOUGH_OCCURRENCES - 1)
        shares = model.recipe.inference.back_off * missing.clip(0, 1)
        vectors[few] = set_lengths(vectors[few], 1 - shares) + set_lengths(means, shares)
    return vectors


def _windows(
    text: EncodedCorpus,
    new_ids: Array,
    words: int,
    wanted: Ragged,
    distinct: _fast.Table,
    window_size: int,
) -> Iterator[tuple[Array, Array]]:
    """For each occurrence, its target and the row: BREAK, left context, a gap, right, BREAK."""
    lengths = np.unique(wanted.lengths).tolist()
    is_first = np.zeros(max(int(new_ids.max()), int(wanted.values.max())) + 3, bool)
    is_first[wanted.values[wanted.offsets[:-1]]] = True
    padding = np.full(window_size + lengths[-1], BREAK, np.int32)
    carried, done = padding, 0  # occurrences that end by `done` in `carried` are counted
    for number, block in enumerate(text.blocks, 1):
        after = padding if number == len(text.blocks) else padding[:0]
        ids = np.concatenate([carried, block.remap_ids(new_ids), after])
        in_window = np.flatnonzero((ids != UNKNOWN) & (ids < words))
        ready = max(done, int(in_window[-window_size]))  # later ones lack some right context
        firsts = np.flatnonzero(is_first[ids])
        for length in lengths:
            starts = firsts[(done < firsts + length) & (firsts + length <= ready)]
            owners = distinct.find(*byte_spans(ids, starts, starts + length))
            starts, owners = starts[owners >= 0], owners[owners >= 0]
            for part in slices(len(starts), _WINDOW_TOKENS_AT_ONCE // (2 * window_size + 3)):
                left = np.searchsorted(in_window, starts[part])[:, None] + np.arange(
                    -window_size, 0
                )
                right = np.searchsorted(in_window, starts[part] + length)[:, None]
                windows = np.full((len(left), 2 * window_size + 3), BREAK, np.int32)
                windows[:, 1 : window_size + 1] = ids[in_window[left]]
                windows[:, window_size + 2 : -1] = ids[in_window[right + np.arange(window_size)]]
                yield owners[part], windows
        kept = int(in_window[max(0, int(np.searchsorted(in_window, ready)) - len(padding))])
        carried, done = ids[kept:], ready - kept
