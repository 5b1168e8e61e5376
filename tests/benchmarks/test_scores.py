"""The scores that the benchmarks compute themselves, on cases that can be worked out by hand."""

import numpy as np
import pytest
from gensim.models import KeyedVectors

pytest.importorskip("resource", reason="the benchmarks measure memory with it")

from benchmarks.documents.tasks import Search
from benchmarks.phrases import f1_scores
from benchmarks.scale.replay import Event, Replay, Work
from benchmarks.terms.tasks import System, meaning_tasks
from benchmarks.tokenizers import merged_and_whole, numbered_terms, segmentation_f1
from sumparts import tokenize


def vectors_of(rows):
    vectors = KeyedVectors(3)
    vectors.add_vectors(list(rows), list(rows.values()))
    return vectors


def test_ndcg():
    second_place = Search([], [], [[1]]).ndcg(-np.arange(12.0)[None])
    assert second_place == pytest.approx(100 / np.log2(3))


def test_chunk_f1():
    rows = [
        ["The", "", "B-NP"],
        ["cat", "", "I-NP"],
        ["has", "", "B-VP"],
        ["a", "", "B-NP"],
        ["fish", "", "B-NP"],
    ]
    assert f1_scores([rows]) == {"NP": 2 / 5, "VP": 1}


def test_merged_terms():
    terms = numbered_terms(["IL-6 il-10 p53 cell 12"] * 5 + ["p21"])
    assert terms == ["il-6", "il-10", "p53"]
    assert merged_and_whole(terms, tokenize) == (0, 3)
    assert merged_and_whole(terms, lambda term: tokenize(term, "paper")) == (2, 0)


def test_segmentation_f1():
    assert segmentation_f1([["ab", "c"]], list) == 2 * 1 / (2 + 3)


def test_terms_are_scored_on_the_items_that_have_vectors(tmp_path):
    (tmp_path / "questions-phrases.txt").write_text(": towns\nA A_Times B B_Times\nA A_Times C B\n")
    (tmp_path / "turney2012.tsv").write_text(
        "a times\tpaper\ta\ttimes\tb\tabsent\tabsent\tabsent\n"
    )
    (tmp_path / "cordeiro-en.tsv").write_text("a times\t1\nb times\t4\nc times\t2\n")
    a, b, times = np.eye(3)
    rows = {"a": a, "b": b, "times": times, "paper": a - b + times, "a times": a + times}
    right = System(vectors_of(rows | {"b times": b + times}), lambda term: ord(term[0]))
    wrong = System(vectors_of(rows | {"b times": -b, "paper": -a}), lambda term: -ord(term[0]))
    scores = [(task.score(right), task.score(wrong)) for task in meaning_tasks(tmp_path)]
    expected = [[1, 0], [1, 0], [1, 0], [1, -1]]
    assert [[score.value for score in pair] for pair in scores] == expected
    assert [pair[0].used for pair in scores] == [1, 1, 1, 2]


@pytest.mark.parametrize(
    ("task", "bandwidth", "seconds"),
    [
        ((0, 1, 1, 0), 1, 3),  # the main thread's second, and two rounds of four tasks
        ((1, 0, 0, 0), 1, 9),  # the GIL lets one run at a time
        ((0, 1, 1, 10), 20, 5),  # four tasks together want twice the bandwidth
    ],
)
def test_replay_on_four_cores(task, bandwidth, seconds):
    tasks, nothing = [Work(*task) for _ in range(8)], Work(0, 0, 0)
    events = [Event(nothing, kind, own) for kind in ("submit", "wait") for own in tasks]
    events.append(Event(Work(1, 0, 0), "end", None))
    assert Replay(4, bandwidth).seconds(events) == pytest.approx(seconds, rel=0.01)
