/* Co-occurrence counts, one word's row at a time, in a dense accumulator that stays in cache. */
#include "masks.h"

/* Adds the windows around the first `n` of `positions` to `row`, `stride` times, and marks the columns in
   `touched`, and their groups of 64 in `touched_groups`. `ids` starts and ends with a BREAK;
   `readable` positions may be fetched ahead.
   Words that are no context go to the spare column after their view, which saves a branch. */
TARGET static void FOR_ISA(count_windows)(const int32_t *ids, const uint32_t *positions, int64_t n,
                                      int64_t readable, const View *views, int n_views, uint64_t stride,
                                      uint64_t *restrict row, uint8_t *restrict touched,
                                      uint8_t *restrict touched_groups) {
    for (int64_t i = 0; i < n; i++) {
        if (i + 12 < readable) {
            uintptr_t ahead = (uintptr_t)(ids + positions[i + 12]);
            PREFETCH((const void *)(ahead - 40));
            PREFETCH((const void *)ahead);
            PREFETCH((const void *)(ahead + 40));
        }
        const int32_t *centre = ids + positions[i];
        for (const View *view = views; view < views + n_views; view++) {
            const int64_t first = view->first_column, contexts = view->contexts;
            if (view->by_size) {
                int64_t left = 0, right = 0;
                while (left < view->window[0] && centre[-left - 1] >= 0) left++;
                while (right < view->window[1] && centre[right + 1] >= 0) right++;
                if (!(left + right)) continue;
                const uint64_t weight = view->weights[0][MIN(left + right, view->window[0]) - 1];
                for (int64_t place = -left; place <= right; place++) {
                    int64_t column = first + (place ? MIN(centre[place], contexts) : contexts);
                    row[column] += weight * stride;
                    touched[column] = touched_groups[column >> 6] = 1;
                }
                continue;
            }
            for (int side = 0; side < 2; side++) {
                const uint64_t *weights = view->weights[side];
                const int64_t window = view->window[side];
                for (int64_t distance = 0; distance < window; distance++) {
                    int64_t id = side ? centre[distance + view->width] : centre[-distance - 1];
                    if (id < 0) break;
                    int64_t column = first + MIN(id, contexts);
                    row[column] += weights[distance] * stride;
                    touched[column] = touched_groups[column >> 6] = 1;
                }
            }
        }
    }
}

/* Lists the columns of `row` that have a count, and returns how many. Both are padded by 64. */
TARGET static int64_t FOR_ISA(list_columns)(const uint32_t *row, int64_t columns, uint32_t *listed) {
    uint32_t *end = listed;
#if LANES == 16
    __m512i numbers = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
    for (int64_t base = 0; base < columns; base += 16) {
        const __m512i counts = _mm512_loadu_si512(row + base);
        const __mmask16 mask = _mm512_test_epi32_mask(counts, counts);
        _mm512_storeu_si512(end, _mm512_mask_compress_epi32(numbers, mask, numbers));
        end += _mm_popcnt_u32(mask);
        numbers = _mm512_add_epi32(numbers, _mm512_set1_epi32(16));
    }
#else
    for (int64_t base = 0; base < columns; base += 64)
        end = list_bits(nonzero_of_64(row + base), (uint32_t)base, end);
#endif
    return end - listed;
}

/* Packs the touched columns of `row` into `out`, and leaves the inputs zero. Each is padded by 64.
   The groups spare a row of a few counts the search through a million columns. */
TARGET static uint16_t *FOR_ISA(drain_row)(uint64_t *row, uint8_t *touched, uint8_t *touched_groups,
                                           int64_t columns, uint16_t *out) {
    int64_t next = 0;
    for (int64_t first_group = 0; 64 * first_group < columns; first_group += 64) {
        uint64_t groups = ~FOR_ISA(bytes_at_most)(touched_groups + first_group, 0);
        memset(touched_groups + first_group, 0, 64);
        for (; groups; groups &= groups - 1) {
            const int64_t base = 64 * (first_group + lowest_bit(groups));
            uint64_t mask = ~FOR_ISA(bytes_at_most)(touched + base, 0);
            memset(touched + base, 0, 64);
            for (; mask; mask &= mask - 1) {
                int64_t column = base + lowest_bit(mask);
                out = put_number(put_number(out, (uint64_t)(column - next)), row[column]);
                row[column] = 0;
                next = column + 1;
            }
        }
    }
    return out;
}

