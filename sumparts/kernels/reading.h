/* Text to token ids. */
#ifndef SUMPARTS_READING_H
#define SUMPARTS_READING_H

#define RECENT_BYTES 12
#define TOKENS_AT_ONCE 192 /* so that their waits for memory overlap */

/* A token that was seen lately, padded with spaces. One comparison finds it, whatever its length. */
typedef struct {
    uint64_t head;
    uint32_t tail;
    int32_t id;
} Recent;

typedef struct {
    int64_t start, size, place; /* in the text, and among the ids */
    Recent key, *recent;        /* NULL near the end of the text */
} Token;

/* The place of a token's first RECENT_BYTES among the `recent`. So many bytes must be readable. */
INLINE Recent *recent_place(const uint8_t *token, int64_t size, Recent *recent, int shift, Recent *key) {
    static const uint8_t ones_then_zeros[32] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    const uint8_t *mask = ones_then_zeros + RECENT_BYTES - MIN(size, RECENT_BYTES);
    const uint64_t spaces = 0x2020202020202020ull; /* each becomes zero, and no token has one */
    key->head = (load64(token) ^ spaces) & load64(mask);
    key->tail = (uint32_t)(((load64(token + 4) ^ spaces) & load64(mask + 4)) >> 32);
    return recent + ((key->head * 0x9E3779B97F4A7C15ull + key->tail * 0xD6E8FEB86659FD93ull) >> shift);
}

/* Writes the tokens' ids, and adds the new ones to `table`, as yet uncounted. */
static int add_tokens(Table *table, const uint8_t *text, int64_t length, const Token *tokens, int n,
                      int32_t *ids) {
    uint64_t tags[TOKENS_AT_ONCE + 64];
    int misses[TOKENS_AT_ONCE + 64], missed = 0;
    for (int i = 0; i < n; i++) {
        const Token *token = tokens + i;
        const Recent *recent = token->recent;
        misses[missed] = i;
        missed += !recent || ((recent->head ^ token->key.head) | (recent->tail ^ token->key.tail) |
                              (token->size > RECENT_BYTES)) != 0;
        if (recent) ids[token->place] = recent->id;
    }
    for (int i = 0; i < missed; i++) {
        const int64_t start = tokens[misses[i]].start, size = tokens[misses[i]].size;
        tags[i] = size < 8 && start + 8 <= length ? short_tag(load64(text + start), size)
                                                  : tag_of(text + start, size);
        PREFETCH(home_slot(table, tags[i]));
    }
    for (int i = 0; i < missed; i++) {
        const Token *token = tokens + misses[i];
        const int64_t id = add_tagged(table, text + token->start, token->size, tags[i], 0);
        if (id < 0) return NO_MEMORY;
        ids[token->place] = (int32_t)id;
        if (token->recent && token->size <= RECENT_BYTES) {
            *token->recent = token->key;
            token->recent->id = (int32_t)id;
        }
    }
    return 0;
}

#endif

/* Splits `text` at ASCII white space, as str.split does, with a BREAK for each CR or LF.
   Returns how many ids it wrote, at most `length`, or NO_MEMORY. */
TARGET static int64_t FOR_ISA(split_text)(Table *table, const uint8_t *text, int64_t length, int32_t *ids) {
    const uint64_t spaces = 0x1F0003E00ull, line_ends = 1 << '\n' | 1 << '\r';
    const int recent_bits = length < 1 << 12 ? 4 : length < 1 << 19 ? 12 : 15, shift = 64 - recent_bits;
    Recent *recent = calloc((size_t)1 << recent_bits, sizeof(Recent));
    Token tokens[TOKENS_AT_ONCE + 64];
    int64_t n = 0, start = 0;
    int waiting = 0, failed = !recent;
    for (int64_t base = 0; base <= length && !failed; base += 64) {
        uint8_t last[64];
        const uint8_t *bytes = text + base;
        const int is_near_end = length - base < 64 + RECENT_BYTES;
        if (length - base < 64) { /* one space ends the last token; nothing is read past the text */
            memset(last, 'x', 64);
            memcpy(last, bytes, length - base);
            last[length - base] = ' ';
            bytes = last;
        }
        for (uint64_t mask = FOR_ISA(bytes_at_most)(bytes, ' '); mask; mask &= mask - 1) {
            const int at = lowest_bit(mask), byte = bytes[at];
            const int64_t size = base + at - start;
            if (!(spaces >> byte & 1)) continue;
            if (size) {
                Token *token = tokens + waiting++;
                token->start = start, token->size = size, token->place = n++;
                if (is_near_end) {
                    token->recent = NULL;
                } else {
                    token->recent = recent_place(text + start, size, recent, shift, &token->key);
                    PREFETCH(token->recent);
                }
            }
            if (line_ends >> byte & 1) ids[n++] = BREAK;
            start = base + at + 1;
        }
        if (waiting >= TOKENS_AT_ONCE || is_near_end) {
            failed = add_tokens(table, text, length, tokens, waiting, ids);
            waiting = 0;
        }
    }
    free(recent);
    if (failed) return NO_MEMORY;
    for (int64_t i = 0; i < n; i++)
        if (ids[i] != BREAK) table->counts[ids[i]]++;
    return n;
}
