import joblib
import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import LEE, SMALL
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

from sumparts import RawText, SumModel
from sumparts.sklearn import SumVectorizer


@pytest.fixture(scope="module")
def texts():
    with open(LEE, encoding="utf-8") as file:
        return file.readlines()


def test_conventions(texts):
    odd = object()
    assert SumVectorizer(window=odd).get_params()["window"] is odd  # no work in __init__
    vectorizer = SumVectorizer(weighting="sif").set_params(**SMALL)
    assert clone(vectorizer).get_params() == vectorizer.get_params()
    for call in (vectorizer.transform, vectorizer.get_feature_names_out):
        with pytest.raises(NotFittedError):
            call(texts)
    before, first = vectorizer.get_params(), vectorizer.fit_transform(iter(texts))
    assert_array_equal(vectorizer.fit(texts).transform(texts), first)
    assert (first.shape, vectorizer.get_params()) == ((300, 24), before)


def test_fit_looks_for_no_terms_and_they_would_change_no_feature(texts):
    vectorizer = SumVectorizer(**SMALL).fit(texts)
    with_terms = SumModel(RawText.from_texts(map(str.strip, texts)), **SMALL)
    assert len(with_terms.terms) > len(with_terms.wv) == len(vectorizer.model_.terms)
    assert_array_equal(vectorizer.transform(texts), SumVectorizer(with_terms).fit_transform(texts))


def test_inputs_and_models(model, model_path, lee):
    texts = ["The police, zorblax!", "zorblax", ""]
    expected = model.compose_many(texts, "weighted", ignore_missing=True)
    assert expected[0].any() and not expected[1:].any()
    for given in (model, model_path, model.wv, model.wv.to_keyedvectors()):
        vectorizer = clone(SumVectorizer(given)).fit(texts)
        for form in (
            texts,
            np.array(texts),
            pd.Series(texts, [7, 3, 5]),
            pd.DataFrame({"t": texts}),
            pl.DataFrame({"t": texts}),
        ):
            assert_array_equal(vectorizer.transform(form), expected)
    assert_array_equal(
        vectorizer.transform(lee[:3]), model.compose_many(lee[:3], "weighted", ignore_missing=True)
    )
    for bad, message in (("a text", "one string"), (pd.Series(["a", None]), "Text 1 is")):
        with pytest.raises(ValueError, match=message):
            vectorizer.transform(bad)


def test_the_default_mean_is_weighted_and_keeps_the_scale(model):
    counts = np.array([model.wv.get_vecattr(word, "count") for word in ("the", "cricket")])
    weights = 1e-3 / (1e-3 + counts / model.wv.expandos["count"].sum())
    expected = np.average(model.wv[["the", "cricket"]], 0, weights)
    assert_allclose(SumVectorizer(model).fit_transform(["the cricket"])[0], expected, atol=1e-5)


def test_pandas_output(model):
    vectorizer = SumVectorizer(model).set_output(transform="pandas")
    frame = vectorizer.fit_transform(pd.Series(["police", "fire"], ["x", "y"]))
    assert list(frame.index) == ["x", "y"]
    assert list(frame.columns) == list(vectorizer.get_feature_names_out())


def test_grid_search_and_joblib(texts, tmp_path):
    labels = ["Palestinian" in text for text in texts]
    pipeline = make_pipeline(SumVectorizer(**SMALL), LogisticRegression(C=1000, max_iter=999))
    search = GridSearchCV(
        pipeline, {"sumvectorizer__weighting": [None, "sif"]}, cv=2, n_jobs=2, scoring="roc_auc"
    )
    assert search.fit(texts, labels).best_score_ > 0.95
    joblib.dump(search.best_estimator_, tmp_path / "p")
    assert_array_equal(
        joblib.load(tmp_path / "p", "r").predict_proba(texts), search.predict_proba(texts)
    )


def test_a_fitted_vectorizer_outlasts_changes_to_its_model(model_path, lee):
    model = SumModel.load(model_path)
    vectorizer = SumVectorizer(model).fit([])
    before = vectorizer.transform(lee[:2])
    model.wv.vectors[:] = 1
    assert_array_equal(vectorizer.transform(lee[:2]), before)


def test_words_of_ready_tokens_are_found_as_written_or_in_lower_case():
    model = SumModel([["Sydney", "IL-6", "fire", "NUMBERs"]] * 9, **SMALL)
    found = SumVectorizer(model).fit([]).transform(["Sydney!", "(IL-6),", "FIRE.", "1990S"])
    assert_allclose(found, model.wv[["Sydney", "IL-6", "fire", "NUMBERs"]], 1e-6)


@pytest.mark.parametrize("tokenizer", ["technical", lambda text: text.strip("!").split()])
def test_a_tokenizer(tokenizer):
    vectorizer = SumVectorizer(tokenizer=tokenizer, lowercase=False, **SMALL)
    vectorizer = clone(vectorizer).fit(["IL-6 binds\nIL-10"] * 9)
    assert sorted(vectorizer.vectors_.index_to_key) == ["IL-10", "IL-6", "binds"]
    for fitted in (vectorizer, SumVectorizer(vectorizer.model_).fit([])):
        assert_allclose(fitted.transform(["IL-6!"]), vectorizer.vectors_[["IL-6"]], 1e-6)
    with pytest.raises(ValueError, match="would give other words"):
        SumVectorizer(vectorizer.model_, tokenizer="paper").fit([])
