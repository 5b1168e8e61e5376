"""A large text is sampled, in the same way however it is cut up."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import SMALL, assert_same, write_tokens
from distributed import Client

from sumparts import SumModel
from sumparts.counts import cooccurrence, sampling
from sumparts.counts.cluster import counter
from sumparts.counts.cooccurrence import to_csr
from sumparts.recipes import RECIPES
from sumparts.terms import counting as terms
from sumparts.terms.capability import TermsPart
from sumparts.text import sources

SAMPLED = SMALL | {"recipe": RECIPES["tuned"].changed(enough_occurrences=100), "epochs": 0}
EXACT = SAMPLED | {"recipe": RECIPES["tuned"].changed(enough_occurrences=None)}


@pytest.fixture
def lee_is_large(monkeypatch):
    monkeypatch.setattr(sampling, "LEAST_SAMPLED_TOKENS", 0)
    monkeypatch.setattr(sampling, "SAMPLE_TOKENS", 20_000)
    monkeypatch.setattr(sampling, "_STRETCH_TOKENS", 200)
    monkeypatch.setattr(terms, "_ENOUGH_TO_FIND", 2)


def terms_of(model):
    return model._state.part(TermsPart).counted


def counts_of(model):
    statistics = model._state.statistics
    return to_csr(statistics.count_blocks, statistics.window.columns).toarray()


def test_a_small_text_is_counted_in_full(lee):
    assert_same(SumModel(lee, **SAMPLED), SumModel(lee, **EXACT))


def test_only_frequent_words_are_sampled_and_their_counts_are_estimates(lee, lee_is_large):
    model = SumModel(lee, **SAMPLED)
    found, exact = counts_of(model), counts_of(SumModel(lee, **EXACT))
    is_frequent = model.wv.expandos["count"] >= 150
    assert np.array_equal((found != exact).any(axis=1), is_frequent)
    ratios = found[is_frequent].sum(axis=1) / exact[is_frequent].sum(axis=1)
    assert ratios.mean() == pytest.approx(1, abs=0.05) and np.abs(ratios - 1).max() < 0.35


@pytest.mark.filterwarnings("ignore:The vectors mean little")
def test_a_text_that_repeats_itself_is_sampled_evenly(lee_is_large):
    sentences = [["a", "b"], ["a", "c"], ["a", "b"]] * 5_000
    found, exact = (counts_of(SumModel(sentences, **settings)) for settings in (SAMPLED, EXACT))
    assert found == pytest.approx(exact, rel=0.45) and (found != exact).any()


def test_phrases_and_terms_are_found_in_a_sample(lee, lee_is_large):
    model, exact = SumModel(lee, **SAMPLED), SumModel(lee, **EXACT)
    found, all_found = (
        Counter(dict(zip(own.tuples, own.counts, strict=True)))
        for own in (model.wv.collection, exact.wv.collection)
    )
    assert 0 < len(found) < len(all_found) / 2
    top = [phrase for phrase, _ in all_found.most_common(20)]
    assert sum(map(found.get, top)) == pytest.approx(sum(map(all_found.get, top)), rel=0.25)
    found, all_found = (
        dict(zip(own.terms.spellings.strings(), own.counts, strict=True))
        for own in map(terms_of, (model, exact))
    )
    frequent = {term: count for term, count in all_found.items() if count >= 30}
    assert len(frequent) > 3 and frequent.items() <= found.items()
    assert found != all_found


@pytest.mark.parametrize("phrases", ["chunks", "collocations"])
def test_no_cut_changes_the_sample(lee, lee_is_large, tmp_path, monkeypatch, request, phrases):
    def train(**given):
        return SumModel(**SAMPLED | given, phrases=phrases)

    monkeypatch.setattr(terms, "_ENOUGH_TO_LEARN", 2)
    expected, path = train(sentences=lee), write_tokens(tmp_path / "text", lee)
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    request.getfixturevalue("tiny_blocks")
    monkeypatch.setattr(sources, "BLOCK_BYTES", 1_000)  # so that lines are cut too
    monkeypatch.setattr(counter, "_MOST_SHARD_BYTES", 90_000)
    monkeypatch.setattr(cooccurrence, "MOST_BATCH_TOKENS", 5_000)
    models = [train(corpus_file=path, workers=3)]
    with (
        ThreadPoolExecutor(2) as threads,
        Client(processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as dask,
    ):
        models += [train(corpus_file=path, executor=executor) for executor in (threads, dask)]
        models.append(train(sentences=iter(lee), executor=threads))
    for model in models:
        assert_same(model, expected)
        found, wanted = map(terms_of, (model, expected))
        assert found.terms.tokens() == wanted.terms.tokens()
        assert np.array_equal(found.counts, wanted.counts) and not (found.counts % 2).any()
