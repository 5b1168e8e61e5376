"""From the histories that users pass, with or without weights, to rows of the vectors."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, pairwise
from typing import Any

from sumparts.arrays import Array, Key
from sumparts.items.sessions import Sessions
from sumparts.items.weights import Sequences, checked_weights, strengths_of, typical_weight
from sumparts.queries.histories import all_rows, as_history
from sumparts.queries.vectors import PhraseVectors

History = Iterable[Key] | Mapping[Key, float]


def history_batches(
    histories: Any, size: int, wv: PhraseVectors, typical: float | None
) -> Iterator[Sequences]:
    """Without unknown items. `typical` is the model's typical weight, if its events had any."""
    remaining = _with_weights(histories)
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


def _with_weights(histories: Any) -> Iterator[tuple[list[Key], Array | None]]:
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
        if isinstance(history, Mapping):
            yield list(history), checked_weights(list(history.values()), "The history")
        else:
            yield as_history(history), None
