"""The one table of classes that stored pickles name, and that have since moved or gone."""

import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

_GONE = "old_pickles.Record"
MOVED = {
    # Release 0.2
    "queries.terms.TermVectors": "terms.vectors.TermVectors",
    "text.sessions.Sessions": "items.sessions.Sessions",
    # Release 0.1
    "cooccurrence.Band": _GONE,
    "cooccurrence.Window": _GONE,
    "encoder.Encoder": _GONE,
    "runtime.store.Stored": _GONE,
    "statistics.Statistics": _GONE,
    "storage.model_file.Contents": _GONE,
    "vocabulary.Vocabulary": _GONE,
    "weighting.Weighting": _GONE,
}


class Record:
    """Holds whatever attributes a pickle gives it."""

    @staticmethod
    def of(array: Any) -> Any:
        """A `Stored` was pickled as this call on its array."""
        return array


def answer_for(module: str) -> None:
    """Let `pickle.load` find the classes that were in `module`. One that exists calls this."""

    def find(name: str) -> Any:
        if not (new := MOVED.get(f"{module}.{name}".removeprefix("sumparts."))):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        home, _, name = new.rpartition(".")
        return getattr(import_module(f"sumparts.{home}"), name)

    vars(sys.modules.setdefault(module, ModuleType(module)))["__getattr__"] = find


def answer_for_gone_modules() -> None:
    for module in {old.rpartition(".")[0] for old in MOVED}:
        if not Path(__file__).parent.joinpath(*module.split(".")).with_suffix(".py").exists():
            answer_for(f"sumparts.{module}")
