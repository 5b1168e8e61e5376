/* The kernels for arm64, where every processor has NEON. */
#include "dispatch.h"

#if HAS_NEON
#include "neon_masks.h"

#define ISA neon
#define TARGET
#define INTRINSICS NEON_INTRINSICS
#define LANES 4
#include "isa.h"
#endif
