"""What a model holds beside its `wv`, and how a capability holds a part of that."""

from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, PathLike
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.statistics import Statistics
from sumparts.files.container import Arrays, Container
from sumparts.learning.encoder import Encoder
from sumparts.learning.matrix import Matrix
from sumparts.phrases.collection import PhraseList, PhraseSource
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus

Part = TypeVar("Part", bound="Capability")


@dataclass(frozen=True, eq=False)
class ModelState:
    """Never changed: each step returns a new one, so a step that fails loses nothing."""

    recipe: Recipe
    phrase_source: PhraseSource | None  # None where it was a function, which can't be saved
    holdout: PhraseList | None
    encoding: str
    parts: tuple["Capability", ...] = ()  # in the order in which they take their turns
    statistics: Statistics = field(default_factory=Statistics)
    encoder: Encoder | None = None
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
    # Of the vector that the model last gave each word. Any other was put in `wv` by the user.
    vector_fingerprints: Array = field(default_factory=lambda: np.zeros((0, 2), np.float32))

    def part(self, kind: type[Part]) -> Part:
        return next(part for part in self.parts if isinstance(part, kind))

    def having(self, new: "Capability") -> "ModelState":
        """With `new` in place of the part of its kind."""
        parts = (new if type(part) is type(new) else part for part in self.parts)
        return replace(self, parts=tuple(parts))

    def deciding(self, **decisions: Any) -> "ModelState":
        """With these noted for `info`."""
        return replace(self, decided=self.decided | decisions)

    def emptied(self) -> "ModelState":
        """With the same settings, and no text."""
        recipe, parts = self.recipe.undecided(), tuple(part.emptied() for part in self.parts)
        return ModelState(recipe, self.phrase_source, self.holdout, self.encoding, parts)


@dataclass
class Reading:
    """A corpus on its way into a model. Each capability may put something else in any field."""

    state: ModelState
    corpus: Corpus
    counter: CorpusCounter
    new_text: bool | None  # the user's own answer to whether it is new
    is_new: bool | None = None  # a capability's answer, which outranks the usual test


@dataclass
class Draft:
    """A model as training leaves it, which the capabilities finish in turn, in place."""

    state: ModelState
    vectors: Array  # a row for each word of the vocabulary
    encoder: Encoder
    pool: Pool
    budget: MemoryBudget
    wv_attributes: dict[str, Any] = field(default_factory=dict)  # set when it is published


@dataclass(frozen=True, eq=False)
class Capability:
    """A capability's part of the state. The methods are its turns in a run, in their order.

    Each does nothing unless it is overridden. A part never changes: it puts another in its place
    with `ModelState.having`.
    """

    # Reading

    def decide(
        self, state: ModelState, corpus: Corpus, text: EncodedCorpus, checkpoint: PathLike | None
    ) -> ModelState:
        """Suit the recipe to a model's first corpus."""
        return state

    def arrange(self, reading: Reading) -> None:
        """Change what is to be counted."""

    def count(self, state: ModelState, counter: CorpusCounter) -> ModelState:
        """Count new text, after its words. A run that resumes has `read_counts` instead."""
        return state

    def observe(self, state: ModelState, text: EncodedCorpus, is_new: bool) -> ModelState:
        """See any text once it is counted, even if that was by an earlier call or run."""
        return state

    def forget(
        self, state: ModelState, kept: float, pool: Pool, budget: MemoryBudget
    ) -> "Capability":
        """With this share of its counts, as `state` has of the words'. New text follows."""
        return self

    # Training

    def need(
        self, state: ModelState, wv: KeyedVectors, words: int, contexts: int
    ) -> tuple[int, int]:
        """Its bytes beside the optimiser, and its bytes in `finish`."""
        return 0, 0

    def begin(self, state: ModelState, wv: Any, pool: Pool) -> ModelState:
        """Prepare for a run. `wv` has the vectors from before it, and must not be changed."""
        return state

    def align(self, draft: Draft, matrix: Matrix) -> None:
        """Work on the vectors and the encoder, while X is still in memory."""

    def finish(self, draft: Draft) -> None:
        """Work on the vectors. With callbacks, this and `align` come after every epoch."""

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        """In place of the three turns above, in an update without training. Only `rows` come
        from the encoder, and the other vectors are finished. `is_trained` marks the old ones."""

    def conclude(self, draft: Draft, before: ModelState) -> None:
        """Once, when all the memory of training is free."""

    def publish(self, state: ModelState, wv: Any) -> None:
        """Ready the user's `wv`, just before the vocabulary's vectors are put in it."""

    # Starting afresh

    def emptied(self) -> "Capability":
        """With only what the user passed in."""
        return type(self)()

    def carry_over(self, state: ModelState, wv: Any, fresh: Any) -> None:
        """Put in `fresh` what must outlast `wv`."""

    # Describing and storing

    def info(self) -> dict[str, Any]:
        return {}

    def identity(self) -> dict[str, Any]:
        """What a checkpoint must match, beside the recipe."""
        return {}

    def write_counts(self, arrays: Arrays) -> None:
        """What `count` made, for a checkpoint or a trainable file."""

    def read_counts(self, state: ModelState, file: Container) -> "Capability":
        return self

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        """Add the rest to `arrays`, and return entries for the file's header."""
        return {}

    def read(self, state: ModelState, file: Container, mmap: str | None) -> "Capability":
        """An older file may have nothing of this capability."""
        return self
