"""A tiny run of the whole comparison. Nothing here is timed."""

import gzip
import runpy
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from gensim import downloader
from scipy import sparse

from benchmarks import chunking, downstream, measure, report, run, synthetic, systems
from benchmarks.replay import Event, Replay, Work


@pytest.fixture
def only_cbow_in_a_new_process(monkeypatch):
    """Starting Python costs more than these runs, so the other systems' commands run here."""
    start = subprocess.run

    def run_command(command, **options):
        if command[1:3] != ["-m", "benchmarks.measure"] or '"cbow"' in command[3]:
            return start(command, **options)
        monkeypatch.setattr(sys, "argv", list(map(str, command[2:])))
        runpy.run_path(measure.__file__, run_name="__main__")

    monkeypatch.setattr(subprocess, "run", run_command)


@pytest.mark.usefixtures("only_cbow_in_a_new_process")
def test_the_default_benchmark_runs_and_resumes(lee, tmp_path, monkeypatch):
    """text8 can't be downloaded in a test, so a file of the same form stands in."""
    text8 = tmp_path / "text8.gz"
    text8.write_bytes(
        gzip.compress(" ".join(w for s in lee[:120] for w in s if w.islower()).encode())
    )
    monkeypatch.setattr(downloader, "load", lambda name, return_path: {"text8": str(text8)}[name])
    arguments = ["--cache", str(tmp_path / "cache"), "--out", str(tmp_path / "out")]
    arguments += ["--min-count", "5", "--vector-size", "8", "--seeds", "1"]
    arguments += [] if find_spec("glove") else ["--skip", "glove"]
    run.main(arguments)
    page = (tmp_path / "out" / "benchmarks.md").read_text("utf-8")
    assert all(
        page.count(f"| {label} |") >= 3
        for label, (system, _) in run.SYSTEMS.items()
        if system not in arguments
    )
    assert {path.name for path in (tmp_path / "out" / "figures").iterdir()} == {
        "text8-recall.png",
        "text8-time.png",
    }

    monkeypatch.setattr(subprocess, "run", lambda *_, **__: pytest.fail("a finished run ran again"))
    run.main(arguments)
    assert (tmp_path / "out" / "benchmarks.md").read_text("utf-8") == page


def test_a_section_keeps_its_place_and_users_text_stays_text(tmp_path):
    (page := tmp_path / "other.md").write_text("before\n<!-- t -->\nold\n<!-- /t -->\nafter\n")
    report.Section(tmp_path, "t").table(["a|b"], [["*x*\n<y>"]]).write()
    assert page.read_text() == (
        "before\n<!-- t -->\n| a\\|b |\n| --- |\n| \\*x\\* \\<y\\> |\n\n"
        f"Measured on {report.hardware()}.\n<!-- /t -->\nafter\n"
    )


def test_coals_is_the_root_of_each_positive_correlation():
    counts = np.array([[4, 1, 0], [1, 0, 5], [2, 2, 2]], np.float32)
    rows, columns = np.nonzero(counts)
    rows, columns = (np.repeat(own, counts[rows, columns].astype(int)) for own in (rows, columns))
    expected = [[np.corrcoef(rows == i, columns == j)[0, 1] for j in range(3)] for i in range(3)]
    assert np.allclose(
        systems.coals(sparse.csr_matrix(counts)).toarray(), np.sqrt(np.clip(expected, 0, 1))
    )


def test_downstream_tasks(model, tmp_path):
    (tmp_path / "sst").write_text("1 test cricket\n0 israeli troops\n" * 5)
    (tmp_path / "ud").write_text("# text\n1-2\tx\n1\tThe\t_\tDET\t_\n2\tpolice\t_\tNOUN\t_\n\n" * 5)
    for features, name in (
        (downstream.sentence_features, "sst"),
        (downstream.window_features, "ud"),
    ):
        examples = features(model.wv, tmp_path / name)
        score = downstream.accuracy(examples, examples)
        assert (score.value, score.used) == (1, 10)


def test_chunk_f1():
    rows = [
        ["The", "", "B-NP"],
        ["cat", "", "I-NP"],
        ["has", "", "B-VP"],
        ["a", "", "B-NP"],
        ["fish", "", "B-NP"],
    ]
    assert chunking.f1_scores([rows]) == {"NP": 2 / 5, "VP": 1}


def test_synthetic_text_is_no_copy(lee_file):
    real = lee_file.read_bytes().split()
    made = b"".join(piece.tobytes() for piece in synthetic.generate(lee_file, len(real))).split()
    assert abs(len(made) - len(real)) < 400
    assert 0.8 < np.mean([a == b for a, b in zip(real, made, strict=False)]) < 0.97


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
