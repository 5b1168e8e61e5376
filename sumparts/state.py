"""What a model holds beside its `wv`."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.statistics import Statistics
from sumparts.items.item_state import ItemState
from sumparts.items.recommender import Recommender
from sumparts.learning.encoder import Encoder
from sumparts.phrases.collection import PhraseList, PhraseSource
from sumparts.pretrained.alignment import Pretrained
from sumparts.recipes import Recipe
from sumparts.terms.glossary import Glossary
from sumparts.terms.vectors import TrainedTerms


@dataclass(frozen=True, eq=False)
class ModelState:
    """Never changed: each step returns a new one, so a step that fails loses nothing."""

    recipe: Recipe
    phrase_source: PhraseSource | None  # None where it was a function, which can't be saved
    holdout: PhraseList | None
    encoding: str
    glossary: Glossary | None = None
    statistics: Statistics = field(default_factory=Statistics)
    encoder: Encoder | None = None
    terms: TrainedTerms = field(default_factory=TrainedTerms)
    recommender: Recommender | None = None  # only for items
    items: ItemState = field(default_factory=ItemState)
    history: list[dict[str, Any]] = field(default_factory=list)
    latest_epochs: int = 0  # how many of the history's last records are of the latest run
    trained_words: int = 0  # the first so many of the vocabulary; an update may have added more
    train_count: int = 0
    total_train_time: float = 0.0
    corpus_count: int = 0
    corpus_total_words: int = 0
    had_trim_rule: bool = False
    # Plain values, never paths: what was decided for the user, and how the first text was read.
    decided: dict[str, Any] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)
    pretrained: Pretrained | None = None
    # Of the vector that the model last gave each word. Any other was put in `wv` by the user.
    vector_fingerprints: Array = field(default_factory=lambda: np.zeros((0, 2), np.float32))

    def deciding(self, **decisions: Any) -> "ModelState":
        """With these noted for `info`."""
        return replace(self, decided=self.decided | decisions)

    def emptied(self) -> "ModelState":
        """With the same settings, and no text."""
        return ModelState(
            self.recipe.undecided(), self.phrase_source, self.holdout, self.encoding, self.glossary
        )
