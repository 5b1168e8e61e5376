"""Rows of counts, and the window that they were made with, in a container."""

from itertools import count, takewhile

import numpy as np

from sumparts.arrays import are_offsets
from sumparts.counts.cooccurrence import CountBlock, Window
from sumparts.files.container import Arrays, Container, check
from sumparts.limits import MAX_WINDOW


def put_window(name: str, window: Window, arrays: Arrays) -> None:
    arrays |= {f"{name}.weights": window.weights, f"{name}.contexts": window.contexts}
    if window.by_size:
        arrays[f"{name}.by_size"] = np.ones(1, bool)


def get_window(file: Container, name: str, words: int) -> Window:
    weights = file.array(f"{name}.weights", np.uint64, None, 2, None)
    contexts = file.array(f"{name}.contexts", np.int64, len(weights))
    sound = len(weights) in (1, 2, 3) and 1 <= weights.shape[2] <= MAX_WINDOW
    check(sound and weights.any(axis=(1, 2)).all(), "the window has bad weights")
    check(((contexts >= 1) & (contexts <= words)).all(), "the window has bad contexts")
    return Window(weights, contexts, f"{name}.by_size" in file)


def numbered_parts(file: Container, name: str, last: str) -> list[str]:
    """NAME.0, NAME.1 and so on, for as long as the file has NAME.N.LAST."""
    names = (f"{name}.{number}" for number in count())
    return list(takewhile(lambda part: f"{part}.{last}" in file, names))


def put_blocks(name: str, count_blocks: list[CountBlock], arrays: Arrays) -> None:
    for number, block in enumerate(count_blocks):
        arrays[f"{name}.{number}.groups"] = block.groups
        arrays[f"{name}.{number}.offsets"] = block.offsets


def get_blocks(file: Container, name: str) -> list[CountBlock]:
    return [_get_block(file, part) for part in numbered_parts(file, name, "groups")]


def _get_block(file: Container, name: str) -> CountBlock:
    """The kernels check the columns as they unpack them."""
    groups = file.stored(f"{name}.groups", np.uint16)
    offsets = file.array(f"{name}.offsets", np.int64, None)
    check(are_offsets(offsets, len(groups)), "the counts have bad offsets")
    check(2 <= len(offsets) <= 257, "a block of counts has too many rows, or none")
    return CountBlock(groups, offsets)
