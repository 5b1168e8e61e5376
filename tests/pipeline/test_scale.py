"""Memory limits, executors and checkpoints change the speed, never the result."""

import gc
import multiprocessing
import os
import re
import subprocess
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from conftest import LEE, SMALL, assert_same, write_tokens
from distributed import Client, LocalCluster
from gensim.models.callbacks import CallbackAny2Vec

from sumparts import RawText, SumModel, _fast, chunk
from sumparts.cli import main
from sumparts.counts import cooccurrence, counters
from sumparts.counts.cluster.counter import _survey
from sumparts.phrases import counting
from sumparts.runtime import memory
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool


@pytest.fixture
def small_shards(monkeypatch):
    monkeypatch.setattr("sumparts.counts.cluster.counter._MOST_SHARD_BYTES", 60_000)


@pytest.fixture
def everything_spills(monkeypatch):
    spilled, spill = [], MemoryBudget._spill
    monkeypatch.setattr(MemoryBudget, "_room", lambda budget: 0)
    monkeypatch.setattr(
        MemoryBudget, "_spill", lambda budget, array: spilled.append(spill(budget, array))
    )
    monkeypatch.setattr(cooccurrence, "LEAST_BATCH_TOKENS", 20_000)
    return spilled


@pytest.mark.parametrize(
    ("text", "size"),
    [("4GB", 4e9), ("700 mb", 7e8), ("1.5G", 1.5e9), ("2MiB", 2**21), (12, 12), (1e9, 1e9)],
)
def test_sizes(text, size):
    assert memory.parse_limit(text) == size


def test_spilling_changes_nothing(lee_file, small, tmp_path, everything_spills, tiny_blocks):
    model = SumModel(corpus_file=lee_file, memory_limit="64GB", temp_dir=tmp_path, **SMALL)
    assert len(everything_spills) > 500
    assert_same(model, small)
    if sys.platform == "win32":  # where a temporary file has a name until it is closed
        del model, everything_spills[:]
        gc.collect()
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="counts open files")
def test_temporary_files_go_where_told_and_leave_after_an_error(
    lee, tmp_path, everything_spills, tiny_blocks
):
    def open_here():
        links = (os.path.realpath(f"/proc/self/fd/{fd}") for fd in os.listdir("/proc/self/fd"))
        return [link for link in links if link.startswith(str(tmp_path))]

    def corpus():
        yield from lee
        assert open_here()
        raise KeyboardInterrupt

    try:
        SumModel(corpus(), temp_dir=tmp_path)
    except KeyboardInterrupt:
        assert everything_spills
    assert not open_here()


def test_a_budget_moves_arrays_out_when_a_stage_needs_the_room():
    budget = MemoryBudget(psutil.Process().memory_info().rss + 500 * memory.MEGABYTE)
    stored = budget.keep(np.arange(1000))
    assert isinstance(stored.place, np.ndarray)
    budget.grant(Need(900 * memory.MEGABYTE))
    assert not isinstance(stored.place, np.ndarray)
    assert stored.read(10, 13).tolist() == [10, 11, 12]


def test_a_budget_allows_as_many_tasks_as_fit_and_makes_room_for_those_that_run(monkeypatch):
    monkeypatch.setattr(MemoryBudget, "_unmovable_bytes", lambda budget: 0)
    budget = MemoryBudget(1000)
    stored = budget.keep(np.zeros(500, np.uint8))
    assert budget.grant(Need(100, 200), workers=2) == 4
    assert isinstance(stored.place, np.ndarray)
    assert budget.grant(Need(0, 2000), workers=2) == 1
    assert not isinstance(stored.place, np.ndarray)


@pytest.mark.parametrize("free", [0, 10**12])
def test_with_no_limit_large_counts_wait_on_disk_if_it_has_room(monkeypatch, lee, small, free):
    monkeypatch.setattr("sumparts.runtime.budget._BYTES_NOT_SET_ASIDE", 100_000)
    monkeypatch.setattr("shutil.disk_usage", lambda folder: SimpleNamespace(free=free))
    model = SumModel(lee, **SMALL)
    blocks = model._state.statistics.count_blocks
    assert all(block.groups.is_in_memory for block in blocks) == (free == 0)
    assert_same(model, small)


