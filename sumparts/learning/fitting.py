"""One run of training, from statistics to vectors."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy.linalg import orthogonal_procrustes

from sumparts.arrays import Array
from sumparts.counts.contexts import MOST_COLUMNS
from sumparts.counts.statistics import Statistics
from sumparts.counts.weighting import Weighting, window_of
from sumparts.learning import training
from sumparts.learning.dense import by_rows
from sumparts.learning.encoder import Encoder
from sumparts.learning.matrix import Matrix
from sumparts.learning.optimiser import DIVERGED
from sumparts.learning.output_layer import OutputLayer
from sumparts.learning.retrieval import Validation
from sumparts.learning.start import PreviousRun, warm_start
from sumparts.learning.state import TrainingState
from sumparts.phrases.counting import SORTING_COPIES
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.pool import Pool

logger = logging.getLogger(__name__)

_RATE_GOING_ON = 0.5
_TOKENS_FOR_FULL_RATE = 1e6
_WORDS_COMPARED = 5_000  # the most frequent, which are enough to show how the vectors have moved
_HALF_RANGE = 1e-3, 6e4
_BYTES_PER_WORD = 150  # its place in `wv`


def training_need(recipe: Recipe, words: int, contexts: int, beside: int, purpose: str) -> Need:
    """What training needs apart from X and the statistics, and `beside` more bytes."""
    columns = int((window_of(recipe, contexts).contexts.clip(max=MOST_COLUMNS) + 1).sum())
    dense = training.working_bytes(recipe, words, columns)
    return Need(dense + words * _BYTES_PER_WORD + beside, purpose=purpose)


def placeholder_vectors(words: int, size: int, length: float, seed: int) -> Array:
    """Random directions, for words that are not trained yet."""
    vectors = np.random.default_rng([seed, words]).random((words, size), np.float32)
    vectors -= 0.5
    vectors[~vectors.any(axis=1)] = 1
    vectors *= length / np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors


def _with_gentler_steps(recipe: Recipe, tokens: int, goes_on: bool) -> Recipe:
    """For a run that goes on from another, and for a small text, which full steps would overfit."""
    share = min(1, max(recipe.optimiser.small_text_rate, (tokens / _TOKENS_FOR_FULL_RATE) ** 0.2))
    return recipe.changed(
        learning_rate=share * (_RATE_GOING_ON if goes_on else 1) * recipe.optimiser.learning_rate,
        decoder_rate=share * recipe.reconstruction.decoder_rate,
    )


class Fit:
    """The result is rotated onto the `previous` run's vectors, which changes neither loss."""

    def __init__(
        self,
        statistics: Statistics,
        recipe: Recipe,
        previous: PreviousRun | None,
        run: int,
        state: TrainingState | None,
        pool: Pool,
        budget: MemoryBudget,
    ) -> None:
        assert statistics.count_blocks is not None and statistics.window is not None
        previous = previous if previous and previous.vectors.any() else None
        self.recipe, self.previous, self.pool, self.budget = recipe, previous, pool, budget
        vocabulary, phrases, context_ids = (
            statistics.vocabulary,
            statistics.phrases,
            statistics.context_ids,
        )
        self.window = statistics.window
        self.weighting = Weighting.of(recipe, self.window, vocabulary.counts, context_ids)
        budget.grant(Need(SORTING_COPIES * phrases.ids.nbytes, 0))
        trained, held = (phrases.ids.take(rows) for rows in phrases.split())
        budget.grant(training_need(recipe, len(vocabulary), len(context_ids), 0, ""), pool.workers)
        self.matrix = matrix = Matrix(statistics.count_blocks, self.weighting, pool, budget)
        budget.release()
        sizes = {
            "counts": sum(block.entries for block in statistics.count_blocks),
            "entries": matrix.entries,
        }
        logger.info("X keeps %(entries)d entries of about %(counts)d counts", sizes)
        old_encoder = previous.start_for(matrix, self.window, self.weighting) if previous else None
        old_vectors = previous.vectors if previous else None
        counts, encoded = vocabulary.counts, None
        if state is None:
            state, encoded = warm_start(recipe, matrix, counts, old_vectors, old_encoder)
        recipe = _with_gentler_steps(recipe, int(counts.sum()), old_encoder is not None)
        self.trainer = training.Trainer(recipe, matrix, counts, trained, state, run, encoded)
        budget.release()
        self.validation = Validation(held, recipe.vector_size, pool)

    def epochs(self, done: int, on_begin: Callable[[], object]) -> Iterator[dict[str, Any]]:
        """Train the epochs after the first `done`, yielding each one's record."""
        settings, trainer = self.recipe.optimiser, self.trainer
        with self.pool.bar("training", settings.steps - settings.first_step(done), " steps") as bar:
            for epoch in range(done, settings.epochs):
                on_begin()
                began, losses = time.perf_counter(), []
                for step in range(settings.first_step(epoch), settings.first_step(epoch + 1)):
                    losses.append(trainer.step(step))
                    bar.update()
                reconstruction, ranking = np.mean(losses, axis=0).tolist()
                yield {
                    "reconstruction_loss": reconstruction,
                    "ranking_loss": ranking,
                    "validation_recall": self.validation.recall(trainer.vectors, glance=True),
                    "seconds": time.perf_counter() - began,
                }

    def close(self) -> None:
        """Free X and the trainer."""
        del self.matrix, self.trainer

    def result(self) -> tuple[Array, Encoder]:
        """The vectors and the encoder as they now stand. A word without contexts has zeros."""
        recipe, size = self.recipe, self.recipe.vector_size
        vectors, matrix = self.trainer.vectors[:, :size].copy(), self.trainer.encoder
        if not np.isfinite(np.einsum("ij,ij->i", vectors, vectors)).all():
            raise ValueError(DIVERGED)
        if self.previous is not None:
            rotation = orthogonal_procrustes(
                vectors[: len(self.previous.vectors)], self.previous.vectors
            )[0]
            for rotated in (vectors, matrix):
                self._rotate(rotated, rotation.astype(np.float32))
        lengths = np.append(self.trainer.lengths, np.float32(recipe.ranking.length))
        return vectors, Encoder(
            self.window,
            self.weighting,
            matrix,
            lengths if recipe.ranking.lengths == "learnt" else None,
        )

    def _rotate(self, dense: Array, rotation: Array) -> None:
        by_rows(self.pool, len(dense), lambda rows: np.matmul(dense[rows], rotation, dense[rows]))


