"""Scoring vectors on a list of files, whatever task each one holds."""

import os
from collections.abc import Iterable
from pathlib import Path

from gensim.models import KeyedVectors

from sumparts.arrays import PathLike
from sumparts.evaluation import tasks
from sumparts.evaluation.score import Score
from sumparts.evaluation.sets import read_set
from sumparts.queries.vectors import Phrase

_SENTENCE_WORDS = 4  # a set whose texts are longer than this on average is one of sentences


def shipped_sets() -> list[str]:
    """WS-353, SimLex-999 and the analogies, which come with gensim."""
    from gensim.test.utils import datapath  # slow to import

    return [datapath(name) for name in ("wordsim353.tsv", "simlex999.txt", "questions-words.txt")]


def evaluate(
    kv: KeyedVectors,
    sets: Iterable[PathLike] | None = None,
    phrases: Iterable[Phrase] = (),
    encoding: str = "utf-8",
    restrict_vocab: int | None = 30_000,
) -> dict[str, Score]:
    """Score vectors on several evaluation sets at once.

    Each file's task follows from what it holds: analogies, or pairs of words, phrases or
    sentences. Phrases and sentences are scored twice, with plain means and with SIF weights.

    Args:
        sets: Files that `read_pairs` or `read_analogies` can read. By default, the WS-353,
            SimLex-999 and analogy sets that come with gensim, which are in English.
        phrases: Phrases to score with `phrase_recall`, such as `model.validation_phrases`.
        encoding: The files' text encoding.
        restrict_vocab: Analogies use only this many of the most frequent words. None uses all.

    Returns:
        A `Score` for each task, under a name that starts with its file's.

    Example:
        >>> from gensim.test.utils import datapath
        >>> from sumparts import RawText, SumModel
        >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=20, epochs=1)
        >>> list(evaluate(model, [datapath("wordsim353.tsv")], model.validation_phrases))
        ['wordsim353', 'Recall@1', 'Recall@5', 'Recall@10']
    """
    scores: dict[str, Score] = {}
    if isinstance(sets, str | os.PathLike):
        sets = [sets]
    paths = list(shipped_sets() if sets is None else sets)
    stems = [Path(path).stem for path in paths]
    for path, stem in zip(paths, stems, strict=True):
        name = stem if stems.count(stem) == 1 else str(path)
        questions, pairs = read_set(path, encoding)
        if questions:
            kinds = tasks.analogies(kv, questions, restrict_vocab)
            scores |= {f"{name} {kind}": kinds[kind] for kind in ("syntactic", "semantic")}
            continue
        words = sum(len(a.split()) + len(b.split()) for a, b, _ in pairs) / (2 * len(pairs))
        if words < 1.1:
            scores[name] = tasks.word_similarity(kv, pairs)
        else:
            task = tasks.sentence_similarity if words > _SENTENCE_WORDS else tasks.phrase_similarity
            scores |= {
                f"{name} plain": task(kv, pairs, None),
                f"{name} SIF": task(kv, pairs, "sif"),
            }
    if phrases := phrases if isinstance(phrases, str) else list(phrases):
        scores |= {f"Recall@{k}": s for k, s in tasks.phrase_recall(kv, phrases).overall.items()}
    return scores
