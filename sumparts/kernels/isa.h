/* The hot loops for one instruction set. Its .c file defines ISA, TARGET, INTRINSICS and LANES. */
#include "vectors.h"

/* Bit i says whether byte i of 64 is at most `limit`. */
TARGET INLINE uint64_t FOR_ISA(bytes_at_most)(const uint8_t *bytes, uint8_t limit) {
    uint64_t mask = 0;
#if LANES == 16
    mask = _mm512_cmple_epu8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)limit));
#elif INTRINSICS == X86_INTRINSICS
    for (int i = 0; i < 64; i += 16) {
        __m128i part = _mm_loadu_si128((const __m128i *)(bytes + i));
        __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(part, _mm_set1_epi8((char)limit)), part);
        mask |= (uint64_t)_mm_movemask_epi8(low) << i;
    }
#elif INTRINSICS == NEON_INTRINSICS
#define AT_MOST(i) vcleq_u8(vld1q_u8(bytes + (i)), vdupq_n_u8(limit))
    mask = mask_of_lanes(AT_MOST(0), AT_MOST(16), AT_MOST(32), AT_MOST(48));
#else
    for (int i = 0; i < 64; i++) mask |= (uint64_t)(bytes[i] <= limit) << i;
#endif
    return mask;
}

/* Bit i says whether value i of the first min(n, 64) exceeds `limit`. */
TARGET INLINE uint64_t FOR_ISA(floats_above)(const float *values, int64_t n, float limit) {
    uint64_t mask = 0;
#if INTRINSICS == X86_INTRINSICS
    if (n >= 64) {
        for (int i = 0; i < 64; i += LANES) {
#if LANES == 16
            uint64_t part = _mm512_cmp_ps_mask(LOAD(values + i), SPLAT(limit), _CMP_GT_OQ);
#elif LANES == 8
            uint64_t part = _mm256_movemask_ps(_mm256_cmp_ps(LOAD(values + i), SPLAT(limit), _CMP_GT_OQ));
#else
            uint64_t part = _mm_movemask_ps(_mm_cmpgt_ps(LOAD(values + i), SPLAT(limit)));
#endif
            mask |= part << i;
        }
        return mask;
    }
#elif INTRINSICS == NEON_INTRINSICS
#define ABOVE_4(i) vcgtq_f32(LOAD(values + (i)), SPLAT(limit))
#define ABOVE_16(i) narrow_lanes(ABOVE_4(i), ABOVE_4(i + 4), ABOVE_4(i + 8), ABOVE_4(i + 12))
    if (n >= 64) return mask_of_lanes(ABOVE_16(0), ABOVE_16(16), ABOVE_16(32), ABOVE_16(48));
#endif
    for (int i = 0; i < MIN(n, 64); i++) mask |= (uint64_t)(values[i] > limit) << i;
    return mask;
}

TARGET INLINE float FOR_ISA(sum_of_lanes)(const float *lanes) {
    float sum = 0;
    for (int i = 0; i < LANES; i++) sum += lanes[i];
    return sum;
}

TARGET INLINE float FOR_ISA(dot)(const float *a, const float *b, int64_t n) {
    floats sums = ZEROS;
    float lanes[LANES];
    int64_t i = 0;
    for (; i + LANES <= n; i += LANES) sums = MULTIPLY_ADD(sums, LOAD(a + i), LOAD(b + i));
    STORE(lanes, sums);
    for (; i < n; i++) lanes[0] = LANES > 4 ? fmaf(a[i], b[i], lanes[0]) : lanes[0] + a[i] * b[i];
    return FOR_ISA(sum_of_lanes)(lanes);
}

TARGET INLINE void FOR_ISA(add_scaled)(float *restrict out, float scale, const float *in, int64_t n) {
#pragma omp simd simdlen(LANES)
    for (int64_t i = 0; i < n; i++) out[i] += scale * in[i];
}

#include "documents.h"
#include "reading.h"
#include "counting.h"
#include "products.h"
#include "dense.h"
#include "rows.h"
#include "ranking.h"
#include "softmax.h"
#include "steps.h"
#include "ridge.h"

const Kernels FOR_ISA(kernels) = {
    FOR_ISA(weighted_sum), FOR_ISA(adagrad_row),
    FOR_ISA(split_text), FOR_ISA(count_windows), FOR_ISA(list_columns),
    FOR_ISA(drain_row), FOR_ISA(unpack_row), FOR_ISA(weigh_row),
    FOR_ISA(multiply_tiles), FOR_ISA(rows_to_bfloat16), FOR_ISA(mean_rows), FOR_ISA(scale_rows),
    FOR_ISA(row_cosines),
    FOR_ISA(unscale_gradient), FOR_ISA(add_rows), FOR_ISA(rank_phrases), FOR_ISA(keep_best),
    FOR_ISA(dense_product), FOR_ISA(softmax_block), FOR_ISA(gather_momentum), FOR_ISA(move_rows),
    FOR_ISA(fit_ngrams),
};
