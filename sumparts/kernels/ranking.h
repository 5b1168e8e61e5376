/* The ranking loss (eq. 8), for phrases that share their negatives.

   Its gradient is written as rows, and `targets` has each one's word. There is a row for each
   negative and each token in a violated margin. */

/* One phrase's loss, given its mean and that mean's `scores` with the negatives. `slots` holds each
   negative's row, or -1. `scratch` has room for a vector, and two floats for each word. */
TARGET INLINE double FOR_ISA(hinge)(Rows vectors, const Batch *batch, const int32_t *members, int64_t length,
                                    const float *mean, const float *scores, float *scratch, int32_t *slots,
                                    Rows *gradient, int32_t *targets) {
    const int64_t width = vectors.width;
    float *mean_gradient = scratch, *bars = scratch + width, *violations = bars + length, lowest = INFINITY;
    double loss = 0;
    int violated = 0;
    for (int64_t t = 0; t < length; t++) {
        bars[t] = FOR_ISA(dot)(mean, row_of(vectors, members[t]), width) - 1;
        violations[t] = 0;
        lowest = MIN(lowest, bars[t]);
    }
    for (int64_t base = 0; base < batch->n_negatives; base += 64) {
        for (uint64_t mask = FOR_ISA(floats_above)(scores + base, batch->n_negatives - base, lowest); mask; mask &= mask - 1) {
            const int64_t i = base + lowest_bit(mask);
            const int32_t negative = batch->negatives[i];
            int is_member = 0;
            for (int64_t t = 0; t < length; t++) is_member |= members[t] == negative;
            if (is_member) continue;
            float beaten = 0, excess = 0;
            for (int64_t t = 0; t < length; t++) {
                const float over = (float)(scores[i] > bars[t]);
                excess += over * (scores[i] - bars[t]);
                violations[t] += over;
                beaten += over;
            }
            loss += excess;
            if (!violated) memset(mean_gradient, 0, width * sizeof(float));
            violated = 1;
            FOR_ISA(add_scaled)(mean_gradient, beaten, row_of(vectors, negative), width);
            if (slots[i] < 0) {
                targets[slots[i] = (int32_t)gradient->count++] = negative;
                memset(row_of(*gradient, slots[i]), 0, width * sizeof(float));
            }
            FOR_ISA(add_scaled)(row_of(*gradient, slots[i]), beaten, mean, width);
        }
    }
    if (!violated) return 0;
    for (int64_t t = 0; t < length; t++)
        FOR_ISA(add_scaled)(mean_gradient, -violations[t], row_of(vectors, members[t]), width);
    for (int64_t t = 0; t < length; t++) {
        const float share = 1.0f / (float)length, pull = violations[t];
        float *restrict out = row_of(*gradient, gradient->count);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) out[j] = share * mean_gradient[j] - pull * mean[j];
        targets[gradient->count++] = members[t];
    }
    return loss;
}

/* The batch's loss. Columns of `vectors` from `size` on are zeros. `rows` and `targets` have room for
   every negative and token. */
TARGET static double FOR_ISA(rank_phrases)(Rows vectors, int64_t size, const Batch *batch, float *scratch,
                                           float *rows, int32_t *targets) {
    const int64_t width = vectors.width, n_negatives = batch->n_negatives;
    const Rows negatives = take_rows(&scratch, size, n_negatives), scores = take_rows(&scratch, PHRASES_AT_ONCE, n_negatives);
    float *means = scratch, *rest = means + PHRASES_AT_ONCE * width;
    int32_t *slots = (int32_t *)(rest + width + 2 * batch->longest);
    Rows gradient = rows_at(rows, 0, width, width);
    double loss = 0;
    memset(slots, 0xFF, n_negatives * sizeof(int32_t));
    FOR_ISA(gather_columns)(vectors, batch->negatives, n_negatives, negatives);
    for (int64_t first = 0; first < batch->phrases; first += PHRASES_AT_ONCE) {
        const int64_t n = MIN(PHRASES_AT_ONCE, batch->phrases - first), *offsets = batch->offsets + first;
        FOR_ISA(mean_rows)(vectors.data, width, batch->ids, offsets, n, NULL, means);
        FOR_ISA(dense_product)(means, width, 1, negatives, some_rows(scores, 0, n), 0);
        for (int64_t i = 0; i < n; i++)
            loss += FOR_ISA(hinge)(vectors, batch, batch->ids + offsets[i], offsets[i + 1] - offsets[i], means + i * width,
                                   row_of(scores, i), rest, slots, &gradient, targets);
    }
    return loss;
}
