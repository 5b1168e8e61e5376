"""Scores for any `KeyedVectors`, ours or not, each with its coverage and a bootstrap interval."""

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
    "Recall",
    "Score",
    "analogies",
    "evaluate",
    "phrase_recall",
    "phrase_similarity",
    "read_analogies",
    "read_pairs",
    "sentence_similarity",
    "word_similarity",
]
