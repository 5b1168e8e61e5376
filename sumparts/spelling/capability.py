"""Spelling in a run: it is blended into the words' vectors, as the recipe asks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sumparts.arrays import Array
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.spelling.model import blend_inferred, design_for, improve, working_bytes
from sumparts.spelling.ngrams import Ngrams
from sumparts.state import Capability, Draft, ModelState


@dataclass(frozen=True, eq=False)
class SpellingPart(Capability):
    """What it learns is kept in `wv`, which needs it for unknown words."""

    design: Callable[[], Any] = lambda: None  # in a run, it waits for the words' n-grams

    def need(self, state: ModelState, wv: Any, words: int, contexts: int) -> tuple[int, int]:
        ngrams, lengths = _ngrams(state), state.statistics.vocabulary.words.lengths
        return 0, working_bytes(lengths, state.recipe.vector_size, ngrams) if ngrams else 0

    def begin(self, state: ModelState, wv: Any, pool: Pool) -> ModelState:
        """The n-grams are sorted out on a spare thread while the vectors train."""
        keys, ngrams = state.statistics.vocabulary.keys, _ngrams(state)
        forced = state.recipe.spelling.subwords is True
        design = pool.submit(lambda: ngrams and design_for(keys, ngrams, forced))
        return state.having(SpellingPart(design))

    def finish(self, draft: Draft) -> None:
        state, spelling = draft.state, None
        settings, vocabulary = state.recipe.spelling, state.statistics.vocabulary
        subwords, words = settings.subwords, (vocabulary.keys, vocabulary.counts)
        if design := self.design():
            spelling = improve(design, *words, draft.vectors, settings, draft.pool, draft.budget)
        elif subwords is True:
            warn(
                "subwords=True has no effect, because the tokens are integers, or because min_n, "
                "max_n and bucket allow no n-grams."
            )
        if subwords == "auto":
            state = state.deciding(subwords=spelling is not None)
        draft.state, draft.wv_attributes["spelling"] = state.having(SpellingPart()), spelling

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        if wv.spelling:
            vocabulary = draft.state.statistics.vocabulary
            words, counts = [vocabulary.keys[row] for row in rows.tolist()], vocabulary.counts[rows]
            draft.vectors[rows] = blend_inferred(
                wv.spelling,
                words,
                draft.vectors[rows],
                counts,
                is_trained,
                draft.state.recipe.spelling,
            )

    def publish(self, state: ModelState, wv: Any) -> None:
        wv.ngram_settings = _ngram_settings(state)


def _ngram_settings(state: ModelState) -> tuple[int | None, ...]:
    """`min_n`, `max_n` and `bucket`, with None for those that are left to suit the words."""
    settings = state.recipe.spelling
    return tuple(value or None for value in (settings.min_n, settings.max_n, settings.bucket))


def _ngrams(state: ModelState) -> Ngrams | None:
    """As in FastText, max_n=0, bucket=0 and a max_n below min_n all mean no n-grams."""
    settings, keys = state.recipe.spelling, state.statistics.vocabulary.keys
    too_short = settings.max_n is not None and settings.max_n < (settings.min_n or 1)
    allowed = settings.subwords and settings.bucket != 0 and not too_short
    if allowed and any(isinstance(key, str) for key in keys):
        return Ngrams.for_keys(keys, *_ngram_settings(state))
    return None
