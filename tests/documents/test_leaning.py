import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.preprocessing import normalize

from sumparts.arrays import Ragged
from sumparts.documents import leaning
from sumparts.runtime.pool import Pool


def test_a_row_gains_the_mean_of_its_centred_passages():
    table = np.random.default_rng(0).standard_normal((5, 16), np.float32)
    has = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 0, 0], [0, 1, 0, 1, 0]])
    vectors = normalize(has @ table)
    means = has.T @ (vectors - vectors.mean(0)) / has.sum(0).clip(1)[:, None]
    expected = table + leaning.LEAN * np.linalg.norm(table, axis=1, keepdims=True) * means
    leaning.lean_to_passages(table, Ragged.of_ids([[0, 1], [1, 2, -1], [3, 1]]), 1, Pool())
    assert_allclose(table, expected, atol=1e-5)


def test_passages_in_several_parts_give_the_same_bits_on_any_threads(monkeypatch):
    monkeypatch.setattr(leaning, "PASSAGES_AT_A_TIME", 300)
    random = np.random.default_rng(0)
    passages = Ragged.of_ids(random.integers(5000, size=(1000, 12)).tolist())
    start = random.standard_normal((5000, 16), np.float32)
    tables = start.copy(), start.copy()
    for workers, table in zip((1, 3), tables, strict=True):
        with Pool(workers) as pool:
            leaning.lean_to_passages(table, passages, 1, pool)
    assert_array_equal(*tables)
    assert (tables[0] != start).any(axis=1).sum() == len(set(passages.values))
