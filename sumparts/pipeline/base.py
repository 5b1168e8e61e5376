"""What all of a model's methods share: its state, and gensim's attributes as views of it."""

from dataclasses import replace
from typing import Any

from sumparts.pipeline.one_shot import LastCorpus
from sumparts.queries.vectors import PhraseVectors
from sumparts.recipes import keeping
from sumparts.resources import Resources
from sumparts.runtime.guard import publishing
from sumparts.state import ModelState
from sumparts.text.vocabulary import TrimRule


class _NotTrainedError(RuntimeError, AttributeError):
    """An `AttributeError` too, so that `hasattr` answers for a model that has no vectors yet."""


class Setting:
    """A setting of the model's recipe, which is checked when it is assigned."""

    def __init__(self, fixed_once_counted: bool = False) -> None:
        self.fixed = fixed_once_counted

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, model: "BaseModel | None", owner: type) -> Any:
        return self if model is None else model._state.recipe.flat()[self.name]

    def __set__(self, model: "BaseModel", value: Any) -> None:
        with publishing(model):
            self._assign(model, value)

    def _assign(self, model: "BaseModel", value: Any) -> None:
        state, changes = model._state, {self.name: value}
        if value != getattr(model, self.name):
            if self.fixed and state.statistics.tokens:
                raise RuntimeError(
                    f"{self.name} can't change once text is counted. Pass it to a new model."
                )
            if self.name == "vector_size" and len(model.wv) and model.wv.vector_size != value:
                raise RuntimeError(
                    "vector_size can't change once wv holds vectors of another size."
                )
            if self.name == "context_size":
                changes["contexts"] = "capped"
        model._state = replace(state, recipe=keeping(state.recipe, changes).changed(**changes))
        if self.name == "vector_size" and model.wv.vector_size != value:
            unknown_words, model.wv = model.unknown_words, PhraseVectors(model.vector_size)
            model.unknown_words = unknown_words


def _field_of(holder: str, name: str) -> Any:
    def get(model: "BaseModel") -> Any:
        return getattr(getattr(model, holder), name)

    def assign(model: "BaseModel", value: Any) -> None:
        with publishing(model):
            setattr(model, holder, replace(getattr(model, holder), **{name: value}))

    return property(get, assign)


class BaseModel:
    _state: ModelState
    _resources: Resources
    _last_corpus: LastCorpus
    wv: PhraseVectors
    trim_rule: TrimRule | None
    callbacks: list[Any]

    vector_size, window, context_size = Setting(True), Setting(True), Setting(True)
    min_count, max_final_vocab, phrase_min_count = Setting(), Setting(), Setting()
    seed, epochs, learning_rate = Setting(), Setting(), Setting()
    phrase_negatives, reconstruction_weight = Setting(), Setting()
    subwords, min_n, max_n, bucket = Setting(), Setting(), Setting(), Setting()

    workers: int = _field_of("_resources", "workers")
    progress: bool | None = _field_of("_resources", "progress")
    memory_limit: int | None = _field_of("_resources", "memory_limit")
    temp_dir: Any = _field_of("_resources", "temp_dir")
    executor: Any = _field_of("_resources", "executor")
    checkpoint: Any = _field_of("_resources", "checkpoint")

    history: list[dict[str, Any]] = _field_of("_state", "history")
    corpus_count: int = _field_of("_state", "corpus_count")
    corpus_total_words: int = _field_of("_state", "corpus_total_words")
    train_count: int = _field_of("_state", "train_count")
    total_train_time: float = _field_of("_state", "total_train_time")
    encoding: str = _field_of("_state", "encoding")

    _loss_set_aside = 0.0

    def _trained(self) -> ModelState:
        if self._state.encoder is None:
            raise _NotTrainedError("The model is not trained. Give it a corpus, or call train.")
        return self._state

    def _phrase_vectors(self) -> PhraseVectors:
        """Users may assign any `KeyedVectors` to `wv`."""
        if isinstance(self.wv, PhraseVectors):
            return self.wv
        wv = PhraseVectors.from_keyedvectors(self.wv)
        wv.tokenizer = self._state.statistics.tokenizer
        return wv

    def _query(self, name: str) -> Any:
        """The method of `wv` that answers when the model is asked."""
        return getattr(self.wv, name)

    @property
    def recipe(self) -> str:
        """The name of the recipe that the model's defaults come from."""
        return self._state.recipe.name

    @property
    def ordered(self) -> bool:
        """Whether the order of a sentence's words matters. It doesn't in a basket."""
        return self._state.recipe.counting.ordered

    @property
    def unknown_words(self) -> str:
        """The same as `wv.unknown_words`."""
        return getattr(self.wv, "unknown_words", "error")

    @unknown_words.setter
    def unknown_words(self, choice: str) -> None:
        self.wv.unknown_words = choice

    @property
    def layer1_size(self) -> int:
        """gensim's other name for `vector_size`."""
        return self.vector_size

    @property
    def effective_min_count(self) -> int:
        """`min_count`, or the higher count that `max_final_vocab` has made it."""
        least = self._state.statistics.vocabulary.least_count
        return max(self.min_count, least if self.max_final_vocab else 0)

    @property
    def running_training_loss(self) -> float:
        """What `get_latest_training_loss` returns. A callback may set it back to zero."""
        history, weight = self._state.history, self.reconstruction_weight
        latest = history[max(0, len(history) - self._state.latest_epochs) :]
        total = sum(
            epoch["ranking_loss"] + weight * epoch["reconstruction_loss"] for epoch in latest
        )
        return float(total - self._loss_set_aside)

    @running_training_loss.setter
    def running_training_loss(self, value: float) -> None:
        self._loss_set_aside += self.running_training_loss - value