/* Writes a packed row's columns and counts, and returns how many they are, or -1 if it is damaged. */
TARGET static int64_t FOR_ISA(unpack_row)(const uint16_t *packed, const uint16_t *end, uint64_t columns,
                                          int32_t *restrict indices, float *restrict values) {
    uint64_t next = 0, count;
    int64_t n = 0;
    while (packed < end) {
#if INTRINSICS == X86_INTRINSICS && LANES > 4
        /* Eight entries at once, of which those before the first long number are right. */
        while (end - packed >= 16) {
            const __m256i pairs = _mm256_loadu_si256((const __m256i *)packed);
            const uint32_t long_groups = (uint32_t)_mm256_movemask_epi8(pairs) & 0xAAAAAAAAu;
            __m256i places = _mm256_add_epi32(_mm256_and_si256(pairs, _mm256_set1_epi32(0xFFFF)), _mm256_set1_epi32(1));
            places = _mm256_add_epi32(places, _mm256_slli_si256(places, 4));
            places = _mm256_add_epi32(places, _mm256_slli_si256(places, 8));
            places = _mm256_add_epi32(places, _mm256_shuffle_epi32(_mm256_permute2x128_si256(places, places, 8), 0xFF));
            const uint32_t passed = (uint32_t)_mm256_extract_epi32(places, 7);
            if (next + passed > columns && !long_groups) return -1;
            _mm256_storeu_si256((__m256i *)(indices + n), _mm256_add_epi32(places, _mm256_set1_epi32((int)next - 1)));
            _mm256_storeu_ps(values + n, _mm256_cvtepi32_ps(_mm256_srli_epi32(pairs, 16)));
            if (long_groups) {
                const int right = lowest_bit(long_groups) / 4;
                n += right, packed += 2 * right;
                if (right && (next = (uint32_t)indices[n - 1] + 1u) > columns) return -1;
                break;
            }
            n += 8, packed += 16, next += passed;
        }
        if (packed == end) break;
#endif
        do {
            if (!(packed = get_entry(packed, end, columns, &next, &count))) return -1;
            indices[n] = (int32_t)(next - 1), values[n++] = (float)(int64_t)count;
        } while (end - packed > 1 && packed[1] >= 0x8000);
    }
    return n;
}

/* Turns a row of counts into the encoder's input, in place, and returns its new length.
   With r = scales[c] * P(c|w), an entry is weights[c] * (sqrt(shift + r) - sqrt(shift)), in column
   new_columns[c]. A negative one drops it, as does an r under `least`. The row is scaled to unit length,
   and then perhaps rounded to levels. */
TARGET static int64_t FOR_ISA(weigh_row)(int32_t *restrict columns, float *restrict values, int64_t n,
                                         const int32_t *new_columns, const float *scales, const float *weights,
                                         float shift, float least, int to_levels) {
    const float base = sqrtf(shift);
    double total = 0;
    int64_t kept = 0, first = 0;
#if LANES == 16
    __m512d totals = _mm512_setzero_pd();
    for (; first + LANES <= n; first += LANES) {
        const __m512i moved = _mm512_i32gather_epi32(_mm512_loadu_si512(columns + first), new_columns, 4);
        const __m512i are_unused = _mm512_srai_epi32(moved, 31), counts = LOAD_WORDS(values + first);
        const floats used = AS_FLOATS(_mm512_andnot_si512(are_unused, counts));
        STORE(values + first, AS_FLOATS(_mm512_or_si512(are_unused, counts)));
        totals = _mm512_add_pd(totals, _mm512_add_pd(_mm512_cvtps_pd(_mm512_castps512_ps256(used)),
                                                     _mm512_cvtps_pd(_mm512_extractf32x8_ps(used, 1))));
    }
    total = _mm512_reduce_add_pd(totals);
#endif
    int64_t rest = 0;
    for (int64_t i = first; i < n; i++) {
        const int32_t is_unused = new_columns[columns[i]] >> 31;
        rest += (int64_t)values[i] & ~(int64_t)is_unused;
        values[i] = float_of(bits_of(values[i]) | (uint32_t)is_unused); /* NaN, which passes no test */
    }
    const float share = 1 / (float)(total + (double)rest > 0 ? total + (double)rest : 1);
    first = 0;
#if LANES == 16
    for (; first + LANES <= n; first += LANES) {
        const __m512i own = _mm512_loadu_si512(columns + first);
        const floats ratios = MULTIPLY(MULTIPLY(LOAD(values + first), SPLAT(share)), _mm512_i32gather_ps(own, scales, 4));
        const __mmask16 mask = _mm512_cmp_ps_mask(ratios, SPLAT(least), _CMP_GE_OQ);
        _mm512_storeu_si512(columns + kept, _mm512_mask_compress_epi32(own, mask, own));
        STORE(values + kept, _mm512_mask_compress_ps(ratios, mask, ratios));
        kept += _mm_popcnt_u32(mask);
    }
#endif
    for (int64_t i = first; i < n; i++) {
        const int32_t column = columns[i];
        const float ratio = values[i] * share * scales[column];
        columns[kept] = column;
        values[kept] = ratio;
        kept += ratio >= least;
    }
#pragma omp simd simdlen(LANES)
    for (int64_t i = 0; i < kept; i++) values[i] = sqrtf(shift + values[i]) - base;
    for (int64_t i = 0; i < kept; i++) values[i] *= weights[columns[i]], columns[i] = new_columns[columns[i]];
    const float square = FOR_ISA(dot)(values, values, kept), factor = square > 0 ? 1 / sqrtf(square) : 0;
#pragma omp simd simdlen(LANES)
    for (int64_t i = 0; i < kept; i++) values[i] *= factor;
    if (to_levels)
        for (int64_t i = 0; i < kept; i++) values[i] = value_of_level(nearest_level(values[i]));
    return kept;
}