def counts_of_random_pairs(budget):
    blocks = np.random.default_rng(0).integers(300, size=(3, 50_000, 2), dtype=np.int32)
    starts = np.arange(0, 100_000, 2)
    phrase_counts = [
        counting.PhraseCounts.of_spans(ids.ravel(), starts, starts + 2, budget) for ids in blocks
    ]
    return phrase_counts, Counter(map(tuple, blocks.reshape(-1, 2).tolist()))


def test_phrases_add_up_the_same_in_buckets_split_to_fit(monkeypatch):
    phrase_counts, expected = counts_of_random_pairs(MemoryBudget())
    whole, _ = counting.frequent_phrases(phrase_counts, 2, Pool(), MemoryBudget())
    monkeypatch.setattr(MemoryBudget, "_room", lambda budget: 0)
    monkeypatch.setattr(counting, "_LEAST_SHARE_BYTES", 100_000)
    sizes, add_up = [], _fast.add_up_runs
    monkeypatch.setattr(_fast, "add_up_runs", lambda *of: sizes.append(len(of[1])) or add_up(*of))
    phrases, counts = counting.frequent_phrases(phrase_counts, 2, Pool(), MemoryBudget())
    assert max(sizes) < expected.total() / 200
    assert np.array_equal(phrases.values, whole.values)
    found = dict(zip(map(tuple, phrases.values.reshape(-1, 2).tolist()), counts, strict=True))
    assert found == {pair: count for pair, count in expected.items() if count >= 2}


def test_adding_up_phrases_makes_room_in_a_full_budget_or_refuses(monkeypatch):
    monkeypatch.setattr(MemoryBudget, "_unmovable_bytes", lambda budget: 0)
    monkeypatch.setattr(counting, "_LEAST_SHARE_BYTES", 1)
    budget = MemoryBudget(12 * memory.MEGABYTE)
    phrase_counts, _ = counts_of_random_pairs(budget)
    filler = budget.keep(np.zeros(9 * memory.MEGABYTE, np.uint8))
    assert isinstance(filler.place, np.ndarray)
    counting.frequent_phrases(phrase_counts, 1, Pool(), budget)
    assert not isinstance(filler.place, np.ndarray)
    with pytest.raises(ValueError, match=r"too small for about [67]\d,\d+ phrases"):
        counting.frequent_phrases(phrase_counts, 1, Pool(), MemoryBudget(memory.MEGABYTE))


def test_too_low_a_limit_is_refused_with_one_that_does(lee, small):
    with pytest.raises(ValueError, match="memory_limit is too small for 1,") as refusal:
        SumModel(lee, memory_limit="10MB", **SMALL)
    assert_same(
        SumModel(lee, memory_limit=re.search(r"\d+MB", str(refusal.value))[0], **SMALL), small
    )
    one_shot = iter(lee)
    with pytest.raises(ValueError, match="least that would do"):
        SumModel(one_shot, memory_limit="10MB")
    assert next(one_shot) == lee[0]


@pytest.mark.parametrize("phrases", ["chunks", "collocations", lambda tokens: chunk(tokens)])
def test_threads_as_the_executor(lee, lee_file, small_shards, tiny_blocks, phrases):
    expected = SumModel(lee, phrases=phrases, **SMALL)
    with ThreadPoolExecutor(3) as executor:
        for corpus in ({"corpus_file": lee_file}, {"sentences": iter(lee)}):
            model = SumModel(**corpus, phrases=phrases, executor=executor, **SMALL)
            assert_same(model, expected)
            assert model.corpus_count == len(lee)


def test_processes_as_the_executor_with_an_update_and_an_error(tmp_path, lee, small_shards):
    first, second = write_tokens(tmp_path / "a", lee[:150]), write_tokens(tmp_path / "b", lee[150:])
    (tmp_path / "bad").write_bytes(b"caf\xe9")
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        models = [SumModel(RawText(first), executor=where, **SMALL) for where in (None, executor)]
        for model in models:
            model.train(RawText(second))
        with pytest.raises(ValueError, match="bad is not utf-8"):
            SumModel(RawText(tmp_path), executor=executor)
    assert_same(*models)


