"""The counts of baskets, their pruning, and taking held-out events out of them."""

import numpy as np
import pytest
from scipy import sparse
from support import twins_items

from sumparts import SumModel, _fast
from sumparts.counts.cooccurrence import Window, to_csr
from sumparts.items import counting
from sumparts.items.counting import at_least_zero
from sumparts.items.held_out import HeldOutEvents
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.keys import words_of


def endings_of(*corpora):
    endings, words = HeldOutEvents(), words_of(range(30))
    for corpus in corpora:
        endings = endings.plus(read_text(Corpus.of(corpus), Pool(), MemoryBudget()), words)
    return endings


def statistics_of(*corpora, **settings):
    model = SumModel(recipe="items", workers=1, **settings)
    model.build_vocab_from_freq({item: 10**6 - item for item in range(30)})
    for corpus in corpora:
        model.epochs = 0
        model.train(corpus, new_text=True)
    return model._state.statistics


def dense(statistics):
    return to_csr(statistics.count_blocks, statistics.window.columns).toarray().astype(np.int64)


def lists(seed):
    random = np.random.default_rng(seed)
    return [random.permutation(30)[: random.integers(1, 15)].tolist() for _ in range(40)]


pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("most", [1, 3, 8, 99])
def test_pruning_keeps_the_strongest_and_the_earlier_of_equals(most):
    random = np.random.default_rng(most)
    counts = random.integers(4, size=(50, 40)) * (random.random((50, 40)) < random.random((50, 1)))
    scales, rows = random.choice(np.float32([0.5, 1, 2]), 25), sparse.csr_matrix(counts)
    arrays = rows.data.astype(np.uint64), rows.indices, rows.indptr.astype(np.int64)
    values, columns, lengths = _fast.strongest_entries(*arrays, 5, scales, most)
    found = sparse.csr_matrix((values, columns, np.append(0, lengths.cumsum())), (50, 25))
    assert np.array_equal(
        found.toarray(), twins_items.strongest_entries(counts[:, 5:30], scales, most)
    )


def test_baskets_are_counted_by_their_size():
    statistics = statistics_of(lists(0), ordered=False)
    expected = twins_items.basket_counts(lists(0), statistics.window.weights[0, 0].tolist(), 30)
    assert np.array_equal(dense(statistics)[:, :30], expected)


@pytest.mark.parametrize("ordered", [True, False])
def test_withdrawn_events_leave_no_trace(ordered):
    whole = statistics_of(lists(1), ordered=ordered)
    endings = endings_of(lists(1))
    assert len(endings.ids) == sum(len(items) > 1 for items in lists(1))
    shorter = [endings.histories[row].tolist() for row in range(len(endings.ids))]
    change = endings.changes(whole.window, 30).toarray()
    assert np.array_equal(dense(whole) + change, dense(statistics_of(shorter, ordered=ordered)))


def test_a_count_never_goes_below_zero():
    window = Window(np.ones((1, 2, 1), np.uint64), np.array([3]))
    packed = counting.packed(sparse.csr_matrix(np.array([[5, -2, 0], [-1, 7, -9]], np.int64)))
    kept = sparse.csr_matrix(_fast.unpack_rows(*at_least_zero(packed, window), 4), (2, 3))
    assert kept.toarray().tolist() == [[5, 0, 0], [0, 7, 0]]


def test_the_sample_of_endings_is_the_same_however_the_events_arrive(monkeypatch):
    monkeypatch.setattr("sumparts.items.held_out.MOST_ENDINGS", 10)
    at_once = endings_of(lists(2) * 2 + lists(3))
    in_parts = endings_of(lists(3)[::-1] + lists(2), lists(2))
    assert np.array_equal(at_once.ids.values, in_parts.ids.values)
    assert np.array_equal(at_once.counts, in_parts.counts) and set(at_once.counts) == {1, 2}
