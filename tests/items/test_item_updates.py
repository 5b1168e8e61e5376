"""Updating a model of items from a table that has grown."""

import io
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sumparts import Sessions, SumModel
from sumparts.counts.cooccurrence import to_csr
from sumparts.files.container import Container
from sumparts.items.capability import ItemsPart

pytestmark = pytest.mark.filterwarnings("ignore:The vectors mean little")

RANDOM = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "user": [f"customer-{user}" for user in RANDOM.integers(60, size=900)],
        "product": RANDOM.integers(40, size=900),
        "time": np.arange(900) // 7,
    }
)
OLD, NEW = TABLE[:850], TABLE[850:]


def counted(*corpora, **settings):
    model = SumModel(recipe="items", vector_size=8, epochs=1, workers=1, **settings)
    for number, corpus in enumerate(corpora):
        model.build_vocab(corpus, update=number > 0)
        model = model if "executor" in settings else pickle.loads(pickle.dumps(model))
    return model


def pairs(model):
    statistics, order = model._state.statistics, np.argsort(model.wv.index_to_key)
    counts = to_csr(statistics.count_blocks, statistics.window.columns).toarray()
    return counts[order][:, order].tolist(), statistics.vocabulary.counts[order].tolist()


@pytest.mark.parametrize(
    ("reading", "settings"),
    [({}, {}), ({"gap": 10}, {}), ({"order": None}, {}), ({"order": None}, {"ordered": False})],
)
def test_a_grown_table_gives_the_counts_of_one_training(reading, settings):
    steps = [Sessions(part, **reading) for part in (TABLE[:400], OLD, OLD, TABLE)]
    assert pairs(counted(*steps, **settings)) == pairs(counted(steps[-1], **settings))


def test_an_executor_and_another_type_of_id_change_nothing():
    with ThreadPoolExecutor(2) as executor:
        model = counted(Sessions(OLD), Sessions(TABLE.astype(str)), executor=executor)
    assert pairs(model) == pairs(counted(Sessions(TABLE)))


def test_events_that_are_reported_late_are_found():
    late = TABLE[TABLE.user == "customer-3"][2:4]
    appended = pd.concat([OLD.drop(late.index), late, NEW])
    for first, grown in ((OLD.drop(late.index), appended), (OLD.drop(late.index[0]), TABLE)):
        assert pairs(counted(Sessions(first), Sessions(grown))) == pairs(counted(Sessions(grown)))


def test_a_table_of_the_last_months_and_an_old_part():
    model = counted(Sessions(TABLE[:847]), Sessions(TABLE[300:]), Sessions(TABLE[100:500]))
    assert pairs(model)[1] == pairs(counted(Sessions(TABLE)))[1]


def test_a_model_that_has_seen_only_lists_knows_their_table():
    assert pairs(counted(list(Sessions(OLD)), Sessions(TABLE))) == pairs(counted(Sessions(TABLE)))


def test_only_new_events_are_refused_where_their_pairs_would_be_lost():
    model, later = counted(Sessions(OLD)), NEW.assign(time=NEW.time + 100)
    with pytest.raises(ValueError, match="Pass the whole table"):
        model.train(Sessions(later))
    with pytest.raises(ValueError, match="other events than the model counted"):
        model.train(Sessions(TABLE.assign(product=TABLE["product"] + 1)))
    assert model.train(Sessions(later), new_text=True)[1] == 900
    assert model.train(Sessions(OLD.assign(user=OLD.user + "b")))[1] == 1_750
    assert counted(Sessions(OLD, gap=10), Sessions(later, gap=10)).info()["tokens"] == 900


def test_no_history_is_saved_and_a_loaded_model_updates_alike():
    model = SumModel(sessions := Sessions(OLD), vector_size=8, epochs=1, workers=1)
    model.save(file := io.BytesIO())
    for items in sessions:
        rows = np.int32([model.wv.key_to_index[item] for item in items])
        assert rows.tobytes() not in file.getvalue()
    assert b"customer" not in file.getvalue()
    loaded = SumModel.load(io.BytesIO(file.getvalue()), workers=1)
    for twin in (model, loaded):
        twin.train(Sessions(TABLE))
    assert loaded.recommend([1, 2]) == model.recommend([1, 2])


def test_an_older_file_loses_its_histories_and_keeps_its_weights():
    path = Path(__file__).parents[1] / "data" / "format-2-items.model"
    model = SumModel.load(path, workers=1)
    weights = model._state.part(ItemsPart).recommender.weights
    model.train(epochs=1)
    model.save(file := io.BytesIO())
    assert "endings.counts" in Container.open(path) and b"endings" not in file.getvalue()
    assert np.array_equal(model._state.part(ItemsPart).recommender.weights, weights)
