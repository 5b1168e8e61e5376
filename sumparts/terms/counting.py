"""A model's terms with more text counted: old ones add up, and new ones join."""

import logging
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from sumparts.arrays import Array
from sumparts.counts.cooccurrence import CountBlock, Window, add_counts, with_earlier
from sumparts.counts.counters import CorpusCounter, Job
from sumparts.counts.sampling import sample_of, text_stride
from sumparts.counts.sums import ArraySum, RowSum, Sum, Sums, rows_by_range
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool, Result
from sumparts.terms import scores as term_scores
from sumparts.terms.candidates import Candidates, Search, add_candidates, add_sketches
from sumparts.terms.contexts import count_term_contexts
from sumparts.terms.term_list import TermList
from sumparts.terms.word_kinds import Style, style_of, word_kinds
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.vocabulary import Vocabulary

logger = logging.getLogger(__name__)

_LEAST_OCCURRENCES = 3
_ENOUGH_IN_AN_UPDATE, _SHARE_OF_EARLIER = 12, 0.2  # the share is of its rarest word's count
_TOKENS_PER_OCCURRENCE = 1 << 24  # a term must be this frequent too, which bounds the memory
# A sample of the text serves where even the rarest term has about so many occurrences in it.
_ENOUGH_TO_FIND, _ENOUGH_TO_LEARN = 10, 50


@dataclass(frozen=True, eq=False)
class TermStatistics:
    terms: TermList = field(default_factory=lambda: TermList.of([]))
    counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))  # a listed one's may be 0
    window: Window | None = None  # that the rows were counted with
    count_blocks: list[CountBlock] = field(default_factory=list)


@dataclass(frozen=True)
class CandidateSum(Sum[Candidates]):
    least: int

    def cut(self, result: Candidates, ranges: int, budget: MemoryBudget) -> list[Candidates]:
        return list(map(result.take, rows_by_range(result.runs, ranges)))

    def add(self, parts: list[Candidates], is_whole: bool, budget: MemoryBudget) -> Candidates:
        total = add_candidates(parts)
        return total.seen_at_least(self.least) if is_whole else total

    def join(self, ranges: list[Candidates]) -> Candidates:
        return add_candidates(ranges)


def _sampling(tokens: int, recipe: Recipe) -> tuple[int, int, int]:
    """A term's least count, and the strides of the samples in which terms are found and counted.

    The second sample holds the first, so no term is missing from it.
    """
    least = max(recipe.vocabulary.min_count, _LEAST_OCCURRENCES, tokens // _TOKENS_PER_OCCURRENCE)
    is_sampled = recipe.counting.enough_occurrences and recipe.counting.terms == "auto"
    most = text_stride(tokens) if is_sampled else 1
    finding, counting = (min(most, max(1, least // n)) for n in (_ENOUGH_TO_FIND, _ENOUGH_TO_LEARN))
    return least, finding // counting * counting, counting


def find_terms(
    known: TermList, counter: CorpusCounter, vocabulary: Vocabulary, recipe: Recipe
) -> TermList:
    """The counter's terms that aren't `known`, most frequent first.

    The best are taken until there are as many terms in all as there are words.
    """
    text, room = counter.text, len(vocabulary) - len(known)
    style = style_of(vocabulary)
    logger.info("For finding terms, the corpus is taken to be %s.", style.value)
    if room <= 0 or style is Style.NOT_LANGUAGE:
        return TermList.of([])
    rule, kinds = term_scores.RULES[style], word_kinds(vocabulary, style)
    least, stride, _ = _sampling(text.tokens, recipe)
    least = -(-least // stride)
    search = Search(vocabulary.words, kinds, rule.neighbours, least, text.tokens // stride)
    sketch = partial(_in_sample, stride, search.sketch)
    sketches = counter.map_shards(sketch, ArraySum(add_sketches), search.cells)
    tally = partial(search.tally, search.frequent_cells(add_sketches(sketches)))
    tally = partial(_in_sample, stride, tally)
    parts = counter.map_shards(tally, CandidateSum(least), search.candidate_bytes)
    candidates = add_candidates(parts).seen_at_least(least).times(stride)

    ids, word_counts = text.ids_among(vocabulary.words)[:-1], np.zeros(len(vocabulary), np.int64)
    word_counts[ids[ids >= 0]] = text.counts[ids >= 0]
    runs, counts = term_scores.choose_terms(candidates, rule, kinds, word_counts, vocabulary.keys)
    found = TermList.of_ids(runs, vocabulary.words)
    is_new = ~known.has(found)
    if len(runs):  # a few uses in an update mustn't speak for a phrase that the old text had too
        earlier = np.minimum.reduceat(
            (vocabulary.counts - word_counts)[runs.values], runs.offsets[:-1]
        )
        is_new &= (counts >= _ENOUGH_IN_AN_UPDATE) | (counts >= _SHARE_OF_EARLIER * earlier)
    new = np.flatnonzero(is_new)[:room]
    return found.take(new[np.argsort(-counts[new], kind="stable")])


def _in_sample(
    stride: int, job: Job[Result], text: EncodedCorpus, pool: Pool, budget: MemoryBudget
) -> Result:
    return job(sample_of(text, stride, pool, budget), pool, budget)


def add_terms(
    old: TermStatistics,
    new_terms: TermList,
    counter: CorpusCounter,
    vocabulary: Vocabulary,
    window: Window,
    recipe: Recipe,
) -> TermStatistics:
    """`old` and the `new_terms`, with their occurrences in the counter's text counted."""
    terms, pool, budget = old.terms + new_terms, counter.pool, counter.budget
    if not len(terms):
        return old
    counts = np.append(old.counts, np.zeros(len(new_terms), np.int64))
    total: list[CountBlock] = []
    job = partial(count_term_contexts, terms, vocabulary.words, window)
    job = partial(_in_sample, _sampling(counter.text.tokens, recipe)[2], job)
    for more, count_blocks in counter.map_shards(job, Sums(ArraySum(), RowSum(window))):
        counts += more
        if total:
            count_blocks = add_counts(
                [total, count_blocks], len(terms), window, pool, budget, counter.arriving
            )
        total = count_blocks
    total = with_earlier(total, window, old.count_blocks, old.window, pool, budget)
    logger.info("%d terms.", np.count_nonzero(counts))
    return TermStatistics(terms, counts, window, total)
