/* The sampled softmax of a block of words. learning/decoders.py has the loss. */

/* `n` is a multiple of LANES. */
TARGET INLINE float FOR_ISA(highest_of)(const float *values, int64_t n) {
    floats largest = LOAD(values);
    for (int64_t i = LANES; i < n; i += LANES) largest = LARGER(LOAD(values + i), largest);
    float lanes[LANES], highest = values[0];
    STORE(lanes, largest);
    for (int i = 0; i < LANES; i++) highest = lanes[i] > highest ? lanes[i] : highest;
    return highest;
}

/* Replaces each value x by exp(x - highest), and returns their sum. The error is under 1e-5. Below
   exp(-40) all are alike, which keeps later products from being subnormal, and slow.
   It also overwrites what follows, up to a multiple of LANES. */
TARGET INLINE float FOR_ISA(exponentiate)(float *restrict values, int64_t n, float highest) {
    const float to_low_bits = 12582912.0f + 127; /* adding it leaves a whole number, plus 127, there */
    floats total = ZEROS;
    for (int64_t i = 0; i < n; i += LANES) { /* exp(x) = 2^twos * exp(r), and r is small */
        const floats x = LARGER(SPLAT(-40.0f), ADD(LOAD(values + i), SPLAT(-highest)));
        const floats twos = TRUNCATED(MULTIPLY_ADD(SPLAT(-0.5f), x, SPLAT(1.44269504f)));
        const floats r = MULTIPLY_ADD(x, twos, SPLAT(-0.69314718f));
        floats series = MULTIPLY_ADD(SPLAT(1.0f / 24), r, SPLAT(1.0f / 120));
        series = MULTIPLY_ADD(SPLAT(1.0f / 6), r, series);
        series = MULTIPLY_ADD(SPLAT(0.5f), r, series);
        series = MULTIPLY_ADD(SPLAT(1.0f), r, series);
        series = MULTIPLY_ADD(SPLAT(1.0f), r, series);
        const floats result = MULTIPLY(LOW_BITS_AS_EXPONENTS(ADD(twos, SPLAT(to_low_bits))), series);
        STORE(values + i, result);
        if (i + LANES <= n) total = ADD(total, result);
    }
    float lanes[LANES];
    STORE(lanes, total);
    for (int64_t i = n - n % LANES; i < n; i++) lanes[0] += values[i];
    return FOR_ISA(sum_of_lanes)(lanes);
}

/* Returns the words' loss, less that of the base rates. `observed` holds their rows of X @ decoder,
   and `gradient` gets `scale` times the loss's gradient in the words. `expected` gets a row for each
   sampled context: the gradient in it of the log of the softmax's sum. Columns from `size` on are
   zeros. Either result is skipped if it is NULL, and without a `gradient` the loss means nothing.
   With the sample's `centre`, `expected` leaves out the part of each odds that is linear in the word. */
TARGET static double FOR_ISA(softmax_block)(Rows vectors, int64_t size, const Sample *sample, float scale,
                                            float *scratch, Rows observed, Rows gradient, float *expected) {
    const int64_t n = vectors.count, width = vectors.width, n_contexts = sample->n_contexts;
    const Rows columns = take_rows(&scratch, size, n_contexts), odds = take_rows(&scratch, n, n_contexts);
    const Rows contexts = take_rows(&scratch, n_contexts, width);
    const Rows block = take_rows(&scratch, n, width), predicted = take_rows(&scratch, n, width);
    float *restrict logits = scratch;
    double loss = 0;
    FOR_ISA(gather_columns)(sample->decoder, sample->contexts, n_contexts, columns);
    for (int64_t i = 0; i < n_contexts && gradient.data; i++)
        memcpy(row_of(contexts, i), row_of(sample->decoder, sample->contexts[i]), width * sizeof(float));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < width; j += LINE) PREFETCH(row_of(vectors, MIN(i + 4, n - 1)) + j);
        memcpy(row_of(block, i), row_of(vectors, i), width * sizeof(float));
    }
    FOR_ISA(dense_product)(block.data, block.stride, 1, columns, odds, 0);
    for (int64_t i = 0; i < n; i++) {
        float *restrict row = row_of(odds, i);
        for (int64_t j = 0; j < width && gradient.data; j += LINE) {
            PREFETCH(row_of(observed, i) + j);
            PREFETCH(row_of(gradient, i) + j);
        }
        if (sample->centre) memcpy(logits, row, n_contexts * sizeof(float));
        for (int64_t j = n_contexts; j < odds.width; j++) row[j] = -INFINITY;
        const float highest = FOR_ISA(highest_of)(row, odds.width);
        const float total = FOR_ISA(exponentiate)(row, n_contexts, highest);
        const float weight = sample->weights[i * sample->weight_stride], factor = weight / total;
        loss += weight * (logf(total / (float)n_contexts) + highest);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < n_contexts; j++) row[j] *= factor;
        if (sample->centre) {
            const float offset = 1 - FOR_ISA(dot)(row_of(block, i), sample->centre, width), each = weight / (float)n_contexts;
#pragma omp simd simdlen(LANES)
            for (int64_t j = 0; j < n_contexts; j++) row[j] -= each * (logits[j] + offset);
        }
    }
    if (expected) FOR_ISA(dense_product)(odds.data, 1, odds.stride, block, rows_at(expected, n_contexts, width, width), 0);
    if (!gradient.data) return 0;
    FOR_ISA(dense_product)(odds.data, odds.stride, 1, contexts, predicted, 0);
    for (int64_t i = 0; i < n; i++) {
        const float *seen = row_of(observed, i), *prediction = row_of(predicted, i);
        const float weight = sample->entry_weights[i * sample->weight_stride];
        float *out = row_of(gradient, i);
        loss -= weight * FOR_ISA(dot)(seen, row_of(block, i), width);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) out[j] = scale * (prediction[j] - weight * seen[j]);
    }
    return loss;
}
