# The terms of documents, and weighted sums of their rows.
# tests/support/twins_documents.py has the same in NumPy.

from libc.math cimport logf, sqrtf


def weigh_terms(const int32_t[::1] ids, const int64_t[::1] offsets, int64_t terms):
    """(1 + log count, id, offsets) of each row's distinct ids, in order of first appearance.

    Negative ids are left out.
    """
    cdef int64_t rows = offsets.shape[0] - 1, row, i, n = 0
    cdef float[::1] values = np.empty(ids.shape[0], np.float32)
    cdef int32_t[::1] distinct = np.empty(ids.shape[0], np.int32)
    cdef int64_t[::1] ends = np.zeros(rows + 1, np.int64)
    cdef int64_t[::1] after = np.zeros(terms, np.int64)  # one past each id's latest entry
    with nogil:
        for row in range(rows):
            for i in range(offsets[row], offsets[row + 1]):
                if ids[i] < 0:
                    continue
                if after[ids[i]] > ends[row]:
                    values[after[ids[i]] - 1] += 1
                else:
                    values[n], distinct[n] = 1, ids[i]
                    n += 1
                    after[ids[i]] = n
            for i in range(ends[row], n):
                if values[i] > 1:
                    values[i] = 1 + logf(values[i])
            ends[row + 1] = n
    return values.base[:n], distinct.base[:n], ends.base


def weighted_sums(const float[::1] values, const int32_t[::1] ids, const int64_t[::1] offsets,
                  const float[:, ::1] table, const float[:, ::1] extra, float[:, ::1] out):
    """out = a CSR matrix times the rows of `table` followed by those of `extra`."""
    cdef int64_t row, width = out.shape[1]
    with nogil:
        for row in range(out.shape[0]):
            kernels.weighted_sum(
                <float *>DATA(values) + offsets[row], <int32_t *>DATA(ids) + offsets[row],
                offsets[row + 1] - offsets[row], <float *>DATA(table), table.shape[0],
                <float *>DATA(extra), width, <float *>DATA(out) + row * width)


def adagrad_rows(const float[::1] values, const int32_t[::1] ids, const int64_t[::1] offsets,
                 const float[:, ::1] gradients, const float[::1] rates, float[::1] squares,
                 float[:, ::1] table):
    """A step for each row of `table`, whose gradient is that row of a CSR matrix times `gradients`.

    `squares`, each row's sum of squared gradients so far, and `table` are changed.
    """
    cdef int64_t row, j, width = table.shape[1]
    cdef float[::1] scratch = np.empty(width, np.float32)
    cdef float *gradient = &scratch[0]
    cdef float *target
    with nogil:
        for row in range(table.shape[0]):
            if offsets[row] == offsets[row + 1]:
                continue
            target = &table[row, 0]
            for j in range(0, width, 16):
                prefetch(target + j)
            kernels.weighted_sum(
                &values[offsets[row]], &ids[offsets[row]], offsets[row + 1] - offsets[row],
                &gradients[0, 0], gradients.shape[0], NULL, width, gradient)
            kernels.adagrad_row(gradient, width, rates[row], &squares[row], target)


def add_signed_hashes(const float[::1] values, const int32_t[::1] hashes,
                      const int64_t[::1] offsets, int64_t columns, float[:, ::1] out):
    """Add ± half of each value at four of a row's first `columns` places, which its hash picks."""
    cdef int64_t row, i, k
    cdef uint64_t bits
    with nogil:
        for row in range(out.shape[0]):
            for i in range(offsets[row], offsets[row + 1]):
                bits = scramble(<uint64_t>hashes[i] + 1)
                for k in range(4):
                    out[row, ((bits & 0x7FFF) * columns) >> 15] += (
                        values[i] * (0.5 if bits & 0x8000 else -0.5))
                    bits >>= 16


