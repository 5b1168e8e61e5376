import numpy as np
import pytest
from conftest import SMALL

from sumparts import SumModel
from sumparts.counts import contexts, weighting


def total(records):
    return sum(record["share"] for record in records)


def by_context(records):
    return {record["context"]: record["share"] for record in records}


@pytest.mark.parametrize("topn", [None, 0, 10])
@pytest.mark.parametrize("pair", [("police", "army"), ("Army", "the cricket police")])
def test_the_shares_add_up_to_the_cosine(model, pair, topn):
    records = model.explain(*pair, topn=topn)
    assert total(records) == pytest.approx(model.wv.similarity(*pair), abs=1e-5)
    assert abs(by_context(records)["(rest)"]) < 1e-3
    assert by_context(model.explain(*pair[::-1], topn=topn)) == pytest.approx(by_context(records))


@pytest.mark.parametrize("other", ["president", "New South Wales"])
def test_a_term_is_explained_by_its_own_contexts(model, other):
    records = model.explain("prime minister", other)
    assert total(records) == pytest.approx(
        model.terms.similarity("prime minister", other), abs=1e-5
    )
    assert abs(by_context(records)["(rest)"]) < 1e-3
    assert {"howard", "sharon", "ariel"} & set(model.explain("prime minister")[0]["contexts"][:5])


def test_shares_and_counts_are_those_of_the_definition(lee):
    text = lee[:60]
    model = SumModel(text, recipe="paper", window=2, min_count=1, **SMALL)
    words, index, pair = len(model.wv), model.wv.key_to_index, ("police", "fire")
    counts = np.zeros((2, words))
    for line in text:
        for at, word in enumerate(line):
            for other in (line[max(0, at - 2) : at] + line[at + 1 : at + 3]) * (word in pair):
                counts[pair.index(word), index[other]] += 1
    parts = np.sqrt(counts)[:, :, None] * model._state.encoder.matrix[:words]
    parts /= np.linalg.norm(parts.sum(axis=1), axis=1)[:, None, None]
    expected = (parts[0] @ parts[1].sum(axis=0) + parts[1] @ parts[0].sum(axis=0)) / 2
    *records, rest = model.explain(*pair, topn=None)
    assert rest["counts"] is None and len(records) == counts.any(axis=0).sum()
    for record in records:
        assert record["share"] == pytest.approx(expected[index[record["context"]]], abs=1e-4)
        assert record["counts"] == tuple(counts[:, index[record["context"]]])


def test_groups_hold_each_context_once_and_most_of_the_contexts_part(model):
    every = {r["context"]: r for r in model.explain("police", "army", None) if r["counts"]}
    groups = [record for record in model.explain("police", "army", 9) if record["counts"]]
    members = [word for group in groups for word in group["contexts"]]
    assert len(groups) == 9 and len(members) == len(set(members))
    for group in groups:
        own = [every[word] for word in group["contexts"]]
        assert group["context"] == group["contexts"][0]
        assert group["share"] == pytest.approx(total(own))
        assert group["counts"] == pytest.approx(np.sum([r["counts"] for r in own], axis=0))
    shares = [group["share"] for group in groups]
    assert shares == sorted(shares, reverse=True) and shares[5] > 0 > shares[6]
    assert sum(shares[:3]) > 0.5 * total(every.values())


def test_a_groups_contexts_are_alike(model):
    alone = model.explain("minister", topn=3)
    assert total(alone) == pytest.approx(1) and "prime" in alone[0]["contexts"][:5]
    unit = model.wv.get_normed_vectors()
    rows = [model.wv.key_to_index[word] for word in alone[0]["contexts"]]
    assert (unit[rows] @ unit[rows].T).mean() > (unit @ unit.T).mean() + 0.1


def test_contexts_that_share_a_column_keep_their_own_shares(lee, monkeypatch):
    for module in (contexts, weighting):
        monkeypatch.setattr(module, "MOST_COLUMNS", 200)
    records = SumModel(lee[:100], **SMALL).explain("police", "fire", None)
    assert len(records) > 200 and abs(records[-1]["share"]) < 1e-3


def test_what_was_set_by_hand_is_left_to_the_rest(own_model):
    own_model.wv["zorblax"] = own_model.wv["army"]
    assert own_model.explain("zorblax") == [
        {"context": "(rest)", "share": pytest.approx(1), "counts": None, "contexts": []}
    ]


def test_what_cannot_be_explained_is_said(own_model, tmp_path):
    with pytest.raises(KeyError, match="zzzqqq"):
        own_model.explain("police", "zzzqqq")
    own_model.save(tmp_path / "model", trainable=False)
    with pytest.raises(RuntimeError, match="trainable=False"):
        SumModel.load(tmp_path / "model").explain("police")
    own_model.build_vocab([["zorblax", "police"]] * 5, update=True)
    with pytest.raises(RuntimeError, match="Call train"):
        own_model.explain("police")


def test_spelling_gets_credit_only_for_shared_ngrams(model):
    assert by_context(model.explain("police", "army"))["(spelling)"] == 0
    assert by_context(model.explain("israel", "israeli"))["(spelling)"] > 0.05


def test_repeats_add_to_the_counts_and_change_no_share(model):
    once, often = (model.explain("police fire " * repeats, "army") for repeats in (1, 5_000))
    assert by_context(often) == pytest.approx(by_context(once), abs=1e-3)
    assert often[0]["counts"][0] == pytest.approx(5_000 * once[0]["counts"][0])
