/* Types and helpers that every instruction set shares. */
#ifndef SUMPARTS_COMMON_H
#define SUMPARTS_COMMON_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "sumparts needs a little-endian processor"
#endif

/* The instruction sets that this build has kernels for. */
#if !defined(SUMPARTS_PORTABLE) && (defined(__x86_64__) || (defined(_M_X64) && !defined(_M_ARM64EC)))
#define HAS_AVX2 1
#else
#define HAS_AVX2 0
#endif
#if HAS_AVX2 && defined(__GNUC__)
#define HAS_AVX512 1
#else
#define HAS_AVX512 0
#endif
#if !defined(SUMPARTS_PORTABLE) && defined(__aarch64__)
#define HAS_NEON 1
#else
#define HAS_NEON 0
#endif

#ifdef __GNUC__
#define INLINE static inline __attribute__((always_inline))
#define PREFETCH(address) __builtin_prefetch(address)
#define lowest_bit(mask) __builtin_ctzll(mask)
typedef float aliased_float __attribute__((may_alias));
#else
#include <intrin.h>
typedef float aliased_float;
#define INLINE static __forceinline
#if HAS_AVX2
#define PREFETCH(address) _mm_prefetch((const char *)(address), _MM_HINT_T0)
#else
#define PREFETCH(address) ((void)0)
#endif
INLINE int lowest_bit(uint64_t mask) {
    unsigned long index;
    _BitScanForward64(&index, mask);
    return (int)index;
}
#endif

#define MIN(a, b) ((a) < (b) ? (a) : (b))

#define BREAK (-1)   /* the id that ends a sentence */
#define UNKNOWN (-2) /* the id of a word outside the vocabulary */

/* A matrix entry is a float whose low bits are also its index within a tile. */
#define TILE_BITS 11
#define TILE (1 << TILE_BITS)
#define INDEX_MASK (TILE - 1u)

/* Where each value is one of LEVELS, an entry takes two bytes: its index, and below that its level.
   The levels fall from 1, three to each halving, and the last is zero. Small values must not be
   raised to a lowest level: that costs semantic analogies three points. */
#define LEVEL_BITS (16 - TILE_BITS)
#define LEVELS (1 << LEVEL_BITS)
#define LEVEL_STEP 0x2AAAABu /* in a float's bits */
#define BITS_OF_ONE 0x3F800000u

INLINE uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, 4);
    return bits;
}

INLINE float float_of(uint32_t bits) {
    float value;
    memcpy(&value, &bits, 4);
    return value;
}

INLINE float value_of_level(uint32_t level) { return float_of((BITS_OF_ONE - level * LEVEL_STEP) * (level < LEVELS - 1)); }

/* `value` is from 0 to about 1. */
INLINE uint32_t nearest_level(float value) {
    return MIN((BITS_OF_ONE + LEVEL_STEP / 2 - bits_of(value)) / LEVEL_STEP, LEVELS - 1);
}

/* The bits of the float that ends in the `n` bits `tail`, and is nearest to the one with `bits`. */
INLINE uint32_t nearest_with_tail(uint32_t bits, uint32_t tail, int n) {
    const int32_t size = (int32_t)((bits & 0x7FFFFFFF) + (1u << (n - 1)) - tail);
    return (bits & 0x80000000u) | ((uint32_t)(size > 0 ? size : 0) >> n << n) | tail;
}

INLINE uint64_t load64(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, 8);
    return word;
}

INLINE uint32_t load32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, 4);
    return word;
}

/* A bijection that spreads every input bit over the whole word. */
INLINE uint64_t scramble(uint64_t word) {
    word = (word ^ (word >> 32)) * 0x9E3779B97F4A7C15ull;
    word = (word ^ (word >> 29)) * 0xD6E8FEB86659FD93ull;
    return word ^ (word >> 32);
}

/* Packed counts are numbers in 15-bit groups, lowest first; a set top bit says that more follow.
   Nearly every number is one group, so the branch is predictable, and none can overflow. */
#define MOST_GROUPS 5

INLINE uint16_t *put_number(uint16_t *out, uint64_t number) {
    for (; number >= 0x8000; number >>= 15) *out++ = (uint16_t)(number | 0x8000);
    *out++ = (uint16_t)number;
    return out;
}

/* Returns NULL where the number runs past `end`: packed counts may come from a file. */
INLINE const uint16_t *get_number(const uint16_t *in, const uint16_t *end, uint64_t *number) {
    if (in < end && *in < 0x8000) {
        *number = *in;
        return in + 1;
    }
    *number = 0;
    for (int shift = 0; in < end && shift < 15 * MOST_GROUPS; shift += 15) {
        *number |= (uint64_t)(*in & 0x7FFF) << shift;
        if (*in++ < 0x8000) return in;
    }
    return NULL;
}

/* One entry of a packed row: the gap since the last column, then the count. NULL if damaged. */
INLINE const uint16_t *get_entry(const uint16_t *in, const uint16_t *end, uint64_t columns,
                                 uint64_t *next_column, uint64_t *count) {
    uint64_t gap;
    if (end - in >= 2 && (in[0] | in[1]) < 0x8000) {
        *next_column += in[0] + 1u, *count = in[1];
        return *next_column <= columns ? in + 2 : NULL;
    }
    if (!(in = get_number(in, end, &gap)) || gap >= columns - *next_column) return NULL;
    *next_column += gap + 1;
    return get_number(in, end, count);
}

/* A group of columns: the first `contexts` words, seen within `window` on each side. */
typedef struct {
    int64_t first_column, contexts, window[2];
    const uint64_t *weights[2]; /* by distance - 1; left, then right */
    int64_t width; /* the tokens in the middle: one for a word, and any number for a term */
    int has_all;   /* no word in the text is past `contexts` */
    int by_size; /* the number of words in the window then takes the place of each one's distance */
} View;

#endif
