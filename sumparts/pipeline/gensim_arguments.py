"""What `Word2Vec` takes and `SumModel` has no use for."""

import warnings
from typing import Any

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
}
VOCABULARY_SETTINGS = ("sample",)


def ignore(given: dict[str, Any], known: Any, caller: str) -> None:
    """One warning for word2vec's own settings, and a `TypeError` for any other name."""
    for name in given:
        if name not in known:
            raise TypeError(f"{caller} got an unexpected keyword argument {name!r}")
    if names := [name for name, value in given.items() if value is not None]:
        warnings.warn(
            f"{caller} ignores word2vec's own settings: {', '.join(names)}. Its optimiser takes "
            "learning_rate, phrase_negatives and reconstruction_weight",
            stacklevel=3,
        )
