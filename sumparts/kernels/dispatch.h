/* Compiles the hot loops once for each instruction set, and offers them as tables of functions. */
#include "common.h"
#include "shapes.h"
#include "table.h"

typedef struct {
    void (*weighted_sum)(const float *, const int32_t *, int64_t, const float *, int64_t,
                         const float *, int64_t, float *);
    void (*adagrad_row)(const float *, int64_t, float, float *, float *);
    int64_t (*split_text)(Table *, const uint8_t *, int64_t, int32_t *);
    void (*count_windows)(const int32_t *, const uint32_t *, int64_t, int64_t, const View *, int,
                          uint64_t *, uint8_t *, uint8_t *);
    uint16_t *(*drain_row)(uint64_t *, uint8_t *, uint8_t *, int64_t, uint16_t *);
    int64_t (*weigh_row)(int32_t *, float *, int64_t, float, const float *, const float *, float,
                         float);
    void (*multiply_tiles)(const uint32_t *, const uint32_t *, int64_t, const uint32_t *, int64_t, Rows);
    void (*rows_to_bfloat16)(Rows, const float *, uint32_t *);
    void (*mean_rows)(const float *, int64_t, const int32_t *, const int64_t *, int64_t,
                      const float *, float *);
    void (*scale_rows)(Rows, const float *, float *);
    void (*unscale_gradient)(Rows, Rows, const float *, const float *);
    void (*add_rows)(const float *, const int32_t *, int64_t, int64_t, Rows);
    double (*rank_phrases)(Rows, int64_t, const Batch *, float *, float *, int32_t *);
    void (*keep_best)(const float *, int64_t, int64_t, int32_t, int64_t, float *, int32_t *);
    void (*dense_product)(const float *, int64_t, int64_t, Rows, Rows, int);
    double (*softmax_block)(Rows, int64_t, const Sample *, float, float *, Rows, float *);
    double (*gather_momentum)(Rows, Rows, Rows, float, Rows, Rows);
    void (*move_rows)(Rows, Rows, float, float, float, float, Rows, float *);
} Kernels;

#define JOIN_(name, suffix) name##_##suffix
#define JOIN(name, suffix) JOIN_(name, suffix)
#define FOR_ISA(name) JOIN(name, ISA)

#if defined(__GNUC__) && defined(__x86_64__) && !defined(SUMPARTS_PORTABLE)
#define X86 1
#include <immintrin.h>
#define IN_REGISTER(vector) __asm__("" : "+v"(vector)) /* or gcc loads it again for each use */
#else
#define X86 0
#define IN_REGISTER(vector) ((void)0)
#endif

#define ISA baseline
#define TARGET
#ifdef __GNUC__
#define LANES 4
#else
#define LANES 1
#endif
#include "isa.h"

#if X86
#define ISA avx2
#define TARGET __attribute__((target("avx2,fma,bmi,bmi2")))
#define LANES 8
#include "isa.h"

#define ISA avx512
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2")))
#define LANES 16
#include "isa.h"
#endif

/* Level 0 is the baseline, 1 AVX2 and 2 AVX-512. NULL where this processor lacks it. */
static const Kernels *kernels_at(int level) {
#if X86
    int avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
               __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
    int avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
    if (level == 2 && avx2 && avx512) return &kernels_avx512;
    if (level == 1 && avx2) return &kernels_avx2;
#endif
    return level == 0 ? &kernels_baseline : NULL;
}