def compound_parts(const uint8_t[::1] data, const int64_t[::1] offsets, const uint8_t[::1] joins):
    """(starts, stops, offsets) of each word's terms in `data`. `joins` flags the bytes to split at.

    A word of one part is its own term. One of several gives its parts, and itself too if it has a
    digit.
    """
    cdef int64_t words = offsets.shape[0] - 1, word, i, first, n = 0
    cdef int64_t[::1] starts = np.empty(data.shape[0] // 2 + 2 * words, np.int64)
    cdef int64_t[::1] stops = np.empty(starts.shape[0], np.int64)
    cdef int64_t[::1] ends = np.zeros(words + 1, np.int64)
    cdef bint has_digit, inside
    with nogil:
        for word in range(words):
            first, has_digit, inside = n, False, False
            for i in range(offsets[word], offsets[word + 1]):
                if not joins[data[i]]:
                    if not inside:
                        starts[n] = i
                        n += 1
                    stops[n - 1] = i + 1
                inside = not joins[data[i]]
                has_digit |= is_digit(data[i])
            if n - first < 2 or data[offsets[word]] == 0xFF:  # which marks an integer token
                n = first
            if n == first or has_digit:
                starts[n], stops[n] = offsets[word], offsets[word + 1]
                n += 1
            ends[word + 1] = n
    return starts.base[:n], stops.base[:n], ends.base


def bracket_terms(const uint8_t[::1] data, const int64_t[::1] offsets, int64_t most):
    """(bytes, offsets) of the first `most` bytes of each term, in lower case, between < and >.

    An integer token has no spelling.
    """
    cdef int64_t terms = offsets.shape[0] - 1, term, i, n = 0
    cdef uint8_t[::1] out = np.empty(data.shape[0] + 2 * terms, np.uint8)
    cdef int64_t[::1] ends = np.zeros(terms + 1, np.int64)
    with nogil:
        for term in range(terms):
            out[n] = c'<'
            n += 1
            for i in range(offsets[term], min(offsets[term + 1], offsets[term] + most)):
                if data[i] == 0xFF:
                    break
                out[n] = data[i] | 32 if is_alphabetic(data[i]) else data[i]
                n += 1
            out[n] = c'>'
            n += 1
            ends[term + 1] = n
    return out.base[:n], ends.base


def weigh_ngrams(const int32_t[::1] hashes, const int64_t[::1] offsets, const float[::1] by_place,
                 const int32_t[::1] last_hashes, const float[::1] last_values):
    """(values, hashes, offsets): each row's hashes, valued by their place, and then one more."""
    cdef int64_t rows = offsets.shape[0] - 1, row, i
    cdef float[::1] values = np.empty(hashes.shape[0] + rows, np.float32)
    cdef int32_t[::1] ids = np.empty(values.shape[0], np.int32)
    with nogil:
        for row in range(rows):
            for i in range(offsets[row], offsets[row + 1]):
                values[i + row], ids[i + row] = by_place[i - offsets[row]], hashes[i]
            i = offsets[row + 1] + row
            values[i], ids[i] = last_values[row], last_hashes[row]
    return values.base, ids.base, np.add(offsets, np.arange(rows + 1))


def match_ngrams(float[::1] values, const int32_t[::1] places, const int64_t[::1] offsets,
                 const float[::1] weights, float unseen_weight, const int32_t[::1] terms,
                 const float[::1] shares):
    """(values, terms, offsets) of the distinct terms that each row's n-grams point to.

    `places` are in `weights`, `terms` and `shares`, or negative. A row of `values` is weighted and
    made unit length. It is left with the length that those terms don't account for.
    """
    cdef int64_t rows = offsets.shape[0] - 1, row, i, j, n = 0
    cdef float[::1] amounts = np.empty(values.shape[0], np.float32)
    cdef int32_t[::1] found = np.empty(values.shape[0], np.int32)
    cdef int64_t[::1] ends = np.zeros(rows + 1, np.int64)
    cdef float squares, scale, matched, amount
    with nogil:
        for i in range(values.shape[0]):
            values[i] *= weights[places[i]] if places[i] >= 0 else unseen_weight
        for row in range(rows):
            squares = matched = 0
            for i in range(offsets[row], offsets[row + 1]):
                squares += values[i] * values[i]
            scale = 1 / sqrtf(squares) if squares > 0 else 0
            for i in range(offsets[row], offsets[row + 1]):
                if places[i] < 0:
                    continue
                j = n - 1
                while j >= ends[row] and found[j] != terms[places[i]]:
                    j -= 1
                if j < ends[row]:
                    j, found[n], amounts[n] = n, terms[places[i]], 0
                    n += 1
                amount = values[i] * scale * shares[places[i]]
                amounts[j] += amount
                matched += amount
            scale *= sqrtf(1 - matched * matched) if matched < 1 else 0
            for i in range(offsets[row], offsets[row + 1]):
                values[i] *= scale
            ends[row + 1] = n
    return amounts.base[:n], found.base[:n], ends.base
