"""The arguments that come from `Word2Vec`: those that are checked, and those that aren't used."""

from collections.abc import Iterable
from typing import Any

from sumparts.runtime.warning import warn
from sumparts.text.vocabulary import TrimRule

# With gensim's defaults, since scripts read them back from the model, as in `model.alpha -= 0.002`.
WORD2VEC_SETTINGS = {
    "sg": 0,
    "hs": 0,
    "alpha": 0.025,
    "min_alpha": 0.0001,
    "negative": 5,
    "ns_exponent": 0.75,
    "sample": 1e-3,
    "cbow_mean": 1,
    "batch_words": 10_000,
    "shrink_windows": True,
    "sorted_vocab": 1,
    "null_word": 0,
    "max_vocab_size": None,
    "hashfxn": None,
    "comment": None,
    "word_ngrams": 1,  # FastText's
}
VOCABULARY_SETTINGS = ("sample",)
PICKLE_SETTINGS = ("separately", "sep_limit", "pickle_protocol")  # of `save`; one file needs none


def ignore(given: dict[str, Any], known: Any, caller: str) -> None:
    """One warning for word2vec's own settings, and a `TypeError` for any other name."""
    for name in given:
        if name not in known:
            raise TypeError(f"{caller} got an unexpected keyword argument {name!r}")
    if names := [name for name, value in given.items() if value is not None]:
        warn(
            f"{caller} ignores {', '.join(names)}, which only word2vec's way of training has. To "
            "tune this model, see learning_rate, phrase_negatives and reconstruction_weight."
        )


def checked_rule(trim_rule: Any) -> TrimRule | None:
    if trim_rule is not None and not callable(trim_rule):
        raise TypeError(f"trim_rule must be a function, not {trim_rule!r}.")
    return trim_rule


def checked_callbacks(callbacks: Any) -> list[Any]:
    events = "on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"
    if isinstance(callbacks, Iterable | None):
        callbacks = list(callbacks or ())
        if all(any(hasattr(callback, event) for event in events) for callback in callbacks):
            return callbacks
    raise TypeError(f"callbacks must be a list of CallbackAny2Vec objects, not {callbacks!r}.")
