"""The tasks, for any `KeyedVectors`. As in gensim, words are matched whatever their case."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from gensim.models import KeyedVectors

from sumparts import _fast
from sumparts.arrays import Array, PathLike, Ragged, set_lengths
from sumparts.evaluation.score import Score, share, spearman
from sumparts.evaluation.sets import Analogy, Pair, read_analogies, read_pairs
from sumparts.learning.retrieval import best_words, recall_hits, without_repeats
from sumparts.limits import whole_number
from sumparts.queries.filling import fill
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool
from sumparts.text.tokenizer import tokenize


def as_phrase_vectors(kv: KeyedVectors) -> PhraseVectors:
    """`kv` as `PhraseVectors`, sharing its arrays. A model stands for its `wv`."""
    kv = getattr(kv, "wv", kv)
    if isinstance(kv, PhraseVectors):
        return kv
    if not isinstance(kv, KeyedVectors):
        raise TypeError(f"Expected KeyedVectors, such as model.wv, not {type(kv).__name__}.")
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
    """Measure how well the cosines of word pairs agree with people's scores for them.

    Words are matched whatever their case, and a pair with an unknown word is left out.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> score = word_similarity(kv, [("big", "large", 9), ("big", "cat", 2), ("cat", "?", 1)])
        >>> score.value, score.used, score.total
        (1.0, 2, 3)
    """
    kv, pairs = as_phrase_vectors(kv), _pairs(pairs)
    index = _rows_by_upper_case(kv)
    rows = np.array([index.get(_folded(word), -1) for pair in pairs for word in pair[:2]], np.int64)
    first, second = rows[::2], rows[1::2]
    return _correlation(kv.vectors[first], kv.vectors[second], pairs, (first >= 0) & (second >= 0))


def _text_similarity(
    kv: KeyedVectors, pairs: list[Pair], weighting: str | None, needs_every_word: bool
) -> Score:
    view = as_phrase_vectors(kv)
    index, split = _rows_by_upper_case(view), view.tokenizer or tokenize
    texts, usable = [], []
    for text in (text for pair in pairs for text in pair[:2]):
        rows = [index.get(_folded(token), -1) for token in split(text)]
        texts.append([view.index_to_key[row] for row in rows if row >= 0])
        usable.append(bool(texts[-1]) and (min(rows) >= 0 or not needs_every_word))
    means = view.compose_many(texts, weighting, ignore_missing=True)
    used = np.array(usable, bool)
    return _correlation(means[::2], means[1::2], pairs, used[::2] & used[1::2])


def phrase_similarity(
    kv: KeyedVectors, pairs: PathLike | Iterable[Pair], weighting: str | None = None
) -> Score:
    """Measure how well the cosines of phrase pairs agree with people's scores for them.

    A phrase's vector is the mean of its words'. A pair with any unknown word is left out.

    Args:
        weighting: None for the plain mean, or "sif" to give frequent words less weight.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> phrase_similarity(kv, [("big cat", "large cat", 9), ("big cat", "car", 2)]).value
        1.0
    """
    return _text_similarity(kv, _pairs(pairs), weighting, needs_every_word=True)


def sentence_similarity(
    kv: KeyedVectors, pairs: PathLike | Iterable[Pair], weighting: str | None = "sif"
) -> Score:
    """Measure how well the cosines of sentence pairs agree with people's scores for them.

    A sentence's vector is the weighted mean of its known words'. Unknown words are skipped.

    Args:
        weighting: "sif" to give frequent words less weight, or None for the plain mean.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> pairs = [("A big cat.", "The large cat.", 5), ("A big cat.", "My car.", 1)]
        >>> sentence_similarity(kv, pairs, weighting=None).value
        1.0
    """
    return _text_similarity(kv, _pairs(pairs), weighting, needs_every_word=False)


def analogies(
    kv: KeyedVectors, questions: PathLike | Iterable[Analogy], restrict_vocab: int | None = 30_000
) -> dict[str, Score]:
    """Measure how often the vectors answer "a is to b as c is to what?" correctly.

    It gives the answers of gensim's `evaluate_word_analogies`, but works on many questions at once.
    A question with an unknown word is left out.

    Args:
        questions: A file that `read_analogies` can read, or what that function returned.
        restrict_vocab: Use only this many of the most frequent words. None uses all.

    Returns:
        The share of right answers, under the keys "syntactic", "semantic" and "all".

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["man", "woman", "king", "queen"], [[1, 0], [0, 1], [2, 1], [1, 2]])
        >>> with open("questions.txt", "w") as file:
        ...     print(": family", "man woman king queen", sep="\\n", file=file)
        >>> analogies(kv, "questions.txt")["semantic"].value
        1.0
    """
    kv = as_phrase_vectors(kv)
    if restrict_vocab is not None:
        whole_number("restrict_vocab", restrict_vocab, 1)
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
    """What `phrase_recall` returns. `recall[k]` is Recall@k, as a share from 0 to 1.

    Attributes:
        overall: The `Score` for each k, which adds the interval and the coverage.
        by_length: The same for each length of phrase: `by_length[3][1]` is Recall@1 for
            phrases of three words.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> phrase_recall(kv, ["big large"]).by_length[2][1].used
        1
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
        """The share of the phrases that were scored."""
        return next(iter(self.overall.values())).coverage


def phrase_recall(
    kv: KeyedVectors, phrases: Iterable[Phrase], ks: Sequence[int] = (1, 5, 10)
) -> Recall:
    """Measure how many of a phrase's words can be found again from the mean of their vectors.

    This is the paper's Recall@K. For a phrase of T words, it takes the K × T words that have the
    highest dot product with the mean, and counts how many of the phrase's are among them. A phrase
    that repeats a word, or has an unknown one, is left out and lowers the coverage.

    Args:
        phrases: Strings or lists of tokens, such as `model.validation_phrases`.
        ks: The values of K to report.

    Returns:
        The share of all the phrases' words that were found, for each K.

    Raises:
        ValueError: No phrase can be scored, or `ks` is empty.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> phrase_recall(kv, ["big large", "cat car"], ks=[1])[1]
        1.0
    """
    view, ks = as_phrase_vectors(kv), [whole_number("each of ks", k, 1) for k in ks]
    if isinstance(phrases, str):
        raise ValueError("phrases must be a list of phrases, not one string.")
    if not ks:
        raise ValueError("ks is empty. Give at least one number, such as ks=[1].")
    tokens = [view.tokens(phrase) for phrase in phrases]
    given = Ragged(*_fast.index_phrases(tokens, view.key_to_index, len(view.vectors)))
    known = np.flatnonzero(~given.any(given.values < 0) & (given.lengths > 0))
    scored = without_repeats(given.take(known))
    if not len(scored):
        raise ValueError(
            f"Recall can be measured on none of the {len(given)} phrases. "
            "It needs a phrase whose words are all in the vocabulary, with no word repeated."
        )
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
