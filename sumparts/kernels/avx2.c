/* The kernels for x86-64 with AVX2. */
#include "dispatch.h"

#if HAS_AVX2
#define ISA avx2
#ifdef __GNUC__
#define TARGET __attribute__((target("avx2,fma,bmi,bmi2")))
#else
#define TARGET /* setup.py compiles this file with /arch:AVX2 */
#endif
#define INTRINSICS X86_INTRINSICS
#define LANES 8
#include "isa.h"
#endif
