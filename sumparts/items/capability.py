"""Items in a run: it notices them, counts only their new events, and fits a recommender."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, PathLike, Ragged
from sumparts.counts.counters import CorpusCounter
from sumparts.files.container import Arrays, Container, check
from sumparts.items import storage
from sumparts.items.attributes import AttributeModel
from sumparts.items.counting import EventCounter
from sumparts.items.descriptions import Descriptions
from sumparts.items.edges import Edges
from sumparts.items.fitting import fitted_recommender
from sumparts.items.graphs import draw_to_neighbours
from sumparts.items.held_out import HeldOutEvents
from sumparts.items.ids import spelt_as
from sumparts.items.reading import Known, arrange, decided
from sumparts.items.recommender import Recommender
from sumparts.items.sessions import Sessions
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.learning.matrix import Matrix
from sumparts.queries.filling import fill
from sumparts.queries.locks import GIVEN_FREQUENCY, move_locks, row_locks
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.state import Capability, Draft, ModelState, Reading
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import keys_of


def is_of_items(state: ModelState) -> bool:
    return state.recipe.counting.data == "items"


@dataclass(frozen=True, eq=False)
class ItemsPart(Capability):
    catalogue: Descriptions = field(default_factory=Descriptions)
    attribute_model: AttributeModel | None = None
    known: Known = field(default_factory=Known)
    # For the first items, the strengths of their events less their number.
    surplus: Array = field(default_factory=lambda: np.zeros(0, np.float32))
    # These are users' histories, so they are never saved, and go once training has used them.
    held_out: HeldOutEvents = field(default_factory=HeldOutEvents)
    recommender: Recommender | None = None

    @classmethod
    def given(cls, attributes: Any, corpus: Any) -> "ItemsPart":
        if attributes is None:
            return cls()
        return cls(Descriptions.of(attributes, getattr(corpus, "reading", {})))

    def decide(
        self, state: ModelState, corpus: Corpus, text: EncodedCorpus, checkpoint: PathLike | None
    ) -> ModelState:
        if self.catalogue.keys:
            self.check_describes_some(keys_of(text.words))
        return decided(state, corpus, text, checkpoint, bool(self.catalogue.keys))

    def check_describes_some(self, items: list[Key]) -> None:
        if not len(self.catalogue.of_items(items).values):
            raise ValueError(
                f"No item of the events, such as {items[0]!r:.40}, has any attributes. Those are "
                f"of items such as {self.catalogue.keys[0]!r:.40}. Index a DataFrame by its items, "
                "and put them in a file's first column."
            )

    def arrange(self, reading: Reading) -> None:
        if is_of_items(reading.state):
            known = arrange(reading, self.known)
            reading.state = reading.state.having(replace(self, known=known))
        elif isinstance(corpus := reading.corpus.sentences, Edges) or (
            isinstance(corpus, Sessions) and corpus.events.weights is not None
        ):
            raise TypeError("This model is of text, so it takes neither Edges nor weights.")

    def count(self, state: ModelState, counter: CorpusCounter) -> ModelState:
        if not (isinstance(counter, EventCounter) and self.known.typical_weight):
            return state
        surplus = counter.surplus(state.statistics.vocabulary.words)
        surplus[: len(self.surplus)] += self.surplus
        return state.having(replace(self, surplus=surplus))

    def observe(self, state: ModelState, text: EncodedCorpus, is_new: bool) -> ModelState:
        """Sample the text's sequences, on which training will tune the recommender."""
        if not is_of_items(state):
            return state
        vocabulary, written = state.statistics.vocabulary, state.vector_fingerprints
        if self.attribute_model and (joining := vocabulary.keys[len(written) :]):
            # The model gave them their vectors, which must not pass for pretrained ones.
            marks = fingerprints_of(self._predicted(joining))
            state = replace(state, vector_fingerprints=np.concatenate([written, marks]))
        if is_new or not (len(self.held_out.ids) or self.recommender):
            sample = self.held_out.plus(text, vocabulary.words)
            return state.having(replace(self, held_out=sample))
        return state

    def forget(
        self, state: ModelState, kept: float, pool: Pool, budget: MemoryBudget
    ) -> Capability:
        return replace(self, surplus=self.surplus * np.float32(kept))

    def align(self, draft: Draft, matrix: Matrix) -> None:
        """In this turn, so that pretrained and locked vectors have the last word."""
        statistics, model = draft.state.statistics, None
        if self.known.is_graph:
            draw_to_neighbours(draft.vectors, statistics, draft.pool)
        if (described := self.described(statistics.vocabulary.keys)) is not None:
            counts = statistics.vocabulary.counts
            model = AttributeModel.fitted(self.catalogue.hashes, described, draft.vectors, counts)
            model.blend(described, draft.vectors, counts)
        # The old recommender doesn't fit the new vectors.
        draft.state = draft.state.having(replace(self, attribute_model=model, recommender=None))

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        vocabulary, locks = draft.state.statistics.vocabulary, np.append(row_locks(wv), 1)
        places = [wv.key_to_index.get(vocabulary.keys[row], -1) for row in rows.tolist()]
        rows = rows[(locks[places] == 1) | ~is_trained]
        if self.known.is_graph:
            draw_to_neighbours(draft.vectors, draft.state.statistics, draft.pool, rows)
        if self.attribute_model:
            described = self.catalogue.of_items(vocabulary.keys[row] for row in rows.tolist())
            self.attribute_model.blend(
                described, placed := draft.vectors[rows], vocabulary.counts[rows]
            )
            draft.vectors[rows] = placed

    def conclude(self, draft: Draft, before: ModelState) -> None:
        if is_of_items(draft.state):
            old = before.part(ItemsPart).recommender
            described = self.described(draft.state.statistics.vocabulary.keys)
            fitted = fitted_recommender(
                draft, self.held_out, old, self.surplus, self.attribute_model, described
            )
            draft.state = draft.state.having(
                replace(self, held_out=HeldOutEvents(), recommender=fitted)
            )

    def publish(self, state: ModelState, wv: Any) -> None:
        wv.whole_keys = is_of_items(state)
        if self.attribute_model:
            self.give_vectors(self.catalogue.keys, state, wv)

    def give_vectors(self, keys: list[Key], state: ModelState, wv: Any) -> None:
        """Give those without events their attributes' vectors. It changes no old array."""
        counted = state.statistics.vocabulary.keys
        given = wv.expandos.get(GIVEN_FREQUENCY, np.zeros(len(wv)))
        kept = {*counted, *(wv.index_to_key[row] for row in np.flatnonzero(given))}
        keys = [key for key in spelt_as([*counted, *wv.index_to_key], keys) if key not in kept]
        if not keys:
            return
        more = [key for key in keys if key not in wv.key_to_index]
        vectors = np.pad(wv.vectors, ((0, len(more)), (0, 0)))
        expandos = {name: np.pad(values, (0, len(more))) for name, values in wv.expandos.items()}
        move_locks(wv, np.append(np.arange(len(wv)), np.full(len(more), -1)))
        fill(wv, wv.index_to_key + more, vectors, expandos)
        vectors[[wv.key_to_index[key] for key in keys]] = self._predicted(keys)

    def described(self, keys: list[Key]) -> Ragged | None:
        return self.catalogue.of_items(keys) if self.catalogue.keys else None

    def _predicted(self, keys: list[Key]) -> Array:
        model = self.attribute_model
        assert model is not None
        rows = model.rows(self.catalogue.of_items(keys))
        return model.vectors(rows) * (np.diff(rows.indptr) > 0)[:, None]

    def emptied(self) -> Capability:
        return ItemsPart(self.catalogue)

    def write_counts(self, arrays: Arrays) -> None:
        if len(self.surplus):
            arrays["events.surplus"] = self.surplus

    def read_counts(self, state: ModelState, file: Container) -> "ItemsPart":
        if "events.surplus" not in file:
            return self
        surplus = file.array("events.surplus", np.float32, None)
        fits = len(surplus) <= len(state.statistics.vocabulary) and np.isfinite(surplus).all()
        check(fits, "its events' strengths are bad")
        return replace(self, surplus=surplus)

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        return {
            "recommender": self.recommender and storage.put_recommender(self.recommender, arrays),
            "items": storage.put_events(self.known.counted, arrays) if trainable else None,
            "attributes_length": storage.put_attributes(
                self.catalogue, self.attribute_model, arrays
            ),
            "typical_weight": self.known.typical_weight,
            "graph": self.known.is_graph,
        }

    def read(self, state: ModelState, file: Container, mmap: str | None) -> Capability:
        catalogue, model = storage.get_attributes(file, state.recipe.vector_size)
        typical = float(file.header.get("typical_weight") or 0)
        check(0 <= typical < np.inf, "its typical weight is bad")
        return replace(
            self,
            catalogue=catalogue,
            attribute_model=model,
            known=Known(storage.get_events(file), typical or None, bool(file.header.get("graph"))),
            recommender=storage.get_recommender(file, len(state.statistics.vocabulary), mmap),
        )