def test_dask_with_a_worker_killed_in_mid_count(model, tmp_path, small_shards):
    marker = str(tmp_path / "killed")

    def die_once_while_counting():
        from sumparts.counts import counters

        count = counters.count_text

        def dying(*arguments):
            try:
                open(marker, "x").close()
            except FileExistsError:
                return count(*arguments)
            psutil.Process().kill()

        counters.count_text = dying

    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        client.run(die_once_while_counting)
        assert_same(SumModel(RawText(LEE), executor=client), model)
        assert os.path.exists(marker)
        assert (
            main(
                ["train", LEE, "-o", str(tmp_path / "m"), "--scheduler", cluster.scheduler_address]
            )
            == 0
        )
    assert_same(SumModel.load(tmp_path / "m"), model)


class Stop(CallbackAny2Vec):
    def __init__(self, epochs):
        self.epochs = epochs

    def on_epoch_begin(self, model):
        if len(model.history) == self.epochs:
            raise KeyboardInterrupt


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_a_run_resumes_to_the_same_bits_without_counting_again(lee, tmp_path, monkeypatch, recipe):
    settings = SMALL | {"recipe": recipe, "checkpoint": tmp_path / "run"}
    expected = SumModel(lee, **settings | {"checkpoint": None})
    for epochs in (0, 1):
        with pytest.raises(KeyboardInterrupt):
            SumModel(lee, callbacks=[Stop(epochs)], **settings)
        monkeypatch.setattr(counters, "count_text", None)
    for callbacks in ([Stop(0)], []):  # the second finds it finished
        resumed = SumModel(lee[::-1], callbacks=callbacks, **settings | {"workers": 1})
        assert_same(resumed, expected)
        assert [e["ranking_loss"] for e in resumed.history] == [
            e["ranking_loss"] for e in expected.history
        ]


def test_an_update_resumes_too(lee, tmp_path):
    def script(checkpoint, callbacks=()):
        model = SumModel(lee[:150], checkpoint=checkpoint, **SMALL)
        model.train(lee[150:], callbacks=callbacks)
        return model

    with pytest.raises(KeyboardInterrupt):
        script(tmp_path, [Stop(3)])
    assert_same(script(tmp_path), script(None))


def test_a_run_killed_in_mid_checkpoint_resumes(lee_file, small, tmp_path):
    code = f"""
import os, sys, psutil, sumparts
calls = iter(range(2))
os.fsync = lambda file: next(calls, None) is None and psutil.Process().kill()
sumparts.SumModel(corpus_file=sys.argv[1], checkpoint=sys.argv[2], **{SMALL})
"""
    assert subprocess.run([sys.executable, "-c", code, lee_file, tmp_path]).returncode
    assert len(os.listdir(tmp_path)) == 3
    assert_same(SumModel(corpus_file=lee_file, checkpoint=tmp_path, **SMALL), small)
    assert sorted(os.listdir(tmp_path)) == ["counts-1", "training-1"]


def test_a_checkpoint_of_another_run_is_refused(lee, tmp_path):
    SumModel(lee, checkpoint=tmp_path, **SMALL)
    for change, message in [
        ({"sentences": lee[1:]}, "the corpus was"),
        ({"window": 5}, "window was 10 and is now 5"),
        ({"seed": 2}, "seed was 1"),
        ({"phrases": "collocations"}, "phrases was 'auto'"),
    ]:
        with pytest.raises(ValueError, match=message):
            SumModel(**{"sentences": lee} | change, checkpoint=tmp_path, **SMALL)


def test_a_file_that_changes_between_the_workers_passes_is_refused(lee, tmp_path):
    class Rewriting(ThreadPoolExecutor):
        def submit(self, work, *arguments):
            if work is not _survey:
                write_tokens(tmp_path / "text", lee[:10])
            return super().submit(work, *arguments)

    with Rewriting(1) as executor, pytest.raises(RuntimeError, match="changed while"):
        SumModel(corpus_file=write_tokens(tmp_path / "text", lee[:40]), executor=executor)
