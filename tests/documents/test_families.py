from itertools import product

import numpy as np
import pytest

from sumparts.documents.families import find_heads
from sumparts.text.keys import words_of

ENGLISH = ["infect", "report", "protect", "collect", "detect", "import"], ["", "s", "ed"]
RUSSIAN = ["работ", "систем", "комнат", "машин", "газет", "картин"], ["а", "ы", "ами"]


def heads_of(words, meanings):
    vectors = np.random.default_rng(0).standard_normal((100, 300))[meanings]
    heads = find_heads(words_of(words), vectors, np.arange(len(words)))
    return [words[head] for head in heads]


@pytest.mark.parametrize(("stems", "endings"), [ENGLISH, RUSSIAN])
def test_endings_that_many_stems_share_make_families(stems, endings):
    words = [stem + ending for ending, stem in product(endings, stems)]
    others = [stems[0] + "zq", "ab123", "ab123s", 7, "", "x" * 80, "\ud83d"]
    meanings = [*range(6)] * 3 + [0] * len(others)
    assert heads_of(words + others, meanings) == words[:6] * 3 + others


def test_words_that_only_look_alike_stay_apart():
    kmers = ["".join(letters) for letters in product("acgt", repeat=6)]
    assert heads_of(kmers, np.random.default_rng(1).integers(100, size=len(kmers))) == kmers


def test_no_words_make_no_families():
    assert heads_of([1, 2, "3"], [0, 0, 0]) == [1, 2, "3"]
