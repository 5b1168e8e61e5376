/* Bit masks of neighbouring values, from instructions that every x86-64 or arm64 processor has. */
#ifndef SUMPARTS_MASKS_H
#define SUMPARTS_MASKS_H

#include "common.h"

#if HAS_AVX2
#include <emmintrin.h>

INLINE __m128i load128(const void *address) { return _mm_loadu_si128((const __m128i *)address); }

/* Bit i says whether id i of 4 is negative. */
INLINE uint32_t negative_of_4(const int32_t *ids) {
    return (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(load128(ids)));
}

/* Bit i says whether count i of 16 is not zero. Narrowing saturates, so it makes no new zero. */
INLINE uint64_t nonzero_of_16(const uint32_t *counts) {
    const __m128i bytes = _mm_packs_epi16(_mm_packs_epi32(load128(counts), load128(counts + 4)),
                                          _mm_packs_epi32(load128(counts + 8), load128(counts + 12)));
    return 0xFFFF ^ (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_setzero_si128()));
}

/* Bit i says whether byte i of 16 exceeds `limit`. All are under 128. */
INLINE uint64_t above_of_16(const uint8_t *bytes, uint8_t limit) {
    return (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(load128(bytes), _mm_set1_epi8((char)limit)));
}

#elif HAS_NEON
#include "neon_masks.h"

INLINE uint32_t negative_of_4(const int32_t *ids) {
    const uint32x4_t bits = {1, 2, 4, 8};
    return vaddvq_u32(vandq_u32(vcltzq_s32(vld1q_s32(ids)), bits));
}

#define NONZERO_4(i) vtstq_u32(vld1q_u32(counts + (i)), vld1q_u32(counts + (i)))
#define NONZERO_16(i) narrow_lanes(NONZERO_4(i), NONZERO_4(i + 4), NONZERO_4(i + 8), NONZERO_4(i + 12))
INLINE uint64_t nonzero_of_64(const uint32_t *counts) {
    return mask_of_lanes(NONZERO_16(0), NONZERO_16(16), NONZERO_16(32), NONZERO_16(48));
}

#define BYTES_ABOVE(i) vcgtq_u8(vld1q_u8(bytes + (i)), vdupq_n_u8(limit))
INLINE uint64_t above_of_64(const uint8_t *bytes, uint8_t limit) {
    return mask_of_lanes(BYTES_ABOVE(0), BYTES_ABOVE(16), BYTES_ABOVE(32), BYTES_ABOVE(48));
}

#else

/* The lowest bit of each of eight bytes, side by side. */
INLINE uint64_t low_bits(uint64_t bytes) {
    return (bytes & 0x0101010101010101ull) * 0x0102040810204080ull >> 56;
}

INLINE uint32_t negative_of_4(const int32_t *ids) {
    return (ids[0] < 0) | (ids[1] < 0) << 1 | (ids[2] < 0) << 2 | (ids[3] < 0) << 3;
}

INLINE uint64_t nonzero_of_16(const uint32_t *counts) {
    uint8_t flags[16];
    for (int i = 0; i < 16; i++) flags[i] = counts[i] != 0;
    return low_bits(load64(flags)) | low_bits(load64(flags + 8)) << 8;
}

INLINE uint64_t above_of_16(const uint8_t *bytes, uint8_t limit) {
    const uint64_t to_top_bit = 0x0101010101010101ull * (uint64_t)(127 - limit);
    return low_bits((load64(bytes) + to_top_bit) >> 7) |
           low_bits((load64(bytes + 8) + to_top_bit) >> 7) << 8;
}

#endif

#if !HAS_NEON
INLINE uint64_t nonzero_of_64(const uint32_t *counts) {
    return nonzero_of_16(counts) | nonzero_of_16(counts + 16) << 16 |
           nonzero_of_16(counts + 32) << 32 | nonzero_of_16(counts + 48) << 48;
}

INLINE uint64_t above_of_64(const uint8_t *bytes, uint8_t limit) {
    return above_of_16(bytes, limit) | above_of_16(bytes + 16, limit) << 16 |
           above_of_16(bytes + 32, limit) << 32 | above_of_16(bytes + 48, limit) << 48;
}
#endif

INLINE int count_bits(uint64_t mask) {
    mask -= mask >> 1 & 0x5555555555555555ull;
    mask = (mask & 0x3333333333333333ull) + (mask >> 2 & 0x3333333333333333ull);
    return (int)(((mask + (mask >> 4)) & 0x0F0F0F0F0F0F0F0Full) * 0x0101010101010101ull >> 56);
}

/* Appends base + i for each set bit i, and returns the new end. It may scribble on the next eight
   places: writing eight at a time makes the loop's end easier to predict. */
INLINE uint32_t *list_bits(uint64_t mask, uint32_t base, uint32_t *out) {
    uint32_t *const end = out + count_bits(mask);
    do {
        for (int i = 0; i < 8; i++) {
            *out++ = base + (uint32_t)lowest_bit(mask | 1ull << 63);
            mask &= mask - 1;
        }
    } while (out < end);
    return end;
}

#endif
