"""What the kernels of documents.pxi compute, in plain Python and NumPy."""

import re
from collections import Counter
from itertools import pairwise

import numpy as np


def weigh_terms(ids, offsets):
    rows = [Counter(i for i in ids[a:b].tolist() if i >= 0) for a, b in pairwise(offsets)]
    values = [1 + np.log(count) for row in rows for count in row.values()]
    return values, [i for row in rows for i in row], np.cumsum([0, *map(len, rows)])


def weighted_sums(values, ids, offsets, table, extra):
    both = np.concatenate([table, extra]).astype(float)
    return np.array([values[a:b] @ both[ids[a:b]] for a, b in pairwise(offsets)])


def adagrad_rows(values, ids, offsets, gradients, rates, squares, table):
    gradient = weighted_sums(values, ids, offsets, gradients, gradients[:0])
    squares = squares + (gradient**2).sum(axis=1)
    steps = rates / np.sqrt(np.where(squares > 0, squares, np.inf))
    return squares, table - steps[:, None] * gradient


def _scramble(word):
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15 % 2**64
    word = (word ^ word >> 29) * 0xD6E8FEB86659FD93 % 2**64
    return word ^ word >> 32


def signed_hashes(values, hashes, offsets, columns, width):
    out = np.zeros((len(offsets) - 1, width))
    for row, (start, stop) in enumerate(pairwise(offsets)):
        for value, hashed in zip(values[start:stop], hashes[start:stop].tolist(), strict=True):
            for shift in (0, 16, 32, 48):
                sign, place = divmod(_scramble(hashed + 1) >> shift & 0xFFFF, 0x8000)
                out[row, place * columns // 0x8000] += value * (sign - 0.5)
    return out


def compound_parts(word, joins):
    parts = re.findall(b"[^%s]+" % re.escape(joins), word)
    if len(parts) < 2 or word[0] == 0xFF:
        return [word]
    return [*parts, word] if re.search(b"[0-9]", word) else parts


def bracket_term(term, most):
    return b"<>" if term[:1] == b"\xff" else b"<%s>" % term[:most].lower()


def weigh_ngrams(hashes, offsets, by_place, last_hashes, last_values):
    places = np.arange(len(hashes)) - np.repeat(offsets[:-1], np.diff(offsets))
    values = np.insert(by_place[places], offsets[1:], last_values)
    return values, np.insert(hashes, offsets[1:], last_hashes), offsets + np.arange(len(offsets))


def match_ngrams(values, places, offsets, weights, unseen_weight, terms, shares):
    """What is left of `values`, and a dense row of amounts by term for each of their rows."""
    values = values * np.where(places >= 0, weights[places], unseen_weight)
    rows = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    values /= np.sqrt(np.bincount(rows, values**2))[rows]
    amounts = np.zeros((len(offsets) - 1, terms.max() + 1))
    np.add.at(amounts, (rows, terms[places]), values * shares[places] * (places >= 0))
    return values * np.sqrt(1 - amounts.sum(axis=1).clip(max=1) ** 2)[rows], amounts
