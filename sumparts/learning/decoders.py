"""The reconstruction loss, for each kind of decoder: a mean over the words, with weights W."""

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, set_lengths, slices
from sumparts.learning.matrix import Matrix, by_rows, sum_by_rows
from sumparts.learning.ranking import RowGradients, Sampler

_WORDS_PER_SAMPLE = 256  # they share their sampled contexts
_SAMPLES_PER_TASK = 4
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
        sums = matrix.row_sums()
        self.weights = weights * (sums > 0)
        self.entry_weights = weights / np.where(sums > 0, sums, np.inf)
        self.base = matrix.column_sums(self.entry_weights).astype(np.float64)
        shares = self.base[self.base > 0] / self.base.sum()
        self.base_loss = float(-(shares * np.log(shares)).sum() * self.weights.sum())
        self.sampler = Sampler(self.base if len(shares) else self.base + 1)
        # Blocks take every so-manyth word, so that each has its share of the heavy ones.
        self.blocks = -(-matrix.words // _WORDS_PER_SAMPLE)

    def starting_decoder(self, vectors: Array, length: float, out: Array) -> None:
        """Each context points to the mean of the words that it occurs with."""
        self.matrix.transposed_matmul(vectors, out, self.entry_weights)
        out /= np.where(self.base > 0, self.base, np.inf).astype(np.float32)[:, None]
        sizes = np.linalg.norm(out, axis=1) / length
        set_lengths(out, _STARTING_LOGIT / length * sizes / np.hypot(sizes, 0.1))

    def draw(self, random: np.random.Generator, samples: int) -> Array:
        return self.sampler.draw(random, self.blocks, samples)

    def gradient(
        self,
        vectors: Array,
        decoder: Array,
        sampled: Array,
        scale: float,
        out: Array,
        decoder_out: Array,
    ) -> float:
        """Returns the loss; `out` gets scale × its gradient in Z, and `decoder_out` that in G."""
        matrix, size = self.matrix, self.size

        def block_gradient(block: int) -> RowGradients:
            rows = slice(block, None, self.blocks)
            words, contexts = vectors[rows, :size].copy(), decoder[sampled[block], :size]
            probabilities = words @ contexts.T
            highest = probabilities.max(axis=1, keepdims=True)
            np.exp(np.subtract(probabilities, highest, out=probabilities), out=probabilities)
            totals, weights = probabilities.sum(axis=1, keepdims=True), self.weights[rows, None]
            observed = out[rows, :size] * self.entry_weights[rows, None]
            loss = np.vdot(weights, np.log(totals / len(contexts)) + highest) - np.vdot(
                observed, words
            )
            probabilities *= weights / totals
            out[rows, :size] = (probabilities @ contexts - observed) * np.float32(scale)
            expected = np.zeros((len(contexts), vectors.shape[1]), np.float32)
            np.matmul(probabilities.T, words, out=expected[:, :size])
            return RowGradients(float(loss), expected, sampled[block])

        def task(blocks: slice) -> list[RowGradients]:
            return list(map(block_gradient, range(self.blocks)[blocks]))

        matrix.matmul(decoder, out)
        matrix.transposed_matmul(vectors, decoder_out, -self.entry_weights)
        loss = self.base_loss
        for parts in matrix.pool.map(
            task, slices(self.blocks, _SAMPLES_PER_TASK), 4 * matrix.pool.workers
        ):
            for part in parts:
                _fast.add_rows(part.rows, part.words, 0, decoder_out)
                loss += part.loss
        return loss
