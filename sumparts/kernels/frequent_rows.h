/* The rows of frequent words, which hold nearly all of the work of counting.

   counting.h marks each column that it adds to. With many occurrences it is cheaper to search the
   whole row afterwards, and to add in 32 bits, with no branch on the text. */
#ifndef SUMPARTS_FREQUENT_ROWS_H
#define SUMPARTS_FREQUENT_ROWS_H

#include "masks.h"

#define WIDEST_SIDE 16
#define MOST_VIEWS 8
#define FETCHED_AHEAD 24

/* One side of one view. */
typedef struct {
    int64_t first_column;
    uint32_t contexts;
    int size, has_all;
    /* By where the sentence ends and then by distance - 1, with zeros past the end. */
    uint32_t weights[WIDEST_SIDE + 1][WIDEST_SIDE];
} Side;

typedef struct {
    Side sides[2][MOST_VIEWS]; /* left, then right */
    int n_sides[2], widest;
    int64_t most_occurrences; /* that can't overflow 32 bits; 0 if the views don't suit */
} Plan;

static void plan_frequent_rows(const View *views, int n_views, Plan *plan) {
    uint64_t total = 1;
    plan->n_sides[0] = plan->n_sides[1] = plan->widest = 0;
    plan->most_occurrences = 0;
    for (const View *view = views; view < views + n_views; view++) {
        for (int right = 0; right < 2; right++) {
            if (view->by_size || view->window[right] > WIDEST_SIDE) return;
            if (!view->window[right]) continue;
            Side *side = &plan->sides[right][plan->n_sides[right]++];
            side->first_column = view->first_column;
            side->contexts = (uint32_t)view->contexts;
            side->has_all = view->has_all;
            side->size = (int)view->window[right];
            if (side->size > plan->widest) plan->widest = side->size;
            for (int distance = 0; distance < side->size; distance++) {
                const uint64_t weight = view->weights[right][distance];
                if (weight > UINT32_MAX) return;
                total += weight;
                for (int end = 0; end <= WIDEST_SIDE; end++)
                    side->weights[end][distance] = distance < end ? (uint32_t)weight : 0;
            }
        }
    }
    plan->most_occurrences = (int64_t)(UINT32_MAX / total);
}

/* How many words lie between `nearest` and the sentence's end, as far as `widest` at least. */
INLINE int words_in_reach(const int32_t *nearest, int step, int widest) {
    static const uint8_t reversed[16] = {0, 8, 4, 12, 2, 10, 6, 14, 1, 9, 5, 13, 3, 11, 7, 15};
    uint32_t ends = 1 << WIDEST_SIDE;
    for (int i = 0; i < widest; i += 4)
        ends |= (step > 0 ? negative_of_4(nearest + i) : reversed[negative_of_4(nearest - i - 3)]) << i;
    return lowest_bit(ends);
}

/* As unsigned numbers, BREAK and the words that are no context all go to the spare column. Where
   every word is a context, nothing needs checking: BREAK adds zero just before the view. */
#define CHECKED(id) MIN((uint32_t)(id), contexts)
#define UNCHECKED(id) (id)
#define ADD_ONE(column, d) case d + 1: counts[column(nearest[step * d])] += weights[d];
#define ADD_FOUR(column, d) ADD_ONE(column, (d + 3)) ADD_ONE(column, (d + 2)) ADD_ONE(column, (d + 1)) ADD_ONE(column, d)
#define ADD_ALL(column) /* each case falls through */ \
    switch (side->size) { ADD_FOUR(column, 12) ADD_FOUR(column, 8) ADD_FOUR(column, 4) ADD_FOUR(column, 0) }

INLINE void add_sides(const int32_t *nearest, int step, const Plan *plan, int widest,
                      uint32_t *restrict row) {
    const int end = words_in_reach(nearest, step, widest);
    const Side *side = plan->sides[step > 0];
    for (int left = plan->n_sides[step > 0]; left; left--, side++) {
        const uint32_t *weights = side->weights[end], contexts = side->contexts;
        uint32_t *counts = row + side->first_column;
        if (side->has_all) ADD_ALL(UNCHECKED) else ADD_ALL(CHECKED)
    }
}

