"""The table that training starts from: spelling columns beside meaning columns."""

from dataclasses import replace

import numpy as np

from sumparts.arrays import Array, set_lengths
from sumparts.documents import meaning, ranking, spelling
from sumparts.documents.encoder import DocumentEncoder, token_hashes
from sumparts.documents.meaning import WordList
from sumparts.documents.ngrams import NgramIndex, inverse_frequency
from sumparts.documents.sums import SparseRows, row_lengths
from sumparts.documents.survey import Survey
from sumparts.documents.tokens import IS_DIGIT, IS_PUNCTUATION
from sumparts.learning.dense import aligned
from sumparts.runtime.budget import Need
from sumparts.runtime.pool import Pool
from sumparts.text.keys import keys_of

LENGTHS = 15, 40  # the mean tokens of sentences at most, and of long texts at least
# A pair has the value for long texts, and that for sentences.
MEANING_SHARE, STATIC_SHARE = (0.3, 0.38), (0.5, 0.7)  # of a typical cosine
MEANING_COLUMNS, STATIC_COLUMNS = 0.2, 0.5  # of all the columns, at most
STATIC_TRUST = 0.3, 0.7  # in the length of a static model's row as its word's weight, beside ours
REMAINDER = 0.2  # the weight of what the projection leaves out; more is noise to a classifier
SMALL_WORD = 1.5  # the most that one weighs in long texts: as if a fifth of them had it
PUNCTUATION = 0.3, 0.15  # beside a word that is as rare
VERBS = 0.67  # likewise, for the spelling of a verb in sentences, which people often reword
GUESSED_MEANING = 0.67  # likewise, in sentences, for a meaning that is borrowed by spelling
EVENING = 0.4  # in sentences, the power by which rows that the projection shortened grow back
NUMBERS = 1.8  # likewise, in sentences
OPENINGS = 3.0  # likewise, for a word that only ever opens a sentence, as "who" does a question
MOST_PASSAGES = 20_000
_PASSAGES_MEASURED = 1_000
_RAREST_RANK = 50_000


def _shortness(survey: Survey) -> float:
    """1 for a collection of sentences, and 0 for one of long texts."""
    return float(np.interp(survey.sample.lengths.mean(), LENGTHS, [1, 0]))


def _by_shortness(survey: Survey, pair: tuple[float, float]) -> float:
    return pair[0] + (pair[1] - pair[0]) * _shortness(survey)


def _rarity(frequencies: Array, survey: Survey) -> Array:
    """In a sentence even the common words say much, and in a long text they say little."""
    power = 1 - 0.4 * _shortness(survey)
    return (inverse_frequency(frequencies, survey.passages) + 1.2 * (1 - power)) ** power


def _openings(survey: Survey) -> Array:
    """Near 1 for a word that only ever opens a text, unless it opens them all, and else near 0."""
    ids = survey.sample.values
    opens, occurs = (
        np.bincount(some[some >= 0], minlength=len(survey.tokens))
        for some in (ids[survey.sample.offsets[:-1]], ids)
    )
    return (opens / (occurs + 20)) ** 4 * (1 - (opens / max(1, len(survey.sample))) ** 4)


def token_weights(survey: Survey, ranks: Array | None, is_small: Array) -> Array:
    """Inverse frequencies. `ranks` in other text, if there are any, give a second opinion."""
    weights = _rarity(survey.frequencies, survey)
    raised = weights * (1 + _shortness(survey) * (OPENINGS - 1) * _openings(survey))
    is_number = survey.tokens.any(IS_DIGIT[survey.tokens.values])
    weights = np.where(is_number, weights, raised.clip(max=weights.max()))
    if ranks is not None:
        # By Zipf's law, about one sentence in r / 2 has the word of rank r.
        ranks = np.where(ranks < 0, _RAREST_RANK, ranks.clip(max=_RAREST_RANK))
        weights = weights * np.log(2 + ranks / 2) ** (0.7 * _shortness(survey))
    weights = weights * (1 + _shortness(survey) * (NUMBERS - 1) * is_number)
    is_word = survey.tokens.any(~IS_PUNCTUATION[survey.tokens.values])
    weights = weights * np.where(is_word, 1, _by_shortness(survey, PUNCTUATION))
    excess = np.where(is_small, weights / SMALL_WORD, 1).clip(1)
    weights = weights / excess ** (1 - _shortness(survey))
    return (weights ** (1 + 0.25 * _shortness(survey) * (ranks is not None))).astype(np.float32)


