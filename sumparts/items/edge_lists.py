"""Files of edges as graph tools write them: parted by spaces, or with comments at the top."""

import os
from itertools import chain
from typing import Any

from sumparts.files.opening import inner_suffix, local_path, open_input, shown_name, text_lines
from sumparts.text.readers.tables import TABLE_SUFFIXES, is_parquet

_OTHER_TABLES = {*TABLE_SUFFIXES, ".mtx"} - {".tsv"}


def edge_list(path: Any, encoding: str) -> list[list[str]] | None:
    """The cells of each line, or None if `path` is no such file."""
    if not os.path.isfile(local_path(path) or "") or inner_suffix(path) in _OTHER_TABLES:
        return None
    with open_input(path) as file:
        if is_parquet(file):
            return None
    lines, has_comments = filter(str.strip, text_lines(path, encoding)), False
    while (first := next(lines, "")).split()[:1] in (["#"], ["%"]):
        has_comments = True
    mark = "\t" if "\t" in first else None
    if (mark and not has_comments) or any(sign in first for sign in ',;"|') or not first:
        return None
    # networkx ends each line with a dict of the edge's attributes.
    rows = [line.partition(" {")[0].strip().split(mark) for line in chain([first], lines)]
    if odd := next((row for row in rows if len(row) != len(rows[0])), None):
        raise ValueError(
            f"{shown_name(path)} starts with {rows[0]!r:.60}, but a later line is "
            f"{' '.join(odd)!r:.60}. Remove any title. If names have spaces, part the columns with "
            "commas or tabs."
        )
    return rows
