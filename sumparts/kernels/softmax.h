/* The sampled softmax of a block of words. learning/decoders.py has the loss. */

/* Replaces each value x by exp(x - highest), and returns their sum. The error is under 1e-5. Below
   exp(-40) all are alike, which keeps later products from being subnormal, and slow. */
TARGET INLINE float FOR_ISA(exponentiate)(float *restrict values, int64_t n, float highest) {
    float total = 0;
#pragma omp simd reduction(+ : total) simdlen(LANES)
    for (int64_t i = 0; i < n; i++) {
        union { float value; uint32_t bits; } x = {values[i] - highest}, power;
        x.bits = MIN(x.bits, 0xC2200000u); /* -40; the bits of a negative float grow with its size */
        const int32_t twos = (int32_t)(x.value * 1.44269504f - 0.5f);
        const float r = x.value - (float)twos * 0.69314718f;
        power.bits = (uint32_t)(twos + 127) << 23;
        values[i] = power.value * (1 + r * (1 + r * (0.5f + r * (1.0f / 6 + r * (1.0f / 24 + r * (1.0f / 120))))));
        total += values[i];
    }
    return total;
}

/* Returns the words' loss, less that of the base rates. `gradient` holds their rows of X @ decoder,
   and gets `scale` times the loss's gradient in the words. `expected` gets a row for each sampled
   context: the gradient in it of the log of the softmax's sum. Columns from `size` on are zeros. */
TARGET static double FOR_ISA(softmax_block)(Rows vectors, int64_t size, const Sample *sample, float scale,
                                            float *scratch, Rows gradient, float *expected) {
    const int64_t n = vectors.count, width = vectors.width, n_contexts = sample->n_contexts;
    const Rows columns = take_rows(&scratch, size, n_contexts), odds = take_rows(&scratch, n, n_contexts);
    const Rows contexts = take_rows(&scratch, n_contexts, width);
    const Rows block = take_rows(&scratch, n, width), predicted = take_rows(&scratch, n, width);
    double loss = 0;
    FOR_ISA(gather_columns)(sample->decoder, sample->contexts, n_contexts, columns);
    for (int64_t i = 0; i < n_contexts; i++)
        memcpy(row_of(contexts, i), row_of(sample->decoder, sample->contexts[i]), width * sizeof(float));
    for (int64_t i = 0; i < n; i++) {
        for (int64_t j = 0; j < width; j += LINE) PREFETCH(row_of(vectors, MIN(i + 4, n - 1)) + j);
        memcpy(row_of(block, i), row_of(vectors, i), width * sizeof(float));
    }
    FOR_ISA(dense_product)(block.data, block.stride, 1, columns, odds, 0);
    for (int64_t i = 0; i < n; i++) {
        float *restrict row = row_of(odds, i), highest = row[0];
        for (int64_t j = 0; j < width; j += LINE) PREFETCH(row_of(gradient, i) + j);
#pragma omp simd reduction(max : highest) simdlen(LANES)
        for (int64_t j = 0; j < n_contexts; j++) highest = row[j] > highest ? row[j] : highest;
        const float total = FOR_ISA(exponentiate)(row, n_contexts, highest);
        const float weight = sample->weights[i * sample->weight_stride], factor = weight / total;
        loss += weight * (logf(total / (float)n_contexts) + highest);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < n_contexts; j++) row[j] *= factor;
    }
    FOR_ISA(dense_product)(odds.data, odds.stride, 1, contexts, predicted, 0);
    FOR_ISA(dense_product)(odds.data, 1, odds.stride, block, rows_at(expected, n_contexts, width, width), 0);
    for (int64_t i = 0; i < n; i++) {
        float *restrict observed = row_of(gradient, i);
        const float weight = sample->entry_weights[i * sample->weight_stride], *prediction = row_of(predicted, i);
        loss -= weight * FOR_ISA(dot)(observed, row_of(block, i), width);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) observed[j] = scale * (prediction[j] - weight * observed[j]);
    }
    return loss;
}
