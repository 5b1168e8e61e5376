/* Ridge regression from character n-grams to vectors, by coordinate descent. The loss is

       sum over words of weight * |residual|^2  +  ridge * |table|^2,

   where a word's residual is its target, less its scale times the sum of its n-grams' rows.
   Columns are independent, so a thread takes STRIP of them: one cache line for each word. */

#define STRIP 16

/* N-gram g is in words[offsets[g] : offsets[g + 1]], each once. */
TARGET static void FOR_ISA(fit_ngrams)(const int32_t *words, const int64_t *offsets, int64_t ngrams,
                                       const float *scales, const float *weights, float ridge,
                                       float *restrict residuals, float *restrict row) {
    for (int64_t g = 0; g < ngrams; g++, row += STRIP) {
        float step[STRIP] = {0}, curvature = ridge;
        for (int64_t i = offsets[g]; i < offsets[g + 1]; i++) {
            PREFETCH(residuals + STRIP * (int64_t)words[MIN(i + 16, offsets[ngrams] - 1)]);
            const float *residual = residuals + STRIP * (int64_t)words[i];
            const float pull = weights[words[i]] * scales[words[i]];
            curvature += pull * scales[words[i]];
#pragma omp simd simdlen(LANES)
            for (int j = 0; j < STRIP; j++) step[j] += pull * residual[j];
        }
#pragma omp simd simdlen(LANES)
        for (int j = 0; j < STRIP; j++) {
            step[j] = (step[j] - ridge * row[j]) / curvature;
            row[j] += step[j];
        }
        for (int64_t i = offsets[g]; i < offsets[g + 1]; i++) {
            float *residual = residuals + STRIP * (int64_t)words[i];
            const float scale = scales[words[i]];
#pragma omp simd simdlen(LANES)
            for (int j = 0; j < STRIP; j++) residual[j] -= scale * step[j];
        }
    }
}