class FittedDecoder:
    """What an `OutputLayer` is made from. It keeps nothing else of the run alive."""

    def __init__(self, fit: Fit) -> None:
        trainer, size = fit.trainer, fit.recipe.vector_size
        columns = fit.weighting.columns[fit.window.contexts[0]]  # the view's spare one is its last
        loss: Any = trainer.reconstruction
        if fit.recipe.reconstruction.decoder == "softmax":
            matrix, base = trainer.state.decoder, loss.decoder.base[:columns].astype(np.float32)
        else:
            matrix, base = loss.scratch, None
            loss.decoder.gradient(trainer.vectors, 0, np.empty_like(trainer.vectors), matrix)
        self.matrix, self.base = matrix[:columns, :size], base
        self.vectors = trainer.vectors[:_WORDS_COMPARED, :size].copy()

    def layer_for(self, vectors: Array) -> OutputLayer:
        """For the run's final `vectors`. They may have been rotated or moved since the decoder was
        fitted, which it undoes as far as a linear map can."""
        has_contexts, matrix = self.vectors.any(axis=1), self.matrix
        fitted, moved = self.vectors[has_contexts], vectors[:_WORDS_COMPARED][has_contexts]
        if not np.array_equal(moved, fitted):
            wide = moved.astype(np.float64)
            undoing = np.linalg.pinv(wide.T @ wide, 1e-6, hermitian=True) @ (wide.T @ fitted)
            matrix = matrix @ undoing.T.astype(np.float32)
        # Very short or very long pretrained vectors give numbers that half precision can't hold.
        fits_half = _HALF_RANGE[0] < np.abs(matrix).max(initial=0) < _HALF_RANGE[1]
        return OutputLayer(matrix.astype(np.float16 if fits_half else np.float32), self.base)
