"""The tasks, for any `KeyedVectors`. As in gensim, words are matched whatever their case."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors

from sumparts import _fast
from sumparts.arrays import Array, Ragged, set_lengths
from sumparts.evaluation.score import Score, share, spearman
from sumparts.evaluation.sets import Analogy, Pair, read_analogies, read_pairs
from sumparts.learning.retrieval import best_words, recall_hits, without_repeats
from sumparts.limits import whole_number
from sumparts.queries.filling import fill
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.files import PathLike
from sumparts.runtime.pool import Pool
from sumparts.text.tokenizer import tokenize


def with_helpers(kv: KeyedVectors) -> PhraseVectors:
    """The helpers on `kv`'s own arrays. A model stands for its vectors."""
    kv = getattr(kv, "wv", kv)
    if isinstance(kv, PhraseVectors):
        return kv
    if not isinstance(kv, KeyedVectors):
        raise TypeError(f"expected KeyedVectors, not {type(kv).__name__}")
    view = PhraseVectors(kv.vector_size)
    fill(view, kv.index_to_key, np.ascontiguousarray(kv.vectors, np.float32), kv.expandos)
    return view


def _rows_by_upper_case(kv: KeyedVectors, limit: int | None = None) -> dict[str, int]:
    """Among spellings that differ in case, the most frequent stands for all. NUMBER stays apart,
    since it stands for digits and is far more frequent than the word."""
    keys = list(enumerate(map(str, kv.index_to_key[:limit])))
    return {_folded(key): row for row, key in reversed(keys)}


def _folded(word: str) -> str:
    return word.replace("NUMBER", "0").upper()


def _unit(vectors: Array) -> Array:
    return set_lengths(np.array(vectors, np.float32, order="C"), 1)


def _pairs(pairs: PathLike | Iterable[Pair]) -> list[Pair]:
    return read_pairs(pairs) if isinstance(pairs, str | os.PathLike) else list(pairs)


def _correlation(first: Array, second: Array, pairs: list[Pair], used: Array) -> Score:
    cosines = (_unit(first[used]) * _unit(second[used])).sum(axis=1)
    return spearman(cosines, np.array([pair[2] for pair in pairs])[used], len(pairs))


def word_similarity(kv: KeyedVectors, pairs: PathLike | Iterable[Pair]) -> Score:
    """Spearman's correlation of cosines with people's scores, over the pairs of known words."""
    kv, pairs = with_helpers(kv), _pairs(pairs)
    index = _rows_by_upper_case(kv)
    rows = np.array([index.get(_folded(word), -1) for pair in pairs for word in pair[:2]], np.int64)
    first, second = rows[::2], rows[1::2]
    return _correlation(kv.vectors[first], kv.vectors[second], pairs, (first >= 0) & (second >= 0))


def _text_similarity(
    kv: KeyedVectors, pairs: list[Pair], weighting: str | None, needs_every_word: bool
) -> Score:
    view, index = with_helpers(kv), _rows_by_upper_case(with_helpers(kv))
    texts, usable = [], []
    for text in (text for pair in pairs for text in pair[:2]):
        rows = [index.get(_folded(token), -1) for token in tokenize(text)]
        texts.append([view.index_to_key[row] for row in rows if row >= 0])
        usable.append(bool(texts[-1]) and (min(rows) >= 0 or not needs_every_word))
    means = view.compose_many(texts, weighting, ignore_missing=True)
    used = np.array(usable, bool)
    return _correlation(means[::2], means[1::2], pairs, used[::2] & used[1::2])


def phrase_similarity(
    kv: KeyedVectors, pairs: PathLike | Iterable[Pair], weighting: str | None = None
) -> Score:
    """The same for the means of phrases, over the pairs in which every word is known."""
    return _text_similarity(kv, _pairs(pairs), weighting, needs_every_word=True)


def sentence_similarity(
    kv: KeyedVectors, pairs: PathLike | Iterable[Pair], weighting: str | None = "sif"
) -> Score:
    """The same for sentences, whose unknown words are skipped."""
    return _text_similarity(kv, _pairs(pairs), weighting, needs_every_word=False)


