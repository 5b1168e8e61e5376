"""What each peer tries. The search starts from the first values, and takes the keys in order."""

from typing import Any

Values = dict[str, list[Any]]

AUTOTUNE_SECONDS, AUTOTUNE_SECONDS_WITH_FEW, AUTOTUNE_DIM = 40, 10, 50
NAIVE_BAYES: Values = {"alpha": [0.03, 0.01, 0.1], "longest": [4]}

_LOSSES = ["softmax", "ova"]
_SENTENCES: Values = {
    "wordNgrams": [2, 1, 3],
    "lr": [0.5, 0.1, 0.25, 1],
    "epoch": [25, 5, 10, 50],
    "loss": _LOSSES,
    "maxn": [0, 5],
    "minn": [3],
    "dim": [100],
    "bucket": [500_000],
}
_FASTTEXT: dict[str, Values] = {
    "Ohsumed": {"lr": [2, 1, 5], "loss": _LOSSES[::-1], "epoch": [50, 100], "dim": [100]},
    "20 Newsgroups": {"lr": [2, 5], "loss": _LOSSES, "epoch": [25, 50], "dim": [50]},
    "TREC": _SENTENCES,
    "SST-2": _SENTENCES,
    "cooking": {
        "wordNgrams": [1, 2],
        "loss": _LOSSES,
        "lr": [1, 0.5],
        "epoch": [25],
        "dim": [50],
        "bucket": [200_000],
    },
    "languages": {
        "minn": [2, 1],
        "maxn": [4, 5],
        "lr": [1, 2],
        "epoch": [10],
        "dim": [32],
    },
}


def fasttext(name: str, per_class: int) -> Values:
    if not per_class:
        return _FASTTEXT[name]
    if name == "TREC":
        return _SENTENCES | {"epoch": [50, 25, 200]}
    epochs = [100, 300] if per_class < 100 else [25, 50]
    return {"lr": [5, 2, 10], "loss": _LOSSES, "epoch": epochs, "dim": [50]}


def svm(name: str, per_class: int) -> Values:
    if name == "languages":
        return {"longest": [1], "C": [1, 0.3]}
    if name == "cooking":
        return {"longest": [1, 2], "C": [0.5, 1]}
    if name == "20 Newsgroups" and not per_class:
        return {"C": [1, 0.3, 3], "longest": [1, 2]}
    return {"longest": [1, 2], "C": [1, 0.1, 0.3, 3, 10], "class_weight": [None, "balanced"]}
