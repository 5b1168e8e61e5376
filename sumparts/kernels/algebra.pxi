# The tiled sparse matrix, and dense rows. products.h, dense.h and rows.h say what each loop does.


cdef inline Rows rows_of(const float[:, ::view.contiguous] dense) noexcept nogil:
    """The rows may lie apart, as they do in dense[1::2]."""
    cdef Rows rows
    rows.data, rows.stride = <float *>DATA(dense), dense.strides[0] // <Py_ssize_t>sizeof(float)
    rows.count, rows.width = dense.shape[0], dense.shape[1]
    return rows


cdef inline void clear(Rows rows) noexcept nogil:
    cdef int64_t row
    for row in range(rows.count):
        memset(rows.data + row * rows.stride, 0, rows.width * sizeof(float))


cdef extern from "kernels/common.h" nogil:
    uint32_t nearest_level(float value)

ctypedef fused Entry:  # common.h describes both
    uint16_t
    uint32_t


cdef inline Entry as_entry(Entry *kind, float value, uint32_t index) noexcept nogil:
    if Entry is uint16_t:
        return index << LEVEL_BITS | nearest_level(value)
    else:
        return nearest_with_tail(bits_of(value), index, TILE_BITS)


cdef void tile_as(const float *values, const int32_t *indices, const int64_t *bounds, int64_t *unread,
                  int64_t rows, int64_t tiles, Entry *entries, uint32_t *offsets, Entry *flipped,
                  uint32_t *cursors) noexcept nogil:
    cdef int64_t i, r, tile, stop, limit, written = 0
    cdef int32_t column
    cdef uint32_t place
    cdef float value
    for tile in range(tiles):  # a tile at a time, so that the scattered writes stay in cache
        limit = (tile + 1) * TILE
        for r in range(rows):
            i, stop = unread[r], bounds[r + 1]
            if r + 4 < rows:
                prefetch(indices + unread[r + 4])
                prefetch(values + unread[r + 4])
            while i < stop and indices[i] < limit:
                column, value = indices[i], values[i]
                entries[written] = as_entry(entries, value, column & INDEX_MASK)
                place = cursors[column]
                flipped[place] = as_entry(entries, value, r)
                cursors[column] = place + 1
                written += 1
                i += 1
            unread[r] = i
            offsets[tile * rows + r + 1] = written


def tile_rows(const float[::1] values, const int32_t[::1] indices, const int64_t[::1] bounds,
              int64_t columns, bint are_levels):
    """Lay out at most TILE sorted CSR rows for `multiply`: (entries, offsets), then the same for
    their transpose."""
    cdef int64_t rows = bounds.shape[0] - 1, tiles = (columns + TILE - 1) // TILE, n = bounds[rows], i
    both = [np.empty(n, np.uint16 if are_levels else np.uint32) for _ in range(2)]
    cdef uint8_t[::1] entries = both[0].view(np.uint8), flipped = both[1].view(np.uint8)
    cdef uint32_t[::1] offsets = np.zeros(tiles * rows + 1, np.uint32)
    cdef uint32_t[::1] cursors = np.zeros(columns + 2, np.uint32)
    cdef int64_t[::1] unread = np.array(bounds)
    with nogil:
        for i in range(n):
            cursors[indices[i] + 2] += 1
        for i in range(columns):
            cursors[i + 2] += cursors[i + 1]
        if are_levels:
            tile_as(<float *>DATA(values), <int32_t *>DATA(indices), &bounds[0], &unread[0], rows, tiles,
                    <uint16_t *>DATA(entries), &offsets[0], <uint16_t *>DATA(flipped), &cursors[1])
        else:
            tile_as(<float *>DATA(values), <int32_t *>DATA(indices), &bounds[0], &unread[0], rows, tiles,
                    <uint32_t *>DATA(entries), &offsets[0], <uint32_t *>DATA(flipped), &cursors[1])
    return both[0], offsets.base, both[1], cursors.base[:columns + 1]


def multiply(entries, const uint32_t[::1] offsets, int64_t first_row,
             const uint32_t[:, ::1] packed, float[:, ::view.contiguous] out):
    """out = entries @ packed, for as many of a block's rows as `out` has, from `first_row`."""
    cdef int64_t block_rows = (offsets.shape[0] - 1) // ((packed.shape[0] + TILE - 1) // TILE)
    cdef const uint8_t[::1] data = entries.view(np.uint8)
    cdef int entry_bytes = entries.itemsize
    with nogil:
        clear(rows_of(out))
        kernels.multiply_tiles(DATA(data), entry_bytes, &offsets[first_row], block_rows,
                               <uint32_t *>DATA(packed), packed.shape[0], rows_of(out))


