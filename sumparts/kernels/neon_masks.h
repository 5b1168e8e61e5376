/* NEON compares into lanes of ones or zeros, and has no instruction that makes them a bit mask. */
#ifndef SUMPARTS_NEON_MASKS_H
#define SUMPARTS_NEON_MASKS_H

#include <arm_neon.h>

#include "common.h"

/* Bit i is lane i of the 64. Each lane keeps its own bit, and neighbours are added three times. */
INLINE uint64_t mask_of_lanes(uint8x16_t a, uint8x16_t b, uint8x16_t c, uint8x16_t d) {
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201ull));
    const uint8x16_t halves = vpaddq_u8(vpaddq_u8(vandq_u8(a, bits), vandq_u8(b, bits)),
                                        vpaddq_u8(vandq_u8(c, bits), vandq_u8(d, bits)));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(halves, halves)), 0);
}

/* The lowest byte of each of 16 lanes. */
INLINE uint8x16_t narrow_lanes(uint32x4_t a, uint32x4_t b, uint32x4_t c, uint32x4_t d) {
    return vuzp1q_u8(vreinterpretq_u8_u16(vuzp1q_u16(vreinterpretq_u16_u32(a), vreinterpretq_u16_u32(b))),
                     vreinterpretq_u8_u16(vuzp1q_u16(vreinterpretq_u16_u32(c), vreinterpretq_u16_u32(d))));
}

#endif
