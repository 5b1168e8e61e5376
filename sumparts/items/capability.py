"""Items in a run: it notices them, counts only their new events, and fits a recommender."""

from dataclasses import dataclass, field, replace
from typing import Any

from sumparts.arrays import PathLike
from sumparts.files.container import Arrays, Container
from sumparts.items import storage
from sumparts.items.counted_events import CountedEvents
from sumparts.items.fitting import fitted_recommender
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.reading import arrange, decided
from sumparts.items.recommender import Recommender
from sumparts.state import Capability, Draft, ModelState, Reading
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus


def _is_of_items(state: ModelState) -> bool:
    return state.recipe.counting.data == "items"


@dataclass(frozen=True, eq=False)
class ItemsPart(Capability):
    counted: CountedEvents = field(default_factory=CountedEvents)
    # These are users' histories, so they are never saved, and go once training has used them.
    held_out: HeldOutEvents = field(default_factory=HeldOutEvents)
    recommender: Recommender | None = None

    def decide(
        self, state: ModelState, corpus: Corpus, text: EncodedCorpus, checkpoint: PathLike | None
    ) -> ModelState:
        return decided(state, corpus, text, checkpoint)

    def arrange(self, reading: Reading) -> None:
        if _is_of_items(reading.state):
            counted = arrange(reading, self.counted)
            reading.state = reading.state.having(replace(self, counted=counted))

    def observe(self, state: ModelState, text: EncodedCorpus, is_new: bool) -> ModelState:
        """Sample the text's sequences, on which training will tune the recommender."""
        if _is_of_items(state) and (is_new or not (len(self.held_out.ids) or self.recommender)):
            sample = self.held_out.plus(text, state.statistics.vocabulary.words)
            return state.having(replace(self, held_out=sample))
        return state

    def finish(self, draft: Draft) -> None:
        """The old recommender doesn't fit the new vectors."""
        draft.state = draft.state.having(replace(self, recommender=None))

    def conclude(self, draft: Draft, before: ModelState) -> None:
        if _is_of_items(draft.state):
            fitted = fitted_recommender(draft, self.held_out, before.part(ItemsPart).recommender)
            draft.state = draft.state.having(ItemsPart(self.counted, recommender=fitted))

    def publish(self, state: ModelState, wv: Any) -> None:
        wv.whole_keys = _is_of_items(state)

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        return {
            "recommender": self.recommender and storage.put_recommender(self.recommender, arrays),
            "items": storage.put_events(self.counted, arrays) if trainable else None,
        }

    def read(self, state: ModelState, file: Container, mmap: str | None) -> Capability:
        recommender = storage.get_recommender(file, len(state.statistics.vocabulary), mmap)
        return ItemsPart(storage.get_events(file), recommender=recommender)
