# Short runs of word ids, such as phrases, sorted into buckets by hash and then added up.

cdef extern from "kernels/runs.h" nogil:
    enum:
        RUN_PIECE
    uint64_t hash_run(const int32_t *ids, int64_t length, const int32_t *end)
    void copy_run(const int32_t *ids, int64_t length, const int32_t *end, int32_t *out)
    int64_t find_short_runs(const int32_t *ids, const uint8_t *joined, int64_t n, int64_t first,
                            int64_t last, int64_t shortest, int64_t longest, int64_t *starts,
                            int64_t *stops)
    int64_t group_runs(const int32_t *ids, const int64_t *offsets, int64_t n, uint64_t *slots,
                       uint64_t mask, int32_t *groups, int64_t *firsts)


def bucket_runs(const int32_t[::1] ids, const int64_t[::1] starts, const int64_t[::1] stops,
                const int64_t[::1] values, int bits):
    """The runs ids[start:stop], in the order of the top `bits` bits of their hashes, at most 16.

    Returns their ids; each one's value << 8 | length, where no `values` means 1; and where each
    bucket begins among the runs, and among their ids. More bits split a bucket and keep the order.
    """
    cdef int64_t n = starts.shape[0], buckets = 1 << bits, i, run, length, size = 0
    cdef const int32_t *text = <int32_t *>DATA(ids)
    cdef const int32_t *end = text + ids.shape[0]
    cdef uint16_t[::1] bucket_of = np.empty(n, np.uint16)
    cdef uint32_t[::1] order = np.empty(n, np.uint32)
    cdef int64_t[::1] sizes = np.empty(n, np.int64)
    cdef int64_t[::1] bounds = np.zeros(buckets + 2, np.int64)
    cdef int64_t[::1] id_bounds = np.zeros(buckets + 1, np.int64)
    cdef bint has_values = values is not None
    with nogil:
        for i in range(n):
            length = stops[i] - starts[i]
            bucket_of[i] = hash_run(text + starts[i], length, end) >> 48 >> (16 - bits)
            bounds[bucket_of[i] + 2] += 1
            id_bounds[bucket_of[i] + 1] += length
        for i in range(buckets):
            bounds[i + 2] += bounds[i + 1]
            id_bounds[i + 1] += id_bounds[i]
        for i in range(n):
            order[bounds[bucket_of[i] + 1]] = i
            bounds[bucket_of[i] + 1] += 1
    cdef int32_t[::1] out = np.empty(id_bounds[buckets] + RUN_PIECE, np.int32)
    with nogil:
        for i in range(n):
            if i + 16 < n:
                prefetch(&starts[order[i + 16]])
                prefetch(&stops[order[i + 16]])
                prefetch(text + starts[order[i + 8]])
            run = order[i]
            length = stops[run] - starts[run]
            copy_run(text + starts[run], length, end, &out[size])
            sizes[i] = (values[run] if has_values else 1) << 8 | length
            size += length
    return out.base[:size], sizes.base, bounds.base[:buckets + 1], id_bounds.base


def add_up_runs(const int32_t[::1] ids, const int64_t[::1] sizes, const int64_t[:, ::1] amounts,
                int64_t least):
    """The distinct ones among runs as `bucket_runs` gives them, in order of arrival.

    Each run adds its value to its total or, if there are `amounts`, the row amounts[value].
    Returns the (ids, offsets, totals) of those whose first total is at least `least`.
    """
    cdef int64_t n = sizes.shape[0], width = 1 if amounts is None else amounts.shape[1]
    cdef int64_t i, j, distinct, length, kept = 0
    cdef bint has_amounts = amounts is not None
    cdef const int32_t *text = <int32_t *>DATA(ids)
    cdef int64_t[::1] offsets = np.empty(n + 1, np.int64)
    cdef uint64_t[::1] slots = np.zeros(1 << int(n + n // 4).bit_length(), np.uint64)
    cdef int32_t[::1] groups = np.empty(n, np.int32)
    cdef int64_t[::1] firsts = np.empty(n, np.int64)
    with nogil:
        offsets[0] = 0
        for i in range(n):
            offsets[i + 1] = offsets[i] + (sizes[i] & 0xFF)
        distinct = group_runs(text, &offsets[0], n, &slots[0], slots.shape[0] - 1,
                              <int32_t *>DATA(groups), <int64_t *>DATA(firsts))
    cdef int64_t[:, ::1] totals = np.zeros((distinct, width), np.int64)
    cdef int64_t[::1] bounds = np.empty(distinct + 1, np.int64)
    with nogil:
        for i in range(n):
            if has_amounts:
                for j in range(width):
                    totals[groups[i], j] += amounts[sizes[i] >> 8, j]
            else:
                totals[groups[i], 0] += sizes[i] >> 8
        for i in range(distinct):
            firsts[kept] = firsts[i]
            for j in range(width):
                totals[kept, j] = totals[i, j]
            kept += totals[i, 0] >= least
        bounds[0] = 0
        for i in range(kept):
            bounds[i + 1] = bounds[i] + (sizes[firsts[i]] & 0xFF)
    cdef int32_t[::1] out = np.empty(bounds[kept] + RUN_PIECE, np.int32)
    with nogil:
        for i in range(kept):
            copy_run(text + offsets[firsts[i]], bounds[i + 1] - bounds[i], text + offsets[n],
                     &out[bounds[i]])
    return out.base[:bounds[kept]], bounds.base[:kept + 1].copy(), totals.base[:kept].copy()


@cython.final
cdef class ArrayList:
    """Flat arrays, of which threads can each join a slice of every one without the GIL."""

    cdef list arrays
    cdef size_t[:, ::1] places  # each one's address, length and item size

    def __cinit__(self, list arrays):
        self.arrays = [np.ascontiguousarray(array) for array in arrays]
        places = [(array.ctypes.data, len(array), array.itemsize) for array in self.arrays]
        self.places = np.array(places, np.uintp).reshape(-1, 3)

    def join(self, const int64_t[::1] starts, const int64_t[::1] stops, dtype):
        """Narrower items than those of `dtype`, which then has 64 bits, are taken as unsigned."""
        cdef int64_t a, i, n = 0
        cdef size_t width = np.dtype(dtype).itemsize, own
        cdef const uint8_t *source
        for a in range(self.places.shape[0]):
            if not (0 <= starts[a] <= stops[a] <= <int64_t>self.places[a, 1]
                    and (width == 8 or width == self.places[a, 2])):
                raise ValueError("the slices don't suit the arrays")
            n += stops[a] - starts[a]
        result = np.empty(n, dtype)
        cdef uint8_t[::1] out = result.view(np.uint8)
        cdef uint8_t *target = <uint8_t *>DATA(out)
        with nogil:
            for a in range(self.places.shape[0]):
                own, n = self.places[a, 2], stops[a] - starts[a]
                source = <const uint8_t *>self.places[a, 0] + own * starts[a]
                if n and own == width:
                    memcpy(target, source, n * width)
                else:
                    for i in range(n):
                        (<uint64_t *>target)[i] = (source[i] if own == 1 else
                                                   (<const uint16_t *>source)[i] if own == 2 else
                                                   (<const uint32_t *>source)[i])
                target += n * width
        return result
