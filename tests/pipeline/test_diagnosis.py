"""A useless run says so, with the cause and the cure, and a sound one says nothing."""

import warnings

import pytest

from sumparts import SumModel

QUICK = {"vector_size": 8, "epochs": 0, "workers": 1}


def trained_with_warnings(corpus, **settings):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        model = SumModel(corpus, **QUICK | settings)
    assert {warning.filename for warning in caught} <= {__file__}
    return model.info(), " ".join(str(warning.message) for warning in caught)


def test_a_sound_run_says_nothing(lee):
    info, said = trained_with_warnings(lee)
    assert (said, info["words_without_contexts"]) == ("", 0)
    assert info["tokens_per_sentence"] == sum(map(len, lee)) / len(lee)


def test_words_with_no_company(lee):
    info, said = trained_with_warnings(lee[:60] + [["hermit"]] * 5)
    assert "such as 'hermit', have vectors of zeros" in said
    assert info["words_without_contexts"] == 1


def test_lines_of_one_word(lee):
    info, said = trained_with_warnings([[word] for line in lee[:60] for word in line])
    assert "Put a whole sentence" in said
    assert (info["tokens_per_sentence"], info["words_without_contexts"]) == (1, info["words"])


def test_a_vocabulary_of_one():
    assert "only one word, 'a'" in trained_with_warnings([["a"] * 9])[1]


@pytest.mark.parametrize("setting", [{"min_count": 500}, {"max_final_vocab": 9}])
def test_most_tokens_left_out(lee, setting):
    info, said = trained_with_warnings(lee, **setting)
    [(name, value)] = setting.items()
    assert f"{name}={value} leaves out {1 - info['share_of_tokens_kept']:.0%}" in said
