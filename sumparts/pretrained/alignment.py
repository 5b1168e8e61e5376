"""Carrying what a corpus taught into the space of given vectors.

The encoder is rotated onto the given vectors, and regressions on the words' contexts take up part
of what the rotation can't. It stays linear, so inference and `explain` work as before.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from sumparts.arrays import Array, set_lengths
from sumparts.learning.dense import aligned, padded, rounded
from sumparts.learning.encoder import Encoder, typical_length
from sumparts.learning.matrix import Matrix

_RIDGE = 3.0
_RIDGE_STEPS = 4
_WORDS_PER_FEATURE = 2  # with fewer, a regression would only learn them by heart
_KINSHIP_LOST = 2.5  # at a mean move of 0.4, the corpus is of another kind altogether
_DAMPING = 0.4  # 0.5 would be whitening
_TRUST = 7.0  # a word moves half way once the corpus has it this many times more often
_LEAST_EVIDENCE = 3.0  # occurrences that count as the given vector's own, however rare it was
_EVIDENCE_WITHOUT_FREQUENCIES = 60.0
_GROWTH = 1.8  # times the mean move, the share by which the corpus's vectors are lengthened
_YIELDING = 0.7  # of a given vector, at most, goes to make room for the corpus's
_WORDS_TO_JUDGE_ORDER = 50
_LEAST_ORDER = 0.2


@dataclass(frozen=True, eq=False)
class Pretrained:
    """What a model keeps of its given vectors. Those that the vocabulary lacks are only in `wv`."""

    ids: Array  # the vocabulary's words that have a given vector
    vectors: Array  # theirs, as given
    moves: Array  # how far each of them goes toward the corpus's vector, from 0 to 1


def expected_counts(frequencies: Array, counts: Array, tokens: int) -> Array:
    """What `counts` would be in text of the given vectors' kind, or zero where that is unknown."""
    known = frequencies > 0
    if known.sum() >= _WORDS_TO_JUDGE_ORDER and np.ptp(counts[known]):
        # Vectors in alphabetical order, for instance, say nothing of frequencies.
        ranks = stats.rankdata([counts[known], frequencies[known]], axis=1)
        known &= bool(np.ptp(ranks[1])) and np.corrcoef(ranks)[0, 1] >= _LEAST_ORDER
    return known * frequencies * float(tokens)


def moves_for(counts: Array, expected: Array | float = 0.0) -> Array:
    """A word that the corpus has far more often than `expected` is one of its own, and moves far.

    Where nothing is expected, only the count matters.
    """
    doubt = np.where(expected, _TRUST * expected + _LEAST_EVIDENCE, _EVIDENCE_WITHOUT_FREQUENCIES)
    return (1 / (1 + (doubt / counts) ** 2)).astype(np.float32)


def growth_for(counts: Array, expected: Array) -> float:
    """As in word2vec, a subject's own words grow longer, and so stand out in a text's mean."""
    weights = np.sqrt(counts)
    novelty = (weights * (expected > 0)) @ moves_for(counts, expected) / (weights.sum() or 1)
    return float(1 + _GROWTH * novelty)


