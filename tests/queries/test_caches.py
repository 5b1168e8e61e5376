"""After any change, vectors that were queried before it answer as a fresh copy does."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support.builders import normal, vectors_of

from sumparts import PhraseVectors
from sumparts.phrases.collection import PhraseList

pytestmark = pytest.mark.filterwarnings("ignore:Adding single", "ignore::DeprecationWarning")

ROW = normal(1, 8)
CHANGES = {
    "assign": "wv.vectors = wv.vectors * np.arange(1, 7, dtype='f')[:, None]",
    "subtract": "wv.vectors -= ROW",
    "set item": "wv['b'] = ROW",
    "add one": "wv.add_vector('x y', ROW)",
    "add an integer": "wv.add_vectors([7], [ROW])",
    "normalise": "wv.unit_normalize_all()",
    "init_sims": "wv.init_sims(replace=True)",
    "write and refill": "wv.vectors[1] = ROW; wv.fill_norms(force=True)",
    "lengthen a row": "wv.vectors[1] = 9 * wv.vectors[0]",
    "shorten a row": "wv.vectors[1] = wv.vectors[0] / 99",
    "clear a row": "wv.vectors[3] = 0",
    "set a count": "wv.set_vecattr('a', 'count', 10**6)",
    "write a count": "wv.expandos['count'][1] = 10**6",
    "assign counts": "wv.expandos['count'] = np.arange(6) * 1000",
    "sort": "wv.sort_by_descending_frequency()",
    "resize": "wv.key_to_index['x y'] = 6; wv.index_to_key.append('x y'); wv.resize_vectors()",
    "rename": "wv.index_to_key = [*'bacde', 'x y']; "
    "wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}",
    "collection": "wv.collection = PhraseList.of(['e f'], '').collection(wv.index_to_key, None)",
    "intersect": "wv.vectors_lockf = np.ones(6); wv.intersect_word2vec_format(path)",
}


def example():
    wv = vectors_of(dict(zip("abcdef", normal(0, 6, 8), strict=True)), ["a b", "a c", "b d", "c f"])
    wv.expandos["count"] = np.array([5, 9, 7, 100, 2, 1])
    return wv


def answers(wv):
    return [
        [2 in wv, "a x y" in wv],
        wv.most_similar("a"),
        wv.most_similar_many(["a", "b c"]),
        wv.most_similar_cosmul("a", "b"),
        wv.get_normed_vectors().tolist(),
        wv.most_similar_phrases("a"),
        wv.compose("a b", "sif").tolist(),
        wv.decompose(wv["a b b"]),
    ]


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_no_cache_outlives_a_change(change, tmp_path):
    (path := tmp_path / "v.txt").write_text("1 8\nb 1 2 3 4 5 6 7 8\n")
    wv, never_queried = example(), example()
    before = answers(wv)
    for changed in (wv, never_queried):
        exec(change, {"np": np, "ROW": ROW, "PhraseList": PhraseList, "wv": changed, "path": path})
    assert answers(wv) == answers(never_queried)
    assert answers(wv) != before or "sort" in change
    word, cosine = wv.most_similar("a")[0]
    assert cosine == pytest.approx(wv.similarity("a", word), abs=1e-5)


def test_phrase_search_and_recovery_see_a_row_written_in_place():
    wv = example()
    answers(wv)
    wv.vectors[1] = ROW
    assert wv.most_similar_phrases(wv["b d"], 1) == [("b d", pytest.approx(1))]
    assert sorted(wv.decompose(wv["b d"])) == ["b", "d"]


def test_a_phrase_that_became_a_key_is_left_out_of_its_own_results():
    wv = example()
    wv["a b"] = ROW
    for query in ("a b", ["a", "b"], ["a b"]):
        assert dict(wv.most_similar_phrases(query)).keys() == {"a c", "b d", "c f"}


def test_phrases_whose_words_were_pruned_are_skipped():
    wv, pruned = example(), PhraseVectors(8)
    pruned.add_vectors(list("abc"), wv.vectors[:3])
    pruned.collection = wv.collection
    assert dict(pruned.most_similar_phrases("a")).keys() == {"a b", "a c"}
    assert_allclose(pruned.to_keyedvectors(phrases=True).vectors[3:], wv[["a b", "a c"]])