def sum_columns(entries, const uint32_t[::1] offsets, const float[::1] row_scales):
    """For a block that is held by column, each column's sum of its entries times their rows' scales."""
    cdef const uint8_t[::1] data = entries.view(np.uint8)
    cdef const uint16_t *narrow = <uint16_t *>DATA(data)
    cdef const uint32_t *wide = <uint32_t *>DATA(data)
    cdef float[::1] sums = np.empty(offsets.shape[0] - 1, np.float32)
    cdef bint are_levels = entries.itemsize == 2
    cdef int64_t column, i
    cdef float total
    cdef float levels[LEVELS]
    with nogil:
        for i in range(LEVELS):
            levels[i] = value_of_level(i)
        for column in range(sums.shape[0]):
            total = 0
            if are_levels:
                for i in range(offsets[column], offsets[column + 1]):
                    total += levels[narrow[i] % LEVELS] * row_scales[narrow[i] >> LEVEL_BITS]
            else:
                for i in range(offsets[column], offsets[column + 1]):
                    total += float_of(wide[i]) * row_scales[wide[i] & INDEX_MASK]
            sums[column] = total
    return sums.base


cdef class Transposes:
    """Blocks of rows, held by column, so that one call can go through them all.

    Each is (entries, offsets, packed): `entries` may be a slice that begins at offsets[0], and
    `packed` has a dense row for each of the block's rows.
    """

    cdef list arrays  # keeps what `places` points to alive
    cdef size_t[:, ::1] places
    cdef int entry_bytes

    def __init__(self, list blocks):
        cdef const uint8_t[::1] data
        cdef const uint32_t[::1] offsets
        cdef const uint32_t[:, ::1] packed
        cdef int64_t i
        self.arrays, self.places = blocks, np.empty((len(blocks), 4), np.uintp)
        for i, (entries, offsets, packed) in enumerate(blocks):
            data, self.entry_bytes = entries.view(np.uint8), entries.itemsize
            self.places[i, 0] = <size_t>DATA(data) - <size_t>self.entry_bytes * offsets[0]
            self.places[i, 1], self.places[i, 2] = <size_t>DATA(offsets), <size_t>DATA(packed)
            self.places[i, 3] = packed.shape[0]

    def multiply(self, int64_t first, float[:, ::1] out, bint add):
        """out = Σ entries @ packed, or +=, for the columns whose offsets begin at `first`."""
        cdef int64_t i
        with nogil:
            if not add:
                clear(rows_of(out))
            for i in range(self.places.shape[0]):
                kernels.multiply_tiles(<void *>self.places[i, 0], self.entry_bytes,
                                       <uint32_t *>self.places[i, 1] + first, 0,
                                       <uint32_t *>self.places[i, 2], self.places[i, 3], rows_of(out))


def to_bfloat16(const float[:, ::view.contiguous] dense, const float[::1] row_scales,
                uint32_t[:, ::1] out):
    cdef const float *scales = NULL if row_scales is None else <float *>DATA(row_scales)
    with nogil:
        kernels.rows_to_bfloat16(rows_of(dense), scales, <uint32_t *>DATA(out))


def add_product(const float[:, ::1] left, const float[:, ::1] right, float[:, ::1] out):
    """out += left[:, :len(right)] @ right."""
    cdef int64_t first
    with nogil:
        for first in range(0, out.shape[0], 96):  # so that `left` stays in cache for every panel
            kernels.dense_product(&left[first, 0], left.shape[1], 1, rows_of(right),
                                  some_rows(rows_of(out), first, 96), 1)


def transposed_products(const float[:, ::1] left, const float[:, ::1] right, int64_t chunk,
                        float[:, :, ::1] out):
    """out[i] = left[rows].T @ right[rows], where `rows` are the i-th `chunk` of them."""
    cdef int64_t i
    with nogil:
        for i in range(out.shape[0]):
            kernels.dense_product(&left[i * chunk, 0], 1, left.shape[1],
                                  some_rows(rows_of(right), i * chunk, chunk), rows_of(out[i]), 0)


def mean_rows(const float[:, ::1] vectors, const int32_t[::1] ids, const int64_t[::1] offsets,
              const float[::1] weights, float[:, ::1] out):
    cdef const float *by_word = NULL if weights is None else <float *>DATA(weights)
    with nogil:
        kernels.mean_rows(<float *>DATA(vectors), vectors.shape[1], <int32_t *>DATA(ids),
                          &offsets[0], out.shape[0], by_word, <float *>DATA(out))


def scale_rows(float[:, ::view.contiguous] vectors, const float[::1] lengths, float[::1] factors):
    with nogil:
        kernels.scale_rows(rows_of(vectors), <float *>DATA(lengths), <float *>DATA(factors))


def row_cosines(const float[:, ::1] vectors, const float[::1] unit, float[::1] out):
    with nogil:
        kernels.row_cosines(rows_of(vectors), <float *>DATA(unit), <float *>DATA(out))


def add_rows(const float[:, ::1] rows, const int32_t[::1] ids, int64_t first, float[:, ::1] out):
    with nogil:
        kernels.add_rows(<float *>DATA(rows), <int32_t *>DATA(ids), ids.shape[0], first, rows_of(out))


def keep_best(const float[:, ::1] scores, int32_t first_id, float[:, ::1] best,
              int32_t[:, ::1] best_ids):
    with nogil:
        kernels.keep_best(<float *>DATA(scores), scores.shape[0], scores.shape[1], first_id,
                          best.shape[1], <float *>DATA(best), <int32_t *>DATA(best_ids))
