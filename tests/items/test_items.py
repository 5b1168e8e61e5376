"""Models of items: what they recommend, what they keep, and when the default recipe makes one."""

import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from gensim.test.utils import datapath
from gensim.utils import simple_preprocess

from sumparts import Sessions, SumModel, evaluation
from sumparts.counts.cooccurrence import to_csr
from sumparts.items.capability import ItemsPart
from sumparts.limits import MAX_BASKET

SMALL = {"vector_size": 16, "workers": 1, "epochs": 2}
LEE = [
    simple_preprocess(line)
    for line in Path(datapath("lee_background.cor")).read_text().splitlines()
]


def journeys(count, items=600, seed=0):
    """Each step goes one, two or three items on, round a ring."""
    random = np.random.default_rng(seed)
    steps = random.choice([1, 2, 3], (count, 6), p=[0.7, 0.2, 0.1]).cumsum(axis=1)
    return ((random.integers(items, size=(count, 1)) + steps) % items).tolist()


def baskets(seed=0):
    """Five items of one shelf, and for most shoppers a bag."""
    random = np.random.default_rng(seed)
    return [
        [f"shelf {shelf} item {item}" for item in random.permutation(8)[:5]]
        + ["bag"] * (random.random() < 0.7)
        for shelf in random.integers(40, size=2_000)
    ]


def keys(ranking):
    return [key for key, _ in ranking]


@pytest.fixture(scope="module")
def ring():
    return SumModel([*journeys(3_000), *[[7]] * 99], recipe="items", **SMALL)


@pytest.fixture(scope="module")
def shop():
    return SumModel(baskets(), recipe="items", ordered=False, **SMALL)


def test_direction_and_recency(ring):
    assert keys(ring.recommend([100], topn=1)) == [101]
    assert keys(ring.recommend(np.array([100, 300]), topn=1)) == [301]
    assert keys(ring.recommend([300, 100], topn=1)) == [101]


def test_held_out_events_teach_it_what_the_defaults_lack():
    """After 2i comes 2i + 1, and then any even item, so only the last item says anything."""
    evens = 2 * np.random.default_rng(0).integers(100, size=(2_000, 3))
    visits = np.stack([evens, evens + 1], axis=2).reshape(-1, 6).tolist()
    model = SumModel(visits, recipe="items", **SMALL)
    (_, best), (_, second) = model.recommend([10, 11, 50], topn=2)
    assert model._state.part(ItemsPart).recommender.held_out_events > 500
    assert best - second > np.log(200)


def test_an_empty_or_unknown_history_gets_the_popular_items(ring):
    assert keys(ring.recommend([])) == keys(ring.recommend(["new"])) == ring.wv.index_to_key[:10]
    assert ring.recommend([100, "new"]) == ring.recommend([100])


@pytest.mark.parametrize("key", ["100", 100.0, "100.0", np.int32(100)])
def test_an_id_is_found_whatever_its_type(ring, key):
    assert ring.recommend([99, key], exclude=["101"]) == ring.recommend([99, 100], exclude=[101])
    assert evaluation.next_item(ring, [[99, key]]).hit_rate.value == 1


def test_narrowing(ring):
    everything = ring.recommend([100, 101], topn=10**9, exclude_seen=False)
    assert sorted(keys(everything)) == list(range(600))

    def best(wanted):
        return [pair for pair in everything if wanted(pair[0])][:10]

    assert ring.recommend([100, 101]) == best(lambda key: key not in (100, 101))
    assert ring.recommend([100, 101], exclude={102}) == best(lambda key: not 100 <= key <= 102)
    found = ring.recommend([100, 101], candidates=[101, 5, 103, 104, "new"], exclude=[104])
    assert found == best(lambda key: key in (5, 103))
    assert ring.recommend([100], candidates=[]) == ring.recommend([100], topn=0) == []
    assert len(ring.recommend([100, 100], topn=600)) == 599


def test_a_batch_gives_the_same_answers_on_any_threads(ring, monkeypatch):
    histories = [[], *journeys(300, seed=1)]
    monkeypatch.setattr(ring, "workers", 3)
    assert ring.recommend_many(iter(histories))[::9] == list(map(ring.recommend, histories[::9]))
    assert ring.recommend_many([]) == []


def test_a_string_is_no_history(ring):
    with pytest.raises(TypeError, match=r"such as \['milk'\]"):
        ring.recommend("milk")
    with pytest.raises(TypeError, match="exclude must be a list"):
        ring.recommend([], exclude="milk")


def test_next_item_ranks_the_last_item(ring):
    second = keys(ring.recommend([100]))[1]
    scores = evaluation.next_item(ring, [[100, 101], [100, second], [100, 400], [100, "new"], [5]])
    assert scores.hit_rate.value == 0.5
    assert scores.ndcg.value == pytest.approx((1 + 1 / np.log2(3)) / 4)
    assert scores.hit_rate.coverage == 0.8


