/* Phrase means (eq. 7), the ranking loss (eq. 8) and retrieval. Rows are `width` floats. */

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
TARGET static void FOR_ISA(scale_rows)(float *vectors, int64_t rows, int64_t width, const float *lengths, float *factors) {
    for (int64_t row = 0; row < rows; row++, vectors += width) {
        const float square = FOR_ISA(dot)(vectors, vectors, width);
        const float factor = factors[row] = square < 1e-30f ? 0 : lengths[row] / sqrtf(square);
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) vectors[j] *= factor;
    }
}

/* Takes a gradient in the scaled rows back through scale_rows. */
TARGET static void FOR_ISA(unscale_gradient)(float *gradient, const float *scaled, const float *factors,
                                         int64_t rows, int64_t width, const float *lengths) {
    for (int64_t row = 0; row < rows; row++, gradient += width, scaled += width) {
        const float along = FOR_ISA(dot)(gradient, scaled, width) / (lengths[row] * lengths[row]);
        const float factor = factors[row];
#pragma omp simd simdlen(LANES)
        for (int64_t j = 0; j < width; j++) gradient[j] = factor * (gradient[j] - along * scaled[j]);
    }
}

/* out[ids[i] - first] += rows[i], in order, for the ids that fall among out's rows. */
TARGET static void FOR_ISA(add_rows)(const float *rows, const int32_t *ids, int64_t n, int64_t width,
                                 int64_t first, int64_t out_rows, float *out) {
    for (int64_t i = 0; i < n; i++)
        if ((uint64_t)(ids[i] - first) < (uint64_t)out_rows)
            FOR_ISA(add_scaled)(out + (ids[i] - first) * width, 1, rows + i * width, width);
}

/* Eq. 8 for phrases that share their negatives, given scores = means @ vectors[negatives].T.
   `gradient` gets a row for each negative and then for each token, and `targets` its word; where
   no margin was violated, the target is -1 and the row is not written.
   `scratch` holds `width` floats, and two for each word of the longest phrase. */
TARGET static double FOR_ISA(hinge)(const float *vectors, int64_t width, const int32_t *ids,
                                const int64_t *offsets, int64_t phrases, const int32_t *negatives,
                                int64_t n_negatives, const float *means, const float *scores,
                                float *scratch, float *gradient, int32_t *targets) {
    double loss = 0;
    memset(targets, 0xFF, (n_negatives + offsets[phrases]) * sizeof(int32_t));
    for (int64_t phrase = 0; phrase < phrases; phrase++, means += width, scores += n_negatives) {
        const int32_t *members = ids + offsets[phrase];
        const int64_t length = offsets[phrase + 1] - offsets[phrase];
        float *mean_gradient = scratch, *bars = scratch + width, *violations = bars + length;
        float lowest = INFINITY;
        int violated = 0;
        memset(scratch, 0, (width + 2 * length) * sizeof(float));
        for (int64_t t = 0; t < length; t++) {
            bars[t] = FOR_ISA(dot)(means, vectors + members[t] * width, width) - 1;
            lowest = MIN(lowest, bars[t]);
        }
        for (int64_t base = 0; base < n_negatives; base += 64) {
            uint64_t mask = FOR_ISA(floats_above)(scores + base, n_negatives - base, lowest);
            for (; mask; mask &= mask - 1) {
                const int64_t i = base + lowest_bit(mask);
                int is_member = 0;
                for (int64_t t = 0; t < length; t++) is_member |= members[t] == negatives[i];
                if (is_member) continue;
                float beaten = 0, excess = 0;
                for (int64_t t = 0; t < length; t++) {
                    const float over = (float)(scores[i] > bars[t]);
                    excess += over * (scores[i] - bars[t]);
                    violations[t] += over;
                    beaten += over;
                }
                loss += excess;
                violated = 1;
                if (targets[i] < 0) memset(gradient + i * width, 0, width * sizeof(float));
                targets[i] = negatives[i];
                FOR_ISA(add_scaled)(gradient + i * width, beaten, means, width);
                FOR_ISA(add_scaled)(mean_gradient, beaten, vectors + negatives[i] * width, width);
            }
        }
        if (!violated) continue;
        for (int64_t t = 0; t < length; t++)
            FOR_ISA(add_scaled)(mean_gradient, -violations[t], vectors + members[t] * width, width);
        for (int64_t t = 0; t < length; t++) {
            const int64_t slot = n_negatives + offsets[phrase] + t;
            const float share = 1.0f / (float)length, pull = violations[t];
            float *out = gradient + slot * width;
#pragma omp simd simdlen(LANES)
            for (int64_t j = 0; j < width; j++) out[j] = share * mean_gradient[j] - pull * means[j];
            targets[slot] = members[t];
        }
    }
    return loss;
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
