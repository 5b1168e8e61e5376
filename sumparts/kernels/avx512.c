/* The kernels for x86-64 with AVX-512. */
#include "dispatch.h"

#if HAS_AVX512
#define ISA avx512
#define TARGET __attribute__((target("avx512f,avx512bw,avx512dq,avx512vl,avx2,fma,bmi,bmi2")))
#define INTRINSICS X86_INTRINSICS
#define LANES 16
#include "isa.h"
#endif