def _spelling_factors(survey: Survey, heads: Array, rows: Array) -> Array:
    """For the spelling columns, which are `rows`. All are 1 for long texts."""
    logs = np.log(row_lengths(rows) + 1e-3)
    factors = np.exp(EVENING * (np.average(logs, weights=survey.frequencies) - logs))
    is_verb = [word.endswith((b"ing", b"ed")) for word in survey.tokens.strings()]
    return (factors * np.where(is_verb, VERBS, 1)[heads]) ** _shortness(survey)


def _typical_length(sums: Array) -> float:
    return float(row_lengths(sums).mean()) or 1.0


def first_encoder(
    survey: Survey,
    heads: Array,
    public: Array,
    is_small: Array,
    salt: int,
    words: WordList,
    size: int,
    seed: int,
    pool: Pool,
) -> DocumentEncoder:
    """Only the tokens that are flagged `public` lend their rows to unknown ones."""
    tokens, wv, ranks = survey.tokens, words.wv, words.ranks(survey.tokens)
    weights = token_weights(survey, ranks if words.given else None, is_small)[heads]
    index, ngrams, hashes = NgramIndex.of(tokens, survey.frequencies, survey.passages, public)
    order = np.random.default_rng([seed, 3]).permutation(len(survey.sample))
    sampled = SparseRows.of_tokens(survey.sample.take(order[:MOST_PASSAGES]), len(weights))
    passages = sampled.scaled(weights[sampled.ids]).unit_rows()
    table, seen = aligned(len(weights), size), int(np.count_nonzero(survey.frequencies))
    columns = min(wv.vector_size, int(size * (STATIC_COLUMNS if words.static else MEANING_COLUMNS)))
    split = size - columns * bool(words.static or (ranks >= 0).any())

    spelling.project(passages, ngrams, seed, pool, table[:, :split])
    spelling.add_remainder(ngrams, hashes, REMAINDER, table, split)
    table[:, :split] *= _spelling_factors(survey, heads, table[:, :split])[:, None]
    if split < size:
        share = _by_shortness(survey, STATIC_SHARE if words.static else MEANING_SHARE)
        if words.static:
            vectors = words.static.vectors(keys_of(tokens))
            factors = (row_lengths(vectors) / weights) ** _by_shortness(survey, STATIC_TRUST)
            set_lengths(vectors, 1)
        else:
            vectors = meaning.token_vectors(wv, words.rows_at(ranks), ngrams, pool)
            factors = np.where(ranks < 0, GUESSED_MEANING, 1) ** _shortness(survey)
        meaning.whiten(vectors, passages, pool, table[:, split:])
        # All numbers mean about the same, and two sentences with different ones don't.
        factors *= 1 - _shortness(survey) * tokens.any(IS_DIGIT[tokens.values])
        table[:, split:] *= factors[:, None]
        sums = replace(passages, offsets=passages.offsets[: _PASSAGES_MEASURED + 1]).times(table)
        balance = _typical_length(sums[:, :split]) / _typical_length(sums[:, split:])
        balance *= (share / (1 - share)) ** 0.5
        # Where the passages are nearly all alike, their sums are tiny and the rows are not.
        longest = 3 if words.static else 1
        table[:, split:] *= min(balance, longest / _typical_length(table[:seen, split:]))
    table *= weights[:, None]
    unseen = float(inverse_frequency(np.zeros(1), survey.passages)[0])
    rarest = float(max(weights.max(), _rarity(np.ones(1), survey)[0]))
    lengths = unseen, REMAINDER * rarest
    return DocumentEncoder(token_hashes(tokens, salt), salt, table, index, *lengths, split, seen)


def memory_need(survey: Survey, size: int, word_size: int) -> Need:
    """The table, the n-grams, and the larger of what the two kinds of columns work in."""
    tokens, entries = len(survey.tokens), 3 * int(survey.tokens.lengths.clip(max=60).sum())
    passages = min(len(survey.sample), MOST_PASSAGES)
    sampled = len(survey.sample.values) * passages // max(1, len(survey.sample))
    working = max(8 * passages * size, 4 * (3 * tokens + passages) * word_size, 40 * entries)
    working = max(working, 2 * tokens * size)  # what the members of families keep of their own
    shared = 4 * tokens * size + 30 * entries + 32 * sampled + working
    strip = 4 * spelling.STRIP * (2 * tokens + entries // 3)
    return Need(
        shared, strip + 32 * ranking.BATCH * size, f"for {tokens:,} tokens of {size} dimensions"
    )
