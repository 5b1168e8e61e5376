"""One pass over the documents: their terms, how common each is, and passages to learn from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Array, Ragged, offsets_of
from sumparts.documents.sums import SparseRows
from sumparts.documents.terms import Texts, split_compounds
from sumparts.runtime.pool import Pool

PASSAGE_TERMS = 400  # a longer document is learnt from in pieces
SAMPLE_TOKENS = 8_000_000
MOST_TERMS = 100_000  # the rest are treated as unknown, and so go by their spelling


@dataclass(frozen=True)
class Survey:
    terms: Ragged  # the commonest first
    frequencies: Array  # how many passages have each
    passages: int
    sample: Ragged  # passages as ids of terms, or UNKNOWN


def _passages(rows: Ragged) -> Ragged:
    """Long rows in even pieces, and no empty ones."""
    pieces = -(-rows.lengths // PASSAGE_TERMS)
    row = np.repeat(np.arange(len(rows)), pieces)
    piece = np.arange(len(row)) - offsets_of(pieces)[row]
    starts = rows.offsets[row] + piece * rows.lengths[row] // pieces[row]
    return Ragged(rows.values, np.append(starts, len(rows.values)))


def _count(batch: Texts) -> tuple[Texts, Array]:
    texts = split_compounds(batch)
    passages = _passages(texts.rows)
    distinct = SparseRows.of_terms(passages, len(texts.words)).ids
    return Texts(texts.words, passages), np.bincount(distinct, minlength=len(texts.words))


def survey(
    batches: Iterable[Texts], tokens: int, more_terms: Ragged, seed: int, pool: Pool
) -> Survey:
    """`more_terms` get rows too, as far as there is room, though no document may have them."""
    table, random = _fast.Table(), np.random.default_rng([seed, 0])
    samples, passages = [], 0
    for texts, frequencies in pool.map(_count, batches):
        ids = table.add(*texts.words.spans, frequencies)
        chosen = np.flatnonzero(random.random(len(texts.rows)) * tokens < SAMPLE_TOKENS)
        samples.append(Ragged(ids[texts.rows.values], texts.rows.offsets).take(chosen))
        passages += len(texts.rows)
    table.add(*more_terms.spans, np.zeros(len(more_terms), np.int64))
    terms, frequencies = Ragged.of_table(table)
    kept = np.argsort(-frequencies, kind="stable")[:MOST_TERMS]
    new_ids = np.full(len(terms), UNKNOWN, np.int32)
    new_ids[kept] = np.arange(len(kept))
    sample = Ragged.joined(samples)
    sample = Ragged(new_ids[sample.values], sample.offsets)
    return Survey(terms.take(kept), frequencies[kept], passages, sample)
