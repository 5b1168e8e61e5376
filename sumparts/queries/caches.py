"""What is slow to derive from a `KeyedVectors`, kept for as long as it is true.

`PhraseVectors` starts a new `Caches` whenever its vectors or keys are assigned. An array can also
be written to in place, which no assignment shows, so whatever is made from the vectors has their
`fingerprint` as its version. Two threads may both make a value, and neither sees half of one.
"""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from sumparts.arrays import Array

Value = TypeVar("Value")


class Caches:
    def __init__(self) -> None:
        self._values: dict[str, tuple[Any, Any]] = {}

    def get(self, name: str, make: Callable[[], Value], version: Any = None) -> Value:
        """The result of `make`, which is called again only if `version` has changed."""
        kept = self._values.get(name)
        if kept is None or kept[0] != version:
            kept = self._values[name] = version, make()
        return kept[1]


def fingerprint(vectors: Array) -> bytes:
    """Changes when any row does. It costs as much as one `most_similar`."""
    return (vectors @ np.sin(np.arange(1, vectors.shape[1] + 1, dtype=np.float32))).tobytes()
