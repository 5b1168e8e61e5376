"""`Edges`."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from sumparts import Edges, SumModel
from sumparts.counts.cooccurrence import to_csr


def planted():
    """Five groups of forty, with few edges between them."""
    groups = np.arange(200) // 40
    chances = np.where(groups[:, None] == groups, 0.2, 0.005)
    sources, targets = np.nonzero(np.triu(np.random.default_rng(0).random((200, 200)) < chances, 1))
    return pd.DataFrame({"source": sources, "target": targets})


def train(*graph, workers=1, **options):
    return SumModel(Edges(*graph, **options), vector_size=16, workers=workers)


def vectors_of(model):
    return np.array([model.wv[node] for node in range(200)])


def counts_of(model):
    statistics = model._state.statistics
    order = np.argsort(statistics.vocabulary.keys)
    return to_csr(statistics.count_blocks, statistics.window.columns).toarray()[order][:, order]


def test_a_nodes_nearest_are_of_its_group():
    model = train(planted())
    assert np.mean([model.most_similar(n)[0][0] // 40 == n // 40 for n in range(200)]) > 0.97


def test_a_node_without_edges_has_no_made_up_vector_until_it_gets_one():
    table = planted()
    model = train(sparse.csr_matrix((np.ones(len(table)), table.values.T), (201, 201)))
    assert not model.wv[200].any() and model.wv[199].any()
    assert 200 not in dict(model.most_similar(0, topn=300))
    model.train(Edges(pd.DataFrame({"source": [200] * 3, "target": [1, 2, 3]})))
    assert model.most_similar(200)[0][0] < 40


def test_every_form_of_a_graph_gives_the_same_bits():
    networkx, table = pytest.importorskip("networkx"), planted()
    expected = vectors_of(train(table))
    matrix = sparse.coo_array((np.ones(len(table)), table.to_numpy().T), (200, 200))
    both_ways = pd.concat([table, table.set_axis(["target", "source"], axis=1), table[:9]])
    pairs = table.to_numpy().tolist()
    for graph in (
        pairs,
        matrix,
        matrix + matrix.T,
        both_ways[::-1],
        networkx.from_pandas_edgelist(table),
    ):
        assert np.array_equal(vectors_of(train(graph, workers=3)), expected)


def test_weights_and_directions_count():
    table = pd.DataFrame({"source": list("aabd"), "target": list("bcda"), "w": [1, 9, 1, 1]})
    for weights, first in (([1, 9, 1, 1], "c"), ([9, 1, 1, 1], "b")):
        model = train(table.assign(w=weights), weight="w", directed=True)
        assert model.recommend(["a"])[0][0] == first
    assert train(table, directed=True).recommend(["b"])[0][0] == "d"
    assert "c" not in train(table.assign(w=[1, 0, 1, 1]), weight="w").wv
    with pytest.raises(ValueError, match="negative"):
        Edges(table.assign(w=-1), weight="w")


@pytest.mark.parametrize("old", [500, 800])
def test_an_update_counts_each_edge_once(tmp_path, old):
    table = planted()
    train(table[:old]).save(tmp_path / "m")
    model, whole = SumModel.load(tmp_path / "m"), train(table)
    for update in (table[old - 50 :], table):
        model.train(Edges(update))
        assert np.array_equal(counts_of(model), counts_of(whole))
        assert model.info()["tokens"] == whole.info()["tokens"]
        assert np.mean([model.most_similar(n)[0][0] // 40 == n // 40 for n in range(200)]) > 0.95
    with pytest.raises(TypeError, match="only with Edges"):
        model.train([[1, 2]])


def test_the_linked_nodes_of_a_tiny_graph_get_vectors():
    model = train(sparse.csr_matrix(([1.0], ([0], [1])), (3, 3)))
    assert len(model.wv) == 3 and np.isfinite(model.wv.vectors).all()
    assert model.wv.vectors.any(axis=1).tolist() == [True, True, False]
    for bad, cause in (
        (sparse.csr_matrix((2, 3)), "square"),
        (sparse.csr_matrix((2, 2)), "no edges"),
    ):
        with pytest.raises(ValueError, match=cause):
            Edges(bad)


def test_recommend_gives_the_heaviest_edges_first_and_strangers_last():
    graph = pytest.importorskip("networkx").les_miserables_graph()
    model = train(graph, weight="weight")
    for node in graph:
        answer = model.recommend([node], graph.degree(node))
        weights = [graph[node][other]["weight"] for other, _ in answer]
        assert weights == sorted(weights, reverse=True)


@pytest.mark.parametrize(
    ("top", "line", "ends"),
    [
        ("", "{} {}", ()),
        ("", "{} {} {{'kind': 1}}", ()),
        ("# A graph\n# From\tTo\n", "{}\t{}", ()),
        ("a b\n", " {}  {}\r", ("a", "b")),
    ],
    ids=["spaces", "networkx", "comments", "header"],
)
def test_an_edge_list_as_graph_tools_write_it(tmp_path, top, line, ends):
    lines = [line.format(*edge) for edge in planted().to_numpy()]
    (path := tmp_path / "graph.edgelist").write_text(top + "\n".join(lines))
    assert (Edges(path, *ends).links != Edges(planted().astype(str)).links).nnz == 0


def test_what_could_be_misread_as_edges_is_refused(tmp_path):
    (tmp_path / "cities.txt").write_text("Rome Oslo\nNew York Rome\n")
    with pytest.raises(ValueError, match="New York Rome"):
        Edges(tmp_path / "cities.txt", 0, 1)
    for array in (np.ones((5, 5), int), planted().to_numpy().T):
        with pytest.raises(ValueError, match="pair of nodes"):
            Edges(array)


def test_any_iterable_of_pairs_is_a_list_of_edges():
    networkx, table = pytest.importorskip("networkx"), planted()
    graph = networkx.from_pandas_edgelist(table)
    for pairs in (graph.edges, set(graph.edges), zip(table.source, table.target, strict=True)):
        assert (Edges(pairs).links != Edges(table).links).nnz == 0
    networkx.set_edge_attributes(graph, 2, "weight")
    with pytest.raises(ValueError, match=r"No edge has the attribute 'wt'.*'weight'"):
        Edges(graph, weight="wt")
