"""Which words are used differently in two corpora, beyond what chance would give.

Each document's use of a word is summed up as the vectors of the words around it. The word has
changed if the uses in one corpus and in the other lie further apart than they do when its documents
are shuffled between the two sides at random. Documents stay whole, since words come in bursts.
"""

import math
from typing import Any, TypedDict

import numpy as np

from sumparts import _fast
from sumparts.analysis.occurrences import Occurrences
from sumparts.analysis.permutation_test import Difference, PermutationTest
from sumparts.arrays import BREAK, Array, Key, set_lengths, slices
from sumparts.learning.ranking import phrase_means
from sumparts.learning.retrieval import best_words
from sumparts.limits import whole_number
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import Need
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.state import ModelState
from sumparts.text.corpus import Corpus
from sumparts.text.documents import as_documents
from sumparts.text.encoded import read_text

_SAMPLED_OCCURRENCES = 600  # of a word, in the corpus that has fewer
_MOST_DOCUMENTS = 150  # of a word, on each side
_NEAREST_WORDS = 5
_WORDS_PER_TASK = 128
_SIF_A = 1e-3
_BYTES_PER_TOKEN = 12  # its id, and its share of the sample while that is sorted
_MOST_UNKNOWN_SHARE = 0.25
_LEAST_SHUFFLES = 40  # with fewer ways to shuffle the documents, no p-value can be under 0.05
_LEAST_FILES = 4  # on each side, which can be shuffled in more ways than that


class Change(TypedDict):
    """How one word's use differs between two corpora."""

    word: Key
    change: float
    p_value: float
    count_a: int
    count_b: int
    nearest_a: list[Key]
    nearest_b: list[Key]


def compare(
    state: ModelState,
    wv: PhraseVectors,
    corpora: tuple[Any, Any],
    min_count: int,
    documents: str | None,
    resources: Resources,
) -> list[Change]:
    """A record for each word that both corpora have `min_count` times, most changed first."""
    min_count = whole_number("min_count", min_count, 1)
    vocabulary, words = state.statistics.vocabulary, state.trained_words
    keys = vocabulary.keys[:words]
    with resources.pool(Need(purpose="to read a corpus")) as pool, serial_blas():
        texts = [
            _read(state, corpus, name, documents, pool, resources)
            for corpus, name in zip(corpora, ("corpus_a", "corpus_b"), strict=True)
        ]
        _check_documents(texts)
        counts = np.array([_fast.count_ids(ids, words) for ids in texts])
        fewer = counts.min(axis=0)
        if fewer.max() < min_count:
            raise ValueError(
                f"No word of the model occurs {min_count} times in both corpora. "
                "Lower min_count, or give more text."
            )
        probabilities = (fewer >= min_count) * _SAMPLED_OCCURRENCES / fewer.clip(1)
        sides = [
            Occurrences.sample(
                ids,
                probabilities,
                _MOST_DOCUMENTS,
                np.random.default_rng([state.recipe.seed, side]),
            )
            for side, ids in enumerate(texts)
        ]
        compared = np.flatnonzero(fewer >= min_count)
        units = set_lengths(np.array(wv.vectors[[wv.key_to_index[key] for key in keys]], "f"), 1)
        differences = _differences(state, sides, _as_contexts(units, vocabulary.counts), pool)
        nearest = [
            _nearest_words(state, side, compared, units, side_counts >= min_count, pool)
            for side, side_counts in zip(sides, counts, strict=True)
        ]
    records = [
        Change(
            word=keys[word],
            change=difference.change,
            p_value=difference.p_value,
            count_a=count_a,
            count_b=count_b,
            nearest_a=[keys[other] for other in near_a],
            nearest_b=[keys[other] for other in near_b],
        )
        for word, difference, (count_a, count_b), near_a, near_b in zip(
            compared.tolist(), differences, counts.T[compared].tolist(), *nearest, strict=True
        )
    ]
    return sorted(records, key=lambda record: -record["change"])


