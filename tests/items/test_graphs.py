"""The guide's example of a graph, with walks from the `node2vec` package."""

import re
from pathlib import Path

import numpy as np
import pytest

GUIDE = Path(__file__).parents[2] / "docs" / "guides" / "items.md"


def test_a_nodes_nearest_vector_is_of_a_node_close_by():
    pytest.importorskip("node2vec", reason="It pins NumPy 1, so no extra installs it.")
    example = {}
    exec(re.search(r"```py\n(.*?)```", GUIDE.read_text("utf-8"), re.S)[1], example)
    graph, model, distance = (
        example["graph"],
        example["model"],
        example["networkx"].shortest_path_length,
    )
    steps = [distance(graph, node, model.most_similar(node)[0][0]) for node in graph]
    assert np.mean(np.array(steps) <= 2) > 0.95
