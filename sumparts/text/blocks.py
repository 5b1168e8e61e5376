"""Files cut into stretches that threads can read for themselves."""

import os
from collections.abc import Iterable, Iterator
from itertools import groupby

from sumparts.files.opening import is_compressed
from sumparts.text import sources
from sumparts.text.sources import TextBlock, TextFile, text_blocks

_LEAST_PACKED_BYTES = 1 << 18  # a smaller file shares a block with others
_FEWEST_PACKED_FILES = 3  # with fewer, it is faster for one thread to unpack while others split


def stretches(files: list[TextFile]) -> Iterator[Iterable[TextBlock]]:
    """The blocks of `files`, in stretches of one or more. Any thread may read a stretch.

    A plain file can be read from anywhere. A compressed one can't, but several can be read at once.
    What is left is read here, as the stretches are asked for.
    """
    block = sources.BLOCK_BYTES
    packed = [f.size for f in files if is_compressed(f.path) and _has(f, _LEAST_PACKED_BYTES)]
    has_several = sum(packed) >= _FEWEST_PACKED_FILES * max(packed, default=0)

    def is_stretch(file: TextFile) -> bool:
        if is_compressed(file.path):
            return has_several and _has(file, _LEAST_PACKED_BYTES)
        return file.stop is not None and file.size <= 2 * block

    size = block - block // 16  # so that a range and the rest of its last line make one block
    parts = (part for f in files for part in (f.split(size) if _has(f, block) else [f]))
    for are_stretches, some in groupby(parts, is_stretch):
        if are_stretches:
            yield from (text_blocks([part]) for part in some)
        else:
            yield from ([one] for one in text_blocks(some))


def _has(file: TextFile, size: int) -> bool:
    """Whether it is a whole file on disk, of at least `size` bytes."""
    is_simple = type(file) is TextFile and (file.stream, file.column, file.stop) == (None,) * 3
    return is_simple and os.path.isfile(file.path) and file.size >= size
