"""The reconstruction loss, for each kind of decoder: a mean over the words, with weights W."""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, set_lengths, slices
from sumparts.learning.dense import add_rows, aligned, by_rows, padded, shares, sum_by_rows
from sumparts.learning.matrix import Matrix
from sumparts.learning.sampler import Sampler

_WORDS_PER_SAMPLE = 256  # they share their sampled contexts
SAMPLED_BYTES = 1 << 23  # of gradients in sampled contexts, that wait to be added up
_STARTING_LOGIT = 5.0  # about the log of how much a word can favour a context


class SquaredError:
    """Eq. 5, with the decoder that minimises it: G = XᵀWZ (ZᵀWZ)⁻¹.

    The loss is then Σ W‖x‖² − tr(GᵀG ZᵀWZ), so the reconstruction is never formed.
    """

    def __init__(self, matrix: Matrix, weights: Array) -> None:
        self.matrix, self.weights = matrix, weights

    def gradient(self, vectors: Array, scale: float, out: Array, decoder: Array) -> float:
        """Returns the loss; sets `decoder` to G, and `out` to scale × −2W(XG − Z GᵀG)."""
        matrix, weights = self.matrix, self.weights

        def vector_gram(rows: slice) -> Array:
            weighted = np.sqrt(weights[rows, None]) * vectors[rows]
            return weighted.T @ weighted

        def solve(rows: slice) -> Array:
            np.matmul(decoder[rows], inverse, out=decoder[rows])
            return decoder[rows].T @ decoder[rows]

        def finish(rows: slice) -> None:
            out[rows] -= vectors[rows] @ decoder_gram
            out[rows] *= np.float32(-2 * scale) * weights[rows, None]

        gram = sum_by_rows(matrix.pool, matrix.words, vector_gram)
        inverse = np.linalg.pinv(gram, 1e-5, hermitian=True).astype(np.float32)
        matrix.transposed_matmul(vectors, decoder, weights)
        decoder_gram = sum_by_rows(matrix.pool, matrix.columns, solve).astype(np.float32)
        matrix.matmul(decoder, out)
        by_rows(matrix.pool, matrix.words, finish)
        return max(0.0, float(weights[matrix.has_contexts].sum() - (decoder_gram * gram).sum()))


class CrossEntropy:
    """A word's row, scaled to sum to one, against the softmax q(c) exp(z·g(c)) / Σ.

    q is the mean of those rows. The sum over contexts is estimated from a sample drawn from q, so
    the only dense work is three small products for each block of words.
    """

    def __init__(self, matrix: Matrix, weights: Array, size: int) -> None:
        self.matrix, self.size = matrix, size
        sums = matrix.row_sums
        self.weights = weights * (sums > 0)
        self.entry_weights = weights / np.where(sums > 0, sums, np.inf)
        self.base = matrix.column_sums(self.entry_weights).astype(np.float64)
        rates = self.base[self.base > 0] / self.base.sum()
        self.base_loss = float(-(rates * np.log(rates)).sum() * self.weights.sum())
        self._rates = (self.base / (self.base.sum() or 1)).astype(np.float32)
        self._both_weights = np.stack([self.weights, self.entry_weights], 1).astype(np.float32)
        self.sampler = Sampler(self.base if len(rates) else self.base + 1)
        self._expected = aligned(0, padded(size))

    def observed_by_context(self, vectors: Array, out: Array) -> Array:
        """The part of the gradient in G that doesn't depend on G."""
        return self.matrix.transposed_matmul(vectors, out, -self._both_weights[:, 1])

    def starting_decoder(self, observed_by_context: Array, length: float, out: Array) -> None:
        """Each context points to the mean of the words that it occurs with."""
        bases = np.where(self.base > 0, self.base, np.inf).astype(np.float32)[:, None]

        def point(rows: slice) -> None:
            np.divide(observed_by_context[rows], -bases[rows], out=out[rows])
            sizes = np.linalg.norm(out[rows], axis=1) / length
            set_lengths(out[rows], _STARTING_LOGIT / length * sizes / np.hypot(sizes, 0.1))

        by_rows(self.matrix.pool, len(out), point)

    def draw(self, random: np.random.Generator, samples: int) -> Array:
        """A sample for each block of words. A block takes every so-manyth word, so that each has
        its share of the heavy ones."""
        blocks = -(-self.matrix.words // _WORDS_PER_SAMPLE)
        return self.sampler.draw(random, blocks, samples)

    def moments(self, vectors: Array) -> tuple[Array, Array]:
        """The words' weighted mean, and their weighted Gram matrix."""

        def both(rows: slice) -> Array:
            weighted = self._both_weights[rows, :1] * vectors[rows]
            return np.vstack([weighted.sum(axis=0), weighted.T @ vectors[rows]])

        sums = sum_by_rows(self.matrix.pool, len(vectors), both).astype(np.float32)
        return sums[0], sums[1:]

    def decoder_gradient(
        self,
        vectors: Array,
        moments: tuple[Array, Array],
        decoder: Array,
        sampled: Array,
        observed_by_context: Array,
        out: Array,
    ) -> None:
        """The gradient in G, from far fewer samples than `gradient` needs.

        Most contexts are sampled once or never, which is noisy. But the odds are near
        1 + z·(g − ḡ), whose gradient the `moments` give exactly. So only the rest is sampled.
        """
        pool, (mean, gram), rates = self.matrix.pool, moments, self._rates
        centre = sum_by_rows(pool, len(decoder), lambda rows: rates[rows] @ decoder[rows])
        centre = centre.astype(np.float32)
        offset = mean - centre @ gram

        def linear_part(rows: slice) -> None:
            own = np.matmul(decoder[rows], gram, out=out[rows])
            own += offset
            own *= rates[rows, None]
            own += observed_by_context[rows]

        by_rows(pool, len(out), linear_part)
        self.gradient(vectors, decoder, sampled, decoder_out=out, centre=centre)

    def gradient(
        self,
        vectors: Array,
        decoder: Array,
        sampled: Array,
        scale: float = 0,
        observed: Array | None = None,
        out: Array | None = None,
        decoder_out: Array | None = None,
        centre: Array | None = None,
    ) -> float:
        """Given X @ G as `observed`, it returns the loss as `sampled` estimates it, and `out` gets
        scale × its gradient in the vectors. Given `observed_by_context` as `decoder_out`, it makes
        that the gradient in G. A `centre` is for `decoder_gradient`."""
        pool, weights = self.matrix.pool, self._both_weights
        (blocks, samples), width = sampled.shape, vectors.shape[1]
        at_once = min(blocks, max(pool.workers, SAMPLED_BYTES // (4 * samples * width)))
        if decoder_out is None:
            at_once = blocks
        elif len(self._expected) < at_once * samples:
            self._expected = aligned(at_once * samples, width)
        expected = self._expected[: len(self._expected) // samples * samples]
        expected = expected.reshape(-1, samples, width)
        losses = np.empty(blocks)

        def block_gradients(task: tuple[int, slice]) -> None:
            first, own = task
            _fast.softmax_blocks(
                *(vectors, self.size, decoder, sampled, weights, scale, first + own.start),
                *(
                    observed,
                    out,
                    None if decoder_out is None else expected[own],
                    losses[first:][own],
                    centre,
                ),
            )

        for wave in slices(blocks, at_once):
            tasks = shares(pool, wave.stop - wave.start, 1)
            pool.run(block_gradients, [(wave.start, own) for own in tasks])
            if decoder_out is not None:
                add_rows(pool, self._expected, sampled[wave].ravel(), decoder_out)
        return self.base_loss + float(losses.sum())
