"""Telling the vectors that a model wrote from those that the user has put in their place."""

import numpy as np

from sumparts.arrays import Array, set_lengths, slices

_ROWS_AT_ONCE = 4_096
_TOLERANCE = 1e-4


def fingerprints_of(vectors: Array) -> Array:
    """Two numbers for each row's direction, by which a later change to it can be noticed."""
    angles = np.arange(1, vectors.shape[1] + 1) ** 2.0
    probes = np.array([np.cos(angles), np.sin(angles)], np.float32)
    fingerprints = np.empty((len(vectors), 2), np.float32)
    for rows in slices(len(vectors), _ROWS_AT_ONCE):
        directions = set_lengths(np.array(vectors[rows], np.float32, order="C"), 1)
        fingerprints[rows] = np.einsum("ij,kj->ik", directions, probes)
    return fingerprints


def are_unchanged(vectors: Array, fingerprints: Array) -> Array:
    """For each row, whether it still has the fingerprint that was noted for it."""
    return (np.abs(fingerprints_of(vectors) - fingerprints) < _TOLERANCE).all(axis=1)
