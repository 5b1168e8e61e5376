"""The step that blends spelling into a model's vectors, as its recipe asks."""

from sumparts.arrays import Array
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.spelling import model as spelling
from sumparts.spelling.model import Spelling
from sumparts.spelling.ngrams import Ngrams
from sumparts.state import ModelState


def ngram_settings(state: ModelState) -> tuple[int | None, ...]:
    """`min_n`, `max_n` and `bucket`, with None for those that are left to suit the words."""
    settings = state.recipe.spelling
    return tuple(value or None for value in (settings.min_n, settings.max_n, settings.bucket))


def _is_wanted(state: ModelState) -> bool:
    """As in FastText, max_n=0, bucket=0 and a max_n below min_n all mean no n-grams."""
    settings, keys = state.recipe.spelling, state.statistics.vocabulary.keys
    too_short = settings.max_n is not None and settings.max_n < (settings.min_n or 1)
    allowed = bool(settings.subwords) and settings.bucket != 0 and not too_short
    return allowed and any(isinstance(key, str) for key in keys)


def _ngrams(state: ModelState) -> Ngrams:
    return Ngrams.for_keys(state.statistics.vocabulary.keys, *ngram_settings(state))


def spelling_bytes(state: ModelState) -> int:
    if not _is_wanted(state):
        return 0
    lengths = state.statistics.vocabulary.words.lengths
    return spelling.working_bytes(lengths, state.recipe.vector_size, _ngrams(state))


class SpellingStep:
    """Its n-grams are sorted out on a spare thread while the vectors train."""

    def __init__(self, state: ModelState, pool: Pool, budget: MemoryBudget) -> None:
        self.pool, self.budget, self.vocabulary = pool, budget, state.statistics.vocabulary
        self.forced = state.recipe.spelling.subwords is True
        keys, ngrams = self.vocabulary.keys, _ngrams(state) if _is_wanted(state) else None
        self._design = pool.submit(
            lambda: ngrams and spelling.design_for(keys, ngrams, self.forced)
        )

    def blend(self, vectors: Array) -> Spelling | None:
        """Change `vectors` in place, and return the spelling model, if the recipe and the words
        call for one."""
        if design := self._design():
            counts = self.vocabulary.counts
            return spelling.improve(design, counts, vectors, self.forced, self.pool, self.budget)
        if self.forced:
            warn(
                "subwords=True has no effect, because the tokens are integers, or because min_n, "
                "max_n and bucket allow no n-grams."
            )
        return None
