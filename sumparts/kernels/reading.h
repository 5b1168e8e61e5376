/* Text to token ids. */
#ifndef SUMPARTS_READING_H
#define SUMPARTS_READING_H

#include "masks.h"

#define RECENT_BYTES 12
#define TOKENS_AT_ONCE 192 /* so that their waits for memory overlap */
#define TOKEN_ROOM (TOKENS_AT_ONCE + 64 + 16)

/* A token that was seen lately, padded with spaces. One comparison finds it, whatever its length. */
typedef struct {
    uint64_t head;
    uint32_t tail;
    int32_t id;
} Recent;

/* Writes the ids of the tokens text[starts[i]:stops[i]], and adds the new ones to `table`, as yet
   uncounted. A line end is a token too. The `recent` serve only for the first `readable` tokens,
   from whose starts RECENT_BYTES can be read. */
INLINE int add_tokens(Table *table, const uint8_t *text, const uint32_t *starts, const uint32_t *stops,
                      int n, int readable, Recent *recent, int shift, int32_t *ids) {
    static const uint8_t ones_then_zeros[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    const uint64_t spaces = 0x2020202020202020ull; /* each becomes zero, and no token has one */
    uint64_t heads[TOKEN_ROOM], tags[TOKEN_ROOM];
    uint32_t tails[TOKEN_ROOM];
    Recent *places[TOKEN_ROOM];
    int misses[TOKEN_ROOM], missed = 0;
    for (int i = 0; i < readable; i++) {
        const uint32_t size = stops[i] - starts[i];
        const uint8_t *token = text + starts[i], *mask = ones_then_zeros + RECENT_BYTES - MIN(size, RECENT_BYTES);
        const uint64_t head = (load64(token) ^ spaces) & load64(mask);
        const uint32_t tail = (load32(token + 8) ^ (uint32_t)spaces) & load32(mask + 8);
        heads[i] = head, tails[i] = tail;
        places[i] = recent + ((head + tail * 0x100000001ull) * 0x9E3779B97F4A7C15ull >> shift);
        PREFETCH(places[i]);
    }
    for (int i = 0; i < readable; i++) {
        ids[i] = places[i]->id;
        misses[missed] = i;
        missed += ((places[i]->head ^ heads[i]) | (places[i]->tail ^ tails[i])) != 0;
    }
    for (int i = readable; i < n; i++) misses[missed++] = i;
    for (int i = 0; i < missed; i++) {
        const uint8_t *token = text + starts[misses[i]];
        const int64_t size = stops[misses[i]] - starts[misses[i]];
        tags[i] = size < 8 && misses[i] < readable ? short_tag(load64(token), size) : tag_of(token, size);
        PREFETCH(home_slot(table, tags[i]));
    }
    for (int i = 0; i < missed; i++) {
        const int at = misses[i];
        const uint8_t *token = text + starts[at];
        const int64_t size = stops[at] - starts[at];
        const int64_t id = *token == '\n' || *token == '\r' ? BREAK : add_tagged(table, token, size, tags[i], 0);
        if (id == NO_MEMORY) return NO_MEMORY;
        ids[at] = (int32_t)id;
        if (at < readable && size < RECENT_BYTES) { /* so its padding tells it from any longer token */
            const Recent seen = {heads[at], tails[at], (int32_t)id};
            *places[at] = seen;
        }
    }
    return 0;
}

#endif

/* Appends base + i for each set bit i, as list_bits does. */
TARGET INLINE uint32_t *FOR_ISA(list_places)(uint64_t mask, uint32_t base, uint32_t *out) {
#if LANES == 16
    __m512i numbers = _mm512_add_epi32(_mm512_set1_epi32((int)base),
                                       _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    for (int i = 0; i < 4; i++, mask >>= 16) {
        _mm512_storeu_si512(out, _mm512_mask_compress_epi32(numbers, (__mmask16)mask, numbers));
        out += _mm_popcnt_u32((uint16_t)mask);
        numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32(16));
    }
    return out;
#else
    return list_bits(mask, base, out);
#endif
}

/* Splits `text`, which is under 4 GiB, at ASCII white space, as str.split does, with a BREAK for each
   CR or LF. Returns how many ids it wrote, at most `length`, or NO_MEMORY. */
TARGET static int64_t FOR_ISA(split_text)(Table *table, const uint8_t *text, int64_t length, int32_t *ids) {
    const uint64_t white_space = 0x1F0003E00ull, line_end_bytes = 1 << '\n' | 1 << '\r';
    const int recent_bits = length < 1 << 12 ? 4 : length < 1 << 19 ? 12 : 15, shift = 64 - recent_bits;
    Recent *recent = calloc((size_t)1 << recent_bits, sizeof(Recent));
    uint32_t starts[TOKEN_ROOM], stops[TOKEN_ROOM], *next_start = starts, *next_stop = stops;
    uint64_t word_before = 0, line_end_before = 0; /* whether the byte before `base` is one */
    int64_t n = 0;
    int failed = !recent;
    for (int64_t base = 0; base <= length && !failed; base += 64) {
        uint8_t last[64];
        const uint8_t *bytes = text + base;
        const int is_near_end = length - base < 64 + RECENT_BYTES;
        if (length - base < 64) { /* nothing is read past the text */
            memset(last, ' ', 64);
            bytes = memcpy(last, bytes, length - base);
        }
        PREFETCH((const void *)((uintptr_t)text + base + 1024));
        uint64_t in_word = ~FOR_ISA(bytes_at_most)(bytes, ' '), line_ends = 0;
        for (uint64_t controls = FOR_ISA(bytes_at_most)(bytes, ' ' - 1); controls; controls &= controls - 1) {
            const int at = lowest_bit(controls);
            in_word |= (~white_space >> bytes[at] & 1) << at;
            line_ends |= (line_end_bytes >> bytes[at] & 1) << at;
        }
        const uint64_t after_word = in_word << 1 | word_before, after_line_end = line_ends << 1 | line_end_before;
        next_start = FOR_ISA(list_places)((in_word & ~after_word) | line_ends, (uint32_t)base, next_start);
        next_stop = FOR_ISA(list_places)((after_word & ~in_word) | after_line_end, (uint32_t)base, next_stop);
        word_before = in_word >> 63, line_end_before = line_ends >> 63;
        const int whole = (int)(next_stop - stops);
        if (whole >= TOKENS_AT_ONCE || is_near_end) {
            failed = add_tokens(table, text, starts, stops, whole, is_near_end ? 0 : whole, recent, shift, ids + n);
            n += whole;
            starts[0] = starts[whole]; /* a token may go on */
            next_start -= whole, next_stop = stops;
        }
    }
    free(recent);
    if (failed) return NO_MEMORY;
    for (int64_t i = 0; i < n; i++)
        if (ids[i] != BREAK) table->counts[ids[i]]++;
    return n;
}
