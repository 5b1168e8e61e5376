"""The pairs of documents that are nearly the same, found a block of pairs at a time."""

import numpy as np

from sumparts.arrays import Array, set_lengths, slices
from sumparts.documents.rows import allocate, blocks, release
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import Need

MOST_COMPARED_IN_FULL = 20_000
_SKETCH_SIZE = 64
_LEAST_SKETCHED_COSINE = 0.8  # below it, too many unrelated pairs would pass the sketches
_MARGIN = 3.5  # standard errors, beyond which lies one pair in 4,000 of those at the threshold
_BLOCK = 1024
_ROUNDING = 1e-6  # of a cosine
_BYTES_PER_PAIR = 200  # as Python objects


def _sketches(vectors: Array, resources: Resources) -> Array:
    """The rows in a few random directions, which keep their cosines roughly."""
    noise = np.random.default_rng(0).standard_normal((vectors.shape[1], _SKETCH_SIZE))
    directions = np.linalg.qr(noise)[0].astype(np.float32)
    sketches = allocate(len(vectors), _SKETCH_SIZE, resources.budget)
    for rows in blocks(vectors):
        sketches[rows] = set_lengths(np.array(vectors[rows] @ directions, np.float32), 1)
    return sketches


def near_pairs(vectors: Array, threshold: float, resources: Resources) -> tuple[Array, Array]:
    """Pairs of rows, the earlier first, and their cosines. The nearest pair is the first."""
    parts, sketches, size = slices(len(vectors), _BLOCK), None, vectors.shape[1]
    # By Fisher's transformation, the error of a sketch's cosine is the same at any cosine.
    least = np.tanh(np.arctanh(min(threshold, 0.999)) - _MARGIN / np.sqrt(_SKETCH_SIZE - 3))

    def compare(two: tuple[slice, slice]) -> tuple[Array, Array]:
        rows, columns = (np.arange(part.start, part.stop) for part in two)
        if sketches is not None:
            rough = sketches[two[0]] @ sketches[two[1]].T
            if two[0] == two[1]:
                rough = np.triu(rough, 1)
            passes = rough.max(axis=1) >= least
            rows, columns = rows[passes], columns[(rough[passes] >= least).any(axis=0)]
        first, second = (set_lengths(np.array(vectors[r], np.float32), 1) for r in (rows, columns))
        cosines = first @ second.T
        found = np.nonzero(cosines >= max(threshold - _ROUNDING, threshold / 2))
        pairs = np.c_[rows[found[0]], columns[found[1]]]
        is_ordered = pairs[:, 0] < pairs[:, 1]
        return pairs[is_ordered], cosines[found][is_ordered].clip(max=1)

    found, count, room = [(np.zeros((0, 2), np.int64), np.zeros(0, np.float32))], 0, 1 << 16
    need = Need(0, 8 * _BLOCK * (size + 6 * _BLOCK), "to compare the documents")
    with serial_blas(), resources.pool(need) as pool:
        is_large = len(vectors) > MOST_COMPARED_IN_FULL and size > 2 * _SKETCH_SIZE
        if is_large and threshold >= _LEAST_SKETCHED_COSINE:
            sketches = _sketches(vectors, resources)
        tasks = ((part, other) for place, part in enumerate(parts) for other in parts[place:])
        for pairs, cosines in pool.map(compare, tasks):
            release(vectors)
            if len(pairs):
                found.append((pairs, cosines))
            if (count := count + len(pairs)) > room:
                room, purpose = 2 * count, f"for more than {count:,} pairs (see threshold)"
                resources.budget.grant(Need(room * _BYTES_PER_PAIR, purpose=purpose))
    pairs, cosines = map(np.concatenate, zip(*found, strict=True))
    order = np.lexsort((pairs[:, 1], pairs[:, 0], -cosines))
    return pairs[order], cosines[order]