def analogies(
    kv: KeyedVectors, questions: PathLike | Iterable[Analogy], restrict_vocab: int | None = 30_000
) -> dict[str, Score]:
    """The share of ``"syntactic"`` and ``"semantic"`` questions answered, and of ``"all"``.

    It answers as gensim's `evaluate_word_analogies` does, but many questions at a time.
    """
    kv = with_helpers(kv)
    is_path = isinstance(questions, str | os.PathLike)
    asked: list[Analogy] = read_analogies(questions) if is_path else list(questions)  # type: ignore[arg-type]
    index = _rows_by_upper_case(kv, restrict_vocab)
    rows = np.array([[index.get(_folded(word), -1) for word in one.words] for one in asked])
    known = (rows.reshape(-1, 4) >= 0).all(axis=1)
    rows = rows.reshape(-1, 4)[known].astype(np.int64)
    unit = _unit(kv.vectors[:restrict_vocab])
    with Pool(-1) as pool, serial_blas():
        best = best_words(unit, unit[rows[:, 1]] - unit[rows[:, 0]] + unit[rows[:, 2]], 8, pool)
    best = np.array([index[_folded(str(key))] for key in kv.index_to_key[:restrict_vocab]])[best]
    is_new = (best[:, :, None] != rows[:, None, :3]).all(axis=2)
    right = best[np.arange(len(best)), is_new.argmax(axis=1)] == rows[:, 3]
    syntactic = np.array([one.is_syntactic for one in asked], bool)
    kinds = {"syntactic": syntactic, "semantic": ~syntactic, "all": np.ones(len(asked), bool)}
    return {
        name: share(right[kind[known]], np.ones(kind[known].sum()), int(kind.sum()))
        for name, kind in kinds.items()
    }


@dataclass(frozen=True)
class Recall(Mapping[int, float]):
    """Recall@K as a share: ``recall[1]`` is the number, and ``recall.overall[1]`` its `Score`.

    ``by_length[3][1]`` is the `Score` of Recall@1 for phrases of three words.
    """

    overall: dict[int, Score]
    by_length: dict[int, dict[int, Score]]

    def __getitem__(self, k: int) -> float:
        return self.overall[k].value

    def __iter__(self) -> Iterator[int]:
        return iter(self.overall)

    def __len__(self) -> int:
        return len(self.overall)

    @property
    def coverage(self) -> float:
        return next(iter(self.overall.values())).coverage


def phrase_recall(
    kv: KeyedVectors, phrases: Iterable[Phrase], ks: Sequence[int] = (1, 5, 10)
) -> Recall:
    """The paper's Recall@K: how many of a phrase's T words are among the K × T that have the
    highest dot product with its mean, pooled across phrases.

    A phrase that repeats a word, or has an unknown one, is not scored, and lowers the coverage.
    """
    view, ks = with_helpers(kv), [whole_number("each of ks", k, 1) for k in ks]
    if isinstance(phrases, str) or not ks:
        raise ValueError("phrase_recall takes a list of phrases, and at least one K")
    tokens = [view.tokens(phrase) for phrase in phrases]
    given = Ragged(*_fast.index_phrases(tokens, view.key_to_index, len(view.vectors)))
    known = np.flatnonzero(~given.any(given.values < 0) & (given.lengths > 0))
    scored = without_repeats(given.take(known))
    if not len(scored):
        raise ValueError(f"none of the {len(given)} phrases has only known and distinct words")
    with Pool(-1) as pool, serial_blas():
        hits = recall_hits(np.ascontiguousarray(view.vectors, np.float32), scored, ks, pool)
    lengths = scored.lengths

    def scores(rows: Array, total: int) -> dict[int, Score]:
        return {k: share(hits[rows, i], lengths[rows], total) for i, k in enumerate(ks)}

    by_length = {
        length: scores(lengths == length, int((given.lengths == length).sum()))
        for length in np.unique(lengths).tolist()
    }
    return Recall(scores(lengths > 0, len(given)), by_length)
