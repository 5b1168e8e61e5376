"""Files of format 1, brought up to date as they are read.

They leave out what release 0.1 could work out again, so its rules stand here, and never change.
"""

from typing import Any

import numpy as np

from sumparts.files.container import Arrays, Container, check

# The tuned recipe's defaults in release 0.1, where they differ from today's.
TUNED_DEFAULTS = {
    "least_ratio": 1.0,
    "decoder_rate": 2.2,
    "length_rate": 0.02,
    "steps_per_epoch": 3,
    "learning_rate": 0.4,
    "momentum": 0.6,
}

_PAPER_TOKENIZER = {"rule": "paper"}


def upgrade(file: Container, settings: dict[str, Any]) -> None:
    """`file` is a model or a checkpoint's counts, and `settings` its recipe."""
    header, statistics = file.header, file.header["statistics"]
    words, contexts = len(file.stored("word_counts", np.int64)), statistics["contexts"]
    check(type(contexts) is int and min(1, words) <= contexts <= words, "its contexts are bad")
    weights, sizes = _window(settings, contexts)
    arrays: Arrays = {"context_ids": np.arange(contexts, dtype=np.int64)}
    for name in ("window", "encoder.window"):
        arrays |= {f"{name}.weights": weights, f"{name}.contexts": sizes}
    arrays["columns"] = np.arange((sizes + 1).sum(), dtype=np.int32)

    without_contexts, discarded = None, np.zeros(0, bool)
    if statistics["trainable"]:
        # Only a trim_rule or max_final_vocab leaves out a word that is frequent enough.
        frequent = file.array("rare_counts", np.int64, None) >= settings["min_count"]
        discarded = frequent & (settings["max_final_vocab"] is None)
        names = [name for name in header["arrays"] if name.startswith("counts.")]
        offsets = (file.array(name, np.int64, None) for name in names if name.endswith("offsets"))
        without_contexts = sum(int((np.diff(block) == 0).sum()) for block in offsets)
    statistics |= {
        "tokenizer": _PAPER_TOKENIZER if statistics["raw"] else None,
        "sentences": header.get("corpus_count") if len(statistics["fingerprints"]) < 2 else None,
        "words_without_contexts": without_contexts,
        "promised_tokens": 0,
    }
    if vectors := header.get("vectors"):
        vectors["tokenizer"] = _PAPER_TOKENIZER if vectors["tokenizes"] else None
    history = header.get("history", [])
    header |= {
        "latest_epochs": min(len(history), settings["epochs"]),
        "total_train_time": sum(epoch["seconds"] for epoch in history),
        "had_trim_rule": bool(discarded.any()),
    }
    file.add(arrays)


def _window(settings: dict[str, Any], contexts: int) -> tuple[np.ndarray, np.ndarray]:
    distances, decay = np.arange(1, settings["window"] + 1), float(settings["window_decay"])
    weights = np.maximum(np.rint((2_520 if decay else 1) * distances**-decay), 1)
    views, sizes = [[weights, weights]], [contexts]
    if settings["side_contexts"]:
        near, nothing = weights * (distances <= settings["side_reach"]), 0 * weights
        views += [[near, nothing], [nothing, near]]
        sizes += [min(contexts, settings["side_contexts"])] * 2
    return np.array(views, np.uint64), np.array(sizes, np.int64)
