import numpy as np
import pytest
from builders import vectors_of

from benchmarks import terms
from benchmarks.term_tasks import System, meaning_tasks


def test_systems_are_scored_on_what_both_cover(tmp_path):
    (tmp_path / "questions-phrases.txt").write_text(": towns\nA A_Times B B_Times\nA A_Times C B\n")
    (tmp_path / "turney2012.tsv").write_text(
        "a times\tpaper\ta\ttimes\tb\tabsent\tabsent\tabsent\n"
    )
    (tmp_path / "cordeiro-en.tsv").write_text("a times\t1\nb times\t4\nc times\t2\n")
    a, b, times = np.eye(3)
    rows = {"a": a, "b": b, "times": times, "paper": a - b + times, "a times": a + times}
    right = System(vectors_of(rows | {"b times": b + times, "c": -a}), lambda term: ord(term[0]))
    wrong = System(vectors_of(rows | {"b times": -b, "paper": -a}), lambda term: -ord(term[0]))
    scores = [task.scores([right, wrong]) for task in meaning_tasks(tmp_path)]
    expected = [[1, 0], [1, 0], [1, 0], [1, 0], [1, -1]]
    assert [[score.value for score in pair] for pair in scores] == expected
    assert [pair[0].used for pair in scores] == [1, 1, 1, 1, 2]


def test_precision_asks_for_the_labels_that_it_lacks(lee_file, tmp_path, monkeypatch):
    monkeypatch.setattr(terms, "LABELS", tmp_path)
    arguments = ["precision", "--corpus", str(lee_file), "--tokenized", "--out", str(tmp_path)]
    arguments += ["--name", "lee", "--min-count", "20"]
    with pytest.raises(SystemExit, match="west bank") as stopped:
        terms.main(arguments)
    sample = str(stopped.value).splitlines()[1:]
    (tmp_path / "lee.tsv").write_text("".join(f"{t}\t{int(t == 'west bank')}\n" for t in sample))
    terms.main(arguments)
    assert f"| {1 / len(sample):.1%} |" in (tmp_path / "benchmarks.md").read_text("utf-8")
