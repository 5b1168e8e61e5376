"""`DocumentModel` as a scikit-learn transformer. Users import it from `sumparts.sklearn`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sumparts.arrays import Array
from sumparts.documents.model import DocumentModel
from sumparts.documents.reading import without_tags
from sumparts.documents.vectors import DocumentVectors
from sumparts.text.tokenizer import Rule


class DocumentVectorizer(TransformerMixin, BaseEstimator):
    """Turn each text into its `DocumentModel` vector, in place of `TfidfVectorizer` and an SVD.

    Texts are strings or lists of tokens, and a missing one gets zeros. `fit` uses no labels, and
    leaves the model in `model_`. The parameters are those of `DocumentModel`.

    Example:
        >>> texts = ["a red wine", "a white wine"] * 2000
        >>> DocumentVectorizer(vector_size=16).fit(texts).transform(["red wines"]).shape
        (1, 16)
    """

    def __init__(
        self,
        words: Any = None,
        *,
        vector_size: int = 512,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
        epochs: int = 20,
        window: int = 20,
        min_count: int | None = None,
        seed: int = 1,
        workers: int = -1,
        memory_limit: int | str | None = None,
    ) -> None:
        self.words, self.vector_size = words, vector_size
        self.tokenizer, self.lowercase = tokenizer, lowercase
        self.epochs, self.window, self.min_count, self.seed = epochs, window, min_count, seed
        self.workers, self.memory_limit = workers, memory_limit

    def fit(self, X: Iterable[Any], y: Any = None) -> "DocumentVectorizer":
        """Train on the texts `X`, and return the vectorizer. `y` is not used."""
        self._fit(X)
        return self

    def fit_transform(self, X: Iterable[Any], y: Any = None) -> Array:
        """Train on the texts `X`, and return a row for each. They are read only once."""
        return self._fit(X)

    def _fit(self, X: Iterable[Any]) -> Array:
        settings = self.get_params(deep=False)
        model = DocumentModel(without_tags(_column(X)), progress=False, **settings)
        rows = model.dv.vectors
        # A pipeline's file has no use for them. Removing them would forget their rare tokens.
        model._state = replace(model._state, dv=DocumentVectors(model.vector_size))
        self.model_ = model
        return rows

    def transform(self, X: Iterable[Any]) -> Array:
        """Return a float32 row of unit length for each of the texts `X`."""
        check_is_fitted(self)
        return self.model_.encode(_column(X))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the columns' names, from ``documentvectorizer0`` on."""
        check_is_fitted(self)
        return np.array([f"documentvectorizer{i}" for i in range(self.model_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same, for scikit-learn before 1.6."""
        return {"X_types": ["string"]}


def _column(X: Any) -> Any:
    if isinstance(X, str | bytes):
        raise ValueError("Expected an iterable of texts, not one string. Put it in a list.")
    if len(getattr(X, "shape", ())) == 2:
        if X.shape[1] != 1:
            raise ValueError(f"Expected one column of texts, not {X.shape[1]}.")
        return np.asarray(X)[:, 0]
    return X
