"""Which candidates are names or terms.

A candidate scores for how tightly its words hold together, for how often it occurs and for how its
outer words behave in the other candidates. It gains or loses points for the kinds of word in it and
beside it. The points follow logistic regressions: for English on model-labelled candidates, and for
other languages on German's novels and captions and on what the English rule accepts, together.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged, byte_spans, offsets_of
from sumparts.terms.candidates import Candidates
from sumparts.terms.word_kinds import FIRST_CONTENT, Kind, Style

_CHANCE_OCCURRENCES = 3  # one writer may repeat any phrase so often
_ENOUGH_OCCURRENCES = 300  # more don't raise the score
# Past so many tokens even loose phrases are frequent, so the bar rises with the logarithm.
_LARGE_TEXT, _POINTS_FOR_SIZE = 15_000_000, 9
# Technical text, known by its share of words such as "p53", repeats loose phrases of its own.
_TECHNICAL_SHARE, _POINTS_FOR_TECHNICAL = 0.02, 29
_POINTS_FOR_INITIALS, _MOST_INITIALS = 20, 6
_COMMON_SHARE, _COMMON_COUNT = 1.2e-4, 40  # a common word passes both
_MOST_SAMENESS = 1.7  # so that words which are never apart are a term wherever they stand
_PRECISION = 10_000
_MOST_WITHIN_ONE_LONGER = 0.85  # "signal transducer" goes on with "and activator"


def _by_kind(**points: int) -> Array:
    table = np.zeros(max(Kind) + 1, np.int64)
    table[[Kind[name] for name in points]] = list(points.values())
    return table


@dataclass(frozen=True, eq=False)
class Rule:
    """Points, in whole numbers."""

    association: int  # times the normalised PMI at the weakest joint: 0 is chance, 1 never apart
    frequency: int  # times the logarithm of the count
    # "pivotal" and "various" join loosely with many words, and "sertoli" and "nitric" don't.
    first_company: int  # times the mean association of the candidates that its first word begins
    last_company: int  # the same for those that its last word ends
    first_bound: int  # times the share of its first word's occurrences that begin a frequent pair
    last_bound: int
    first_length: int  # times the logarithm of that word's length
    within_longer: int  # times the share of its occurrences that one longer candidate holds
    # A term turns up all over a sentence. A fragment or a stock phrase keeps to one kind of place.
    sameness: int  # times `Candidates.sameness`
    # Many words go before a common noun, as colours go before "shirt" in captions.
    last_common: int  # times the logarithm of how common its last word is elsewhere
    before: Array  # these two are averaged over the occurrences
    after: Array
    first: Array
    inside: Array
    last: Array
    needed: int
    least_alone: float = 0.04  # "york city" is hardly ever seen without a word that continues it

    @property
    def neighbours(self) -> Array:
        return self.before[:, None] + self.after


_ENGLISH = Rule(
    association=36,
    frequency=13,
    first_company=50,
    last_company=30,
    first_bound=16,
    last_bound=0,
    first_length=6,
    within_longer=-48,
    sameness=-45,
    last_common=0,
    before=_by_kind(AUXILIARY=-35, DETERMINER=-7, AND=-5, HYPHEN=-30, DIGITS=-45, A=8, THE=15)
    + _by_kind(NOUN=20, PLURAL=-15, ADJECTIVE=20, SYMBOL=20, LABEL=-30),
    after=_by_kind(HYPHEN=-30, OF=-20, THE=-30, DETERMINER=-30, GRAMMAR=-5, LINK=-25, A=-20)
    + _by_kind(SHORT=-7, DIGITS=-10, BRACKET=45, AUXILIARY=-20, FINITE=-20),
    first=_by_kind(
        VERB=-12, PARTICIPLE=-13, FINITE=-25, PLURAL=-5, ADJECTIVE=-15, SYMBOL=-7, LABEL=-100
    ),
    inside=_by_kind(THE=-3, AND=-35, OF=-12, LINK=-10, HYPHEN=-10, DIGITS=-10, A=-15),
    last=_by_kind(
        PLURAL=-6, ADJECTIVE=-22, VERB=-13, PARTICIPLE=-20, FINITE=-30, SYMBOL=-32, SHORT=-28
    ),
    needed=53,
)
_OTHER_LANGUAGE = Rule(
    association=60,
    frequency=5,
    first_company=56,
    last_company=0,
    first_bound=0,
    last_bound=44,
    first_length=0,
    within_longer=-21,
    sameness=-80,
    last_common=-16,
    before=_by_kind(HYPHEN=-45, GRAMMAR=-60, COMMON=-17),
    after=_by_kind(HYPHEN=-45, LINK=-26, RARE=-10),
    first=_by_kind(COMMON=-16, SHORT=-45),
    inside=_by_kind(LINK=-16, HYPHEN=-12, DIGITS=-20),
    last=_by_kind(COMMON=-4, SHORT=-45),
    needed=16,
)
# Here nearly every neighbour is a content word, which says nothing.
_NO_SMALL_WORDS = replace(
    _OTHER_LANGUAGE,
    last_bound=64,
    sameness=0,
    last_common=0,
    before=_by_kind(),
    after=_by_kind(),
    needed=91,
    least_alone=-1,
)
RULES = {
    Style.ENGLISH: _ENGLISH,
    Style.OTHER_LANGUAGE: _OTHER_LANGUAGE,
    Style.NO_SMALL_WORDS: _NO_SMALL_WORDS,
}


def choose_terms(
    candidates: Candidates, rule: Rule, kinds: Array, word_counts: Array, keys: list[Key]
) -> tuple[Ragged, Array]:
    """The terms, best first, and their counts. `word_counts` are of the same text."""
    runs, counts = candidates.runs, candidates.counts
    if not len(runs):
        return runs, counts
    kind_at, firsts, lasts = kinds[runs.values + 2], runs.offsets[:-1], runs.offsets[1:] - 1
    association, longer_counts = _joints(runs, counts, kind_at >= FIRST_CONTENT, word_counts)
    first_words, last_words = runs.values[firsts], runs.values[lasts]
    tokens, symbols = word_counts.sum(), word_counts[kinds[2:] == Kind.SYMBOL].sum()
    common = max(_COMMON_SHARE * tokens, _COMMON_COUNT)
    lowered = list(map(str.lower, map(str, keys)))
    lengths = np.fromiter(map(len, lowered), np.int64, len(keys))
    short_nouns = np.flatnonzero((kinds[2:] == Kind.NOUN) & (lengths <= _MOST_INITIALS))

    def bound(words: Array) -> Array:
        return (_sum_by_word(counts * (runs.lengths == 2), words) / word_counts[words]).clip(0, 1)

    scores = (
        rule.association * association
        + rule.frequency * np.log((counts - _CHANCE_OCCURRENCES).clip(1, _ENOUGH_OCCURRENCES))
        + rule.first_company * _mean_by_word(association, first_words, counts)
        + rule.last_company * _mean_by_word(association, last_words, counts)
        + rule.first_bound * bound(first_words)
        + rule.last_bound * bound(last_words)
        + rule.first_length * np.log(lengths[first_words])
        + rule.last_common * np.log(((word_counts[last_words] - counts) / common).clip(1))
        + rule.sameness * candidates.sameness.clip(max=_MOST_SAMENESS)
        + (rule.within_longer * longer_counts + candidates.evidence) / counts
        + _POINTS_FOR_INITIALS
        * _initials_are_a_word(runs, counts, short_nouns, word_counts, lowered)
        + rule.first[kind_at[firsts]]
        + np.add.reduceat(rule.inside[kind_at], firsts)
        + rule.last[kind_at[lasts]]
    ).round(6)  # a logarithm's last bit may depend on its place in the array
    whole = candidates.alone > rule.least_alone * counts
    whole &= longer_counts < _MOST_WITHIN_ONE_LONGER * counts
    scores = _best_of_any_case(runs, np.where(whole, scores, -np.inf), lowered)
    needed = rule.needed + _POINTS_FOR_SIZE * math.log(max(1, tokens / _LARGE_TEXT))
    needed += _POINTS_FOR_TECHNICAL * min(1, symbols / tokens / _TECHNICAL_SHARE)
    rows = np.flatnonzero(whole & (scores >= needed))
    rows = rows[np.lexsort((runs.take(rows).hashes(), -scores[rows]))]
    return runs.take(rows), counts[rows]


def _sum_by_word(amounts: Array, words: Array) -> Array:
    return np.bincount(words, amounts)[words]


def _mean_by_word(values: Array, words: Array, counts: Array) -> Array:
    """Whole numbers are summed, so that the order of the candidates changes nothing."""
    sums = _sum_by_word(np.rint(values * _PRECISION) * counts, words)
    return sums / _sum_by_word(counts, words) / _PRECISION


def _initials_are_a_word(
    runs: Ragged, counts: Array, short_nouns: Array, word_counts: Array, lowered: list[str]
) -> Array:
    """As for "loss of heterozygosity". Two initials, or a far rarer word, are often chance."""
    letters = np.array(lowered, f"U{_MOST_INITIALS}").view(np.int32).reshape(-1, _MOST_INITIALS)
    is_letter, table = letters[short_nouns] != 0, _fast.Table()
    words = Ragged(letters[short_nouns][is_letter], offsets_of(is_letter.sum(axis=1)))
    table.add(*words.spans, word_counts[short_nouns])
    rows = table.find(*Ragged(letters[:, 0][runs.values], runs.offsets).spans)
    found = np.append(Ragged.of_table(table)[1], 0)[np.where(runs.lengths > 2, rows.clip(-1), -1)]
    return 2 * found >= counts


def _joints(
    runs: Ragged, counts: Array, is_content: Array, word_counts: Array
) -> tuple[Array, Array]:
    """Each run's normalised PMI at its weakest joint, and the highest count of a run that holds it.

    A joint lies between two content words. What is on each side is a word or another candidate.
    """
    places = np.flatnonzero(is_content)
    owners = np.searchsorted(runs.offsets, places, "right") - 1
    joined = owners[:-1] == owners[1:]
    owners, table = owners[1:][joined], runs.table()
    left = runs.offsets[owners], places[:-1][joined] + 1
    right = places[1:][joined], runs.offsets[owners + 1]

    tokens, longer_counts = word_counts.sum(), np.zeros(len(runs), np.int64)
    ratios = counts[owners] * float(tokens)
    for starts, stops in (left, right):
        rows = table.find(*byte_spans(runs.values, starts, stops))
        ratios /= np.where(rows < 0, word_counts[runs.values[starts]], counts[rows.clip(0)])
        np.maximum.at(longer_counts, rows[rows >= 0], counts[owners][rows >= 0])
    weakest = np.minimum.reduceat(ratios, np.searchsorted(owners, np.arange(len(runs))))
    return np.log(weakest) / np.log(tokens / counts), longer_counts


def _best_of_any_case(runs: Ragged, scores: Array, lowered: list[str]) -> Array:
    """So that "Heart rate", which begins a few sentences, is a term if "heart rate" is."""
    last_alike = dict(zip(lowered, range(len(lowered)), strict=True))
    ids = np.fromiter(map(last_alike.get, lowered), np.int32, len(lowered))
    folded = Ragged(ids[runs.values], runs.offsets)
    if np.array_equal(folded.values, runs.values):
        return scores
    groups, best = folded.table().find(*folded.spans), np.full(len(runs), -np.inf)
    np.maximum.at(best, groups, scores)
    return best[groups]
