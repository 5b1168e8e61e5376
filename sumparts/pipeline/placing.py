"""An update without a step of training: the old encoder places the words whose counts have grown.

It costs little, and leaves the other words where they are. A full training follows once enough of
the text is new to the encoder, so the vectors drift with the text, and not with each update.
"""

import time
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Ragged, offsets_of, set_lengths
from sumparts.counts.cooccurrence import CountBlock, block_need
from sumparts.counts.statistics import Statistics
from sumparts.files.container import Arrays, Container, check
from sumparts.learning.encoder import Encoder
from sumparts.learning.fingerprints import are_unchanged, fingerprints_of
from sumparts.pipeline.memory import run_need
from sumparts.pipeline.training import trained_vectors
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.state import Capability, Draft, ModelState

_MOST_NEW_SHARE = 0.2  # of the text; with more, training pays
_LEAST_GROWTH = 1.04  # of a word's count; less would hardly move its vector
_MOST_UNKNOWN_SHARE = 0.85  # of a word's contexts; with more, the encoder can't place it
_COMMON_WORD = 1e-3  # of the text; a commoner context, such as "the", says less of a word


@dataclass(frozen=True, eq=False)
class PlacingPart(Capability):
    """How much text the vectors reflect."""

    trained_tokens: float = 0  # at the last full training
    trained_words: int = 0
    placed_tokens: float = 0  # at the last training of either kind
    placed_counts: Array = field(default_factory=lambda: np.zeros(0, np.float32))

    def finish(self, draft: Draft) -> None:
        statistics = draft.state.statistics
        counts = statistics.vocabulary.counts.astype(np.float32)
        part = PlacingPart(
            _settled(statistics, statistics.tokens), len(counts), statistics.tokens, counts
        )
        draft.state = draft.state.deciding(training="in full").having(part)

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        statistics = draft.state.statistics
        counts = statistics.vocabulary.counts
        placed = np.pad(self.placed_counts, (0, len(counts) - len(self.placed_counts)))
        placed[rows] = counts[rows]
        trained = _settled(statistics, self.trained_tokens), self.trained_words
        part = PlacingPart(*trained, statistics.tokens, placed)
        draft.state = draft.state.deciding(training=f"placed {len(rows):,} words").having(part)

    def forget(
        self, state: ModelState, kept: float, pool: Pool, budget: MemoryBudget
    ) -> Capability:
        # Rounded counts don't shrink evenly, and a word has grown by what comes after this.
        counts = state.statistics.vocabulary.counts[: len(self.placed_counts)]
        placed = np.minimum(self.placed_counts * np.float32(kept), counts, dtype=np.float32)
        return PlacingPart(
            self.trained_tokens * kept, self.trained_words, self.placed_tokens * kept, placed
        )

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        if trainable:
            arrays["placed_counts"] = self.placed_counts
        return {"placing": [self.trained_tokens, self.trained_words, self.placed_tokens]}

    def read(self, state: ModelState, file: Container, mmap: str | None) -> Capability:
        counts = state.statistics.vocabulary.counts
        if "placed_counts" in file:
            trained, words, tokens = file.header["placing"]
            placed = file.array("placed_counts", np.float32, None)
            check(len(placed) <= len(counts), "it has placed more words than it has")
            return PlacingPart(float(trained), int(words), float(tokens), placed)
        if state.trained_words < len(counts):  # an older file, with text that it has not learnt
            return self
        tokens = state.statistics.tokens
        return PlacingPart(tokens, len(counts), tokens, counts.astype(np.float32))


def _settled(statistics: Statistics, tokens: float) -> float:
    """Word counts that came before their text don't show what the rest of it changes."""
    return 0 if statistics.tokens_still_expected else tokens


def has_grown(state: ModelState) -> bool:
    """Whether it has counted text since its vectors last changed."""
    return state.statistics.tokens > state.part(PlacingPart).placed_tokens


