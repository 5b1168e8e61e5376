# Scaling counts down, for `train(forget=...)`.


def scale_counts(const uint16_t[::1] groups, const int64_t[::1] offsets, int64_t columns, double kept, uint64_t seed):
    """Packed rows with each count times `kept`, which is at most 1. An entry's place decides
    whether it is rounded up or down, so that small counts shrink too, and those that reach 0 go."""
    cdef uint16_t[::1] out = np.empty(2 * groups.shape[0] + 2 * MOST_GROUPS, np.uint16)
    cdef int64_t[::1] bounds = np.zeros(offsets.shape[0], np.int64)
    cdef uint16_t *written = &out[0]
    cdef const uint16_t *packed
    cdef const uint16_t *end
    cdef uint64_t next_column, next_kept, count, draw
    cdef int64_t r
    with nogil:
        for r in range(offsets.shape[0] - 1):
            packed, end = <uint16_t *>DATA(groups) + offsets[r], <uint16_t *>DATA(groups) + offsets[r + 1]
            next_column = next_kept = 0
            while packed < end:
                packed = get_entry(packed, end, columns, &next_column, &count)
                if packed == NULL:
                    with gil:
                        raise ValueError(_DAMAGED)
                draw = (next_column + r + seed) * 0x9E3779B97F4A7C15ULL >> 56
                count = min(count, <uint64_t>(count * kept * 256) + draw >> 8)
                if count:
                    written = put_number(put_number(written, next_column - 1 - next_kept), count)
                    next_kept = next_column
            bounds[r + 1] = written - &out[0]
    return copy_of(&out[0], written - &out[0], np.uint16), bounds.base
