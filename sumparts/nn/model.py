"""What `TreeSentiment`, `Tagger` and `Translator` have in common."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, TypeVar

import numpy as np
import torch

from sumparts.limits import MAX_EPOCHS, MAX_VECTOR_SIZE, MAX_WORKERS, real_number, whole_number
from sumparts.nn import model_file, training
from sumparts.nn.lexicon import Lexicon
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.runtime.warning import warn

Kind = TypeVar("Kind", bound="Model")
Vocabularies = dict[str, list[Any]]

_MOST_HELD_OUT = 1_000
_MOST_LABELS = 5_000
_PREDICTED_TOKENS = 2_000  # in a batch


class Model(ABC):
    """The methods that the three models share.

    Attributes:
        history: For each epoch of the last `fit`, its number, its mean training `loss` and its
            `validation` score.
        network: The trained `torch.nn.Module`, or None before `fit`.
    """

    _schedule: ClassVar[training.Schedule]

    def __init__(
        self, vectors: Sequence[Any], hidden_size: int, dropout: float, seed: int, **settings: Any
    ) -> None:
        self._settings = {
            "hidden_size": whole_number("hidden_size", hidden_size, 2, MAX_VECTOR_SIZE),
            "dropout": real_number("dropout", dropout, most=0.9),
            **settings,
        }
        self.seed = whole_number("seed", seed, 0, 2**63 - 1)
        self._lexicons = [wv if isinstance(wv, Lexicon) else Lexicon.of(wv) for wv in vectors]
        self._vocabularies: Vocabularies = {}
        self.network: Any = None
        self.history: list[dict[str, float]] = []

    @abstractmethod
    def _read(self, data: Any, encoding: str, training: bool = False) -> list[Any]:
        """The checked examples."""

    @abstractmethod
    def _sides(self, example: Any) -> Sequence[Sequence[str]]:
        """An example's tokens, for each set of vectors."""

    @abstractmethod
    def _collect(self, examples: list[Any]) -> Vocabularies:
        """The lists of words and labels that a network for these examples is built on."""

    @abstractmethod
    def _build(self, vocabularies: Vocabularies) -> Any:
        """An untrained network, with a method `loss` that takes a list of examples."""

    @abstractmethod
    def _validate(self, network: Any, examples: list[Any]) -> float:
        """The score that early stopping goes by."""

    @abstractmethod
    def _trivial_score(self, examples: list[Any]) -> float:
        """A score that needs no learning."""

    @changes
    def fit(
        self: Kind,
        train: Any,
        validation: Any = None,
        *,
        epochs: int | None = None,
        patience: int = 3,
        learning_rate: float | None = None,
        threads: int = 1,
        progress: bool = True,
        encoding: str = "utf-8",
    ) -> Kind:
        """Train from the word vectors anew, and keep the epoch that validates best.

        Args:
            train: The examples, as files or Python objects. Each class describes its own.
            validation: Other examples, in the same form. By default, a tenth of `train` is held
                out, up to 1,000.
            epochs: The most passes over `train`. By default it is 5 to 8, depending on the model,
                and up to 60 for a small set.
            patience: Training stops after so many epochs without a better validation score.
            learning_rate: Adam's highest rate. By default, one that suits the model.
            threads: How many threads PyTorch uses. A seed repeats a run exactly with the same
                number of them.
            progress: Whether to show a progress bar.

        Raises:
            ValueError: If the data is empty or malformed. The message names the file and the line.
            FloatingPointError: If training diverges. The model then stays as it was.
        """
        epochs = None if epochs is None else whole_number("epochs", epochs, 1, MAX_EPOCHS)
        patience = whole_number("patience", patience, 1)
        threads = whole_number("threads", threads, 1, MAX_WORKERS)
        schedule = self._schedule
        if learning_rate is not None:
            rate = real_number("learning_rate", learning_rate, positive=True)
            schedule = replace(schedule, learning_rate=rate)
        examples = self._examples(train, encoding, "training")
        if validation is None:
            examples, held_out = _hold_out(examples, self.seed)
        else:
            held_out = self._examples(validation, encoding, "validation")
        vocabularies = self._collect(examples)
        self._check_coverage(examples)
        with training.computing(threads, self.seed), torch.enable_grad():
            network = self._build(vocabularies)
            history = training.train(
                network,
                examples,
                [max(map(len, self._sides(example))) for example in examples],
                lambda network: self._validate(network, held_out),
                schedule,
                epochs,
                patience,
                self.seed,
                progress,
            )
        with publishing(self):
            self.network, self._vocabularies, self.history = network, vocabularies, history
        best, trivial = max(r["validation"] for r in history), self._trivial_score(held_out)
        if best <= trivial:
            warn(
                f"The model scores {best:.3g} on {len(held_out):,} validation examples, and "
                f"{trivial:.3g} is within reach of guessing. Give it more examples or more "
                "epochs, and check that the data is labelled or aligned as you meant."
            )
        return self

    def _examples(self, data: Any, encoding: str, purpose: str) -> list[Any]:
        examples = self._read(data, encoding, purpose == "training")
        if not examples:
            name = f" in {data}" if isinstance(data, str) or hasattr(data, "__fspath__") else ""
            raise ValueError(f"There are no {purpose} examples{name}.")
        return examples

    def _check_coverage(self, examples: list[Any]) -> None:
        sides = zip(*map(self._sides, examples[:: 1 + len(examples) // 2_000]), strict=True)
        for lexicon, sentences in zip(self._lexicons, sides, strict=True):
            tokens = [token for sentence in sentences for token in sentence]
            missing = [token for token in tokens if lexicon.row(token) is None]
            if 2 * len(missing) > len(tokens):
                warn(
                    f"The vectors lack {len(missing) / len(tokens):.0%} of the training tokens, "
                    f"such as {Counter(missing).most_common(1)[0][0]!r:.40}, so they will help "
                    "little. Use vectors of the same language, trained on more text."
                )

    def _trained(self) -> Any:
        if self.network is None:
            raise RuntimeError(f"This {type(self).__name__} is not trained yet. Call fit first.")
        return self.network

    @reads
    def save(self, path: Any) -> None:
        """Write one safetensors file, which holds the word vectors too.

        Args:
            path: A path, a URL or an open binary file. An old file is replaced only once the new
                one is whole.

        Raises:
            RuntimeError: If the model is not trained.
        """
        header = {
            "kind": self._kind(),
            "settings": self._settings | {"seed": self.seed},
            "vocabularies": self._vocabularies,
            "history": self.history,
        }
        model_file.write(path, header, self._lexicons, self._trained().state_dict())

    @classmethod
    def _kind(cls) -> str:
        """The name of our own class, even for a user's subclass of it."""
        return next(kind.__name__ for kind in cls.__mro__ if Model in kind.__bases__)

    @classmethod
    def load(cls: type[Kind], path: Any) -> Kind:
        """Read what `save` wrote. The file is no pickle, so loading it runs no code.

        Args:
            path: A path, a URL or an open binary file.

        Raises:
            ValueError: If the file is damaged, or holds something else.
        """
        with model_file.read(path) as (header, lexicons, weights):
            kind: Any = cls
            if cls is Model:
                kind = {kind.__name__: kind for kind in cls.__subclasses__()}[header["kind"]]
            elif header["kind"] != cls._kind():
                raise model_file.WrongFileError(f"holds a {header['kind']}, not a {cls._kind()}.")
            model = kind(*lexicons, **header["settings"])
            model._vocabularies, model.history = header["vocabularies"], header["history"]
            with torch.device("meta"):  # so that settings which don't fit the weights cost nothing
                model.network = model._build(model._vocabularies).eval()
            model.network.load_state_dict(weights, assign=True)
        return model


def _hold_out(examples: list[Any], seed: int) -> tuple[list[Any], list[Any]]:
    if len(examples) < 2:
        raise ValueError("One example is too few to hold some out. Give more, or a validation set.")
    count = min(_MOST_HELD_OUT, max(1, len(examples) // 10))
    shuffled = [examples[n] for n in np.random.default_rng(seed).permutation(len(examples))]
    return shuffled[count:], shuffled[:count]


def in_batches(
    function: Callable[[list[Any]], Any],
    items: Sequence[Any],
    lengths: Sequence[int],
    tokens: int = _PREDICTED_TOKENS,
) -> list[Any]:
    """`function`'s result for each item, in order. An item of no length gets an empty list."""
    results: list[Any] = [[] for _ in items]
    with torch.no_grad():
        for group in training.batches(lengths, tokens):
            if group := [number for number in group if lengths[number]]:
                for number, result in zip(group, function([items[n] for n in group]), strict=True):
                    results[number] = result
    return results


def label_list(labels: Any) -> list[Any]:
    """The distinct labels, in order."""
    distinct = sorted(set(labels), key=lambda label: (isinstance(label, str), label))
    if len(distinct) < 2:
        raise ValueError(f"Every training label is {distinct[0]!r}, so there is nothing to learn.")
    if len(distinct) > _MOST_LABELS:
        raise ValueError(
            f"There are {len(distinct):,} different labels, past the limit of {_MOST_LABELS:,}. "
            "Check that the labels are not the words."
        )
    return distinct


def commonest_share(labels: Sequence[Any]) -> float:
    """The accuracy of always giving one label. It is 0 if no other occurs, which shows nothing."""
    counts = Counter(labels)
    return max(counts.values()) / len(labels) if len(counts) > 1 else 0.0


def one_of(name: str, value: Any, choices: Sequence[Any]) -> Any:
    if not any(value == choice for choice in choices):
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r:.60}.")
    return choices[list(choices).index(value)]
