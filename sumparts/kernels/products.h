/* The sparse matrix times a dense one.

   The product is bound by how fast dense rows come out of the cache, so they are held as bfloat16:
   word j of a packed row has column j in its high half and column j + width / 2 in its low half.
   The word as a whole is read as column j, with no masking, and is rounded with that in mind.
   Sums are float32, and each is one chain in entry order, however the rows are shared out. */

TARGET static void FOR_ISA(rows_to_bfloat16)(const float *dense, const float *row_scales, int64_t rows,
                                   int64_t half, uint32_t *restrict out) {
    for (int64_t row = 0; row < rows; row++, dense += 2 * half, out += half) {
        const float scale = row_scales ? row_scales[row] : 1;
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < half; j++) { /* + 0 keeps -0 from making a zero word subnormal */
            union { float value; uint32_t bits; } high = {scale * dense[j]}, low = {scale * dense[half + j] + 0.0f};
            out[j] = nearest_with_tail(high.bits, (low.bits + 0x8000) >> 16, 16);
        }
    }
}

/* `vectors` is a constant at each call, so that the sums stay in registers. */
TARGET INLINE void FOR_ISA(multiply_strip)(const uint32_t *entries, const uint32_t *offsets, int64_t rows,
                                       const uint32_t *dense, int64_t half, float *out, const int vectors) {
    if (offsets[0] == offsets[rows]) return;
    const uint32_t *last = entries + offsets[rows] - 1;
    for (int64_t row = 0; row < rows; row++, out += 2 * half) {
        const uint32_t *entry = entries + offsets[row], *end = entries + offsets[row + 1];
        if (entry == end) continue;
        floats low[4], high[4];
        for (int v = 0; v < vectors; v++) {
            high[v] = ((floats *)out)[v];
            low[v] = ((floats *)(out + half))[v];
        }
        for (int j = 0; j < vectors * LANES; j += 16) {
            PREFETCH((const void *)((uintptr_t)(out + j) + 16 * half));
            PREFETCH((const void *)((uintptr_t)(out + j) + 20 * half));
        }
        for (; entry < end; entry++) {
            const uint32_t *coming = dense + (*(last - entry > 12 ? entry + 12 : last) & INDEX_MASK) * half;
            for (int j = 0; j < vectors * LANES; j += LANES == 16 ? 32 : 16) PREFETCH(coming + j);
            const words *pairs = (const words *)(dense + (*entry & INDEX_MASK) * half);
            const float value = *(const aliased_float *)entry;
            for (int v = 0; v < vectors; v++) {
                words pair = pairs[v];
                IN_REGISTER(pair);
                high[v] += value * AS_FLOATS(pair);
                low[v] += value * AS_FLOATS(pair << 16);
            }
        }
        for (int v = 0; v < vectors; v++) {
            ((floats *)out)[v] = high[v];
            ((floats *)(out + half))[v] = low[v];
        }
    }
}

/* out += entries @ dense. Row r of tile t is entries[offsets[t * rows + r] : the next offset], and
   indexes the TILE dense rows from t * TILE, few enough to stay in L2. `half` is a multiple of 16. */
TARGET static void FOR_ISA(multiply_tiles)(const uint32_t *entries, const uint32_t *offsets, int64_t tiles,
                                       int64_t rows, const uint32_t *dense, int64_t dense_rows,
                                       int64_t half, float *out) {
    for (int64_t tile = 0; tile < tiles; tile++) {
        const uint32_t *tile_offsets = offsets + tile * rows, *block = dense + tile * TILE * half;
        /* Reading the block in order is far quicker than missing each of its rows at first use. */
        const int64_t block_rows = MIN(TILE, dense_rows - tile * TILE);
        if (tile_offsets[rows] - tile_offsets[0] > block_rows)
            for (int64_t i = 0; i < block_rows * half; i += 16) (void)((const volatile uint32_t *)block)[i];
        int64_t j = 0;
        for (; j + 4 * LANES <= half; j += 4 * LANES)
            FOR_ISA(multiply_strip)(entries, tile_offsets, rows, block + j, half, out + j, 4);
        if (half - j == 3 * LANES) FOR_ISA(multiply_strip)(entries, tile_offsets, rows, block + j, half, out + j, 3);
        if (half - j == 2 * LANES) FOR_ISA(multiply_strip)(entries, tile_offsets, rows, block + j, half, out + j, 2);
        if (half - j == LANES) FOR_ISA(multiply_strip)(entries, tile_offsets, rows, block + j, half, out + j, 1);
    }
}
