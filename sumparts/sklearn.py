"""A scikit-learn transformer from texts to the means of their words."""

import os
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sumparts.arrays import Array
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.text.corpus import Corpus
from sumparts.text.tokenizer import PAPER, split_query, tokenize


class SumVectorizer(TransformerMixin, BaseEstimator):
    """Each text becomes the mean of its known words' vectors, or zeros if none is known.

    Texts are strings, which are tokenised, or lists of tokens.

    Args:
        model: a trained `SumModel`, a model file's path or any `KeyedVectors`. With None, `fit`
            trains a model on its texts, with the other parameters, which are `SumModel`'s.
        weighting: None for the plain mean, or ``"sif"``.

    Once fitted, `vectors_` holds the word vectors, and `model_` the model, if there is one.
    """

    def __init__(
        self,
        model: Any = None,
        weighting: str | None = None,
        *,
        vector_size: int = 100,
        window: int = 10,
        min_count: int = 5,
        max_final_vocab: int | None = None,
        epochs: int = 5,
        seed: int = 1,
        workers: int = -1,
        recipe: str = "tuned",
        learning_rate: float | None = None,
        phrase_negatives: int | None = None,
        reconstruction_weight: float | None = None,
        context_size: int | None = None,
        phrases: Any = "auto",
        phrase_min_count: int | None = None,
        memory_limit: int | str | None = None,
    ) -> None:
        self.model = model
        self.weighting = weighting
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.max_final_vocab = max_final_vocab
        self.epochs = epochs
        self.seed = seed
        self.workers = workers
        self.recipe = recipe
        self.learning_rate = learning_rate
        self.phrase_negatives = phrase_negatives
        self.reconstruction_weight = reconstruction_weight
        self.context_size = context_size
        self.phrases = phrases
        self.phrase_min_count = phrase_min_count
        self.memory_limit = memory_limit

    def fit(self, X: Iterable[Any], y: Any = None) -> "SumVectorizer":
        if self.weighting not in (None, "sif"):
            raise ValueError(f"weighting must be None or 'sif', not {self.weighting!r}")
        model = self.model
        if model is None:
            settings = self.get_params(deep=False)
            del settings["model"], settings["weighting"]
            texts = _texts(X)
            sentences = (tokenize(text) if isinstance(text, str) else text for text in texts)
            corpus: Any = Corpus(
                None, sentences, PAPER if any(isinstance(text, str) for text in texts) else None
            )
            model = SumModel(corpus, progress=False, **settings)
        elif isinstance(model, str | os.PathLike):
            model = SumModel.load(model)
        if isinstance(model, SumModel) and not model.train_count:
            raise ValueError("model is not trained; pass model=None to train one in fit")
        vectors = getattr(model, "wv", model)
        if not isinstance(vectors, PhraseVectors):
            vectors = PhraseVectors.from_keyedvectors(vectors)
        self.model_ = model if isinstance(model, SumModel) else None
        self.vectors_ = vectors
        return self

    def transform(self, X: Iterable[Any]) -> Array:
        check_is_fitted(self)
        known = self.vectors_.key_to_index
        tokens = [split_query(t, known, PAPER) if isinstance(t, str) else t for t in _texts(X)]
        return self.vectors_.compose_many(tokens, self.weighting, True, workers=self.workers)

    def fit_transform(self, X: Iterable[Any], y: Any = None, **fit_params: Any) -> Array:
        texts = list(X) if isinstance(X, Iterator) else X  # which can be read only once
        return self.fit(texts, y, **fit_params).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        check_is_fitted(self)
        return np.array([f"sumvectorizer{i}" for i in range(self.vectors_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _texts(X: Any) -> list[Any]:
    if isinstance(X, str | bytes):
        raise ValueError("expected an iterable of texts, not one string")
    if getattr(X, "ndim", 1) == 2:
        if X.shape[1] != 1:
            raise ValueError(f"expected one column of texts, not {X.shape[1]}")
        X = np.asarray(X)[:, 0]
    texts = list(X)
    for row, text in enumerate(texts):
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise ValueError(
                f"text {row} is {text!r:.40}, not a string or a list of tokens; "
                "fill missing values with ''"
            )
    return texts