def align(
    vectors: Array,
    encoder: Encoder,
    matrix: Matrix,
    counts: Array,
    given: Pretrained,
    length: float,
) -> tuple[Array, Encoder]:
    """The vectors and the encoder in the given space, and about `length` long."""
    ids, size = given.ids, vectors.shape[1]
    targets = set_lengths(given.vectors.copy(), 1)
    weights = np.log(counts[ids] + 0.1).astype(np.float32)
    weights /= weights.mean() if len(ids) else 1
    rotation = best_rotation(set_lengths(vectors[ids], weights), targets)
    encoding = aligned(matrix.columns, padded(size))
    encoding[:, :size], encoding[:, size:] = encoder.matrix @ rotation, 0
    encoded = matrix.matmul(encoding, aligned(matrix.words, padded(size)))

    # Only words that stay near their given vectors say where such contexts belong.
    row_weights = np.zeros(matrix.words, np.float32)
    row_weights[ids] = weights * (1 - given.moves) ** 2
    misses, goals = (
        np.zeros_like(encoded),
        targets * typical_length(np.linalg.norm(encoded, axis=1)),
    )
    misses[ids, :size] = goals - encoded[ids, :size]
    encoding += ridge(matrix, misses, row_weights, _RIDGE, _RIDGE_STEPS)
    if len(ids) >= _WORDS_PER_FEATURE * 2 * size:
        # In text of their own kind, the given vectors of a word's contexts predict its vector well.
        by_context, columns = np.zeros_like(encoding), encoder.weighting.columns[ids]
        by_context[columns[columns >= 0], :size] = (targets - targets.mean(axis=0))[columns >= 0]
        features = np.hstack([encoded[ids, :size], matrix.matmul(by_context, misses)[ids, :size]])
        mixing = _regression(features, goals, row_weights[ids])
        predicted = encoder.matrix @ (rotation @ mixing[:size])
        predicted += by_context[:, :size] @ mixing[size:]
        kinship = max(0.0, 1 - _KINSHIP_LOST * float(given.moves.mean()))
        encoding[:, :size] += kinship * predicted
        encoding[:, :size] = encoding[:, :size] @ (_damping(targets) / (1 + kinship))
    directions = matrix.matmul(encoding, encoded)[:, :size].copy()

    lengths = np.linalg.norm(vectors, axis=1)
    lengths = np.append(lengths, np.float32(0))
    lengths[lengths == 0] = typical_length(lengths)  # for when they are inferred
    lengths *= length / lengths[-1]
    encoder = replace(encoder, matrix=rounded(encoding)[:, :size].copy(), lengths=lengths)
    return set_lengths(directions, lengths[:-1]), encoder


def alignment_bytes(words: int, columns: int, size: int) -> int:
    """What `align` works in, at its peak."""
    return 4 * padded(size) * (8 * words + 6 * columns)


def blend(vectors: Array, given: Pretrained) -> None:
    """Mix each given vector into the corpus's own, in place."""
    moves = (given.moves * np.asarray(vectors.any(axis=1))[given.ids])[:, None]
    vectors[given.ids] = (1 - _YIELDING * moves) * given.vectors + moves * vectors[given.ids]


def best_rotation(source: Array, target: Array) -> Array:
    """Orthogonal Procrustes. Directions that the rows leave free are turned as little as may be."""
    products = (source.T @ target).astype(np.float64)
    slight = 1e-6 * (np.abs(products).max() or 1)
    left, _, right = np.linalg.svd(products + slight * np.eye(len(products)))
    return (left @ right).astype(np.float32)


def ridge(matrix: Matrix, targets: Array, weights: Array, strength: float, steps: int) -> Array:
    """Conjugate gradients toward the B that solves (XᵀWX + strength × I) B = XᵀW targets."""
    residual = matrix.transposed_matmul(targets, aligned(matrix.columns, targets.shape[1]), weights)
    solution, direction = np.zeros_like(residual), residual.copy()
    by_word, pushed = aligned(*targets.shape), aligned(*residual.shape)
    square = _dot(residual, residual)
    for _ in range(steps):
        if not square:
            break
        matrix.transposed_matmul(matrix.matmul(direction, by_word), pushed, weights)
        pushed += strength * direction
        step = square / _dot(direction, pushed)
        solution += step * direction
        residual -= step * pushed
        square, before = _dot(residual, residual), square
        direction *= square / before
        direction += residual
    return solution


def _regression(features: Array, targets: Array, weights: Array) -> Array:
    weighted = features.T * weights
    products = (weighted @ features).astype(np.float64)
    products += np.diag(0.01 * products.diagonal() + 1e-12)
    return np.linalg.solve(products, weighted @ targets).astype(np.float32)


def _damping(targets: Array) -> Array:
    """A regression leans toward what all vectors share, where a word would be near every other.
    This map weakens those directions again."""
    variances, axes = np.linalg.eigh((targets.T @ targets).astype(np.float64))
    excess = (variances / max(np.median(variances), 0.1 * variances.mean())).clip(1)
    return (axes * excess**-_DAMPING @ axes.T).astype(np.float32)


def _dot(first: Array, second: Array) -> float:
    return float(np.einsum("ij,ij->i", first, second).sum(dtype=np.float64))
