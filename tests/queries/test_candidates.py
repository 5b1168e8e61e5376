"""`candidates=` gives what a full search does, less the other keys."""

import numpy as np
import pandas as pd
import pytest
from support.builders import normal

from sumparts import PhraseVectors


def vectors_with(keys):
    wv = PhraseVectors(8)
    wv.add_vectors(list(keys), normal(0, len(keys), 8))
    return wv


def keys_in(found):
    return [key for key, _ in found]


@pytest.mark.parametrize("topn", [0, 5, 300])
@pytest.mark.parametrize("form", [list, set, iter, np.array, pd.Series])
def test_only_candidates_are_found(form, topn):
    wv = vectors_with([f"w{row}" for row in range(900)])
    wv.vectors[6] = 0
    chosen = [*wv.index_to_key[::-3], "w6", "w2", "w2", "unknown"]
    expected = [key for key in keys_in(wv.most_similar("w2", topn=900)) if key in chosen][:topn]
    assert keys_in(wv.most_similar("w2", topn=topn, candidates=form(chosen))) == expected
    many = wv.most_similar_many(["w2", "w2"], topn, candidates=form(chosen))
    assert list(map(keys_in, many)) == [expected] * 2


def test_ids_are_found_in_any_spelling_and_within_a_restriction():
    wv = vectors_with(["10", "20", "30", "40"])
    wv.whole_keys = True
    assert set(keys_in(wv.most_similar("10", candidates=[20, 30.0, 1]))) == {"20", "30"}
    assert keys_in(wv.most_similar("10", restrict_vocab=2, candidates=[20, 30])) == ["20"]
    assert wv.most_similar("10", candidates=[]) == []
    assert wv.most_similar_many(["10"], candidates=[]) == [[]]


@pytest.mark.parametrize("candidates", ["ab", 7, np.array([True, False])])
def test_what_is_no_list_of_keys_is_refused(candidates):
    with pytest.raises(TypeError, match="candidates must be"):
        vectors_with("ab").most_similar("a", candidates=candidates)
