"""What the kernels of terms.pxi and the counting of terms compute, in plain Python."""

from collections import Counter

import numpy as np

from sumparts.terms.word_kinds import FIRST_CONTENT, Kind


def spans(ids, first, last, kinds):
    """Every (start, stop) that could be a term."""
    kind_at = kinds[ids + 2]
    return [
        (start, stop)
        for start in range(first, last)
        for stop in range(start + 2, start + 7)
        if kind_at[start:stop].min() >= Kind.OF
        and kind_at[[start, stop - 1]].min() >= FIRST_CONTENT
    ]


def frequent_spans(ids, first, last, kinds, least):
    found = spans(ids, first, last, kinds)
    counts = Counter(tuple(ids[start:stop]) for start, stop in found)
    return {(start, stop) for start, stop in found if counts[tuple(ids[start:stop])] >= least}


def occurrences(tokens, terms):
    """Each (term's number, start, stop)."""
    return [
        (number, start, start + len(term))
        for number, term in enumerate(terms)
        for start in range(len(tokens))
        if list(tokens[start : start + len(term)]) == list(term)
    ]


def term_rows(sentences, terms, words, window):
    """Each term's count, and its dense row of contexts."""
    counts, rows = np.zeros(len(terms), int), np.zeros((len(terms), window.columns), int)
    first_columns = np.cumsum([0, *(window.contexts + 1)])
    for sentence in sentences:
        for number, start, stop in occurrences(sentence, terms):
            counts[number] += 1
            for side, tokens in enumerate([sentence[:start][::-1], sentence[stop:]]):
                known = [words.index(token) for token in tokens if token in words]
                for distance, word in enumerate(known[: window.size]):
                    for view in np.flatnonzero(word < window.contexts):
                        weight = window.weights[view, side, distance]
                        rows[number, first_columns[view] + word] += int(weight)
    return counts, rows
