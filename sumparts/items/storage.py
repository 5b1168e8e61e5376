"""What recommending keeps, in a container. All is checked as it is read."""

from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import are_offsets
from sumparts.files.container import Arrays, Container, check
from sumparts.items.counted_events import CountedEvents
from sumparts.items.recommender import Recommender, default_weights
from sumparts.items.top_cooccurrences import TopCooccurrences


def put_recommender(recommender: Recommender, arrays: Arrays) -> dict[str, Any]:
    for name, table in recommender.cooccurrences.tables.items():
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

    cooccurrences = TopCooccurrences(
        table("near"), table("after") if "after.counts" in file else None
    )
    weights = file.array("recommender.weights", np.float32, len(default_weights(cooccurrences)))
    return Recommender(cooccurrences, counts, weights, int(header["held_out_events"]))


def put_events(counted: CountedEvents, arrays: Arrays) -> dict[str, Any] | None:
    if not len(counted.users):
        return None
    arrays |= {f"events.{name}": getattr(counted, name) for name in ("users", "sizes", "checksums")}
    return {"salt": f"{counted.salt:016x}", "period": counted.period}


def get_events(file: Container) -> CountedEvents:
    if not (header := file.header.get("items")):
        return CountedEvents()
    users = file.array("events.users", np.uint64, None)
    salt, period = int(header["salt"], 16), header["period"]
    check((users[1:] > users[:-1]).all() and 0 <= salt < 2**64, "its counted events are bad")
    sizes = file.array("events.sizes", np.uint32, len(users))
    checksums = file.array("events.checksums", np.uint16, len(users))
    period = (float(min(period)), float(max(period))) if period else None
    return CountedEvents(salt, users, sizes, checksums, period)
