"""Terms in a run: counted after the words, and encoded once the words are trained."""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.counts.cooccurrence import CountBlock, block_need
from sumparts.counts.statistics import Counter, Statistics
from sumparts.counts.terms import TermStatistics, add_terms, find_terms
from sumparts.learning.encoder import Encoder
from sumparts.phrases.glossary import Glossary
from sumparts.phrases.terms import TermList
from sumparts.queries.terms import EncodedTerms
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn


def count_terms(
    statistics: Statistics, counter: Counter, recipe: Recipe, glossary: Glossary | None
) -> Statistics:
    """`statistics` has the words of the counter's text. The result has its terms too."""
    old, vocabulary, new_terms = statistics.terms, statistics.vocabulary, TermList.of([])
    assert statistics.window is not None
    if recipe.counting.terms == "auto":
        new_terms = find_terms(old.terms, counter, vocabulary, recipe.vocabulary.min_count)
    elif glossary and not len(old.terms):
        new_terms = glossary.terms(vocabulary.keys, statistics.tokenizer)
    new = add_terms(old, new_terms, counter, vocabulary, statistics.window)
    if len(new_terms) and len(unseen := np.flatnonzero(new.counts == 0)):
        example = " ".join(map(str, new.terms.take(unseen[:1]).tokens()[0]))
        warn(
            f"{len(unseen):,} of the {len(new.terms):,} listed terms, such as {example!r}, don't "
            "occur in the corpus, and get no vector until an update has them. If they should "
            "occur, check that they are spelt and split into tokens as the corpus is."
        )
    return replace(statistics, terms=new)


def encode_terms(
    counted: TermStatistics, encoder: Encoder, pool: Pool, budget: MemoryBudget
) -> EncodedTerms:
    if counted.window is None:
        return EncodedTerms()
    # Words may have been admitted since the terms were counted.
    is_narrower = counted.window.columns < encoder.window.columns
    columns = counted.window.places_in(encoder.window)

    def encode(block: CountBlock) -> tuple[Array, Array]:
        rows = _fast.move_columns(*block.read(), columns) if is_narrower else block.read()
        vectors = encoder.encode(rows)
        has_contexts = np.asarray(vectors.any(axis=1))
        return has_contexts, vectors[has_contexts].ravel()

    copies = 2 * np.count_nonzero(counted.counts) * encoder.matrix[0].nbytes
    ahead = budget.grant(block_need([counted.count_blocks], copies), pool.workers)
    parts = zip(*pool.map(encode, counted.count_blocks, ahead), strict=True)
    has_contexts, vectors = map(np.concatenate, parts)
    rows = np.flatnonzero(has_contexts)
    return EncodedTerms(counted.terms.take(rows), counted.counts[rows], budget.keep(vectors))
