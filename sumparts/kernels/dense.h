/* Small dense products, for the kernels that do several in one call without the GIL.

   Each result is one chain of sums in order, so its bits don't depend on how rows are shared out. */

#define PATCH_ROWS 6
#define PATCH_VECTORS (REGISTERS == 32 ? 4 : 2)
#define INNER_AT_ONCE 128 /* so that a panel of `right` stays in L1 */

/* A patch of `out`. `rows` and `vectors` are constants at each call, so that it stays in registers. */
TARGET INLINE void FOR_ISA(multiply_patch)(const float *left, int64_t row_stride, int64_t inner_stride, Rows right,
                                           float *out, int64_t out_stride, int add, const int rows, const int vectors) {
    floats sums[PATCH_ROWS][PATCH_VECTORS], factors[PATCH_VECTORS];
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = add ? LOAD(out + r * out_stride + v * LANES) : ZEROS;
    for (int64_t k = 0; k < right.count; k++, left += inner_stride, right.data += right.stride) {
        UNROLLED for (int v = 0; v < vectors; v++) factors[v] = LOAD(right.data + v * LANES);
        UNROLLED for (int r = 0; r < rows; r++) {
            const floats value = SPLAT(left[r * row_stride]);
            UNROLLED for (int v = 0; v < vectors; v++) sums[r][v] = MULTIPLY_ADD(sums[r][v], value, factors[v]);
        }
    }
    UNROLLED for (int r = 0; r < rows; r++)
        UNROLLED for (int v = 0; v < vectors; v++) STORE(out + r * out_stride + v * LANES, sums[r][v]);
}

TARGET INLINE void FOR_ISA(multiply_panel)(const float *left, int64_t row_stride, int64_t inner_stride, Rows right,
                                           Rows out, int add, const int vectors) {
    int64_t row = 0;
#define PATCHES_OF(n) for (; row + n <= out.count; row += n) \
    FOR_ISA(multiply_patch)(left + row * row_stride, row_stride, inner_stride, right, row_of(out, row), out.stride, add, n, vectors)
    PATCHES_OF(PATCH_ROWS); PATCHES_OF(4); PATCHES_OF(1);
#undef PATCHES_OF
}

/* out = left @ right, or += if `add`. left[r, k] is at r * row_stride + k * inner_stride, so `left` may
   be a transpose. out.width is a multiple of LINE, and `right` has at least one row. */
TARGET static void FOR_ISA(dense_product)(const float *left, int64_t row_stride, int64_t inner_stride, Rows right,
                                          Rows out, int add) {
    for (int64_t k = 0; k < right.count; k += INNER_AT_ONCE, add = 1) {
        for (int64_t column = 0; column < out.width; column += PATCH_VECTORS * LANES) {
            const int64_t vectors = MIN(PATCH_VECTORS, (out.width - column) / LANES);
            Rows panel = some_rows(right, k, INNER_AT_ONCE), target = out;
            panel.data += column, target.data += column;
#define PANEL_OF(n) if (n == PATCH_VECTORS || (LANES == LINE && n < PATCH_VECTORS)) if (vectors == n) \
    FOR_ISA(multiply_panel)(left + k * inner_stride, row_stride, inner_stride, panel, target, add, n)
            PANEL_OF(1); PANEL_OF(2); PANEL_OF(3); PANEL_OF(4);
#undef PANEL_OF
        }
    }
}

/* Column i of `out` becomes the start of row ids[i] of `rows`, and the columns past `n` zeros. */
TARGET static void FOR_ISA(gather_columns)(Rows rows, const int32_t *ids, int64_t n, Rows out) {
    for (int64_t i = 0; i < n; i++) {
        const float *row = row_of(rows, ids[i]);
        for (int64_t j = 0; j < out.count; j += LINE) PREFETCH(row_of(rows, ids[MIN(i + 4, n - 1)]) + j);
        for (int64_t j = 0; j < out.count; j++) out.data[j * out.stride + i] = row[j];
    }
    for (int64_t j = 0; j < out.count; j++) memset(row_of(out, j) + n, 0, (out.width - n) * sizeof(float));
}

#undef PATCH_ROWS
#undef PATCH_VECTORS
#undef INNER_AT_ONCE
