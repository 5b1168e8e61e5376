/* Text to token ids. */

/* Splits `text` at ASCII white space, as str.split does, with a BREAK for each CR or LF.
   Returns how many ids it wrote, at most `length`, or NO_MEMORY. */
TARGET static int64_t FOR_ISA(split_text)(Table *table, const uint8_t *text, int64_t length, int32_t *ids) {
    const uint64_t spaces = 0x1F0003E00ull, line_ends = 1 << '\n' | 1 << '\r';
    int64_t n = 0, start = 0;
    for (int64_t base = 0; base <= length; base += 64) {
        uint8_t last[64];
        const uint8_t *bytes = text + base;
        if (length - base < 64) { /* one space ends the last token; nothing is read past the text */
            memset(last, 'x', 64);
            memcpy(last, bytes, length - base);
            last[length - base] = ' ';
            bytes = last;
        }
        for (uint64_t mask = FOR_ISA(bytes_at_most)(bytes, ' '); mask; mask &= mask - 1) {
            int at = lowest_bit(mask);
            if (!(spaces >> bytes[at] & 1)) continue;
            int64_t size = base + at - start;
            if (size) {
                const uint8_t *token = text + start;
                uint64_t tag = size < 8 && start + 8 <= length ? short_tag(load64(token), size)
                                                               : tag_of(token, size);
                if ((ids[n++] = (int32_t)add_tagged(table, token, size, tag, 1)) < 0) return NO_MEMORY;
            }
            if (line_ends >> bytes[at] & 1) ids[n++] = BREAK;
            start = base + at + 1;
        }
    }
    return n;
}
