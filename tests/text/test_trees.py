import pytest
from hypothesis import given
from hypothesis import strategies as st

from sumparts.text.trees import Tree

LABELS = st.sampled_from(["0", "4", "-1", "007", "good"])
TREES = st.recursive(
    st.builds("({} {})".format, LABELS, st.sampled_from(["a", "8\xa01/2", "-LRB-", "日本"])),
    lambda parts: st.builds("({} {} {})".format, LABELS, parts, parts),
)


@given(TREES)
def test_a_tree_is_written_as_it_was_read(text):
    assert str(Tree.from_string(text)) == str(Tree.from_string(text.replace(") ", ")\t "))) == text


def test_nodes_are_numbered_words_first():
    tree = Tree.from_string(r"(1 (2 -LRB-) (3 (4 a\/b) (x c)))")
    assert tree == Tree(("(", "a/b", "c"), ((1, 2), (0, 3)), (2, 4, "x", 3, 1))
    assert (tree.spans[3:], tree.heights) == ([(1, 3), (0, 3)], [0, 0, 0, 1, 2])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "Expected one tree"),
        ("(1 a) (1 b)", "Expected one tree"),
        ("(1 a))", "closes nothing"),
        ("(1 (1 a)", "not closed"),
        ("(1 (1 a))", "exactly two parts"),
        ("(1 a b)", "exactly two parts"),
        ("()", "exactly two parts"),
        pytest.param("(" * 100_000, "limit of 1,000 words", id="deep"),
    ],
)
def test_a_malformed_tree(text, message):
    with pytest.raises(ValueError, match=message):
        Tree.from_string(text)


@pytest.mark.parametrize("joins", [[], [(0, 1), (0, 2)], [(0, 2), (3, 1)], [(0, 4), (1, 2)]])
def test_joins_must_make_one_tree(joins):
    with pytest.raises(ValueError, match="two neighbours"):
        Tree(("a", "b", "c"), tuple(joins), (0,) * 5)
