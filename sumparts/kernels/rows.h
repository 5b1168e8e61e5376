/* Work on the rows of dense matrices, one at a time. */

/* The mean of each phrase's vectors, weighted by word if `weights` is given; zero if it is empty. */
TARGET static void FOR_ISA(mean_rows)(const float *vectors, int64_t width, const int32_t *ids,
                                  const int64_t *offsets, int64_t phrases, const float *weights, float *out) {
    for (int64_t phrase = 0; phrase < phrases; phrase++, out += width) {
        const int64_t start = offsets[phrase], stop = offsets[phrase + 1];
        memset(out, 0, width * sizeof(float));
        for (int64_t t = start; t < stop; t++) {
            if (t + 4 < offsets[phrases])
                for (int64_t j = 0; j < width; j += 16) PREFETCH(vectors + ids[t + 4] * width + j);
            FOR_ISA(add_scaled)(out, weights ? weights[ids[t]] : 1, vectors + ids[t] * width, width);
        }
        const float length = (float)(stop > start ? stop - start : 1);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) out[j] /= length;
    }
}

/* Scales each row to its length, and notes the factor, which is zero for a zero row. */
TARGET static void FOR_ISA(scale_rows)(Rows vectors, const float *lengths, float *factors) {
    for (int64_t row = 0; row < vectors.count; row++) {
        float *vector = row_of(vectors, row);
        const float square = FOR_ISA(dot)(vector, vector, vectors.width);
        const float factor = factors[row] = square < 1e-30f ? 0 : lengths[row] / sqrtf(square);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < vectors.width; j++) vector[j] *= factor;
    }
}

TARGET INLINE float lanes_added(floats vector) {
#if INTRINSICS == X86_INTRINSICS && LANES == 16
    return _mm512_reduce_add_ps(vector);
#else
    float lanes[LANES];
    STORE(lanes, vector);
    for (int half = LANES / 2; half; half /= 2)
        for (int lane = 0; lane < half; lane++) lanes[lane] += lanes[lane + half];
    return lanes[0];
#endif
}

/* Each row's cosine to a unit vector, or minus infinity for a row that has no direction.
   The lengths are found in the same pass, which costs little more than reading the rows. */
TARGET static void FOR_ISA(row_cosines)(Rows vectors, const float *unit, float *out) {
    const int64_t width = vectors.width, whole = width / LANES * LANES;
    float is_left[LANES]; /* of a row's last LANES numbers, those that no whole step takes */
    for (int lane = 0; lane < LANES; lane++) is_left[lane] = (float)(width - LANES + lane >= whole);
    for (int64_t row = 0; row < vectors.count; row++) {
        const float *vector = row_of(vectors, row), *ahead = row_of(vectors, row + 8 < vectors.count ? row + 8 : row);
        float product = 0, square = 0;
        if (whole) {
            const floats last = MULTIPLY(LOAD(vector + width - LANES), LOAD(is_left));
            floats products = MULTIPLY(last, LOAD(unit + width - LANES)), squares = MULTIPLY(last, last);
            for (int64_t j = 0; j < whole; j += LANES) {
                const floats values = LOAD(vector + j);
                PREFETCH(ahead + j);
                products = MULTIPLY_ADD(products, values, LOAD(unit + j));
                squares = MULTIPLY_ADD(squares, values, values);
            }
            product = lanes_added(products), square = lanes_added(squares);
        } else {
            product = FOR_ISA(dot)(vector, unit, width), square = FOR_ISA(dot)(vector, vector, width);
        }
        out[row] = square > 0 && square < INFINITY ? product / sqrtf(square) : -INFINITY;
    }
}

/* Takes a gradient in the scaled rows back through scale_rows. */
TARGET static void FOR_ISA(unscale_gradient)(Rows gradient, Rows scaled, const float *factors, const float *lengths) {
    for (int64_t row = 0; row < scaled.count; row++) {
        float *restrict out = row_of(gradient, row);
        const float *vector = row_of(scaled, row), factor = factors[row];
        const float along = FOR_ISA(dot)(out, vector, scaled.width) / (lengths[row] * lengths[row]);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < scaled.width; j++) out[j] = factor * (out[j] - along * vector[j]);
    }
}

/* out[ids[i] - first] += rows[i], in order, for the ids that fall among out's rows. */
TARGET static void FOR_ISA(add_rows)(const float *rows, const int32_t *ids, int64_t n, int64_t first, Rows out) {
    for (int64_t i = 0; i < n; i++)
        if ((uint64_t)(ids[i] - first) < (uint64_t)out.count)
            FOR_ISA(add_scaled)(row_of(out, ids[i] - first), 1, rows + i * out.width, out.width);
}

/* Merges each row of `scores`, for the words from `first_id`, into its sorted list of the best k.
   Among equal scores the earlier word stays ahead. */
TARGET static void FOR_ISA(keep_best)(const float *scores, int64_t rows, int64_t columns, int32_t first_id,
                                  int64_t k, float *best, int32_t *best_ids) {
    for (int64_t row = 0; row < rows; row++, scores += columns, best += k, best_ids += k) {
        for (int64_t base = 0; base < columns; base += 64) {
            uint64_t mask = FOR_ISA(floats_above)(scores + base, columns - base, best[k - 1]);
            for (; mask; mask &= mask - 1) {
                const int64_t column = base + lowest_bit(mask);
                int64_t place = k - 1;
                if (!(scores[column] > best[place])) continue;
                for (; place > 0 && scores[column] > best[place - 1]; place--) {
                    best[place] = best[place - 1];
                    best_ids[place] = best_ids[place - 1];
                }
                best[place] = scores[column];
                best_ids[place] = first_id + (int32_t)column;
            }
        }
    }
}
