"""Terms in a run: counted after the words, and encoded once the words are trained."""

from dataclasses import replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, offsets_of
from sumparts.counts.cooccurrence import CountBlock, block_need
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.statistics import Statistics
from sumparts.learning.encoder import Encoder
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.terms.counting import add_terms, find_terms
from sumparts.terms.encoder import TermEncoder
from sumparts.terms.glossary import Glossary
from sumparts.terms.term_list import TermList
from sumparts.terms.vectors import TrainedTerms, key_of


def count_terms(
    statistics: Statistics, counter: CorpusCounter, recipe: Recipe, glossary: Glossary | None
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
        example = key_of(new.terms.take(unseen[:1]).tokens()[0])
        warn(
            f"{len(unseen):,} of the {len(new.terms):,} listed terms, such as {example!r}, don't "
            "occur in the corpus, and get no vector until an update has them. If they should "
            "occur, check that they are spelt and split into tokens as the corpus is."
        )
    return replace(statistics, terms=new)


def encode_terms(
    statistics: Statistics, encoder: Encoder, word_vectors: Array, pool: Pool, budget: MemoryBudget
) -> TrainedTerms:
    """`word_vectors` are the vocabulary's, as the user will have them."""
    counted, vocabulary = statistics.terms, statistics.vocabulary
    if counted.window is None:
        return TrainedTerms()
    term_encoder = TermEncoder(encoder, word_vectors, vocabulary.counts)
    words = counted.terms.numbered(vocabulary.words.table())
    # Words may have been admitted since the terms were counted.
    is_narrower = counted.window.columns < encoder.window.columns
    columns = counted.window.places_in(encoder.window)

    def encode(task: tuple[int, CountBlock]) -> tuple[Array, Array, Array]:
        first, block = task
        rows = np.arange(first, first + block.rows)
        packed = _fast.move_columns(*block.read(), columns) if is_narrower else block.read()
        vectors, cosines = term_encoder.encode(packed, words.take(rows), counted.counts[rows])
        kept = (counted.counts[rows] > 0) & vectors.any(axis=1)
        return rows[kept], cosines[kept], vectors[kept].ravel()

    blocks, copies = counted.count_blocks, 2 * np.count_nonzero(counted.counts)
    ahead = budget.grant(block_need([blocks] * 4, copies * word_vectors[0].nbytes), pool.workers)
    tasks = zip(offsets_of([block.rows for block in blocks]), blocks, strict=False)
    rows, cosines, vectors = map(np.concatenate, zip(*pool.map(encode, tasks, ahead), strict=True))
    return TrainedTerms(
        counted.terms.take(rows), counted.counts[rows], cosines, budget.keep(vectors)
    )
