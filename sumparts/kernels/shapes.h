/* What the kernels of training take, and the room that they work in. */
#ifndef SUMPARTS_SHAPES_H
#define SUMPARTS_SHAPES_H

#include "common.h"

#ifdef __clang__ /* given a number, it unrolls before inlining, and leaves the sums in memory */
#define UNROLLED _Pragma("clang loop unroll(full)")
#elif defined(__GNUC__)
#define UNROLLED _Pragma("GCC unroll 32")
#else
#define UNROLLED
#endif

#define LINE 16            /* floats in a cache line; the products' widths are multiples of it */
#define PHRASES_AT_ONCE 48 /* so that their scores stay in cache */

/* `count` rows of `width` floats, which begin `stride` floats apart. */
typedef struct {
    float *data;
    int64_t count, width, stride;
} Rows;

/* Phrases that share their negatives. */
typedef struct {
    const int32_t *ids;
    const int64_t *offsets;
    const int32_t *negatives;
    int64_t phrases, n_negatives, longest;
} Batch;

/* The contexts that some words' softmax is estimated from, and those words' two weights. */
typedef struct {
    Rows decoder;
    const int32_t *contexts;
    const float *weights, *entry_weights, *centre;
    int64_t n_contexts, weight_stride;
} Sample;

INLINE Rows rows_at(float *data, int64_t count, int64_t width, int64_t stride) {
    const Rows rows = {data, count, width, stride};
    return rows;
}

INLINE float *row_of(Rows rows, int64_t row) { return rows.data + row * rows.stride; }

/* At most `count` of the rows, from `first`. */
INLINE Rows some_rows(Rows rows, int64_t first, int64_t count) {
    return rows_at(row_of(rows, first), MIN(count, rows.count - first), rows.width, rows.stride);
}

INLINE int64_t whole_lines(int64_t floats) { return (floats + LINE - 1) / LINE * LINE; }

/* An odd number of lines, since rows a power of two apart would share a few sets of the cache. */
INLINE int64_t spread_stride(int64_t floats) { return whole_lines(floats) | LINE; }

/* The words in a row of bfloat16 pairs. */
INLINE int64_t packed_stride(int64_t width) { return whole_lines(width / 2); }

/* Takes so many rows from the start of `scratch`. */
INLINE Rows take_rows(float **scratch, int64_t count, int64_t width) {
    const Rows rows = rows_at(*scratch, count, whole_lines(width), spread_stride(width));
    *scratch += count * rows.stride;
    return rows;
}

INLINE int64_t ranking_scratch(int64_t width, const Batch *batch) {
    return (width + PHRASES_AT_ONCE) * spread_stride(batch->n_negatives) + (PHRASES_AT_ONCE + 1) * width +
           2 * batch->longest + batch->n_negatives;
}

INLINE int64_t softmax_scratch(int64_t words, int64_t width, int64_t contexts) {
    return (width + words + 1) * spread_stride(contexts) + (2 * words + contexts) * spread_stride(width);
}

#endif