def _read(
    state: ModelState,
    given: Any,
    name: str,
    documents: str | None,
    pool: Pool,
    resources: Resources,
) -> Array:
    """The ids of the trained words in a corpus, with a BREAK on each side of every document."""
    statistics = state.statistics
    corpus = Corpus.of(given)
    corpus = corpus.for_model(statistics.tokenizer, statistics.vocabulary.words)
    if documents is None:
        documents = "files" if len(corpus.files or ()) >= _LEAST_FILES else "lines"
    text = read_text(as_documents(corpus, documents), pool, resources.budget)
    if not text.tokens:
        raise ValueError(
            f"{name} has no words. If it is a generator, it may have been read already."
        )
    word_ids = text.ids_among(statistics.vocabulary.words.take(np.arange(state.trained_words)))
    unknown = text.counts[word_ids[:-1] < 0].sum() / text.tokens
    if unknown > _MOST_UNKNOWN_SHARE:
        warn(
            f"{unknown:.0%} of the tokens in {name} are not words that the model was trained on, "
            "so they are left out. Split the text as the model's was, or train on both corpora."
        )
    purpose = f"to compare {text.tokens:,} tokens"
    resources.budget.grant(Need(_BYTES_PER_TOKEN * text.tokens, purpose=purpose))
    blocks = [block.remap_ids(word_ids, drop_unknown=True) for block in text.blocks]
    ids = np.concatenate([np.array([BREAK], np.int32), *blocks])
    is_word = ids != BREAK
    # Blank lines and Windows line ends give runs of BREAKs, which would change the random sample.
    return ids[is_word | np.append(True, is_word[:-1])]


def _check_documents(texts: list[Array]) -> None:
    first, second = (int((ids == BREAK).sum()) - 1 for ids in texts)
    few = min(first, _LEAST_SHUFFLES), min(second, _LEAST_SHUFFLES)
    if math.comb(sum(few), few[0]) < _LEAST_SHUFFLES:
        raise ValueError(
            f"The corpora have {first} and {second} documents with known words, which are too few "
            "to tell a change from chance. Split them into more documents, such as articles."
        )


def _as_contexts(units: Array, word_counts: Array) -> Array:
    """What each word adds to a use: its centred vector, and less of it for a very frequent word."""
    shares = word_counts[: len(units)] / word_counts.sum()
    weights = _SIF_A / (_SIF_A + shares)
    mean = (weights * shares) @ units / (weights @ shares)
    return ((units - mean) * weights[:, None]).astype(np.float32)


def _differences(
    state: ModelState, sides: list[Occurrences], contexts: Array, pool: Pool
) -> list[Difference]:
    """One for each word that was sampled, in the order of their ids."""
    assert state.encoder is not None
    permutation, window = PermutationTest(state.recipe.seed), state.encoder.window.size

    def uses_by_word(side: Occurrences, words: slice) -> list[Array]:
        around = side.contexts(words, window)
        # A document that repeats a word counts for more, but not in proportion.
        uses = phrase_means(contexts, around) * np.sqrt(around.lengths, dtype=np.float32)[:, None]
        starts = side.word_starts[words.start : words.stop + 1]
        return np.split(uses, starts[1:-1] - starts[0])

    def test(words: slice) -> list[Difference]:
        pairs = zip(*(uses_by_word(side, words) for side in sides), strict=True)
        return [permutation.difference(first, second) for first, second in pairs if len(first)]

    tasks, found = slices(len(contexts), _WORDS_PER_TASK), []
    with pool.bar("comparing", len(contexts), " words") as bar:
        for words, differences in zip(tasks, pool.map(test, tasks), strict=True):
            found += differences
            bar.update(words.stop - words.start)
    return found


def _nearest_words(
    state: ModelState, side: Occurrences, compared: Array, units: Array, eligible: Array, pool: Pool
) -> list[list[int]]:
    """For each compared word, the eligible words nearest to what the encoder makes of this side."""
    encoder = state.encoder
    assert encoder is not None

    def encode(words: slice) -> Array:
        positions, starts = side.of_words(words)
        return encoder.encode(
            encoder.window.count(side.ids, positions.astype(np.uint32), starts, [])
        )

    vectors = np.concatenate(pool.run(encode, slices(len(units), _WORDS_PER_TASK)))[compared]
    candidates = np.flatnonzero(eligible & units.any(axis=1))
    if not len(candidates):
        return [[] for _ in compared]
    depth = min(_NEAREST_WORDS + 1, len(candidates))
    found = candidates[best_words(units[candidates], vectors, depth, pool)].tolist()
    return [
        [other for other in others if other != word][:_NEAREST_WORDS] if has_contexts else []
        for word, others, has_contexts in zip(compared, found, map(np.any, vectors), strict=True)
    ]
