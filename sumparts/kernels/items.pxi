# Rows of counts for items: pruning them to the strongest, and packing those made elsewhere.


cdef inline void replace_least(float *heap, int64_t size, float value) noexcept nogil:
    """`heap` has its least value first."""
    cdef int64_t place = 0, child = 1
    while child < size:
        child += child + 1 < size and heap[child + 1] < heap[child]
        if heap[child] >= value:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = value


def strongest_entries(const uint64_t[::1] counts, const int32_t[::1] columns,
                      const int64_t[::1] bounds, int64_t first, const float[::1] scales, int64_t most):
    """Of CSR rows, the `most` entries in each with the highest count × scales[column - first].

    Columns that have no scale are left out, and so are the later of equals. The result is
    (counts as floats, columns - first, the length of each row).
    """
    cdef int64_t rows = bounds.shape[0] - 1, stop = first + scales.shape[0]
    cdef int64_t r, i, start, end, ties, n = 0
    cdef float[::1] kept = np.empty(min(bounds[rows], rows * most) + 1, np.float32)
    cdef int32_t[::1] kept_columns = np.empty(kept.shape[0], np.int32)
    cdef int64_t[::1] lengths = np.zeros(rows, np.int64)
    cdef float[::1] heap = np.empty(most, np.float32)
    cdef float strength
    with nogil:
        for r in range(rows):
            start, end = bounds[r], bounds[r + 1]
            while start < end and columns[start] < first:
                start += 1
            while start < end and columns[end - 1] >= stop:
                end -= 1
            for i in range(most):
                heap[i] = 0
            if end - start > most:
                for i in range(start, end):
                    strength = <float><int64_t>counts[i] * scales[columns[i] - first]
                    if strength > heap[0]:
                        replace_least(&heap[0], most, strength)
            ties = 0
            for i in range(most):
                ties += heap[i] == heap[0]
            for i in range(start, end):
                strength = <float><int64_t>counts[i] * scales[columns[i] - first]
                if strength > heap[0] or (strength == heap[0] and strength > 0 and ties > 0):
                    ties -= strength == heap[0]
                    kept[n], kept_columns[n] = <int64_t>counts[i], columns[i] - first
                    lengths[r] += 1
                    n += 1
    return kept.base[:n].copy(), kept_columns.base[:n].copy(), lengths.base


def pack_rows(const uint64_t[::1] counts, const int32_t[::1] columns, const int64_t[::1] bounds):
    """What `unpack_rows` undoes. Each row's columns must rise, and zeros are left out."""
    cdef uint16_t[::1] out = np.empty(2 * MOST_GROUPS * counts.shape[0] + 1, np.uint16)
    cdef int64_t[::1] offsets = np.zeros(bounds.shape[0], np.int64)
    cdef uint16_t *written = &out[0]
    cdef int64_t r, i, next_column
    with nogil:
        for r in range(bounds.shape[0] - 1):
            next_column = 0
            for i in range(bounds[r], bounds[r + 1]):
                if counts[i]:
                    written = put_number(written, columns[i] - next_column)
                    written = put_number(written, counts[i])
                    next_column = columns[i] + 1
            offsets[r + 1] = written - &out[0]
    return copy_of(&out[0], written - &out[0], np.uint16), offsets.base
