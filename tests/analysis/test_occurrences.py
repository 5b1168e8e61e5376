from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sumparts.analysis.occurrences import Occurrences


def sampled(documents, probabilities, most):
    ids = np.array([-1, *(word for document in documents for word in [*document, -1])], np.int32)
    return Occurrences.sample(ids, np.array(probabilities), most, np.random.default_rng(0))


@given(st.lists(st.lists(st.integers(0, 3), max_size=9), max_size=6), st.integers(1, 4))
def test_a_use_holds_the_windows_of_one_word_in_one_document(documents, window):
    found = sampled(documents, [1, 1, 1, 1], 100)
    for word in range(4):
        expected = [
            [
                other
                for at in np.flatnonzero(np.array(document) == word)
                for other in document[max(0, at - window) : at] + document[at + 1 : at + window + 1]
            ]
            for document in documents
            if word in document
        ]
        uses = found.contexts(slice(word, word + 1), window)
        rows = [uses.values[start:stop].tolist() for start, stop in pairwise(uses.offsets)]
        assert sorted(rows) == sorted(expected)


def test_the_sample_is_thinned_and_its_documents_come_from_everywhere():
    found = sampled([[0, 1, 2]] * 1000, [1, 0.02, 0], 50)
    uses = np.diff(found.word_starts)
    assert uses[0] == 50 and 8 < uses[1] < 35 and uses[2] == 0
    assert 1500 < found.of_words(slice(0, 1))[0].mean() < 2500
