"""Events and histories with weights."""

import numpy as np
import pandas as pd
import pytest

from sumparts import Sessions, SumModel
from sumparts.arrays import Ragged
from sumparts.counts.cooccurrence import to_csr
from sumparts.items.capability import ItemsPart
from sumparts.items.counting import pair_counter
from sumparts.items.weights import Sequences


def ratings():
    """After a film, more people see its dull sequel than its good one, and say so."""
    rows = []
    for user in range(900):
        film, is_good = user % 30, user // 30 % 5 < 2
        rows += [(user, f"film {film}", 0, 4)]
        rows += [(user, f"{'good' if is_good else 'dull'} {film}", 1, 5 if is_good else 1)]
    return pd.DataFrame(rows, columns=["user", "product", "time", "stars"])


def visits(users=60):
    random = np.random.default_rng(0)
    rows = [
        (u, random.integers(25), t, random.integers(1, 6)) for t in range(8) for u in range(users)
    ]
    return pd.DataFrame(rows, columns=["user", "product", "time", "stars"])


def train(table, weight="stars", **settings):
    return SumModel(Sessions(table, weight=weight), vector_size=8, **settings)


def counts_of(model):
    statistics = model._state.statistics
    order = np.argsort(statistics.vocabulary.keys)
    return to_csr(statistics.count_blocks, statistics.window.columns).toarray()[order][:, order]


@pytest.mark.parametrize("ordered", [True, False])
def test_weights_change_the_recommendation_to_the_right_one(ordered):
    for weight, kind in ((None, "dull"), ("stars", "good")):
        model = train(ratings(), weight, ordered=ordered)
        firsts = [model.recommend([f"film {film}"])[0][0] for film in range(30)]
        assert firsts == [f"{kind} {film}" for film in range(30)]


def test_the_unit_of_a_weight_changes_nothing_and_equal_weights_are_none():
    table = visits()
    vectors = train(table).wv.vectors
    assert np.array_equal(train(table.assign(stars=table.stars * 1024)).wv.vectors, vectors)
    assert np.array_equal(train(table, workers=3).wv.vectors, vectors)
    assert np.array_equal(train(table.assign(stars=7)).wv.vectors, train(table, None).wv.vectors)


def test_one_huge_order_does_not_take_over():
    table = ratings()
    table.loc[len(table)], table.loc[len(table) + 1] = (-1, "film 0", 0, 4), (-1, "odd", 1, 10_000)
    model = train(table)
    assert model.recommend(["film 0"])[0][0] == "good 0"
    assert "odd" not in dict(model.recommend([]))


def test_zero_drops_the_event():
    table = visits()
    table.loc[table["product"] == 3, "stars"] = 0
    assert np.array_equal(train(table).wv.vectors, train(table[table.stars > 0]).wv.vectors)


@pytest.mark.parametrize("bad", [-1, None, np.nan, np.inf, "two", "1,5"])
def test_a_bad_weight_is_refused(bad):
    table = visits().astype({"stars": object})
    table.loc[4, "stars"] = bad
    with pytest.raises(ValueError, match=r"'stars' has .*weight.* row 5"):
        Sessions(table, weight="stars")


@pytest.mark.parametrize("ordered", [True, False])
def test_pairs_of_strength_one_are_what_the_kernel_counts(ordered):
    lists = [np.random.default_rng(n).permutation(30)[: n + 1].tolist() for n in range(30)]
    model = SumModel(recipe="items", ordered=ordered)
    model.build_vocab(lists)
    statistics = model._state.statistics
    rows = Ragged.of_ids([[model.wv.key_to_index[key] for key in row] for row in lists])
    found = pair_counter(Sequences.plain(rows), statistics.window, 30)(slice(0, 30))
    expected = to_csr(statistics.count_blocks, statistics.window.columns)
    assert np.array_equal(found.toarray(), expected.toarray())


@pytest.mark.parametrize("ordered", [True, False])
def test_an_update_of_a_saved_model_counts_what_one_training_would(tmp_path, ordered):
    table = visits()
    train(table[table.time < 6], ordered=ordered).save(tmp_path / "m")
    model, whole = SumModel.load(tmp_path / "m"), train(table, ordered=ordered)
    model.train(Sessions(table, weight="stars"))
    assert np.array_equal(counts_of(model), counts_of(whole))
    totals = [m._state.part(ItemsPart).surplus.sum() for m in (model, whole)]
    assert totals[0] == pytest.approx(totals[1], abs=1e-3)
    with pytest.raises(ValueError, match="other weights"):
        model.train(Sessions(table))


def test_a_history_with_weights():
    model = train(ratings(), ordered=False)
    for loved, other in ((1, 2), (2, 1)):
        assert model.recommend({f"film {loved}": 5, f"film {other}": 1})[0][0] == f"good {loved}"
    assert model.recommend({"film 1": 2, "film 2": 0, "new": 9}) == model.recommend(["film 1"])
    sessions = Sessions(ratings()[:2], weight="stars")
    assert model.recommend_many(sessions) == [model.recommend({"film 0": 4, "good 0": 5})]
    with pytest.raises(ValueError, match="negative"):
        model.recommend({"film 1": -1})


def test_forgetting_fades_the_weights_too():
    table = visits()
    model = train(table[table.time < 7])
    before = model.recommend([], topn=25)
    model.train(Sessions(table, weight="stars"), forget=0.5)
    after = model.recommend([], topn=25)
    assert np.exp([s for _, s in after]).sum() == pytest.approx(
        np.exp([s for _, s in before]).sum() * (0.5 + 1 / 7), rel=0.1
    )


def test_a_series_of_weights_is_a_history():
    model, weights = train(ratings()), {"film 1": 5, "film 2": 1}
    assert model.recommend(pd.Series(weights)) == model.recommend(weights)
    model, own = train(table := visits()), table[table.user == 3]
    totals = own.groupby("product").stars.sum()
    assert model.recommend(totals) == model.recommend(totals.to_dict())
    assert model.recommend(own["product"]) == model.recommend(own["product"].tolist())
