"""Attributes, and items that have no events yet."""

import pickle

import numpy as np
import pandas as pd
import pytest

from sumparts import Sessions, SumModel
from sumparts.pretrained.capability import PretrainedPart

KINDS = ["soap", "tea", "paint", "seeds", "wool", "glue"]
CATALOGUE = pd.DataFrame(
    [
        (f"{kind}{n}", f"brand {n % 3}", f"Our finest {kind}, no. {n}")
        for kind in KINDS
        for n in range(20)
    ],
    columns=["sku", "brand", "title"],
).set_index("sku")
AS_DICT = {sku: [row.brand, row.title] for sku, row in CATALOGUE.iterrows()}


def visits(count=600, seed=0):
    random = np.random.default_rng(seed)
    return [[f"{KINDS[v % 6]}{n}" for n in random.permutation(19)[:5]] for v in range(count)]


def shop(attributes=CATALOGUE, **settings):
    return SumModel(visits(), attributes=attributes, vector_size=16, **settings)


def is_of(kind, answer):
    return all(str(key).startswith(kind) for key, _ in answer)


@pytest.mark.parametrize("attributes", [CATALOGUE, AS_DICT], ids=["frame", "dict"])
def test_a_new_item_is_placed_and_recommended_at_once(attributes):
    model = shop(attributes)
    assert model.recipe == "items" and is_of("tea", model.most_similar("tea19"))
    model.recommend(["soap1"])
    model.add_items({"new": ["soap"], "other": "Green TEA"})
    assert is_of("soap", model.most_similar("new")) and is_of("tea", model.recommend(["other"]))
    assert "new" in dict(model.recommend(["soap1", "soap2"], topn=19))
    assert model.recommend(["tea1"], candidates=["new", "other"])[0][0] == "other"
    assert model.most_similar("tea1", candidates=["new", "other", "gone"])[0][0] == "other"


def test_a_vector_moves_from_its_attributes_to_its_events():
    model, cosines, events = shop(), [], []
    model.add_items({"new": ["soap"]})
    for more in (1, 4, 40):
        seen = [[f"tea{len(events) % 19}", "new", f"tea{(n + 5) % 19}"] for n in range(more)]
        model.train(seen, new_text=True)
        events += seen
        cosines.append([model.wv.n_similarity(["new"], [f"{kind}3"]) for kind in ("soap", "tea")])
    (soap, tea) = np.transpose(cosines)
    assert soap[0] > tea[0] and (np.diff(soap) < 0).all() and tea[-1] > 0.8


def test_the_models_own_vector_of_a_new_item_does_not_pass_for_a_pretrained_one():
    model = shop()
    model.train([*visits(600, 1), ["tea19", "tea1"]])
    assert model._state.part(PretrainedPart).given is None
    assert len(model.wv) == 120 and is_of("soap", model.most_similar("soap19"))


@pytest.mark.parametrize("trainable", [True, False])
def test_a_stored_model_answers_and_takes_items_alike(tmp_path, trainable):
    model = shop()
    model.add_items({"new": ["soap"]})
    model.save(tmp_path / "m", trainable)
    twins = SumModel.load(tmp_path / "m", mmap="r"), pickle.loads(pickle.dumps(model))
    for each in (model, *twins):
        each.add_items({"later": ["wool"]})
    for twin in twins:
        assert twin.recommend(["new", "later"], 50) == model.recommend(["new", "later"], 50)


def test_the_forms_of_a_table_and_the_workers_change_no_bit(tmp_path):
    CATALOGUE.to_csv(tmp_path / "a.csv")
    CATALOGUE.rename_axis(None).to_csv(tmp_path / "b.csv")
    expected = shop(workers=1).wv.vectors
    for attributes in (tmp_path / "a.csv", tmp_path / "b.csv"):
        assert np.array_equal(shop(attributes, workers=3).wv.vectors, expected)


def test_an_id_is_one_id_and_the_events_name_its_column():
    events = pd.DataFrame([(u, u % 5 * 10 + t, t) for u in range(50) for t in range(4)])
    events.columns = ["user", "sku", "time"]
    table = pd.DataFrame({"shelf": np.arange(50) // 10, "sku": np.arange(50).astype(str)})
    model = SumModel(Sessions(events, item="sku"), attributes=table, vector_size=8)
    model.add_items(pd.DataFrame({"sku": [77.0], "shelf": [2]}))
    assert sorted(model.wv.index_to_key) == [*range(50), 77]
    assert {key // 10 for key, _ in model.most_similar("77", topn=5)} == {2}


def test_a_model_without_attributes_learns_them_from_add_items():
    model = shop(None, recipe="items")
    with pytest.raises(ValueError, match="attributes="):
        model.add_items({"new": ["soap"]})
    model.add_items(CATALOGUE)
    assert is_of("glue", model.most_similar("glue19")) and is_of("tea", model.recommend(["tea19"]))


def test_attributes_that_describe_no_item_are_refused():
    with pytest.raises(ValueError, match="Index a DataFrame"):
        shop(CATALOGUE.reset_index())
    with pytest.raises(TypeError, match="must be a dict"):
        shop(["soap"])


def test_an_item_of_which_nothing_is_known_is_nobodys_neighbour():
    model = shop()
    with pytest.warns(UserWarning, match="2 of these items"):
        model.add_items({"odd": ["zzz"], "bare": []})
    assert not model.wv["odd"].any() and "odd" not in dict(model.most_similar("tea1", topn=200))
    assert list(dict(model.recommend(["odd"], 1))) == list(dict(model.recommend([], 1)))


def test_a_whole_price_is_a_price():
    model = shop(CATALOGUE.assign(price=np.arange(120) / 4 + 0.1))
    model.add_items(
        {key: {"title": "tea", "price": p} for key, p in (("a", 10), ("b", 10.0), ("c", None))}
    )
    assert np.array_equal(model.wv["a"], model.wv["b"])
    assert not np.array_equal(model.wv["a"], model.wv["c"])


@pytest.mark.parametrize("more", [40, 600])
def test_attributes_leave_locked_vectors_alone(more):
    model = shop()
    before = model.wv["tea1"].copy()
    model.wv.vectors_lockf = np.float32([key != "tea1" for key in model.wv.index_to_key])
    model.train([*visits(more, 1), *[["tea1", "soap1"]] * 9], new_text=True)
    assert np.array_equal(model.wv["tea1"], before)
