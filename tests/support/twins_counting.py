"""What the kernels that index, count and add up compute, in plain NumPy and Python."""

import numpy as np
from support.twins import BREAK, MASK, scramble


def renumber(ids, word_ids, new_ids, drop_unknown):
    new = new_ids[np.append(word_ids, BREAK)[ids]]
    return new[new >= BREAK] if drop_unknown else new


def drop_unknown(ids, lead, places):
    """The ids that are kept, and each place among them."""
    before = np.append(0, np.cumsum(ids >= BREAK))
    return ids[lead:][ids[lead:] >= BREAK], before[places] - before[lead]


def index(ids, words):
    """sort_places and gather_positions: each word's positions, and where they start."""
    places = [np.flatnonzero(ids == word) for word in words]
    return np.concatenate(places), np.cumsum([0, *map(len, places)])


def choose_occurrences(ids, word_ids, new_ids, chances, position):
    """The ids that are kept, and the places among them of the chosen ones."""
    new = renumber(ids, word_ids, new_ids, False)
    positions = np.uint64(position) + np.cumsum(new != BREAK, dtype=np.uint64) - (new != BREAK)
    mixed = positions * np.uint64(0x9E3779B97F4A7C15)
    hashes = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93) >> np.uint64(33)
    chosen = (new >= 0) & (hashes < chances[new.clip(0)])
    return new[new >= BREAK], np.flatnonzero(chosen[new >= BREAK])


def hash_run(run):
    factors = [0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0xD6E8FEB86659FD93, 0x2545F4914F6CDD1D]
    state = len(run) << 56
    for piece in np.pad(np.int32(run), (0, -len(run) % 8)).view(np.uint64).reshape(-1, 4).tolist():
        state = scramble(state + sum(map(int.__mul__, piece, factors)) & MASK)
    return state


def bucket_runs(runs, bits):
    """The order of the runs, and where each bucket begins in it."""
    buckets = np.array([hash_run(run) >> 64 - bits for run in runs], np.int64)
    order = np.argsort(buckets, kind="stable")
    return order, np.searchsorted(buckets[order], np.arange(2**bits + 1))


def add_up_runs(runs, amounts, least):
    totals = {}
    for run, amount in zip(runs, amounts, strict=True):
        totals[run] = totals.get(run, 0) + amount
    return [(run, total.tolist()) for run, total in totals.items() if total[0] >= least]


def shared_table(batches):
    """Each string's total count and lowest rank, from (strings, counts, first rank)."""
    found = {}
    for strings, counts, first_rank in batches:
        for rank, (string, count) in enumerate(zip(strings, counts, strict=True), first_rank):
            total, lowest = found.get(string, (0, rank))
            found[string] = total + count, min(lowest, rank)
    return found


def respell(strings, respellings, technical):
    """Each string with its replacements, or None if it has a character that lacks one."""

    def respelled(string):
        if string.isascii():
            return string
        if technical and {"+", "%"} & set(string):
            return None
        new = [c if c.isascii() else respellings.get(c) for c in string]
        return None if None in new else "".join(new)

    return list(map(respelled, strings))


def join_slices(arrays, starts, stops):
    """ArrayList.join"""
    parts = zip(arrays, starts, stops, strict=True)
    return [item for array, start, stop in parts for item in array[start:stop].tolist()]


def copy_stretches(ids, starts, length):
    positions = np.cumsum(ids != -1) - 1  # a BREAK belongs to the token before it
    pieces, tokens = [ids[:0]], 0
    for start in starts:
        is_inside = (positions >= start) & (positions < start + length)
        pieces += [np.full(int(start >= 0), -1), ids[is_inside]]
        tokens += np.count_nonzero(ids[is_inside] != -1)
    return np.concatenate(pieces), tokens
