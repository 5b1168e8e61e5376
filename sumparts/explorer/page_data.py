"""Everything that the page's scripts read, under the names that they use."""

from functools import partial
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.explorer.contents import Contents
from sumparts.explorer.informative import informativeness
from sumparts.explorer.layout import lay_out, nearest_rows, open_tsne
from sumparts.explorer.regions import Names, Region, find_regions
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool


def page_data(contents: Contents, workers: int | None) -> tuple[dict[str, Any], dict[str, Array]]:
    """The values for JSON, and the arrays."""
    mapped, words = contents.mapped, contents.words
    if len(mapped.keys) < 2:
        raise ValueError(
            f"A map needs at least two {contents.kind} that have vectors, and the model has "
            f"{len(mapped.keys)}. Train it on more text."
        )
    open_tsne()  # before the slow work
    with Pool(workers) as pool, serial_blas():
        neighbours = nearest_rows(mapped.directions, pool)
        find_contexts = contents.contexts and pool.submit(partial(contents.contexts, neighbours))
        points = lay_out(mapped.directions, neighbours)
        scores = informativeness(mapped, are_words=contents.kind == "words")
        names = Names(mapped, scores)
        if words:
            names = Names(words, informativeness(words) ** 0.5, first_row=len(mapped.keys))
        regions, colours = find_regions(mapped.directions, points, names)
        contexts = find_contexts() if find_contexts else None

    tables = [mapped, words] if words else [mapped]
    keys = [str(key) for table in tables for key in table.keys]
    is_term = np.zeros(len(keys), np.uint8) if contents.is_term is None else contents.is_term
    values = {
        "kind": contents.kind,
        "keys": keys,
        "texts": contents.texts,
        "unspacedTerms": contents.unspaced_terms,
        "mapped": len(mapped.keys),
        "total": contents.total,
        "dimensions": mapped.vectors.shape[1],
        "regions": regions,
        "examples": _examples(contents.kind, keys, regions[0]),
    }
    arrays = {
        **_as_bytes(np.concatenate([table.vectors for table in tables])),
        "positions": np.rint(points * 0xFFFF).astype(np.uint16),
        "colours": colours.astype(np.uint8),
        "labelOrder": np.argsort(-scores, kind="stable").astype(np.uint16),
        "isTerm": is_term.astype(np.uint8),
    }
    if mapped.counts is not None:
        arrays["counts"] = mapped.counts.astype(np.float64)
    if contexts is not None:
        arrays["contexts"] = contexts
    return values, arrays


def _as_bytes(vectors: Array) -> dict[str, Array]:
    """A row is about directions × scale × length, and directions × scale has unit length."""
    rounded = np.rint(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True))
    return {
        "directions": rounded.astype(np.int8),
        "scales": 1 / np.linalg.norm(rounded, axis=1),
        "lengths": np.linalg.norm(vectors, axis=1),
    }


def _examples(kind: str, keys: list[str], regions: list[Region]) -> list[str]:
    """Queries to start from: a few keys, and a sum."""
    largest = sorted(regions, key=lambda region: -region["size"])
    names = [[keys[row] for row in region["name"]] for region in largest]
    has_analogy = kind == "words" and {"king", "man", "woman"} <= set(keys[:5_000])
    sum_ = "king - man + woman" if has_analogy else " + ".join(names[len(names) // 2][:2])
    return list(dict.fromkeys([*(name[0] for name in names[:3]), sum_]))
