import copy
import pickle

import numpy as np
import pytest
from conftest import SMALL, assert_same, cosine
from gensim.models import KeyedVectors
from scipy.stats import ortho_group
from support.builders import normal

from sumparts import RawText, SumModel

SIZE = SMALL["vector_size"]
HIDDEN = ["police", "israeli", "fire", "minister", "taliban", "test", "workers"]
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def keyed(keys, vectors):
    kv = KeyedVectors(vectors.shape[1])
    kv.add_vectors(list(keys), vectors)
    return kv


@pytest.fixture(scope="module")
def text(lee):
    return lee[:150]


@pytest.fixture(scope="module")
def truth(small):
    """Another space for the same words: turned, and at another scale."""
    turned = small.wv.vectors @ ortho_group.rvs(SIZE, random_state=0) / 20
    return keyed([*small.wv.index_to_key, "zorblax"], np.vstack([turned, turned[:1]]))


@pytest.fixture(scope="module")
def given(truth):
    return truth.vectors_for_all([key for key in truth.index_to_key if key not in HIDDEN])


@pytest.fixture(scope="module")
def adapted(text, given):
    return SumModel(text, pretrained=given, epochs=2)


def assert_in_the_given_space(vectors, truth):
    assert cosine(vectors, truth[HIDDEN]).mean() > 0.6  # by chance, 0 ± 0.1
    assert 0.8 < np.linalg.norm(vectors) / np.linalg.norm(truth[HIDDEN]) < 1.3


@pytest.mark.parametrize("recipe", ["tuned", "paper"])
def test_new_and_inferred_words_lie_in_the_given_space(text, given, truth, recipe):
    model = SumModel(text, pretrained=given, epochs=2, recipe=recipe)
    model = pickle.loads(pickle.dumps(model))
    assert model.vector_size == SIZE
    assert_in_the_given_space(model.wv[HIDDEN], truth)
    assert_in_the_given_space(model.infer_vectors(HIDDEN, text), truth)
    assert np.median(cosine(model.wv[given.index_to_key], given.vectors)) > 0.98


def test_a_word_that_the_corpus_makes_its_own_moves(text, given, truth):
    renamed = [["zorblax" if word == "police" else word for word in line] for line in text]
    wv = SumModel(renamed, pretrained=given, epochs=2).wv
    assert cosine(wv["zorblax"], truth["police"]) > 0.5 > cosine(given["zorblax"], truth["police"])
    assert np.array_equal(given["zorblax"], truth["zorblax"])


def test_absent_and_locked_words_keep_their_bits_through_files_and_updates(
    adapted, given, truth, lee, tmp_path
):
    model = copy.deepcopy(adapted)
    waiting = [key for key in given.index_to_key if not model.wv.get_vecattr(key, "count")]
    locked = ["the", "fire", *waiting[:20]]
    before = model.wv[locked]
    model.wv.vectors_lockf = np.ones(len(model.wv), np.float32)
    model.wv.vectors_lockf[[model.wv.key_to_index[key] for key in locked]] = 0
    for part in (lee[150:220], lee[220:]):
        model.save(tmp_path / "model")
        model = SumModel.load(tmp_path / "model", mmap="r")
        model.build_vocab(part, update=True)
        model.train(part, total_examples=len(part), epochs=1)
    assert np.array_equal(model.wv[locked], before)
    assert np.array_equal(model.wv["zorblax"], given["zorblax"])
    joined = waiting[20:-1]
    assert (model.wv[joined] != given[joined]).any(axis=1).all()
    assert np.median(cosine(model.wv[joined], given[joined])) > 0.95
    assert_in_the_given_space(model.wv[HIDDEN], truth)


