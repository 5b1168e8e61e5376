"""The memory that a run of training needs, for an early refusal and for the run itself."""

from dataclasses import replace

from gensim.models import KeyedVectors

from sumparts.learning.fitting import training_need
from sumparts.runtime.budget import Need
from sumparts.state import ModelState

_STATISTICS_BYTES_PER_WORD = 600  # its key and row of counts, and about five phrases, twice
_BYTES_LEFT_BEHIND = 1 << 24  # by counting: the lexicon, and the threads' heaps


def run_need(
    state: ModelState, wv: KeyedVectors, has_callbacks: bool, expected_words: int | None = None
) -> Need:
    """Once the text is counted, or with room to count so many `expected_words` first."""
    recipe, phrases, contexts = (
        state.recipe,
        state.statistics.phrases,
        len(state.statistics.context_ids),
    )
    if (words := expected_words) is None:
        words, counted = len(state.statistics.vocabulary), phrases.ids.nbytes
        purpose = f"for {words:,} words and {len(phrases):,} phrases"
    else:
        contexts = max(min(words, recipe.counting.context_size), contexts)
        counted = words * _STATISTICS_BYTES_PER_WORD + _BYTES_LEFT_BEHIND
        purpose = f"for {words:,} words of {recipe.vector_size} dimensions"
    beside, after = zip(
        *(part.need(state, wv, words, contexts) for part in state.parts), strict=True
    )
    need = training_need(recipe, words, contexts, sum(beside), purpose)
    # Finishing takes over the memory of training, unless callbacks want results on the way.
    finishing = max(after) + (need.shared if has_callbacks else need.shared // 3)
    return replace(need, shared=counted + max(need.shared, finishing))
