"""The signals whose weighted sum, beside popularity, is an item's score for a history."""

from dataclasses import dataclass

import numpy as np

from sumparts.arrays import Array
from sumparts.items.top_cooccurrences import TopCooccurrences

# A signal looks at the history through a decay, by which each step back counts less.
RECENT, LASTING, EVEN = 0.5, 0.9, 1.0


@dataclass(frozen=True)
class Signal:
    """`weight` holds where there are too few events to fit one. A fit starts from `usual`.

    By "vectors" or "attributes", it is the mean cosine to the history's items or, given a `table`
    of `TopCooccurrences`, to its rows of them. By "counts", it is the root of the mean strength in
    the table. These forms change that:

    - "unit": the cosine to the mean, so that a varied history speaks as loudly as a narrow one;
    - "drift": with each vector turned the way that sequences move, as from phones to their cases;
    - "rare": with an attribute counting more the fewer items have it, as a brand beside a category;
    - "roots": the mean of the roots, which favours what goes with several of the history's items.

    By "trait", it is the same for every history, and `form` names one of those in `traits.py`.
    """

    by: str
    weight: float
    usual: float
    form: str = ""
    table: str = ""
    decay: float = EVEN


_POPULARITY = Signal("trait", 0.55, 0.6, "popularity")
# A file holds the weights in this order, and may stop short: release 0.2 had none with a form.
_OF_SEQUENCES = (
    _POPULARITY,
    Signal("vectors", 1, -1, decay=RECENT),
    Signal("vectors", 3, 6, decay=LASTING),
    Signal("vectors", 5, 3, table="after", decay=RECENT),
    Signal("vectors", 1, -6, table="near", decay=LASTING),
    Signal("counts", 4, 2, table="after", decay=RECENT),
    Signal("counts", 1, -3, table="after", decay=LASTING),
    Signal("counts", 2, 4.5, table="near", decay=LASTING),
    Signal("vectors", 0, 2, "unit", decay=RECENT),
    Signal("vectors", 0, 0.7, "drift", decay=RECENT),
    Signal("counts", 0, 8, "roots", "after", RECENT),
    Signal("counts", 0, -3, "roots", "near", RECENT),
    Signal("trait", 0, 0.5, "lateness"),
    Signal("trait", 0, 1.5, "neighbours' lateness"),
    Signal("trait", 0, 0.5, "breadth"),
    Signal("attributes", 1.5, 0.7, decay=RECENT),
    Signal("attributes", 1.5, 1, "unit", decay=LASTING),
    Signal("attributes", 0, 10, "rare", decay=LASTING),
    Signal("attributes", 0, -1.5, table="near", decay=LASTING),
    Signal("trait", 0, 0, "kind"),
)
_OF_BASKETS = (
    _POPULARITY,
    Signal("vectors", 3, 4),
    Signal("vectors", 2, 0, table="near"),
    Signal("counts", 8, 10, table="near"),
    Signal("attributes", 3, 1.5, "unit"),
    Signal("attributes", 0, 10, "rare"),
    Signal("attributes", 0, -1.5, table="near"),
    Signal("trait", 0, 0, "kind"),
)


def signals_for(cooccurrences: TopCooccurrences, has_attributes: bool) -> list[Signal]:
    signals = _OF_BASKETS if cooccurrences.after is None else _OF_SEQUENCES
    return [s for s in signals if has_attributes or (s.by != "attributes" and s.form != "kind")]


def default_weights(cooccurrences: TopCooccurrences, has_attributes: bool = False) -> Array:
    return np.array([s.weight for s in signals_for(cooccurrences, has_attributes)], np.float32)


def usual_weights(cooccurrences: TopCooccurrences, has_attributes: bool) -> Array:
    return np.array([s.usual for s in signals_for(cooccurrences, has_attributes)], np.float32)
