"""Dask's workers add up the counts, and the model is the one that this process would make."""

import gc
import http.server
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from conftest import assert_same, write_tokens
from distributed import Client
from support.builders import baskets

from sumparts import RawText, SumModel
from sumparts.counts import phrases
from sumparts.counts.cluster import counter, dask_counter, dask_workers
from sumparts.terms.capability import TermsPart

QUICK = {"vector_size": 8, "epochs": 1, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:.*mean little")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, protocol="tcp", host="127.0.0.1", **options) as client:
        yield client


@pytest.fixture(autouse=True)
def tall_trees(monkeypatch):
    monkeypatch.setattr(dask_workers, "_ADDED_AT_ONCE", 2)
    monkeypatch.setattr(dask_workers, "_BYTES_SENT_AT_ONCE", 50_000)
    monkeypatch.setattr(counter, "_MOST_SHARD_BYTES", 25_000)


@pytest.fixture
def site(tmp_path):
    """Serves `tmp_path`, and lists what was asked for."""
    asked = []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            asked.append(self.path)

    handler = partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def assert_same_with_terms(first, second):
    assert_same(first, second)
    terms = [model._state.part(TermsPart).counted for model in (first, second)]
    assert terms[0].terms.tokens() == terms[1].terms.tokens()
    assert terms[0].counts.tolist() == terms[1].counts.tolist()
    assert (first["prime minister"] == second["prime minister"]).all()


@pytest.mark.parametrize("method", ["chunks", "collocations"])
def test_an_update_of_a_text_too_large_to_remember_rare_phrases(
    client, lee, tmp_path, monkeypatch, method
):
    monkeypatch.setattr(phrases, "_LARGE_TEXT", 1)
    first, second = (
        write_tokens(tmp_path / "a", lee[:90]),
        write_tokens(tmp_path / "b", lee[90:130]),
    )
    settings = QUICK | {"phrases": method, "phrase_min_count": 3}
    models = [SumModel(corpus_file=first, executor=where, **settings) for where in (None, client)]
    for model in models:
        model.train(corpus_file=second)
    assert_same_with_terms(*models)


def test_sentences_and_baskets_from_python(client, lee, tiny_blocks, capsys):
    model = SumModel(iter(lee[:100]), executor=client, progress=True, **QUICK)
    assert "2/2" in capsys.readouterr().err
    assert_same(model, SumModel(lee[:100], **QUICK))
    sold, settings = baskets("item", 2, 6)[:30], QUICK | {"recipe": "items", "ordered": False}
    assert_same(SumModel(sold, executor=client, **settings), SumModel(sold, **settings))


def test_workers_fetch_each_url_once_and_we_receive_no_more_for_more(
    client, lee, tmp_path, site, monkeypatch
):
    (address, asked), received, gather = site, [], client.gather

    def recording(*arguments, **options):
        received[-1] += len(data := gather(*arguments, **options))
        return data

    monkeypatch.setattr(client, "gather", recording)
    expected = SumModel(RawText.from_texts(map(" ".join, lee[:100])), **QUICK)
    for shards in (1, 10):
        names = [f"/{number}.txt" for number in range(shards)]
        for number, name in enumerate(names):
            write_tokens(tmp_path / name[1:], lee[:100][number::shards])
        asked.clear()
        received.append(0)
        corpus = RawText([address + name for name in names])
        assert_same_with_terms(SumModel(corpus, executor=client, **QUICK), expected)
        assert sorted(asked) == names
    assert received[1] == pytest.approx(received[0], rel=0.01)
    with ThreadPoolExecutor(2) as executor:
        assert_same(SumModel(corpus, executor=executor, **QUICK), expected)


@pytest.mark.parametrize("progress", [False, True])
def test_a_shard_that_cannot_be_read_is_named(client, lee, tmp_path, site, progress):
    corpus = RawText([write_tokens(tmp_path / "here", lee[:9]), f"{site[0]}/gone.txt"])
    with pytest.raises(OSError, match=r"gone\.txt"):
        SumModel(corpus, executor=client, progress=progress, **QUICK)


def test_a_url_that_only_this_process_can_open(client, lee, tmp_path, site, monkeypatch):
    def refuse(*_):
        raise PermissionError("no credentials")

    monkeypatch.setattr(dask_counter, "read_text", refuse)
    path = write_tokens(tmp_path / "text.txt", lee[:40])
    with pytest.warns(UserWarning, match="no credentials.*this process read it"):
        model = SumModel(RawText(f"{site[0]}/text.txt"), executor=client, **QUICK)
    assert_same(model, SumModel(RawText(path), **QUICK))


def test_the_workers_hold_nothing_once_the_text_is_counted(client, lee, tmp_path):
    gc.collect()
    before = set(client.futures)
    model = SumModel(executor=client, terms=None, **QUICK)
    model.build_vocab(corpus_file=write_tokens(tmp_path / "text", lee[:40]))
    client.submit(int).result()  # futures are released on the client's own thread, in order
    assert not [key for key in set(client.futures) - before if "int" not in key]
