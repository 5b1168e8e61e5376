"""What changes when the items are many, tried on few with the limits lowered."""

import numpy as np
import pytest

from sumparts import SumModel


def visits(count, seed):
    random = np.random.default_rng(seed)
    shelves = random.integers(60, size=(count, 8))
    shelves = np.where(random.random((count, 8)) < 0.1, shelves, shelves[:, :1])
    return (shelves * 30 + random.integers(30, size=(count, 8))).tolist()


@pytest.fixture(scope="module", params=[False, True], ids=["plain", "attributes"])
def model(request):
    attributes = {item: [item // 30] for item in range(1800)} if request.param else None
    return SumModel(visits(7000, 0), recipe="items", vector_size=32, attributes=attributes)


def test_walking_finds_nearly_all_of_the_exact_best(model, monkeypatch):
    histories = [*visits(100, 1), []]
    exact = model.recommend_many(histories, exclude=[0, 1])
    monkeypatch.setattr("sumparts.items.recommender.LARGE_CATALOGUE", 100)
    monkeypatch.setattr("sumparts.items.search._BESTSELLERS", 20)
    model.wv.forget_caches()
    found = model.recommend_many(histories, exclude=[0, 1])
    assert found[:9] == [model.recommend(history, exclude=[0, 1]) for history in histories[:9]]
    shared = 0
    for history, walked, whole in zip(histories, map(dict, found), map(dict, exact), strict=True):
        assert len(walked) == 10 and walked.keys().isdisjoint([*history, 0, 1])
        both = walked.keys() & whole.keys()
        assert [walked[key] for key in both] == pytest.approx([whole[key] for key in both], 1e-4)
        shared += len(both)
    assert shared >= 0.98 * 10 * len(histories)


def test_an_item_keeps_only_its_strongest_contexts(monkeypatch):
    monkeypatch.setattr("sumparts.counts.weighting._MANY_ITEMS", 100)
    monkeypatch.setattr("sumparts.counts.weighting._CATALOGUE_ENTRIES", 1)
    model = SumModel(visits(7000, 0), recipe="items", vector_size=32)
    blocks = [block.read() for block in model._state.statistics.count_blocks]
    assert np.diff(model._state.encoder.weighting.rows(blocks)[2]).max() == 32
    assert np.mean([model.most_similar(n)[0][0] // 30 == n // 30 for n in range(0, 1800, 9)]) > 0.98
