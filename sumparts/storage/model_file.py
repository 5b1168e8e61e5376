"""What a model holds, and its file."""

from dataclasses import asdict, dataclass, field
from typing import Any

from sumparts.counts.statistics import Statistics
from sumparts.learning.encoder import Encoder
from sumparts.phrases.collection import METHODS, PhraseList, PhraseSource
from sumparts.queries.vectors import PhraseVectors
from sumparts.recipes import Recipe
from sumparts.runtime.files import PathLike
from sumparts.storage import container, parts
from sumparts.storage.container import check


@dataclass
class ModelState:
    recipe: Recipe
    wv: PhraseVectors
    phrase_source: PhraseSource | None  # None where it was a function, which can't be saved
    holdout: PhraseList | None
    encoding: str
    statistics: Statistics = field(default_factory=Statistics)
    encoder: Encoder | None = None
    history: list[dict[str, Any]] = field(default_factory=list)
    trained_words: int = 0  # the first so many of the vocabulary; an update may have added more
    train_count: int = 0
    corpus_count: int = 0
    corpus_total_words: int = 0


_NUMBERS = ("trained_words", "train_count", "corpus_count", "corpus_total_words")


def save(contents: ModelState, path: PathLike, trainable: bool) -> None:
    arrays: parts.Arrays = {}
    source = contents.phrase_source
    header = {
        # The whole recipe, so that a later release's defaults never change an older model.
        "recipe": asdict(contents.recipe),
        "vectors": parts.put_vectors(contents.wv, arrays),
        "encoder": contents.encoder and parts.put_encoder(contents.encoder, arrays),
        "statistics": parts.put_statistics(contents.statistics, trainable, arrays),
        "phrases": source if isinstance(source, str) else None,
        "encoding": contents.encoding,
        "history": contents.history,
        **{name: int(getattr(contents, name)) for name in _NUMBERS},
    }
    for name, phrases in (("given_phrases", source), ("holdout_phrases", contents.holdout)):
        if trainable and isinstance(phrases, PhraseList):
            parts.put_phrase_list(name, phrases, arrays)
    container.write(path, header, arrays)


def load(path: PathLike, mmap: str | None) -> ModelState:
    if mmap not in (None, "r", "c"):
        raise ValueError(f"mmap must be None, 'r' or 'c', not {mmap!r}")
    file = container.Container.open(path)
    with file.reading():
        header = file.header
        check("identity" not in header, f"{file.name} is part of a checkpoint, not a model")
        check(header["phrases"] in (*METHODS, None), "an unknown phrase method")
        recipe, statistics = Recipe(**header["recipe"]), parts.get_statistics(file)
        numbers = {name: int(header[name]) for name in _NUMBERS}
        check(0 <= numbers["trained_words"] <= len(statistics.vocabulary), "bad trained_words")
        return ModelState(
            recipe,
            parts.get_vectors(file, recipe.vector_size, statistics, mmap),
            header["phrases"] or parts.get_phrase_list(file, "given_phrases"),
            parts.get_phrase_list(file, "holdout_phrases"),
            str(header["encoding"]),
            statistics,
            parts.get_encoder(file, recipe, statistics.contexts, mmap)
            if header["encoder"]
            else None,
            list(map(dict, header["history"])),
            **numbers,
        )
