"""Which candidates are names or terms.

A candidate scores for how tightly its words hold together and for how often it occurs, and gains or
loses points for the kinds of word in it and beside it. The points follow logistic regressions: for
English on model-labelled candidates, and for other languages on what the English rule accepts.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from sumparts.arrays import Array, Key, Ragged, byte_spans
from sumparts.terms.candidates import Candidates
from sumparts.terms.word_kinds import FIRST_CONTENT, Kind, Style

_CHANCE_OCCURRENCES = 3  # one writer may repeat any phrase so often
_ENOUGH_OCCURRENCES = 300  # more don't raise the score
# Past so many tokens even loose phrases are frequent, so the bar rises with the logarithm.
_LARGE_TEXT, _POINTS_FOR_SIZE = 15_000_000, 3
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
    association=80,
    frequency=8,
    before=_by_kind(AUXILIARY=-35, DETERMINER=-7, AND=-5, PLURAL=-15, HYPHEN=-30),
    after=_by_kind(
        HYPHEN=-30, OF=-20, THE=-30, DETERMINER=-30, GRAMMAR=-5, DIGITS=-10, LETTER=-20, NOUN=-7
    ),
    first=_by_kind(VERB=-12, PARTICIPLE=-13, FINITE=-25, PLURAL=-5, LETTER=-20, SYMBOL=-7),
    inside=_by_kind(THE=-3, AND=-35, LINK=-5, HYPHEN=-10, DIGITS=-10),
    last=_by_kind(PLURAL=-6, ADJECTIVE=-7, VERB=-13, PARTICIPLE=-15, FINITE=-30),
    needed=46,
)
_OTHER_LANGUAGE = Rule(
    association=100,
    frequency=8,
    before=_by_kind(HYPHEN=-45, COMMON=-17, LINK=9, RARE=-8, GRAMMAR=-5),
    after=_by_kind(HYPHEN=-45, PUNCTUATION=15, RARE=-30, GRAMMAR=-16, NOUN=-9, COMMON=-4, LINK=-3),
    first=_by_kind(COMMON=-16),
    inside=_by_kind(LINK=-16, HYPHEN=-12, DIGITS=-20),
    last=_by_kind(COMMON=-4),
    needed=74,
)
# Here nearly every neighbour is a content word, which says nothing.
_NO_SMALL_WORDS = replace(
    _OTHER_LANGUAGE, before=_by_kind(), after=_by_kind(), needed=70, least_alone=-1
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
    kind_at, firsts = kinds[runs.values + 2], runs.offsets[:-1]
    association, longer_counts = _joints(runs, counts, kind_at >= FIRST_CONTENT, word_counts)
    scores = (
        rule.association * association
        + rule.frequency * np.log((counts - _CHANCE_OCCURRENCES).clip(1, _ENOUGH_OCCURRENCES))
        + candidates.evidence / counts
        + rule.first[kind_at[firsts]]
        + np.add.reduceat(rule.inside[kind_at], firsts)
        + rule.last[kind_at[runs.offsets[1:] - 1]]
    ).round(6)  # a logarithm's last bit may depend on its place in the array
    whole = candidates.alone > rule.least_alone * counts
    whole &= longer_counts < _MOST_WITHIN_ONE_LONGER * counts
    scores = _best_of_any_case(runs, np.where(whole, scores, -np.inf), keys)
    needed = rule.needed + _POINTS_FOR_SIZE * math.log(max(1, word_counts.sum() / _LARGE_TEXT))
    rows = np.flatnonzero(whole & (scores >= needed))
    rows = rows[np.lexsort((runs.take(rows).hashes(), -scores[rows]))]
    return runs.take(rows), counts[rows]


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


def _best_of_any_case(runs: Ragged, scores: Array, keys: list[Key]) -> Array:
    """So that "Heart rate", which begins a few sentences, is a term if "heart rate" is."""
    used = np.flatnonzero(np.bincount(runs.values))
    lowered: dict[str, int] = {}
    lowered_ids = np.zeros(len(keys), np.int32)
    lowered_ids[used] = [lowered.setdefault(str(keys[w]).lower(), w) for w in used.tolist()]
    if len(lowered) == len(used):
        return scores
    folded = Ragged(lowered_ids[runs.values], runs.offsets)
    groups, best = folded.table().find(*folded.spans), np.full(len(runs), -np.inf)
    np.maximum.at(best, groups, scores)
    return best[groups]
