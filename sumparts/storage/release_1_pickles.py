"""Release 0.1's pickles, which name its private classes.

Those names now stand for plain records. A pickled model's records are laid out as the file that
the release would have saved, and read as such a file is.
"""

from dataclasses import replace
from typing import Any

from sumparts.files.container import Arrays, Container, ragged_arrays
from sumparts.state import ModelState
from sumparts.storage import model_file

_NUMBERS = ("trained_words", "train_count", "corpus_count", "corpus_total_words")


def state_of(contents: Any, blank_parts: model_file.Parts) -> ModelState:
    """From the `Contents` of a pickled model."""
    statistics, vocabulary, encoder = (
        contents.statistics,
        contents.statistics.vocabulary,
        contents.encoder,
    )
    arrays: Arrays = {
        **ragged_arrays("words", vocabulary.words),
        **ragged_arrays("rare_words", vocabulary.rare_words),
        **ragged_arrays("phrases", statistics.phrases.ids),
        "word_counts": vocabulary.counts,
        "rare_counts": vocabulary.rare_counts,
        "phrase_counts": statistics.phrases.counts,
    }
    for number, band in enumerate(statistics.bands or []):
        arrays |= {f"counts.{number}.groups": band.groups, f"counts.{number}.offsets": band.offsets}
    if encoder:
        arrays |= {"encoder": encoder.matrix, "scales": encoder.weighting.scales}
        arrays["weights"] = encoder.weighting.weights
        if encoder.lengths is not None:
            arrays["lengths"] = encoder.lengths
    header = {
        "recipe": vars(contents.recipe),
        "vectors": None,
        "encoder": encoder and vars(encoder.weighting),
        "statistics": vars(statistics)
        | {
            "trainable": statistics.bands is not None,
            "fingerprints": [f"{fingerprint:x}" for fingerprint in statistics.fingerprints],
        },
        "phrases": None,
        **{name: getattr(contents, name) for name in ("encoding", "history", *_NUMBERS)},
    }
    state = model_file.read(
        Container("The pickled model", 1, header).add(arrays), blank_parts
    ).state
    state = model_file.owning(state, contents.wv)
    return replace(state, phrase_source=contents.phrase_source, holdout=contents.holdout)
