"""The step that blends spelling into a model's vectors, as its recipe asks."""

from sumparts.arrays import Array
from sumparts.learning import spelling
from sumparts.learning.spelling import Spelling
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.storage.state import ModelState
from sumparts.text.ngrams import Ngrams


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


def blend_spelling(state: ModelState, vectors: Array, pool: Pool) -> Spelling | None:
    """Change `vectors` in place, and return the spelling model, if the recipe and the words
    call for one."""
    settings, vocabulary, model = state.recipe.spelling, state.statistics.vocabulary, None
    forced = settings.subwords is True
    if _is_wanted(state):
        keys, counts = vocabulary.keys, vocabulary.counts
        model = spelling.improve(keys, counts, vectors, _ngrams(state), forced, pool)
    if forced and model is None:
        warn(
            "subwords=True has no effect, because the tokens are integers, or because min_n, "
            "max_n and bucket allow no n-grams."
        )
    return model
