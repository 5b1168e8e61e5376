"""Every task that a list of sets holds."""

from collections.abc import Iterable
from pathlib import Path

from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from sumparts.evaluation import tasks
from sumparts.evaluation.score import Score
from sumparts.evaluation.sets import is_analogies, read_analogies, read_pairs
from sumparts.queries.vectors import Phrase
from sumparts.runtime.files import PathLike

_SENTENCE_WORDS = 4  # a set whose texts are longer than this on average is one of sentences


def shipped_sets() -> list[str]:
    """WS-353, SimLex-999 and the analogies, which come with gensim."""
    return [datapath(name) for name in ("wordsim353.tsv", "simlex999.txt", "questions-words.txt")]


def evaluate(
    kv: KeyedVectors,
    sets: Iterable[PathLike] | None = None,
    phrases: Iterable[Phrase] = (),
    encoding: str = "utf-8",
    restrict_vocab: int | None = 30_000,
) -> dict[str, Score]:
    """Scores by name, on `sets` or else those that gensim ships, and the recall of `phrases`.

    A file's task follows from what it holds: analogies, or pairs of words, phrases or sentences.
    """
    scores: dict[str, Score] = {}
    paths = list(shipped_sets() if sets is None else sets)
    stems = [Path(path).stem for path in paths]
    for path, stem in zip(paths, stems, strict=True):
        name = stem if stems.count(stem) == 1 else str(path)
        if is_analogies(path, encoding):
            kinds = tasks.analogies(kv, read_analogies(path, encoding), restrict_vocab)
            scores |= {f"{name} {kind}": kinds[kind] for kind in ("syntactic", "semantic")}
            continue
        pairs = read_pairs(path, encoding)
        words = sum(len(a.split()) + len(b.split()) for a, b, _ in pairs) / (2 * len(pairs))
        if words < 1.1:
            scores[name] = tasks.word_similarity(kv, pairs)
        else:
            task = tasks.sentence_similarity if words > _SENTENCE_WORDS else tasks.phrase_similarity
            scores |= {
                f"{name} plain": task(kv, pairs, None),
                f"{name} SIF": task(kv, pairs, "sif"),
            }
    if phrases := list(phrases):
        scores |= {f"Recall@{k}": s for k, s in tasks.phrase_recall(kv, phrases).overall.items()}
    return scores
