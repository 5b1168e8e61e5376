/* The kernels that every processor of the family runs: SSE2 on x86-64, and portable C elsewhere. */
#include "dispatch.h"

#define ISA baseline
#define TARGET
#define INTRINSICS (HAS_AVX2 ? X86_INTRINSICS : NO_INTRINSICS)
#if HAS_AVX2 || defined(__GNUC__)
#define LANES 4
#else
#define LANES 1
#endif
#include "isa.h"
