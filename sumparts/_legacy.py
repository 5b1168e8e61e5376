"""The names that release 0.1's pickles use for what has moved since."""

import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from sumparts.counts.statistics import Statistics

_MOVED = {
    "sumparts.cooccurrence.Band": "sumparts.counts.cooccurrence.CountBlock",
    "sumparts.cooccurrence.Window": "sumparts.counts.cooccurrence.Window",
    "sumparts.encoder.Encoder": "sumparts.learning.encoder.Encoder",
    "sumparts.runtime.store.Stored": "sumparts.runtime.budget.SpillableArray",
    "sumparts.statistics.Statistics": "sumparts._legacy._Statistics",
    "sumparts.storage.model_file.Contents": "sumparts.storage.model_file.ModelState",
    "sumparts.vocabulary.Vocabulary": "sumparts.text.vocabulary.Vocabulary",
    "sumparts.weighting.Weighting": "sumparts.counts.weighting.Weighting",
}


class _Statistics(Statistics):
    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(count_blocks=state.pop("bands"), **state)
        object.__setattr__(self, "__class__", Statistics)


def register_old_names() -> None:
    for old, new in _MOVED.items():
        (old_module, old_name), (module, name) = old.rsplit(".", 1), new.rsplit(".", 1)
        found = getattr(import_module(module), name)
        setattr(sys.modules.setdefault(old_module, ModuleType(old_module)), old_name, found)
