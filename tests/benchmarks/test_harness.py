"""The benchmarks' command, caches and tables. Nothing here is timed."""

import sys
from functools import partial

import pytest

pytest.importorskip("resource", reason="the benchmarks measure memory with it")

from benchmarks import __main__ as command
from benchmarks.harness import Bench, Table, made_up, tables, training

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def count_runs(job, text, size=1):
    with job.timed(), open(text.with_name("runs"), "a") as runs:
        runs.write(str(size))
    return {"text": text.read_text()}


@pytest.fixture
def work(tmp_path):
    (tmp_path / "text").write_text("first")
    return partial(count_runs, text=tmp_path / "text")


@pytest.fixture
def new_bench(tmp_path):
    return partial(Bench, tmp_path / "data", tmp_path / "cache", smoke=True)


def test_a_peer_runs_again_only_for_other_settings_or_data(new_bench, work, tmp_path):
    for own in work, work, partial(work, size=2):
        assert new_bench().peer("other", "numpy", own).figures == {"text": "first"}
    (tmp_path / "text").write_text("second")
    assert new_bench().peer("other", "numpy", work).figures == {"text": "second"}
    assert (tmp_path / "runs").read_text() == "121"


def test_only_the_chosen_and_installed_peers_are_run(new_bench, work):
    assert new_bench(peers=["cached"]).peer("other", "numpy", work) is None
    assert new_bench(peers=["third"]).peer("other", "numpy", work) is None
    assert new_bench().peer("other", "no-such-package", work) is None
    run = new_bench(peers=["other"]).peer("other", "numpy", work)
    assert run and new_bench(peers=["cached"]).peer("other", "numpy", work) == run


def test_our_runs_take_turns_and_are_shared_within_one_command(new_bench, work, tmp_path):
    bench = new_bench(rounds=2)
    bench.in_turns({"one": work, "two": partial(work, size=2)})
    bench.ours(work)
    new_bench().ours(work)
    assert (tmp_path / "runs").read_text() == "12121"


def test_a_model_is_kept_until_the_package_changes(new_bench, tmp_path, monkeypatch):
    made_up.write_shared_data(tmp_path / "data")
    first = new_bench().model_file("wiki-small", epochs=0).stat().st_mtime_ns
    assert new_bench().model_file("wiki-small", epochs=0).stat().st_mtime_ns == first
    monkeypatch.setattr("benchmarks.harness.bench.source_digest", lambda: "changed")
    assert new_bench().model_file("wiki-small", epochs=0).stat().st_mtime_ns != first


def test_a_peers_program_runs_in_a_child_process(new_bench, tmp_path):
    (program := tmp_path / "program").write_text(
        f"#!{sys.executable}\n"
        "import struct, sys\n"
        "given = dict(zip(sys.argv[1::2], sys.argv[2::2]))\n"
        "row = struct.pack('2f', float(given['-window']), float(given['-iter']))\n"
        "open(given['-output'], 'wb').write(b'2 2\\n</s> %b\\ncat %b\\n' % (row, row))\n"
        "open(given['-save-vocab'], 'w').write('</s> 3\\ncat 7\\n')\n"
    )
    program.chmod(0o755)
    bench = new_bench(smoke=False, pword2vec=program)
    vectors = bench.peer_vectors("pword2vec", "lee")
    assert vectors.index_to_key == ["cat"] and vectors.get_vecattr("cat", "count") == 7
    assert vectors["cat"].tolist() == [training.WINDOW, training.EPOCHS]
    assert bench.word_peer("pword2vec", "lee").peak_mb > 0


def test_a_table_keeps_its_place_and_text_stays_text(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "commit", lambda: "abc")
    (page := tmp_path / "any.md").write_text("before\n<!-- a.b -->\nold\n<!-- /a.b -->\nafter\n")
    table = Table({"*x*": {"a|b": "<y>\nz"}, "peer": None})
    tables.write_table(tmp_path, "a.b", table)
    assert page.read_text() == (
        "before\n<!-- a.b -->\n|  | a\\|b |\n| --- | --- |\n| \\*x\\* | \\<y\\> z |\n"
        f"| peer | not measured |\n\nMeasured on {tables.machine()}, at commit abc.\n"
        "<!-- /a.b -->\nafter\n"
    )
    tables.write_table(tmp_path, "a.new", table)
    assert str(table) in (tmp_path / "a.md").read_text()


def test_one_table_is_run_and_printed(capsys):
    command.main(["speed.lee", "--smoke", "--peers", "cbow"])
    printed = capsys.readouterr().out
    assert printed.count("## ") == 1
    assert "skip-gram | not measured" in printed and "CBOW | not measured" not in printed


@pytest.mark.parametrize(
    "arguments",
    [["nothing", "--smoke"], ["speed.no", "--smoke"], ["speed"], ["--smoke", "--write"]],
)
def test_wrong_arguments_are_refused(arguments):
    with pytest.raises(SystemExit) as stopped:
        command.main(arguments)
    assert stopped.value.code


def test_missing_data_is_named_and_the_other_tables_still_run(tmp_path, capsys):
    folders = ["--data", str(tmp_path), "--cache", str(tmp_path)]
    with pytest.raises(SystemExit, match=r"phrases\.chunker, tokenizers\.chinese"):
        command.main(["phrases.chunker", "tokenizers.chinese", *folders])
    assert "conll2000-test.txt is missing" in capsys.readouterr().err
