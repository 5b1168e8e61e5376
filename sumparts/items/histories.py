"""From the histories that users pass, with or without weights, to rows of the vectors."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import Any

from sumparts.arrays import Array, Key
from sumparts.items.sessions import Sessions
from sumparts.items.weights import Sequences, checked_weights, strengths_of, typical_weight
from sumparts.queries.histories import all_rows, as_history
from sumparts.queries.vectors import PhraseVectors
from sumparts.text.keys import find_id

History = Iterable[Key] | Mapping[Key, float]


def history_batches(
    histories: Any, size: int, wv: PhraseVectors, typical: float | None, item_column: Any = None
) -> Iterator[Sequences]:
    """Without unknown items. `typical` is the model's typical weight, if its events had any."""
    remaining = _with_weights(histories, wv, item_column)
    while batch := list(islice(remaining, size)):
        rows = all_rows([items for items, _ in batch], wv.key_to_index, len(wv.vectors))
        plain = Sequences.plain(rows)
        for start, (_, weights) in zip(rows.offsets, batch, strict=False):
            if weights is not None:
                own = plain.strengths[start : start + len(weights)]
                counts = (weights > 0) & (rows.values[start : start + len(weights)] >= 0)
                own[:] = 0
                own[counts] = strengths_of(
                    weights[counts], typical or typical_weight(weights[counts])
                )
        yield plain.only((plain.values >= 0) & (plain.strengths > 0))


def _with_weights(
    histories: Any, wv: PhraseVectors, item_column: Any
) -> Iterator[tuple[list[Key], Array | None]]:
    if isinstance(histories, Sessions) and (weights := histories.events.weights) is not None:
        parts = (weights[start:stop] for start, stop in pairwise(histories.events.offsets))
        yield from zip(histories, parts, strict=True)
        return
    if isinstance(histories, Mapping) or hasattr(histories, "columns"):
        raise TypeError(
            f"histories must be a list of histories, not a {type(histories).__name__}. For a table "
            "of events, pass Sessions(table, ...)."
        )
    for history in histories:
        if isinstance(history, Mapping) or _is_indexed_by_items(history, wv, item_column):
            items, given = [item for item, _ in history.items()], [n for _, n in history.items()]
            yield items, checked_weights(given, "The history", items)
        else:
            yield as_history(history), None


def _is_indexed_by_items(history: Any, wv: PhraseVectors, item_column: Any) -> bool:
    """Whether it is a pandas Series of weights, such as `groupby` gives, and not one of items."""
    if getattr(history, "ndim", 0) != 1 or not hasattr(history, "iloc"):
        return False
    if history.dtype.kind not in "iufb" or (
        item_column is not None and history.name == item_column
    ):
        return False
    if item_column is not None and history.index.name == item_column:
        return True

    def has_items(keys: Any) -> bool:
        return any(find_id(key, wv.key_to_index) is not None for key in keys.tolist())

    # Whole numbers in an index that has no name are most likely the numbers of a table's rows.
    if history.index.dtype.kind in "iu":
        return (
            history.index.name is not None and has_items(history.index) and not has_items(history)
        )
    return has_items(history.index)
