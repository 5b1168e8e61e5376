/* Which kernels this processor can run. */
#include "dispatch.h"

#if HAS_AVX2 && defined(__GNUC__)
static int runs_avx2(void) {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
           __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
}
#elif HAS_AVX2
static int has_all(uint64_t bits, uint64_t wanted) { return (bits & wanted) == wanted; }

static int runs_avx2(void) {
    enum { EAX, EBX, ECX };
    enum { FMA = 1 << 12, XGETBV = 1 << 27, AVX = 1 << 28, BMI = 1 << 3, AVX2 = 1 << 5, BMI2 = 1 << 8 };
    int registers[4];
    __cpuid(registers, 0);
    if (registers[EAX] < 7) return 0;
    __cpuid(registers, 1);
    if (!has_all(registers[ECX], FMA | XGETBV | AVX)) return 0;
    __cpuidex(registers, 7, 0);
    /* The system must also save the wide registers when it switches threads. */
    return has_all(registers[EBX], BMI | AVX2 | BMI2) && has_all(_xgetbv(0), 6);
}
#endif

#if HAS_AVX512
static int runs_avx512(void) {
    return runs_avx2() && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
#endif

const Kernels *kernels_at(int level) {
#if HAS_NEON
    if (level == 1) return &kernels_neon;
#endif
#if HAS_AVX2
    if (level == 2 && runs_avx2()) return &kernels_avx2;
#endif
#if HAS_AVX512
    if (level == 3 && runs_avx512()) return &kernels_avx512;
#endif
    return level == 0 ? &kernels_baseline : NULL;
}
