"""Files cut into stretches that threads can read for themselves."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, groupby, pairwise

from sumparts.files.opening import head_of, is_compressed
from sumparts.files.signatures import check_is_text
from sumparts.text import sources
from sumparts.text.sources import TextBlock, TextFile, text_blocks

_LEAST_PACKED_BYTES = 1 << 18  # a smaller file shares a block with others
_FEWEST_PACKED_FILES = 3  # with fewer, it is faster for one thread to unpack while others split
_SEARCHED_BYTES = 1 << 14


@dataclass(frozen=True)
class _ByteRange:
    """A block of a plain file, which is read when it is asked for."""

    file: TextFile
    start: int
    stop: int
    is_last: bool

    def __iter__(self) -> Iterator[TextBlock]:
        with open(self.file.path, "rb") as opened:
            opened.seek(self.start)
            data = opened.read(self.stop - self.start)
        yield TextBlock(data + b"\n" if self.is_last else data, [(0, self.file)])


def stretches(files: list[TextFile]) -> Iterator[Iterable[TextBlock]]:
    """The blocks of `files`, in stretches of one or more. Any thread may read a stretch.

    A plain file can be read from anywhere. A compressed one can't, but several can be read at once.
    What is left is read here, as the stretches are asked for.
    """
    packed = [_is_large_and_packed(file) for file in files]
    sizes = [file.size for file in compress(files, packed)]
    has_several = sum(sizes) >= _FEWEST_PACKED_FILES * max(sizes, default=0)

    def way(pair: tuple[TextFile, bool]) -> str:
        return "whole" if pair[1] and has_several else "ranges" if _is_large(pair[0]) else "here"

    for chosen, group in groupby(zip(files, packed, strict=True), way):
        some = [file for file, _ in group]
        if chosen == "whole":
            yield from (text_blocks([file]) for file in some)
        elif chosen == "ranges":
            for file in some:
                yield from _ranges(file) or ([block] for block in text_blocks([file]))
        else:
            yield from ([block] for block in text_blocks(some))


def _is_on_disk(file: TextFile) -> bool:
    is_simple = type(file) is TextFile and file.stream is None and file.column is None
    return is_simple and os.path.isfile(file.path)


def _is_large_and_packed(file: TextFile) -> bool:
    return is_compressed(file.path) and _is_on_disk(file) and file.size >= _LEAST_PACKED_BYTES


def _is_large(file: TextFile) -> bool:
    return _is_on_disk(file) and file.size > sources.BLOCK_BYTES


def _ranges(file: TextFile) -> list[_ByteRange]:
    """Whole lines, or no ranges at all if the file isn't plain UTF-8 in lines of a modest size."""
    if not file.can_be_cut():
        return []
    cuts, end, size = [file.start], file.start + file.size, sources.BLOCK_BYTES
    with open(file.path, "rb") as opened:
        check_is_text(file.path, head_of(opened), file.encoding)
        while end - cuts[-1] > size:
            stop, cut = cuts[-1] + size, 0
            while not cut and stop > cuts[-1]:
                start = opened.seek(max(stop - _SEARCHED_BYTES, cuts[-1]))
                cut, stop = opened.read(stop - start).rfind(b"\n") + 1, start
            if not cut:
                return []
            cuts.append(stop + cut)
    return [_ByteRange(file, start, stop, stop == end) for start, stop in pairwise([*cuts, end])]
