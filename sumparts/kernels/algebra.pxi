# The tiled sparse matrix, and dense rows. products.h and ranking.h say what each loop does.


def tile_rows(const float[::1] values, const int32_t[::1] indices, const int64_t[::1] bounds,
              int64_t columns):
    """Lay out at most TILE sorted CSR rows for `multiply`: (entries, offsets), then the same for
    their transpose."""
    cdef int64_t rows = bounds.shape[0] - 1, tiles = (columns + TILE - 1) // TILE, n = bounds[rows]
    cdef uint32_t[::1] entries = np.empty(n, np.uint32), flipped = np.empty(n, np.uint32)
    cdef uint32_t[::1] offsets = np.zeros(tiles * rows + 1, np.uint32)
    cdef uint32_t[::1] cursors = np.zeros(columns + 2, np.uint32)
    cdef int64_t[::1] unread = np.array(bounds[:rows])
    cdef int64_t i, r, tile, stop, limit, written = 0
    cdef int32_t column
    cdef uint32_t value, place
    with nogil:
        for i in range(n):
            cursors[indices[i] + 2] += 1
        for i in range(columns):
            cursors[i + 2] += cursors[i + 1]
        for tile in range(tiles):  # a tile at a time, so that the scattered writes stay in cache
            limit = (tile + 1) * TILE
            for r in range(rows):
                i, stop = unread[r], bounds[r + 1]
                while i < stop and indices[i] < limit:
                    column = indices[i]
                    value = bits_of(values[i])
                    entries[written] = nearest_with_tail(value, column & INDEX_MASK, TILE_BITS)
                    place = cursors[column + 1]
                    flipped[place] = nearest_with_tail(value, r, TILE_BITS)
                    cursors[column + 1] = place + 1
                    written += 1
                    i += 1
                unread[r] = i
                offsets[tile * rows + r + 1] = written
    return entries.base, offsets.base, flipped.base, cursors.base[:columns + 1]


def multiply(const uint32_t[::1] entries, const uint32_t[::1] offsets, const uint32_t[:, ::1] packed,
             float[:, ::1] out):
    """out += entries @ packed. `entries` may be a slice that begins at offsets[0]."""
    cdef int64_t rows = out.shape[0]
    if rows:
        with nogil:
            kernels.multiply_tiles(<uint32_t *>DATA(entries) - offsets[0], &offsets[0],
                                   (offsets.shape[0] - 1) // rows, rows, <uint32_t *>DATA(packed),
                                   packed.shape[0], packed.shape[1], &out[0, 0])


def to_bfloat16(const float[:, ::1] dense, const float[::1] row_scales, uint32_t[:, ::1] out):
    cdef const float *scales = NULL if row_scales is None else <float *>DATA(row_scales)
    with nogil:
        kernels.rows_to_bfloat16(<float *>DATA(dense), scales, out.shape[0], out.shape[1],
                           <uint32_t *>DATA(out))


def mean_rows(const float[:, ::1] vectors, const int32_t[::1] ids, const int64_t[::1] offsets,
              const float[::1] weights, float[:, ::1] out):
    cdef const float *by_word = NULL if weights is None else <float *>DATA(weights)
    with nogil:
        kernels.mean_rows(<float *>DATA(vectors), vectors.shape[1], <int32_t *>DATA(ids),
                          &offsets[0], out.shape[0], by_word, <float *>DATA(out))


def scale_rows(float[:, ::1] vectors, const float[::1] lengths, float[::1] factors):
    with nogil:
        kernels.scale_rows(<float *>DATA(vectors), vectors.shape[0], vectors.shape[1],
                           <float *>DATA(lengths), <float *>DATA(factors))


def unscale_gradient(float[:, ::1] gradient, const float[:, ::1] scaled, const float[::1] factors,
                     const float[::1] lengths):
    with nogil:
        kernels.unscale_gradient(<float *>DATA(gradient), <float *>DATA(scaled),
                                 <float *>DATA(factors), scaled.shape[0], scaled.shape[1],
                                 <float *>DATA(lengths))


def add_rows(const float[:, ::1] rows, const int32_t[::1] ids, int64_t first, float[:, ::1] out):
    with nogil:
        kernels.add_rows(<float *>DATA(rows), <int32_t *>DATA(ids), ids.shape[0], out.shape[1],
                         first, out.shape[0], <float *>DATA(out))


def hinge(const float[:, ::1] vectors, const int32_t[::1] ids, const int64_t[::1] offsets,
          const int32_t[::1] negatives, const float[:, ::1] means, const float[:, ::1] scores,
          float[:, ::1] gradient, int32_t[::1] targets):
    cdef float[::1] scratch = np.empty(vectors.shape[1] + 2 * ids.shape[0], np.float32)
    cdef double loss
    with nogil:
        loss = kernels.hinge(<float *>DATA(vectors), vectors.shape[1], <int32_t *>DATA(ids),
                             &offsets[0], means.shape[0], <int32_t *>DATA(negatives),
                             negatives.shape[0], <float *>DATA(means), <float *>DATA(scores),
                             &scratch[0], <float *>DATA(gradient), <int32_t *>DATA(targets))
    return loss


def keep_best(const float[:, ::1] scores, int32_t first_id, float[:, ::1] best,
              int32_t[:, ::1] best_ids):
    with nogil:
        kernels.keep_best(<float *>DATA(scores), scores.shape[0], scores.shape[1], first_id,
                          best.shape[1], <float *>DATA(best), <int32_t *>DATA(best_ids))
