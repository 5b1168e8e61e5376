/* The hot loops for one instruction set. dispatch.h defines ISA, TARGET and LANES first. */
#define floats FOR_ISA(floats)
#define words FOR_ISA(words)

/* The products are written in these operations on LANES floats, or on as many 32-bit words. */
#if LANES > 1
typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef uint32_t words __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
#define AS_FLOATS(bits) ((floats)(bits))
#else
typedef float floats;
typedef uint32_t words;
#define AS_FLOATS(bits) float_of(bits)
#endif
#define ZEROS ((floats){0})
#define SPLAT(value) ((value) - ZEROS)
#define LOAD(address) (*(const floats *)(address))
#define STORE(address, vector) (*(floats *)(address) = (vector))
#define MULTIPLY_ADD(sum, a, b) ((sum) + (a) * (b))
#define LOAD_WORDS(address) (*(const words *)(address))
#define LOW_HALVES(pairs) AS_FLOATS((pairs) << 16)
#define REGISTERS (LANES == 16 || !X86 ? 32 : 16)

/* Bit i says whether byte i of 64 is at most `limit`. */
TARGET INLINE uint64_t FOR_ISA(bytes_at_most)(const uint8_t *bytes, uint8_t limit) {
    uint64_t mask = 0;
#if LANES == 16
    mask = _mm512_cmple_epu8_mask(_mm512_loadu_si512(bytes), _mm512_set1_epi8((char)limit));
#elif X86
    for (int i = 0; i < 64; i += 16) {
        __m128i part = _mm_loadu_si128((const __m128i *)(bytes + i));
        __m128i low = _mm_cmpeq_epi8(_mm_min_epu8(part, _mm_set1_epi8((char)limit)), part);
        mask |= (uint64_t)_mm_movemask_epi8(low) << i;
    }
#else
    for (int i = 0; i < 64; i++) mask |= (uint64_t)(bytes[i] <= limit) << i;
#endif
    return mask;
}

/* Bit i says whether value i of the first min(n, 64) exceeds `limit`. */
TARGET INLINE uint64_t FOR_ISA(floats_above)(const float *values, int64_t n, float limit) {
    uint64_t mask = 0;
#if X86
    if (n >= 64) {
        for (int i = 0; i < 64; i += LANES) {
#if LANES == 16
            uint64_t part = _mm512_cmp_ps_mask(_mm512_loadu_ps(values + i), _mm512_set1_ps(limit), _CMP_GT_OQ);
#elif LANES == 8
            uint64_t part = _mm256_movemask_ps(_mm256_cmp_ps(_mm256_loadu_ps(values + i), _mm256_set1_ps(limit), _CMP_GT_OQ));
#else
            uint64_t part = _mm_movemask_ps(_mm_cmpgt_ps(_mm_loadu_ps(values + i), _mm_set1_ps(limit)));
#endif
            mask |= part << i;
        }
        return mask;
    }
#endif
    for (int i = 0; i < MIN(n, 64); i++) mask |= (uint64_t)(values[i] > limit) << i;
    return mask;
}

TARGET INLINE float FOR_ISA(dot)(const float *a, const float *b, int64_t n) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(LANES)
    for (int64_t i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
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

static const Kernels FOR_ISA(kernels) = {
    FOR_ISA(weighted_sum), FOR_ISA(adagrad_row),
    FOR_ISA(split_text), FOR_ISA(count_windows), FOR_ISA(drain_row), FOR_ISA(weigh_row),
    FOR_ISA(multiply_tiles), FOR_ISA(rows_to_bfloat16), FOR_ISA(mean_rows), FOR_ISA(scale_rows),
    FOR_ISA(unscale_gradient), FOR_ISA(add_rows), FOR_ISA(rank_phrases), FOR_ISA(keep_best),
    FOR_ISA(dense_product), FOR_ISA(softmax_block), FOR_ISA(gather_momentum), FOR_ISA(move_rows),
};

#undef floats
#undef words
#undef AS_FLOATS
#undef ISA
#undef TARGET
#undef LANES
