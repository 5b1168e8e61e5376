"""The paper's idea, one level up: a few words' sum must rank their own passage above the others."""

from dataclasses import dataclass, replace

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Array, Ragged, offsets_of, slices
from sumparts.documents.sums import SparseRows, matmul, row_lengths
from sumparts.runtime.pool import Pool

BATCH = 512  # passages, each of which is a wrong answer for the others
SHORTEST_PASSAGE = 6  # tokens; in a shorter one, a span says too little about the rest
LONGEST_SENTENCE = 23
SPAN = 6, 30
AT_THE_START = 0.3  # the share of spans that open their passage, as a title does
LEFT_IN = 0.15  # the share of spans that stay in their passage, which rewards exact matches
TEMPERATURE = 0.1  # lower favours exact matches, and higher favours topics
RATE = 0.25  # a row's first step, beside its length
MOST_STEPS_AN_EPOCH = 20
LENGTH_PRIOR = 0.7  # the power of its length by which a passage is likelier to be wanted


def spans_and_passages(passages: Ragged, random: np.random.Generator) -> Ragged:
    """A span from each passage, and then the passages, mostly with their span blanked out."""
    lengths = np.minimum(
        random.integers(SPAN[0], SPAN[1] + 1, len(passages)), passages.lengths // 2
    )
    skipped = random.integers(0, passages.lengths - lengths + 1)
    starts = passages.offsets[:-1] + skipped * (random.random(len(passages)) >= AT_THE_START)
    offsets = offsets_of(lengths)
    places = np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1])
    rest = passages.values.copy()
    rest[places[np.repeat(random.random(len(passages)) >= LEFT_IN, lengths)]] = UNKNOWN
    return Ragged.joined([Ragged(passages.values[places], offsets), Ragged(rest, passages.offsets)])


def loss_and_gradient(sums: Array, handicaps: Array, pool: Pool) -> tuple[float, Array]:
    """The cross-entropy of picking passage i for span i by cosine, and its gradient in `sums`.

    A passage's odds are divided by its handicap, so its cosines learn to make up for that.
    """
    size, inverse_lengths = len(sums) // 2, 1 / row_lengths(sums)[:, None].clip(1e-9)
    units = sums * inverse_lengths
    spans, passages = units[:size], units[size:]
    errors = matmul(spans / np.float32(TEMPERATURE), passages.T, pool)
    np.exp(errors, out=errors)
    errors /= handicaps
    errors /= errors.sum(axis=1, keepdims=True)
    loss = -float(np.log(errors.diagonal()).sum())
    errors[np.diag_indices(size)] -= 1
    gradient = np.empty_like(sums)
    matmul(errors, passages, pool, gradient[:size])
    matmul(errors.T, spans, pool, gradient[size:])
    units *= np.einsum("ij,ij->i", gradient, units)[:, None]
    gradient -= units
    gradient *= inverse_lengths / np.float32(TEMPERATURE)
    return loss, gradient


@dataclass(frozen=True, eq=False)
class Progress:
    """What training needs in order to go on. Each array has a value for each row of the table."""

    heads: Array  # of the families
    rates: Array
    squares: Array  # the sums of the squared gradients
    steps: int = 0

    @classmethod
    def of(cls, table: Array, heads: Array, rate: float = RATE) -> "Progress":
        return cls(heads, np.float32(rate) * row_lengths(table), np.zeros(len(table), np.float32))


class Ranker:
    """Trains `table` in place, by Adagrad on each row."""

    def __init__(
        self, table: Array, sample: Ragged, start: Progress, pace: float, seed: int, pool: Pool
    ) -> None:
        self.table, self.sample, self.start, self.pool = table, sample, start, pool
        self.usable = np.flatnonzero(sample.lengths >= SHORTEST_PASSAGE)
        self.random = np.random.default_rng([seed, 2, start.steps])
        self.rates, self.squares = start.rates * np.float32(pace), start.squares.copy()
        self.steps, self.loss = 0, 0.0
        self.epoch = min(max(1, len(self.usable) / BATCH), MOST_STEPS_AN_EPOCH)  # in steps
        # Sentences get worse for it, and so would a few long ones among them.
        if 2 * sample.lengths[sample.lengths > LONGEST_SENTENCE].sum() < max(1, len(sample.values)):
            self.epoch = 0

    def progress(self) -> Progress:
        return replace(self.start, squares=self.squares, steps=self.start.steps + self.steps)

    def step(self) -> None:
        chosen = self.random.choice(self.usable, min(BATCH, len(self.usable)), replace=False)
        texts = spans_and_passages(self.sample.take(chosen), self.random)
        rows = SparseRows.of_tokens(texts, len(self.table))
        sums = rows.times(self.table, self.pool)
        handicaps = texts.lengths[len(chosen) :].astype(np.float32) ** LENGTH_PRIOR
        loss, gradient = loss_and_gradient(sums, handicaps, self.pool)
        by_token = rows.transposed()

        def update(tokens: slice) -> None:
            offsets = by_token.part(tokens).offsets
            state = self.rates[tokens], self.squares[tokens], self.table[tokens]
            _fast.adagrad_rows(by_token.values, by_token.ids, offsets, gradient, *state)

        self.pool.run(update, slices(len(self.table), 2048))
        self.steps, self.loss = self.steps + 1, self.loss + loss
