# Character n-grams, a ridge regression on them, and near spellings. tests/support/twins_spelling.py has
# the same in NumPy.


cdef inline bint continues_character(uint8_t byte) noexcept nogil:
    return byte & 0xC0 == 0x80


def hash_ngrams(const uint8_t[::1] data, const int64_t[::1] offsets, int64_t min_n, int64_t max_n,
                uint32_t buckets):
    """(buckets, offsets) of the n-grams of UTF-8 words that have their < and > already.

    The hash is fastText's: 32-bit FNV-1a, with each byte taken as signed.
    """
    cdef int64_t words = offsets.shape[0] - 1, word, start, stop, at, n, written = 0
    cdef int32_t[::1] found = np.empty(data.shape[0] * max(0, max_n - min_n + 1), np.int32)
    cdef int64_t[::1] ends = np.zeros(words + 1, np.int64)
    cdef uint32_t state
    with nogil:
        for word in range(words):
            stop = offsets[word + 1]
            for start in range(offsets[word], stop):
                if continues_character(data[start]):
                    continue
                state, at, n = 2166136261U, start, 0
                while at < stop and n < max_n:
                    state = (state ^ <uint32_t><signed char>data[at]) * 16777619U
                    at += 1
                    if at < stop and continues_character(data[at]):
                        continue
                    n += 1
                    if n >= min_n and not (n == 1 and (start == offsets[word] or at == stop)):
                        found[written] = state % buckets
                        written += 1
            ends[word + 1] = written
    return found.base[:written], ends.base


def ridge_sweep(const int32_t[::1] words, const int64_t[::1] offsets, const float[::1] scales,
                const float[::1] weights, float ridge, float[:, ::1] residuals, float[:, ::1] table):
    """Refit each row of `table` in turn, and keep `residuals` up to date. Both have 16 columns."""
    with nogil:
        kernels.fit_ngrams(<int32_t *>DATA(words), &offsets[0], table.shape[0], <float *>DATA(scales),
                           <float *>DATA(weights), ridge, <float *>DATA(residuals), <float *>DATA(table))


cdef int edits_between(const uint32_t *a, int m, const uint32_t *b, int n, int most) noexcept nogil:
    """Insertions, deletions, substitutions and swaps of neighbours; `most` + 1 if it takes more."""
    cdef int best
    while m and n and a[0] == b[0]:
        a, b, m, n = a + 1, b + 1, m - 1, n - 1
    if m == 0 or n == 0:
        return min(m + n, most + 1)
    if most == 0 or m - n > most or n - m > most:
        return most + 1
    best = min(edits_between(a + 1, m - 1, b + 1, n - 1, most - 1),
               edits_between(a + 1, m - 1, b, n, most - 1),
               edits_between(a, m, b + 1, n - 1, most - 1))
    if m > 1 and n > 1 and a[0] == b[1] and a[1] == b[0]:
        best = min(best, edits_between(a + 2, m - 2, b + 2, n - 2, most - 1))
    return best + 1


cdef inline bint has_over_two_bits(uint64_t bits) noexcept nogil:
    bits &= bits - 1
    return bits & (bits - 1) != 0


def within_two_edits(const uint32_t[::1] word, uint64_t letter_set, const uint32_t[::1] letters,
                     const int64_t[::1] offsets, const uint64_t[::1] letter_sets):
    """(places, edits) of the words in `letters` that are at most two edits from `word`.

    A word's letter set has a bit for each of its letters, and an edit adds at most one bit and
    removes at most one. That rules out nearly every word at a glance.
    """
    cdef int64_t words = letter_sets.shape[0], place, n = 0
    cdef int32_t[:, ::1] found = np.empty((words, 2), np.int32)
    cdef int edits
    with nogil:
        for place in range(words):
            if (has_over_two_bits(letter_set & ~letter_sets[place])
                    | has_over_two_bits(letter_sets[place] & ~letter_set)):
                continue
            edits = edits_between(<uint32_t *>DATA(word), word.shape[0],
                                  <uint32_t *>DATA(letters) + offsets[place],
                                  offsets[place + 1] - offsets[place], 2)
            if edits <= 2:
                found[n, 0], found[n, 1] = place, edits
                n += 1
    return found.base[:n].T.copy()
