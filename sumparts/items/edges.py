"""`Edges`: a graph as a corpus."""

import os
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Key
from sumparts.files.opening import is_open_file
from sumparts.items.columns import id_codes, usable_rows
from sumparts.items.edge_lists import edge_list
from sumparts.items.weights import checked_weights
from sumparts.runtime.extras import missing_extra
from sumparts.text.keys import key_to_bytes, keys_of, one_spelling_each, words_of
from sumparts.text.readers.tables import read_columns
from sumparts.text.sources import checked_encoding

_Links = tuple[list[Key], Array, Array, Array | None]  # the nodes, sources, targets and weights


class Edges:
    """A graph, from whose edges a model learns a vector for each node. No walks are needed.

    The order of the edges changes nothing. An edge that is listed again counts once, or with the
    sum of its weights. An undirected one that is listed both ways has the greater of the two.

    Args:
        graph: A DataFrame, the path of a table or a list of pairs, with a row for each edge, which
            needs pandas; a networkx graph; or a square SciPy sparse matrix, whose values are the
            weights and whose rows' numbers are the nodes. A file's columns may be parted by spaces.
        source: The table's column of the nodes that edges leave. A table without a header has its
            columns numbered from 0.
        target: Its column of the nodes that they reach.
        weight: The column, or networkx's attribute, that says how strongly an edge counts. As for
            `Sessions`, the unit doesn't matter, and zero drops the edge.
        directed: Whether an edge leads only from its source. By default it is false, but a networkx
            graph says so itself.
        encoding: That of a text file.

    Raises:
        ValueError: If a column is missing, a weight is negative or missing, or there is no edge.

    Example:
        >>> import pandas as pd
        >>> from sumparts import SumModel
        >>> ring = pd.DataFrame({"a": range(50), "b": [*range(1, 50), 0]})
        >>> model = SumModel(Edges(ring, source="a", target="b"), vector_size=16)
        >>> sorted(node for node, _ in model.most_similar(7, topn=2))
        [6, 8]
    """

    tracks_what_is_new = True

    def __init__(
        self,
        graph: Any,
        source: str | int = "source",
        target: str | int = "target",
        weight: str | int | None = None,
        directed: bool | None = None,
        *,
        encoding: str = "utf-8",
    ) -> None:
        if sparse.issparse(graph):
            nodes, sources, targets, weights = _of_matrix(graph)
        elif hasattr(graph, "is_directed"):
            nodes, sources, targets, weights = _of_networkx(graph, weight)
            directed = graph.is_directed() if directed is None else directed
        else:
            nodes, sources, targets, weights = _of_table(graph, source, target, weight, encoding)
        values = np.ones(len(sources)) if weights is None else weights
        links = sparse.csr_matrix((values, (sources, targets)), (len(nodes),) * 2)
        links.eliminate_zeros()
        if not links.nnz:
            raise ValueError("The graph has no edges.")
        if weights is None:
            links.data[:] = 1
        self.nodes, self.directed = nodes, bool(directed)
        # An edge without a direction is held once, even if it was listed both ways.
        self.links = links if directed else sparse.triu(links.maximum(links.T), format="csr")
        self.reading = {"edges": True, "source": source, "target": target, "weight": weight}
        self.reading |= {"directed": self.directed, "encoding": encoding}

    def __len__(self) -> int:
        return self.links.nnz

    def __iter__(self) -> Iterator[list[Key]]:
        """Only the nodes. A model takes the edges from `links`, which is far quicker."""
        return ([node] for node in self.nodes)

    def __repr__(self) -> str:
        return f"Edges<{len(self.nodes):,} nodes, {len(self):,} edges>"


def _of_matrix(matrix: Any) -> _Links:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A graph's matrix must be square, but its shape is {matrix.shape}.")
    links = sparse.coo_matrix(matrix)
    weights = checked_weights(links.data, "The matrix, as a list of edges,")
    return list(range(links.shape[0])), links.row, links.col, weights


def _of_networkx(graph: Any, weight: str | int | None) -> _Links:
    if odd := [node for node in graph if not isinstance(node, str | int | np.integer)]:
        raise TypeError(
            f"A node must be a string or an integer, not {odd[0]!r:.60}. Rename them with "
            "networkx.relabel_nodes(graph, str)."
        )
    keys = one_spelling_each(keys_of(words_of(graph)))
    nodes = sorted(set(keys), key=key_to_bytes)
    places = dict(zip(nodes, range(len(nodes)), strict=True))
    place_of = {node: places[key] for node, key in zip(graph, keys, strict=True)}
    edges = list(graph.edges(data=weight or False))
    sources, targets = (np.array([place_of[edge[end]] for edge in edges], int) for end in (0, 1))
    if not graph.is_directed():
        edges, sources, targets = (
            edges * 2,
            np.append(sources, targets),
            np.append(targets, sources),
        )
    if not weight:
        return nodes, sources, targets, None
    if edges and all(edge[2] is None for edge in edges):
        names = sorted({str(name) for *_, own in graph.edges(data=True) for name in own})
        raise ValueError(f"No edge has the attribute {weight!r}. They have {names or 'none'}.")
    weights = checked_weights([edge[2] for edge in edges], "The graph", [e[:2] for e in edges])
    return nodes, sources, targets, weights


def _of_table(
    table: Any, source: str | int, target: str | int, weight: str | int | None, encoding: str
) -> _Links:
    if not find_spec("pandas"):
        raise missing_extra("Reading a table of edges", "pandas", "tables")
    import pandas as pd

    are_unnamed = (source, target) == ("source", "target")
    if lines := edge_list(table, checked_encoding(encoding)):
        has_header = isinstance(source, str) and not "".join(lines[0][:2]).isdigit()
        table = pd.DataFrame(lines[has_header:], columns=lines[0] if has_header else None)
        source, target = (0, 1) if are_unnamed and not has_header else (source, target)
    is_table = isinstance(table, str | os.PathLike | dict) or hasattr(table, "columns")
    if not is_table and isinstance(table, Iterable) and not is_open_file(table):
        table = pd.DataFrame(table if isinstance(table, np.ndarray) else list(table))
        if are_unnamed and source not in table:
            if (width := table.shape[1]) not in (2, 3):
                raise ValueError(
                    "An edge is a pair of nodes, perhaps with a weight, but these rows have "
                    f"{width} values. Pass an adjacency matrix as a SciPy sparse one."
                )
            source, target = 0, 1
    if source == target:
        raise ValueError(f"source and target must name two columns, but both are {source!r}.")
    names = [source, target] if weight is None else [source, target, weight]
    columns = read_columns(table, names, checked_encoding(encoding))
    same_type = columns[0].dtype == columns[1].dtype
    ends = pd.concat([end if same_type else end.astype(object) for end in columns[:2]])
    codes, nodes = id_codes(ends, f"{source} or {target}", may_be_named_na=True)
    sources, targets = np.split(codes, 2)
    cells = None if weight is None else columns[2]
    rows, weights = usable_rows([sources, targets], names[:2], cells, weight)
    used, places = np.unique(np.append(sources[rows], targets[rows]), return_inverse=True)
    sources, targets = np.split(places, 2)
    return nodes[used].tolist(), sources, targets, None if weights is None else weights[rows]
