"""`TextClassifier`: scikit-learn's life cycle around the steps."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from sumparts.arrays import Array, PathLike
from sumparts.classifier import model_file
from sumparts.classifier.labels import read_labels, text_weights
from sumparts.classifier.training import train
from sumparts.classifier.vectors import word_rows
from sumparts.classifier.weights import Scorer, Scores
from sumparts.documents import arguments
from sumparts.documents.collection import Collection
from sumparts.documents.model import DocumentModel
from sumparts.documents.reading import Batch, Splitter, batches, without_tags
from sumparts.documents.static import StaticModel
from sumparts.documents.tokens import split_compounds
from sumparts.documents.vectorizer import _column
from sumparts.documents.words import checked_words
from sumparts.limits import real_number, whole_number
from sumparts.resources import Resources
from sumparts.runtime.budget import BYTES_PER_WORKER, Need
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.storage.vector_files import vectors_at
from sumparts.text.keys import keys_of
from sumparts.text.tokenizer import STANDARD, Rule, Tokenizer, default_for

_SCORES_AT_ONCE = 1 << 20
_BATCHES_AT_ONCE = 4  # much of the work is done once for each distinct word of a batch


def _documents(texts: Any) -> Any:
    """In their order, whatever tags or index they have."""
    is_plain = type(texts) is list and set(map(type, texts)) == {str}
    return texts if is_plain else without_tags(_column(texts))


def _joined(remaining: Iterator[Batch], count: int) -> Iterator[list[Any]]:
    while texts := [text for batch in islice(remaining, count) for text in batch.texts]:
        yield texts


class TextClassifier(ClassifierMixin, BaseEstimator):
    """Label texts, with nothing to tune. It is a scikit-learn classifier.

    It fits linear models on words, pairs of words, character n-grams and `DocumentModel`'s vectors,
    and learns from held-out texts how much to trust each. The result is one table of weights. Any
    thread or forked process may query it, even while it is fitted again.

    Args:
        words: A trained `SumModel`, any `KeyedVectors`, the path of either, or a model2vec folder,
            to say what words mean. By default that is learnt from the texts. A `DocumentModel` is
            used as it is, which saves much of the time of a fit.
        class_weight: ``"balanced"``, or a dict from labels to weights. It shifts the
            probabilities too, as if the labels had those shares.
        tokenizer: How strings are split, as in `tokenize`. By default it is that of `RawText` or of
            `words`, or else ``"standard"``.
        lowercase: Whether strings are lower-cased, which they are by default.
        seed: The same seed gives the same bits, for any `workers` or `memory_limit`.
        workers: The number of threads. -1 is every core.
        memory_limit: Of the process's resident memory, in bytes or as text such as ``"4GB"``.
        temp_dir: The folder for the texts that don't fit.
        progress: Whether to show bars. By default they show on a terminal or in a notebook.

    Example:
        >>> texts = ["the printer jams", "no printer ink", "reset my password", "bad password"]
        >>> classifier = TextClassifier().fit(texts, ["printers", "printers", "logins", "logins"])
        >>> classifier.predict(["I forgot my password"]).tolist()
        ['logins']
    """

    def __init__(
        self,
        words: Any = None,
        *,
        class_weight: str | Mapping[Any, float] | None = None,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
        seed: int = 1,
        workers: int = -1,
        memory_limit: int | str | None = None,
        temp_dir: PathLike | None = None,
        progress: bool | None = None,
    ) -> None:
        self.words = words
        self.class_weight = class_weight
        self.tokenizer = tokenizer
        self.lowercase = lowercase
        self.seed = seed
        self.workers = workers
        self.memory_limit = memory_limit
        self.temp_dir = temp_dir
        self.progress = progress

    def _resources(self) -> Resources:
        return Resources(self.workers, self.progress, self.memory_limit, self.temp_dir)

    def _words_and_splitter(self, texts: Any) -> tuple[Any, Splitter]:
        words, default = self.words, STANDARD
        static = StaticModel.of(words)
        if isinstance(words, str | os.PathLike) and not static:
            words = vectors_at(words)
        if isinstance(words, DocumentModel):
            default = words._trained()[0].splitter.tokenizer.as_asked(
                self.tokenizer, self.lowercase
            )
        elif words is not None and not static:
            wv = checked_words(words)
            default = getattr(wv, "tokenizer", None) or default_for(wv.key_to_index)
        given = self.tokenizer is not None, self.lowercase is not None
        chosen = Tokenizer.of(self.tokenizer, self.lowercase, default)
        return words, Splitter(arguments.tokenizer_for(texts, chosen, *given), True)

    @changes
    def fit(
        self, X: Iterable[Any], y: Any, sample_weight: Any = None, *, unlabelled: Any = None
    ) -> "TextClassifier":
        """Learn from labelled texts, afresh.

        Args:
            X: The texts: strings, lists of tokens or `RawText`. An iterator is read only once.
            y: A label for each text, or a list of labels, which may be empty. Or a matrix of 0 and
                1 with a column for each label. `predict` answers in the same form.
            sample_weight: How much each text counts, beside the others.
            unlabelled: More texts of the same kind. They help most when there are few labels.

        Returns:
            The classifier.

        Raises:
            ValueError: If a label is missing, there is only one class, or the texts have no words.
        """
        seed, resources = whole_number("seed", self.seed, 0), self._resources()
        words, splitter = self._words_and_splitter(X)
        # An iterator of labels may be fed by the reading of the texts.
        found = None if isinstance(y, Iterator) else read_labels(y)
        collections = []
        with resources.pool(Need(purpose="to read the texts")) as pool:
            for texts in [X] if unlabelled is None else [X, unlabelled]:
                arguments.tokenizer_for(texts, splitter.tokenizer, True, True)
                collections.append(
                    Collection.read(_documents(texts), splitter, pool, resources.budget)
                )
        classes, labels = found or read_labels(y)
        if labels.shape[0] != len(collections[0]):
            raise ValueError(
                f"There are {len(collections[0]):,} texts but {labels.shape[0]:,} labels."
            )
        if not collections[0].tokens:
            raise ValueError("The texts have no words to learn from.")
        if len(classes) < 1 + classes.required:
            raise ValueError(
                "There is only one class, or none. A classifier needs texts that differ in their "
                "labels."
            )
        weights = text_weights(classes, labels, sample_weight, self.class_weight)
        vectors = word_rows(words, collections, splitter.tokenizer, seed, resources)
        scorer = train(collections, classes, labels, weights, vectors, seed, resources)
        with publishing(self):
            self._trained = scorer, splitter
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_trained")

    def _fitted(self) -> tuple[Scorer, Splitter]:
        """No later fit touches these, so a query that holds them needs no lock."""
        check_is_fitted(self)
        return self._trained

    @property
    def classes_(self) -> Array:
        """The distinct labels, in the order of the columns of `predict_proba`."""
        return self._fitted()[0].classes.values

    @reads
    def info(self) -> dict[str, Any]:
        """Return the classifier's sizes, and the share of each model in its blend."""
        scorer, splitter = self._fitted()
        return {
            "labels": len(scorer.classes),
            "several_labels_a_text": not scorer.classes.exclusive,
            **{name: len(getattr(scorer.features, name)) for name in ("words", "pairs", "ngrams")},
            "weights": len(scorer.table.levels),
            "tokenizer": splitter.tokenizer.name,
            "lowercase": splitter.tokenizer.lowercase,
            **{f"share of {name}": round(share, 3) for name, share in scorer.shares.items()},
        }

    # Predicting

    def _map(self, texts: Any, finish: Callable[[Scores], Any]) -> Iterator[Any]:
        """`finish` of the scores of one batch after another. There is always a first."""
        scorer, splitter = self._fitted()
        arguments.tokenizer_for(texts, splitter.tokenizer, True, True)
        most = max(1, _SCORES_AT_ONCE // len(scorer.classes))
        joined = _joined(batches(_documents(texts)), 1 if self.memory_limit else _BATCHES_AT_ONCE)
        remaining = (
            Batch(some[start : start + most], [])
            for some in joined
            for start in range(0, len(some), most)
        )

        def work(batch: Batch) -> Any:
            return finish(scorer.score(split_compounds(splitter.numbered(batch))))

        first = list(islice(remaining, 2))
        if not first:
            yield finish(Scores(np.zeros((0, len(scorer.classes))), np.zeros(0, bool), scorer))
        elif len(first) == 1:
            yield work(first[0])
        else:
            need = Need(0, BYTES_PER_WORKER, "to classify the texts")
            with self._resources().pool(need) as pool:
                yield from pool.map(work, chain(first, remaining))

    def predict(self, X: Iterable[Any]) -> Any:
        """Return each text's label, in the form in which `fit` got them.

        Where texts have several labels, each gets those that are likelier than not. If every text
        had a label in training, it gets at least its best one.
        """
        parts = list(self._map(X, Scores.labels))
        return list(chain(*parts)) if isinstance(parts[0], list) else np.concatenate(parts)

    def predict_proba(self, X: Iterable[Any]) -> Array:
        """Return the probabilities, as texts by `classes_`.

        A row adds up to 1 unless texts have several labels. A text with nothing known in it gets
        the labels' rates in training, and one far shorter than those of training stays nearer them.
        """
        return np.concatenate(list(self._map(X, Scores.chances)))

    def decision_function(self, X: Iterable[Any]) -> Array:
        """Return the scores, as texts by `classes_`, or the second's lead if there are two."""
        return np.concatenate(list(self._map(X, Scores.decisions)))

    def top_labels(
        self, texts: Iterable[Any], k: int = 3, threshold: float = 0.0
    ) -> list[list[tuple[Any, float]]]:
        """Find each text's likeliest labels.

        Args:
            texts: In any form that `fit` takes.
            k: The most labels for a text. -1 is all of them.
            threshold: The least probability.

        Returns:
            For each text, its labels and their probabilities, the likeliest first.
        """
        return list(self._top_labels(texts, k, threshold))

    def _top_labels(
        self, texts: Any, k: int, threshold: float
    ) -> Iterator[list[tuple[Any, float]]]:
        most = None if k == -1 else whole_number("k", k, 1)
        threshold = real_number("threshold", threshold, most=1)
        return chain.from_iterable(self._map(texts, lambda scores: scores.top(most, threshold)))

    def score(self, X: Iterable[Any], y: Any, sample_weight: Any = None) -> float:
        """Return the share of the texts that get exactly their labels."""
        classes, labels = read_labels(y)
        found, predicted = read_labels(self.predict(X))
        if (count := predicted.shape[0]) != labels.shape[0] or not count:
            raise ValueError(f"There are {count:,} texts and {labels.shape[0]:,} labels.")
        places = {label: place for place, label in enumerate(classes.values.tolist())}
        same = np.array([places.get(label, -1) for label in found.values.tolist()], int)
        same = np.arange(len(found)) if found.form == "matrix" else same
        shared = predicted[:, same >= 0].multiply(labels[:, same[same >= 0]]).getnnz(axis=1)
        right = (shared == labels.getnnz(axis=1)) & (shared == predicted.getnnz(axis=1))
        return float(np.average(right, weights=sample_weight))

    def explain(self, text: str | Iterable[Any], label: Any = None) -> list[tuple[Any, float]]:
        """Find each word's exact share of a label's score.

        The shares add up to what `decision_function` gives the label, less a constant that is the
        same for all texts. With two classes they make up the lead of `label`. A pair of words
        gives half of its share to each. In a very short text, the words also share its move
        towards the labels' rates.

        Args:
            text: A string, or a list of tokens.
            label: By default, the likeliest.

        Returns:
            The text's distinct words and their shares, the most favourable first.

        Raises:
            ValueError: If there is no such label.
        """
        scorer, splitter = self._fitted()
        tokens = split_compounds(splitter.numbered(next(batches([text]))))
        labels = scorer.classes.values.tolist()
        if label is not None and label not in labels:
            raise ValueError(f"There is no label {label!r:.40}. They are in classes_.")
        column = scorer.score(tokens).values.argmax() if label is None else labels.index(label)
        shares = scorer.word_shares(tokens)[:, column]
        shares = shares * (2 if scorer.classes.is_binary else 1)
        pairs = zip(keys_of(tokens.words), shares.tolist(), strict=True)
        return sorted(pairs, key=lambda pair: -pair[1])

    # Files

    @reads
    def save(self, path: Any) -> None:
        """Write the classifier to one file, which holds no pickle and spells out only the labels.

        Args:
            path: A path, a URL or an open binary file. A local file is replaced atomically.

        Raises:
            TypeError: If a label is neither a string nor a number.
        """
        scorer, splitter = self._fitted()
        weights: Any = self.class_weight
        if isinstance(weights, Mapping):
            weights = [float(weights.get(label, 1)) for label in scorer.classes.values.tolist()]
        ours = vars(TextClassifier())
        own = {name: value for name, value in vars(self).items() if name[0] != "_"}
        own = {name: value for name, value in own.items() if name not in ours}
        model_file.save(
            scorer, splitter, {"class_weight": weights, "seed": int(self.seed)}, path, own
        )

    @classmethod
    def load(
        cls, path: Any, mmap: str | None = None, tokenizer: Rule | None = None, **resources: Any
    ) -> "TextClassifier":
        """Read a file that `save` wrote.

        Args:
            path: A path, a URL or an open binary file.
            mmap: ``"r"`` maps the weights from the file, so that processes share them.
            tokenizer: Your own function again, if the model had one, since a file can't hold it.
            **resources: `workers`, `progress`, `memory_limit` and `temp_dir`, which aren't saved.

        Returns:
            The classifier, which gives every text the probabilities that it gave before.

        Raises:
            ValueError: If the file is damaged, or holds another kind of model.
        """
        scorer, splitter, settings = model_file.load(
            path, mmap, tokenizer, resources.get("temp_dir")
        )
        if (rule := splitter.tokenizer) != STANDARD:
            settings |= {"tokenizer": rule.rule, "lowercase": rule.lowercase}
        own = settings.pop("attributes")
        classifier = cls(**settings, **resources)
        for name in own.keys() - dir(classifier):
            setattr(classifier, name, own[name])
        classifier._trained = scorer, splitter
        return classifier

    @reads
    def __getstate__(self) -> dict[str, Any]:
        values = dict(vars(self))
        if callable(self.tokenizer):  # which pickles even if it is a lambda
            values["tokenizer"] = Tokenizer.of(self.tokenizer, self.lowercase)
        if "_trained" in values:  # as the file's bytes, which no later change of code can break
            scorer, splitter = values["_trained"]
            numbered = replace(scorer.classes, values=np.arange(len(scorer.classes)))
            settings, file = {"class_weight": None, "seed": 0}, io.BytesIO()
            model_file.save(replace(scorer, classes=numbered), splitter, settings, file, {})
            values["_trained"] = file.getvalue(), scorer.classes.values, splitter.tokenizer
        return values

    def __setstate__(self, values: dict[str, Any]) -> None:
        self.__dict__.update(values)
        if isinstance(self.tokenizer, Tokenizer):
            self.tokenizer = self.tokenizer.rule
        if "_trained" in values:
            content, labels, tokenizer = values["_trained"]
            scorer, splitter, _ = model_file.load(content, None, None)
            scorer = replace(scorer, classes=replace(scorer.classes, values=labels))
            self._trained = scorer, replace(splitter, tokenizer=tokenizer)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        tags.classifier_tags.multi_label = True
        return tags

    def _more_tags(self) -> dict[str, Any]:
        """The same, for scikit-learn before 1.6."""
        return {"X_types": ["string"], "multilabel": True}
