/* The hot loops, as a table of functions. Each instruction set's .c file fills one in, from isa.h. */
#include "common.h"
#include "shapes.h"
#include "table.h"

typedef struct {
    void (*weighted_sum)(const float *, const int32_t *, int64_t, const float *, int64_t,
                         const float *, int64_t, float *);
    void (*adagrad_row)(const float *, int64_t, float, float *, float *);
    int64_t (*split_text)(Table *, const uint8_t *, int64_t, int32_t *);
    void (*count_windows)(const int32_t *, const uint32_t *, int64_t, int64_t, const View *, int, uint64_t,
                          uint64_t *, uint8_t *, uint8_t *);
    int64_t (*list_columns)(const uint32_t *, int64_t, uint32_t *);
    uint16_t *(*drain_row)(uint64_t *, uint8_t *, uint8_t *, int64_t, uint16_t *);
    int64_t (*unpack_row)(const uint16_t *, const uint16_t *, uint64_t, int32_t *, float *);
    int64_t (*weigh_row)(int32_t *, float *, int64_t, const int32_t *, const float *, const float *, float,
                         float, int);
    void (*multiply_tiles)(const void *, int, const uint32_t *, int64_t, const uint32_t *, int64_t, Rows);
    void (*rows_to_bfloat16)(Rows, const float *, uint32_t *);
    void (*mean_rows)(const float *, int64_t, const int32_t *, const int64_t *, int64_t,
                      const float *, float *);
    void (*scale_rows)(Rows, const float *, float *);
    void (*row_cosines)(Rows, const float *, float *);
    void (*unscale_gradient)(Rows, Rows, const float *, const float *);
    void (*add_rows)(const float *, const int32_t *, int64_t, int64_t, Rows);
    double (*rank_phrases)(Rows, int64_t, const Batch *, float *, float *, int32_t *);
    void (*keep_best)(const float *, int64_t, int64_t, int32_t, int64_t, float *, int32_t *);
    void (*dense_product)(const float *, int64_t, int64_t, Rows, Rows, int);
    double (*softmax_block)(Rows, int64_t, const Sample *, float, float *, Rows, Rows, float *);
    double (*gather_momentum)(Rows, Rows, Rows, float, Rows, Rows);
    void (*move_rows)(Rows, Rows, float, float, float, float, Rows, float *);
    void (*fit_ngrams)(const int32_t *, const int64_t *, int64_t, const float *, const float *, float, float *, float *);
} Kernels;

#define JOIN_(name, suffix) name##_##suffix
#define JOIN(name, suffix) JOIN_(name, suffix)
#define FOR_ISA(name) JOIN(name, ISA)

#define NO_INTRINSICS 0
#define X86_INTRINSICS 1
#define NEON_INTRINSICS 2

extern const Kernels kernels_baseline, kernels_neon, kernels_avx2, kernels_avx512;

/* Level 0 is the baseline, 1 NEON, 2 AVX2 and 3 AVX-512. NULL where this processor lacks it. */
const Kernels *kernels_at(int level);
