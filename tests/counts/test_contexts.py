"""Every word that has company gets its vector from it."""

import pickle
import warnings

import numpy as np
import pytest
from conftest import DATA, assert_same, cosine
from numpy.testing import assert_array_equal
from support import twins
from support.builders import baskets, purity

from sumparts import SumModel
from sumparts.counts import contexts, cooccurrence, weighting
from sumparts.counts.cooccurrence import CountBlock, row_reader, to_csr
from sumparts.recipes import RECIPES
from sumparts.runtime.spillable import SpillableArray

QUICK = {"vector_size": 32, "epochs": 1, "workers": 1}
FEW_CONTEXTS = RECIPES["tuned"].changed(context_size=1_000)  # as 30,000 are to a large catalogue
CATALOGUE = baskets("common", 100, 12) + baskets("rare", 30, 6)


@pytest.fixture
def no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        yield


@pytest.mark.parametrize("old_groups", [10, 60])
def test_an_update_learns_items_that_meet_only_new_items(no_warning, tmp_path, old_groups):
    SumModel(baskets("old", old_groups, 110), **QUICK).save(tmp_path / "m")
    model = SumModel.load(tmp_path / "m", workers=1)
    before = model.wv.vectors.copy()
    model.train(baskets("new", 25, 20))
    assert min(purity(model.wv, "new"), purity(model.wv, "old")) >= 0.95
    assert np.median(cosine(before, model.wv.vectors[: len(before)])) > 0.85


def test_rare_items_get_their_company_as_contexts(no_warning):
    model = SumModel(CATALOGUE, recipe=FEW_CONTEXTS, **QUICK)
    assert purity(model.wv, "rare") >= 0.95
    assert (model.info()["contexts"], model.info()["words_without_contexts"]) == (1_300, 0)


def test_text_needs_no_rare_contexts(lee):
    model = SumModel(recipe=RECIPES["tuned"].changed(context_size=1_700), **QUICK)
    model.build_vocab(lee)
    assert model.info()["contexts"] == 1_700 < len(model.wv)


def test_contexts_that_share_columns_still_work_through_a_file_and_an_update(monkeypatch, tmp_path):
    for module in (contexts, weighting):
        monkeypatch.setattr(module, "MOST_COLUMNS", 1_024)
    recipe = FEW_CONTEXTS.changed(side_contexts=100, data="text")
    model = SumModel(CATALOGUE, recipe=recipe, **QUICK)
    assert len(model._state.encoder.matrix) == 1_025 + 2 * 101
    assert purity(model.wv, "rare") >= 0.95
    model.save(tmp_path / "m")
    loaded = SumModel.load(tmp_path / "m", workers=3)
    assert cosine(loaded.infer_vector("rare3_3", CATALOGUE), model["rare3_3"]) > 0.99
    for each in (model, loaded):
        each.train(baskets("new", 20, 6))
    assert_same(model, loaded)
    assert purity(model.wv, "new") >= 0.95


def test_a_few_items_that_keep_to_themselves_among_text(lee):
    model = SumModel(lee + baskets("item", 3, 6), **QUICK)
    assert purity(model.wv, "item") >= 0.95
    assert model.similarity("israeli", "palestinian") > model.similarity("israeli", "cricket")


@pytest.mark.parametrize(
    ("recipe", "cure"), [("tuned", "Leave context_size out"), ("paper", "recipe='tuned'")]
)
def test_a_cap_stays_and_warns(recipe, cure):
    with pytest.warns(UserWarning, match=f"300 of the 1,300 words.*'rare0_0'.*zeros.*{cure}"):
        model = SumModel(CATALOGUE, recipe=recipe, context_size=1_000, **QUICK | {"epochs": 0})
    assert (model.info()["contexts"], model.info()["words_without_contexts"]) == (1_000, 300)


@pytest.mark.filterwarnings("ignore:.*mean little")
def test_a_format_1_model_gains_contexts_from_new_text_unless_it_had_a_cap():
    model = pickle.loads((DATA / "release-0.1" / "model.pickle").read_bytes())
    model.train(baskets("new", 3, 20))
    assert purity(model.wv, "new") >= 0.95
    with pytest.warns(UserWarning, match="one of the 8 words that are contexts"):
        SumModel.load(DATA / "format-1-tuned.model").train(baskets("new", 3, 20))


def test_an_update_has_the_counts_of_one_run(lee):
    text = [sentence[:40] for sentence in lee[:12]]
    model = SumModel(min_count=1, workers=2)
    model.build_vocab(text[:3])
    model.build_vocab(text[3:], update=True)
    statistics = model._state.statistics
    window, ids = statistics.window, [list(map(model.wv.key_to_index.get, s)) for s in text]
    expected = twins.count(ids, len(model.wv), window.weights, window.contexts)
    assert_array_equal(to_csr(statistics.count_blocks, window.columns).toarray(), expected)


def test_rows_are_read_wherever_the_blocks_are_cut():
    counts = np.random.default_rng(0).poisson(0.5, (20, 7)).astype(np.uint64)
    packed = (twins.pack(counts[rows]) for rows in cooccurrence.block_rows(20))
    read = row_reader([CountBlock(SpillableArray.of(groups), ends) for groups, ends in packed])
    for rows in (slice(0, 20), slice(9, 10), slice(3, 17), slice(13, 30)):
        for found, wanted in zip(read(rows), twins.pack(counts[rows]), strict=True):
            assert_array_equal(found, wanted)
