"""A folder that a run saves to as it goes: the counts once, and the optimiser after each epoch."""

import json
import logging
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from sumparts.arrays import PathLike
from sumparts.counts.repeats import salted_fingerprint
from sumparts.counts.weighting import Weighting
from sumparts.files import container
from sumparts.files.container import Container
from sumparts.files.locking import only_user_of
from sumparts.files.saving import DRAFT_PREFIX
from sumparts.learning.state import TrainingState
from sumparts.phrases.collection import PhraseList
from sumparts.recipes import RECIPES, Recipe
from sumparts.state import ModelState
from sumparts.storage import format_1
from sumparts.storage.statistics import get_statistics, put_statistics

logger = logging.getLogger(__name__)

_FORMAT_2_DEFAULTS = {  # where the tuned recipe's are others now
    "root_shift": 2.0,
    "side_weight": 1.5,
    "decoder_rate": 2.8,
    "decoder_decay": 0.02,
    "row_power": 0.45,
    "reconstruction_weight": 35.0,
    "phrases_per_step": 16_384,
    "steps_per_epoch": 2,
    "momentum": 0.4,
}


@contextmanager
def open_checkpoint(path: PathLike | None) -> Iterator["Checkpoint | None"]:
    """The checkpoint in this folder, if one is named, for one run at a time."""
    if not path:
        yield None
        return
    folder = Path(path)
    if folder.is_file():
        raise ValueError(f"checkpoint must be a folder, and {path} is a file.")
    folder.mkdir(parents=True, exist_ok=True)
    busy = f"Another run is using the checkpoint {path}. Wait for it, or name another folder."
    with only_user_of(folder, busy):
        for name in ("counts", "training"):  # what a killed run left half written
            for draft in folder.glob(f"{DRAFT_PREFIX}{name}-*"):
                shutil.rmtree(draft, ignore_errors=True)
        yield Checkpoint(folder)


def _listed(fingerprints: Iterable[int]) -> str:
    return " + ".join(f"{fingerprint:016x}" for fingerprint in fingerprints)


def _identity(state: ModelState) -> dict[str, Any]:
    """What must be the same for a run to go on: the corpus, and the settings."""

    def describe(source: Any) -> str | None:
        if isinstance(source, PhraseList):
            return f"the list {zlib.crc32(json.dumps(vars(source)).encode()):08x}"
        if callable(source):
            return f"the function {getattr(source, '__name__', type(source).__name__)}"
        return source

    settings, vocabulary = state.recipe.flat(), state.statistics.vocabulary
    return {
        "the corpus": _listed(state.statistics.counted.corpora),
        "recipe": settings.pop("name"),
        **settings,
        "phrases": describe(state.phrase_source),
        "holdout_phrases": describe(state.holdout),
        **{name: value for part in state.parts for name, value in part.identity().items()},
        "the vocabulary": f"{len(vocabulary)} words {zlib.crc32(vocabulary.words.values.data):08x}",
    }


def _settings(identity: dict[str, Any]) -> dict[str, Any]:
    names = Recipe().flat().keys() & identity.keys()
    return {name: identity[name] for name in names} | {"name": identity["recipe"]}


def _is_retuned(file: Container, name: str, value: Any) -> bool:
    """Whether a setting had an earlier release's default, and has today's."""
    saved = name, file.header["identity"][name]
    had_default = file.version < 3 and saved in _FORMAT_2_DEFAULTS.items()
    had_default |= file.version == 1 and saved in format_1.TUNED_DEFAULTS.items()
    return had_default and value == RECIPES["tuned"].flat()[name]


class Checkpoint:
    """Each update, and each call of `train`, has its own file, so a script resumes at any stage."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def _open(self, name: str, state: ModelState) -> Container | None:
        """Settings that are newer than the file aren't compared, nor defaults that have changed."""
        if not (self.folder / name).exists():
            return None
        file = Container.open(self.folder / name)
        with file.reading():
            saved = file.header["identity"]
            upgraded = saved | Recipe.from_saved(_settings(saved)).flat()
            if file.version < 3:  # its fingerprints have no salt
                plain = (int(part, 16) for part in saved["the corpus"].split(" + "))
                salt = state.statistics.vocabulary.salt
                upgraded["the corpus"] = _listed(salted_fingerprint(one, salt) for one in plain)
            differences = [
                f"{key} was {upgraded[key]!r} and is now {value!r}"
                for key, value in _identity(state).items()
                if key in saved and upgraded[key] != value and not _is_retuned(file, key, value)
            ]
        if differences:
            raise ValueError(
                f"The checkpoint {self.folder} is of another run: {'; '.join(differences)}. "
                "Remove it, or name another folder."
            )
        return file

    def load_counts(self, state: ModelState) -> ModelState | None:
        """With the counts, if they are there, and the recipe that the run began with."""
        file = self._open(f"counts-{len(state.statistics.counted.corpora)}", state)
        if not file:
            return None
        with file.reading():
            settings = _settings(file.header["identity"])
            if file.version == 1:
                format_1.upgrade(file, settings)
            old, recipe = state.statistics, Recipe.from_saved(settings)
            new = get_statistics(file, old.vocabulary.salt)
            new = replace(new, counted=old.counted, tokenizer=old.tokenizer)
            resumed = replace(state, recipe=recipe, statistics=new)
            for part in state.parts:
                resumed = resumed.having(part.read_counts(resumed, file))
        if newer := dict(recipe.flat().items() - state.recipe.flat().items()):
            logger.warning(
                "An older sumparts began this checkpoint, so the run goes on with %s. To use "
                "today's settings, remove %s.",
                *(newer, self.folder),
            )
        return resumed

    def save_counts(self, state: ModelState) -> None:
        arrays: container.Arrays = {}
        statistics = put_statistics(state.statistics, True, arrays)
        for part in state.parts:
            part.write_counts(arrays)
        path = self.folder / f"counts-{len(state.statistics.counted.corpora)}"
        container.write(path, {"identity": _identity(state), "statistics": statistics}, arrays)

    def load_training(self, state: ModelState) -> tuple[TrainingState | None, list[dict[str, Any]]]:
        """The optimiser's state, and the records of the epochs that led to it."""
        file, statistics = self._open(f"training-{state.train_count + 1}", state), state.statistics
        if not file:
            return None, []
        assert statistics.window is not None
        counts, contexts = statistics.vocabulary.counts, statistics.context_ids
        columns = Weighting.of(state.recipe, statistics.window, counts, contexts).width
        with file.reading():
            training = TrainingState.zeros(state.recipe, len(counts), columns)
            for name, blank in vars(training).items():
                # Release 0.1 padded rows further, and kept a few more singular vectors.
                is_wider = file.version == 1 and (blank.ndim == 2 or name == "singular_values")
                shape = (*blank.shape[:-1], None) if is_wider else blank.shape
                blank[:] = file.array(name, blank.dtype, *shape)[..., : blank.shape[-1]]
            return training, list(map(dict, file.header["epochs"]))

    def save_training(
        self, state: ModelState, training: TrainingState, epochs: list[dict[str, Any]]
    ) -> None:
        header = {"identity": _identity(state), "epochs": epochs}
        container.write(self.folder / f"training-{state.train_count + 1}", header, vars(training))
