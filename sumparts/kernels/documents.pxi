# Weighted sums of rows, for documents. tests/twins_documents.py has the same in NumPy.

from libc.math cimport logf, sqrtf


cdef extern from *:
    """
    /* out = the sum of values[i] * row ids[i]. Rows from `rows` on are those of `extra`. Four are
       added at a time, in the order given, so a sum's bits depend on nothing but its entries. */
    static inline void weighted_sum(const float *values, const int32_t *ids, int64_t n,
                                    const float *table, int64_t rows, const float *extra,
                                    int64_t width, float *restrict out) {
    #define ROW(i) (ids[i] < rows ? table + ids[i] * width : extra + (ids[i] - rows) * width)
        int64_t i = 0;
        memset(out, 0, width * sizeof(float));
        for (; i + 4 <= n; i += 4) {
            const float *a = ROW(i), *b = ROW(i + 1), *c = ROW(i + 2), *d = ROW(i + 3);
            const float p = values[i], q = values[i + 1], r = values[i + 2], s = values[i + 3];
            for (int64_t j = 0; j < width; j++) out[j] += p * a[j] + q * b[j] + (r * c[j] + s * d[j]);
        }
        for (; i < n; i++) {
            const float *a = ROW(i), p = values[i];
            for (int64_t j = 0; j < width; j++) out[j] += p * a[j];
        }
    #undef ROW
    }

    static inline float squared_length(const float *row, int64_t width) {
        float lanes[16] = {0}, total = 0;
        int64_t j = 0;
        for (; j + 16 <= width; j += 16)
            for (int k = 0; k < 16; k++) lanes[k] += row[j + k] * row[j + k];
        for (; j < width; j++) total += row[j] * row[j];
        for (int k = 0; k < 16; k++) total += lanes[k];
        return total;
    }
    """
    void weighted_sum(const float *, const int32_t *, int64_t, const float *, int64_t,
                      const float *, int64_t, float *) noexcept nogil
    float squared_length(const float *, int64_t) noexcept nogil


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
            weighted_sum(<float *>DATA(values) + offsets[row], <int32_t *>DATA(ids) + offsets[row],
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
    cdef float step
    with nogil:
        for row in range(table.shape[0]):
            if offsets[row] == offsets[row + 1]:
                continue
            target = &table[row, 0]
            for j in range(0, width, 16):
                prefetch(target + j)
            weighted_sum(&values[offsets[row]], &ids[offsets[row]], offsets[row + 1] - offsets[row],
                         &gradients[0, 0], gradients.shape[0], NULL, width, gradient)
            squares[row] += squared_length(gradient, width)
            if squares[row] > 0:
                step = rates[row] / sqrtf(squares[row])
                for j in range(width):
                    target[j] -= step * gradient[j]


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