@pytest.mark.parametrize("name", ["ring", "shop"])
def test_files_and_pickles_give_the_same_answers(name, request, tmp_path):
    model = request.getfixturevalue(name)
    history = model.wv.index_to_key[5:8]
    model.save(tmp_path / "model", trainable=False)
    for twin in (SumModel.load(tmp_path / "model", "r"), pickle.loads(pickle.dumps(model))):
        assert twin.recommend(history) == model.recommend(history)
        assert twin.predict_output_word(history) == model.predict_output_word(history)
        assert twin.wv.whole_keys and twin.ordered == model.ordered


def test_an_update_after_loading_learns_new_items(ring, tmp_path):
    ring.save(tmp_path / "model")
    model = SumModel.load(tmp_path / "model", workers=1)
    new = (np.array(journeys(500, 100)) + 1_000).tolist()
    model.build_vocab(new, update=True)
    assert keys(model.recommend([100], topn=1)) == [101]
    model.train(new)
    assert [keys(found) for found in model.recommend_many([[100], [1_050]], 1)] == [[101], [1_051]]


def test_added_and_sorted_vectors_keep_their_counts(ring):
    model = pickle.loads(pickle.dumps(ring))
    model.add_words([900], [[100, 101, 900, 103, 104]] * 5)
    model.wv.set_vecattr(900, "count", 10**6)
    model.wv.sort_by_descending_frequency()
    assert dict(model.recommend([100], 3)) == pytest.approx(dict(ring.recommend([100], 3)))
    assert all(95 < key < 110 for key in keys(model.recommend([900], 3)))


def test_keys_are_whole():
    with pytest.warns(UserWarning, match="mean little"):
        model = SumModel([["chocolate", "butter", "oat milk"]], recipe="items", **SMALL)
    assert "oat milk" in model.wv and "chocolate butter" not in model.wv
    with pytest.raises(KeyError):
        model.most_similar("chocolate butter")
    assert model.compose(["chocolate", "butter"]).shape == (16,)


def test_integer_ids_of_any_size_and_type_are_kept():
    ids = [0, 7, 10, -3, 2**63 - 1, 2**63, 10**30]
    model = SumModel(recipe="items", workers=1)
    model.build_vocab([ids, [np.int64(7), "7", 7.0, "007"]])
    assert model.wv.index_to_key[0] == 7 and set(model.wv.index_to_key) == {*ids, "007"}


def test_an_update_with_ids_of_another_type_keeps_one_catalogue(ring):
    model = pickle.loads(pickle.dumps(ring))
    model.build_vocab([["100", "101.0", "600"]], update=True)
    assert set(model.wv.index_to_key) == set(range(601))
    assert model.wv.get_vecattr(101, "count") == ring.wv.get_vecattr(101, "count") + 1


def test_a_basket_gets_its_shelf_and_what_everyone_buys(shop):
    basket = ["shelf 3 item 1", "shelf 3 item 2", "shelf 3 item 5"]
    found = shop.recommend(basket, topn=6)
    assert set(keys(found)) == {"bag", *(f"shelf 3 item {item}" for item in (0, 3, 4, 6, 7))}
    assert found == shop.recommend([*basket[::-1], basket[0]], topn=6)


def test_shuffling_threads_and_executors_change_no_bit(shop, tmp_path):
    random = np.random.default_rng(1)
    shuffled = [random.permutation(basket).tolist() for basket in baskets()[::-1]]
    with ThreadPoolExecutor(2) as executor:
        settings = SMALL | {"workers": 2, "executor": executor, "window": 9_999_999}
        other = SumModel(shuffled, recipe="items", **settings)
    assert np.array_equal(other.wv.vectors, shop.wv.vectors)
    assert other.recommend(["bag"]) == shop.recommend(["bag"])


def test_an_executor_reads_a_file_of_sequences_to_the_same_end(tmp_path):
    np.savetxt(path := tmp_path / "visits.txt", journeys(2_000), "%d")
    with ThreadPoolExecutor(2) as executor:
        here, there = (
            SumModel(corpus_file=path, recipe="items", executor=e, **SMALL)
            for e in (None, executor)
        )
    assert here.recommend(["5"]) == there.recommend(["5"])


def counts_of_baskets(corpus):
    model = SumModel(ordered=False, min_count=1, workers=1)
    model.build_vocab(corpus)
    statistics = model._state.statistics
    return model.wv, to_csr(statistics.count_blocks, statistics.window.columns)


def test_every_item_of_a_basket_is_every_others_context():
    wv, counts = counts_of_baskets([[*range(150), 3, 3], [0, 1]])
    order = [wv.key_to_index[item] for item in range(150)]
    expected = round(2 * 2_520 / 150) * (1 - np.eye(150))
    expected[[0, 1], [1, 0]] += 2_520
    assert np.array_equal(counts.toarray()[order][:, order], expected)