def test_a_file_any_workers_and_two_steps_give_the_same_bits(adapted, text, given, tmp_path):
    given.save(str(tmp_path / "given.kv"))
    model = SumModel(pretrained=tmp_path / "given.kv", vector_size=SIZE, epochs=2, workers=1)
    model.build_vocab(text)
    model.train(text)
    assert_same(model, adapted)
    model.build_vocab(text)  # starts afresh, from the vectors as they were given
    assert np.array_equal(model.wv[given.index_to_key], given.vectors)
    adapted.save(tmp_path / "model")
    assert np.array_equal(SumModel(pretrained=tmp_path / "model").wv.vectors, adapted.wv.vectors)


def place_by_intersecting(model, text, given, folder):
    model.build_vocab(text)
    given.save_word2vec_format(f"{folder}/given.bin", binary=True)
    model.wv.intersect_word2vec_format(f"{folder}/given.bin", lockf=1, binary=True)


def place_in_the_array(model, text, given, folder):
    model.build_vocab(text)
    zeros, given = np.zeros(SIZE), dict(zip(given.index_to_key, given.vectors, strict=True))
    model.wv.vectors[:] = [given.get(key, zeros) for key in model.wv.index_to_key]


def place_before_the_vocabulary(model, text, given, folder):
    model.wv.add_vectors(given.index_to_key, given.vectors)
    model.build_vocab(text)


def place_as_wv(model, text, given, folder):
    model.wv = copy.deepcopy(given)
    model.build_vocab(text)


def place_after_training(model, text, given, folder):
    model.build_vocab(text)
    model.train(text)
    model.wv[given.index_to_key] = given.vectors


@pytest.mark.parametrize("place", [f for name, f in list(globals().items()) if "place_" in name])
def test_vectors_placed_in_wv_are_the_start(text, given, truth, tmp_path, place):
    model = SumModel(**SMALL)
    place(model, text, given, tmp_path)
    model.save(tmp_path / "model")
    model = SumModel.load(tmp_path / "model")
    model.train(text, total_examples=len(text), epochs=2)
    assert_in_the_given_space(model.wv[HIDDEN], truth)


def test_placeholders_are_not_taken_for_pretrained_vectors(text):
    plain, touched = SumModel(**SMALL | {"seed": 2}), SumModel(**SMALL)
    for model in (plain, touched):
        model.build_vocab(text[:50])
        model.build_vocab(text[50:], update=True)
    assert touched.wv.vectors_lockf.tolist() == [1]
    touched.seed = 2
    touched.wv.unit_normalize_all()
    for model in (plain, touched):
        model.train()
    assert_same(plain, touched)


def test_one_locked_vector_survives_and_too_few_are_named(text, tmp_path):
    keyed(["police"], vector := normal(0, 1, SIZE)).save_word2vec_format(tmp_path / "given.txt")
    model = SumModel(**SMALL)
    model.build_vocab(text)
    model.wv.intersect_word2vec_format(f"{tmp_path}/given.txt")
    with pytest.warns(UserWarning, match="Only 1 of the corpus's"):
        model.train(text)
    assert np.array_equal(model.wv["police"], vector[0])


def test_a_few_edits_and_locks_stay_within_a_trained_models_space(small):
    model, free = copy.deepcopy(small), copy.deepcopy(small)
    rare = model.wv.index_to_key[-1]
    model.wv[rare] = small.wv["police"]
    model.wv.vectors_lockf = np.array([0, 0.5], np.float32)
    for each in (model, free):
        each.train(epochs=1)
    assert cosine(model.wv[rare], small.wv["police"]) > 0.99
    assert np.array_equal(model.wv[0], small.wv[0])
    assert np.allclose(model.wv[1], (small.wv[1] + free.wv[1]) / 2, atol=0.02)
    assert min(map(cosine, model.wv.vectors[2:-1], free.wv.vectors[2:-1])) > 0.999


def test_spelling_and_terms_lie_in_the_given_space(lee, truth, given):
    model = SumModel(lee, pretrained=given, epochs=2, subwords=True)
    model.wv.unknown_words = "spell"
    assert cosine(model.wv["palestinianz"], truth["palestinian"]) > 0.5
    assert cosine(model.terms["prime minister"], truth["prime"]) > 0.5
    shares = {record["context"]: record["share"] for record in model.explain("israeli", "israel")}
    assert abs(shares["(spelling)"]) > 0.01 and abs(shares["(rest)"]) < 1e-3


