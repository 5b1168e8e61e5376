"""What recommending keeps, in a container. All is checked as it is read."""

from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import are_offsets
from sumparts.files.container import Arrays, Container, check, ragged_arrays
from sumparts.items.attributes import AttributeModel
from sumparts.items.counted_events import CountedEvents
from sumparts.items.descriptions import Descriptions
from sumparts.items.recommender import Recommender
from sumparts.items.signals import signals_for
from sumparts.items.top_cooccurrences import TopCooccurrences
from sumparts.text.keys import keys_of, words_of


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
    weights = file.array("recommender.weights", np.float32, None)
    plain, described = (signals_for(cooccurrences, attributes) for attributes in (False, True))
    sizes = len(plain), len(described), 1 + sum(not signal.form for signal in plain)  # as in 0.2
    check(len(weights) in sizes, "the recommender has the wrong number of weights")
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


def put_attributes(
    catalogue: Descriptions, model: AttributeModel | None, arrays: Arrays
) -> float | None:
    if catalogue.keys:
        arrays |= ragged_arrays("described.items", words_of(catalogue.keys))
        arrays |= ragged_arrays("described.attributes", catalogue.hashes)
    if model is None:
        return None
    arrays |= {f"attributes.{n}": getattr(model, n) for n in ("hashes", "rarities", "effects")}
    return model.length


def get_attributes(file: Container, size: int) -> tuple[Descriptions, AttributeModel | None]:
    if "described.items.values" not in file:
        return Descriptions(), None
    keys = keys_of(file.ragged("described.items", np.uint8))
    catalogue = Descriptions(keys, file.ragged("described.attributes", np.uint64))
    check(len(keys) == len(catalogue.hashes), "its items and their attributes don't match")
    if not (length := file.header.get("attributes_length")):
        return catalogue, None
    hashes = file.array("attributes.hashes", np.uint64, None)
    rarities = file.array("attributes.rarities", np.float32, len(hashes))
    effects = file.array("attributes.effects", np.float32, len(hashes) + 1, size + 1)
    return catalogue, AttributeModel(hashes, rarities, effects, float(length))