def test_a_huge_basket_does_not_cost_its_square():
    items = np.arange(10_001)
    _, counts = counts_of_baskets([items])
    assert MAX_BASKET / 2 < counts.getnnz(axis=1).min() <= counts.getnnz(axis=1).max() < MAX_BASKET
    assert (counts != counts_of_baskets([items[::-1]])[1]).nnz == 0


def test_settings_that_baskets_cannot_honour():
    with pytest.raises(ValueError, match="no order"):
        SumModel(baskets(), ordered=False, phrases="collocations")
    with pytest.raises(ValueError, match="window"):
        SumModel(ordered=True, window=9_999_999)
    with pytest.warns(UserWarning, match="window=3 is ignored"):
        SumModel(ordered=False, window=3)


def test_every_way_into_items_gives_the_same_model():
    visits = [*journeys(2_000), [5, 600]]
    rows = [(user, item) for user, visit in enumerate(visits) for item in visit]
    named = SumModel(visits, recipe="items", **SMALL)
    for corpus, reason in (
        (visits, "like ids"),
        (Sessions(pd.DataFrame(rows), 0, 1, None), "Sess"),
    ):
        model = SumModel(corpus, **SMALL)
        assert np.array_equal(model.wv.vectors, named.wv.vectors)
        assert model.recommend([5]) == named.recommend([5])
        assert model.recipe == "items" and "100 101" not in model.wv
        assert reason in model.info()["decided"]["items"]
        assert model.info()["decided"]["min_count"] == 1


@pytest.mark.parametrize("bestsellers", [[0], ["bag"], [0, 1, 2]])
def test_bestsellers_do_not_hide_ids(bestsellers):
    model = SumModel(workers=1)
    model.build_vocab([visit + bestsellers for visit in journeys(2_000)])
    assert model.recipe == "items"


def test_given_settings_hold_and_a_fresh_start_decides_again():
    model = SumModel(learning_rate=0.5, workers=1)
    model.build_vocab(journeys(2_000))
    model = pickle.loads(pickle.dumps(model))
    assert (model.recipe, model.learning_rate, model.min_count) == ("items", 0.5, 1)
    model.reset_from(model)
    model.build_vocab(LEE)
    assert model._state.recipe == SumModel(learning_rate=0.5)._state.recipe
    assert "items" not in model.info()["decided"] and not model.wv.whole_keys
    assert SumModel(ordered=False, learning_rate=0.5).learning_rate == 0.5
    model = SumModel(workers=1)
    model.min_count = 5
    model.build_vocab(journeys(2_000))
    assert (model.recipe, model.min_count) == ("items", 5)


def numbered(text):
    numbers = {}
    return [[numbers.setdefault(word, len(numbers)) for word in line] for line in text]


@pytest.mark.parametrize(
    ("corpus", "settings"),
    [
        (numbered(LEE), {}),
        ([[word for word in line if len(word) > 5] for line in LEE], {}),
        ([["INFO", "served", f"blk_{a}", f"10.0.0.{b}"] for a, b, *_ in journeys(3_000)], {}),
        (journeys(100), {}),
        (journeys(3_000), {"phrases": "collocations"}),
        (journeys(3_000), {"recipe": "paper"}),
    ],
    ids=["numbered text", "no stop words", "logs", "tiny", "phrases asked for", "paper"],
)
def test_what_the_default_recipe_leaves_alone(corpus, settings):
    model = SumModel(min_count=1, workers=1, **settings)
    model.build_vocab(corpus)
    assert model._state.recipe.counting.data != "items"


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_predicting_words_in_text(recipe, tmp_path):
    model = SumModel(LEE, recipe=recipe, vector_size=48, epochs=1, workers=1)
    context = ["palestinian", "leader", "yasser", "zzz"]
    for _ in range(2):  # an update rotates the vectors, and the decoder must follow
        words, probabilities = zip(*model.predict_output_word(context, 10**6), strict=True)
        assert "arafat" in words[:20] and len(words) == len(model.wv)
        assert sum(probabilities) == pytest.approx(1) and (np.diff(probabilities) < 1e-8).all()
        model.train(epochs=1)
    model.save(tmp_path / "model", trainable=False)
    served = SumModel.load(tmp_path / "model")
    assert served.predict_output_word(context) == model.predict_output_word(context)
    with pytest.warns(UserWarning, match="None of the context"):
        assert model.predict_output_word(["zzz"]) is None
    assert "arafat" in keys(model.recommend(["yasser"]))
    with pytest.raises(RuntimeError, match="recipe='items'"):
        served.recommend(["yasser"])


def test_an_older_file_is_told_to_train():
    model = SumModel.load(Path(__file__).parents[1] / "data" / "format-1-tuned.model", workers=1)
    context = model.wv.index_to_key[:2]
    with pytest.raises(RuntimeError, match=r"train\(\)"):
        model.predict_output_word(context)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model.train(epochs=1)
    assert len(model.predict_output_word(context, 3)) == 3
    assert model._state.recipe.counting.data == "text"
