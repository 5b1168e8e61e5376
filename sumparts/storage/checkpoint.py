"""A folder that a run saves to as it goes: the counts once, and the optimiser after each epoch."""

import shutil
from pathlib import Path
from typing import Any

from sumparts.counts.statistics import Statistics
from sumparts.counts.weighting import window_of
from sumparts.learning.state import TrainingState
from sumparts.recipes import Recipe
from sumparts.runtime.files import PathLike
from sumparts.runtime.saving import DRAFT_PREFIX
from sumparts.storage import container, parts

Identity = dict[str, Any]  # what must be the same for a run to go on: the corpus, and the settings


class Checkpoint:
    """Each update, and each call of `train`, has its own file, so a script resumes at any stage."""

    def __init__(self, folder: PathLike) -> None:
        self.folder = Path(folder)
        if self.folder.is_file():
            raise ValueError(f"checkpoint must be a folder, and {folder} is a file")
        self.folder.mkdir(parents=True, exist_ok=True)
        for name in ("counts", "training"):  # what a killed run left half written
            for draft in self.folder.glob(f"{DRAFT_PREFIX}{name}-*"):
                shutil.rmtree(draft, ignore_errors=True)

    def _open(self, name: str, identity: Identity) -> container.Container | None:
        if not (self.folder / name).exists():
            return None
        file = container.Container.open(self.folder / name)
        with file.reading():
            saved = file.header["identity"]
            differences = [
                f"{key} was {saved.get(key)!r} and is now {value!r}"
                for key, value in identity.items()
                if saved.get(key) != value
            ]
        if differences:
            raise ValueError(
                f"the checkpoint {self.folder} is of another run: {'; '.join(differences)}. "
                "Remove it, or name another folder"
            )
        return file

    def load_counts(self, corpora: int, identity: Identity) -> Statistics | None:
        if file := self._open(f"counts-{corpora}", identity):
            with file.reading():
                return parts.get_statistics(file)
        return None

    def save_counts(self, statistics: Statistics, identity: Identity) -> None:
        arrays: parts.Arrays = {}
        header = {
            "identity": identity,
            "statistics": parts.put_statistics(statistics, True, arrays),
        }
        container.write(self.folder / f"counts-{len(statistics.fingerprints)}", header, arrays)

    def load_training(
        self, run: int, identity: Identity, recipe: Recipe, words: int, contexts: int
    ) -> tuple[TrainingState | None, list[dict[str, Any]]]:
        """The optimiser's state, and the records of the epochs that led to it."""
        file = self._open(f"training-{run}", identity)
        if not file:
            return None, []
        with file.reading():
            state = TrainingState.zeros(recipe, words, window_of(recipe, contexts).columns)
            for name, blank in vars(state).items():
                setattr(state, name, file.array(name, blank.dtype, *blank.shape))
            return state, list(map(dict, file.header["epochs"]))

    def save_training(
        self, run: int, identity: Identity, state: TrainingState, epochs: list[dict[str, Any]]
    ) -> None:
        header = {"identity": identity, "epochs": epochs}
        container.write(self.folder / f"training-{run}", header, vars(state))
