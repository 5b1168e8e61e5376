"""One pass over the documents: their tokens, how common each is, and passages to learn from."""

from dataclasses import dataclass

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Array, Ragged, offsets_of
from sumparts.documents.collection import Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds
from sumparts.resources import Resources
from sumparts.runtime.budget import Need

PASSAGE_TOKENS = 400  # a longer document is learnt from in pieces
SAMPLE_TOKENS = 8_000_000
MOST_TOKENS = 100_000  # the rest are treated as unknown, and so go by their spelling


@dataclass(frozen=True)
class Survey:
    tokens: Ragged  # the commonest first
    frequencies: Array  # how many passages have each
    passages: int
    sample: Ragged  # passages as ids of tokens, or UNKNOWN


def _passages(rows: Ragged) -> Ragged:
    """Long rows in even pieces, and no empty ones."""
    pieces = -(-rows.lengths // PASSAGE_TOKENS)
    row = np.repeat(np.arange(len(rows)), pieces)
    piece = np.arange(len(row)) - offsets_of(pieces)[row]
    starts = rows.offsets[row] + piece * rows.lengths[row] // pieces[row]
    return Ragged(rows.values, np.append(starts, len(rows.values)))


def _count(batch: Texts) -> tuple[Texts, Array]:
    texts = split_compounds(batch)
    passages = _passages(texts.rows)
    distinct = SparseRows.of_tokens(passages, len(texts.words)).ids
    return Texts(texts.words, passages), np.bincount(distinct, minlength=len(texts.words))


def survey(read: Collection, more_tokens: Ragged, seed: int, resources: Resources) -> Survey:
    """`more_tokens` get rows too, as far as there is room, though no document may have them."""
    table, random = _fast.Table(), np.random.default_rng([seed, 0])
    samples, passages, total = [], 0, read.tokens
    nbytes = 16 * min(total, SAMPLE_TOKENS) + 200 * len(read.words)
    with resources.pool(need := Need(nbytes, purpose="to count the tokens")) as pool:
        resources.budget.grant(need, pool.workers)
        for texts, frequencies in pool.map(_count, map(read.texts, read.blocks)):
            ids = table.add(*texts.words.spans, frequencies)
            chosen = np.flatnonzero(random.random(len(texts.rows)) * total < SAMPLE_TOKENS)
            samples.append(Ragged(ids[texts.rows.values], texts.rows.offsets).take(chosen))
            passages += len(texts.rows)
    table.add(*more_tokens.spans, np.zeros(len(more_tokens), np.int64))
    tokens, frequencies = Ragged.of_table(table)
    kept = np.argsort(-frequencies, kind="stable")[:MOST_TOKENS]
    new_ids = np.full(len(tokens), UNKNOWN, np.int32)
    new_ids[kept] = np.arange(len(kept))
    sample = Ragged.joined(samples)
    sample = Ragged(new_ids[sample.values], sample.offsets)
    return Survey(tokens.take(kept), frequencies[kept], passages, sample)
