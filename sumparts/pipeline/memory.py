"""The memory that a run of training needs. An early refusal and the run itself reckon it alike."""

from dataclasses import dataclass, replace

from sumparts.counts.contexts import MOST_COLUMNS
from sumparts.learning.fitting import training_need
from sumparts.pretrained.alignment import alignment_bytes
from sumparts.runtime.budget import Need
from sumparts.spelling.capability import spelling_bytes
from sumparts.state import ModelState

_STATISTICS_BYTES_PER_WORD = 600  # its key and row of counts, and about five phrases, twice
_BYTES_LEFT_BEHIND = 1 << 24  # by counting: the lexicon, and the threads' heaps


@dataclass(frozen=True)
class Extras:
    """What a run may do that takes more memory."""

    has_callbacks: bool = False
    has_pretrained: bool = False


def run_need(state: ModelState, extras: Extras) -> Need:
    """Once the text is counted."""
    statistics = state.statistics
    words, phrases = len(statistics.vocabulary), statistics.phrases
    need = _need(state, words, len(statistics.context_ids), phrases.ids.nbytes, extras)
    return replace(need, purpose=f"for {words:,} words and {len(phrases):,} phrases")


def expected_need(state: ModelState, words: int, extras: Extras) -> Need:
    """Of a run on so many words, with room for the counts that are still to be made."""
    recipe, known_contexts = state.recipe, len(state.statistics.context_ids)
    contexts = max(min(words, recipe.counting.context_size), known_contexts)
    counted = words * _STATISTICS_BYTES_PER_WORD + _BYTES_LEFT_BEHIND
    need = _need(state, words, contexts, counted, extras)
    return replace(need, purpose=f"for {words:,} words of {recipe.vector_size} dimensions")


def _need(state: ModelState, words: int, contexts: int, beside: int, extras: Extras) -> Need:
    aligning = alignment_bytes(words, min(contexts, MOST_COLUMNS), state.recipe.vector_size)
    need = training_need(state.recipe, words, contexts, aligning * extras.has_pretrained, "")
    # Spelling takes over the memory of training, unless callbacks want results on the way.
    spelling = spelling_bytes(state) + (need.shared if extras.has_callbacks else need.shared // 3)
    return replace(need, shared=beside + max(need.shared, spelling))
