"""scikit-learn transformers from texts to vectors."""

import copy
import os
from collections.abc import Callable, Container, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from sumparts.arrays import Array
from sumparts.documents.vectorizer import DocumentVectorizer
from sumparts.model import SumModel
from sumparts.queries.composing import check_weighting
from sumparts.queries.vectors import PhraseVectors
from sumparts.text.corpus import Corpus
from sumparts.text.rawtext import RawText
from sumparts.text.tokenizer import NUMBER, PAPER, Rule, Tokenizer, default_for, split_query

__all__ = ["DocumentVectorizer", "SumVectorizer"]

_PUNCTUATION = '.,;:!?()[]"“”«»'


class SumVectorizer(TransformerMixin, BaseEstimator):
    """Turn each text into a weighted mean of its known words' vectors, or zeros if none is known.

    Texts are strings, which are tokenised, or lists of tokens, in a list or a data frame's column.
    The settings that are not listed are `SumModel`'s, and are used only when `model` is None.

    Args:
        model: A trained `SumModel`, a model file's path or any `KeyedVectors`. `fit` copies its
            vectors, so training it further doesn't change the features. With None, `fit` trains
            a model on its texts.
        weighting: As for `PhraseVectors.compose`. The default gives frequent words less weight,
            and None is the plain mean.
        tokenizer: How strings are split: see `tokenize`. By default it is the model's own, or
            else ``"standard"``. For a model file that was trained with a function, pass it here.
        lowercase: Whether tokens are lower-cased. By default it is as in the model's own text.
            For vectors trained on pre-tokenised text, the default looks for each word as it
            is written, and then in lower case.
        workers: Threads, for training and for `transform`. -1 is every core.

    Attributes:
        vectors_: The word vectors, once fitted.
        model_: The `SumModel` that they came from, or None.

    Example:
        >>> texts = ["IL-6 binds its receptor.", "p53 binds DNA."] * 5
        >>> vectorizer = SumVectorizer(vector_size=4, workers=1)
        >>> vectorizer.fit_transform(texts).shape
        (10, 4)
        >>> "il-6" in vectorizer.vectors_
        True
    """

    # Release 0.1's pickles lack these.
    tokenizer: Rule | None = None
    lowercase: bool | None = None
    _fallback = PAPER  # for vectors that have no tokenizer. Pickles of 0.1 and 0.2 lack it.

    def __init__(
        self,
        model: Any = None,
        weighting: str | None = "weighted",
        *,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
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
        self.tokenizer = tokenizer
        self.lowercase = lowercase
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
        """Train a model on the texts, or copy the vectors of the one that was given.

        Raises:
            ValueError: If a text is missing, `model` is not trained, or `tokenizer` or
                `lowercase` differs from what `model`'s own text was read with.

        Example:
            >>> vectorizer = SumVectorizer(vector_size=4, workers=1).fit(["a red wine"] * 5)
            >>> sorted(vectorizer.vectors_.index_to_key)
            ['a', 'red', 'wine']
        """
        check_weighting(self.weighting)
        model = self._trained_on(_texts(X)) if self.model is None else self.model
        if isinstance(model, str | os.PathLike):
            model = SumModel.load(model)
        if isinstance(model, SumModel) and not model.train_count:
            raise ValueError("model is not trained. Pass model=None to train one in fit.")
        vectors = getattr(model, "wv", model)
        if not isinstance(vectors, PhraseVectors):
            vectors = PhraseVectors.from_keyedvectors(vectors)
        tokenizer = vectors.tokenizer and vectors.tokenizer.as_asked(self.tokenizer, self.lowercase)
        if model is self.model and vectors is getattr(model, "wv", model):
            vectors = copy.deepcopy(vectors)  # its owner may go on training it
        vectors.tokenizer = tokenizer
        self.model_ = model if isinstance(model, SumModel) else None
        self.vectors_, self._fallback = vectors, default_for(vectors.key_to_index)
        return self

    def _trained_on(self, texts: list[Any]) -> SumModel:
        settings = self.get_params(deep=False)
        default = PAPER if self.recipe == "paper" else None
        tokenizer = Tokenizer.of(settings.pop("tokenizer"), settings.pop("lowercase"), default)
        del settings["model"], settings["weighting"]
        are_strings = [isinstance(text, str) for text in texts]
        corpus: Any = texts
        if all(are_strings) and tokenizer.is_builtin:  # each text is one sentence
            lines = (text.replace("\n", " ").replace("\r", " ") for text in texts)
            corpus = RawText.from_texts(lines, tokenizer.rule, tokenizer.lowercase)
        elif any(are_strings):
            sentences = (tokenizer(text) if isinstance(text, str) else text for text in texts)
            corpus = Corpus(None, sentences, tokenizer)
        return SumModel(corpus, progress=False, terms=None, **settings)  # features use only words

    def transform(self, X: Iterable[Any]) -> Array:
        """Give each text a float32 row: the mean of its known words' vectors.

        Example:
            >>> vectorizer = SumVectorizer(vector_size=4, workers=1).fit(["a red wine"] * 5)
            >>> vectorizer.transform(["Red wine!", "zorblax"]).any(axis=1).tolist()
            [True, False]
        """
        check_is_fitted(self)
        known, trained_with = self.vectors_.key_to_index, self.vectors_.tokenizer
        tokenizer = Tokenizer.of(self.tokenizer, self.lowercase, trained_with or self._fallback)
        split: Callable[[str], list[Any]] = partial(split_query, known=known, tokenizer=tokenizer)
        if trained_with is None and self.lowercase is None:
            cased = Tokenizer.of(self.tokenizer, False, self._fallback)
            split = partial(_split_in_either_case, known, cased)
        tokens = [split(text) if isinstance(text, str) else text for text in _texts(X)]
        return self.vectors_.compose_many(tokens, self.weighting, True, workers=self.workers)

    def fit_transform(self, X: Iterable[Any], y: Any = None, **fit_params: Any) -> Array:
        """Call `fit` and then `transform`, on texts that may come from a generator."""
        texts = list(X) if isinstance(X, Iterator) else X  # which can be read only once
        return self.fit(texts, y, **fit_params).transform(texts)

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the columns of what `transform` returns."""
        check_is_fitted(self)
        return np.array([f"sumvectorizer{i}" for i in range(self.vectors_.vector_size)], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _split_in_either_case(known: Container[Any], tokenizer: Tokenizer, text: str) -> list[Any]:
    """For vectors that don't say how their text was split: a known word is found as written."""
    if tokenizer.rule == "paper" and text not in known:  # which would break up "IL-6," too
        pieces = text.split()
        cores = (piece if piece in known else piece.strip(_PUNCTUATION) for piece in pieces)
        text = " ".join(
            piece.replace(core, f" {core} ", 1) if core in known else piece
            for piece, core in zip(pieces, cores, strict=True)
        )
    tokens = split_query(text, known, tokenizer)
    tokens = [token if token in known else _lower_case(token) for token in tokens]
    if tokenizer.rule != "standard":
        return tokens
    # Their text may have had "well-known" as two words.
    return [part for token in tokens for part in ([token] if token in known else PAPER(token))]


def _lower_case(token: str) -> str:
    return NUMBER.join(part.lower() for part in token.split(NUMBER))


def _texts(X: Any) -> list[Any]:
    if isinstance(X, str | bytes):
        raise ValueError("Expected an iterable of texts, not one string. Put it in a list.")
    if len(getattr(X, "shape", ())) == 2:
        if X.shape[1] != 1:
            raise ValueError(f"Expected one column of texts, not {X.shape[1]}.")
        X = np.asarray(X)[:, 0]
    texts = list(X)
    for row, text in enumerate(texts):
        if isinstance(text, bytes) or not isinstance(text, Iterable):
            raise ValueError(
                f"Text {row} is {text!r:.40}, not a string or a list of tokens. "
                "Fill missing values with ''."
            )
    return texts
