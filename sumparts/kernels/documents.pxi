# Weighted sums of rows, for documents. tests/twins_documents.py has the same in NumPy.

from libc.math cimport logf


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