def place(state: ModelState, wv: PhraseVectors, resources: Resources) -> Draft | None:
    """The updated model, or None if it should train in full. It changes neither argument."""
    statistics, part, began = state.statistics, state.part(PlacingPart), time.perf_counter()
    counts = statistics.vocabulary.counts
    if not (state.encoder and state.encoder.output_layer and statistics.window):
        return None
    if part.trained_tokens < (1 - _MOST_NEW_SHARE) * statistics.tokens:
        return None
    old, fingerprints = trained_vectors(state, wv), state.vector_fingerprints[: state.trained_words]
    if not are_unchanged(old, fingerprints).all():  # the user's own vectors are a new start
        return None

    new_words = [(0, len(counts) - len(old)), (0, 0)]
    vectors, fingerprints = np.pad(old, new_words), np.pad(fingerprints, new_words)
    placed_counts = np.pad(part.placed_counts, (0, len(counts) - len(part.placed_counts)))
    rows = np.flatnonzero(counts > _LEAST_GROWTH * placed_counts)
    is_new = (counts[rows] > 2 * placed_counts[rows]) | ~vectors[rows].any(axis=1)
    encoder = state.encoder.widened(statistics.window, len(counts))
    with resources.pool(run_need(state, wv, False)) as pool, serial_blas():
        encoded = _encoded(statistics, encoder, rows, is_new, pool, resources.budget)
        if encoded is None:
            return None
        vectors[rows] = encoded
        draft = Draft(state, vectors, encoder, pool, resources.budget)
        for capability in state.parts:
            capability.place(draft, wv, rows, rows < part.trained_words)
        fingerprints[rows] = fingerprints_of(vectors[rows])
        draft.state = replace(
            draft.state,
            encoder=encoder,
            vector_fingerprints=fingerprints,
            trained_words=len(vectors),
            latest_epochs=0,
            train_count=state.train_count + 1,
        )
        for capability in draft.state.parts:
            capability.conclude(draft, state)
    seconds = state.total_train_time + time.perf_counter() - began
    draft.state = replace(draft.state, total_train_time=seconds)
    return draft


def _encoded(
    statistics: Statistics,
    encoder: Encoder,
    rows: Array,
    is_new: Array,
    pool: Pool,
    budget: MemoryBudget,
) -> Array | None:
    """Their vectors, or None if new ones keep to contexts that the encoder has never seen."""
    blocks = statistics.count_blocks or []
    firsts = offsets_of([block.rows for block in blocks])
    bounds = rows.searchsorted(firsts)
    counts, contexts = statistics.vocabulary.counts, encoder.window.contexts[0]
    # Two columns: how much each context says, and the same for the unknown ones alone.
    says = np.zeros((encoder.window.columns, 2))
    says[:contexts] = (_COMMON_WORD * counts.sum() / counts[:contexts, None]).clip(max=1)
    says[encoder.weighting.columns >= 0, 1] = 0
    vectors = np.empty((len(rows), encoder.matrix.shape[1]), np.float32)

    def encode(task: tuple[int, CountBlock]) -> bool:
        number, block = task
        some = slice(bounds[number], bounds[number + 1])
        packed = Ragged(*block.read()).take(rows[some] - firsts[number])
        vectors[some] = encoder.encode((packed.values, packed.offsets))
        packed = packed.take(np.flatnonzero(is_new[some]))
        seen, columns, offsets = _fast.unpack_rows(packed.values, packed.offsets, len(says))
        seen[columns == rows[some][is_new[some]].repeat(np.diff(offsets))] = 0  # beside itself
        matrix = sparse.csr_matrix((seen, columns, offsets), (len(packed), len(says)))
        total, unknown = (matrix @ says).T
        return bool((unknown <= _MOST_UNKNOWN_SHARE * total).all())

    tasks = [task for task in enumerate(blocks) if bounds[task[0]] < bounds[task[0] + 1]]
    if not all(budget.run(block_need([blocks] * 4), pool, encode, tasks)):
        return None
    return vectors if encoder.lengths is None else set_lengths(vectors, encoder.lengths[rows])