def test_explain_names_the_pretrained_remainder(adapted):
    records = adapted.explain("government", "police")
    shares = {record["context"]: record["share"] for record in records}
    assert sum(shares.values()) == pytest.approx(adapted.wv.similarity("government", "police"))
    assert abs(shares["(pretrained)"]) > 0.01 and abs(shares["(rest)"]) < 1e-3
    assert adapted.explain("zorblax")[0]["context"] == "(pretrained)"


def shouted(given):
    keys = [key for key in given.index_to_key if key.isalpha() and key.isascii()]
    return keyed(map(str.upper, keys), given[keys])


def test_cased_vectors_serve_lower_case_tokens_and_keep_their_keys(text, given, truth):
    wv = SumModel(text, pretrained=shouted(given), epochs=2).wv
    assert_in_the_given_space(wv[HIDDEN], truth)
    assert wv.similarity("government", "GOVERNMENT") > 0.9


def test_cased_vectors_take_the_spelling_of_a_lower_casing_model(text, given, truth):
    model = SumModel(RawText.from_texts(map(" ".join, text)), pretrained=shouted(given), epochs=2)
    model.train()
    assert_in_the_given_space(model.wv[HIDDEN], truth)
    assert not any(str(key).isupper() for key in model.wv.index_to_key)
    assert np.array_equal(model.wv[["zorblax", "ZORBLAX"]], given[["zorblax"] * 2])


def test_locks_hold_only_the_words_that_were_given_a_vector(text, given, truth, tmp_path):
    shouted(given).save_word2vec_format(tmp_path / "given.txt")
    model = SumModel(**SMALL)
    model.build_vocab(text)
    model.wv.intersect_word2vec_format(f"{tmp_path}/given.txt")
    model.wv["of"] = np.zeros(SIZE)  # as for padding
    model.wv.vectors_lockf[:] = 0
    model.train()
    assert_in_the_given_space(model.wv[HIDDEN], truth)
    assert np.array_equal(model.wv["the"], given["the"]) and not model.wv["of"].any()


def test_spelling_knows_the_words_that_only_the_given_vectors_have(lee, given):
    wv = SumModel(lee[:60], pretrained=given, epochs=1, unknown_words="spell").wv
    absent = [key for key in wv.index_to_key if len(key) > 7 and not wv.get_vecattr(key, "count")]
    assert np.mean([wv.similarity(key + "like", key) for key in absent[:100]]) > 0.6


@pytest.mark.parametrize("scale", [1e-7, 1e7])
def test_words_are_predicted_at_any_scale(text, given, adapted, scale):
    model = SumModel(text, pretrained=keyed(given.index_to_key, given.vectors * scale), epochs=2)
    found, expected = (
        dict(each.predict_output_word(["prime"], 3))
        for each in (pickle.loads(pickle.dumps(model)), adapted)
    )
    assert found == pytest.approx(expected, rel=0.1)


def test_bad_arguments_are_refused(given):
    with pytest.raises(ValueError, match=f"vector_size is 100, but .* have {SIZE}"):
        SumModel(pretrained=given, vector_size=100)
    with pytest.raises(RuntimeError, match="vector_size"):
        SumModel(pretrained=given).vector_size = 100
    with pytest.raises(ValueError, match="'a' holds NaN"):
        SumModel(pretrained=keyed("a", np.array([[1, np.nan]])))
    with pytest.raises(ValueError, match="are empty"):
        SumModel(pretrained=KeyedVectors(3))
    with pytest.raises(TypeError, match="not dict"):
        SumModel(pretrained={"a": [1, 2]})
    with pytest.raises(FileNotFoundError):
        SumModel(pretrained="no-such-file.vec")
