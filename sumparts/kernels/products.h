/* The sparse matrix times a dense one.

   Dense rows are held as bfloat16, so that a tile of them stays in cache. A line of 16 words holds
   32 columns: word j has column j in its high half, and column j + 16 in its low half. The word as
   a whole is read as column j, with no masking, and is rounded with that in mind.
   Sums are float32, and each is one chain in entry order, however the rows are shared out. */

TARGET static void FOR_ISA(rows_to_bfloat16)(Rows dense, const float *row_scales, uint32_t *restrict out) {
    for (int64_t row = 0; row < dense.count; row++) {
        const float scale = row_scales ? row_scales[row] : 1, *in = row_of(dense, row);
        for (int64_t left = dense.width; left > 0; left -= 2 * LINE, in += 2 * LINE, out += LINE) {
            const float *second = left > LINE ? in + LINE : in;
            const uint32_t kept = left > LINE ? 0xFFFF : 0;
#pragma omp simd simdlen(LANES)
            for (int j = 0; j < LINE; j++) { /* + 0 keeps -0 from making a zero word subnormal */
                union { float value; uint32_t bits; } high = {scale * in[j]}, low = {scale * second[j] + 0.0f};
                out[j] = nearest_with_tail(high.bits, (low.bits + 0x8000) >> 16 & kept, 16);
            }
        }
    }
}

#define PER_LINE (LINE / LANES)
#define MOST_LINES (REGISTERS >= 8 * PER_LINE ? 7 : REGISTERS >= 4 * PER_LINE + 4 ? 4 : 2) /* of sums that fit in the registers */
#define INDEX_OF(i) (levels ? ((const uint16_t *)entries)[i] >> LEVEL_BITS : ((const uint32_t *)entries)[i] & INDEX_MASK)
#define VALUE_OF(i) (levels ? levels[((const uint16_t *)entries)[i] & (LEVELS - 1)] : ((const aliased_float *)entries)[i])

/* So many `lines` of out's columns. That is a constant at each call, so the sums stay in registers.
   So is whether there are `levels`. */
TARGET INLINE void FOR_ISA(multiply_strip)(const void *entries, const float *levels, const uint32_t *offsets,
                                           const uint32_t *dense, int64_t stride, Rows out, const int lines) {
    float *target = out.data;
    for (int64_t row = 0; row < out.count; row++, target += out.stride) {
        const int64_t end = offsets[row + 1];
        if (offsets[row] == end) continue;
        floats sums[7 * PER_LINE];
        UNROLLED for (int v = 0; v < lines * PER_LINE; v++) sums[v] = LOAD(target + v * LANES);
        UNROLLED for (int line = 0; line < lines; line++)
            PREFETCH((const void *)((uintptr_t)(target + line * LINE) + 8 * out.stride));
        for (int64_t i = offsets[row]; i < end; i++) {
            const uint32_t *packed = dense + INDEX_OF(i) * stride;
            const floats value = SPLAT(VALUE_OF(i));
            PREFETCH((const void *)((uintptr_t)entries + (levels ? 2 : 4) * i + 1024));
            UNROLLED for (int line = 0; line < lines; line += 2) {
                UNROLLED for (int v = line * PER_LINE; v < (line + 1) * PER_LINE; v++) {
                    words pairs = LOAD_WORDS(packed + v * LANES - line / 2 * LINE);
                    IN_REGISTER(pairs);
                    sums[v] = MULTIPLY_ADD(sums[v], value, AS_FLOATS(pairs));
                    if (line + 1 < lines) sums[v + PER_LINE] = MULTIPLY_ADD(sums[v + PER_LINE], value, LOW_HALVES(pairs));
                    BEFORE_NEXT_LOAD(sums[v]);
                    if (line + 1 < lines) BEFORE_NEXT_LOAD(sums[v + PER_LINE]);
                }
            }
        }
        UNROLLED for (int v = 0; v < lines * PER_LINE; v++) STORE(target + v * LANES, sums[v]);
    }
}

/* out += entries @ dense. Row r of tile t is entries[offsets[t * tile_stride + r] : the next offset],
   and indexes the TILE dense rows from t * TILE, few enough to stay in L2. */
TARGET static void FOR_ISA(multiply_tiles)(const void *entries, int entry_bytes, const uint32_t *offsets,
                                           int64_t tile_stride, const uint32_t *dense, int64_t dense_rows, Rows out) {
    const int64_t stride = packed_stride(out.width);
    float levels[LEVELS];
    for (uint32_t level = 0; level < LEVELS; level++) levels[level] = value_of_level(level);
    for (int64_t first = 0; first < dense_rows; first += TILE, offsets += tile_stride) {
        const int64_t tile_entries = offsets[out.count] - offsets[0], tile_rows = MIN(TILE, dense_rows - first);
        for (int64_t done = 0, lines; tile_entries && done < out.width; done += lines * LINE) {
            const int64_t left = (out.width - done) / LINE;
            lines = left <= MOST_LINES ? left : MOST_LINES / 2 * 2;
            const uint32_t *tile = dense + first * stride + done / 2;
            const Rows strip = rows_at(out.data + done, out.count, lines * LINE, out.stride);
            /* Reading the tile in order is far quicker than missing each of its rows at first use. */
            if (tile_entries > tile_rows)
                for (int64_t row = 0; row < tile_rows; row++)
                    for (int64_t j = 0; 2 * j < strip.width; j += LINE) (void)((const volatile uint32_t *)tile)[row * stride + j];
#define STRIP_OF(n) \
    if (n <= MOST_LINES && lines == n && entry_bytes == 2) FOR_ISA(multiply_strip)(entries, levels, offsets, tile, stride, strip, n); \
    if (n <= MOST_LINES && lines == n && entry_bytes == 4) FOR_ISA(multiply_strip)(entries, NULL, offsets, tile, stride, strip, n)
            STRIP_OF(1); STRIP_OF(2); STRIP_OF(3); STRIP_OF(4); STRIP_OF(5); STRIP_OF(6); STRIP_OF(7);
#undef STRIP_OF
        }
    }
}

#undef PER_LINE
#undef MOST_LINES
#undef INDEX_OF
#undef VALUE_OF
