"""Pretrained vectors in a run: the corpus's vectors are carried into their space, and blended."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.contexts import MOST_COLUMNS
from sumparts.files.container import Arrays, Container, check
from sumparts.learning.matrix import Matrix
from sumparts.pretrained.alignment import Pretrained, align, alignment_bytes
from sumparts.pretrained.given import PretrainedPlan, copy_given_vectors, respell_given_keys
from sumparts.queries.locks import GIVEN_FREQUENCY, row_locks
from sumparts.runtime.pool import Pool
from sumparts.state import Capability, Draft, ModelState


@dataclass(frozen=True, eq=False)
class PretrainedPart(Capability):
    given: Pretrained | None = None
    plan: PretrainedPlan | None = None  # only in a run

    def given_vector(self, word: int) -> Array | None:
        if self.given and word in self.given.ids:
            return self.given.vectors[self.given.ids.searchsorted(word)]
        return None

    def need(self, state: ModelState, wv: Any, words: int, contexts: int) -> tuple[int, int]:
        if self.given or GIVEN_FREQUENCY in wv.expandos or len(wv) > len(state.vector_fingerprints):
            return alignment_bytes(words, min(contexts, MOST_COLUMNS), state.recipe.vector_size), 0
        return 0, 0

    def begin(self, state: ModelState, wv: Any, pool: Pool) -> ModelState:
        plan = PretrainedPlan.of(state, self.given, wv)
        return state.having(PretrainedPart(plan.pretrained, plan))

    def align(self, draft: Draft, matrix: Matrix) -> None:
        if self.given and self.plan:
            counts = draft.state.statistics.vocabulary.counts
            draft.vectors, draft.encoder = align(
                draft.vectors, draft.encoder, matrix, counts, self.given, self.plan.length
            )

    def finish(self, draft: Draft) -> None:
        assert self.plan is not None
        self.plan.mix_into(draft.vectors)
        draft.state = draft.state.having(PretrainedPart(self.given))

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        is_untouched = len(wv) == draft.state.trained_words  # so the user has added no key
        if is_untouched and not self.given and (row_locks(wv) == 1).all():
            return
        plan, mixed = PretrainedPlan.of(draft.state, self.given, wv), draft.vectors.copy()
        plan.mix_into(mixed)
        draft.vectors[rows] = mixed[rows]
        draft.state = draft.state.having(PretrainedPart(plan.pretrained))

    def publish(self, state: ModelState, wv: Any) -> None:
        respell_given_keys(wv, state)

    def carry_over(self, state: ModelState, wv: Any, fresh: Any) -> None:
        copy_given_vectors(state, self.given, wv, fresh)

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        if self.given:
            arrays |= {f"pretrained.{name}": array for name, array in vars(self.given).items()}
        return {}

    def read(self, state: ModelState, file: Container, mmap: str | None) -> Capability:
        if "pretrained.ids" not in file:
            return self
        ids = file.array("pretrained.ids", np.int64, None)
        in_order = (np.diff(ids, prepend=-1, append=len(state.statistics.vocabulary)) > 0).all()
        check(in_order, "its pretrained words are out of range or out of order")
        vectors = file.array("pretrained.vectors", np.float32, len(ids), state.recipe.vector_size)
        moves = file.array("pretrained.moves", np.float32, len(ids))
        return PretrainedPart(Pretrained(ids, vectors, moves))