INLINE void add_occurrences(const int32_t *ids, int64_t length, const uint32_t *positions, int64_t n,
                            int64_t readable, int64_t width, const Plan *plan, int widest,
                            uint32_t *restrict row) {
    for (int64_t i = 0; i < n; i++) {
        if (i + FETCHED_AHEAD < readable) {
            const uintptr_t ahead = (uintptr_t)(ids + positions[i + FETCHED_AHEAD]);
            PREFETCH((const void *)(ahead - 4 * widest));
            PREFETCH((const void *)ahead);
            PREFETCH((const void *)(ahead + 4 * (width + widest - 1)));
        }
        const int64_t before = (int64_t)positions[i] - 1, after = before + 1 + width;
        const int32_t *left = ids + before, *right = ids + after;
        int32_t padded[2 * WIDEST_SIDE];
        if (before < WIDEST_SIDE || after + WIDEST_SIDE > length) { /* nothing is read past the ends */
            for (int j = 0; j < WIDEST_SIDE; j++) {
                padded[WIDEST_SIDE - 1 - j] = before - j >= 0 ? ids[before - j] : BREAK;
                padded[WIDEST_SIDE + j] = after + j < length ? ids[after + j] : BREAK;
            }
            left = padded + WIDEST_SIDE - 1, right = padded + WIDEST_SIDE;
        }
        add_sides(left, -1, plan, widest, row);
        add_sides(right, 1, plan, widest, row);
    }
}

/* As count_windows, for at most plan->most_occurrences positions among `length` ids. */
static void count_frequent(const int32_t *ids, int64_t length, const uint32_t *positions, int64_t n,
                           int64_t readable, int64_t width, const Plan *plan, uint32_t *restrict row) {
    if (plan->widest <= 8) add_occurrences(ids, length, positions, n, readable, width, plan, 8, row);
    else if (plan->widest <= 12) add_occurrences(ids, length, positions, n, readable, width, plan, 12, row);
    else add_occurrences(ids, length, positions, n, readable, width, plan, 16, row);
}

/* Packs the `listed` columns of `row`, times `stride`, into `out`, and leaves them zero. */
static uint16_t *pack_listed(uint32_t *restrict row, const uint32_t *listed, int64_t n, uint64_t stride,
                             uint16_t *restrict out) {
    uint32_t next = 0;
    for (int64_t i = 0; i < n; i++) {
        const uint32_t column = listed[i], gap = column - next;
        const uint64_t count = row[column] * stride;
        row[column] = 0;
        next = column + 1;
        if ((gap >> 15) | (count >> 30)) {
            out = put_number(put_number(out, gap), count);
            continue;
        }
        const uint32_t is_long = count > 0x7FFF; /* too hard to predict for a branch */
        out[0] = (uint16_t)gap;
        out[1] = (uint16_t)(count | is_long << 15);
        out[2] = (uint16_t)(count >> 15);
        out += 2 + is_long;
    }
    return out;
}

/* Moves the `listed` columns of `row` into the accumulator of counting.h. */
static void move_listed(uint32_t *row, const uint32_t *listed, int64_t n, uint64_t stride,
                        uint64_t *wide_row, uint8_t *touched, uint8_t *touched_groups) {
    for (int64_t i = 0; i < n; i++) {
        const uint32_t column = listed[i];
        wide_row[column] += row[column] * stride;
        row[column] = 0;
        touched[column] = touched_groups[column >> 6] = 1;
    }
}

/* Adds to `total` most of a packed row's counts among the first `columns`, and returns where it
   stopped. It takes 32 groups at a time: a number's groups are told apart by the bits of a mask. */
static const uint16_t *add_leading(const uint16_t *packed, const uint16_t *end, uint64_t columns,
                                   uint64_t *next_column, uint64_t *total) {
    while (end - packed >= 32) {
        uint64_t long_groups = 0, gaps = 0, counts = 0;
        int at = 0;
        for (int i = 0; i < 32; i += 4) /* each product gathers four top bits */
            long_groups |= ((load64((const uint8_t *)(packed + i)) & 0x8000800080008000ull) * 0x0000200040008001ull >> 60) << i;
        if (!long_groups) {
            uint32_t low = 0, high = 0;
            for (; at < 32; at += 2) low += packed[at], high += packed[at + 1];
            gaps = low + 16, counts = high;
        } else {
            uint64_t odd = 0; /* a long gap, or a count of three groups */
            for (int entry = 0; entry < 10; entry++) {
                const uint64_t is_long = long_groups >> 1 & 1;
                odd |= long_groups | (is_long & long_groups >> 2);
                gaps += packed[at] + 1u;
                counts += (packed[at + 1] & 0x7FFFu) + ((uint64_t)packed[at + 2] << 15 & (0 - is_long));
                at += 2 + (int)is_long;
                long_groups >>= 2 + is_long;
            }
            if (odd & 1) {
                uint64_t column = *next_column;
                const uint16_t *after = get_entry(packed, end, columns, &column, &counts);
                if (!after) break;
                gaps = column - *next_column, at = (int)(after - packed);
            }
        }
        if (*next_column + gaps > columns) break;
        *next_column += gaps, *total += counts, packed += at;
    }
    return packed;
}

#endif
