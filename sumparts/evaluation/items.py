"""How well a model recommends the next item."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Key
from sumparts.evaluation.score import Score, share
from sumparts.limits import whole_number
from sumparts.model import SumModel
from sumparts.queries.histories import as_history
from sumparts.text.keys import find_id


@dataclass(frozen=True)
class NextItem:
    """The scores of `next_item`.

    Attributes:
        hit_rate: The share of the held-out items that were among the recommendations.
        ndcg: The same, with a hit in place r counting 1 / log2(r + 1).
    """

    hit_rate: Score
    ndcg: Score


def next_item(
    model: SumModel, sequences: Iterable[Sequence[Key]], topn: int = 10, exclude_seen: bool = True
) -> NextItem:
    """Hide the last item of each sequence, and see whether the rest of it recommends that item.

    Every item of the model is ranked. An item that the model doesn't know counts as a miss. Train
    the model without the last items, or the scores will flatter it.

    Args:
        model: The model to score.
        sequences: Whole sequences, or baskets in a random order. Those with fewer than two items
            are skipped, which lowers the scores' `coverage`.
        topn: How many recommendations each sequence gets.
        exclude_seen: Whether to leave out the sequence's earlier items. Pass False where people
            return to an item, since each return is otherwise a miss.

    Returns:
        The hit rate and NDCG, from 0 to 1, each with a bootstrap interval.

    Raises:
        ValueError: If no sequence has two items.
        TypeError: If `model` is only vectors, or a sequence is a string.

    Example:
        >>> from sumparts import SumModel
        >>> visits = [list(range(start, start + 6)) for start in range(100)] * 25
        >>> model = SumModel([visit[:-1] for visit in visits], recipe="items", vector_size=16)
        >>> round(next_item(model, visits).hit_rate.value, 2)
        0.99
    """
    if not hasattr(model, "recommend_many"):
        raise TypeError(f"next_item needs a SumModel, not {type(model).__name__}.")
    rows = list(map(as_history, sequences))
    if not (used := [row for row in rows if len(row) > 1]):
        raise ValueError("No sequence has two items, so there is nothing to predict from.")
    topn = whole_number("topn", topn, 1)
    answers = model.recommend_many([row[:-1] for row in used], topn, exclude_seen)
    gains = np.zeros(len(used))
    for number, (row, answer) in enumerate(zip(used, answers, strict=True)):
        keys, target = [key for key, _ in answer], find_id(row[-1], model.wv.key_to_index)
        if target is not None and target in keys:
            gains[number] = 1 / np.log2(keys.index(target) + 2)
    attempts = np.ones(len(used))
    return NextItem(share(gains > 0, attempts, len(rows)), share(gains, attempts, len(rows)))
