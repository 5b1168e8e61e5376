"""A model to and from its file."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sumparts import old_pickles
from sumparts.arrays import Key
from sumparts.files import container
from sumparts.files.container import Arrays, Container, check
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.phrases.collection import METHODS, PhraseList
from sumparts.queries.vectors import PhraseVectors
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.state import Capability, ModelState
from sumparts.storage import format_1, parts
from sumparts.storage.attributes import get_attributes, put_attributes
from sumparts.storage.statistics import get_statistics, put_statistics
from sumparts.text.tokenizer import Tokenizer

old_pickles.answer_for(__name__)

Parts = tuple[Capability, ...]  # those that are to be read, each holding nothing yet

_PLAIN_FIELDS = {
    "encoding": str,
    "latest_epochs": int,
    "trained_words": int,
    "train_count": int,
    "total_train_time": float,
    "corpus_count": int,
    "corpus_total_words": int,
    "had_trim_rule": bool,
}


@dataclass(frozen=True)
class Saved:
    """What a file holds."""

    state: ModelState
    wv: PhraseVectors | None = None  # a pickle holds it apart, since other objects may share it
    attributes: dict[str, Any] = field(default_factory=dict)


def check_vectors(wv: PhraseVectors, keys: Sequence[Key], size: int, action: str) -> None:
    """Refuse a `wv` that the user has changed so that it no longer fits the counts."""
    problem = None
    if wv.vectors.shape[1:] != (size,):
        problem = f"its vectors have the shape {wv.vectors.shape}, and vector_size is {size}"
    elif not len(wv.vectors) == len(wv.index_to_key) == len(wv.key_to_index):
        problem = "its vectors, index_to_key and key_to_index have different lengths"
    elif missing := [key for key in keys if key not in wv.key_to_index]:
        problem = f"{len(missing):,} of the model's words are gone from it, such as {missing[0]!r}"
    if problem:
        raise ValueError(
            f"The model can't be {action}, because model.wv was changed: {problem}. To keep these "
            "vectors, call model.wv.save(path). For a smaller model, train one with "
            "max_final_vocab or vector_size."
        )


def save(saved: Saved, target: Any, trainable: bool = True) -> None:
    """Nothing is written that `load` would refuse."""
    state, wv = saved.state, saved.wv
    if wv is not None:
        check_vectors(wv, state.statistics.vocabulary.keys, state.recipe.vector_size, "saved")
    arrays: Arrays = {}
    header = _put(saved, trainable, arrays)
    try:
        _get(Container("", container.VERSION, header).add(arrays), state.emptied().parts, None)
    except (ValueError, TypeError) as error:
        raise ValueError(f"The model was not saved, because it would not load: {error}.") from error
    container.write(target, header, arrays)


def load(
    source: Any,
    blank_parts: Parts = (),
    mmap: str | None = None,
    tokenizer: Any = None,
    budget: MemoryBudget | None = None,
) -> Saved:
    """`source` is a path, a URL, an open file or bytes. `tokenizer` is the user's function."""
    if mmap not in (None, "r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c', not {mmap!r}.")
    file = Container.open(source, budget.folder if budget else None)
    saved = read(file, blank_parts, mmap)
    if budget and not mmap:
        file.detach(budget)
    if tokenizer is None:
        return saved
    statistics = saved.state.statistics
    if statistics.tokenizer is None:
        raise ValueError(f"{file.name} was trained on pre-tokenised text, so leave tokenizer out.")
    given = Tokenizer.from_json(statistics.tokenizer.to_json(), tokenizer)
    if saved.wv is not None and saved.wv.tokenizer:
        saved.wv.tokenizer = given
    return replace(
        saved, state=replace(saved.state, statistics=replace(statistics, tokenizer=given))
    )


def read(file: Container, blank_parts: Parts, mmap: str | None = None) -> Saved:
    with file.reading():
        header = file.header
        check("identity" not in header, f"{file.name} is part of a checkpoint, not a model.")
        check(
            "document_model" not in header,
            f"{file.name} is a DocumentModel. Use DocumentModel.load.",
        )
        check("recipe" in header, f"{file.name} is not a SumModel.")
        if file.version == 1:
            Recipe.from_saved(header["recipe"])  # refuses settings that are past their limits
            format_1.upgrade(file, header["recipe"])
        return _get(file, blank_parts, mmap)


def _put(saved: Saved, trainable: bool, arrays: Arrays) -> dict[str, Any]:
    state, source = saved.state, saved.state.phrase_source
    statistics, holdout = state.statistics, state.holdout
    if statistics.tokens:
        statistics, holdout = statistics.holding_out(holdout), None
    header = {
        # The whole recipe, so that a later release's defaults never change an older model.
        "recipe": state.recipe.flat(),
        "vectors": None if saved.wv is None else parts.put_vectors(saved.wv, arrays),
        "encoder": state.encoder and parts.put_encoder(state.encoder, arrays),
        "statistics": put_statistics(statistics, trainable, arrays),
        "phrases": source if isinstance(source, str) else None,
        "history": state.history,
        "decided": state.decided,
        "reading": state.reading,
        "attributes": put_attributes(saved.attributes, arrays),
        **{name: kind(getattr(state, name)) for name, kind in _PLAIN_FIELDS.items()},
    }
    arrays["marks"] = state.vector_fingerprints
    for part in state.parts:
        header |= part.write(arrays, trainable)
        if trainable:
            part.write_counts(arrays)
    for name, phrases in (("given_phrases", source), ("holdout_phrases", holdout)):
        if trainable and isinstance(phrases, PhraseList):
            parts.put_phrase_list(name, phrases, arrays)
    return header


def _get(file: Container, blank_parts: Parts, mmap: str | None) -> Saved:
    header = file.header
    check(header["phrases"] in (*METHODS, None), "its phrase method is unknown")
    recipe, statistics = Recipe.from_saved(header["recipe"]), get_statistics(file)
    state = ModelState(
        recipe=recipe,
        phrase_source=header["phrases"] or parts.get_phrase_list(file, "given_phrases"),
        holdout=parts.get_phrase_list(file, "holdout_phrases"),
        statistics=statistics,
        parts=blank_parts,
        encoder=parts.get_encoder(file, recipe, statistics, mmap) if header["encoder"] else None,
        history=list(map(dict, header["history"])),
        decided=dict(header.get("decided", {})),
        reading=dict(header.get("reading", {})),
        **{name: kind(header[name]) for name, kind in _PLAIN_FIELDS.items()},
    )
    check(0 <= state.trained_words <= len(statistics.vocabulary), "trained_words is out of range")
    wv = None
    if header["vectors"]:
        wv = parts.get_vectors(file, recipe.vector_size, statistics, mmap)
    if "marks" in file:
        state = replace(state, vector_fingerprints=file.array("marks", np.float32, None, 2))
        fits = len(state.vector_fingerprints) <= len(statistics.vocabulary)
        check(fits, "it marks more words than it has")
    elif wv is not None:
        state = owning(state, wv)
    for part in blank_parts:
        state = state.having(part.read(state, file, mmap).read_counts(state, file))
    return Saved(state, wv, get_attributes(file))


def owning(state: ModelState, wv: PhraseVectors) -> ModelState:
    """For a model from release 0.1, whose vectors are all taken for its own."""
    rows = [wv.key_to_index.get(key, 0) for key in state.statistics.vocabulary.keys]
    return replace(state, vector_fingerprints=fingerprints_of(wv.vectors[rows]))
