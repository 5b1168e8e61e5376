/* Short runs of word ids: finding, hashing and adding them up, with few branches on their lengths. */
#ifndef SUMPARTS_RUNS_H
#define SUMPARTS_RUNS_H

#include "masks.h"

#define RUN_PIECE 8 /* ids that are handled at once */

typedef struct {
    uint64_t pairs[RUN_PIECE / 2];
} Piece;

/* The first min(length, RUN_PIECE) ids and then zeros. Nothing is read from `end` on. */
INLINE Piece piece_of(const int32_t *ids, int64_t length, const int32_t *end) {
    static const int32_t ones_then_zeros[2 * RUN_PIECE] = {-1, -1, -1, -1, -1, -1, -1, -1};
    const uint8_t *mask = (const uint8_t *)(ones_then_zeros + RUN_PIECE - MIN(length, RUN_PIECE));
    int32_t last[RUN_PIECE];
    Piece piece;
    if (end - ids < RUN_PIECE) {
        for (int i = 0; i < RUN_PIECE; i++) last[i] = i < end - ids ? ids[i] : 0;
        ids = last;
    }
    for (int i = 0; i < RUN_PIECE / 2; i++)
        piece.pairs[i] = load64((const uint8_t *)ids + 8 * i) & load64(mask + 8 * i);
    return piece;
}

INLINE uint64_t hash_run(const int32_t *ids, int64_t length, const int32_t *end) {
    uint64_t hash = (uint64_t)length << 56;
    do {
        const Piece piece = piece_of(ids, length, end);
        hash = scramble(hash + piece.pairs[0] * 0x9E3779B97F4A7C15ull + piece.pairs[1] * 0xC2B2AE3D27D4EB4Full +
                        piece.pairs[2] * 0xD6E8FEB86659FD93ull + piece.pairs[3] * 0x2545F4914F6CDD1Dull);
    } while ((length -= RUN_PIECE) > 0 && (ids += RUN_PIECE));
    return hash;
}

INLINE int same_run(const int32_t *a, const int32_t *b, int64_t length, const int32_t *end) {
    if (length > RUN_PIECE) return !memcmp(a, b, 4 * (size_t)length);
    const Piece first = piece_of(a, length, end), second = piece_of(b, length, end);
    uint64_t differences = 0;
    for (int i = 0; i < RUN_PIECE / 2; i++) differences |= first.pairs[i] ^ second.pairs[i];
    return !differences;
}

/* `out` must have room for RUN_PIECE ids, however short the run. */
INLINE void copy_run(const int32_t *ids, int64_t length, const int32_t *end, int32_t *out) {
    if (length <= RUN_PIECE && end - ids >= RUN_PIECE) memcpy(out, ids, 4 * RUN_PIECE);
    else memcpy(out, ids, 4 * (size_t)length);
}

INLINE int has_negative(const int32_t *ids, int64_t length, const int32_t *end) {
    const Piece piece = piece_of(ids, length, end);
    return ((piece.pairs[0] | piece.pairs[1] | piece.pairs[2] | piece.pairs[3]) & 0x8000000080000000ull) != 0;
}

/* What find_runs in tokens.pxi does, where 2 <= shortest and longest <= RUN_PIECE. */
static int64_t find_short_runs(const int32_t *ids, const uint8_t *joined, int64_t n, int64_t first,
                               int64_t last, int64_t shortest, int64_t longest, int64_t *starts,
                               int64_t *stops) {
    const int step = 48; /* leaves enough bits of the mask to see where any short run stops */
    int64_t found = 0;
    for (int64_t base = first; base < MIN(last, n); base += step) {
        uint8_t tail[64];
        const uint8_t *flags = joined + base;
        if (n - base < 64) {
            memset(tail, 0, 64);
            flags = (const uint8_t *)memcpy(tail, flags, (size_t)(n - base));
        }
        const uint64_t breaks = ~above_of_64(flags, 0) | (base == 0) | 1ull << 63;
        uint64_t begins = breaks & ~(breaks >> 1) & ((1ull << MIN(last - base, step)) - 1);
        for (; begins; begins &= begins - 1) {
            const int at = lowest_bit(begins), length = 1 + lowest_bit(breaks >> (at + 1));
            starts[found] = base + at;
            stops[found] = base + at + length;
            found += (length >= shortest) & (length <= longest) & !has_negative(ids + base + at, length, ids + n);
        }
    }
    return found;
}

/* Numbers the distinct ones among `n` runs in order of arrival, and returns how many there are.
   Run i is ids[offsets[i]:offsets[i + 1]]. It gets the number groups[i], which firsts[groups[i]]
   was the first to get. `slots` are zero, and there are mask + 1 > n of them. */
static int64_t group_runs(const int32_t *ids, const int64_t *offsets, int64_t n, uint64_t *slots,
                          uint64_t mask, int32_t *groups, int64_t *firsts) {
    enum { AHEAD = 16 };
    const int32_t *end = ids + offsets[n];
    uint64_t hashes[AHEAD];
    int64_t distinct = 0;
    for (int64_t i = -AHEAD; i < n; i++) {
        uint64_t *hash = hashes + ((i + AHEAD) & (AHEAD - 1));
        if (i >= 0) {
            const int64_t length = offsets[i + 1] - offsets[i];
            const uint64_t tag = *hash << 8 >> 32 << 32; /* the top bits chose the bucket */
            for (uint64_t slot = *hash & mask;; slot = (slot + 1) & mask) {
                if (!slots[slot]) {
                    slots[slot] = tag | (uint64_t)(i + 1);
                    firsts[distinct] = i;
                    groups[i] = (int32_t)distinct++;
                    break;
                }
                const int64_t other = (int64_t)(uint32_t)slots[slot] - 1;
                if (!((slots[slot] ^ tag) >> 32) && offsets[other + 1] - offsets[other] == length &&
                    same_run(ids + offsets[i], ids + offsets[other], length, end)) {
                    groups[i] = groups[other];
                    break;
                }
            }
        }
        if (i + AHEAD < n) {
            const int64_t *offset = offsets + i + AHEAD;
            *hash = hash_run(ids + offset[0], offset[1] - offset[0], end);
            PREFETCH(slots + (*hash & mask));
        }
    }
    return distinct;
}

#endif
