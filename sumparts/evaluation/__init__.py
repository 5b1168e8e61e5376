"""Scores for any `KeyedVectors`, whoever trained them.

Each score comes with a 95% interval, and says how much of the set the vectors cover. `kv` is
the vectors, or a model that has them as `wv`. `pairs` is a file that `read_pairs` can read, or a
list of `(first, second, score)`, and their score is Spearman's rank correlation. A file that can't
be understood is a `ValueError` that names the line.
"""

from sumparts.evaluation.items import NextItem, next_item
from sumparts.evaluation.score import Score
from sumparts.evaluation.sets import read_analogies, read_pairs
from sumparts.evaluation.suite import evaluate
from sumparts.evaluation.tasks import (
    Recall,
    analogies,
    phrase_recall,
    phrase_similarity,
    sentence_similarity,
    word_similarity,
)

__all__ = [
    "NextItem",
    "Recall",
    "Score",
    "analogies",
    "evaluate",
    "next_item",
    "phrase_recall",
    "phrase_similarity",
    "read_analogies",
    "read_pairs",
    "sentence_similarity",
    "word_similarity",
]
