"""What recommending and predicting keep, in a container. All is checked as it is read."""

from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import are_offsets
from sumparts.counts.companions import Companions
from sumparts.counts.endings import Endings
from sumparts.learning.output_layer import OutputLayer
from sumparts.queries.recommending import Recommender, default_weights
from sumparts.storage.container import Arrays, Container, check, ragged_arrays


def put_recommender(recommender: Recommender, arrays: Arrays) -> dict[str, Any]:
    for name, table in recommender.companions.tables.items():
        arrays[f"{name}.counts"], arrays[f"{name}.items"] = table.data, table.indices
        arrays[f"{name}.offsets"] = table.indptr.astype(np.int64)
    arrays |= {"recommender.counts": recommender.counts, "recommender.weights": recommender.weights}
    return {"held_out_events": recommender.held_out_events}


def get_recommender(file: Container, words: int, mmap: str | None) -> Recommender | None:
    if not (header := file.header.get("recommender")):
        return None
    counts = file.array("recommender.counts", np.int64, None)
    check(0 < len(counts) <= words, "the recommender has unknown items")

    def table(name: str) -> sparse.csr_matrix:
        values = file.array(f"{name}.counts", np.float32, None, mmap=mmap)
        items = file.array(f"{name}.items", np.int32, len(values), mmap=mmap)
        offsets = file.array(f"{name}.offsets", np.int64, len(counts) + 1)
        known = items.min(initial=0) >= 0 and items.max(initial=0) < len(counts)
        check(known and are_offsets(offsets, len(items)), f"the table {name} is out of range")
        return sparse.csr_matrix((values, items, offsets), (len(counts),) * 2)

    companions = Companions(table("near"), table("after") if "after.counts" in file else None)
    weights = file.array("recommender.weights", np.float32, len(default_weights(companions)))
    return Recommender(companions, counts, weights, int(header["held_out_events"]))


def put_endings(endings: Endings, arrays: Arrays) -> None:
    if len(endings.ids):
        arrays |= ragged_arrays("endings", endings.ids) | {"endings.counts": endings.counts}


def get_endings(file: Container, words: int) -> Endings:
    if "endings.counts" not in file:
        return Endings()
    ids = file.ragged("endings", np.int32)
    known = ((ids.values >= 0) & (ids.values < words)).all()
    check(known and (ids.lengths > 1).all(), "the held-out events are bad")
    return Endings(ids, file.array("endings.counts", np.int64, len(ids)))


def put_output_layer(layer: OutputLayer | None, arrays: Arrays) -> None:
    if layer:
        arrays["decoder"] = layer.matrix
        if layer.base is not None:
            arrays["decoder.base"] = layer.base


def get_output_layer(
    file: Container, columns: int, size: int, mmap: str | None
) -> OutputLayer | None:
    if "decoder" not in file:
        return None
    base = file.array("decoder.base", np.float32, columns) if "decoder.base" in file else None
    return OutputLayer(file.array("decoder", np.float16, columns, size, mmap=mmap), base)
