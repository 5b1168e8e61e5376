"""What each kernel computes, in plain NumPy and Python."""

import re
from itertools import pairwise

import numpy as np

BREAK, UNKNOWN, TILE = -1, -2, 2048
MASK = 2**64 - 1


def number(strings):
    """Table.add: ids in order of arrival."""
    ids = {}
    return [BREAK if s is None else ids.setdefault(s, len(ids)) for s in strings], list(ids)


def split(text):
    """Table.split"""
    found = re.findall(rb"[\r\n]|[^\t-\r\x1c- ]+", text)
    return number([None if token in b"\r\n" else token for token in found])


def scramble(word):
    word = (word ^ word >> 32) * 0x9E3779B97F4A7C15 & MASK
    word = (word ^ word >> 29) * 0xD6E8FEB86659FD93 & MASK
    return word ^ word >> 32


def hash_string(string):
    if len(string) < 8:
        return scramble(int.from_bytes(string, "little") | (len(string) + 1) << 56)
    state = len(string)
    for start in range(0, len(string) - 8, 8):
        state = scramble(state ^ int.from_bytes(string[start : start + 8], "little"))
    return scramble(scramble(scramble(state) ^ int.from_bytes(string[-8:], "little")) | 0xFF << 56)


def hash_sentences(ids, word_hashes, state):
    hashes = []
    for word in ids:
        if word != BREAK:
            state = (state * 0x2545F4914F6CDD1D + int(word_hashes[word])) & MASK | 1 << 63
        elif state:
            hashes, state = [*hashes, scramble(state)], 0
    return hashes, state


def expand(ids, parts, starts, stops):
    return [x for i in ids for x in ([BREAK] if i == BREAK else parts[starts[i] : stops[i]])]


def rewrite(tags, rules):
    padded = np.pad(tags, 1)
    return rules[padded[:-2], tags, padded[2:]]


def find_runs(ids, joined, first, last, shortest, longest):
    bounds = [i for i in range(len(ids)) if i == 0 or not joined[i]] + [len(ids)]
    return [
        (start, stop)
        for start, stop in pairwise(bounds)
        if first <= start < last
        and shortest <= stop - start <= longest
        and min(ids[start:stop]) >= 0
    ]


def count(sentences, words, weights, contexts):
    """count_rows, by brute force, as a dense matrix with each view's spare column."""
    views = [np.zeros((words, size + 1), np.uint64) for size in contexts]
    for sentence in sentences:
        for i, word in enumerate(sentence):
            for j, context in enumerate(sentence):
                for view, own, size in zip(views, weights, contexts, strict=True):
                    if 0 < abs(i - j) <= own.shape[1] and context < size:
                        view[word, context] += own[int(j > i), abs(i - j) - 1]
    return np.hstack(views)


def pack(counts):
    """Dense rows as gaps and counts in 15-bit groups."""
    groups, offsets = [], [0]
    for row in counts:
        columns = np.flatnonzero(row)
        for gap, value in zip(np.diff(columns, prepend=-1) - 1, row[columns], strict=True):
            for rest in (int(gap), int(value)):
                while rest >= 0x8000:
                    groups.append(rest & 0x7FFF | 0x8000)
                    rest >>= 15
                groups.append(rest)
        offsets.append(len(groups))
    return np.array(groups, np.uint16), np.array(offsets, np.int64)


def move_columns(counts, new_columns):
    moved = np.zeros((len(counts), new_columns[-1] + 1), np.uint64)
    moved[:, new_columns] = counts
    return moved


def merge_rows(counts, new_columns, added):
    total = added.copy()
    total[: len(counts)] += move_columns(counts, new_columns)
    return total * (total.view(np.int64) > 0)


def unused_shares(counts, used):
    counts = counts[:, : len(used)]
    return (counts * (used == 0)).sum(axis=1) / counts.sum(axis=1).clip(1)


def scale_rows(vectors, lengths):
    norms = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors * np.reshape(lengths, (-1, 1)) / np.where(norms > 0, norms, 1)


def weigh_rows(counts, scales, weights, shift, least):
    ratios = counts / counts.sum(axis=1, keepdims=True).clip(1) * scales
    return scale_rows((np.sqrt(shift + ratios) - np.sqrt(shift)) * weights * (ratios >= least), 1)


def to_levels(values):
    """The nearest of three levels to each halving from 1, or zero below the 31st."""
    levels = (np.array([6, 5, 4]) / 6 * 0.5 ** np.arange(11)[:, None]).ravel()[:32]
    nearest = np.abs(values[..., None] - levels).argmin(axis=-1)
    return levels[nearest] * (nearest < 31)


