# The losses and the optimiser. ranking.h, softmax.h and steps.h say what each loop does.


cdef float *new_scratch(int64_t floats, void **allocated) except NULL:
    """Room that begins on a cache line. The caller frees `allocated`."""
    allocated[0] = malloc(sizeof(float) * floats + 64)
    if allocated[0] == NULL:
        raise MemoryError
    return <float *>((<size_t>allocated[0] + 63) // 64 * 64)


def rank_phrases(const float[:, ::1] vectors, int64_t size, const int32_t[::1] ids,
                 const int64_t[::1] offsets, const int32_t[::1] negatives,
                 float[:, ::1] rows, int32_t[::1] targets):
    """The loss of the phrases ids[offsets[i] : offsets[i + 1]]."""
    cdef Batch batch
    cdef int64_t i
    cdef void *allocated
    cdef double loss
    batch.ids, batch.offsets, batch.phrases = <int32_t *>DATA(ids), &offsets[0], offsets.shape[0] - 1
    batch.negatives, batch.n_negatives = <int32_t *>DATA(negatives), negatives.shape[0]
    batch.longest = 0
    for i in range(batch.phrases):
        batch.longest = max(batch.longest, offsets[i + 1] - offsets[i])
    cdef float *scratch = new_scratch(ranking_scratch(vectors.shape[1], &batch), &allocated)
    with nogil:
        loss = kernels.rank_phrases(rows_of(vectors), size, &batch, scratch, <float *>DATA(rows),
                                    <int32_t *>DATA(targets))
        free(allocated)
    return loss


cdef inline Rows every_so_many(Rows rows, int64_t first, int64_t step) noexcept nogil:
    rows.data += first * rows.stride
    rows.count, rows.stride = (rows.count - first + step - 1) // step, rows.stride * step
    return rows


def softmax_blocks(const float[:, ::view.contiguous] vectors, int64_t size,
                   const float[:, ::1] decoder, const int32_t[:, ::1] contexts,
                   const float[:, ::1] weights, float scale, int64_t first,
                   const float[:, ::1] observed, float[:, ::1] gradient, float[:, :, ::1] expected,
                   double[::1] losses, const float[::1] centre=None):
    """So many blocks as there are `losses`, from `first`.

    Block b has the words b::len(contexts), and the sample contexts[b]. A row of `weights` has a
    word's weight, and that of its entries. `observed` and `gradient`, or `expected`, may be None.
    A `centre` is for `expected` alone.
    """
    cdef int64_t blocks = contexts.shape[0], i, block
    cdef Sample sample
    cdef Rows seen, out
    cdef bint has_gradient = gradient is not None, has_expected = expected is not None
    seen.data = out.data = NULL
    sample.centre = NULL if centre is None else <float *>DATA(centre)
    cdef void *allocated
    cdef float *scratch = new_scratch(
        softmax_scratch(vectors.shape[0] // blocks + 1, vectors.shape[1], contexts.shape[1]), &allocated)
    with nogil:
        sample.decoder, sample.n_contexts = rows_of(decoder), contexts.shape[1]
        sample.weight_stride = 2 * blocks
        for i in range(losses.shape[0]):
            block = first + i
            sample.contexts = &contexts[block, 0]
            sample.weights, sample.entry_weights = &weights[block, 0], &weights[block, 1]
            if has_gradient:
                seen = every_so_many(rows_of(observed), block, blocks)
                out = every_so_many(rows_of(gradient), block, blocks)
            losses[i] = kernels.softmax_block(
                every_so_many(rows_of(vectors), block, blocks), size, &sample, scale, scratch,
                seen, out, &expected[i, 0, 0] if has_expected else NULL)
        free(allocated)


def unscale_gradient(float[:, ::1] gradient, const float[:, ::view.contiguous] scaled,
                     const float[::1] factors, const float[::1] lengths):
    with nogil:
        kernels.unscale_gradient(rows_of(gradient), rows_of(scaled), <float *>DATA(factors),
                                 <float *>DATA(lengths))


def gather_momentum(float[:, ::1] gradient, const float[:, ::1] basis, const float[:, ::1] change,
                    float kept, float[:, ::1] momentum, int64_t chunk, float[:, :, ::1] grams,
                    double[::1] squares):
    """Each `chunk` of the rows has its own place in `grams` and `squares`."""
    cdef int64_t i
    with nogil:
        for i in range(squares.shape[0]):
            squares[i] = kernels.gather_momentum(
                some_rows(rows_of(gradient), i * chunk, chunk), some_rows(rows_of(basis), i * chunk, chunk),
                rows_of(change), kept, some_rows(rows_of(momentum), i * chunk, chunk), rows_of(grams[i]))


def move_rows(float[:, ::1] values, const float[:, ::1] gradient, float decay, float kept,
              float squares_kept, float rate, float[:, ::1] momentum, float[::1] squares):
    with nogil:
        kernels.move_rows(rows_of(values), rows_of(gradient), decay, kept, squares_kept, rate,
                          rows_of(momentum), <float *>DATA(squares))
