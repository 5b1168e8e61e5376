import pytest

pytest.importorskip("torch")

import torch
from support.made_up import WV, sentiment, trees

from sumparts.nn import Tree, TreeSentiment
from sumparts.nn.tree_building import join_best_first
from sumparts.nn.tree_network import CELLS, compose

TEST = trees(100, 2)


@pytest.mark.parametrize("cell", ["lstm", "recursive"])
def test_negation_flips_only_its_own_subtree(cell):
    model = sentiment(cell)
    assert model.score(TEST) == model.score(TEST, binary=True) == 1
    assert list(map(str, model.parse(TEST))) == TEST


@pytest.mark.filterwarnings("ignore:The model scores")
def test_the_mean_knows_the_words_but_not_the_scope_of_negation():
    assert sentiment("mean").predict(["good", "bad"]) == [4, 0]
    assert sentiment("mean").score(TEST) < 0.7


def test_plain_sentences_get_the_trees_that_training_had():
    assert str(sentiment().parse("Film not good")) == "(0 (2 Film) (0 (2 not) (4 good)))"
    assert sentiment().score(TEST, given_trees=False) == 1
    assert sentiment().predict(["not film good", ["not", "good", "film"], " "]) == [4, 0, None]
    assert sentiment().predict("") is None


def test_text_that_starts_with_a_bracket_is_no_tree():
    assert sentiment().parse("(2 stars) bad").words == ("(", "2", "stars", ")", "bad")
    with pytest.raises(ValueError, match="not closed"):
        sentiment().parse("(2 (2 not) (4 good)")


def test_the_best_fitting_neighbours_are_joined_first():
    tree = join_best_first(list("abcde"), [3, 0, 1, 2])
    assert tree.spans[5:] == [(0, 2), (3, 5), (2, 5), (0, 5)]


@pytest.mark.parametrize("name", CELLS)
def test_batching_by_level_equals_one_node_at_a_time(name):
    torch.manual_seed(0)
    batch = [join_best_first(["w"] * n, torch.rand(n).tolist()) for n in (7, 1, 12, 2)]
    cell, words, expected = CELLS[name](5, 4), torch.randn(22, 5), []
    for tree, rows in zip(batch, words.split([7, 1, 12, 2]), strict=True):
        states = list(cell.leaves(rows))
        for left, right in tree.joins:
            states.append(cell.join(torch.stack([states[left], states[right]])[None])[0])
        expected.append(cell.vectors(torch.stack(states)))
    torch.testing.assert_close(compose(cell, words, batch), torch.cat(expected))


def test_the_deepest_tree_is_labelled_and_a_longer_sentence_refused():
    deep = "(2 (2 film) " * 999 + "(4 good)" + ")" * 999
    assert len(sentiment().parse(deep).labels) == 1999
    with pytest.raises(ValueError, match="Sentence 2 has 1,001 tokens"):
        sentiment().predict(["good", "good " * 1001])


def test_a_malformed_tree_names_its_file_and_line(tmp_path):
    (tmp_path / "trees.txt").write_text(f"{TEST[0]}\n\n(2 (2 a) (2 b) (2 c))\n")
    with pytest.raises(ValueError, match=r"trees.txt, line 3: .* exactly two parts"):
        TreeSentiment(WV).fit(tmp_path / "trees.txt")
    with pytest.raises(TypeError, match="Tree 1 has the label None"):
        TreeSentiment(WV).fit([Tree(("a",), (), (None,))] * 2)


def test_binary_scoring_leaves_neutral_sentences_out():
    data = ["(4 good)", "(0 good)", "(2 film)", "(2 plot)"]
    assert (sentiment().score(data), sentiment().score(data, binary=True)) == (0.75, 0.5)
    with pytest.raises(ValueError, match="neutral"):
        sentiment().score(data[2:], binary=True)
