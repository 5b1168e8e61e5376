import importlib
import sys
from xml.dom import minidom

import matplotlib
import pytest
from matplotlib import pyplot
from support.builders import vectors_of

from sumparts import evaluation, plot

matplotlib.use("agg")
AWKWARD = ["$\\frac{$", "_hidden", "$5 or $6"]


@pytest.fixture
def ax():
    figure, ax = pyplot.subplots()
    yield ax
    figure.canvas.draw()  # mathtext fails only here
    pyplot.close(figure)


@pytest.fixture
def wv():
    return vectors_of(dict(zip([*AWKWARD, "a"], [[1, 0], [0, 1], [1, 1], [-1, 0]], strict=True)))


def test_word_map(wv, ax):
    assert plot.word_map(wv, AWKWARD, [("a", "a _hidden")], ax) is ax
    assert [text.get_text() for text in ax.texts] == ["", *AWKWARD, "a", "a _hidden"]
    assert ax.texts[0].arrow_patch
    with pytest.raises(KeyError, match="zorblax"):
        plot.word_map(wv, ["a", "zorblax"])


def test_dendrogram(wv, ax):
    assert plot.dendrogram(wv, AWKWARD, ax) is ax
    assert {text.get_text() for text in ax.get_yticklabels()} == set(AWKWARD)


@pytest.mark.parametrize("draw", [plot.word_map, plot.dendrogram])
def test_control_characters_are_spelt_out(tmp_path, ax, draw):
    wv = vectors_of({"\x1b[32mok": [1, 0], "a\0\uffff": [0, 1], "<&>": [1, 1]})
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw(wv, wv.index_to_key, ax=ax).figure.savefig(tmp_path / "p.svg")
    texts = minidom.parse(str(tmp_path / "p.svg")).getElementsByTagName("text")
    assert {r"\x1b[32mok", r"a\x00\uffff", "<&>"} <= {text.firstChild.data for text in texts}


def test_recall_by_length(model, ax):
    recall = evaluation.phrase_recall(model.wv, model.validation_phrases)
    assert plot.recall_by_length({AWKWARD[0]: model, AWKWARD[1]: recall}, ax=ax) is ax
    assert [text.get_text() for text in ax.get_legend().get_texts()] == AWKWARD[:2]
    assert [line.get_ydata()[0] for line in ax.lines] == [100 * recall.by_length[2][1].value] * 2


def test_training_curves(model, ax):
    assert plot.training_curves(model, ax) is ax
    assert list(ax.lines[2].get_ydata()) == [epoch["validation_recall"] for epoch in model.history]


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    monkeypatch.delitem(sys.modules, "sumparts.plot")
    with pytest.raises(ImportError, match=r"pip install.*\[plot\]"):
        importlib.import_module("sumparts.plot")


def test_sentiment_tree(ax):
    assert plot.sentiment_tree("(0 (2 $\\frac{$) (4 good))", ax=ax) is ax
    assert [text.get_text() for text in ax.texts] == ["2", "4", "0", "$\\frac{$", "good"]
    (left, _), (right, _), root = (text.get_position() for text in ax.texts[:3])
    assert root == ((left + right) / 2, 1)
    positive, negative = (text.get_bbox_patch().get_facecolor() for text in ax.texts[1:3])
    assert positive[2] > positive[0] and negative[0] > negative[2]
    with pytest.raises(ValueError, match="'meh', which is not in labels"):
        plot.sentiment_tree("(meh film)", ["bad", "good"])
    with pytest.raises(ValueError, match="too large"):
        plot.sentiment_tree("(2 (2 a) " * 100 + "(2 a)" + ")" * 100)