def to_bfloat16(dense):
    """Of each 32 columns, the last 16 in bfloat16, as the low bits of the nearest floats to the
    first 16."""
    lines = np.pad(dense, ((0, 0), (0, -dense.shape[1] % 32))).reshape(len(dense), -1, 2, 16)
    high, low = (lines[:, :, half].reshape(len(dense), -1) for half in (0, 1))
    high, low = (half.view(np.uint32).astype(np.int64) for half in (high, low + np.float32(0)))
    tail = (low + 0x8000) >> 16
    size = ((high & 0x7FFFFFFF) + 0x8000 - tail).clip(0) >> 16 << 16
    return (high & 0x80000000 | size | tail).astype(np.uint32)


def unscale_gradient(gradient, raw, lengths):
    norms = np.linalg.norm(raw, axis=1, keepdims=True)
    along = (gradient * raw).sum(axis=1, keepdims=True) * raw / norms**2
    return lengths[:, None] / norms * (gradient - along)


def mean_rows(vectors, phrases, weights=None):
    weighted = vectors if weights is None else vectors * weights[:, None]
    return np.array([weighted[list(p)].sum(axis=0) / max(1, len(p)) for p in phrases])


def hinge(vectors, phrases, negatives):
    """The loss of eq. 8, and its gradient."""
    loss, gradient = 0.0, np.zeros(vectors.shape)
    for phrase, mean in zip(phrases, mean_rows(vectors, phrases), strict=True):
        others = np.array([word for word in negatives if word not in phrase], np.int64)
        excess = 1 - (vectors[phrase] @ mean)[:, None] + vectors[others] @ mean
        loss += excess.clip(0).sum()
        pulls, pushes = (excess > 0).sum(axis=1), (excess > 0).sum(axis=0)
        through_mean = (pushes @ vectors[others] - pulls @ vectors[phrase]) / len(phrase)
        np.add.at(gradient, others, np.outer(pushes, mean))
        np.add.at(gradient, phrase, through_mean - np.outer(pulls, mean))
    return loss, gradient


def softmax_block(words, contexts, weights, entry_weights, observed):
    """The loss, its gradient in the words, and that of its first term in the contexts."""
    odds = np.exp(words.astype(np.float64) @ contexts.T)
    observed = entry_weights[:, None] * observed
    loss = weights @ np.log(odds.mean(axis=1)) - (observed * words).sum()
    probabilities = weights[:, None] * odds / odds.sum(axis=1, keepdims=True)
    return loss, probabilities @ contexts - observed, probabilities.T @ words


def linear_part(words, contexts, weights, centre):
    """What a `centre` takes from `softmax_block`'s gradient in the contexts."""
    return (weights[:, None] * (1 + words @ (contexts - centre).T)).T @ words / len(contexts)


def best(scores, k):
    """keep_best"""
    return np.argsort(-scores, axis=1, kind="stable")[:, :k]


def optimiser_step(state, settings, number, gradient, scarcity):
    """Step's three moves. The lengths' gradient is the start of the first column."""
    size, length, taken = settings["vector_size"], settings["length"], number + 1
    steps = np.ceil(settings["epochs"] * settings["steps_per_epoch"])
    schedule = min(1, (1 - number / steps) / (1 - settings["level_share"]))
    shorter = min(1, 5 / settings["epochs"])

    def adam(momentum, squares, gradient, square, kept):
        momentum[:], squares[:] = kept * momentum + gradient, 0.9 * squares + square
        return momentum * (1 - kept) / (1 - kept**taken), np.sqrt(squares * 0.1 / (1 - 0.9**taken))

    basis, least = state.basis, state.singular_values[-1]
    shrinking = settings["leading_rate"] * (least / state.singular_values) ** 2
    shrunk = gradient + (basis * (shrinking - 1)) @ basis.T @ gradient
    moments = state.encoder_momentum, state.encoder_squares
    mean, scale = adam(*moments, shrunk, (shrunk**2).sum(), settings["momentum"])
    left, values, right = np.linalg.svd(mean[:, :size], full_matrices=False)
    even = (left * values / np.sqrt(values**2 + 1e-3 * (values**2).mean())) @ right
    even *= np.linalg.norm(mean) / np.linalg.norm(even)
    rate = settings["learning_rate"] * length / least * schedule * shorter
    state.encoder[:, :size] -= rate * even / scale

    decay = settings["decoder_decay"] * scarcity * length**2 / len(gradient)
    decayed = gradient + decay * state.decoder
    moments = state.decoder_momentum, state.decoder_squares
    mean, scale = adam(*moments, decayed, (decayed**2).sum(axis=1), settings["decoder_momentum"])
    rate = settings["decoder_rate"] / length * schedule * shorter**0.5
    state.decoder -= rate * mean / scale[:, None]

    along = gradient[: len(state.log_lengths), 0]
    mean, scale = adam(state.length_momentum, state.length_squares, along, along**2, 0.7)
    floor = 1e-3 * np.sqrt(0.1 / (1 - 0.9**taken))
    state.log_lengths -= settings["length_rate"] * schedule * shorter**0.5 * mean / (scale + floor)


def large_counts(counts, scales, least, share):
    values = counts.astype(np.float32) * scales
    return values * (values > np.maximum(least, share * values.max(axis=1, keepdims=True)))
