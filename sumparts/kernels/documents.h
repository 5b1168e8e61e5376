/* Weighted sums of float32 rows. Each column is one chain in entry order, so a sum's bits depend on
   nothing but its own entries. */

/* Rows from `rows` on are those of `extra`. */
#define ROW(i) (ids[i] < rows ? table + ids[i] * width : extra + (ids[i] - rows) * width)

/* `vectors` is a constant at each call, so that the sums stay in registers. */
TARGET INLINE void FOR_ISA(sum_strip)(const float *values, const int32_t *ids, int64_t n,
                                      const float *table, int64_t rows, const float *extra,
                                      int64_t width, int64_t column, float *out, const int vectors) {
    floats sums[16];
    for (int v = 0; v < vectors; v++) sums[v] = ZEROS;
    for (int64_t i = 0; i < n; i++) {
        const float *row = ROW(i) + column;
        if (!column && i + 8 < n) /* for the later strips too */
            for (int64_t j = 0; j < width + LINE - 1; j += LINE) PREFETCH(ROW(i + 8) + MIN(j, width - 1));
        for (int v = 0; v < vectors; v++) sums[v] = MULTIPLY_ADD(sums[v], SPLAT(values[i]), LOAD(row + v * LANES));
    }
    for (int v = 0; v < vectors; v++) STORE(out + column + v * LANES, sums[v]);
}

/* out = the sum of values[i] * row ids[i]. */
TARGET static void FOR_ISA(weighted_sum)(const float *values, const int32_t *ids, int64_t n,
                                         const float *table, int64_t rows, const float *extra,
                                         int64_t width, float *out) {
#define STRIP(vectors) FOR_ISA(sum_strip)(values, ids, n, table, rows, extra, width, j, out, vectors)
    int64_t j = 0;
    if (width < LANES) {
        for (; j < width; j++) {
            out[j] = 0;
            for (int64_t i = 0; i < n; i++) out[j] += values[i] * ROW(i)[j];
        }
        return;
    }
    if (LANES == 16) /* which has twice as many registers */
        for (; j + 16 * LANES <= width; j += 16 * LANES) STRIP(16);
    for (; j + 8 * LANES <= width; j += 8 * LANES) STRIP(8);
    for (; j + 4 * LANES <= width; j += 4 * LANES) STRIP(4);
    for (; j + 2 * LANES <= width; j += 2 * LANES) STRIP(2);
    for (; j < width; j += LANES) {
        j = MIN(j, width - LANES); /* the last strip may overlap the one before it */
        STRIP(1);
    }
#undef STRIP
}

#undef ROW

/* One step of Adagrad for a row, whose sum of squared gradients so far is `*squares`. */
TARGET static void FOR_ISA(adagrad_row)(const float *gradient, int64_t width, float rate,
                                        float *squares, float *row) {
    *squares += FOR_ISA(dot)(gradient, gradient, width);
    if (*squares > 0) FOR_ISA(add_scaled)(row, -rate / sqrtf(*squares), gradient, width);
}
