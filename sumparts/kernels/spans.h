/* Spans: runs of two to LONGEST_TERM tokens that begin and end with a content word, and hold nothing
   but those and connectors. */
#ifndef SUMPARTS_SPANS_H
#define SUMPARTS_SPANS_H

#include "masks.h"

#define LONGEST_TERM 6
#define FIRST_CONNECTOR 8 /* as in terms/word_kinds.py */
#define FIRST_CONTENT 16
#define STARTS_PER_MASK 56
#define STARTS_AT_ONCE (16 * STARTS_PER_MASK) /* so that their spans stay in the first cache */

typedef struct {
    uint64_t hashes[STARTS_AT_ONCE * (LONGEST_TERM - 1)];
    uint32_t starts[STARTS_AT_ONCE * (LONGEST_TERM - 1) + 8];
    int ends[LONGEST_TERM + 1]; /* the spans go by length, and those of length n end at ends[n] */
    uint8_t kinds[STARTS_AT_ONCE + 64];
} Spans;

INLINE uint64_t hash_span(const int32_t *ids, int length) {
    uint64_t hash = (uint64_t)length << 56;
    for (int i = 0; i + 1 < length; i += 2)
        hash = (hash ^ hash >> 32 ^ load64((const uint8_t *)(ids + i))) * 0x9E3779B97F4A7C15ull;
    if (length & 1) hash += (uint32_t)ids[length - 1] * 0xC2B2AE3D27D4EB4Full;
    hash = (hash ^ hash >> 32) * 0xD6E8FEB86659FD93ull;
    return hash ^ hash >> 32;
}

INLINE void list_spans_of(int length, const int32_t *ids, int masks, uint64_t *open, const uint64_t *content,
                          const uint64_t *allowed, const uint8_t *sketch, uint64_t mask, int shift,
                          Spans *spans) {
    uint32_t *end = spans->starts + spans->ends[length - 1];
    for (int i = 0; i < masks; i++) {
        end = list_bits(open[i] & content[i] >> (length - 1), (uint32_t)(i * STARTS_PER_MASK), end);
        open[i] &= allowed[i] >> (length - 1);
    }
    const int stop = spans->ends[length] = (int)(end - spans->starts);
    for (int i = spans->ends[length - 1]; i < stop; i++) {
        spans->hashes[i] = hash_span(ids + spans->starts[i], length);
        PREFETCH(sketch + ((spans->hashes[i] & mask) >> shift));
    }
}

/* Lists the spans that begin among the first `starts` ids, and fetches sketch[(hash & mask) >> shift]. */
static int list_spans(const int32_t *ids, int starts, const uint8_t *kinds, const uint8_t *sketch,
                      uint64_t mask, int shift, Spans *spans) {
    uint64_t open[16], content[16], allowed[16];
    const int masks = (starts + STARTS_PER_MASK - 1) / STARTS_PER_MASK, read = starts + LONGEST_TERM;
    for (int i = 0; i < read; i++) spans->kinds[i] = kinds[ids[i] + 2];
    memset(spans->kinds + read, 0, 64 - LONGEST_TERM);
    for (int i = 0; i < masks; i++) {
        content[i] = above_of_64(spans->kinds + i * STARTS_PER_MASK, FIRST_CONTENT - 1);
        allowed[i] = above_of_64(spans->kinds + i * STARTS_PER_MASK, FIRST_CONNECTOR - 1);
        open[i] = content[i] & ((1ull << MIN(starts - i * STARTS_PER_MASK, STARTS_PER_MASK)) - 1);
    }
    spans->ends[1] = 0;
    list_spans_of(2, ids, masks, open, content, allowed, sketch, mask, shift, spans);
    list_spans_of(3, ids, masks, open, content, allowed, sketch, mask, shift, spans);
    list_spans_of(4, ids, masks, open, content, allowed, sketch, mask, shift, spans);
    list_spans_of(5, ids, masks, open, content, allowed, sketch, mask, shift, spans);
    list_spans_of(6, ids, masks, open, content, allowed, sketch, mask, shift, spans);
    return spans->ends[LONGEST_TERM];
}

#endif
