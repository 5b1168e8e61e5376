"""What each of the recommender's signals is there to notice, on planted examples."""

import numpy as np
import pytest
from scipy import sparse

from sumparts import SumModel
from sumparts.items.top_cooccurrences import TopCooccurrences
from sumparts.items.traits import drift_of, traits_of


def test_an_item_that_people_have_taken_up_of_late_beats_one_that_they_left():
    """The three hundreds are as popular as each other, and say nothing of what comes next."""
    eras = np.repeat([0, 100, 200], 2)
    visits = (np.random.default_rng(0).integers(100, size=(1_000, 6)) + eras).tolist()
    model = SumModel(visits, recipe="items", vector_size=16)
    answers = model.recommend_many([[100 + n, 200 + n] for n in range(100)])
    assert np.mean([key >= 200 for answer in answers for key, _ in answer]) > 0.98


def test_a_shared_brand_counts_for_more_than_shared_categories():
    random = np.random.default_rng(0)
    brands = np.arange(6_000).reshape(-1, 6)
    visits = [random.permutation(brands[b])[:2].tolist() for b in random.integers(1_000, size=900)]
    attributes = {n: [f"brand{n // 6}", f"colour{n % 6}", f"size{n % 5}"] for n in range(6_000)}
    model = SumModel(visits * 3, attributes=attributes, vector_size=16)
    asked = [first for first, _ in visits[:100]]
    answers = model.recommend_many([[item] for item in asked], topn=5)
    own = [
        key // 6 == item // 6 for item, keys in zip(asked, answers, strict=True) for key, _ in keys
    ]
    assert np.mean(own) > 0.9


def test_traits_and_drift_by_hand():
    after = sparse.csr_matrix(np.float32([[0, 3, 0, 0], [0, 0, 90, 0], [0] * 4, [0] * 4]))
    traits = traits_of(TopCooccurrences((after + after.T).tocsr(), after))
    assert traits["lateness"] == pytest.approx([np.log(3 / 6), -1, 1, 0])
    assert traits["neighbours' lateness"][[0, 2, 3]] == pytest.approx([-1, -1, 0])
    assert traits["breadth"][0] > traits["breadth"][3] == 0 > traits["breadth"][2]
    drift = drift_of(after, 2 * np.eye(4, dtype=np.float32), np.full(4, 0.5, np.float32))
    assert drift == pytest.approx((after - after.T).toarray() * 100 / 93)
